"""Which code runs each statement, and what can be known of one without running it."""

from minidb.engine import copy, queries
from minidb.engine.client import Client
from minidb.engine.database import Database
from minidb.engine.result import Result
from minidb.engine.state import SessionState
from minidb.errors import SqlError, SqlState
from minidb.executor.operator import Context
from minidb.planner.binder.scope import Scope
from minidb.planner.binder.writes import bind_statement
from minidb.settings import spelled
from minidb.sql import ast
from minidb.types.base import Field
from minidb.types.text import TEXT


def run_on_rows(statement: ast.Statement, scope: Scope, context: Context, client: Client) -> Result:
    match statement:
        case ast.Query():
            return queries.run_query(statement, scope, context)
        case ast.Insert() | ast.Update() | ast.Delete():
            return queries.run_write(statement, scope, context)
        case ast.Explain():
            return queries.run_explain(statement, scope, context)
        case ast.Analyze():
            return queries.run_analyze(statement, scope, context)
        case ast.CopyFrom():
            return copy.copy_from(statement, scope, context, client)
        case ast.CopyTo():
            return copy.copy_to(statement, scope, context, client)
    raise AssertionError(f"nothing runs {statement}")


def run_on_session(statement: ast.Set | ast.Reset | ast.Show | ast.Deallocate, state: SessionState) -> Result:
    name = statement.name.text if statement.name else None
    match statement:
        case ast.Set():
            state.set(name, statement.value, statement.local)
            return Result("SET")
        case ast.Reset():
            state.set(name, None, local=False)
            return Result("RESET")
        case ast.Show():
            rows = [(state.settings.show(name),)] if name else state.settings.listing()
            return queries.text_result("SHOW", _show_fields(statement), rows)
        case ast.Deallocate():
            state.client.deallocate(name)
            return Result("DEALLOCATE" if name else "DEALLOCATE ALL")


def run_on_server(statement: ast.Statement, database: Database, state: SessionState, in_transaction: bool) -> Result:
    """Making, dropping or renaming a database cannot be rolled back."""
    tag = {ast.CreateDatabase: "CREATE", ast.Drop: "DROP", ast.Alter: "ALTER"}[type(statement)] + " DATABASE"
    match statement:
        case ast.Alter(changes=(ast.SetOwner(),)):
            database.history(statement.name.name)
        case _ if in_transaction:
            raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, f"{tag} cannot run inside a transaction block")
        case ast.CreateDatabase():
            database.create(statement.name.text, statement.options)
        case ast.Drop(names=(name,), if_exists=True) if name.name not in database.catalogs:
            state.notify(f'database "{name.name}" does not exist, skipping')
        case ast.Drop(names=(name,)):
            database.drop(name.name)
        case ast.Alter(changes=(ast.Rename(new=new),)):
            database.rename(statement.name.name, new.text)
        case _:
            raise SqlError(SqlState.SYNTAX_ERROR, f"this is not a form of {tag}", statement.span)
    return Result(tag)


def writes(statement: ast.Statement) -> bool:
    if isinstance(statement, ast.Explain):
        return queries.explain_options(statement).get("analyze", False) and writes(statement.statement)
    return not isinstance(statement, ast.Query | ast.CopyTo | ast.Analyze)


def fields(statement: ast.Statement, scope: Scope) -> tuple[Field, ...] | None:
    """The columns of its result. Binding also infers the types of its parameters."""
    match statement:
        case ast.Query() | ast.Insert() | ast.Update() | ast.Delete():
            return bind_statement(statement, scope).fields
        case ast.Explain():
            bind_statement(statement.statement, scope)
            return queries.PLAN_FIELDS
        case ast.CreateTableAs():
            bind_statement(statement.query, scope)
        case ast.Show():
            return _show_fields(statement)
    return None


def _show_fields(statement: ast.Show) -> tuple[Field, ...]:
    names = [spelled(statement.name.text)] if statement.name else ["name", "setting", "description"]
    return tuple(Field(name, TEXT) for name in names)
