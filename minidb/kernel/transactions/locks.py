"""Locks, and how transactions wait for them. Only writers take locks, because readers use snapshots.

There are two kinds. A *row lock* makes two writers of one row take turns. A *table lock* keeps DDL and writers of one
table apart. Both last until the transaction ends. A *latch* is different: it protects a data structure from other
threads, and is held only for one short step.

There is no central lock table. Each transaction records what it holds in its own `Locks`, and checks the other
transactions' `Locks` before it adds to it. Each lock is stored with the id of the command that took it, so that a
rollback to a savepoint knows which locks to release.

Code that finds a lock taken does not wait where it is, because it may hold a latch. It raises `BlockedError`.
`Transaction.wait_for_locks` catches that, waits, and runs the code again. Before waiting, it checks for a deadlock:

>>> ada, bob = Locks(), Locks()
>>> ada.waiting_for = [bob]
>>> ada.find_cycle()
[]
>>> bob.waiting_for = [ada]
>>> bob.find_cycle() == [bob, ada]
True
"""

from __future__ import annotations

import threading
from _thread import RLock
from collections.abc import Hashable
from enum import IntEnum, auto
from typing import TypeAlias

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Array

POLL_SECONDS = 0.05
"""How often a waiting thread checks whether its statement has been cancelled or has timed out."""


class Latch(RLock):  # type: ignore[misc]
    """A mutex whose wait can be cancelled."""

    def __enter__(self) -> None:  # type: ignore[override]
        while not self.acquire(True, POLL_SECONDS):
            check_interrupts()


class Signal:
    """A `threading.Event` that can be set only once, and is ten times cheaper to make."""

    def __init__(self) -> None:
        self.is_set = False
        self._gate = threading.Lock()  # it stays locked until the signal is set
        self._gate.acquire()

    def set(self) -> None:
        if not self.is_set:
            self.is_set = True
            self._gate.release()

    def wait(self, seconds: float = -1) -> bool:
        """Return whether the signal was set in time. Without `seconds`, wait for as long as it takes."""
        if self._gate.acquire(timeout=seconds):
            self._gate.release()  # let the next waiter through
        return self.is_set


class RowLock(IntEnum):
    """PostgreSQL's four modes of row lock, from the weakest to the strongest."""

    KEY_SHARE = 1  # a foreign key check needs this row's key to stay the same
    SHARE = 2  # SELECT ... FOR SHARE
    NO_KEY_UPDATE = 3  # an UPDATE that changes no unique key
    UPDATE = 4  # DELETE, and any other UPDATE

    def conflicts_with(self, other: RowLock) -> bool:
        """The modes are numbered so that two of them conflict if their sum is more than four.

        >>> [other.name for other in RowLock if RowLock.SHARE.conflicts_with(other)]
        ['NO_KEY_UPDATE', 'UPDATE']
        """
        return self + other > RowLock.UPDATE


class TableLockMode(IntEnum):
    """EXCLUSIVE conflicts with every mode. The other modes do not conflict with each other."""

    SHARE = auto()  # the transaction needs the definition to stay the same
    WRITE = auto()  # it also changes rows
    EXCLUSIVE = auto()  # it changes the definition


TableLock: TypeAlias = tuple[Hashable, TableLockMode]
"""A target and a mode. The target is usually a table's oid. DDL also locks other objects, and the names it creates."""
PageKey: TypeAlias = tuple[Hashable, int]
"""A heap and a page number. They stay the same when VACUUM replaces the page by a compacted copy."""


class Locks:
    """The locks of one transaction, and the other transactions that it waits for."""

    def __init__(self) -> None:
        self.transaction_id: int | None = None
        self.tables: dict[TableLock, int] = {}
        """Each table lock, with the id of the command that took it."""
        self.rows: dict[PageKey, dict[RowLock, Array]] = {}
        """For each page and mode, an array with an item for each slot: the command that locked it, or zero.

        An array may stop short of the page's end. Its last item is always zero, and stands for all the later slots.
        """
        self.queued_for: Hashable = None
        """The target of the exclusive lock that it is waiting for. Later requests queue, so that it cannot starve."""
        self.waiting_for: list[Locks] = []
        """Its edges in the wait-for graph."""
        self.wanted: object = None
        """The lock that it waits for, as `BlockedError` describes it."""
        self.waiters: dict[Locks, Signal] = {}
        """The transactions that wait for this one, each with the signal that wakes it."""
        self.last_release = 0
        """When it last released any locks, as `TransactionManager.releases` counts."""

    def has_table(self, target: Hashable) -> bool:
        return any((target, mode) in self.tables for mode in TableLockMode)

    def release_since(self, command_id: int, release_table_locks: bool) -> None:
        """Release the locks that were taken by that command and by later ones."""
        if release_table_locks:
            self.tables = {lock: taken_by for lock, taken_by in self.tables.items() if taken_by < command_id}
        for modes in list(self.rows.values()):
            for taken_by in list(modes.values()):
                taken_by[taken_by >= command_id] = 0

    def release_slots(self, page: PageKey, slots: Array) -> None:
        """Drop the locks on versions that VACUUM removes, so that new versions in their slots start unlocked."""
        for taken_by in list(self.rows.get(page, {}).values()):
            taken_by.put(slots, 0, mode="clip")

    def find_cycle(self) -> list[Locks]:
        """Search the wait-for graph, breadth first, for a path that leads back to this transaction."""
        paths, reached = [[self]], {self}
        for path in paths:  # the list grows during the loop
            for holder in path[-1].waiting_for:
                if holder is self:
                    return path
                if holder not in reached:
                    reached.add(holder)
                    paths.append([*path, holder])
        return []

    def stop_waiting(self) -> None:
        """Remove this transaction's edges from the wait-for graph."""
        for holder in self.waiting_for:
            del holder.waiters[self]
        self.waiting_for = []


class BlockedError(Exception):
    """The work cannot continue until these transactions release their locks."""

    def __init__(self, holders: list[Locks], wanted: object = None) -> None:
        """`wanted` is a `TableLock`, or a heap with a tuple id and a mode. A wait for a unique key has neither."""
        self.holders = holders
        self.wanted = wanted
