"""Running DECLARE, FETCH, MOVE and CLOSE, and the view pg_cursors."""

from sys import getsizeof

from attrs import evolve

from minidb.features.cursors.grammar import Close, Declare, Fetch
from minidb.features.system_views import system_view
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.protocol.framing import Format
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import AT_CLOSE, Session
from minidb.kernel.session.state import Access
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.types.base import Field
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TEXT


@run_command.register
def _declare(statement: Declare, execution: Execution) -> Result:
    if execution.block.status is TransactionStatus.IDLE and not statement.with_hold:
        raise SqlError(SqlState.NO_ACTIVE_SQL_TRANSACTION, "DECLARE CURSOR can only be used in transaction blocks")
    query, parameters = statement.query, execution.parameters
    locks_rows = any(clause.locks_rows for clause in query.clauses)
    if ast.is_write(query):
        raise SqlError(
            SqlState.FEATURE_NOT_SUPPORTED, "DECLARE CURSOR must not contain data-modifying statements in WITH"
        )
    if locks_rows and statement.with_hold:
        raise unsupported("a cursor WITH HOLD that locks rows", query.span)
    if locks_rows and not query.limit:  # under a LIMIT, even ALL, a row is locked only when it is fetched
        query = evolve(query, limit=ast.Keyword(None, span=query.span))
    assert isinstance(execution.state, Session)
    result = execution.state.execute(query, parameters)
    if statement.with_hold:
        result = Result("SELECT", 0, result.fields, iter([batch.copy() for batch in result]))
    formats, size = (Format.TEXT,) * len(result.fields or ()), sum(getsizeof(given.value) for given in parameters)
    prepared = Prepared(statement.query)
    prepared.fields, prepared.text = result.fields, statement.text
    portal = Portal(prepared, parameters, formats, size, result, is_holdable=statement.with_hold)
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


AT_CLOSE.append(lambda session: session.block.portals.close_all())  # this frees the rows of held cursors


def _named_portals(session: Access) -> list[tuple[str, Portal]]:
    assert isinstance(session.state, Session)
    return [(name, portal) for name, portal in session.state.block.portals.items() if name]


system_view(
    "pg_cursors",
    12_078,
    _named_portals,
    name=(TEXT, lambda it: it[0]),
    statement=(TEXT, lambda it: it[1].prepared.text),
    is_holdable=(BOOLEAN, lambda it: it[1].is_holdable),
    is_binary=(BOOLEAN, False),
    is_scrollable=(BOOLEAN, False),
)
