"""DEALLOCATE and UNLISTEN, which a connection pool sends to make a session as new."""

from attrs import frozen

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution


@frozen
class Deallocate(ast.SessionCommand):
    name: ast.Name | None
    """None for ALL."""


@frozen
class Unlisten(ast.SessionCommand):
    channel: ast.Name | None
    """None for `*`."""


@rule("statement: DEALLOCATE [PREPARE] (name | ALL)")
def deallocate(span: Span, name: ast.Name | None) -> Deallocate:
    return Deallocate(name, span=span)


@rule("statement: UNLISTEN (name | '*')")
def unlisten(span: Span, channel: ast.Name | None) -> Unlisten:
    return Unlisten(channel, span=span)


@run_command.register
def _deallocate(statement: Deallocate, execution: Execution) -> Result:
    kept = getattr(execution.state.client, "statements", {})  # only a connection of the server keeps statements
    if statement.name is None:
        for name in kept.keys() - {""}:
            del kept[name]
        return Result("DEALLOCATE ALL")
    if kept.pop(statement.name.text, None) is None:
        message = f'prepared statement "{statement.name.text}" does not exist'
        raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, message)
    return Result("DEALLOCATE")


@run_command.register
def _unlisten(statement: Unlisten, execution: Execution) -> Result:
    return Result("UNLISTEN")  # there is no LISTEN, so the session already listens to nothing
