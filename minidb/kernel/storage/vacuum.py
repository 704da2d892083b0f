"""VACUUM: reuse the places of versions that no snapshot sees, or ever will.

1. Find them. This asks each snapshot in use, so one that is left open for a day keeps only the versions that it sees,
   and not all that came after.
2. Take their entries out of the indexes.
3. Only then make holes of them, for new rows to fill.

Readers and writers carry on meanwhile. One that has just found an id in an index may meet a new row in its place,
but that row is younger than its snapshot.
"""

import threading
import time
import weakref
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from minidb.kernel.guard import check_interrupts, uncounted, unguarded
from minidb.kernel.storage.directory import by_page, row_ids
from minidb.kernel.storage.heap import Heap, Leftover
from minidb.kernel.storage.page import Header
from minidb.kernel.transactions.locks import POLL_SECONDS
from minidb.kernel.transactions.snapshots import NEVER, Snapshot, stamp_of
from minidb.kernel.transactions.transactions import TransactionManager
from minidb.kernel.types.column import Array

ROUND_ROWS = 2**16  # writers wait while one round is taken out of an index
WORTH_ROWS = 256
WORTH_BYTES = 4 * 2**20
QUICK_ROWS = 2**14


def vacuum(heap: Heap, manager: TransactionManager) -> int:
    """Return how many versions it removed."""
    while not heap.vacuuming.acquire(timeout=POLL_SECONDS):
        check_interrupts()
    try:
        with manager.mutex:
            views = manager.snapshots_in_use()
            writers = [manager.snapshot(transaction.stamp) for transaction in manager.open if transaction.id]
        unseen, kept = _sort_out(heap, views, [views[0], *writers])
        _bypass(heap, unseen, kept)
        for first in range(0, len(unseen), ROUND_ROWS):
            if first:
                check_interrupts()
                time.sleep(0.001)  # or the latch would be taken again before a waiting writer wakes
            with uncounted():  # it must work when memory is full
                _remove(heap, unseen[first : first + ROUND_ROWS], manager)
        heap.leftover = Leftover(len(kept), heap.size, views[0].horizon)
        return len(unseen)
    finally:
        heap.vacuuming.release()


class Autovacuum:
    """A writer clears up after itself when that is quick. All else is done on a thread, so that nobody waits for it."""

    def __init__(self, manager: TransactionManager) -> None:
        self._manager = manager
        self._postponed: weakref.WeakSet[Heap] = weakref.WeakSet()  # those with many dead versions left
        self._mutex = threading.Lock()
        self._thread: threading.Thread | None = None

    def visit(self, written: Iterable[Heap]) -> None:
        """Called between the statements of a transaction and after its end, with the heaps that it has changed."""
        for heap in written:
            if heap.dead_count < QUICK_ROWS and not heap.vacuuming.locked() and self._is_due(heap):
                self._vacuum(heap)
            if heap.dead_count >= WORTH_ROWS or self._is_due(heap):
                with self._mutex:
                    self._postponed.add(heap)
        if self._postponed and not self._thread:
            with self._mutex, suppress(RuntimeError):  # the system may have no thread to spare
                if not self._thread and self._next_due():
                    thread = threading.Thread(target=self._work, name="minidb autovacuum", daemon=True)
                    thread.start()
                    self._thread = thread

    def _work(self) -> None:
        while True:
            with self._mutex:
                if not (heap := self._next_due()):
                    self._thread = None
                    return
            self._vacuum(heap)

    def _vacuum(self, heap: Heap) -> None:
        try:
            with unguarded():
                vacuum(heap, self._manager)
        except MemoryError:  # it is nobody's statement that failed, so try again later
            heap.leftover = Leftover(heap.dead_count, heap.size, self._manager.next_id + 1)

    def _next_due(self) -> Heap | None:
        for heap in list(self._postponed):
            if self._is_due(heap):
                return heap
            if heap.dead_count < WORTH_ROWS:
                self._postponed.discard(heap)
        return None

    def _is_due(self, heap: Heap) -> bool:
        """The work must be in proportion to what may be gained, since snapshots can hold on to any number of rows."""
        left = heap.leftover
        if heap.dead_count >= WORTH_ROWS + 2 * left.dead_count:
            return True
        if heap.dead_count > left.dead_count and heap.size >= left.size + WORTH_BYTES:
            return True
        return left.dead_count >= WORTH_ROWS and all(
            view.oldest >= stamp_of(left.horizon) for view in self._manager.snapshots_in_use()
        )


def _sort_out(heap: Heap, views: list[Snapshot], finished: list[Snapshot]) -> tuple[Array, Array]:
    """The ids of the deleted versions that can go, and of those that must stay, each in order.

    A deletion counts only if one of the `finished` snapshots includes it: it was committed, or its statement had ended.
    """
    unseen, kept = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for number, page in enumerate(heap.pages):
        if page.dead_count:
            check_interrupts()
            rows = np.flatnonzero(page.deleted[: page.used] != NEVER)
            created, deleted = page.created[rows], page.deleted[rows]
            can_go = np.logical_or.reduce([snapshot.includes(deleted) for snapshot in finished])
            for view in dict.fromkeys(views):
                if can_go.any():
                    can_go &= ~view.sees(created, deleted)
            unseen.append(row_ids(number, rows[can_go]))
            kept.append(row_ids(number, rows[~can_go]))
    return np.concatenate(unseen), np.concatenate(kept)


def _bypass(heap: Heap, unseen: Array, kept: Array) -> None:
    """Where a version that stays has a successor that goes, point it at the next one that stays."""
    if not (len(unseen) and len(kept)):
        return

    def skip_ahead(ids: Array, onward: Array) -> bool:
        places = unseen.searchsorted(ids).clip(max=len(unseen) - 1)
        goes = unseen[places] == ids
        ids[goes] = onward[places[goes]]
        return bool(goes.any())

    with heap.latch:
        onward, successors = (heap.directory.header(Header.SUCCESSOR, ids) for ids in (unseen, kept))
        for _ in range(len(unseen).bit_length()):  # each step doubles the stride
            if not skip_ahead(onward, onward):
                break
        skip_ahead(successors, onward)
        for page, places, rows in by_page(heap.pages, kept):
            page.successors[rows] = successors[places]


def _remove(heap: Heap, ids: Array, manager: TransactionManager) -> None:
    with heap.latch:
        for index in list(heap.indexes):
            index.remove(ids)
        with manager.mutex:
            holders = [transaction.locks for transaction in manager.open if transaction.locks.rows]
        for page, _, rows in by_page(heap.pages, ids) if holders else ():
            for locks in holders:
                for taken in list(locks.rows.get(page, {}).values()):
                    taken[rows] = 0
        heap.clear(ids)
