"""Who holds which locks on tables and rows, and who waits for whom. The waits are the edges of the wait-for graph."""

from collections.abc import Mapping

from attrs import frozen

from minidb.features.activity.locks import all_locks, blockers_of, sessions_of
from minidb.kernel.session.session import Session
from minidb.kernel.types.identifiers import TID

MOST_ROWS = 20
"""Of the rows that one session has locked, only so many are listed, besides those that somebody waits for."""


@frozen
class Lock:
    session: str
    table: str | None
    """None for an object that is not a table, or that has not been committed."""
    ctid: str | None
    """None if the lock is on the whole table."""
    mode: str
    is_granted: bool


@frozen
class Wait:
    waiter: str
    holder: str


@frozen
class Locks:
    locks: tuple[Lock, ...]
    waits: tuple[Wait, ...]
    more: int
    """How many row locks are left out."""


def inspect_locks(session: Session, names: Mapping[str, Session]) -> Locks:
    """`names` has names for some of the sessions. The others go by their numbers. As pg_locks, it shows no values."""
    sessions = sessions_of(session.database)
    known = {each.number: name for name, each in names.items()}

    def name_of(number: int) -> str:
        return known.get(number, str(number))

    # Only locks on tables and rows are of interest, unless somebody waits for another kind.
    found = [lock for lock in all_locks(session.database) if lock.table or not lock.is_granted]
    awaited = {(lock.table, lock.tuple_id) for lock in found if not lock.is_granted}
    locks, row_counts = [], dict.fromkeys((lock.session for lock in found), 0)
    for lock in found:
        if lock.tuple_id is not None and (lock.table, lock.tuple_id) not in awaited:
            row_counts[lock.session] += 1
            if row_counts[lock.session] > MOST_ROWS:
                continue
        table = lock.table.name if lock.table else None
        ctid = None if lock.tuple_id is None else TID.format(lock.tuple_id)
        locks.append(Lock(name_of(lock.session), table, ctid, lock.mode, lock.is_granted))
    waits = [Wait(name_of(each.number), name_of(holder)) for each in sessions for holder in blockers_of(each)]
    return Locks(tuple(locks), tuple(waits), len(found) - len(locks))
