"""What the server sends, apart from rows.

A command is answered by `Ok`, by `Error`, or by a result: the number of columns, a `Definition` of each, `Eof`, the
rows, and `Eof` again. An `Error` may take the place of any row.
"""

from enum import IntEnum, IntFlag
from functools import lru_cache
from struct import pack
from typing import Protocol, Self

from attrs import field, frozen

from minidb.features.encodings import is_ascii_compatible
from minidb.kernel.errors import SqlError
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.tools.mysql.charsets import BINARY_ID, collation_id, shown
from minidb.tools.mysql.errors import message_of, number_of
from minidb.tools.mysql.packets import counted, little, varying

PLUGIN = b"mysql_native_password"
MAX_TEXT = 1024
"""Of a name or a message. Clients keep less than this."""


class FieldType(IntEnum):
    DECIMAL, TINY, SHORT, LONG, FLOAT, DOUBLE, NULL, TIMESTAMP, LONGLONG, INT24, DATE, TIME, DATETIME, YEAR = range(14)
    VARCHAR = 15
    JSON, NEWDECIMAL, ENUM, SET, TINY_BLOB, MEDIUM_BLOB, LONG_BLOB, BLOB, VAR_STRING, STRING = range(245, 255)


class Status(IntFlag):
    IN_TRANSACTION = 1
    AUTOCOMMIT = 2
    MORE_RESULTS = 8


class Flag(IntFlag):
    BLOB = 16
    UNSIGNED = 32
    BINARY = 128


class Response(Protocol):
    def encode(self, encoding: Encoding) -> bytes:
        """The payload. Even names and messages are in the character set of the results."""


@frozen
class Greeting:
    version: str
    connection: int
    capabilities: int = field(repr=hex)
    challenge: bytes = field(repr=False)

    def encode(self, encoding: Encoding) -> bytes:
        high, low = divmod(self.capabilities, 2**16)
        first, rest = self.challenge[:8], self.challenge[8:]
        middle = pack("<I8sxHBHHB10x", self.connection, first, low, collation_id(UTF8), Status.AUTOCOMMIT, high, 21)
        return b"\x0a%b\0%b%b\0%b\0" % (self.version.encode(), middle, rest, PLUGIN)


@frozen
class AuthSwitch:
    challenge: bytes = field(repr=False)

    def encode(self, encoding: Encoding) -> bytes:
        return b"\xfe%b\0%b\0" % (PLUGIN, self.challenge)


@frozen
class Ok:
    status: int = field(repr=lambda status: Status(status).name or "0")
    warnings: int = 0
    affected_rows: int = 0
    insert_id: int = 0

    def encode(self, encoding: Encoding) -> bytes:
        numbers = varying(self.affected_rows) + varying(self.insert_id % 2**64)
        return b"\0" + numbers + pack("<HH", self.status, self.warnings)


@frozen
class Eof:
    status: int = field(repr=lambda status: Status(status).name or "0")
    warnings: int = 0

    def encode(self, encoding: Encoding) -> bytes:
        return pack("<BHH", 0xFE, self.warnings, self.status)


@frozen
class Error:
    number: int
    state: str
    message: str

    @classmethod
    def of(cls, error: SqlError) -> Self:
        number = number_of(error)
        return cls(number.code, number.state, message_of(error)[:MAX_TEXT])

    def encode(self, encoding: Encoding) -> bytes:
        """Clients take the message for a C string, so they would see none in a character set that has zero bytes."""
        message = shown(self.message, encoding if is_ascii_compatible(encoding) else UTF8)
        return b"\xff%b#%b%b" % (little(self.number, 2), self.state.encode(), message)


@frozen
class PrepareOk:
    statement: int
    columns: int
    parameters: int

    def encode(self, encoding: Encoding) -> bytes:
        return pack("<xIHH3x", self.statement, self.columns, self.parameters)


@frozen
class ColumnCount:
    count: int

    def encode(self, encoding: Encoding) -> bytes:
        return varying(self.count)


@frozen(cache_hash=True)
class Definition:
    name: str = field(default="", kw_only=True)
    type: FieldType = field(repr=lambda kind: kind.name)
    length: int
    """The most bytes that its text can take."""
    decimals: int = 0
    collation: int = BINARY_ID
    flags: int = 0
    default: bytes = field(default=b"", repr=False)
    """Only the answer to COM_FIELD_LIST has this."""

    @lru_cache(1024)  # noqa: B019 - the cache may well keep a definition alive
    def encode(self, encoding: Encoding) -> bytes:
        catalog, name = (counted(shown(text[:MAX_TEXT], encoding)) for text in ("def", self.name))
        numbers = pack("<HIBHB2x", self.collation, self.length, self.type, self.flags, self.decimals)
        return catalog + counted(b"") * 3 + name * 2 + counted(numbers) + self.default  # no database and no table
