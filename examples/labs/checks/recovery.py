"""Undo and recovery. The checks read the log, count reads and writes, and cut the power at each write in turn.

Stages 3 to 5 start from logs that the checks write, so they do not depend on the stages before them.
"""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

import minidb

from .reports import expect, expect_in_any_order, expect_list, given, require
from .tools import Database, calls_of

logs, logged_files = (import_module(f"minidb.features.recovery.{name}") for name in ("log", "logged_file"))
Page = import_module("minidb.features.buffer_pool.page").Page

PAGE_COUNT = 4
Contents = dict[tuple[int, int], bytes]
"""The live records of a file, by page and slot."""
Step = tuple[Any, ...]
"""The name of a method of `Trial`, and its arguments."""


def new_folder() -> Path:
    """The runner's folder is deleted afterwards."""
    return Path(tempfile.mkdtemp(dir="."))


def record(kind: str, transaction: int = 0, previous: int = 0, **fields: object) -> Any:
    return logs.LogRecord(logs.Kind[kind], transaction, previous, **fields)


def change(transaction: int, previous: int, page: int, slot: int, before: bytes | None, after: bytes | None) -> Any:
    return record("CHANGE", transaction, previous, page=page, slot=slot, before=before, after=after)


def compensation(transaction: int, previous: int, page: int, slot: int, after: bytes | None, undo_next: int) -> Any:
    return record("COMPENSATION", transaction, previous, page=page, slot=slot, after=after, undo_next=undo_next)


def described(entry: Any) -> str:
    """Give the fields that count for a record of this kind."""
    head = f"{entry.kind.name} by {entry.transaction}, previous {entry.previous}"
    place = f"page {entry.page}, slot {entry.slot}"
    return {
        "CHANGE": f"{head}, {place}, before {entry.before}, after {entry.after}",
        "COMPENSATION": f"{head}, {place}, after {entry.after}, undo_next {entry.undo_next}",
        "CHECKPOINT": f"CHECKPOINT, transactions {in_order(entry.transactions)}, pages {in_order(entry.dirty_pages)}",
    }.get(entry.kind.name, head)


def in_order(table: dict[Any, Any]) -> dict[Any, Any]:
    return dict(sorted(table.items()))


class Trial:
    """A logged file of four empty pages, under the student's own pool and manager."""

    def __init__(self, frame_count: int = PAGE_COUNT) -> None:
        folder = new_folder()
        self.file = logged_files.LoggedFile(folder / "t.pages", folder / "t.log")
        self.file.frame_count = frame_count
        self.file.restart()
        for _ in range(PAGE_COUNT):
            self.file.disk.allocate()
        self._story = [f"{PAGE_COUNT} empty pages, and a pool of size {frame_count} with LRU"]

    def tell(self, event: str) -> None:
        self._story.append(event)
        given("\n".join(self._story))

    def play(self, *steps: Step) -> None:
        for name, *arguments in steps:
            self.tell(f"{name}({', '.join(map(repr, arguments))})")
            self.take((name, *arguments))

    def take(self, step: Step) -> None:
        """Call the manager, as the heap file would. The steps `flush_pool` and `restart` are for the file."""
        match step:
            case "change", transaction, number, slot, after:
                self.file.manager.change(transaction, Page(number, self.file.pool.pin(number)), slot, after)
                self.file.pool.unpin(number, True)
            case ("flush_pool",):
                self.file.flush()
            case ("restart",):
                self.file.restart()
            case name, *arguments:
                getattr(self.file.manager, name)(*arguments)

    def crash_with(self, entries: Sequence[Any], written: Iterable[int] = ()) -> None:
        """Restart with this log. The disk has just the changes whose LSNs are in `written`."""
        for entry in entries:
            self.file.log.flush(lsn := self.file.log.append(entry))
            if lsn in written:
                page = Page(entry.page, bytearray(self.file.disk.read(entry.page)))
                page.put(entry.slot, entry.after)
                page.lsn = lsn
                with self.file.path.open("r+b") as file:
                    file.seek(entry.page * len(page.data))
                    file.write(page.data)
        self.file.restart()

    def pages(self) -> list[Any]:
        """Return each page as the pool has it, or else as the disk does. This neither counts nor evicts."""
        stored = self.file.path.read_bytes()
        size = len(stored) // PAGE_COUNT
        pages = {number: stored[number * size : (number + 1) * size] for number in range(PAGE_COUNT)}
        pages |= {frame.page_number: frame.data for frame in self.file.pool.frames}
        return [Page(number, bytearray(pages[number])) for number in range(PAGE_COUNT)]

    def expect_contents(self, wanted: Contents) -> None:
        found = {(page.number, slot): value for page in self.pages() for slot, value in page.records().items()}
        expect(found, in_order(wanted), "by (page, slot), the records")
        expect(sum(frame.pins for frame in self.file.pool.frames), 0, "the pins that are left to add up to")

    def expect_page_lsns(self, wanted: list[int]) -> None:
        expect([page.lsn for page in self.pages()], wanted, "the pages' LSNs to be")

    def expect_log(self, first_lsn: int, *wanted: Any) -> None:
        found = [described(entry) for entry in self.file.log.records[first_lsn - 1 :]]
        for lsn, (mine, right) in enumerate(zip(found, map(described, wanted), strict=False), first_lsn):
            require(mine == right, f"at LSN {lsn}, {right}", mine)
        last_lsn = self.file.log.last_lsn
        expected = f"the log to end at LSN {first_lsn + len(wanted) - 1}"
        require(len(found) == len(wanted), expected, f"LSN {last_lsn}, after {found[-1:]}")

    def expect_tables(self, transactions: dict[int, int], dirty_pages: dict[int, int] | None = None) -> None:
        expect(in_order(self.file.manager.transactions), transactions, "the transaction table")
        if dirty_pages is not None:
            expect(in_order(self.file.manager.dirty_pages), dirty_pages, "the dirty page table")

    def expect_flushed(self, lsn: int) -> None:
        expect(self.file.log.flushed_lsn, lsn, "the log to be flushed up to LSN")

    def expect_no_page_written(self) -> None:
        expect(self.file.disk.writes, 0, "the number of pages written to be")


def after_crash(entries: Sequence[Any], written: Sequence[int] = (), frame_count: int = PAGE_COUNT) -> Trial:
    """A report has no room for a whole log, so it names the log, which is in this file."""
    trial = Trial(frame_count)
    name = next(name for name, value in globals().items() if name.isupper() and value is entries)
    trial.tell(f"a crash, with the log {name} of examples/labs/checks/recovery.py")
    trial.tell(f"the pages on the disk have the changes with the LSNs {list(written)}")
    trial.crash_with(entries, written)
    return trial


# In a step `change`, the arguments are the transaction, the page, the slot and the new record.
THREE_CHANGES: list[Step] = [("change", 7, 0, 0, b"a"), ("change", 8, 1, 0, b"b"), ("change", 7, 0, 0, None)]


def stage1_change() -> None:
    """A change is logged and made, and both tables know of it. Nothing is written yet."""
    trial = Trial()
    trial.play(*THREE_CHANGES)
    trial.expect_log(1, change(7, 0, 0, 0, None, b"a"), change(8, 0, 1, 0, None, b"b"), change(7, 1, 0, 0, b"a", None))
    trial.expect_contents({(1, 0): b"b"})
    trial.expect_page_lsns([3, 2, 0, 0])
    trial.expect_tables({7: 3, 8: 2}, {0: 1, 1: 2})
    trial.expect_flushed(0)
    trial.expect_no_page_written()


def stage1_commit() -> None:
    """A commit flushes the log, and forces no page to the disk."""
    trial = Trial()
    trial.play(*THREE_CHANGES, ("commit", 8))
    trial.expect_log(4, record("COMMIT", 8, 2))
    trial.expect_flushed(4)
    trial.expect_no_page_written()
    trial.play(("commit", 9))
    trial.expect_tables({7: 3}, {0: 1, 1: 2})


def stage1_write_ahead() -> None:
    """Before a page is stolen, the log is flushed as far as that page needs."""
    trial = Trial(2)
    trial.play(("change", 7, 0, 0, b"a"), ("change", 7, 0, 1, b"b"), ("change", 7, 1, 0, b"c"))
    trial.play(("change", 7, 2, 0, b"d"))
    trial.expect_flushed(2)
    trial.expect_tables({7: 4}, {1: 3, 2: 4})
    trial.play(("change", 7, 0, 2, b"e"))
    trial.expect_flushed(3)
    trial.expect_tables({7: 5}, {0: 5, 2: 4})


def stage2_abort() -> None:
    """An abort undoes its own changes, latest first, and logs a compensation for each."""
    trial = Trial()
    trial.play(*THREE_CHANGES, ("flush_pool",), ("abort", 7))
    trial.expect_log(4, compensation(7, 3, 0, 0, b"a", 1), compensation(7, 4, 0, 0, None, 0), record("END", 7, 5))
    trial.expect_contents({(1, 0): b"b"})
    trial.expect_page_lsns([5, 2, 0, 0])
    expect(trial.file.log.reads, 2, "the number of log records read to be")
    trial.play(("abort", 9))
    trial.expect_tables({8: 2}, {0: 4})


def stage2_savepoints() -> None:
    """A transaction goes on after a rollback to a savepoint, and no change is undone twice."""
    trial = Trial(1)
    trial.play(("change", 7, 0, 0, b"a"), ("change", 7, 1, 0, b"b"), ("change", 7, 2, 0, b"c"), ("roll_back", 7, 2))
    trial.expect_contents({(0, 0): b"a", (1, 0): b"b"})
    trial.play(("roll_back", 7, 2), ("roll_back", 9, 0), ("change", 7, 2, 1, b"d"), ("roll_back", 7, 1))
    trial.expect_contents({(0, 0): b"a"})
    trial.play(("abort", 7))
    trial.expect_contents({})
    trial.expect_log(
        4,
        compensation(7, 3, 2, 0, None, 2),
        change(7, 4, 2, 1, None, b"d"),
        compensation(7, 5, 2, 1, None, 4),
        compensation(7, 6, 1, 0, None, 1),
        compensation(7, 7, 0, 0, None, 0),
        record("END", 7, 8),
    )


# Transaction 1 has committed, 2 has been rolled back, 3 was being rolled back, and 4 was still running.
FOUR_TRANSACTIONS = [
    change(1, 0, 0, 0, None, b"a"),  # LSN 1
    change(2, 0, 1, 0, None, b"b"),  # 2
    change(1, 1, 1, 1, None, b"c"),  # 3
    record("COMMIT", 1, 3),  # 4
    change(3, 0, 0, 0, b"a", None),  # 5
    compensation(2, 2, 1, 0, None, 0),  # 6
    record("END", 2, 6),  # 7
    change(4, 0, 2, 0, None, b"d"),  # 8
    change(3, 5, 0, 1, None, b"e"),  # 9
    compensation(3, 9, 0, 1, None, 5),  # 10
    change(4, 8, 1, 1, b"c", None),  # 11
]
AT_THE_CRASH = {(2, 0): b"d"}
COMMITTED = {(0, 0): b"a", (1, 1): b"c"}


def stage3_analyze() -> None:
    """Analysis finds the losers and the pages that may be dirty, from the log alone."""
    trial = after_crash(FOUR_TRANSACTIONS)
    trial.play(("analyze",))
    trial.expect_tables({3: 10, 4: 11}, {0: 1, 1: 2, 2: 8})
    trial.expect_log(12)
    expect((trial.file.log.reads, trial.file.disk.reads), (11, 0), "the log records read, and the pages read, to be")


def stage4_repeat_history() -> None:
    """Redo brings back every change, even those of losers, and logs nothing."""
    for frame_count in PAGE_COUNT, 1:
        trial = after_crash(FOUR_TRANSACTIONS, frame_count=frame_count)
        trial.play(("analyze",), ("redo",))
        if frame_count == 1:
            trial.tell("in which each eviction calls before_write, and so changes the dirty page table")
        trial.expect_contents(AT_THE_CRASH)
        trial.expect_page_lsns([10, 11, 8, 0])
        table = trial.file.manager.dirty_pages
        require(table.get(1, 12) <= 11, "page 1 in the dirty page table, from LSN 11 or before", f"the table {table}")
        trial.expect_log(12)


def stage4_only_what_is_missing() -> None:
    """Redo skips a change that its page has already, and does not make that page dirty."""
    trial = after_crash(FOUR_TRANSACTIONS, written=[1, 2, 3, 5, 8])
    with calls_of(Page, "put") as puts:
        trial.play(("analyze",), ("redo",), ("flush_pool",))
    trial.expect_contents(AT_THE_CRASH)
    expect_in_any_order([put[0].number for put in puts], [0, 0, 1, 1], "changed page")
    expect(trial.file.disk.writes, 2, "the number of pages written to be")


def stage5_undo() -> None:
    """Undo rolls back the losers, and goes on from where an earlier rollback stopped."""
    trial = after_crash(FOUR_TRANSACTIONS, written=[1, 5, 8], frame_count=2)
    trial.play(("recover",))
    trial.expect_contents(COMMITTED)
    trial.expect_tables({})
    added = trial.file.log.records[11:]
    for loser, kinds in (3, ["COMPENSATION", "END"]), (4, ["COMPENSATION", "COMPENSATION", "END"]):
        expect([each.kind.name for each in added if each.transaction == loser], kinds, f"for {loser} the new records")


def stage5_nothing_to_undo() -> None:
    """Recovery adds nothing to an empty log, or to one whose losers have ended."""
    trial = Trial()
    trial.play(("recover",))
    trial.expect_log(1)
    trial = after_crash(FOUR_TRANSACTIONS)
    trial.play(("recover",), ("commit", 5), ("change", 6, 3, 0, b"f"), ("commit", 6), ("restart",))
    last_lsn = trial.file.log.last_lsn
    trial.play(("recover",))
    trial.expect_contents(COMMITTED | {(3, 0): b"f"})
    trial.expect_log(last_lsn + 1)


def stage6_checkpoint() -> None:
    """A checkpoint puts both tables into the log and flushes it, and writes no page."""
    trial = Trial()
    trial.play(*THREE_CHANGES, ("checkpoint",))
    trial.expect_log(4, record("CHECKPOINT", transactions={7: 3, 8: 2}, dirty_pages={0: 1, 1: 2}))
    trial.expect_flushed(4)
    trial.expect_no_page_written()
    trial.expect_tables({7: 3, 8: 2}, {0: 1, 1: 2})


# Transaction 1 is a loser that has logged nothing since the checkpoint.
WITH_CHECKPOINT = [
    change(1, 0, 0, 0, None, b"a"),  # LSN 1
    change(2, 0, 0, 1, None, b"b"),  # 2
    change(2, 2, 1, 0, None, b"c"),  # 3
    change(2, 3, 2, 0, None, b"d"),  # 4
    change(2, 4, 3, 0, None, b"e"),  # 5
    change(2, 5, 2, 1, None, b"f"),  # 6
    record("CHECKPOINT", transactions={1: 1, 2: 6}, dirty_pages={1: 3, 2: 6}),  # 7
    change(2, 6, 1, 1, None, b"g"),  # 8
    record("COMMIT", 2, 8),  # 9
]


def stage6_less_to_read() -> None:
    """Analysis starts at the checkpoint, and redo reads only what the dirty page table cannot rule out."""
    trial = after_crash(WITH_CHECKPOINT, written=[1, 2, 4, 5])
    trial.play(("analyze",))
    trial.expect_tables({1: 1}, {1: 3, 2: 6})
    reads = trial.file.log.reads
    require(
        3 <= reads <= 4, "LSNs 7 to 9 to be read, which is 3 reads, or 4 if the checkpoint is read twice", f"{reads}"
    )
    with calls_of(trial.file.pool, "pin") as pins:
        trial.play(("redo",))
    expect_list([pin[0] for pin in pins], [1, 2, 1], "pinned page")
    expect(trial.file.log.reads - reads, 7, "the number of log records that redo reads to be")
    trial.play(("undo",))
    trial.expect_contents({(0, 1): b"b", (1, 0): b"c", (1, 1): b"g", (2, 0): b"d", (2, 1): b"f", (3, 0): b"e"})


WORKLOAD: list[Step] = [
    ("change", 1, 0, 0, b"a"),
    ("change", 2, 1, 0, b"b"),
    ("change", 1, 2, 0, b"c"),
    ("change", 1, 0, 1, b"d"),
    ("commit", 1),
    ("change", 2, 0, 0, None),
    ("change", 3, 3, 0, b"e"),
    ("checkpoint",),
    ("change", 3, 2, 0, None),
    ("change", 2, 1, 1, b"f"),
    ("abort", 2),
    ("change", 4, 0, 1, None),
    ("change", 3, 1, 2, b"g"),
    ("change", 3, 3, 1, b"h"),
    ("commit", 3),
    ("change", 4, 3, 0, None),
    ("checkpoint",),
    ("change", 5, 2, 1, b"i"),
    ("change", 4, 1, 3, b"j"),
    ("commit", 5),
    ("flush_pool",),
]


def crashed_workload(writes: int) -> tuple[Trial, Contents]:
    """Run the workload until the power fails. Return what the transactions whose commits returned have done."""
    trial, committed = Trial(2), []
    trial.tell(f"WORKLOAD of examples/labs/checks/recovery.py, with a crash after {writes} writes")
    trial.file.power.writes_left = writes
    with suppress(logs.CrashError):
        for step in WORKLOAD:
            trial.take(step)
            if step[0] == "commit":
                committed.append(step[1])
    slots = {step[2:4]: step[4] for step in WORKLOAD if step[0] == "change" and step[1] in committed}
    return trial, {place: value for place, value in slots.items() if value is not None}


# With one frame, redo evicts page 0 and then changes it again. No undo follows that could evict it once more.
NO_LOSERS = [
    change(1, 0, 0, 0, None, b"a"),  # LSN 1
    change(1, 1, 1, 0, None, b"b"),  # 2
    change(1, 2, 0, 1, None, b"c"),  # 3
    record("COMMIT", 1, 3),  # 4
]


def stage7_crash_at_each_write() -> None:
    """Whichever write is the last, just the committed changes survive, and they outlast a checkpoint and a crash."""
    trial = after_crash(NO_LOSERS, frame_count=1)
    trial.play(("recover",), ("checkpoint",), ("restart",), ("recover",))
    trial.expect_contents({(0, 0): b"a", (0, 1): b"c", (1, 0): b"b"})
    for writes in count():
        trial, committed = crashed_workload(writes)
        has_crashed = not trial.file.power.is_on
        trial.play(("restart",), ("recover",))
        trial.expect_contents(committed)
        trial.play(("checkpoint",), ("restart",), ("recover",))
        trial.expect_contents(committed)
        if not has_crashed:
            return


def stage7_crash_during_recovery() -> None:
    """Recovery may itself crash at any write, and still no change is undone twice."""
    for writes in 10, 17, 24, 31, 100:
        for more_writes in count():
            trial, committed = crashed_workload(writes)
            trial.tell(f"a restart, recover() and flush_pool(), with another crash after {more_writes} writes")
            trial.file.restart(more_writes)
            with suppress(logs.CrashError):
                trial.take(("recover",))
                trial.take(("flush_pool",))
            has_crashed = not trial.file.power.is_on
            trial.play(("restart",), ("recover",))
            trial.expect_contents(committed)
            entries = trial.file.log.records
            winners = {each.transaction for each in entries if each.kind.name == "COMMIT"}
            kinds = [each.kind.name for each in entries if each.transaction not in winners]
            expect(kinds.count("COMPENSATION"), kinds.count("CHANGE"), "one compensation for each lost change, so")
            if not has_crashed:
                break


def logged_table() -> Database:
    """Return a database whose table t has the ids 1 to 6, three to a page, under a pool of one frame."""
    folder = new_folder()
    return Database(
        f"CREATE TABLE t (id integer, note text) WITH (file = '{folder}/t.pages', log = '{folder}/t.log')",
        "INSERT INTO t SELECT i, repeat('x', 140) FROM generate_series(1, 6) i",
        "SELECT new_pool('t', 1)",
    )


def check_ids(db: Database, wanted: list[int], story: Iterable[str]) -> None:
    found = db.values("SELECT id FROM t ORDER BY id")
    given("a table t with the ids 1 to 6, and a pool of one frame\n" + ";\n".join(story))
    expect(found, wanted, "the ids")


def stage8_rollback() -> None:
    """ROLLBACK and ROLLBACK TO SAVEPOINT work, even on pages that have been written."""
    db, story = logged_table(), []
    for statements, wanted in [
        (["BEGIN", "DELETE FROM t WHERE id < 3", "SAVEPOINT s", "UPDATE t SET id = id * 10"], [30, 40, 50, 60]),
        (["ROLLBACK TO s", "INSERT INTO t VALUES (7, '')"], [3, 4, 5, 6, 7]),
        (["ROLLBACK"], [1, 2, 3, 4, 5, 6]),
    ]:
        for statement in statements:
            db.run(statement)
            story.append(statement)
        check_ids(db, wanted, story)


def stage8_all_or_nothing() -> None:
    """An UPDATE that meets a crash at any write is lost as a whole, and one that has committed is kept."""
    db, update = logged_table(), "UPDATE t SET id = -id WHERE id IN (1, 4)"
    for writes in count():
        db.run(crash := f"SELECT crash('t', {writes})")
        try:
            db.run(update)
        except minidb.OperationalError as error:
            require(error.sqlstate == "58030", "no error but that of the crash", str(error))
            db.run(recover := "SELECT recover('t')")
            check_ids(db, [1, 2, 3, 4, 5, 6], [crash, f"{update}, which fails", recover])
            db = logged_table()
        else:
            db.run(recover := "SELECT recover('t')")
            check_ids(db, [-4, -1, 2, 3, 5, 6], [crash, f"{update}, which commits", recover])
            return
