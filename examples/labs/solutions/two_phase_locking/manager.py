"""A lock table with a queue for each resource. The wait-for graph is not stored, but read from the queues."""

from collections.abc import Hashable
from enum import Enum
from typing import NamedTuple, TypeAlias

Resource: TypeAlias = tuple[Hashable, ...]
"""A path from the top of the hierarchy. The ancestors of ("db", "t", 7) are ("db",) and ("db", "t")."""


class Mode(Enum):
    IS = "intention shared"
    IX = "intention exclusive"
    S = "shared"
    SIX = "shared and intention exclusive"
    X = "exclusive"


_COMPATIBLE = {
    Mode.IS: {Mode.IS, Mode.IX, Mode.S, Mode.SIX},
    Mode.IX: {Mode.IS, Mode.IX},
    Mode.S: {Mode.IS, Mode.S},
    Mode.SIX: {Mode.IS},
    Mode.X: set(),
}


def compatible(one: Mode, other: Mode) -> bool:
    """Whether two transactions may hold these modes on one resource at the same time."""
    return other in _COMPATIBLE[one]


def combined(one: Mode, other: Mode) -> Mode:
    """Return the weakest mode that covers both. It lets in just the modes that both let in."""
    return next(mode for mode in Mode if _COMPATIBLE[mode] == _COMPATIBLE[one] & _COMPATIBLE[other])


def _covers(held: Mode | None, wanted: Mode) -> bool:
    return held is not None and combined(held, wanted) is held


class _Request(NamedTuple):
    transaction: int
    mode: Mode


class _Lock:
    """The entry of one resource in the lock table."""

    def __init__(self) -> None:
        self.holders: dict[int, Mode] = {}
        self.queue: list[_Request] = []

    def conflicts(self, request: _Request) -> set[int]:
        """Return the other holders whose modes keep a request from being granted."""
        holders = {holder for holder, mode in self.holders.items() if not compatible(mode, request.mode)}
        return holders - {request.transaction}

    def place_of(self, transaction: int) -> int:
        return [request.transaction for request in self.queue].index(transaction)


class LockManager:
    """A transaction is a number. A younger transaction has a higher one."""

    def __init__(self) -> None:
        self._table: dict[Resource, _Lock] = {}
        self._held_by: dict[int, set[Resource]] = {}
        self._waiting_on: dict[int, Resource] = {}

    def held(self, transaction: int, resource: Resource) -> Mode | None:
        """Return the mode that the transaction has been granted on this very resource, if any."""
        lock = self._table.get(resource)
        return lock.holders.get(transaction) if lock else None

    def request(self, transaction: int, resource: Resource, mode: Mode) -> bool:
        """Ask for one lock, and ignore the hierarchy. Return True if it is held now, and False if the request waits."""
        held = self.held(transaction, resource)
        if _covers(held, mode):
            return True
        if transaction in self._waiting_on:
            return False
        lock = self._table.setdefault(resource, _Lock())
        request = _Request(transaction, combined(held, mode) if held else mode)
        if not lock.conflicts(request) and (held or not lock.queue):
            self._grant(request, resource)
            return True
        upgrades = sum(waiting.transaction in lock.holders for waiting in lock.queue)
        lock.queue.insert(upgrades if held else len(lock.queue), request)
        self._waiting_on[transaction] = resource
        return False

    def cancel(self, transaction: int) -> None:
        """Withdraw the transaction's waiting request, if it has one. It keeps the locks that it holds."""
        if transaction in self._waiting_on:
            resource = self._waiting_on.pop(transaction)
            lock = self._table[resource]
            del lock.queue[lock.place_of(transaction)]
            self._serve_queue(resource)

    def release_all(self, transaction: int) -> None:
        """The transaction has ended. Withdraw its request, and release its locks."""
        self.cancel(transaction)
        for resource in self._held_by.pop(transaction, ()):
            del self._table[resource].holders[transaction]
            self._serve_queue(resource)

    def _grant(self, request: _Request, resource: Resource) -> None:
        self._table[resource].holders[request.transaction] = request.mode
        self._held_by.setdefault(request.transaction, set()).add(resource)

    def _serve_queue(self, resource: Resource) -> None:
        """Grant requests from the front of the queue, up to the first that must go on waiting."""
        lock = self._table[resource]
        while lock.queue and not lock.conflicts(lock.queue[0]):
            request = lock.queue.pop(0)
            del self._waiting_on[request.transaction]
            self._grant(request, resource)
        if not lock.holders:
            del self._table[resource]

    def lock(self, transaction: int, resource: Resource, mode: Mode) -> bool:
        """Get S or X on a resource, after intention locks on its ancestors. Return False if a request has to wait."""
        intention = Mode.IS if mode is Mode.S else Mode.IX
        for length in range(1, len(resource)):
            ancestor = resource[:length]
            if _covers(self.held(transaction, ancestor), mode):
                return True
            if not self.request(transaction, ancestor, intention):
                return False
        return self.request(transaction, resource, mode)

    def waits_for(self, transaction: int) -> set[int]:
        """Return the transactions that this one has an edge to in the wait-for graph."""
        if transaction not in self._waiting_on:
            return set()
        lock = self._table[self._waiting_on[transaction]]
        place = lock.place_of(transaction)
        ahead = {request.transaction for request in lock.queue[:place]}
        return lock.conflicts(lock.queue[place]) | ahead

    def victim(self, transaction: int) -> int | None:
        """If the transaction is in a deadlock, return the transaction to abort. This changes nothing."""
        reached = self._reached_from(transaction)
        if transaction not in reached:
            return None
        return max(other for other in reached if transaction not in self._reached_from(transaction, without=other))

    def _reached_from(self, start: int, without: int | None = None) -> set[int]:
        """Return all that one or more edges lead to, if the transaction `without` were not in the graph."""
        reached: set[int] = set()
        stack = [start]
        while stack:
            found = self.waits_for(stack.pop()) - reached - {without}
            reached |= found
            stack.extend(found)
        return reached
