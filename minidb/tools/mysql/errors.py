"""MySQL's drivers tell errors apart by number, where PostgreSQL's use the SQLSTATE. The wording stays ours."""

import re
from enum import Enum

from minidb.kernel.errors import SqlError, SqlState


class Number(Enum):
    """MySQL's number and SQLSTATE, and then the errors of the engine that they stand for."""

    DATABASE_EXISTS = 1007, "HY000", SqlState.DUPLICATE_DATABASE
    OUT_OF_MEMORY = 1037, "HY001", SqlState.OUT_OF_MEMORY
    TOO_MANY_CONNECTIONS = 1040, "08004", SqlState.TOO_MANY_CONNECTIONS
    BAD_HANDSHAKE = 1043, "08S01"
    ACCESS_DENIED = 1045, "28000", SqlState.INVALID_PASSWORD, SqlState.INVALID_AUTHORIZATION_SPECIFICATION
    UNKNOWN_COMMAND = 1047, "08S01"
    NULL_IN_COLUMN = 1048, "23000", SqlState.NOT_NULL_VIOLATION
    UNKNOWN_DATABASE = 1049, "42000", SqlState.INVALID_CATALOG_NAME, SqlState.INVALID_SCHEMA_NAME
    TABLE_EXISTS = 1050, "42S01", SqlState.DUPLICATE_TABLE
    AMBIGUOUS_COLUMN = 1052, "23000", SqlState.AMBIGUOUS_COLUMN
    SHUTTING_DOWN = 1053, "08S01", SqlState.ADMIN_SHUTDOWN
    UNKNOWN_COLUMN = 1054, "42S22", SqlState.UNDEFINED_COLUMN
    NOT_GROUPED = 1055, "42000", SqlState.GROUPING_ERROR
    DUPLICATE_COLUMN = 1060, "42S21", SqlState.DUPLICATE_COLUMN
    DUPLICATE_KEY = 1062, "23000", SqlState.UNIQUE_VIOLATION
    SYNTAX = 1064, "42000", SqlState.SYNTAX_ERROR
    EMPTY_QUERY = 1065, "42000"
    UNKNOWN_CONNECTION = 1094, "HY000"
    OTHER = 1105, "HY000"
    UNKNOWN_CHARACTER_SET = 1115, "42000"
    UNKNOWN_TABLE = 1146, "42S02", SqlState.UNDEFINED_TABLE
    PACKET_TOO_LARGE = 1153, "08S01"
    PACKETS_OUT_OF_ORDER = 1156, "08S01"
    UNKNOWN_VARIABLE = 1193, "HY000"
    LOCK_TIMEOUT = 1205, "HY000", SqlState.LOCK_NOT_AVAILABLE
    DEADLOCK = 1213, "40001", SqlState.DEADLOCK_DETECTED, SqlState.SERIALIZATION_FAILURE  # both mean "try again"
    NOT_PERMITTED = 1227, "42000", SqlState.INSUFFICIENT_PRIVILEGE
    WRONG_VALUE = 1231, "42000", SqlState.INVALID_PARAMETER_VALUE
    NOT_SUPPORTED = 1235, "42000", SqlState.FEATURE_NOT_SUPPORTED
    READ_ONLY_VARIABLE = 1238, "HY000", SqlState.CANT_CHANGE_RUNTIME_PARAM
    SEVERAL_ROWS = 1242, "21000", SqlState.CARDINALITY_VIOLATION
    UNKNOWN_STATEMENT = 1243, "HY000", SqlState.INVALID_SQL_STATEMENT_NAME
    WRONG_COLLATION = 1253, "42000"
    OUT_OF_RANGE = 1264, "22003", SqlState.NUMERIC_VALUE_OUT_OF_RANGE
    NOT_IN_ENUM = 1265, "01000"
    WRONG_DATETIME = 1292, "22007", SqlState.INVALID_DATETIME_FORMAT, SqlState.DATETIME_FIELD_OVERFLOW
    WRONG_ON_UPDATE = 1294, "HY000"
    DOES_NOT_EXIST = 1305, "42000", SqlState.UNDEFINED_FUNCTION, SqlState.INVALID_SAVEPOINT_SPECIFICATION
    INTERRUPTED = 1317, "70100", SqlState.QUERY_CANCELED
    DIVISION_BY_ZERO = 1365, "22012", SqlState.DIVISION_BY_ZERO
    INCORRECT_VALUE = (
        *(1366, "22007", SqlState.INVALID_TEXT_REPRESENTATION),
        *(SqlState.CHARACTER_NOT_IN_REPERTOIRE, SqlState.UNTRANSLATABLE_CHARACTER),
    )
    TOO_LONG = 1406, "22001", SqlState.STRING_DATA_RIGHT_TRUNCATION
    ROW_IS_REFERENCED = 1451, "23000"
    NO_REFERENCED_ROW = 1452, "23000", SqlState.FOREIGN_KEY_VIOLATION
    IN_TRANSACTION = 1568, "25001", SqlState.ACTIVE_SQL_TRANSACTION
    READ_ONLY_TRANSACTION = 1792, "25006", SqlState.READ_ONLY_SQL_TRANSACTION
    MALFORMED_PACKET = 1835, "HY000", SqlState.PROTOCOL_VIOLATION
    UNSIGNED_OUT_OF_RANGE = 1690, "22003"
    KILLED = 1927, "70100"
    CHECK_FAILED = 4025, "23000", SqlState.CHECK_VIOLATION

    def __init__(self, code: int, state: str, *stands_for: SqlState) -> None:
        self.code, self.state, self.stands_for = code, state, stands_for


class MysqlError(SqlError):
    """One that the engine has no SQLSTATE for."""

    def __init__(self, number: Number, message: str, hint: str | None = None) -> None:
        super().__init__(SqlState.PROTOCOL_VIOLATION, message, hint=hint)
        self.number = number


def number_of(error: SqlError) -> Number:
    if isinstance(error, MysqlError):
        return error.number
    if error.state is SqlState.FOREIGN_KEY_VIOLATION and error.message.startswith("update or delete"):
        return Number.ROW_IS_REFERENCED
    if error.message.startswith("BIGINT UNSIGNED"):
        return Number.UNSIGNED_OUT_OF_RANGE
    if error.state is SqlState.CHECK_VIOLATION and (found := re.search(r'constraint "type (\w+)', error.message)):
        is_string = found[1].endswith(("text", "blob", "binary"))
        others = {"enum": Number.NOT_IN_ENUM, "set": Number.NOT_IN_ENUM, "timestamp": Number.WRONG_DATETIME}
        return Number.TOO_LONG if is_string else others.get(found[1], Number.OUT_OF_RANGE)
    return next((number for number in Number if error.state in number.stands_for), Number.OTHER)


def message_of(error: SqlError) -> str:
    """MySQL has one field for all that there is to say."""
    return " ".join(filter(None, [error.message + "." * bool(error.detail or error.hint), error.detail, error.hint]))
