r"""Records: the unit in which both files are written and checked.

    file     | header | record | record | ...
    record   | checksum | kind | transaction | length | payload ... |

A record's checksum also covers the identity of its file, and its position there. So a record that has been moved, or
is left over from another file, is as invalid as one with a flipped bit.

A payload is a series of fields, each of which is a number or a string:

>>> fields = Fields(pack(7, "Ada"))
>>> fields.number(), fields.text()
(7, 'Ada')
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from struct import Struct
from typing import NamedTuple
from zlib import crc32

from minidb.features.durability.disk import File
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.types.encodings import UTF8

FORMAT = 1
"""This goes up if files come to hold something that earlier releases would misread. Older formats must still open."""

# A transfer as text would change some of the bytes around the words, and so is noticed at once.
CHECKPOINT_MAGIC = b"\x89minidb data\r\n\x1a\n"
LOG_MAGIC = b"\x89minidb log.\r\n\x1a\n"
NO_FILE = bytes(16)

_HEADER = Struct(">16sI16s16sQ")
_RECORD = Struct(">BQQ")
_CHECKSUM_BYTES = 4
HEADER_BYTES = _HEADER.size + _CHECKSUM_BYTES
RECORD_BYTES = _CHECKSUM_BYTES + _RECORD.size


class Kind(IntEnum):
    COMMIT = 1
    """The transaction's earlier records count. A checkpoint is one transaction, so it ends with this."""
    INSERT = 2
    DELETE = 3
    DEFINE = 4
    """The statements that now make a catalog object."""
    DROP = 5
    STATE = 6
    """The value of something that is outside transactions, such as a sequence's counter."""
    DATABASE = 7
    DROP_DATABASE = 8
    RENUMBER = 9
    """The tuple ids that a heap's rows got when the checkpoint was loaded."""
    SYNCED = 10
    """The disk has all of the log up to a position. This belongs to no transaction."""


class Record(NamedTuple):
    kind: int
    payload: bytes = b""
    transaction: int = 0
    """0 stands for the server's own work, such as a checkpoint."""

    @property
    def size(self) -> int:
        return RECORD_BYTES + len(self.payload)


COMMIT = Record(Kind.COMMIT)


class Place(NamedTuple):
    """A position in a file. In the log, a textbook would call it a log sequence number."""

    identity: bytes = NO_FILE
    position: int = 0


class RecordFile:
    """A checkpoint or a log. It has a random `identity`, and says which place in an older file it `follows`."""

    def __init__(self, file: File, path: str, identity: bytes, follows: Place) -> None:
        self.file = file
        self.path = path
        self.identity = identity
        self.follows = follows
        self.end = HEADER_BYTES
        """The position after the last record."""
        self._seed = crc32(identity)

    # Writing

    @classmethod
    def create(cls, file: File, path: str, magic: bytes, follows: Place) -> "RecordFile":
        identity = os.urandom(len(NO_FILE))
        header = _HEADER.pack(magic, FORMAT, identity, *follows)
        file.write(0, header + crc32(header).to_bytes(_CHECKSUM_BYTES))
        return cls(file, path, identity, follows)

    def append(self, records: Iterable[Record]) -> None:
        self.append_encoded(self.encode(records))

    def append_encoded(self, data: bytes) -> None:
        self.file.write(self.end, data)
        self.end += len(data)

    def encode(self, records: Iterable[Record], transaction: int = 0) -> bytes:
        """Return the bytes of some records, with the checksums that they must have at the end of the file.

        If a `transaction` is given, they are all written as its records.
        """
        pieces = []
        position = self.end
        for kind, payload, own_transaction in records:
            head = _RECORD.pack(kind, transaction or own_transaction, len(payload))
            pieces += [self._checksum(position, head, payload), head, payload]
            position += RECORD_BYTES + len(payload)
        return b"".join(pieces)

    # Reading

    @classmethod
    def open(cls, file: File, path: str, magic: bytes) -> "RecordFile":
        data = file.read(0, HEADER_BYTES)
        header = magic + data[len(magic) : _HEADER.size]
        is_intact = crc32(header).to_bytes(_CHECKSUM_BYTES) == data[_HEADER.size :]
        if not is_intact and magic[1:12] not in data and not magic.startswith(data):
            hint = 'If it is a dump or another SQL script, run it with "minidb -f FILE".'
            if data.startswith(b"SQLite format"):
                hint = "It is SQLite's. Export its tables as CSV, and read them with \\import."
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{path}" is not a database file of minidb', hint=hint)
        if not is_intact or not data.startswith(magic):
            raise damaged(path, 0, "Its header is not intact.")
        _, version, identity, *follows = _HEADER.unpack(header)
        if version != FORMAT:
            raise unsupported(f'format {version} of the file "{path}"', hint="A later release of minidb wrote it.")
        return cls(file, path, identity, Place(*follows))

    def read(self, position: int) -> Iterator[tuple[int, Record]]:
        """Yield each record with its position, and stop at the first that is not valid."""
        size = self.file.size()
        while record := self.read_one(position, longest=size - position - RECORD_BYTES):
            yield position, record
            position += record.size

    def read_one(self, position: int, longest: int) -> Record | None:
        """Return None unless there is a valid record here, whose payload is no longer than `longest`."""
        data = self.file.read(position, RECORD_BYTES)
        if len(data) < RECORD_BYTES:
            return None
        checksum, head = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        kind, transaction, length = _RECORD.unpack(head)
        if not kind or length > longest:
            return None
        payload = self.file.read(position + RECORD_BYTES, length)
        return Record(kind, payload, transaction) if checksum == self._checksum(position, head, payload) else None

    def _checksum(self, position: int, head: bytes, payload: bytes) -> bytes:
        return crc32(payload, crc32(position.to_bytes(8) + head, self._seed)).to_bytes(_CHECKSUM_BYTES)


def pack(*fields: int | str | bytes) -> bytes:
    """A number takes eight bytes. A string is its length, followed by its bytes."""
    pieces = []
    for field in fields:
        if isinstance(field, int):
            pieces.append(field.to_bytes(8, signed=True))
        else:
            data = field.encode() if isinstance(field, str) else field
            pieces += [len(data).to_bytes(8), data]
    return b"".join(pieces)


class Fields:
    """Reads a payload from front to back. It raises ValueError rather than read past the end."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._position = 0

    @property
    def has_more(self) -> bool:
        return self._position < len(self._payload)

    def take(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        if self._position > len(self._payload):
            raise ValueError("the record ends too soon")
        return self._payload[start : self._position]

    def signed(self) -> int:
        return int.from_bytes(self.take(8), signed=True)

    def number(self) -> int:
        number = self.signed()
        if not 0 <= number < 2**62:
            raise ValueError(f"{number} is out of range")
        return number

    def text(self) -> str:
        return UTF8.read(self.take(self.number()))


def damaged(path: str, position: int, detail: str) -> SqlError:
    message = f'database file "{path}" is damaged at byte {position}'
    return SqlError(SqlState.DATA_CORRUPTED, message, detail=detail, hint="Restore it from a backup.")


@contextmanager
def decoding(path: str, position: int) -> Iterator[None]:
    """Report a record that has the right checksum, but whose payload makes no sense."""
    try:
        yield
    except (ValueError, SqlError) as error:
        if isinstance(error, SqlError) and not error.state.startswith(("22", "08", "0A")):  # these are about values
            raise
        raise damaged(path, position, f"The record cannot be read: {error}.") from error
