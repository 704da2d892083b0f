"""What a client sends: its login, and then commands, each of which starts with a byte that names it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np
from attrs import field, frozen

from minidb.features.numeric.type import NUMERIC
from minidb.features.python_values import python_parameter
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol.framing import violation
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.encodings import Encoding
from minidb.tools.mysql.charsets import decoded, literal
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.tools.mysql.packets import Reader
from minidb.tools.mysql.responses import FieldType


class Capability(IntFlag):
    """Those that minidb offers. The client answers with those that it wants."""

    LONG_PASSWORD = 1  # without it, MariaDB's clients would look for MariaDB's extensions
    FOUND_ROWS = 1 << 1
    LONG_FLAG = 1 << 2
    CONNECT_WITH_DB = 1 << 3
    PROTOCOL_41 = 1 << 9
    TRANSACTIONS = 1 << 13
    SECURE_CONNECTION = 1 << 15
    MULTI_STATEMENTS = 1 << 16
    MULTI_RESULTS = 1 << 17
    PLUGIN_AUTH = 1 << 19


class Command(IntEnum):
    QUIT = 0x01
    INIT_DB = 0x02
    QUERY = 0x03
    FIELD_LIST = 0x04
    PROCESS_KILL = 0x0C
    PING = 0x0E
    STMT_PREPARE = 0x16
    STMT_EXECUTE = 0x17
    STMT_SEND_LONG_DATA = 0x18
    STMT_CLOSE = 0x19
    STMT_RESET = 0x1A
    SET_OPTION = 0x1B
    RESET_CONNECTION = 0x1F


_WITH_ID = {Command.PROCESS_KILL, *(command for command in Command if Command.STMT_EXECUTE <= command <= 0x1A)}
_INTEGER_BYTES: dict[int, int] = {
    FieldType.TINY: 1,
    FieldType.SHORT: 2,
    FieldType.YEAR: 2,
    FieldType.LONG: 4,
    FieldType.INT24: 4,
    FieldType.LONGLONG: 8,
}
_BLOBS = (FieldType.TINY_BLOB, FieldType.MEDIUM_BLOB, FieldType.LONG_BLOB, FieldType.BLOB)
_STRINGS = (FieldType.VARCHAR, FieldType.JSON, FieldType.ENUM, FieldType.SET, FieldType.VAR_STRING, FieldType.STRING)


@frozen
class Login:
    capabilities: Capability = field(repr=hex)
    collation: int
    user: bytes
    proof: bytes = field(repr=False)
    database: bytes
    plugin: bytes


class Request(NamedTuple):
    command: Command
    id: int
    """Of a prepared statement or a connection, if the command is about one."""
    data: bytes

    def __str__(self) -> str:
        parts = [f"COM_{self.command.name}", self.id or "", self.data and repr(self.data[:1000])]
        return " ".join(map(str, filter(None, parts)))


class ParameterType(NamedTuple):
    code: int
    is_unsigned: bool


def decode_login(payload: bytes) -> Login:
    reader = Reader(payload)
    wanted = Capability(reader.integer(4) & sum(Capability))
    if Capability.PROTOCOL_41 | Capability.SECURE_CONNECTION not in wanted or len(payload) <= 32:
        raise MysqlError(Number.BAD_HANDSHAKE, "minidb speaks protocol 4.1, without encryption")
    _longest_message, collation, _reserved = reader.integer(4), reader.integer(1), reader.take(23)
    user, proof = reader.terminated(), reader.counted()
    database = reader.terminated() if Capability.CONNECT_WITH_DB in wanted else b""
    plugin = reader.terminated() if Capability.PLUGIN_AUTH in wanted else b""
    return Login(wanted, collation, user, proof, database, plugin)


def decode(payload: bytes) -> Request:
    reader = Reader(payload)
    try:
        command = Command(reader.integer(1))
    except ValueError:
        raise MysqlError(Number.UNKNOWN_COMMAND, f"minidb does not support the command {payload[0]:#04x}") from None
    return Request(command, reader.integer(4) if command in _WITH_ID else 0, reader.rest())


def decode_types(reader: Reader, count: int) -> tuple[list[bool], list[ParameterType] | None]:
    """The start of COM_STMT_EXECUTE: which parameters are NULL, and their types unless those are as last time."""
    reader.take(5)  # a wish for a cursor, which the server may ignore, and a count that is always 1
    bitmap = reader.take((count + 7) // 8)
    nulls = [bool(bitmap[at // 8] >> at % 8 & 1) for at in range(count)]
    if count and not reader.integer(1):
        return nulls, None
    return nulls, [ParameterType(reader.integer(1), reader.integer(1) >= 0x80) for _ in range(count)]


def decode_values(
    reader: Reader,
    nulls: Sequence[bool],
    types: Sequence[ParameterType] | None,
    long_data: Mapping[int, bytearray],
    encoding: Encoding,
) -> list[TypedValue]:
    """The rest of it. A value that was sent ahead, in pieces, is not there."""
    if types is None:
        raise violation("the types of the parameters were never sent")
    values = []
    for at, (is_null, kind) in enumerate(zip(nulls, types, strict=True)):
        if at in long_data:
            values.append(_string(bytes(long_data[at]), kind.code, encoding))
        else:
            values.append(python_parameter(None) if is_null else _value(reader, kind, encoding))
    return values


def _value(reader: Reader, kind: ParameterType, encoding: Encoding) -> TypedValue:
    match kind.code:
        case FieldType.NULL:
            return python_parameter(None)
        case code if code in _INTEGER_BYTES:
            return python_parameter(reader.integer(_INTEGER_BYTES[code], signed=not kind.is_unsigned))
        case FieldType.FLOAT:
            return python_parameter(np.frombuffer(reader.take(4), "<f4")[0])
        case FieldType.DOUBLE:
            return python_parameter(np.frombuffer(reader.take(8), "<f8")[0])
        case FieldType.DATE | FieldType.DATETIME | FieldType.TIMESTAMP:
            moment = _moment(Reader(reader.counted().ljust(11, b"\0")))  # zeros at the end are left out
            return python_parameter(moment.date() if kind.code == FieldType.DATE else moment)
        case FieldType.TIME:
            span = _span(Reader(reader.counted().ljust(12, b"\0")))
            return python_parameter(span if span.days else (datetime.min + span).time())
    return _string(reader.counted(), kind.code, encoding)


def _string(data: bytes, code: int, encoding: Encoding) -> TypedValue:
    if code in _BLOBS:
        return python_parameter(data)
    if code in _STRINGS:
        return python_parameter(literal(decoded(data, encoding), encoding))
    if code in (FieldType.DECIMAL, FieldType.NEWDECIMAL):
        return TypedValue(NUMERIC, NUMERIC.parse(data.decode("latin-1")))
    raise unsupported(f"parameters of MySQL's type {code}")


def _moment(reader: Reader) -> datetime:
    year, month, day, hour, minute, second, fraction = map(reader.integer, (2, 1, 1, 1, 1, 1, 4))
    try:
        return datetime(year, month, day, hour, minute, second, fraction)
    except (ValueError, OverflowError) as error:
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f"a parameter is not a real date: {error}") from None


def _span(reader: Reader) -> timedelta:
    """MySQL's TIME is both a time of day and a length of time, of up to 35 days."""
    is_negative, days, hours, minutes, seconds, fraction = map(reader.integer, (1, 4, 1, 1, 1, 4))
    if days > 35:
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f"a parameter is a time of {days} days")
    return timedelta(days, seconds, fraction, 0, minutes, hours) * (-1 if is_negative else 1)
