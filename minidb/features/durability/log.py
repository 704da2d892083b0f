"""The write-ahead log: appending records, and waiting until the disk has them.

A write takes microseconds, and a sync may take milliseconds. So transactions share syncs, which is called *group
commit*. While one transaction syncs, the others append their records and wait. The next sync serves them all:

    transaction 7   append  sync................
    transaction 8             append  wait......  sync................
    transaction 9                append  wait.........................

The file is filled with zeros ahead of its records. A full disk is then met before any part of a record is written. A
sync is also quicker if the file's size has not changed.

After each sync the log gets a SYNCED record. With those, recovery can tell damage from a write that the crash cut off.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress

from minidb.features.durability.records import HEADER_BYTES, Kind, Record, RecordFile, damaged
from minidb.kernel.errors import SqlError, SqlState

SPARE_BYTES = 2**16
RECORD_WEIGHT = 512
"""Redoing a record takes about as long as loading this many bytes of rows."""
_IGNORING_ERRORS = suppress(OSError, SqlError)


class CriticalSection:
    """Work that must not fail, such as a sync. If it does, we no longer know what the disk holds, and stop writing.

    Trying again would be wrong. The system may have dropped the data that it could not write, and a second sync would
    then report success. The way back is to open the file again, because recovery believes only what it reads.
    """

    def __init__(self) -> None:
        self.failure: str | None = None

    def check(self) -> None:
        if self.failure:
            hint = "Open it again. Every commit that was acknowledged is safe, unless synchronous_commit was off."
            raise SqlError(SqlState.IO_ERROR, "the database takes no more writes", detail=self.failure, hint=hint)

    __enter__ = check

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and not self.failure:
            self.failure = f"An earlier write to its file failed: {error!r}."


class Log:
    def __init__(self, records: RecordFile, critical: CriticalSection) -> None:
        """The disk must have all of `records` already."""
        self.records = records
        self.synced = self.changes_end = self._size = records.end
        """`changes_end` is the position after the last record that is not a SYNCED."""
        self.weight = records.end - HEADER_BYTES
        """An estimate of the work of recovery, in bytes."""
        self._critical = critical
        self._appending = threading.Lock()
        self._syncing = threading.Lock()

    def append(self, records: Sequence[Record], transaction: int = 0) -> None:
        with self._appending:
            start = self.records.end
            self._write(self.records.encode(records, transaction))
            self.changes_end = self.records.end
            self.weight += self.changes_end - start + RECORD_WEIGHT * len(records)

    def sync(self) -> None:
        """Return when the disk has every record that was appended before this call."""
        needed = self.changes_end
        with self._syncing:
            if self.synced >= needed:
                return  # another transaction's sync has served us too
            end = self.records.end
            with self._critical:
                self.records.file.sync()
            self.synced = end
            with self._appending, _IGNORING_ERRORS:  # the commits are safe without this record
                self._write(self.records.encode([synced_record(self.records, end)]))

    def changes_since(self, position: int) -> Iterator[Record]:
        """Read back the records from a position on. Nobody may append meanwhile."""
        for start, record in self.records.read(position):
            position = start + record.size
            if record.kind != Kind.SYNCED:
                yield record
        if position < self.changes_end:
            raise damaged(self.records.path, position, "The record has changed since it was written.")

    def _write(self, data: bytes) -> None:
        needed = self.records.end + len(data)
        if needed > self._size:
            self._critical.check()
            self.records.file.write(self._size, bytes(needed + SPARE_BYTES - self._size))
            self._size = needed + SPARE_BYTES
        with self._critical:
            self.records.append_encoded(data)


def synced_record(log: RecordFile, position: int) -> Record:
    """It holds the log's identity, so that recovery can search for it among bytes that it cannot parse."""
    return Record(Kind.SYNCED, log.identity + position.to_bytes(8))
