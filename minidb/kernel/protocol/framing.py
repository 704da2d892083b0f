"""Framing: where one message ends and the next begins.

A message is a byte that names its kind, a four-byte length that counts itself, and a body. Those that open a
connection have no kind. A fault in a body spoils only that message, but after a fault in the framing nobody can
tell where the next message starts, so the connection has to end.
"""

from collections.abc import Iterator
from enum import IntEnum
from struct import Struct

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.encodings import UTF8, Encoding

INT32 = Struct(">i")
UINT16 = Struct(">H")

_HEADER = Struct(">ci")
HEADER_BYTES = _HEADER.size

STARTUP, PASSWORD = b"\0", b"p"

SMALL_LIMIT = 10_000
LARGE_LIMIT = 2**28
LIMITS = {
    **dict.fromkeys((b"C", b"D", b"E", b"H", b"S", b"X", b"c", b"f"), SMALL_LIMIT),
    **dict.fromkeys((b"B", b"F", b"P", b"Q", b"d"), LARGE_LIMIT),
}
"""The kinds of message that a client may send once it has logged in, and how long each may be."""


class Format(IntEnum):
    TEXT = 0
    BINARY = 1


class FatalError(SqlError):
    """An error that ends the connection."""


def violation(problem: str) -> SqlError:
    return SqlError(SqlState.PROTOCOL_VIOLATION, problem)


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + INT32.pack(len(body) + INT32.size) + body


class Decoder:
    r"""Takes bytes in pieces of any size. It holds only what has arrived, whatever length a header claims.

    >>> decoder = Decoder()
    >>> decoder.feed(b"Q\0\0\0\x08EN")
    >>> decoder.next_frame() is None
    True
    >>> decoder.feed(b"D\0")
    >>> decoder.next_frame()
    (b'Q', b'END\x00')
    """

    def __init__(self, limits: dict[bytes, int] = LIMITS) -> None:
        self.limits = limits
        self.buffer = bytearray()
        self.feed = self.buffer.extend
        """Add some bytes that have arrived."""

    def expect_startup(self) -> None:
        """The next message has no kind. Put one before it, so that it can be read like the others."""
        self.limits = {STARTUP: SMALL_LIMIT}
        self.buffer[:0] = STARTUP

    def next_frame(self) -> tuple[bytes, bytes] | None:
        """Return the next message, or None until all of it has arrived."""
        return next(self.frames(), None)

    def frames(self) -> Iterator[tuple[bytes, bytes]]:
        """Yield the kind and the body of each message that has arrived whole."""
        buffer = self.buffer
        while len(buffer) >= HEADER_BYTES:
            kind, length = _HEADER.unpack_from(buffer)
            if not 4 <= length <= self.limits.get(kind, 0):
                self.check_header(kind, length)
            if len(buffer) <= length:
                return
            body = memoryview(buffer)[HEADER_BYTES : 1 + length].tobytes()
            del buffer[: 1 + length]  # a bytearray drops its front without moving the rest
            yield kind, body
        if buffer:  # a wrong kind can be refused before the length has arrived
            self.check_header(bytes(buffer[:1]))

    def check_header(self, kind: bytes, length: int = 4) -> None:
        if kind not in self.limits:
            raise FatalError(SqlState.PROTOCOL_VIOLATION, f"invalid frontend message type {kind[0]}")
        if not 4 <= length <= self.limits[kind]:
            detail = f"The message claims {length} bytes, and the limit for its kind is {self.limits[kind]}."
            raise FatalError(SqlState.PROTOCOL_VIOLATION, "invalid message length", detail=detail)


class Reader:
    """Reads the fields of a body in order."""

    def __init__(self, body: bytes, encoding: Encoding = UTF8) -> None:
        self._body = body
        self._encoding = encoding
        self._position = 0

    def check_finished(self) -> None:
        if self.remaining:
            raise violation("invalid message format")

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
