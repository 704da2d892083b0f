"""The bridge between the lock manager, which never sleeps, and the engine's transactions, which run on threads.

The lock manager is only called with the transaction manager's mutex held, so it needs no latch of its own. When it says
that a transaction must wait, the kernel puts that thread to sleep. Whenever a lock or a request goes away, all the
waiting threads are woken, and each asks again.

The kernel is told whom each thread waits for. So its own search still finds a deadlock that the lock manager cannot
see, such as one in which a transaction waits for a unique key.
"""

from __future__ import annotations

from itertools import count
from weakref import WeakKeyDictionary

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.transactions.locks import BlockedError, TableLockMode
from minidb.kernel.transactions.transactions import Transaction, TransactionManager

from .manager import LockManager, Mode, Resource


class Server:
    """The lock manager of one server, and the open transactions that use it."""

    def __init__(self) -> None:
        self.locks = LockManager()
        self.lockers: dict[int, Locker] = {}
        self.numbers = count(1)

    def wake_all(self) -> None:
        for locker in self.lockers.values():
            locker.transaction.wake_waiters()


_SERVERS: WeakKeyDictionary[TransactionManager, Server] = WeakKeyDictionary()


class Locker:
    """A transaction that takes locks. It is one of the transaction's participants, so it is told when that ends."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.granted: set[tuple[Resource, Mode]] = set()
        self.is_victim = False
        with transaction.manager.mutex:
            self._server = _SERVERS.setdefault(transaction.manager, Server())
            self._number = next(self._server.numbers)
            self._server.lockers[self._number] = self
        transaction.participants.add(self)

    @staticmethod
    def of(transaction: Transaction) -> Locker:
        known = (each for each in transaction.participants if isinstance(each, Locker))
        return next(known, None) or Locker(transaction)

    def lock(self, resource: Resource, mode: Mode) -> None:
        """Return when the lock is held. A deadlock, a timeout or a cancel ends the wait with an error."""
        try:
            self.transaction.wait_for_locks(self._try_lock, resource, mode)
        except (SqlError, KeyboardInterrupt):
            with self.transaction.manager.mutex:
                self.is_victim = False
                self._server.locks.cancel(self._number)
                self._server.wake_all()
            raise
        self.granted.add((resource, mode))

    def _try_lock(self, resource: Resource, mode: Mode) -> None:
        server, locks = self._server, self._server.locks
        with self.transaction.manager.mutex:
            while not self.is_victim:
                if locks.lock(self._number, resource, mode):
                    return
                victim = locks.victim(self._number)
                if victim is None:
                    blockers = [server.lockers[number].transaction.locks for number in locks.waits_for(self._number)]
                    assert blockers, "lock returned False, but waits_for names nobody"
                    shown_mode = TableLockMode.SHARE if mode is Mode.S else TableLockMode.WRITE  # for pg_locks
                    raise BlockedError(blockers, (resource[0], shown_mode))
                assert not server.lockers[victim].is_victim, "victim names a transaction whose request was cancelled"
                server.lockers[victim].is_victim = True  # it fails on its own thread, as soon as it wakes
                locks.cancel(victim)
                server.wake_all()
        raise SqlError(SqlState.DEADLOCK_DETECTED, "deadlock detected", detail="The lock manager chose this victim.")

    # What a participant must have

    def undo(self, transaction: Transaction, command_id: int) -> None:
        """A rollback to a savepoint releases nothing, because the client still knows what it has read."""

    def lasts(self, transaction: Transaction) -> bool:
        return False

    def conclude(self, transaction: Transaction) -> None:
        """This is the second phase: all the locks go at once, at the commit or the rollback."""
        if self._server.lockers.pop(self._number, None):  # after an error in the next line, a rollback comes here again
            self._server.locks.release_all(self._number)
            self._server.wake_all()
