"""Transactions: their snapshots, their table locks and savepoints, and how they commit or roll back.

The isolation level decides which snapshot a statement uses:

- At READ COMMITTED, each statement takes a new snapshot.
- At REPEATABLE READ, the first statement takes the *transaction snapshot*, and all the others use it too.
- SERIALIZABLE also keeps a *read set*, and may commit only if nothing that it read has changed. The feature
  `serializable` does that validation. Without it, the level is refused.

COMMIT touches no row. It removes the transaction from the list of those in progress, so later snapshots include all
its work at once:

>>> manager = TransactionManager()
>>> writer = Transaction(manager)
>>> xmin = writer.combined_id
>>> manager.snapshot().includes_one(xmin)
False
>>> writer.commit()
>>> manager.snapshot().includes_one(xmin)
True

A commit may first have slow work to do: validation, or writing a log. `prepare_to_commit` then puts it in the *commit
queue*, and it does that work outside the mutex. The order of the queue is the serial order of SERIALIZABLE.

A savepoint is only a command id. A rollback visits the pages that the transaction wrote, and undoes every xmin and xmax
from that command on. So there is no undo log.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.transactions.locks import POLL_SECONDS, BlockedError, Locks, Signal, TableLock, TableLockMode
from minidb.kernel.transactions.snapshots import ALWAYS, COMMAND_BITS, Snapshot, combined_id

Outcome = TypeVar("Outcome")


class Participant(Protocol):
    """Something that transactions change: a heap, or the catalog."""

    def undo(self, transaction: Transaction, command_id: int, /) -> None:
        """Undo the work of that command and of all later ones."""

    def lasts(self, transaction: Transaction) -> bool:
        """Whether the transaction's changes outlive its session. Those to temporary tables do not."""

    def conclude(self, transaction: Transaction) -> None:
        """The transaction is ending, and whatever it has not undone is committed. This must be quick."""


class ReadSet:
    """Extension point: what a SERIALIZABLE transaction has read. `Transaction.read_set_class` names a subclass."""

    def __init__(self, transaction: Transaction) -> None:
        raise unsupported('SERIALIZABLE without the feature "serializable"')

    def watching(self, join: Any) -> Any:
        """Return an index nested loop that reports the keys which it looks up, in place of its whole table."""

    def note_scan(self, read: Any, context: Any) -> None:
        """A statement is about to read the rows of a table that pass some conditions."""

    def note_duplicate(self, table: Any, index: Any, row: Any, context: Any) -> None:
        """A statement has learnt that a row's key is in a unique index, and is about to fail."""

    def validate(self, ahead: Iterable[Transaction]) -> None:
        """Raise an error if the transaction may not commit after those that are ahead of it in the commit queue."""


class StaleError(SqlError):
    """DDL has changed a table since the statement was planned. The statement can be retried with a new snapshot."""

    def __init__(self) -> None:
        super().__init__(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to a concurrent change")


def concurrent_update() -> SqlError:
    return SqlError(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")


class TransactionManager:
    """The state that all the transactions of a server share."""

    def __init__(self) -> None:
        self.mutex = threading.RLock()
        """This protects all the attributes below. It is only held briefly."""
        self.open: dict[Transaction, Locks] = {}
        self.redefining: set[Locks] = set()
        """The open transactions that have asked for an exclusive table lock. Usually there are none."""
        self.releases = 0
        """How many times a transaction has released locks. It serves as a clock."""
        self.in_progress: list[int] = []
        """The ids of the open transactions that have one, in increasing order."""
        self.next_id = 1
        self.commits = 0
        self.last_commit: dict[TableLock, int] = {}
        """For each table lock, the number of the latest commit that held it."""
        self.committing: list[Transaction] = []
        """The commit queue: the writers that have begun to commit, in order."""
        self.describe_deadlock: Callable[[list[Locks]], str | None] = lambda cycle: None
        """Extension point: gives the detail of a deadlock's error. The first transaction of the cycle fails."""

    def snapshot(self, own: int = ALWAYS) -> Snapshot:
        with self.mutex:
            return Snapshot(self.next_id, tuple(self.in_progress), self.commits, own)

    def snapshots_in_use(self) -> list[Snapshot]:
        """Return a new snapshot, followed by every snapshot that a statement, transaction or savepoint still uses."""
        with self.mutex:
            snapshots = [self.snapshot()]
            for transaction in self.open:
                snapshots += transaction.snapshots_in_use()
            return snapshots

    def forget_commits(self, up_to: int) -> None:
        """Drop the entries of `last_commit` for commits that every snapshot includes."""
        with self.mutex:
            self.last_commit = {lock: number for lock, number in self.last_commit.items() if number > up_to}


class Transaction:
    read_set_class: ClassVar = ReadSet

    def __init__(self, manager: TransactionManager, while_waiting: Callable[[float], None] = lambda _: None) -> None:
        """`while_waiting` is called during a lock wait, with the seconds waited. It may raise to end the wait."""
        self.start_time = time.time()
        self.id: int | None = None
        """The transaction id, which is assigned at the first write. A transaction that only reads needs none."""
        self.command_id = 1
        self.savepoints: list[int] = []
        """The command id of each savepoint."""
        self.participants: set[Participant] = set()
        """The heaps and catalogs that it has changed. Each adds itself, and is told of a rollback and of the end."""
        self.recently_changed: set[Participant] = set()
        """The heaps that it has changed since the session last looked whether they need a VACUUM."""
        self.locks = Locks()
        self.has_read = False
        self.transaction_snapshot: Snapshot | None = None
        """The snapshot that all its statements share. There is none at READ COMMITTED."""
        self.active_snapshots: list[Snapshot] = []
        """The snapshots of its statements that are still running. VACUUM keeps every version that they see."""
        self.read_set: ReadSet | None = None
        """There is one only at SERIALIZABLE."""
        self.has_left_queue: Signal | None = None
        """There is one if those behind it in the commit queue have to wait for it."""
        self._ahead: Sequence[Transaction] = ()  # those that were in the commit queue when it joined
        self._commits_seen = 0  # by the latest statement's snapshot
        self.manager = manager
        self._while_waiting = while_waiting
        with manager.mutex:
            manager.open[self] = self.locks

    # Ids and snapshots

    def ensure_id(self) -> int:
        """Return the transaction id, and assign one first if there is none."""
        if self.id is None:
            with self.manager.mutex:
                self.id = self.locks.transaction_id = self.manager.next_id
                self.manager.next_id += 1
                self.manager.in_progress.append(self.id)
        return self.id

    @property
    def combined_id(self) -> int:
        """The xmin of the versions that the current command inserts, and the xmax of those that it deletes."""
        return combined_id(self.id or self.ensure_id(), self.command_id)

    def start_statement(self, isolation: str = "read committed", within: Snapshot | None = None) -> Snapshot:
        """Start a command and return its snapshot. The caller must remove that from `active_snapshots` when done.

        A DDL statement runs as several commands `within` its first snapshot. Each sees the work of the commands
        before it, but no newer commits.
        """
        with self.manager.mutex:
            self._next_command()
            if not self.has_read and isolation in ("repeatable read", "serializable"):
                self.read_set = self.read_set_class(self) if isolation == "serializable" else None
                self.transaction_snapshot = self.manager.snapshot()
            self.has_read = True
            own = self._own(self.command_id)
            earlier = within or self.transaction_snapshot
            snapshot = earlier._replace(own=own) if earlier else self.manager.snapshot(own)
            self._commits_seen = snapshot.commits
            self.active_snapshots.append(snapshot)
            return snapshot

    def with_own_writes(self, snapshot: Snapshot) -> Snapshot:
        """Return a snapshot that also sees what the current command has written so far."""
        return snapshot._replace(own=self._own(self.command_id + 1))

    def current_state(self) -> tuple[Snapshot, list[Locks]]:
        """Return a new snapshot that sees all our writes, and the locks of the other open transactions.

        Locks and constraints use these, because they must respect the latest versions at every isolation level.
        """
        with self.manager.mutex:
            return self.manager.snapshot(self._own(self.command_id + 1)), self.others()

    def snapshots_in_use(self) -> list[Snapshot]:
        """Return its snapshots. A savepoint counts as one, because a rollback makes its versions visible again."""
        snapshots = self.active_snapshots.copy()
        if self.id:
            snapshots += [self.manager.snapshot(self._own(savepoint)) for savepoint in self.savepoints]
        if self.transaction_snapshot:
            snapshots.append(self.transaction_snapshot)
        return snapshots

    def others(self) -> list[Locks]:
        """Return the locks of the other open transactions."""
        others = list(self.manager.open.values())
        if self in self.manager.open:
            others.remove(self.locks)
        return others

    def _own(self, command_id: int) -> int:
        """The value of `Snapshot.own` for one of its commands."""
        return combined_id(self.id, command_id) if self.id else ALWAYS

    def _next_command(self) -> None:
        if self.command_id + 2 == 2**COMMAND_BITS:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"a transaction can have only {self.command_id} statements")
        self.command_id += 1

    # Waiting for locks

    def wait_for_locks(self, attempt: Callable[..., Outcome], *arguments: object) -> Outcome:
        """Call `attempt` and return its result. Each time that it raises BlockedError, wait and then call it again."""
        while True:
            releases_before = self.manager.releases
            try:
                return attempt(*arguments)
            except BlockedError as blocked:
                holders, self.locks.wanted = blocked.holders, blocked.wanted
            self._wait_for(holders, releases_before)

    def _wait_for(self, holders: list[Locks], releases_before: int) -> None:
        """Wait until one of the holders releases some locks. If waiting would cause a deadlock, fail instead."""
        started, released = time.monotonic(), Signal()
        try:
            with self.manager.mutex:
                if any(holder.last_release > releases_before for holder in holders):
                    return  # that happened during the attempt, and to sleep now would lose the wake-up
                for holder in dict.fromkeys(holders):
                    holder.waiters[self.locks] = released
                    self.locks.waiting_for.append(holder)
                if cycle := self.locks.find_cycle():
                    detail = self.manager.describe_deadlock(cycle)
                    self.locks.stop_waiting()  # while the mutex is held, so that no other transaction fails too
                    raise SqlError(SqlState.DEADLOCK_DETECTED, "deadlock detected", detail=detail)
            self._while_waiting(time.monotonic() - started)
            while not released.wait(POLL_SECONDS):
                self._while_waiting(time.monotonic() - started)
        finally:
            with self.manager.mutex:
                self.locks.stop_waiting()
                self.locks.wanted = None

    def wake_waiters(self) -> None:
        """Make those that wait for this one try again. Call it after releasing locks, with the mutex held."""
        self.manager.releases += 1
        self.locks.last_release = self.manager.releases
        for waiter, released in list(self.locks.waiters.items()):
            waiter.stop_waiting()
            released.set()

    @property
    def is_waiting(self) -> bool:
        return bool(self.locks.waiting_for)

    # Table locks

    def lock_table(self, target: Hashable, mode: TableLockMode) -> None:
        """Take a table lock. Raise StaleError if a transaction with a conflicting lock committed after our snapshot."""
        if (target, mode) in self.locks.tables:
            return
        try:
            self.wait_for_locks(self._try_table_lock, target, mode)
        finally:
            self.locks.queued_for = None
        for conflicting in TableLockMode if mode is TableLockMode.EXCLUSIVE else [TableLockMode.EXCLUSIVE]:
            if self.committed_since_snapshot((target, conflicting)):
                raise StaleError

    def _try_table_lock(self, target: Hashable, mode: TableLockMode) -> None:
        with self.manager.mutex:
            blockers = []
            if mode is TableLockMode.EXCLUSIVE:
                self.manager.redefining.add(self.locks)
                self.locks.queued_for = target
                blockers = [other for other in self.others() if other.has_table(target)]
            elif self.manager.redefining and not self.locks.has_table(target):
                for other in self.manager.redefining:
                    if (target, TableLockMode.EXCLUSIVE) in other.tables or other.queued_for == target:
                        blockers.append(other)
            if blockers:
                raise BlockedError(blockers, (target, mode))
            self.locks.tables[target, mode] = self.command_id

    def committed_since_snapshot(self, lock: TableLock) -> bool:
        """Whether a transaction that held this lock has committed since our latest snapshot was taken."""
        return self.manager.last_commit.get(lock, 0) > self._commits_seen

    # Savepoints, commit and rollback

    def savepoint(self) -> int:
        """Make a savepoint, and return the command id that `undo` needs to roll back to it."""
        with self.manager.mutex:
            self._next_command()
            self.savepoints.append(self.command_id)
        return self.command_id

    def undo(self, command_id: int, release_table_locks: bool = True) -> None:
        """Roll back that command and all later ones. The transaction stays open."""
        for participant in self.participants:
            participant.undo(self, command_id)
        self.locks.release_since(command_id, release_table_locks)
        with self.manager.mutex:
            self.wake_waiters()

    def commit(self) -> None:
        """Make all the transaction's work visible at once, and release its locks. After an error, call `rollback`."""
        manager = self.manager
        if self not in manager.committing:
            with manager.mutex:
                must_queue = self.locks.tables and (self.read_set or manager.committing)
                if not must_queue:  # this is the usual case
                    self._make_visible()
                    return
            self.prepare_to_commit()
        for other in self._ahead:
            if other.has_left_queue:  # its validation ignored our writes, so they must not appear before its own
                other.has_left_queue.wait()
        with manager.mutex:
            self._make_visible()

    def prepare_to_commit(self) -> None:
        """Join the commit queue, and validate. If this passes, nothing can refuse the commit, so it may be logged."""
        with self.manager.mutex:
            self._ahead = self.manager.committing.copy()
            self.manager.committing.append(self)
            self.has_left_queue = Signal() if self.read_set else None
        if self.read_set:
            self.read_set.validate(self._ahead)

    def _make_visible(self) -> None:
        if self.locks.tables or self.participants:  # number the commit, for catalog versions and `last_commit`
            self.manager.commits += 1
            for lock in self.locks.tables:
                self.manager.last_commit[lock] = self.manager.commits
        self._end()

    def rollback(self) -> None:
        for participant in self.participants:
            participant.undo(self, 0)
        with self.manager.mutex:
            self._end()

    def _end(self) -> None:
        for participant in self.participants:
            participant.conclude(self)
        if self.id in self.manager.in_progress:
            self.manager.in_progress.remove(self.id)  # from here on, a new snapshot includes its work
        self.manager.open.pop(self, None)
        if self in self.manager.committing:
            self.manager.committing.remove(self)
            self._ahead = ()
            if self.has_left_queue:
                self.has_left_queue.set()
        self.manager.redefining.discard(self.locks)
        self.read_set = None  # the two refer to each other
        self.wake_waiters()
        # Drop our references to the heaps. Replace these rather than clear them, as others may be reading them.
        if self.locks.rows:
            self.locks = Locks()
        if self.participants:
            self.participants, self.recently_changed = set(), set()
