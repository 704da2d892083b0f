"""Locks, and waiting for them. Only writers take any.

Each transaction lists what it holds in a `Locks` of its own, and looks through the others' lists before it adds to it.
Beside each lock is the number of the statement that took it, so a rollback to a savepoint knows which to let go.

Code that finds something held does not wait there, where it may be keeping others out of a heap. It raises
`BlockedError`, and `Transaction.patiently` waits and then runs it again from the start.
"""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable
from enum import IntEnum, auto
from typing import NamedTuple, TypeAlias

from minidb.kernel.guard import check_interrupts
from minidb.kernel.types.column import Array

POLL_SECONDS = 0.05  # how often one that waits looks for a reason to give up


class Latch:
    """Keeps other threads out of a structure for one step of work, where a lock lasts for a transaction."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        while not self._lock.acquire(timeout=POLL_SECONDS):
            check_interrupts()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


class Signal:
    """A `threading.Event` that is set only once. Each transaction makes one, and this costs a tenth as much."""

    def __init__(self) -> None:
        self.is_set = False
        self._gate = threading.Lock()
        self._gate.acquire()

    def set(self) -> None:
        if not self.is_set:
            self.is_set = True
            self._gate.release()

    def wait(self, seconds: float) -> bool:
        if self._gate.acquire(timeout=seconds):
            self._gate.release()  # for the next one who waits
        return self.is_set


class RowLock(IntEnum):
    KEY_SHARE = 1  # a foreign key needs this row's key to stay
    SHARE = 2
    NO_KEY_UPDATE = 3  # an UPDATE that leaves the keys alone
    UPDATE = 4  # DELETE, and any other UPDATE

    def conflicts_with(self, other: RowLock) -> bool:
        """
        >>> [other.name for other in RowLock if RowLock.SHARE.conflicts_with(other)]
        ['NO_KEY_UPDATE', 'UPDATE']
        """
        return self + other > RowLock.UPDATE


class Use(IntEnum):
    """What a transaction does with a table, or with any other thing or name in the catalog."""

    RELY = auto()  # it needs the definition to stay as it is
    WRITE = auto()  # it also changes rows
    REDEFINE = auto()

    @property
    def conflicting(self) -> Iterable[Use]:
        return (Use.RELY, Use.WRITE, Use.REDEFINE) if self is Use.REDEFINE else (Use.REDEFINE,)


class Claim(NamedTuple):
    """A lock on something in the catalog."""

    subject: Hashable
    use: Use


PageKey: TypeAlias = tuple[Hashable, int]
"""A heap and a page number. They stay the same when VACUUM replaces the page by a compacted copy."""


class Locks:
    def __init__(self) -> None:
        self.claims: dict[Claim, int] = {}
        self.rows: dict[PageKey, dict[RowLock, Array]] = {}
        """An item for each of the page's rows, which is zero if it is not held."""
        self.queued_for: Hashable = None
        """What it waits to redefine. Newcomers wait behind it, or it would never find a gap between them."""
        self.waiting_for: list[Holder] = []
        self.released = Signal()
        """Set when it lets go of any locks, and then replaced if the transaction goes on."""

    def release_since(self, statement: int, claims_too: bool) -> None:
        if claims_too:
            self.claims = {claim: taken for claim, taken in self.claims.items() if taken < statement}
        for modes in list(self.rows.values()):
            for taken in list(modes.values()):
                taken[taken >= statement] = 0
        released, self.released = self.released, Signal()
        released.set()

    def release_slots(self, page: PageKey, slots: Array) -> None:
        """Drop the locks on versions that VACUUM removes, so that new versions in their slots start unlocked."""
        for taken_by in list(self.rows.get(page, {}).values()):
            taken_by[slots] = 0

    def is_deadlocked(self) -> bool:
        """Whether it waits for a transaction that waits, perhaps through others, for it."""
        reached = [self]
        for waiter in reached:
            for holder in waiter.waiting_for:
                if not holder.released.is_set:
                    if holder.locks is self:
                        return True
                    reached += [] if holder.locks in reached else [holder.locks]
        return False


class Holder(NamedTuple):
    """Another transaction. Its signal was noted before its locks are read, so that no release can slip in between."""

    id: int | None
    locks: Locks
    released: Signal


class BlockedError(Exception):
    def __init__(self, holders: list[Holder]) -> None:
        self.holders = holders
