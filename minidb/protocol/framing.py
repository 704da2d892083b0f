"""Framing: where one message ends and the next begins.

A message is a byte that names its kind, a four-byte length that counts itself, and a body. Those that open a
connection have no kind. A fault in a body spoils only that message, but after a fault in the framing nobody can
tell where the next message starts, so the connection has to end.
"""

from struct import Struct
from typing import NamedTuple

from minidb.errors import SqlError, SqlState
from minidb.types.text import decode_utf8

INT32 = Struct(">i")
UINT16 = Struct(">H")

STARTUP = b""
SMALL_LIMIT = 10_000
LARGE_LIMIT = 2**30 - 1
LIMITS = {
    **dict.fromkeys((STARTUP, b"C", b"D", b"E", b"H", b"S", b"X", b"c", b"f"), SMALL_LIMIT),
    **dict.fromkeys((b"B", b"F", b"P", b"Q", b"d"), LARGE_LIMIT),
}
"""The kinds of message that a client may send, and how long each may be."""


class FatalError(SqlError):
    """An error that ends the connection."""


def violation(message: str) -> SqlError:
    return SqlError(SqlState.PROTOCOL_VIOLATION, message)


class Frame(NamedTuple):
    kind: bytes
    body: bytes = b""

    def encode(self) -> bytes:
        return self.kind + INT32.pack(len(self.body) + INT32.size) + self.body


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

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_frame(self, startup: bool = False) -> Frame | None:
        """The next message, or None until all of it has arrived."""
        kind = STARTUP if startup else bytes(self._buffer[:1])
        if kind not in LIMITS:
            raise FatalError(SqlState.PROTOCOL_VIOLATION, f"invalid frontend message type {kind[0]}")
        if len(self._buffer) < len(kind) + INT32.size:
            return None
        (length,) = INT32.unpack_from(self._buffer, len(kind))
        if not INT32.size <= length <= LIMITS[kind]:
            raise FatalError(SqlState.PROTOCOL_VIOLATION, "invalid message length")
        end = len(kind) + length
        if len(self._buffer) < end:
            return None
        body = bytes(memoryview(self._buffer)[len(kind) + INT32.size : end])
        del self._buffer[:end]  # a bytearray drops its front without moving the rest
        return Frame(kind, body)


class Reader:
    """Reads the fields of a body in order."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._position = 0

    @property
    def remaining(self) -> int:
        return len(self._body) - self._position

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.remaining:
            raise violation("insufficient data left in message")
        self._position += size
        return self._body[self._position - size : self._position]

    def signed(self, size: int) -> int:
        return int.from_bytes(self.take(size), signed=True)

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def numbers(self, size: int) -> tuple[int, ...]:
        """A count, and then that many numbers."""
        return tuple(self.unsigned(size) for _ in range(self.unsigned(2)))

    def string(self) -> str:
        """Text that ends at a zero byte."""
        end = self._body.find(0, self._position)
        if end < 0:
            raise violation("invalid string in message")
        return decode_utf8(self.take(end + 1 - self._position)[:-1])

    def value(self) -> bytes | None:
        """A length, and then that many bytes. The length -1 is NULL."""
        length = self.signed(4)
        return None if length == -1 else self.take(length)
