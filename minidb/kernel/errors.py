"""Errors that a user can cause.

Any stage of a statement may raise an `SqlError`. The session then fails the transaction, and the client gets the error.
Each error has a message for people and an *SQLSTATE* for programs. It may also point at a place in the statement:

>>> error = SqlError(SqlState.UNDEFINED_COLUMN, 'column "nmae" does not exist', Span(7, 11))
>>> error.hint = did_you_mean("nmae", ["id", "name"])
>>> print(error.render("SELECT nmae FROM student"))
ERROR 42703: column "nmae" does not exist
LINE 1: SELECT nmae FROM student
               ^^^^
HINT: Did you mean "name"?
"""

import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Self

from attrs import define

CANCELED_BY_USER = "canceling statement due to user request"
QUOTED_LINE_WIDTH = 100


class SqlState(StrEnum):
    """The five-character codes by which clients tell errors apart. The names are PostgreSQL's.

    The first two characters give the class: 22 is bad data, 23 a broken constraint, 40 a transaction that should be
    tried again, and 42 a mistake in the statement. This one table also has the codes that only features raise.
    PL/pgSQL finds its conditions here by name, so only a user's `RAISE` or `WHEN` mentions some of them.
    """

    SUCCESSFUL_COMPLETION = "00000"
    WARNING = "01000"
    WARNING_PRIVILEGE_NOT_REVOKED = "01006"
    WARNING_PRIVILEGE_NOT_GRANTED = "01007"
    CONNECTION_FAILURE = "08006"
    PROTOCOL_VIOLATION = "08P01"
    FEATURE_NOT_SUPPORTED = "0A000"
    INVALID_GRANT_OPERATION = "0LP01"
    STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER = "0Z002"
    CASE_NOT_FOUND = "20000"
    CARDINALITY_VIOLATION = "21000"
    DATA_EXCEPTION = "22000"
    STRING_DATA_RIGHT_TRUNCATION = "22001"
    NUMERIC_VALUE_OUT_OF_RANGE = "22003"
    NULL_VALUE_NOT_ALLOWED = "22004"
    ERROR_IN_ASSIGNMENT = "22005"
    INVALID_DATETIME_FORMAT = "22007"
    DATETIME_FIELD_OVERFLOW = "22008"
    INVALID_TIME_ZONE_DISPLACEMENT_VALUE = "22009"
    INVALID_USE_OF_ESCAPE_CHARACTER = "2200C"
    SEQUENCE_GENERATOR_LIMIT_EXCEEDED = "2200H"
    SUBSTRING_ERROR = "22011"
    DIVISION_BY_ZERO = "22012"
    INVALID_PRECEDING_OR_FOLLOWING_SIZE = "22013"
    INVALID_ARGUMENT_FOR_NTILE_FUNCTION = "22014"
    INTERVAL_FIELD_OVERFLOW = "22015"
    INVALID_ARGUMENT_FOR_NTH_VALUE_FUNCTION = "22016"
    INVALID_REGULAR_EXPRESSION = "2201B"
    INVALID_ARGUMENT_FOR_LOGARITHM = "2201E"
    INVALID_ARGUMENT_FOR_POWER_FUNCTION = "2201F"
    INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION = "2201G"
    INVALID_ROW_COUNT_IN_LIMIT_CLAUSE = "2201W"
    INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE = "2201X"
    CHARACTER_NOT_IN_REPERTOIRE = "22021"
    INVALID_PARAMETER_VALUE = "22023"
    INVALID_ESCAPE_SEQUENCE = "22025"
    ARRAY_SUBSCRIPT_ERROR = "2202E"
    INVALID_TEXT_REPRESENTATION = "22P02"
    INVALID_BINARY_REPRESENTATION = "22P03"
    BAD_COPY_FILE_FORMAT = "22P04"
    UNTRANSLATABLE_CHARACTER = "22P05"
    INTEGRITY_CONSTRAINT_VIOLATION = "23000"
    RESTRICT_VIOLATION = "23001"
    NOT_NULL_VIOLATION = "23502"
    FOREIGN_KEY_VIOLATION = "23503"
    UNIQUE_VIOLATION = "23505"
    CHECK_VIOLATION = "23514"
    INVALID_CURSOR_STATE = "24000"
    ACTIVE_SQL_TRANSACTION = "25001"
    READ_ONLY_SQL_TRANSACTION = "25006"
    NO_ACTIVE_SQL_TRANSACTION = "25P01"
    IN_FAILED_SQL_TRANSACTION = "25P02"
    IDLE_IN_TRANSACTION_SESSION_TIMEOUT = "25P03"
    INVALID_SQL_STATEMENT_NAME = "26000"
    TRIGGERED_DATA_CHANGE_VIOLATION = "27000"
    INVALID_AUTHORIZATION_SPECIFICATION = "28000"
    INVALID_PASSWORD = "28P01"
    DEPENDENT_OBJECTS_STILL_EXIST = "2BP01"
    INVALID_TRANSACTION_TERMINATION = "2D000"
    FUNCTION_EXECUTED_NO_RETURN_STATEMENT = "2F005"
    INVALID_CURSOR_NAME = "34000"
    EXTERNAL_ROUTINE_EXCEPTION = "38000"
    INVALID_SAVEPOINT_SPECIFICATION = "3B001"
    INVALID_CATALOG_NAME = "3D000"
    INVALID_SCHEMA_NAME = "3F000"
    SERIALIZATION_FAILURE = "40001"
    DEADLOCK_DETECTED = "40P01"
    INSUFFICIENT_PRIVILEGE = "42501"
    SYNTAX_ERROR = "42601"
    INVALID_NAME = "42602"
    DUPLICATE_COLUMN = "42701"
    AMBIGUOUS_COLUMN = "42702"
    UNDEFINED_COLUMN = "42703"
    UNDEFINED_OBJECT = "42704"
    DUPLICATE_OBJECT = "42710"
    DUPLICATE_ALIAS = "42712"
    DUPLICATE_FUNCTION = "42723"
    AMBIGUOUS_FUNCTION = "42725"
    GROUPING_ERROR = "42803"
    DATATYPE_MISMATCH = "42804"
    WRONG_OBJECT_TYPE = "42809"
    INVALID_FOREIGN_KEY = "42830"
    CANNOT_COERCE = "42846"
    UNDEFINED_FUNCTION = "42883"
    GENERATED_ALWAYS = "428C9"
    RESERVED_NAME = "42939"
    UNDEFINED_TABLE = "42P01"
    UNDEFINED_PARAMETER = "42P02"
    DUPLICATE_CURSOR = "42P03"
    DUPLICATE_DATABASE = "42P04"
    DUPLICATE_PREPARED_STATEMENT = "42P05"
    DUPLICATE_SCHEMA = "42P06"
    DUPLICATE_TABLE = "42P07"
    AMBIGUOUS_ALIAS = "42P09"
    INVALID_COLUMN_REFERENCE = "42P10"
    INVALID_CURSOR_DEFINITION = "42P11"
    INVALID_FUNCTION_DEFINITION = "42P13"
    INVALID_TABLE_DEFINITION = "42P16"
    INVALID_OBJECT_DEFINITION = "42P17"
    INDETERMINATE_DATATYPE = "42P18"
    INVALID_RECURSION = "42P19"
    WINDOWING_ERROR = "42P20"
    COLLATION_MISMATCH = "42P21"
    INDETERMINATE_COLLATION = "42P22"
    WITH_CHECK_OPTION_VIOLATION = "44000"
    DISK_FULL = "53100"
    OUT_OF_MEMORY = "53200"
    TOO_MANY_CONNECTIONS = "53300"
    PROGRAM_LIMIT_EXCEEDED = "54000"
    STATEMENT_TOO_COMPLEX = "54001"
    TOO_MANY_COLUMNS = "54011"
    OBJECT_NOT_IN_PREREQUISITE_STATE = "55000"
    OBJECT_IN_USE = "55006"
    CANT_CHANGE_RUNTIME_PARAM = "55P02"
    LOCK_NOT_AVAILABLE = "55P03"
    QUERY_CANCELED = "57014"
    ADMIN_SHUTDOWN = "57P01"
    SYSTEM_ERROR = "58000"
    IO_ERROR = "58030"
    UNDEFINED_FILE = "58P01"
    RAISE_EXCEPTION = "P0001"
    NO_DATA_FOUND = "P0002"
    TOO_MANY_ROWS = "P0003"
    ASSERT_FAILURE = "P0004"
    INTERNAL_ERROR = "XX000"
    DATA_CORRUPTED = "XX001"

    @classmethod
    def _missing_(cls, code: object) -> "SqlState":
        """A user's function may raise a code of its own."""
        state = str.__new__(cls, code)
        state._name_ = state._value_ = str(code)
        return state


class Span(NamedTuple):
    """A stretch of SQL text, in characters from its start."""

    start: int
    end: int


class Notice(NamedTuple):
    """Something worth telling the user that does not stop the statement."""

    severity: str  # NOTICE or WARNING
    state: SqlState
    message: str
    detail: str | None = None
    hint: str | None = None


class Violated(NamedTuple):
    """The constraint that a row broke. With this, a program need not parse the message."""

    schema: str
    table: str
    column: str | None = None
    constraint: str | None = None


@define(slots=False, eq=False, repr=False, auto_exc=False)
class SqlError(Exception):
    """A statement failed, and the session can carry on."""

    state: SqlState
    message: str
    span: Span | None = None
    detail: str | None = None
    hint: str | None = None
    context: str | None = None
    violated: Violated | None = None

    def __str__(self) -> str:
        return self.message

    def at(self, span: Span | None) -> Self:
        """Point at `span`, unless code nearer to the fault already gave a place."""
        self.span = self.span or span
        return self

    def render(self, sql: str = "") -> str:
        """Return the error as text for a person to read. It quotes the line of `sql` that caused the error."""
        lines = [f"ERROR {self.state}: {self.message}"]
        if self.span and sql:
            lines += _quote(sql, self.span)
        notes = {"DETAIL": self.detail, "HINT": self.hint, "CONTEXT": self.context}
        return "\n".join(lines + [f"{label}: {note}" for label, note in notes.items() if note])


def unsupported(feature: str, span: Span | None = None, hint: str | None = None) -> SqlError:
    """Return the error for valid SQL that minidb does not have."""
    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"minidb does not support {feature}", span, hint=hint)


def as_sql_error(error: BaseException) -> SqlError:
    """Turn any Python exception into an SqlError, which is the only kind that a client can be told about."""
    match error:
        case SqlError():
            return error
        case KeyboardInterrupt():
            return SqlError(SqlState.QUERY_CANCELED, CANCELED_BY_USER)
        case NotImplementedError(args=[str(message)]):  # a part that is still to be written, as in a lab
            return SqlError(SqlState.FEATURE_NOT_SUPPORTED, message)
        case MemoryError():
            return SqlError(SqlState.OUT_OF_MEMORY, "out of memory")
        case RecursionError():
            return SqlError(SqlState.STATEMENT_TOO_COMPLEX, "the statement is nested too deeply")
    return SqlError(SqlState.INTERNAL_ERROR, f"internal error: {error!r}", hint="This is a bug in minidb.")


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """Return a hint that suggests the closest of the `known` names, or None if none is close."""
    from difflib import get_close_matches  # only a mistake pays for this import

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return f'Did you mean "{by_lower_case[matches[0]]}"?' if matches else None


def _quote(sql: str, span: Span) -> list[str]:
    """Return the line that `span` starts on, cut short if it is long, and a row of carets to put under it."""
    start = min(span.start, len(sql.rstrip()))
    before = sql[sql.rfind("\n", 0, start) + 1 : start]
    after = sql[start:].partition("\n")[0].rstrip()
    if len(before) + len(after) > QUOTED_LINE_WIDTH:
        half = QUOTED_LINE_WIDTH // 2
        before = before if len(before) <= half else "..." + before[-half:]
        after = after if len(after) <= half else after[:half] + "..."
    line_number = sql.count("\n", 0, start) + 1
    before = f"LINE {line_number}: {before}"
    carets = "^" * max(_display_width(after[: span.end - start]), 1)
    return [(before + after).replace("\t", " "), " " * _display_width(before) + carets]


def _display_width(text: str) -> int:
    """In a terminal, a combining accent takes no room, and a Chinese character takes two columns."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
