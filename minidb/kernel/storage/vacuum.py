"""VACUUM: remove the row versions that no snapshot can see, and reuse their memory.

1. Find the dead versions. Every snapshot in use is checked, so a transaction that stays open for a day keeps only the
   versions that it sees. PostgreSQL would also keep all the versions that came after those.
2. Remove their index entries.
3. Turn them into holes, which new rows can fill.
4. Compact the pages and indexes that are now mostly waste (see `compaction`).

Readers and writers continue meanwhile. A reader that has just found a tuple id in an index may find a new version in
that slot. This is harmless, because the new version is too new for the reader's snapshot.

>>> from minidb.kernel.storage.memory import SharedMemory
>>> from minidb.kernel.transactions.transactions import Transaction
>>> from minidb.kernel.types.text import TEXT
>>> manager, heap = TransactionManager(), Heap(SharedMemory())
>>> writer = Transaction(manager)
>>> _ = heap.insert_one(["a mistake"], [TEXT], writer)
>>> writer.rollback()
>>> vacuum(heap, manager), heap.allocated
(1, 0)
"""

import threading
import time
import weakref
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import uninterruptible, untracked
from minidb.kernel.storage.compaction import compacted, has_dead_values, is_mostly_waste
from minidb.kernel.storage.heap import Heap, VacuumStatistics
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.page_table import by_page
from minidb.kernel.transactions.locks import POLL_SECONDS
from minidb.kernel.transactions.snapshots import NEVER, Snapshot, combined_id
from minidb.kernel.transactions.transactions import TransactionManager
from minidb.kernel.types.column import Array

ROUND_ROWS = 2**16
"""Versions are removed this many at a time, because writers must wait during a round."""
WORTH_ROWS = 256
"""Autovacuum runs when a heap has this many new dead versions."""
WORTH_BYTES = 4 * 2**20
"""It also runs when a heap has some new dead versions and has grown by this much."""
QUICK_ROWS = 2**14
"""With fewer dead versions than this, the writer runs autovacuum itself."""
ALLOWANCE_BYTES = 2**16
"""The pages of a heap up to this size are not compacted. A small, busy table would at once need the room again."""


def vacuum(heap: Heap, manager: TransactionManager, is_automatic: bool = False) -> int:
    """Vacuum one heap, and return the number of versions removed."""
    while not heap.vacuuming.acquire(timeout=POLL_SECONDS):
        check_interrupts()
    try:
        with manager.mutex:
            in_use = manager.snapshots_in_use()
            of_writers = [manager.snapshot(transaction.combined_id) for transaction in manager.open if transaction.id]
        now = in_use[0]
        removable, kept = _find_dead_versions(heap, in_use, [now, *of_writers])
        _shorten_version_chains(heap, removable, kept)
        for first in range(0, len(removable), ROUND_ROWS):
            if first:
                _let_writers_in()
            with untracked():  # VACUUM must work when memory is full
                _remove(heap, removable[first : first + ROUND_ROWS], manager)

        # A table from which nothing was ever removed stays as it was loaded, which is the fastest form to scan.
        if heap.removed_count:
            # Measuring the waste reads the whole table, so autovacuum does it only after many removals.
            newly_removed = heap.removed_count - heap.removed_at_last_compaction
            compact(heap, is_thorough=not is_automatic or newly_removed >= heap.version_count / 4)
        heap.last_vacuum = VacuumStatistics(len(kept), heap.size, now.xmax)
        return len(removable)
    finally:
        heap.vacuuming.release()


def _find_dead_versions(heap: Heap, in_use: list[Snapshot], finished: list[Snapshot]) -> tuple[Array, Array]:
    """Return the sorted tuple ids of the deleted versions that can be removed, and of those that must be kept.

    A version can be removed if its deletion is finished and no snapshot `in_use` sees it. A deletion is finished if
    one of the `finished` snapshots includes it: either it has committed, or the command that made it has ended.
    """
    removable = [np.empty(0, np.int64)]
    kept = [np.empty(0, np.int64)]
    for page in heap.pages:
        if not page.dead_count:
            continue
        check_interrupts()
        positions = np.flatnonzero(page.xmax[: page.used] != NEVER)
        xmin = page.xmin[positions]
        xmax = page.xmax[positions]
        is_removable = np.logical_or.reduce([snapshot.includes(xmax) for snapshot in finished])
        for snapshot in set(in_use):
            if is_removable.any():
                is_removable &= ~snapshot.sees(xmin, xmax)
        removable.append(page.ids_at(positions[is_removable]))
        kept.append(page.ids_at(positions[~is_removable]))
    return np.concatenate(removable), np.concatenate(kept)


def _shorten_version_chains(heap: Heap, removable: Array, kept: Array) -> None:
    """Make each kept version point past the removable ones. If B and C are removable, A -> B -> C -> D becomes A -> D.

    A writer that still sees A can then follow the chain to the newest version.
    """
    if not len(removable) or not len(kept):
        return
    with heap.latch:
        after_removable = heap.page_table.header(Header.NEXT_VERSION, removable)

        def skip_removable(ids: Array) -> bool:
            """Replace each removable id by the id that follows it. Return whether there was any."""
            indices = removable.searchsorted(ids).clip(max=len(removable) - 1)
            is_removable = removable[indices] == ids
            ids[is_removable] = after_removable[indices[is_removable]]
            return bool(is_removable.any())

        # This is pointer jumping: each pass doubles the number of versions that a pointer skips.
        for _ in range(len(removable).bit_length()):
            if not skip_removable(after_removable):
                break
        after_kept = heap.page_table.header(Header.NEXT_VERSION, kept)
        skip_removable(after_kept)
        for page, indices, slots in by_page(heap.pages, kept):
            page.next_version[page.positions_of(slots)] = after_kept[indices]


def _remove(heap: Heap, ids: Array, manager: TransactionManager) -> None:
    """Remove the index entries and row locks of these versions, and then the versions themselves."""
    with heap.latch:
        for index in list(heap.indexes):
            index.remove(ids)
        with manager.mutex:
            holders = [transaction.locks for transaction in manager.open if transaction.locks.rows]
        if holders:
            for page, _, slots in by_page(heap.pages, ids):
                for locks in holders:
                    locks.release_slots((heap, page.number), slots)
        heap.clear(ids)


def compact(heap: Heap, is_thorough: bool = True) -> None:
    """Compact the heap's wasteful pages. Unless `is_thorough`, look only for dead out-of-line values."""
    if heap.allocated > ALLOWANCE_BYTES:
        for number in range(len(heap.pages)):
            if _compact_page(heap, number, is_thorough):
                _let_writers_in()
    if is_thorough:
        with untracked(), heap.latch:
            for index in list(heap.indexes):
                index.compact()
        heap.removed_at_last_compaction = heap.removed_count


def _compact_page(heap: Heap, number: int, is_thorough: bool) -> bool:
    """Return whether the page was replaced."""
    with heap.latch:
        if number >= len(heap.pages):
            return False
        page = heap.pages[number]
        if not (has_dead_values(page) or (is_thorough and is_mostly_waste(page))):
            return False
        try:
            with untracked():
                copy = compacted(page)
        except SqlError as error:
            if error.state != SqlState.OUT_OF_MEMORY:
                raise
            return False  # even the reserve is in use, so leave this page for a later VACUUM
        if copy.allocated >= page.allocated:
            return False
        heap.replace_pages([copy])
        return True


def _let_writers_in() -> None:
    """Pause, or this thread would take the latch again before a waiting writer wakes up."""
    check_interrupts()
    time.sleep(0.001)


class Autovacuum:
    """Runs VACUUM when a heap needs it. The writer does a quick one itself, and a background thread does the rest."""

    def __init__(self, manager: TransactionManager) -> None:
        self._manager = manager
        self._postponed: weakref.WeakSet[Heap] = weakref.WeakSet()  # the heaps that still have many dead versions
        self._mutex = threading.Lock()
        self._thread: threading.Thread | None = None

    def visit(self, written: Iterable[Heap]) -> None:
        """Check the heaps that a transaction has changed. This is called between its statements and after its end."""
        for heap in written:
            if heap.dead_count < QUICK_ROWS and not heap.vacuuming.locked() and self._is_due(heap):
                self._vacuum(heap)
            if heap.dead_count >= WORTH_ROWS or self._is_due(heap):
                with self._mutex:
                    self._postponed.add(heap)
        if self._postponed and not self._thread:
            self._start_thread()

    def _start_thread(self) -> None:
        with self._mutex, suppress(RuntimeError):  # the system may have no thread to spare
            if not self._thread and self._next_due():
                thread = threading.Thread(target=self._work, name="minidb autovacuum", daemon=True)
                thread.start()
                self._thread = thread

    def _work(self) -> None:
        while True:
            with self._mutex:
                heap = self._next_due()
                if not heap:
                    self._thread = None
                    return
            self._vacuum(heap)

    def _vacuum(self, heap: Heap) -> None:
        try:
            with uninterruptible():
                vacuum(heap, self._manager, is_automatic=True)
        except MemoryError:  # there is no statement to report this to, so try again later
            heap.last_vacuum = VacuumStatistics(heap.dead_count, heap.size, self._manager.next_id + 1)

    def _next_due(self) -> Heap | None:
        for heap in list(self._postponed):
            if self._is_due(heap):
                return heap
            if heap.dead_count < WORTH_ROWS:
                self._postponed.discard(heap)
        return None

    def _is_due(self, heap: Heap) -> bool:
        """Whether a VACUUM is likely to gain enough to be worth its cost."""
        last = heap.last_vacuum
        # An old snapshot can keep any number of dead versions. Wait until they have doubled before checking them again.
        if heap.dead_count >= WORTH_ROWS + 2 * last.dead_count:
            return True
        if heap.dead_count > last.dead_count and heap.size >= last.size + WORTH_BYTES:
            return True
        if last.dead_count < WORTH_ROWS:
            return False
        # The last VACUUM had to keep many versions. Run again once the snapshots that needed them have ended.
        last_run = combined_id(last.next_transaction_id)
        return all(snapshot.all_finished_before >= last_run for snapshot in self._manager.snapshots_in_use())
