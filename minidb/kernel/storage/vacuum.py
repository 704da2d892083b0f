"""VACUUM: remove the row versions that no snapshot can see, and reuse their memory.

1. Find the dead versions. Every snapshot in use is checked, so a transaction that stays open for a day keeps only the
   versions that it sees. PostgreSQL would also keep all the versions that came after those.
2. Remove their index entries.
3. Turn them into holes, which new rows can fill, and free each page that is left empty.

Readers and writers continue meanwhile. A reader that has just found a tuple id in an index may find a new version in
that slot. This is harmless, because the new version is too new for the reader's snapshot.

Two features build on this. `autovacuum` runs VACUUM without being asked, and `compaction` shrinks the pages that are
left mostly empty.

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

import time
from collections.abc import Callable

import numpy as np

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import untracked
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.page_table import by_page
from minidb.kernel.transactions.locks import POLL_SECONDS
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import TransactionManager
from minidb.kernel.types.base import Array

ROUND_ROWS = 2**16
"""Versions are removed this many at a time, because writers must wait during a round."""

AFTER_VACUUM: list[Callable[[Heap, bool], None]] = []
"""Extension point: more work on a heap that has just been vacuumed. It is told whether the VACUUM was automatic."""


def vacuum(heap: Heap, manager: TransactionManager, is_automatic: bool = False) -> int:
    """Vacuum one heap, and return the number of versions removed."""
    while not heap.vacuuming.acquire(timeout=POLL_SECONDS):
        check_interrupts()
    try:
        with manager.mutex:
            in_use = manager.snapshots_in_use()
            finished = [manager.snapshot(), *(manager.snapshot(each.combined_id) for each in manager.open if each.id)]
        removable, kept = _find_dead_versions(heap, in_use, finished)
        _shorten_version_chains(heap, removable, kept)
        for first in range(0, len(removable), ROUND_ROWS):
            if first:
                let_writers_in()
            with untracked():  # VACUUM must work when memory is full
                _remove(heap, removable[first : first + ROUND_ROWS], manager)
        for hook in AFTER_VACUUM:
            hook(heap, is_automatic)
        return len(removable)
    finally:
        heap.vacuuming.release()


def _find_dead_versions(heap: Heap, in_use: list[Snapshot], finished: list[Snapshot]) -> tuple[Array, Array]:
    """Return the sorted tuple ids of the deleted versions that can be removed, and of those that must be kept.

    A version can be removed if its deletion is finished and no snapshot `in_use` sees it. A deletion is finished if
    one of the `finished` snapshots includes it: either it has committed, or the command that made it has ended.
    """
    ids = np.concatenate([np.empty(0, np.int64), *(page.dead_ids() for page in heap.pages if page.dead_count)])
    if not len(ids):
        return ids, ids
    xmax = heap.page_table.header(Header.XMAX, ids)
    xmin = heap.page_table.header(Header.XMIN, ids)
    is_removable = np.logical_or.reduce([snapshot.includes(xmax) for snapshot in set(finished)])
    for snapshot in set(in_use):
        check_interrupts()
        is_removable &= ~snapshot.sees(xmin, xmax)
    return ids[is_removable], ids[~is_removable]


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


def let_writers_in() -> None:
    """Pause, or this thread would take the latch again before a waiting writer wakes up."""
    check_interrupts()
    time.sleep(0.001)
