"""DEALLOCATE and UNLISTEN, which a connection pool sends to make a session as new."""

from attrs import frozen

from minidb.kernel.errors import Span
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
    execution.state.client.deallocate(statement.name.text if statement.name else None)
    return Result("DEALLOCATE" if statement.name else "DEALLOCATE ALL")


@run_command.register
def _unlisten(statement: Unlisten, execution: Execution) -> Result:
    return Result("UNLISTEN")  # there is no LISTEN, so the session already listens to nothing
