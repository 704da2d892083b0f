"""Framing: where one message ends and the next begins.

A packet is a three-byte length, a sequence number and a payload. A message that does not fit goes on in the next
packet, so a full packet is never the last, even if that takes an empty one. Numbers are little-endian.
"""

from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from minidb.kernel.protocol import framing
from minidb.tools.mysql.errors import MysqlError, Number

HEADER_BYTES = 4
FULL = 2**24 - 1
SEQUENCES = 256
NULL = 0xFB
"""Stands in place of a length, so a length of one byte is below this."""
_HEADER = Struct("<I")
_LENGTH_BYTES = {0xFC: 2, 0xFD: 3, 0xFE: 8}


class Message(NamedTuple):
    payload: bytes
    next_sequence: int


def packets(payload: bytes, sequence: int) -> Iterator[bytes]:
    r"""The packets that carry one message.

    >>> list(packets(b"\x0e", 0))
    [b'\x01\x00\x00\x00\x0e']
    """
    for number, start in enumerate(range(0, len(payload) + 1, FULL), sequence):
        part = payload[start : start + FULL]
        yield _HEADER.pack(number % SEQUENCES << 24 | len(part)) + part


class Decoder:
    r"""Takes bytes in pieces of any size. It holds only what has arrived, whatever length a header claims.

    >>> decoder = Decoder(limit=100)
    >>> decoder.feed(b"\4\0\0\0\3EN")
    >>> decoder.next_message(sequence=0) is None
    True
    >>> decoder.feed(b"D")
    >>> decoder.next_message(sequence=0)
    Message(payload=b'\x03END', next_sequence=1)
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._buffer = bytearray()
        self._parts: list[bytes] = []

    def feed(self, data: bytes) -> None:
        self._buffer += data

    @property
    def is_empty(self) -> bool:
        return not self._buffer

    def next_message(self, sequence: int) -> Message | None:
        """The message that starts at this number, or None until all of it has arrived. After an error, hang up."""
        while len(self._buffer) >= HEADER_BYTES:
            length, expected = int.from_bytes(self._buffer[:3], "little"), sequence + len(self._parts)
            if self._buffer[3] != expected % SEQUENCES:
                raise MysqlError(Number.PACKETS_OUT_OF_ORDER, "got packets out of order")
            if FULL * len(self._parts) + length > self.limit:
                raise MysqlError(Number.PACKET_TOO_LARGE, f"got a message of more than {self.limit} bytes")
            if len(self._buffer) < (end := HEADER_BYTES + length):
                break
            self._parts.append(bytes(memoryview(self._buffer)[HEADER_BYTES:end]))
            del self._buffer[:end]
            if length < FULL:
                parts, self._parts = self._parts, []
                return Message(b"".join(parts), expected + 1)
        return None


def little(number: int, size: int) -> bytes:
    return number.to_bytes(size, "little")


def varying(number: int) -> bytes:
    """A number in as few bytes as it needs. The protocol calls this length-encoded.

    >>> varying(250).hex(), varying(251).hex()
    ('fa', 'fcfb00')
    """
    if number < NULL:
        return little(number, 1)
    mark, size = next((mark, size) for mark, size in _LENGTH_BYTES.items() if number < 256**size)
    return little(mark, 1) + little(number, size)


def counted(data: bytes) -> bytes:
    return varying(len(data)) + data


class Reader(framing.Reader):
    def integer(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), "little", signed=signed)

    def counted(self) -> bytes:
        first = self.integer(1)
        return self.take(self.integer(_LENGTH_BYTES[first]) if first in _LENGTH_BYTES else first)

    def terminated(self) -> bytes:
        """Up to a zero byte, or else to the end."""
        end = self._body.find(0, self._position)
        return self.rest() if end < 0 else self.take(end + 1 - self._position)[:-1]

    def rest(self) -> bytes:
        return self.take(self.remaining)
