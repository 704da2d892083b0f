"""The write-ahead log: a list of records, of which only those that have been flushed survive a crash.

A record's *log sequence number* (LSN) is its place in the list. The first has LSN 1, and 0 means "no record". This is
a transaction that inserted two rows and rolled back:

    lsn  kind          previous  page  slot  before  after   undo_next
     1   CHANGE           0       0     0    None    b"Ada"
     2   CHANGE           1       0     1    None    b"Bob"
     3   COMPENSATION     2       0     1            None        1
     4   COMPENSATION     3       0     0            None        0
     5   END              4

The file starts with a *label*, a random line that the table's file has too, so that no other table replays this log.
Then it has a line of text for each record. Crashes are simulated, so nothing here calls fsync.
"""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from uuid import uuid4

from attrs import Factory, asdict, evolve, frozen

from minidb.kernel.errors import SqlError, SqlState

LABEL = "minidb log "


class Kind(StrEnum):
    CHANGE = auto()  # a transaction has changed a slot from `before` to `after`
    COMPENSATION = auto()  # a CHANGE has been undone, by setting its slot to `after`
    COMMIT = auto()
    END = auto()  # a transaction has been rolled back completely
    CHECKPOINT = auto()


@frozen
class LogRecord:
    kind: Kind
    transaction: int = 0
    previous: int = 0
    """The LSN of the same transaction's record before this one."""
    page: int = 0
    slot: int = 0
    before: bytes | None = None
    after: bytes | None = None
    """What the slot held, and what it holds now. None means no record."""
    undo_next: int = 0
    """In a COMPENSATION, the LSN at which the rollback goes on."""
    transactions: Mapping[int, int] = Factory(dict)
    """In a CHECKPOINT, the latest LSN of each unfinished transaction."""
    dirty_pages: Mapping[int, int] = Factory(dict)
    """In a CHECKPOINT, for each dirty page, the LSN of its first change that the disk lacks."""
    lsn: int = 0
    """`Log.append` fills this in."""


class CrashError(SqlError):
    def __init__(self) -> None:
        hint = "End the transaction if one is open, and run SELECT recover('name of the table')."
        super().__init__(SqlState.IO_ERROR, "the table's disk has crashed", hint=hint)


class Power:
    """The supply of the log and of the table's file. A write of one page or of one log record is never cut in half."""

    def __init__(self, writes_left: int | None = None) -> None:
        self.writes_left = writes_left
        """How many more writes succeed. None means all."""
        self.is_on = True

    def check(self) -> None:
        if not self.is_on:
            raise CrashError

    def before_write(self) -> None:
        if self.writes_left == 0:
            self.is_on = False
        self.check()
        if self.writes_left is not None:
            self.writes_left -= 1


class Log:
    def __init__(self, path: Path, power: Power) -> None:
        if not path.exists() or not path.stat().st_size:
            path.write_text(f"{LABEL}{uuid4()}\n", "ascii")
        self._path = path
        self._power = power
        self.label, self.records = _contents(path)
        """The records are for the view and the checks. A recovery manager uses `read` and `scan`, which count."""
        self.flushed_lsn = len(self.records)
        """The records up to this one are on the disk."""
        self.checkpoint_lsn = max((each.lsn for each in self.records if each.kind is Kind.CHECKPOINT), default=0)
        """The latest checkpoint that is on the disk, or 0. A real system keeps this in its *master record*."""
        self.reads = 0

    @property
    def last_lsn(self) -> int:
        return len(self.records)

    def append(self, record: LogRecord) -> int:
        """Add a record to the log's tail, which is only in memory. Return its LSN."""
        record = evolve(record, transactions=dict(record.transactions), dirty_pages=dict(record.dirty_pages))
        self.records.append(evolve(record, lsn=self.last_lsn + 1))
        return self.last_lsn

    def flush(self, lsn: int) -> None:
        """Make sure that the records up to this one are on the disk. If they are already, this costs nothing."""
        for record in self.records[self.flushed_lsn : lsn]:
            self._power.before_write()
            with self._path.open("a", encoding="ascii") as file:
                file.write(_line(record))
            self.flushed_lsn = record.lsn
            if record.kind is Kind.CHECKPOINT:
                self.checkpoint_lsn = record.lsn

    def read(self, lsn: int) -> LogRecord:
        if not 1 <= lsn <= self.last_lsn:
            raise IndexError(f"there is no LSN {lsn} in a log of {self.last_lsn} records")
        self.reads += 1
        return self.records[lsn - 1]

    def scan(self, first_lsn: int) -> Iterator[LogRecord]:
        """Yield the records from this one to the end. 0 also means the start."""
        for lsn in range(max(first_lsn, 1), self.last_lsn + 1):
            yield self.read(lsn)


def _line(record: LogRecord) -> str:
    fields = {name: value for name, value in asdict(record).items() if value not in (0, None, {})}
    return f"{fields | {'kind': record.kind.name}}\n"


def _contents(path: Path) -> tuple[bytes, list[LogRecord]]:
    with suppress(KeyError, SyntaxError, TypeError, ValueError):
        label, *lines = path.read_text("ascii").splitlines()
        if label.startswith(LABEL):
            return f"{label}\n".encode(), [_parsed(line) for line in lines]
    raise SqlError(SqlState.DATA_CORRUPTED, f'"{path.name}" is not the log of a paged table')


def _parsed(line: str) -> LogRecord:
    fields = ast.literal_eval(line)
    return LogRecord(**fields | {"kind": Kind[fields["kind"]]})
