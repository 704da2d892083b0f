"""What a client sends once it has logged in, in version 3.0 of PostgreSQL's protocol.

A *decoder* turns the body of a message into its fields. `_LAYOUTS`, at the end of this file, says which fields each
kind has. The server passes them as arguments to its method for that kind.
"""

import struct
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, TypeAlias

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol.framing import INT32, UINT16, Format, Reader, violation
from minidb.kernel.types.encodings import Encoding

QUERY, FUNCTION_CALL, TERMINATE = b"Q", b"F", b"X"
PARSE, BIND, DESCRIBE, EXECUTE, CLOSE, FLUSH, SYNC = b"P", b"B", b"D", b"E", b"C", b"H", b"S"
COPY_DATA, COPY_DONE, COPY_FAIL = b"d", b"c", b"f"

Fields: TypeAlias = tuple[Any, ...]


@cache
def decoders(encoding: Encoding) -> dict[bytes, Callable[[bytes], Fields]]:
    r"""Return the decoder for each kind of message. This message asks for ten rows of the portal "page".

    >>> from minidb.kernel.types.encodings import UTF8
    >>> decoders(UTF8)[EXECUTE](b"page\0\0\0\0\x0a")
    ('page', 10)
    """
    by_kind: dict[bytes, Callable[[bytes], Fields]] = {kind: partial(_read, kind, encoding) for kind in _LAYOUTS}
    for kind in DESCRIBE, EXECUTE, SYNC:  # every statement comes with the same few of these, so decode each only once
        by_kind[kind] = lru_cache(64)(by_kind[kind])
    return by_kind | {BIND: partial(_bind, encoding)}


def _read(kind: bytes, encoding: Encoding, body: bytes) -> Fields:
    reader = Reader(body, encoding)
    fields = _LAYOUTS[kind](reader)
    reader.check_finished()
    return fields


def _bind(encoding: Encoding, body: bytes) -> Fields:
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
    return portal, statement, parameter_formats, values, _formats(body[position:])


@lru_cache(64)
def _formats(data: bytes) -> tuple[Format, ...]:
    """Read a count, and then that many format codes."""
    reader = Reader(data)
    codes = reader.numbers(2)
    if codes and max(codes) > Format.BINARY:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"unsupported format code: {max(codes)}")
    reader.check_finished()
    return tuple(map(Format, codes))


def _is_portal(body: Reader) -> bool:
    subtype = body.take(1)
    if subtype not in (b"P", b"S"):
        raise violation(f"invalid message subtype {subtype[0]}")
    return subtype == b"P"


def _function_call(body: Reader) -> Fields:
    raise unsupported("the FunctionCall message", hint="Call the function with SELECT.")


_LAYOUTS: dict[bytes, Callable[[Reader], Fields]] = {
    QUERY: lambda body: (body.string(),),  # the SQL
    PARSE: lambda body: (body.string(), body.string(), body.numbers(4)),  # a name, the SQL, the parameters' types
    DESCRIBE: lambda body: (_is_portal(body), body.string()),  # portal or statement, and its name
    CLOSE: lambda body: (_is_portal(body), body.string()),
    EXECUTE: lambda body: (body.string(), body.signed(4)),  # a portal, and the most rows to send
    COPY_DATA: lambda body: (body.take(body.remaining),),
    COPY_FAIL: lambda body: (body.string(),),  # the reason
    FUNCTION_CALL: _function_call,
    **dict.fromkeys([FLUSH, SYNC, TERMINATE, COPY_DONE], lambda body: ()),
}
