"""The statements that run SQL, and those that read a query's rows through a cursor."""

from itertools import count

from attrs import frozen

from minidb.features.plpgsql.activation import Activation, Sql
from minidb.features.routines.fragments import Fragment, Reference, Variable, VariableName
from minidb.features.routines.procedures import ProcedureResult
from minidb.features.routines.values import REFCURSOR, first_rows, result_type, rows_in, typed_fields
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.protocol.framing import Format
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.types.base import TypedValue


@frozen
class RunSql:
    """A plain statement of SQL, PERFORM or EXECUTE."""

    query: Sql
    into: list[Reference]
    strict: bool = False
    discards_rows: bool = False

    def run(self, frame: Activation) -> None:
        result, is_static = frame.start_sql(self.query), isinstance(self.query, Fragment)
        if isinstance(result, ProcedureResult) and is_static:
            _assign_outputs(result, frame)
            return

        if self.into:
            if result.fields is None:
                raise SqlError(SqlState.SYNTAX_ERROR, "INTO used with a command that cannot return data")
            is_write = result.command != "SELECT"
            row_type, rows = first_rows(result, 2 if self.strict or (is_write and is_static) else 1)
            if len(rows) > 1:
                raise SqlError(SqlState.TOO_MANY_ROWS, "query returned more than one row")
            if self.strict and not rows:
                raise SqlError(SqlState.NO_DATA_FOUND, "query returned no rows")
            frame.assign_row(self.into, TypedValue(row_type, rows[0] if rows else None))
            row_count = len(rows)
        elif result.fields is not None and not self.discards_rows:
            result.close()
            hint = "If you want to discard the results of a SELECT, use PERFORM instead."
            raise SqlError(SqlState.SYNTAX_ERROR, "query has no destination for result data", hint=hint)
        else:
            row_count = sum(map(len, result)) or result.row_count or 0
        sets_found = is_static and result.command in ("SELECT", "INSERT", "UPDATE", "DELETE")
        frame.note_rows(row_count, sets_found)


def _assign_outputs(result: ProcedureResult, frame: Activation) -> None:
    """After a CALL, each variable that was passed for an OUT parameter gets that parameter's value."""
    row_type, rows = first_rows(result, 1)
    values = typed_fields(TypedValue(row_type, rows[0])) if rows else []
    for argument, value in zip(result.output_arguments, values, strict=True):
        if not isinstance(argument, VariableName) or argument.reference.variable.is_constant:
            raise SqlError(SqlState.SYNTAX_ERROR, "the argument for an output parameter is not writable")
        frame.assign(argument.reference, value)


@frozen
class ReturnQuery:
    query: Sql

    def run(self, frame: Activation) -> None:
        """Unlike RETURN NEXT, this converts nothing, so the query's columns must have the very types of the result."""
        result, returns = frame.start_query(self.query), frame.call.returns
        wanted = [field.type for field in returns.fields] or [returns]
        given = [field.type for field in result.fields or ()]
        if [each.oid for each in given] != [each.oid for each in wanted]:
            result.close()
            detail = f"Returned types ({', '.join(map(str, given))}) do not match ({', '.join(map(str, wanted))})."
            message = "structure of query does not match function result type"
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, detail=detail)
        frame.note_rows(frame.add_rows(result))


# A cursor variable holds the name of a portal, so a function can return it to the client.


@frozen
class Open:
    cursor: Variable
    query: Sql

    def run(self, frame: Activation) -> None:
        portals = frame.state.block.portals
        new_names = (f"<unnamed portal {number}>" for number in count(1))
        name = frame.values[self.cursor.slot].value or next(name for name in new_names if name not in portals)

        result = frame.start_query(self.query)
        described = Prepared(ast.Statement(span=NOWHERE))  # the query has started, so only its columns matter now
        described.fields = result.fields
        portals.add(name, Portal(described, formats=(Format.TEXT,) * len(result.fields or ()), result=result))
        frame.values[self.cursor.slot] = TypedValue(REFCURSOR, name)


@frozen
class Fetch:
    """FETCH, or MOVE if there are no targets."""

    cursor: Variable
    into: list[Reference]

    def run(self, frame: Activation) -> None:
        portal = _portal(self.cursor, frame)
        if portal.result is None or portal.result.fields is None:
            name = frame.values[self.cursor.slot].value
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{name}" cannot be run')
        rows = list(rows_in(portal.take(1)))
        if self.into:
            frame.assign_row(self.into, TypedValue(result_type(portal.result), rows[0] if rows else None))
        frame.note_rows(len(rows))


@frozen
class Close:
    cursor: Variable

    def run(self, frame: Activation) -> None:
        closed = _portal(self.cursor, frame)
        frame.state.block.portals.close_all(lambda portal: portal is closed)


def _portal(cursor: Variable, frame: Activation) -> Portal:
    name = frame.values[cursor.slot].value
    if name is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, f'cursor variable "{cursor.name}" is null')
    return frame.state.block.portals[name]
