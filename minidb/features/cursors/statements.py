"""DECLARE, FETCH, MOVE and CLOSE, which are SQL's way to reach a portal. A cursor only goes forward."""

from collections.abc import Callable, Sequence
from sys import getsizeof

from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.protocol.requests import Format
from minidb.kernel.session.blocks import Block, TransactionStatus
from minidb.kernel.session.plans import Prepared
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.result import Result
from minidb.kernel.types.base import TypedValue

Execute = Callable[[ast.Statement | Prepared, Sequence[TypedValue]], Result]


def run_on_cursor(
    statement: ast.CursorCommand, parameters: Sequence[TypedValue], block: Block, execute: Execute
) -> Result:
    match statement:
        case ast.Declare():
            return _declare(statement, parameters, block, execute)
        case ast.Fetch():
            return _fetch(statement, block.portals[statement.cursor.text])
    if statement.cursor is None:
        block.portals.close_all(lambda portal: not (portal.prepared and portal.prepared.statement is statement))
        return Result("CLOSE CURSOR ALL")
    closed = block.portals[statement.cursor.text]
    block.portals.close_all(lambda portal: portal is closed)
    return Result("CLOSE CURSOR")


def _declare(statement: ast.Declare, parameters: Sequence[TypedValue], block: Block, execute: Execute) -> Result:
    if block.status is TransactionStatus.IDLE:
        raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks")
    query = statement.query
    if query.locks and not query.limit:  # under a LIMIT, even ALL, a row is locked only when it is fetched
        query = evolve(query, limit=ast.Keyword(None, span=query.span))
    result = execute(query, parameters)
    formats, size = (Format.TEXT,) * len(result.fields or ()), sum(getsizeof(given.value) for given in parameters)
    portal = Portal(Prepared(statement.query, (), result.fields), parameters, formats, size, result)
    block.portals.add(statement.cursor.text, portal)
    return Result("DECLARE CURSOR")


def _fetch(statement: ast.Fetch, portal: Portal) -> Result:
    if portal.result is None or portal.fields is None:
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{statement.cursor.text}" cannot be run')
    try:
        if statement.only_moves:
            return Result("MOVE", sum(map(len, portal.take(statement.count))))
        batches = [batch.copy() for batch in portal.take(statement.count)]
    except BaseException:
        portal.result.abandon()
        raise
    return Result("FETCH", sum(map(len, batches)), portal.fields, (batch for batch in batches))
