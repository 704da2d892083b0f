"""Transactions and snapshots, with one writer at a time.

Each statement that writes takes the next *stamp*, and puts it on every version that it creates or deletes. A
snapshot is a *horizon*: it sees the work of the stamps below it, and of no others.

- COMMIT moves the database's horizon past the transaction's stamps, which shows them all at once.
- ROLLBACK undoes the changes. No other snapshot reaches their stamps, so nobody sees that happen.
- A writing statement's horizon is its own stamp. It sees its transaction's earlier statements but not itself,
  which is why `INSERT INTO t SELECT * FROM t` ends.

Readers never wait. A second writer waits until the first has ended.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minidb.errors import SqlError, SqlState

STAMP = np.dtype(np.uint32)
NEVER = 2**32 - 1
"""The deletion stamp of a version that is not deleted. No horizon gets past it."""


class Snapshot(NamedTuple):
    horizon: int

    def sees(self, created: Any, deleted: Any) -> Any:
        """Whether a version is visible, given its stamps. Given arrays of stamps, it answers for each."""
        return (created < self.horizon) & (deleted >= self.horizon)

    @property
    def with_own_writes(self) -> "Snapshot":
        """What constraints see: the writing statement's work so far, and with no other writer, all that there is."""
        return Snapshot(self.horizon + 1)


class TransactionManager:
    def __init__(self) -> None:
        self.committed = Snapshot(0)
        self.writer_lock = threading.Lock()
        self.open: set[Transaction] = set()
        self.lock = threading.Lock()

    def oldest_snapshot(self) -> Snapshot:
        """What was deleted before this snapshot, nobody can see any more."""
        with self.lock:
            return min([self.committed, *(transaction.snapshot for transaction in self.open)])


class Transaction:
    def __init__(self, manager: TransactionManager) -> None:
        self.start_time = time.time()
        self.keeps_snapshot = False
        """Whether every statement reads the first one's snapshot, as REPEATABLE READ asks."""
        self.has_read = False
        self._manager = manager
        self._next_stamp: int | None = None  # set while this is the writer
        self._undo: list[Callable[[], None]] = []
        with manager.lock:
            self.snapshot = manager.committed
            manager.open.add(self)

    @property
    def stamp(self) -> int:
        """The stamp of the statement that `start_writing` began."""
        return self.snapshot.horizon

    def start_reading(self) -> Snapshot:
        if self._next_stamp is not None:
            self.snapshot = Snapshot(self._next_stamp)
        elif not (self.keeps_snapshot and self.has_read):
            self.snapshot = self._manager.committed
        self.has_read = True
        return self.snapshot

    def start_writing(self, check_interrupts: Callable[[], None]) -> Snapshot:
        if self._next_stamp is None:
            while not self._manager.writer_lock.acquire(timeout=0.05):
                check_interrupts()
            self._next_stamp = self._manager.committed.horizon
            if self.keeps_snapshot and self.has_read and self.snapshot != self._manager.committed:
                raise SqlError(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")
        if self._next_stamp == NEVER:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"a database can take only {NEVER} writing statements")
        snapshot = self.start_reading()
        self._next_stamp += 1
        return snapshot

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """Call this before making the change, so that no interruption can fall between the two."""
        self._undo.append(undo)

    def commit(self) -> None:
        if self._next_stamp is not None and self._undo:
            self._manager.committed = Snapshot(self._next_stamp)
        self._end()

    def rollback(self) -> None:
        for undo in reversed(self._undo):
            undo()
        self._end()

    def _end(self) -> None:
        self._undo.clear()
        if self._next_stamp is not None:
            self._next_stamp = None
            self._manager.writer_lock.release()
        with self._manager.lock:
            self._manager.open.discard(self)
