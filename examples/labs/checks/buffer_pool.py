"""A buffer pool. The checks count the reads and writes of its disk, and look into its frames.

Stages 1 to 3 give the pool a policy of their own, and stage 4 calls the policies without a pool.
"""

import random
import shutil
import tempfile
from collections.abc import Callable, Set
from importlib import import_module
from pathlib import Path
from typing import Any

from .reports import WrongError, expect, expect_in_any_order, given, require
from .tools import Database

disks, pools, policies = (import_module(f"minidb.features.buffer_pool.{name}") for name in ("disk", "pool", "policies"))


def new_path() -> Path:
    """The runner's folder is deleted afterwards."""
    return Path(tempfile.mkdtemp(dir="."), "t.pages")


class HighestFirst:
    """A policy that evicts the frame with the highest number, and keeps a list of its calls."""

    def __init__(self) -> None:
        self.uses: list[int] = []
        self.choices: list[set[int]] = []

    def note_use(self, frame: int) -> None:
        self.uses.append(frame)

    def evict(self, unpinned: Set[int]) -> int:
        require(unpinned, "PoolFullError, and no call of evict", "a call of evict with no frames to choose from")
        self.choices.append(set(unpinned))
        return max(unpinned)


class Trial:
    """A pool over six pages, in which every byte of page n is n + 1. It reports each call before it makes it."""

    def __init__(self, frame_count: int) -> None:
        self.path = new_path()
        self.path.write_bytes(b"".join(bytes([number + 1]) * disks.PAGE_BYTES for number in range(6)))
        self.disk, self.policy = disks.Disk(self.path), HighestFirst()
        self.pool = pools.BufferPool(self.disk, frame_count, self.policy)
        self._calls: list[str] = []

    def call(self, method: str, *arguments: object) -> Any:
        self._calls.append(f"{method}({', '.join(map(str, arguments))})")
        given(
            f"a file of 6 pages, a pool of size {len(self.pool.frames)}, and a policy that evicts the highest frame\n"
            + ("... " if len(self._calls) > 20 else "")
            + ", ".join(self._calls[-20:])
        )
        return getattr(self.pool, method)(*arguments)

    def visit(self, *page_numbers: int) -> None:
        for number in page_numbers:
            self.call("pin", number)
            self.call("unpin", number, False)

    def change(self, page_number: int, first_byte: int) -> None:
        self.call("pin", page_number)[0] = first_byte
        self.call("unpin", page_number, True)

    def refuses(self, error: type[Exception], method: str, *arguments: object) -> None:
        try:
            self.call(method, *arguments)
        except error:
            return
        raise WrongError(f"{error.__name__} from the last call", "no error")

    def expect_counts(self, **wanted: int) -> None:
        counts = {"reads": self.disk.reads, "writes": self.disk.writes, "hits": self.pool.hits}
        expect({name: counts[name] for name in wanted}, wanted, "the counts")

    def expect_frames(self, field: str, wanted: list[object]) -> None:
        expect([getattr(frame, field) for frame in self.pool.frames], wanted, f"each frame's {field} to be")

    def expect_file(self, first_bytes: list[int]) -> None:
        expect(list(self.path.read_bytes()[:: disks.PAGE_BYTES]), first_bytes, "the file's pages to start with")


def stage1_pin() -> None:
    """A page is read once, into the first empty frame, and its users share its bytes."""
    trial = Trial(3)
    first = trial.call("pin", 4)
    require(
        isinstance(first, bytearray), "a bytearray, which the caller can change", f"the type {type(first).__name__}"
    )
    expect(first, bytearray([5]) * disks.PAGE_BYTES, "the bytes of page 4,")
    trial.call("pin", 0)
    again = trial.call("pin", 4)
    require(again is first is trial.pool.frames[0].data, "the frame's own bytearray, both times", "another object")
    trial.expect_frames("page_number", [4, 0, None])
    trial.visit(0, 2, 2)
    trial.expect_counts(reads=3, writes=0, hits=3)
    expect(trial.policy.uses, [0, 1, 0, 1, 2, 2], "calls of note_use for the frames")


def stage1_unpin() -> None:
    """Pins are counted, and a page without a pin cannot be unpinned."""
    trial = Trial(2)
    trial.call("pin", 3)
    trial.call("pin", 3)
    for pins in 1, 0:
        trial.call("unpin", 3, False)
        trial.expect_frames("pins", [pins, 0])
    trial.refuses(ValueError, "unpin", 3, False)
    trial.refuses(ValueError, "unpin", 5, False)
    trial.expect_frames("pins", [0, 0])
    trial.expect_frames("page_number", [3, None])


def stage2_evict() -> None:
    """When no frame is empty, the policy chooses among the unpinned ones."""
    trial = Trial(3)
    trial.visit(0, 1)
    held = trial.call("pin", 2)
    trial.visit(2, 3)
    expect(trial.policy.choices, [{0, 1}], "calls of evict with the sets")
    trial.expect_frames("page_number", [0, 3, 2])
    expect(trial.call("pin", 1)[0], 2, "page 1 to start with the byte")
    trial.expect_frames("page_number", [0, 1, 2])
    expect(held[0], 3, "page 2, which is still pinned, to start with the byte")
    trial.expect_counts(reads=5, writes=0, hits=1)
    expect(trial.policy.uses, [0, 1, 2, 2, 1, 1], "calls of note_use for the frames")


def stage2_full() -> None:
    """A pool whose frames are all pinned refuses another page, and still works afterwards."""
    trial = Trial(2)
    trial.call("pin", 0)
    trial.call("pin", 1)
    trial.refuses(pools.PoolFullError, "pin", 2)
    trial.expect_counts(reads=2, hits=0)
    trial.visit(1)
    trial.call("unpin", 0, False)
    trial.call("pin", 2)
    trial.expect_frames("page_number", [2, 1])
    trial.expect_frames("pins", [1, 1])


def stage3_write_back() -> None:
    """A dirty page is written once, when it is evicted. A clean page is never written."""
    trial = Trial(1)
    trial.change(0, 50)
    trial.change(0, 51)
    trial.visit(0)
    trial.expect_frames("is_dirty", [True])
    trial.expect_counts(writes=0)
    trial.visit(1)
    trial.expect_file([51, 2, 3, 4, 5, 6])
    trial.visit(2, 0, 3)
    trial.expect_counts(reads=5, writes=1)


def stage3_flush() -> None:
    """A flush writes just the dirty pages, pinned or not, and keeps them in the pool."""
    trial = Trial(4)
    trial.change(0, 50)
    trial.visit(1)
    trial.change(2, 52)
    trial.call("pin", 2)
    for _ in range(2):
        trial.call("flush")
        trial.expect_file([50, 2, 52, 4, 5, 6])
        trial.expect_counts(writes=2)
    trial.expect_frames("pins", [0, 0, 1, 0])
    trial.visit(0, 1, 2)
    trial.expect_counts(reads=3)


def stage3_new_pages() -> None:
    """A new page is all zeros and costs no read. A full pool does not make the file longer."""
    trial = Trial(1)
    trial.change(0, 50)
    number, data = trial.call("pin_new")
    expect(number, 6, "the new page's number to be")
    expect(len(data), disks.PAGE_BYTES, "the new page's length to be")
    require(not any(data), "a page of zeros, whatever its frame held before", f"the bytes {sorted(set(data))} in it")
    trial.expect_counts(reads=1, writes=1, hits=0)
    trial.expect_frames("is_dirty", [False])
    expect(trial.policy.uses, [0, 0], "calls of note_use for the frames")
    trial.refuses(pools.PoolFullError, "pin_new")
    data[0] = 56
    trial.call("unpin", 6, True)
    trial.visit(1)
    trial.expect_file([50, 2, 3, 4, 5, 6, 56])


def stage3_nothing_lost() -> None:
    """Through 500 random uses, each page has what was last put into it."""
    trial, chance, first_bytes = Trial(3), random.Random(1), [1, 2, 3, 4, 5, 6]
    for step in range(500):
        number, is_changed = chance.randrange(6), chance.random() < 0.3
        data = trial.call("pin", number)
        expect(data[0], first_bytes[number], f"page {number} to start with the byte that was last put there,")
        if is_changed:
            data[0] = first_bytes[number] = step % 256
        trial.call("unpin", number, is_changed)
    trial.call("flush")
    trial.expect_file(first_bytes)
    expect(trial.disk.reads + trial.pool.hits, 500, "the reads and the hits to add up to")


def check_victims(name: str, make: Callable[[], Any], *scripts: str) -> None:
    """In a script, `2` is a use of frame 2, and `013>1` says that frame 1 is the one to evict of 0, 1 and 3."""
    for script in scripts:
        policy, steps = make(), []
        for step in script.split():
            unpinned, _, frame = step.rpartition(">")
            if unpinned:
                steps.append(f"evict {{{','.join(unpinned)}}}")
                given(f"{name}, and these calls, where a bare number is note_use for that frame:\n{', '.join(steps)}")
                expect(policy.evict(set(map(int, unpinned))), int(frame), "the last call to choose frame")
            steps.append(frame)
            given(f"{name}, and note_use({frame})")
            policy.note_use(int(frame))


def stage4_lru() -> None:
    """LRU evicts the unpinned page whose last use is the oldest."""
    check_victims(
        "Lru(4)",
        lambda: policies.Lru(4),
        "0 1 2 3 0123>0 0123>1 2 0123>3 0123>0",
        "0 1 2 3 0 0 0 2 1 0123>3 123>2 0123>0 23>3 0123>1",
    )


def stage4_clock() -> None:
    """The clock gives each used page a second chance, passes over pinned ones, and goes on from where it stopped."""
    check_victims(
        "Clock(4)",
        lambda: policies.Clock(4),
        "0 1 2 3 0123>0 1 0123>2 0123>3 0123>1",
        "0 1 2 3 0123>0 3 2 1 0123>1 0123>2",
        "0 1 2 3 023>0 0123>2 0123>3 0123>1",
        "0 1 2 3 3>3 0123>0 2 13>1 0123>3 2>2 0123>3",
    )


def stage4_lru_k() -> None:
    """LRU-K goes by the k-th latest use, and a frame's next page does not inherit the uses of its last."""
    check_victims(
        "LruK(4, k=2)",
        lambda: policies.LruK(4, k=2),
        "0 0 1 1 3 2 0123>3 0123>2 012>2 01>0",
        "0 1 2 3 3 2 1 0 0123>0 0123>0 0 0123>1",
        "0 0 1 1 2 2 3 3 0 0 1 0123>1 023>2",
    )
    check_victims("LruK(3, k=3)", lambda: policies.LruK(3, k=3), "0 0 0 1 2 1 012>2 012>1 1 1 2 2 0 0 012>0")


def paged_table(path: Path) -> Database:
    """Return a database whose table t has 100 rows, on 10 pages."""
    db = Database(f"CREATE TABLE t (id integer, note text) WITH (file = '{path}')")
    db.run("INSERT INTO t SELECT i, repeat('x', 36) FROM generate_series(100, 199) i")
    return db


def check_counts(db: Database, frames: int, policy: str, statements: list[str], **wanted: int) -> None:
    statements = [f"SELECT new_pool('t', {frames}, '{policy}')", *statements]
    for statement in statements:
        db.run(statement)
    (counts,) = db.run(f"SELECT {', '.join(wanted)} FROM pg_buffer_pools")
    given("a table t of 10 pages, and\n" + ";\n".join(statements))
    expect(dict(zip(wanted, counts, strict=True)), wanted, "the counts")


def stage5_rows_reach_the_file() -> None:
    """A table that is larger than its pool can be changed, and a copy of its file has the right rows."""
    db = paged_table(path := new_path())
    changes = ["DELETE FROM t WHERE id % 10 = 3", "UPDATE t SET id = -id WHERE id < 105", "SELECT flush_pool('t')"]
    check_counts(db, 2, "lru", changes, pages=11, writes=12)
    db.run(f"CREATE TABLE copied (id integer, note text) WITH (file = '{shutil.copy(path, new_path())}')")
    wanted = [number if number >= 105 else -number for number in range(100, 200) if number % 10 != 3]
    expect_in_any_order(db.values("SELECT id FROM copied"), wanted, "id")


def stage5_scans() -> None:
    """Repeated scans hit only if the table fits, and LRU-2 keeps a popular page through a scan."""
    db = paged_table(new_path())
    scan, first_page = "SELECT count(*) FROM t", "SELECT id FROM t LIMIT 1"
    check_counts(db, 10, "lru", [scan] * 3, reads=10, hits=20, writes=0)
    check_counts(db, 9, "lru", [scan] * 3, reads=30, hits=0, writes=0)
    for policy, hits in ("lru", 2), ("clock", 2), ("lru-2", 3):
        check_counts(db, 4, policy, [first_page, first_page, scan, first_page], reads=13 - hits, hits=hits)
    expect(db.values("SELECT sum(pins) FROM pg_buffer_frames"), [0], "the pins to add up to")
