"""Cursors: DECLARE, FETCH, MOVE and CLOSE.

    BEGIN; DECLARE c CURSOR FOR SELECT name FROM student; FETCH 10 FROM c

A cursor is SQL's name for a portal: a query that has been started, and whose rows are pulled as the client asks for
them. It only goes forward, and it ends with its transaction. This feature uses `run_command` and `command_fields`.
"""

from sys import getsizeof

from attrs import evolve, frozen

from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.protocol.framing import Format
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.types.base import Field

# The syntax


@frozen
class Declare(ast.Statement):
    cursor: ast.Name
    query: ast.Query


@frozen
class Fetch(ast.Statement):
    cursor: ast.Name
    count: int | None
    """None for ALL."""
    only_moves: bool = False


@frozen
class Close(ast.Statement):
    cursor: ast.Name | None
    """None for ALL."""


PARTS = passing(
    "cursor_option: (NO SCROLL | INSENSITIVE | ASENSITIVE)",
    "fetch_verb: @(FETCH | MOVE)",
    "fetch_count: (NEXT | FORWARD | [FORWARD] (signed_number | @ALL))",
)


@rule("statement: DECLARE name [cursor_option...] CURSOR [WITHOUT HOLD] FOR query")
def declare(span: Span, cursor: ast.Name, options: object, query: ast.Query) -> Declare:
    return Declare(cursor, query, span=span)


@rule("statement: fetch_verb [fetch_count] [FROM | IN] name")
def fetch(span: Span, verb: Lexeme, count: Lexeme | None, cursor: ast.Name) -> Fetch:
    text = count.value if count else "1"
    if text != "all" and not (text.isdecimal() and len(text) < 20 and int(text)):
        raise unsupported("this number of rows", span, hint="A cursor goes forward by one row or more.")
    return Fetch(cursor, None if text == "all" else int(text), verb.value == "move", span=span)


@rule("statement: CLOSE (name | ALL)")
def close(span: Span, cursor: ast.Name | None) -> Close:
    return Close(cursor, span=span)


# Running the statements


@run_command.register
def _declare(statement: Declare, execution: Execution) -> Result:
    if execution.block.status is TransactionStatus.IDLE:
        raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks")
    query, parameters = statement.query, execution.parameters
    locks_rows = any(clause.locks_rows for clause in query.clauses)
    if locks_rows and not query.limit:  # under a LIMIT, even ALL, a row is locked only when it is fetched
        query = evolve(query, limit=ast.Keyword(None, span=query.span))
    assert isinstance(execution.state, Session)
    result = execution.state.execute(query, parameters)
    formats, size = (Format.TEXT,) * len(result.fields or ()), sum(getsizeof(given.value) for given in parameters)
    prepared = Prepared(statement.query)
    prepared.fields = result.fields
    portal = Portal(prepared, parameters, formats, size, result)
    execution.block.portals.add(statement.cursor.text, portal)
    return Result("DECLARE CURSOR")


@command_fields.register
def _describe(statement: Declare | Fetch, scope: Scope, block: TransactionBlock) -> tuple[Field, ...] | None:
    if isinstance(statement, Declare):
        bind_statement(statement.query, scope)
        return None
    return None if statement.only_moves else block.portals[statement.cursor.text].prepared.fields


@run_command.register
def _close(statement: Close, execution: Execution) -> Result:
    portals = execution.block.portals
    if statement.cursor is None:
        portals.close_all(lambda portal: portal.prepared.tree is not statement)
        return Result("CLOSE CURSOR ALL")
    closed = portals[statement.cursor.text]
    portals.close_all(lambda portal: portal is closed)
    return Result("CLOSE CURSOR")


@run_command.register
def _fetch(statement: Fetch, execution: Execution) -> Result:
    portal = execution.block.portals[statement.cursor.text]
    if portal.result is None or portal.prepared.fields is None:
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{statement.cursor.text}" cannot be run')
    try:
        if statement.only_moves:
            return Result("MOVE", sum(map(len, portal.take(statement.count))))
        batches = [batch.copy() for batch in portal.take(statement.count)]
    except BaseException:
        portal.result.abandon()
        raise
    return Result("FETCH", sum(map(len, batches)), portal.prepared.fields, (batch for batch in batches))
