"""Messages as they pass through a proxy, which needs to know where each begins and seldom what it holds.

A short message is one piece. A long one is its head and then the rest as it arrives, so the memory used does not
depend on its length. Rows that have arrived together travel as one piece.
"""

from typing import NamedTuple

from minidb.kernel.protocol.framing import INT32, Decoder

LONG = 2**16
HEADER_BYTES = 1 + INT32.size
REST = b"..."
"""The kind of every piece of a long message but the first."""


class Piece(NamedTuple):
    kind: bytes
    data: bytes
    """As it is on the wire."""
    missing: int = 0
    """How many bytes of the message are yet to come."""

    @property
    def is_long(self) -> bool:
        return len(self.data) >= LONG

    def strings(self, count: int) -> list[bytes]:
        """The first fields of the body, each of which ends at a zero byte. Those that are not there are empty."""
        return [*self.data[HEADER_BYTES:].split(b"\0", count), *[b""] * count][:count]

    def report(self, letter: bytes) -> bytes:
        """One field of an error, such as C for its SQLSTATE."""
        return next((field[1:] for field in self.data[HEADER_BYTES:].split(b"\0") if field[:1] == letter), b"")


class Cutter(Decoder):
    r"""A decoder that gives pieces. `row_kinds` are the kinds of message that it need not give one by one.

    >>> cutter = Cutter({b"d": 100, b"c": 100}, row_kinds=b"d")
    >>> cutter.feed(b"d\0\0\0\x05A" b"d\0\0\0\x05B" b"c\0\0\0\x04" b"d\0")
    >>> [(piece.kind, len(piece.data)) for piece in iter(cutter.next_piece, None)]
    [(b'd', 12), (b'c', 5)]
    """

    def __init__(self, limits: dict[bytes, int], row_kinds: bytes) -> None:
        super().__init__(limits)
        self._row_kinds = row_kinds
        self._missing = 0

    def next_piece(self) -> Piece | None:
        if not self.buffer:
            return None
        if self._missing:
            return self._cut(REST, self._missing)
        kind = bytes(self.buffer[:1])
        if len(self.buffer) < HEADER_BYTES:
            self.check_header(kind)
            return None
        (length,) = INT32.unpack_from(self.buffer, 1)
        self.check_header(kind, length)
        size = 1 + length
        if len(self.buffer) < min(size, LONG):
            return None
        return self._cut(kind, self._end_of_rows(size) if kind in self._row_kinds else size)

    def _end_of_rows(self, end: int) -> int:
        buffer, arrived, read_length = self.buffer, len(self.buffer), INT32.unpack_from
        while end + HEADER_BYTES <= arrived and buffer[end] == buffer[0]:
            following = end + 1 + read_length(buffer, end + 1)[0]
            if not end + HEADER_BYTES <= following <= arrived:
                break
            end = following
        return end

    def _cut(self, kind: bytes, size: int) -> Piece:
        data = bytes(memoryview(self.buffer)[:size])
        del self.buffer[:size]
        self._missing = size - len(data)
        return Piece(kind, data, self._missing)
