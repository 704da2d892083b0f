"""Framing: where one message ends and the next begins.

A message is a byte that names its kind, a four-byte length that counts itself, and a body. Those that open a
connection have no kind. A fault in a body spoils only that message, but after a fault in the framing nobody can
tell where the next message starts, so the connection has to end.
"""

from collections.abc import Iterator
from enum import IntEnum
from struct import Struct
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.encodings import UTF8, Encoding

INT32 = Struct(">i")
UINT16 = Struct(">H")

STARTUP = b""
_KINDS = [bytes([byte]) for byte in range(256)]
_HEADER_BYTES = 5

SMALL_LIMIT = 10_000
LARGE_LIMIT = 2**28
LIMITS = {
    **dict.fromkeys((STARTUP, b"C", b"D", b"E", b"H", b"S", b"X", b"c", b"f"), SMALL_LIMIT),
    **dict.fromkeys((b"B", b"F", b"P", b"Q", b"d"), LARGE_LIMIT),
}
"""The kinds of message that a client may send, and how long each may be."""
LOGIN_LIMITS = dict.fromkeys((STARTUP, b"p"), SMALL_LIMIT)
"""The same, until it has logged in."""


class Format(IntEnum):
    TEXT = 0
    BINARY = 1


class FatalError(SqlError):
    """An error that ends the connection."""


def violation(problem: str) -> SqlError:
    return SqlError(SqlState.PROTOCOL_VIOLATION, problem)


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + INT32.pack(len(body) + INT32.size) + body


class Frame(NamedTuple):
    kind: bytes
    body: bytes = b""

    def encode(self) -> bytes:
        return message(self.kind, self.body)


class Decoder:
    r"""Takes bytes in pieces of any size. It holds only what has arrived, whatever length a header claims.

    >>> decoder = Decoder()
    >>> decoder.feed(b"Q\0\0\0\x08EN")
    >>> decoder.next_frame() is None
    True
    >>> decoder.feed(b"D\0")
    >>> decoder.next_frame()
    Frame(kind=b'Q', body=b'END\x00')
    """

    def __init__(self, limits: dict[bytes, int] = LIMITS) -> None:
        self.limits = limits
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_frame(self, startup: bool = False) -> Frame | None:
        """The next message, or None until all of it has arrived."""
        buffer = self._buffer
        if not buffer:
            return None
        kind = STARTUP if startup else _KINDS[buffer[0]]
        end = self.next_size(kind)
        if end is None or len(buffer) < end:
            return None
        body = bytes(memoryview(buffer)[_HEADER_BYTES - startup : end])
        del buffer[:end]  # a bytearray drops its front without moving the rest
        return Frame(kind, body)

    def next_size(self, kind: bytes) -> int | None:
        """How many bytes the next message takes in all, or None until its header has arrived."""
        limit, start = self.limits.get(kind), len(kind)
        if limit is None:
            raise FatalError(SqlState.PROTOCOL_VIOLATION, f"invalid frontend message type {kind[0]}")
        if len(self._buffer) < start + 4:
            return None
        length: int = INT32.unpack_from(self._buffer, start)[0]
        if not 4 <= length <= limit:
            detail = f"The message claims {length} bytes, and the limit for its kind is {limit}."
            raise FatalError(SqlState.PROTOCOL_VIOLATION, "invalid message length", detail=detail)
        return start + length


def frames_in(messages: bytes | memoryview) -> Iterator[Frame]:
    """Some whole messages that we made ourselves."""
    data, start = bytes(messages), 0
    while start < len(data):
        end = start + 1 + INT32.unpack_from(data, start + 1)[0]
        yield Frame(data[start : start + 1], data[start + 1 + INT32.size : end])
        start = end


class Reader:
    """Reads the fields of a body in order."""

    def __init__(self, body: bytes, encoding: Encoding = UTF8) -> None:
        self._body = body
        self._encoding = encoding
        self._position = 0

    @property
    def remaining(self) -> int:
        return len(self._body) - self._position

    def take(self, size: int) -> bytes:
        data = self._body[self._position : self._position + size]
        if len(data) != size:
            raise violation("insufficient data left in message")
        self._position += size
        return data

    def signed(self, size: int) -> int:
        return int.from_bytes(self.take(size), signed=True)

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def numbers(self, size: int) -> tuple[int, ...]:
        """A count, and then that many numbers."""
        return tuple(map(self.unsigned, [size] * self.unsigned(2)))

    def string(self) -> str:
        return self._encoding.read(data) if (data := self.terminated()) else ""

    def terminated(self) -> bytes:
        """The bytes before the next zero."""
        end = self._body.find(0, self._position)
        if end < 0:
            raise violation("invalid string in message")
        start, self._position = self._position, end + 1
        return self._body[start:end]

    def value(self) -> bytes | None:
        """A length, and then that many bytes. The length -1 is NULL."""
        length = self.signed(4)
        return None if length == -1 else self.take(length)
