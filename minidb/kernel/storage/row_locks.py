"""Row locks: how two writers of one row take turns.

A writer locks a version before it deletes or updates it. If another transaction holds a conflicting lock, the writer
waits for that transaction to end, and may then find that the version has been updated:

    T1: UPDATE t SET n = n + 1      locks version A, inserts version B, and makes B the next version of A
    T2: UPDATE t SET n = n + 1      sees A, and waits for its lock
    T1: COMMIT
    T2:                             finds that A is deleted, follows the chain to B, and locks B

That is what happens at READ COMMITTED. At REPEATABLE READ and SERIALIZABLE, T2's snapshot must not see B, so T2 fails
with a serialization error.
"""

import numpy as np

from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import GONE, SLOT_MASK, Header
from minidb.kernel.storage.page_table import by_page
from minidb.kernel.transactions.locks import BlockedError, Locks, PageKey, RowLock
from minidb.kernel.transactions.snapshots import COMMAND_BITS, NEVER, Snapshot
from minidb.kernel.transactions.transactions import Transaction, concurrent_update
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.identifiers import SLOT_BITS

# One row at a time


def lock_row(heap: Heap, tuple_id: int, mode: RowLock, transaction: Transaction, skip_locked: bool = False) -> int:
    """Lock the newest version of a row, and return its tuple id. A deleted or skipped row gives GONE.

    If another transaction holds a conflicting lock, raise BlockedError, so that the caller waits and tries again.
    """
    if mode is RowLock.KEY_SHARE:  # this lock may have to cover several versions
        return int(lock_rows(heap, np.array([tuple_id], np.int64), mode, transaction, skip_locked)[0])
    transaction.ensure_id()
    with heap.latch:
        # Look at the other transactions first. One that commits just now is then among them, or its update is found.
        others = transaction.others()
        newest = _newest_version(heap, tuple_id, transaction)
        if newest == GONE:
            return GONE
        page, slot = (heap, newest >> SLOT_BITS), newest & SLOT_MASK
        holders = [each for each in others if page in each.rows and _conflicts_with(each, page, slot, mode)]
        if holders and skip_locked:
            return GONE
        if holders:
            raise BlockedError(holders, (heap, newest, mode))
        taken_by = _lock_array(transaction.locks, page, mode, slot)
        if not taken_by.item(slot):  # a lock that is already held keeps its earlier command id
            taken_by[slot] = transaction.command_id
        return newest


def link_versions(heap: Heap, old: int, new: int, transaction: Transaction) -> None:
    """Finish an UPDATE: make the deleted old version point to the new one, which inherits its KEY SHARE locks."""
    with heap.latch:
        heap.set_next_version(old, new)
        page = heap, old >> SLOT_BITS
        for other in transaction.others():
            if page in other.rows and RowLock.KEY_SHARE in other.rows[page]:
                _copy_key_share_locks(heap, np.array([old], np.int64), np.array([new], np.int64), other)


def _newest_version(heap: Heap, tuple_id: int, transaction: Transaction) -> int:
    """Follow a row's chain of committed updates to its end. A row that was deleted gives GONE."""
    while tuple_id != GONE:
        xmax = heap.header_one(Header.XMAX, tuple_id)
        if xmax >> COMMAND_BITS == transaction.id:
            return GONE  # this transaction has deleted or updated it, and one statement must not change a row twice
        if xmax == NEVER or not transaction.manager.snapshot().includes_one(xmax):
            break
        if transaction.transaction_snapshot:
            raise concurrent_update()
        tuple_id = heap.header_one(Header.NEXT_VERSION, tuple_id)
    return tuple_id


def _conflicts_with(locks: Locks, page: PageKey, slot: int, mode: RowLock) -> bool:
    """Say whether a transaction has locked the version in a mode that conflicts with `mode`."""
    for held, taken_by in list(locks.rows[page].items()):
        if slot < len(taken_by) and taken_by.item(slot) and mode.conflicts_with(held):
            return True
    return False


# Many rows at a time


def lock_rows(heap: Heap, ids: Array, mode: RowLock, transaction: Transaction, skip_locked: bool = False) -> Array:
    """The array form of `lock_row`.

    If another transaction holds one of the rows, lock the rows before it and raise BlockedError. So rows are locked in
    the order given, as they would be one at a time.
    """
    transaction.ensure_id()
    with heap.latch:
        now, others = transaction.current_state()
        newest = _newest_versions(heap, ids, now, may_follow=not transaction.transaction_snapshot)

        # `versions` are the versions to lock. `rows` says which of the given rows each belongs to.
        rows = (newest != GONE).nonzero()[0]
        versions = newest[rows]
        if mode is RowLock.KEY_SHARE and others:
            rows, versions = _with_uncommitted_versions(heap, rows, versions)

        conflicts = _conflicts(heap, versions, mode, others)
        if conflicts:
            blocked_rows = np.concatenate([rows[indices] for _, indices in conflicts])
            if not skip_locked:
                first_blocked = blocked_rows.min()
                _record_locks(heap, versions[rows < first_blocked], mode, transaction)
                holders = [holder for holder, indices in conflicts if first_blocked in rows[indices]]
                raise BlockedError(holders, (heap, newest.item(first_blocked), mode))
            newest[blocked_rows] = GONE
            versions = versions[newest[rows] != GONE]
        _record_locks(heap, versions, mode, transaction)
        return newest


def replace_rows(heap: Heap, old: Array, new: Array, transaction: Transaction) -> None:
    """Finish an UPDATE: delete the old versions, and link each to its new version.

    Other transactions may hold KEY SHARE locks on the old versions. Those locks are copied to the new versions.
    """
    with heap.latch:
        heap.delete(old, transaction, next_versions=new)
        for other in transaction.others():
            if other.rows:
                _copy_key_share_locks(heap, old, new, other)


def check_seen(heap: Heap, ids: Array, transaction: Transaction) -> None:
    """Fail if the transaction snapshot does not see all these versions.

    Constraint checks find the latest versions. Above READ COMMITTED, a statement must not act on one that is too new.
    """
    if transaction.transaction_snapshot:
        snapshot = transaction.with_own_writes(transaction.transaction_snapshot)
        if not heap.page_table.visible(ids, snapshot).all():
            raise concurrent_update()


def lockers(heap: Heap, ids: Array, transaction: Transaction) -> Array:
    """For each version, return the id of a transaction that has locked it, or zero."""
    others = transaction.others()
    transaction_ids = np.zeros(len(ids), np.int64)
    # UPDATE conflicts with any mode.
    for holder, indices in _conflicts(heap, ids, RowLock.UPDATE, [transaction.locks, *others]):
        transaction_ids[indices] = holder.transaction_id or 0
    return transaction_ids


def _newest_versions(heap: Heap, ids: Array, now: Snapshot, may_follow: bool) -> Array:
    """The array form of `_newest_version`."""
    ids = ids.copy()
    unsettled = (ids != GONE).nonzero()[0]
    while len(unsettled) and heap.dead_count:
        xmax = heap.page_table.header(Header.XMAX, ids[unsettled])
        is_deleted = now.includes(xmax)
        is_own = xmax >> COMMAND_BITS == now.own >> COMMAND_BITS
        ids[unsettled[is_own]] = GONE
        unsettled = unsettled[is_deleted & ~is_own]
        if len(unsettled):
            if not may_follow:
                raise concurrent_update()
            ids[unsettled] = heap.page_table.header(Header.NEXT_VERSION, ids[unsettled])
            unsettled = unsettled[ids[unsettled] != GONE]
    return ids


def _with_uncommitted_versions(heap: Heap, rows: Array, versions: Array) -> tuple[Array, Array]:
    """Add the later versions that uncommitted updates have made.

    A KEY SHARE lock does not wait for an UPDATE of other columns, so it must also cover that UPDATE's new versions.
    """
    all_rows = [rows]
    all_versions = [versions]
    while True:
        is_deleted = heap.page_table.header(Header.XMAX, versions) != NEVER
        if not is_deleted.any():
            return np.concatenate(all_rows), np.concatenate(all_versions)
        next_versions = heap.page_table.header(Header.NEXT_VERSION, versions[is_deleted])
        is_updated = next_versions != GONE
        rows = rows[is_deleted][is_updated]
        versions = next_versions[is_updated]
        all_rows.append(rows)
        all_versions.append(versions)


def _conflicts(heap: Heap, ids: Array, mode: RowLock, others: list[Locks]) -> list[tuple[Locks, Array]]:
    """Find the locks that conflict with `mode`. Return each holder with the indices in `ids` of what it holds."""
    if not others:
        return []
    conflicts = []
    for page, indices, slots in by_page(heap.pages, ids):
        for other in others:
            their_locks = other.rows.get((heap, page.number), {})
            for their_mode, taken_by in list(their_locks.items()):
                if mode.conflicts_with(their_mode):
                    held = indices[taken_by.take(slots, mode="clip") != 0]
                    if len(held):
                        conflicts.append((other, held))
    return conflicts


def _record_locks(heap: Heap, ids: Array, mode: RowLock, transaction: Transaction) -> None:
    """A lock that is already held keeps its earlier command id, so a rollback to a later savepoint leaves it."""
    for page, _, slots in by_page(heap.pages, ids):
        taken_by = _lock_array(transaction.locks, (heap, page.number), mode)
        unlocked = slots[taken_by[slots] == 0]
        taken_by[unlocked] = transaction.command_id


def _copy_key_share_locks(heap: Heap, old: Array, new: Array, locks: Locks) -> None:
    for old_page, indices, old_slots in by_page(heap.pages, old):
        taken_by = locks.rows.get((heap, old_page.number), {}).get(RowLock.KEY_SHARE)
        if taken_by is not None:
            for new_page, part, new_slots in by_page(heap.pages, new[indices]):
                new_taken_by = _lock_array(locks, (heap, new_page.number), RowLock.KEY_SHARE)
                new_taken_by[new_slots] = taken_by[old_slots[part]]


def _lock_array(locks: Locks, page: PageKey, mode: RowLock, highest_slot: int = BATCH_ROWS - 1) -> Array:
    """Return a transaction's array for one page and mode, after making it long enough for a slot."""
    modes = locks.rows.setdefault(page, {})
    if mode not in modes:
        modes[mode] = np.zeros(highest_slot + 2, np.int32)  # the last item must stay zero
    elif len(modes[mode]) < highest_slot + 2:
        modes[mode] = np.concatenate([modes[mode], np.zeros(highest_slot + 2, np.int32)])
    return modes[mode]
