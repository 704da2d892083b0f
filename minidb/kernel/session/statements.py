"""Which code runs each statement, and what can be known of one without running it."""

from minidb.features.copy import statements as copy
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.writes import bind_statement
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.parser import ast
from minidb.kernel.planner.statistics import analyze
from minidb.kernel.session import queries
from minidb.kernel.session.database import Database
from minidb.kernel.session.plans import PlanCache, Scoping, fresh_plan
from minidb.kernel.session.portals import Portals
from minidb.kernel.session.result import Result
from minidb.kernel.session.state import SessionState
from minidb.kernel.settings import spelled
from minidb.kernel.storage.vacuum import vacuum
from minidb.kernel.types.base import Field
from minidb.kernel.types.text import TEXT


def run_planned(statement: ast.Plannable, scope: Scoping, context: Context, cache: PlanCache | None) -> Result:
    plan = cache.plan(statement, scope, context) if cache else fresh_plan(statement, scope, context)
    if isinstance(statement, ast.Query):
        return queries.run_query(plan, context)
    return queries.run_write(type(statement).__name__.upper(), plan, context)


def run_on_rows(
    statement: ast.Statement, scope: Scope, context: Context, database: Database, state: SessionState
) -> Result:
    match statement:
        case ast.Vacuum():
            return run_vacuum(statement, scope, database, state)
        case ast.Explain():
            return queries.run_explain(statement, scope, context)
        case ast.Analyze():
            return queries.run_analyze(statement, scope, context)
        case ast.CopyFrom():
            return copy.copy_from(statement, scope, context, state.client)
        case ast.CopyTo():
            return copy.copy_to(statement, scope, context, state.client)
    raise AssertionError(f"nothing runs {statement}")


def run_on_session(statement: ast.SessionCommand, state: SessionState) -> Result:
    if isinstance(statement, ast.Unlisten):
        return Result("UNLISTEN")  # there is no LISTEN, so the session already listens to nothing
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
        case ast.CreateDatabase(name=new, if_not_exists=True) if new.text in database.catalogs:
            state.notify(f'database "{new.text}" already exists, skipping', SqlState.DUPLICATE_DATABASE)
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


def run_vacuum(statement: ast.Vacuum, scope: Scope, database: Database, state: SessionState) -> Result:
    for table in [*map(scope.relation, statement.tables)] or scope.names.tables():
        if isinstance(table, Table):
            removed = vacuum(table.heap, database.transactions)
            if statement.analyze:
                analyze(table.heap)
            if statement.verbose:
                kept = table.heap.dead_count
                state.notify(f'"{table.name}": removed {removed} row versions; {kept} deleted ones are still in view')
    return Result("VACUUM")


def subjects(statement: ast.Statement) -> list[ast.TableName]:
    """The relations that a statement creates, changes or drops."""
    match statement:
        case ast.Drop(names=names, kind=kind) if kind != "schema":
            return list(names)
        case ast.Truncate(tables=names) | ast.Vacuum(tables=names):
            return list(names)
        case ast.CreateTable(table=name) | ast.CreateTableAs(table=name) | ast.CreateIndex(table=name):
            return [name]
        case ast.Alter(name=name) | ast.Comment(name=name) | ast.CreateSequence(sequence=name):
            return [name]
    return []


def writes(statement: ast.Statement) -> bool:
    if isinstance(statement, ast.Explain):
        return queries.explain_options(statement).get("analyze", False) and writes(statement.statement)
    return not isinstance(statement, ast.Query | ast.CopyTo | ast.Analyze | ast.Vacuum)


def fields(statement: ast.Statement, scope: Scope, portals: Portals) -> tuple[Field, ...] | None:
    """The columns of its result. Binding also infers the types of its parameters."""
    match statement:
        case ast.Query() | ast.Insert() | ast.Update() | ast.Delete():
            return bind_statement(statement, scope).fields
        case ast.Explain():
            bind_statement(statement.statement, scope)
            return queries.plan_fields(statement)
        case ast.CreateTableAs() | ast.Declare():
            bind_statement(statement.query, scope)
        case ast.Fetch(only_moves=False):
            return portals[statement.cursor.text].fields
        case ast.Show():
            return _show_fields(statement)
    return None


def _show_fields(statement: ast.Show) -> tuple[Field, ...]:
    names = [spelled(statement.name.text)] if statement.name else ["name", "setting", "description"]
    return tuple(Field(name, TEXT) for name in names)
