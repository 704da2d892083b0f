"""What a client sends, in version 3.0 of PostgreSQL's protocol.

Each kind of message is a small class, and `decode` turns a frame into one of them. `_LAYOUTS`, at the end of this file,
says which fields each kind has.
"""

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from attrs import define, frozen

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol.framing import INT32, STARTUP, UINT16, Format, Frame, Reader, violation
from minidb.kernel.types.encodings import UTF8, Encoding

# These stand where a start-up message has its version, under a major version that will never exist.
SPECIAL_MAJOR = 1234
CANCEL_MINOR, SSL_MINOR, GSS_MINOR = 5678, 5679, 5680

REPEATED_KINDS, REPEATED_BYTES = (b"D", b"E", b"S"), 64
"""Every statement comes with the same few short messages, which are decoded only once."""


# Opening a connection


@frozen
class Startup:
    minor_version: int
    parameters: dict[str, str]


@frozen
class EncryptionRequest:
    method: str  # SSL or GSS


@frozen
class CancelRequest:
    """Comes on a connection of its own, because the one that it names is busy."""

    key: bytes


# The simple protocol


@define
class Query:
    sql: str


@frozen
class Terminate:
    pass


# The extended protocol. The empty name is that of the unnamed statement or portal.


@frozen
class Parse:
    statement: str
    sql: str
    type_oids: tuple[int, ...]


@define
class Bind:
    portal: str
    statement: str
    parameter_formats: tuple[Format, ...]
    parameters: tuple[bytes | None, ...]
    result_formats: tuple[Format, ...]


@frozen
class Describe:
    is_portal: bool
    name: str


@frozen
class Execute:
    portal: str
    row_limit: int
    """Zero or less means no limit."""


@frozen
class Close:
    is_portal: bool
    name: str


@frozen
class Flush:
    pass


@frozen
class Sync:
    pass


# COPY FROM STDIN


@frozen
class CopyData:
    data: bytes


@frozen
class CopyDone:
    pass


@frozen
class CopyFail:
    reason: str


Opening: TypeAlias = Startup | EncryptionRequest | CancelRequest
Extended: TypeAlias = Parse | Bind | Describe | Execute | Close
Request: TypeAlias = Opening | Query | Terminate | Extended | Flush | Sync | CopyData | CopyDone | CopyFail


def decode(frame: Frame, encoding: Encoding = UTF8) -> Request:
    r"""The request in a frame.

    >>> decode(Frame(b"E", b"page\0\0\0\0\x0a"))
    Execute(portal='page', row_limit=10)
    """
    kind, body = frame
    if kind == b"B":
        return _bind(body, encoding)
    if kind in REPEATED_KINDS and len(body) <= REPEATED_BYTES and body.isascii():
        return _remembered(frame)
    return _read(frame, encoding)


def _read(frame: Frame, encoding: Encoding = UTF8) -> Request:
    reader = Reader(frame.body, encoding)
    request = _LAYOUTS[frame.kind](reader)
    if reader.remaining:
        raise violation("invalid message format")
    return request


_remembered = lru_cache(256)(_read)


def _opening(body: Reader) -> Opening:
    major, minor = body.unsigned(2), body.unsigned(2)
    if major == SPECIAL_MAJOR and minor == CANCEL_MINOR:
        return CancelRequest(body.take(8))
    if major == SPECIAL_MAJOR and minor in (SSL_MINOR, GSS_MINOR):
        return EncryptionRequest("SSL" if minor == SSL_MINOR else "GSS")
    if major != 3:
        raise unsupported(f"version {major}.{minor} of the protocol", hint="It speaks version 3.0.")
    return Startup(minor, {name: body.string() for name in iter(body.string, "")})


def _bind(body: bytes, encoding: Encoding) -> Bind:
    """Bind is the most frequent message that differs each time, so it is read by position and not with a `Reader`.

    portal | statement | count, formats of the values | count, values | count, formats of the result
    """
    try:
        portal_end = body.index(0)
        statement_end = body.index(0, portal_end + 1)
    except ValueError:
        raise violation("invalid string in message") from None
    portal = encoding.read(body[:portal_end]) if portal_end else ""
    statement = encoding.read(body[portal_end + 1 : statement_end])
    try:
        start = statement_end + 1
        position = start + 2 + 2 * UINT16.unpack_from(body, start)[0]
        parameter_formats = _formats(body[start:position])
        (count,) = UINT16.unpack_from(body, position)
        position += 2
        values: list[bytes | None] = []
        for _ in range(count):
            (length,) = INT32.unpack_from(body, position)
            position += 4
            if length >= 0:
                values.append(body[position : position + length])
                position += length
            elif length == -1:
                values.append(None)
            else:
                raise struct.error
    except struct.error:
        raise violation("insufficient data left in message") from None
    return Bind(portal, statement, parameter_formats, tuple(values), _formats(body[position:]))


@lru_cache(64)
def _formats(data: bytes) -> tuple[Format, ...]:
    """Read a count, and then that many format codes."""
    reader = Reader(data)
    codes = reader.numbers(2)
    if codes and max(codes) > Format.BINARY:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"unsupported format code: {max(codes)}")
    if reader.remaining:
        raise violation("invalid message format")
    return tuple(map(Format, codes))


def _is_portal(body: Reader) -> bool:
    subtype = body.take(1)
    if subtype not in (b"P", b"S"):
        raise violation(f"invalid message subtype {subtype[0]}")
    return subtype == b"P"


def _function_call(body: Reader) -> Request:
    raise unsupported("the FunctionCall message", hint="Call the function with SELECT.")


_LAYOUTS: dict[bytes, Callable[[Reader], Request]] = {
    STARTUP: _opening,
    b"Q": lambda body: Query(body.string()),
    b"X": lambda body: Terminate(),
    b"P": lambda body: Parse(body.string(), body.string(), body.numbers(4)),
    b"D": lambda body: Describe(_is_portal(body), body.string()),
    b"E": lambda body: Execute(body.string(), body.signed(4)),
    b"C": lambda body: Close(_is_portal(body), body.string()),
    b"H": lambda body: Flush(),
    b"S": lambda body: Sync(),
    b"d": lambda body: CopyData(body.take(body.remaining)),
    b"c": lambda body: CopyDone(),
    b"f": lambda body: CopyFail(body.string()),
    b"F": _function_call,
}
