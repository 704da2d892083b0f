"""Locking rows. A writer locks a version before it deletes it, and that is how two writers of one row take turns.

The one that had to wait may find that the version was replaced. At READ COMMITTED it goes on to the newest one, from
successor to successor. With a snapshot that it has promised to keep, it can only fail.
"""

import numpy as np

from minidb.kernel.storage.directory import by_page
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import GONE, Header
from minidb.kernel.transactions.locks import BlockedError, Holder, Locks, PageKey, RowLock
from minidb.kernel.transactions.snapshots import NEVER, STATEMENT_BITS, Snapshot
from minidb.kernel.transactions.transactions import Transaction, concurrent_update
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.column import Array


def lock_rows(heap: Heap, ids: Array, mode: RowLock, transaction: Transaction, skip_locked: bool = False) -> Array:
    """Lock the newest version of each row and return its id, or GONE if it was deleted, or is passed over.

    If another transaction holds one, the rows before it stay locked and this blocks. So rows are locked in order.
    """
    transaction.ensure_id()
    with heap.latch:
        now, others = transaction.present()
        ids = _newest(heap, ids, now, may_follow=not transaction.kept)
        places = (ids != GONE).nonzero()[0]
        versions = ids[places]
        if mode is RowLock.KEY_SHARE and others:
            places, versions = _with_pending_updates(heap, places, versions)
        if held := _held(heap, versions, mode, others):
            blocked = np.concatenate([places[found] for _, found in held])
            if not skip_locked:
                _take(heap, versions[places < blocked.min()], mode, transaction)
                raise BlockedError([holder for holder, found in held if blocked.min() in places[found]])
            ids[blocked] = GONE
            versions = versions[ids[places] != GONE]
        _take(heap, versions, mode, transaction)
        return ids


def replace_rows(heap: Heap, old: Array, new: Array, transaction: Transaction) -> None:
    """Finish an UPDATE. Others may hold the old versions for their keys' sake, and then hold the new ones too."""
    with heap.latch:
        heap.delete(old, transaction, new)
        for other in transaction.present()[1]:
            for page, places, rows in by_page(heap.pages, old) if other.locks.rows else ():
                if (taken := other.locks.rows.get((heap, page.number), {}).get(RowLock.KEY_SHARE)) is not None:
                    for new_page, part, new_rows in by_page(heap.pages, new[places]):
                        _marks(other.locks, (heap, new_page.number), RowLock.KEY_SHARE)[new_rows] = taken[rows[part]]


def check_seen(heap: Heap, ids: Array, transaction: Transaction) -> None:
    """A constraint looks at the present. A transaction that keeps its snapshot must not act on what is new there."""
    if transaction.kept and not heap.directory.visible(ids, transaction.with_own_writes(transaction.kept)).all():
        raise concurrent_update()


def lockers(heap: Heap, ids: Array, transaction: Transaction) -> Array:
    """For each version, the id of some transaction that holds it, or zero."""
    found = np.zeros(len(ids), np.int64)
    everybody = [Holder(transaction.id, transaction.locks, transaction.locks.released), *transaction.present()[1]]
    for holder, places in _held(heap, ids, RowLock.UPDATE, everybody):
        found[places] = holder.id or 0
    return found


def _newest(heap: Heap, ids: Array, now: Snapshot, may_follow: bool) -> Array:
    """A version that this very transaction has deleted is not followed, or a statement could change a row twice."""
    ids, places = ids.copy(), (ids != GONE).nonzero()[0]
    while len(places) and heap.dead_count:
        deleted = heap.directory.header(Header.DELETED, ids[places])
        is_done = now.includes(deleted)
        is_own = deleted >> STATEMENT_BITS == now.own >> STATEMENT_BITS
        ids[places[is_own]] = GONE
        if len(places := places[is_done & ~is_own]):
            if not may_follow:
                raise concurrent_update()
            ids[places] = heap.directory.header(Header.SUCCESSOR, ids[places])
            places = places[ids[places] != GONE]
    return ids


def _with_pending_updates(heap: Heap, places: Array, versions: Array) -> tuple[Array, Array]:
    """A lock on the key does not wait for an UPDATE of other columns, so it must cover that one's versions too."""
    found = [(places, versions)]
    while (is_deleted := heap.directory.header(Header.DELETED, versions) != NEVER).any():
        places, versions = places[is_deleted], heap.directory.header(Header.SUCCESSOR, versions[is_deleted])
        places, versions = places[versions != GONE], versions[versions != GONE]
        found.append((places, versions))
    places, versions = map(np.concatenate, zip(*found, strict=True))
    return places, versions


def _held(heap: Heap, ids: Array, mode: RowLock, others: list[Holder]) -> list[tuple[Holder, Array]]:
    """Those who hold any of the versions in a way that conflicts with `mode`, each with the positions of these."""
    held = []
    for page, places, rows in by_page(heap.pages, ids) if others else ():
        for other in others:
            for their_mode, taken in list(other.locks.rows.get((heap, page.number), {}).items()):
                if mode.conflicts_with(their_mode) and len(found := places[taken[rows] != 0]):
                    held.append((other, found))
    return held


def _take(heap: Heap, ids: Array, mode: RowLock, transaction: Transaction) -> None:
    for page, _, rows in by_page(heap.pages, ids):
        taken = _marks(transaction.locks, (heap, page.number), mode)
        taken[rows[taken[rows] == 0]] = transaction.statement


def _marks(locks: Locks, page: PageKey, mode: RowLock) -> Array:
    modes = locks.rows.setdefault(page, {})
    if mode not in modes:
        modes[mode] = np.zeros(BATCH_ROWS, np.int32)
    return modes[mode]
