"""OPEN, FETCH and CLOSE. A cursor variable holds the name of a portal, so a function can return it to the client."""

from itertools import count

from minidb.features.plpgsql import syntax
from minidb.features.plpgsql.activation import Activation
from minidb.features.plpgsql.interpreter import run, run_all
from minidb.features.routines.fragments import Variable
from minidb.features.routines.values import REFCURSOR, result_type, rows_in
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.protocol.framing import Format
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.types.base import TypedValue


@run.register
def _open(statement: syntax.Open, frame: Activation) -> None:
    portals = frame.state.block.portals
    new_names = (f"<unnamed portal {number}>" for number in count(1))
    name = frame.values[statement.cursor.slot].value or next(name for name in new_names if name not in portals)

    run_all(statement.arguments, frame)
    result = frame.start_query(statement.query)
    described = Prepared(ast.Statement(span=NOWHERE))  # the query has started, so only its columns matter now
    described.fields = result.fields
    portals.add(name, Portal(described, formats=(Format.TEXT,) * len(result.fields or ()), result=result))
    frame.values[statement.cursor.slot] = TypedValue(REFCURSOR, name)


@run.register
def _fetch(statement: syntax.Fetch, frame: Activation) -> None:
    name = _portal_name(statement.cursor, frame)
    portal = frame.state.block.portals[name]
    if portal.result is None or portal.result.fields is None:
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{name}" cannot be run')
    rows = list(rows_in(portal.take(1)))
    if statement.into:
        frame.assign_row(statement.into, TypedValue(result_type(portal.result), rows[0] if rows else None))
    frame.note_rows(len(rows))


@run.register
def _close(statement: syntax.Close, frame: Activation) -> None:
    portals = frame.state.block.portals
    closed = portals[_portal_name(statement.cursor, frame)]
    portals.close_all(lambda portal: portal is closed)


def _portal_name(cursor: Variable, frame: Activation) -> str:
    name: str | None = frame.values[cursor.slot].value
    if name is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, f'cursor variable "{cursor.name}" is null')
    return name
