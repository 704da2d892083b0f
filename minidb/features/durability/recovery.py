"""Recovery: reading the checkpoint and the log, to learn what had been committed. It writes nothing.

A transaction's records are put aside until its COMMIT record comes, and are then redone. Those that are still aside at
the end belong to transactions that never committed. Redoing does not run anything yet. It only keeps the latest
definition of each object, and notes which rows came and went, so that `loading` builds each table once.

The log ends at the first record that is not valid. Usually that is the *torn tail*: the crash came before the sync, so
no client was told of those commits, and they can be dropped. There may be valid records after a torn one, because a
disk stores unsynced writes in any order. But if a SYNCED record says that the disk did have the bad record, then it
has been damaged since, and to go on would silently lose commits:

    INSERT  COMMIT  SYNCED  IN?ERT  COMMIT                   a torn tail
    INSERT  COMMIT  SYNCED  IN?ERT  COMMIT  SYNCED  INSERT   damage
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from attrs import Factory, define

from minidb.features.deparser.steps import Step
from minidb.features.durability.files import MARK, Files
from minidb.features.durability.records import (
    CHECKPOINT_MAGIC,
    HEADER_BYTES,
    LOG_MAGIC,
    RECORD_BYTES,
    Fields,
    Kind,
    Place,
    Record,
    RecordFile,
    damaged,
    decoding,
)
from minidb.features.durability.rows import decode_ids
from minidb.kernel.catalog.objects import Address, FullName
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array


class Source(NamedTuple):
    """Where a record came from, for error messages."""

    path: str
    position: int


class SavedObject(NamedTuple):
    source: Source
    contents: int
    """The number of its heap or its state, or 0."""
    name: FullName
    steps: list[Step]


class SavedDatabase(NamedTuple):
    source: Source
    name: str
    creation: str
    objects: dict[int, SavedObject]


class RowChange(NamedTuple):
    source: Source
    ids: Array
    values: Fields | None
    """None for a DELETE. Values are not decoded until their table's types are known."""


@define
class Recovered:
    """All that the files hold."""

    databases: dict[int, SavedDatabase] = Factory(dict)
    heaps: defaultdict[int, deque[RowChange]] = Factory(lambda: defaultdict(deque))
    states: dict[int, list[int]] = Factory(dict)

    def redo(self, source: Source, record: Record) -> None:
        fields = Fields(record.payload)
        number = fields.number()  # of a heap, a state or a database
        match record.kind:
            case Kind.INSERT:
                self.heaps[number].append(RowChange(source, decode_ids(fields), fields))
            case Kind.DELETE:
                self.heaps[number].append(RowChange(source, decode_ids(fields), None))
            case Kind.RENUMBER:
                self.heaps[number] = _renumbered(self.heaps[number], fields)
            case Kind.STATE:
                self.states[number] = [fields.signed() for _ in range(len(record.payload) // 8 - 1)]
            case Kind.DATABASE:
                self.databases[number] = SavedDatabase(source, fields.text(), fields.text(), {})
            case Kind.DROP_DATABASE if number in self.databases:
                del self.databases[number]
            case Kind.DEFINE if number in self.databases:
                oid = fields.number()
                self.databases[number].objects[oid] = read_definition(source, fields)
            case Kind.DROP if number in self.databases:
                self.databases[number].objects.pop(fields.number(), None)
            case _:
                raise ValueError(f"a record of kind {record.kind} is not possible here")


@define
class Report:
    """What recovery found."""

    checkpoint_rows: int = 0
    redone: list[int] = Factory(list)
    discarded: list[int] = Factory(list)
    """The ids of the transactions that have records, but no COMMIT."""
    torn_bytes: int = 0


def recover(files: Files) -> tuple[Recovered, Report]:
    recovered = Recovered()
    report = Report()
    files.checkpoint = RecordFile.open(files.file, files.path, CHECKPOINT_MAGIC)
    is_marked = _read_checkpoint(files.checkpoint, recovered)
    report.checkpoint_rows = sum(len(change.ids) for heap in recovered.heaps.values() for change in heap)
    if not files.disk.exists(files.log_path):
        if is_marked:
            message = f'database file "{files.path}" was not closed, and its log "{files.log_path}" is missing'
            hint = "Copy the log too. To give up the commits that it holds, make an empty file of that name."
            raise SqlError(SqlState.DATA_CORRUPTED, message, hint=hint)
        return recovered, report

    with closing(files.disk.open(files.log_path)) as file:
        # If only the process died, its last writes may still be in the system's cache. Readers are about to see them.
        file.sync()
        files.disk.sync_folder(files.path)
        files.log_of_crash = Place()
        if file.size():
            log = RecordFile.open(file, files.log_path, LOG_MAGIC)
            _read_log(log, _first_position(log, files.checkpoint), recovered, report)
            files.log_of_crash = Place(log.identity, log.end)
    if report.redone and not is_marked:
        raise _foreign_log(files.log_path)
    return recovered, report


def _read_checkpoint(checkpoint: RecordFile, recovered: Recovered) -> bool:
    """Return whether it is marked. A checkpoint was synced before it got its name, so no part of it can be torn."""
    for position, record in _records(checkpoint, HEADER_BYTES):
        if record.kind == Kind.COMMIT:
            rest = checkpoint.file.size() - checkpoint.end
            if rest > len(MARK):
                raise damaged(checkpoint.path, checkpoint.end, "There is more after its last record.")
            return rest > 0
        with decoding(checkpoint.path, position):
            recovered.redo(Source(checkpoint.path, position), record)
    raise damaged(checkpoint.path, checkpoint.end, "The record there has the wrong checksum, or has been cut off.")


def _first_position(log: RecordFile, checkpoint: RecordFile) -> int:
    """Return where the changes begin that the checkpoint lacks."""
    if log.follows.identity == checkpoint.identity:
        return HEADER_BYTES
    if checkpoint.follows.identity != log.identity:
        raise _foreign_log(log.path)
    return min(checkpoint.follows.position, log.file.size())


def _read_log(log: RecordFile, start: int, recovered: Recovered, report: Report) -> None:
    aside: defaultdict[int, list[tuple[int, Record]]] = defaultdict(list)
    for position, record in _records(log, start):
        if record.kind == Kind.COMMIT:
            report.redone.append(record.transaction)
            for earlier_position, earlier in aside.pop(record.transaction, []):
                with decoding(log.path, earlier_position):
                    recovered.redo(Source(log.path, earlier_position), earlier)
        elif record.kind != Kind.SYNCED:
            aside[record.transaction].append((position, record))
    report.discarded = list(aside)

    tail = log.file.read(log.end, log.file.size() - log.end)
    found = -1
    while (found := tail.find(log.identity, found + 1)) >= 0:
        if _is_synced_past(log, log.end + found - RECORD_BYTES):
            raise damaged(log.path, log.end, "The record there has the wrong checksum, although it had been synced.")
    report.torn_bytes = len(tail.rstrip(b"\0"))


def _is_synced_past(log: RecordFile, position: int) -> bool:
    """Return whether there is a SYNCED record at this position, and it covers more than could be read."""
    record = log.read_one(position, longest=len(log.identity) + 8)
    if record is None or record.kind != Kind.SYNCED:
        return False
    return int.from_bytes(record.payload.removeprefix(log.identity)) > log.end


def _records(file: RecordFile, start: int) -> Iterator[tuple[int, Record]]:
    """Yield the valid records, and leave `file.end` after the last."""
    file.end = start
    for position, record in file.read(start):
        file.end = position + record.size
        yield position, record


def _foreign_log(path: str) -> SqlError:
    message = f'the log "{path}" belongs to another version of its database file'
    hint = "If you have restored a backup, remove the log. Otherwise put back the file that it belongs to."
    return SqlError(SqlState.DATA_CORRUPTED, message, hint=hint)


def read_definition(source: Source, fields: Fields) -> SavedObject:
    contents = fields.number()
    name = fields.text(), fields.text(), fields.text()
    steps = []
    while fields.has_more:
        phase, sql = fields.number(), fields.text()
        needs = [Address(fields.number()) for _ in range(fields.number())]
        steps.append(Step(phase, sql, needs=needs))
    return SavedObject(source, contents, name, steps)


def _renumbered(changes: deque[RowChange], fields: Fields) -> deque[RowChange]:
    """A checkpoint has the tuple ids of the run that wrote it. The log goes on with those of the run that loaded it."""
    ends = np.cumsum([0, *(len(change.ids) for change in changes)])
    ids = decode_ids(fields, most=ends[-1])
    if len(ids) != ends[-1]:
        raise ValueError("it has too few rows")
    return deque(change._replace(ids=new) for change, new in zip(changes, np.split(ids, ends[1:-1]), strict=True))
