"""Transactions: their snapshots, their savepoints, and how they end.

- READ COMMITTED takes a snapshot for each statement, and REPEATABLE READ keeps the first.
- SERIALIZABLE also lists the tables that it reads. If it writes, it may commit only while nobody else has committed
  a write to those. It then is as if it had run alone at the moment of its commit. One that only reads ran alone at
  the moment of its snapshot.
- COMMIT takes the transaction off the list of those that are running, which shows all its work at once.
- A savepoint is only the number of a statement. Rolling back undoes whatever is stamped with that number or a later
  one, so there is no undo log.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.transactions.locks import POLL_SECONDS, BlockedError, Claim, Holder, Locks, Use
from minidb.kernel.transactions.snapshots import ALWAYS, STATEMENT_BITS, Snapshot, stamp_of

Outcome = TypeVar("Outcome")


class Participant(Protocol):
    """Something that transactions change: a heap, or the catalog."""

    def undo(self, transaction: Transaction, statement: int) -> None:
        """Take back the work of that statement and of all later ones."""

    def conclude(self, transaction: Transaction) -> None:
        """The transaction is ending, and whatever it has not undone is committed. This must be quick."""


class StaleError(SqlError):
    """A statement was planned for a table that has since been changed. With a new snapshot it could run again."""

    def __init__(self) -> None:
        super().__init__(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to a concurrent change")


def concurrent_update() -> SqlError:
    return SqlError(SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update")


class TransactionManager:
    def __init__(self) -> None:
        self.mutex = threading.RLock()
        """Guards all of the below, and is only ever held for an instant."""
        self.open: set[Transaction] = set()
        self.running: list[int] = []
        self.next_id = 1
        self.commits = 0
        self.last_commit: dict[Claim, int] = {}
        """The number of the latest commit that held each claim."""

    def snapshot(self, own: int = ALWAYS) -> Snapshot:
        with self.mutex:
            return Snapshot(self.next_id, tuple(self.running), self.commits, own)

    def snapshots_in_use(self) -> list[Snapshot]:
        """The present, first, and every view of the past that somebody has or can return to."""
        with self.mutex:
            return [self.snapshot(), *(view for transaction in self.open for view in transaction.views())]

    def forget_commits(self, up_to: int) -> None:
        with self.mutex:
            self.last_commit = {claim: number for claim, number in self.last_commit.items() if number > up_to}


class Transaction:
    def __init__(self, manager: TransactionManager, while_waiting: Callable[[float], None] = lambda _: None) -> None:
        """`while_waiting` is told the seconds that a wait for a lock has lasted, and may raise an error to end it."""
        self.start_time = time.time()
        self.id: int | None = None
        """Given out when it first writes. Readers need none."""
        self.statement = 1
        self.savepoints: list[int] = []
        self.participants: set[Participant] = set()
        self.locks = Locks()
        self.has_read = False
        self.kept: Snapshot | None = None
        """Above READ COMMITTED, the one snapshot of all its statements."""
        self.reading: list[Snapshot] = []
        """The snapshots of its statements that are still running."""
        self._commits_seen = 0
        self._tables_read: set[Hashable] | None = None  # only at SERIALIZABLE
        self._manager = manager
        self._while_waiting = while_waiting
        with manager.mutex:
            manager.open.add(self)

    # Snapshots

    def start_statement(self, isolation: str = "read committed", within: Snapshot | None = None) -> Snapshot:
        """A snapshot, which the caller must take out of `reading` when done.

        A statement may take steps `within` its first snapshot. Each sees the steps before it and nothing else new.
        """
        with self._manager.mutex:
            self._advance()
            if not self.has_read and isolation in ("repeatable read", "serializable"):
                self.kept = self._manager.snapshot()
                self._tables_read = set() if isolation == "serializable" else None
            self.has_read = True
            own, earlier = self._stamp(self.statement), within or self.kept
            snapshot = earlier._replace(own=own) if earlier else self._manager.snapshot(own)
            self._commits_seen = snapshot.commits
            self.reading.append(snapshot)
            return snapshot

    @property
    def stamp(self) -> int:
        """What the present statement puts on the versions that it creates and deletes."""
        return stamp_of(self.ensure_id(), self.statement)

    def ensure_id(self) -> int:
        if self.id is None:
            with self._manager.mutex:
                self.id, self._manager.next_id = self._manager.next_id, self._manager.next_id + 1
                self._manager.running.append(self.id)
        return self.id

    def with_own_writes(self, snapshot: Snapshot) -> Snapshot:
        """The same, except that it also sees what the present statement has written so far."""
        return snapshot._replace(own=self._stamp(self.statement + 1))

    def present(self) -> tuple[Snapshot, list[Holder]]:
        """How things stand now, which is what locks and constraints go by, and the others that are open now."""
        with self._manager.mutex:
            return self._manager.snapshot(self._stamp(self.statement + 1)), self._others()

    def _others(self) -> list[Holder]:
        return [
            Holder(other.id, other.locks, other.locks.released) for other in self._manager.open if other is not self
        ]

    def views(self) -> list[Snapshot]:
        returns = [self._manager.snapshot(self._stamp(savepoint)) for savepoint in self.savepoints if self.id]
        return [*self.reading, *returns, *filter(None, [self.kept])]

    def _stamp(self, statement: int) -> int:
        return stamp_of(self.id, statement) if self.id else ALWAYS

    def _advance(self) -> None:
        if self.statement + 2 == 2**STATEMENT_BITS:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"a transaction can have only {self.statement} statements")
        self.statement += 1

    # Waiting

    def patiently(self, attempt: Callable[[], Outcome]) -> Outcome:
        """Call `attempt` until it is not blocked. Whoever would close a circle of waits fails instead."""
        while True:
            try:
                return attempt()
            except BlockedError as blocked:
                holders, started = blocked.holders, time.monotonic()
            try:
                with self._manager.mutex:
                    self.locks.waiting_for = holders
                    if self.locks.is_deadlocked():
                        self.locks.waiting_for = []
                        detail = "It would wait for a transaction that is waiting for it."
                        raise SqlError(SqlState.DEADLOCK_DETECTED, "deadlock detected", detail=detail)
                self._while_waiting(0)
                while not holders[0].released.wait(POLL_SECONDS):
                    self._while_waiting(time.monotonic() - started)
            finally:
                self.locks.waiting_for = []

    @property
    def is_waiting(self) -> bool:
        return any(not holder.released.is_set for holder in self.locks.waiting_for[:1])

    def claim(self, subject: Hashable, use: Use) -> None:
        """Lock something in the catalog. It is stale if a conflicting use has committed since the snapshot."""
        if (claim := Claim(subject, use)) in self.locks.claims:
            return
        try:
            self.locks.queued_for = subject if use is Use.REDEFINE else None
            self.patiently(lambda: self._try_claim(claim))
        finally:
            self.locks.queued_for = None
        if any(self._is_unseen(Claim(subject, other)) for other in use.conflicting):
            raise StaleError

    def _try_claim(self, claim: Claim) -> None:
        subject, rivals = claim.subject, [(claim.subject, use) for use in claim.use.conflicting]
        is_holder = not self.locks.claims.keys().isdisjoint([(subject, use) for use in Use.REDEFINE.conflicting])
        queues = claim.use is not Use.REDEFINE and not is_holder
        with self._manager.mutex:
            if holders := [
                other
                for other in self._others()
                if not other.locks.claims.keys().isdisjoint(rivals) or (queues and other.locks.queued_for == subject)
            ]:
                raise BlockedError(holders)
            self.locks.claims[claim] = self.statement

    def _is_unseen(self, claim: Claim) -> bool:
        return self._manager.last_commit.get(claim, 0) > self._commits_seen

    # SERIALIZABLE

    def note_read(self, table: Hashable) -> None:
        if self._tables_read is not None:
            self._tables_read.add(table)

    def check_serializable(self) -> None:
        if not self._tables_read:
            return
        changes = Use.WRITE, Use.REDEFINE
        is_outdated = any(self._is_unseen(Claim(table, use)) for table in self._tables_read for use in changes)
        if is_outdated and any(claim.use in changes for claim in self.locks.claims):
            message = "could not serialize access due to read/write dependencies among transactions"
            detail = "Another transaction has changed a table that this one read."
            raise SqlError(SqlState.SERIALIZATION_FAILURE, message, detail=detail, hint="Run the transaction again.")

    # Ending

    def savepoint(self) -> int:
        with self._manager.mutex:
            self._advance()
            self.savepoints.append(self.statement)
        return self.statement

    def undo(self, statement: int, claims_too: bool = True) -> None:
        for participant in self.participants:
            participant.undo(self, statement)
        self.locks.release_since(statement, claims_too)

    def commit(self) -> None:
        with self._manager.mutex:
            self.check_serializable()
            if self.locks.claims or self.participants:
                self._manager.commits += 1
                self._manager.last_commit.update(dict.fromkeys(self.locks.claims, self._manager.commits))
            self._end()

    def rollback(self) -> None:
        for participant in self.participants:
            participant.undo(self, 0)
        with self._manager.mutex:
            self._end()

    def _end(self) -> None:
        for participant in self.participants:
            participant.conclude(self)
        if self.id in self._manager.running:
            self._manager.running.remove(self.id)
        self._manager.open.discard(self)
        self.locks.released.set()
        if self.locks.rows or self.participants:  # let go of the pages, but another may still be looking through these
            self.locks, self.participants = Locks(), set()
