"""A list of all the locks that sessions hold or wait for.

The kernel has no central lock table, so this visits each session's transaction. PostgreSQL lists a row lock only while
somebody waits for it, because it stores row locks in the rows. minidb lists them all.
"""

from collections.abc import Iterator
from typing import NamedTuple

from minidb.kernel.catalog.table import Table
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.storage.heap import Heap
from minidb.kernel.transactions.locks import Locks, RowLock, TableLockMode
from minidb.kernel.types.identifiers import SLOT_BITS

TABLE_MODES = {
    TableLockMode.SHARE: "RowShareLock",
    TableLockMode.WRITE: "RowExclusiveLock",
    TableLockMode.EXCLUSIVE: "AccessExclusiveLock",
}
"""PostgreSQL's names for the modes that it takes in the same places."""


class Lock(NamedTuple):
    session: int
    kind: str
    """PostgreSQL's word for what is locked: "relation", "tuple", "transactionid", or else "object"."""
    mode: str
    is_granted: bool
    table: Table | None = None
    tuple_id: int | None = None
    transaction_id: int | None = None


def sessions_of(database: Database) -> list[Session]:
    sessions = [session for session in list(database.sessions) if isinstance(session, Session)]
    return sorted(sessions, key=lambda session: session.number)


def session_numbers(database: Database) -> dict[Locks, int]:
    """Return the session that each open transaction's locks belong to."""
    return {each.locks: session.number for session in sessions_of(database) if (each := session.transaction)}


def blockers_of(session: Session) -> list[int]:
    """Return the numbers of the sessions that this one waits for."""
    transaction, numbers = session.transaction, session_numbers(session.database)
    holders = list(transaction.locks.waiting_for) if transaction else []
    return [numbers[holder] for holder in holders if holder in numbers]


def all_locks(database: Database) -> Iterator[Lock]:
    """Yield the locks of each session, and then the one that it waits for. The sessions go on meanwhile."""
    tables = Tables(database)
    for locks, session in session_numbers(database).items():
        if locks.transaction_id:
            yield Lock(session, "transactionid", "ExclusiveLock", True, transaction_id=locks.transaction_id)
        for target, table_mode in list(locks.tables):
            yield tables.table_lock(session, target, table_mode, is_granted=True)
        for (heap, page), modes in list(locks.rows.items()):
            for mode, taken_by in list(modes.items()):
                for slot in taken_by.nonzero()[0].tolist():
                    yield tables.row_lock(session, heap, (page << SLOT_BITS) + slot, mode, is_granted=True)
        if awaited := tables.awaited_lock(session, locks):
            yield awaited


class Tables:
    """Finds the table that a lock is on, in any database. Another session's uncommitted table is not found."""

    def __init__(self, database: Database) -> None:
        tables = [table for versions in list(database.catalogs.values()) for table in versions.at().every(Table)]
        self._by_key: dict[object, Table] = {key: table for table in tables for key in (table.oid, table.heap)}

    def table_lock(self, session: int, target: object, mode: TableLockMode, is_granted: bool) -> Lock:
        table = self._by_key.get(target)
        return Lock(session, "relation" if table else "object", TABLE_MODES[mode], is_granted, table)

    def row_lock(self, session: int, heap: object, tuple_id: int, mode: RowLock, is_granted: bool) -> Lock:
        name = "For" + mode.name.title().replace("_", "")
        return Lock(session, "tuple", name, is_granted, self._by_key.get(heap), tuple_id)

    def awaited_lock(self, session: int, locks: Locks) -> Lock | None:
        """A wait for a unique key has no lock of its own. It is a wait for the end of the other transaction."""
        match list(locks.waiting_for), locks.wanted:
            case [], _:
                return None
            case _, (Heap() as heap, int(tuple_id), RowLock() as mode):
                return self.row_lock(session, heap, tuple_id, mode, is_granted=False)
            case _, (target, TableLockMode() as table_mode):
                return self.table_lock(session, target, table_mode, is_granted=False)
            case [holder, *_], _:
                return Lock(session, "transactionid", "ShareLock", False, transaction_id=holder.transaction_id)
        return None
