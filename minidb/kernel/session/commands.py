"""Commands: the statements that have no plan of their own, such as BEGIN, SET, VACUUM and CREATE TABLE.

`run_command` looks at the class of a syntax node, and calls the function that is registered for it. To add a
statement, a feature gives it a grammar rule and a node, and registers a function in the same way as those below.
"""

from collections.abc import Callable, Sequence
from functools import singledispatch

from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import InferredParameters, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl import drop, indexes, tables  # noqa: F401 - they register their statements
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result, text_result
from minidb.kernel.parser import ast
from minidb.kernel.planner.estimates import analyze
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.settings import spelled
from minidb.kernel.storage.vacuum import vacuum
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.text import TEXT, UNKNOWN

BEFORE_COMMAND: list[Callable[[ast.Statement, Execution], None]] = []
"""Extension point: functions that see each command before it runs, and may refuse it."""


def start_command(statement: ast.Statement, execution: Execution) -> Result:
    for hook in BEFORE_COMMAND:
        hook(statement, execution)
    return run_command(statement, execution)


@singledispatch
def run_command(statement: ast.Statement, execution: Execution) -> Result:
    """Extension point: each kind of command registers the function that runs it."""
    raise TypeError(f"nothing runs a {type(statement).__name__}")


@run_command.register
def _control_transaction(statement: ast.TransactionControl, execution: Execution) -> Result:
    return execution.block.run(statement)


@run_command.register
def _define(statement: ast.Definition, execution: Execution) -> Result:
    """Run a statement of DDL. An `Editor` collects its changes to the catalog, and then locks what it has changed."""
    execution.state.check_writable()
    return _edit(statement, execution)


def _edit(statement: ast.Statement, execution: Execution) -> Result:
    state = execution.state
    versions, names = state.client.database_changed_by(statement, state)
    editor_class = Guard.installed.editor_for(statement, Editor, state.settings)
    editor = editor_class(versions, names, state, execution.new_context)
    result = edit_catalog(statement, editor)
    editor.lock_changes()
    return result


# Settings


@run_command.register
def _set(statement: ast.Set, execution: Execution) -> Result:
    if statement.local and execution.block.status is TransactionStatus.IDLE:
        execution.block.warn_outside("SET LOCAL")
    execution.state.set(statement.name.text, statement.value, statement.local)
    return Result("SET")


@run_command.register
def _reset(statement: ast.Reset, execution: Execution) -> Result:
    execution.state.set(statement.name.text if statement.name else None, None, local=False)
    return Result("RESET")


@run_command.register
def _show(statement: ast.Show, execution: Execution) -> Result:
    settings = execution.state.settings
    rows = [(settings.show(statement.name.text),)] if statement.name else settings.listing()
    return text_result("SHOW", _show_fields(statement), rows)


def _show_fields(statement: ast.Show) -> tuple[Field, ...]:
    names = [spelled(statement.name.text)] if statement.name else ["name", "setting", "description"]
    return tuple(Field(name, TEXT) for name in names)


# Maintenance


@run_command.register
def _vacuum(statement: ast.Vacuum, execution: Execution) -> Result:
    state = execution.state
    if execution.block.is_open and not execution.is_retry:
        raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "VACUUM cannot run inside a transaction block")
    if statement.full:
        return _edit(statement, execution)
    for table in _named_tables(statement.tables, execution):
        removed = vacuum(table.heap, state.database.transactions)
        if statement.analyze:
            analyze(table.heap)
        if statement.verbose:
            kept = table.heap.dead_count
            state.notify(f'"{table.name}": removed {removed} row versions; {kept} deleted ones are still in view')
    return Result("VACUUM")


@run_command.register
def _analyze(statement: ast.Analyze, execution: Execution) -> Result:
    for table in _named_tables(statement.tables, execution):
        analyze(table.heap)
    return Result("ANALYZE")


def _named_tables(names: Sequence[ast.TableName], execution: Execution) -> list[Table]:
    """No names means all the tables."""
    scope = execution.scope(execution.new_context())
    relations = [scope.relation(name) for name in names] or scope.names.tables()
    return [relation for relation in relations if isinstance(relation, Table)]


# Describing a statement without running it


def describe(tree: ast.Statement, parameter_types: Sequence[SqlType], block: TransactionBlock) -> Prepared:
    """Find the columns of a statement's result. Binding it also infers the types of its parameters."""
    parameters = InferredParameters(types=list(parameter_types))
    prepared = Prepared(tree)
    takes_snapshot = not isinstance(tree, ast.TransactionControl | ast.SessionCommand)
    names = block.state.names(as_query=takes_snapshot)
    scope = Scope(names, parameters, assigner=block.state.client.assigner)
    if prepared.has_plan:
        prepared.fields = bind_statement(tree, scope).fields
    else:
        prepared.fields = command_fields(tree, scope, block)
    prepared.parameter_types = tuple(TEXT if sql_type == UNKNOWN else sql_type for sql_type in parameters.types)
    return prepared


@singledispatch
def command_fields(statement: ast.Statement, scope: Scope, block: TransactionBlock) -> tuple[Field, ...] | None:
    """Extension point: a command that returns rows, or can have parameters, registers a function that describes it."""
    return _show_fields(statement) if isinstance(statement, ast.Show) else None
