"""RAISE, which sends a notice or fails the statement, and the conditions by which a handler chooses its errors.

A condition is a name, such as `division_by_zero`, or a SQLSTATE. One that ends in 000 stands for its whole class:

>>> [catches(condition_code(name), SqlState.DIVISION_BY_ZERO) for name in ("22012", "data_exception", "no_data_found")]
[True, True, False]
"""

import re
from collections.abc import Sequence

from attrs import frozen

from minidb.features.plpgsql.activation import Activation
from minidb.features.routines.fragments import Fragment
from minidb.kernel.errors import Notice, SqlError, SqlState, Violated
from minidb.kernel.settings import MESSAGE_LEVELS

RAISE_OPTIONS = ("errcode", "message", "detail", "hint", "schema", "table", "column", "constraint")

ERROR_PARTS = (
    *("returned_sqlstate", "message_text", "pg_exception_detail", "pg_exception_hint", "pg_exception_context"),
    *("schema_name", "table_name", "column_name", "constraint_name"),
)
"""What GET STACKED DIAGNOSTICS can ask for."""


def error_parts(error: SqlError) -> list[str]:
    """Return the values of `ERROR_PARTS`."""
    place = error.violated or Violated("", "")
    return [part or "" for part in (error.state.value, error.message, error.detail, error.hint, error.context, *place)]


def condition_code(condition: str) -> str:
    if re.fullmatch("[0-9A-Z]{5}", condition):
        return condition
    if condition.upper() not in SqlState.__members__:
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'unrecognized exception condition "{condition}"')
    return SqlState[condition.upper()].value


def catches(code: str, state: SqlState) -> bool:
    """OTHERS lets a cancel and a failed assertion pass, so that a careless handler cannot hide them."""
    if code == "others":
        return state not in (SqlState.QUERY_CANCELED, SqlState.ASSERT_FAILURE)
    return code in (state, state[:2] + "000")


def split_format(text: str, values: Sequence[Fragment]) -> list[str | Fragment]:
    """Put a value in the place of each `%`. To get the sign itself, a message has `%%`."""
    pieces = re.split("(%%?)", text)
    if pieces.count("%") != len(values):
        amount = "few" if pieces.count("%") > len(values) else "many"
        raise SqlError(SqlState.SYNTAX_ERROR, f"too {amount} parameters specified for RAISE")
    rest = iter(values)
    return [next(rest) if piece == "%" else piece.replace("%%", "%") for piece in pieces]


@frozen
class Raise:
    level: str
    condition: str | None = None
    pieces: Sequence[str | Fragment] = ()
    """The message, with an expression in place of each `%`."""
    options: Sequence[tuple[str, Fragment]] = ()

    def run(self, frame: Activation) -> None:
        if self.level == "again":
            message = "RAISE without parameters cannot be used outside an exception handler"
            raise frame.handled or SqlError(SqlState.STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER, message)

        parts = self._parts(frame)
        usual = {"exception": "raise_exception", "warning": "warning"}.get(self.level, "successful_completion")
        state = SqlState(condition_code(parts.get("errcode", usual)))
        message = parts.get("message", parts.get("errcode", state))
        detail, hint = parts.get("detail"), parts.get("hint")
        if self.level == "exception":
            if state is SqlState.SUCCESSFUL_COMPLETION:  # a client could take that code for no error at all
                state = SqlState.RAISE_EXCEPTION
            place = Violated(parts.get("schema", ""), parts.get("table", ""), *map(parts.get, ("column", "constraint")))
            raise SqlError(state, message, detail=detail, hint=hint, violated=place if any(place) else None)

        shown = MESSAGE_LEVELS[MESSAGE_LEVELS.index(frame.state.settings.client_min_messages) :]
        if self.level.replace("debug", "debug1") in ("info", *shown):
            frame.state.client.notify(Notice(self.level.upper(), state, message, detail, hint))

    def _parts(self, frame: Activation) -> dict[str, str]:
        """Compute the message and the options after USING."""
        parts = {"errcode": self.condition} if self.condition else {}
        if self.pieces:
            texts = [each if isinstance(each, str) else _text_of(each, frame) for each in self.pieces]
            parts["message"] = "".join("<NULL>" if text is None else text for text in texts)
        for name, expression in self.options:
            value = _text_of(expression, frame)
            if value is None:
                raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "RAISE statement option cannot be null")
            if name in parts:
                raise SqlError(SqlState.SYNTAX_ERROR, f"RAISE option already specified: {name.upper()}")
            parts[name] = value
        return parts


def _text_of(expression: Fragment, frame: Activation) -> str | None:
    sql_type, value = frame.evaluate(expression)
    return None if value is None else sql_type.in_session(frame.state.settings).format(value)
