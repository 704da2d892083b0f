"""The detail of a deadlock's error. It has a line for each edge of the cycle in the wait-for graph:

Session 2 waits for row (0,1) of account, where (id)=(1), which session 1 has locked.
Session 1 waits for row (0,2) of account, where (id)=(2), which session 2 has locked.
"""

from minidb.features.activity.locks import Lock, Tables, session_numbers, sessions_of
from minidb.kernel.session.database import Database
from minidb.kernel.transactions.locks import Locks
from minidb.kernel.types.batch import RowBatch
from minidb.kernel.types.identifiers import TID


def describe_cycle(database: Database, cycle: list[Locks]) -> str:
    """The first transaction of the cycle is the one that fails. Only the administrator is shown the keys of rows."""
    numbers, tables = session_numbers(database), Tables(database)
    failing = [session for session in sessions_of(database) if session.number == numbers.get(cycle[0])]
    shows_keys = any(not session.settings.role_oid for session in failing)
    lines = []
    for waiter, holder in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        session, other = numbers.get(waiter, 0), numbers.get(holder, 0)
        lock = tables.awaited_lock(session, waiter)
        if lock is None or lock.kind == "transactionid":
            lines.append(f"Session {session} waits for a unique key, which session {other} is adding or removing.")
        else:
            lines.append(f"Session {session} waits for {_subject(lock, shows_keys)}, which session {other} has locked.")
    return "\n".join(lines)


def _subject(lock: Lock, shows_keys: bool) -> str:
    table = lock.table
    if table is None:
        return "an object of the catalog"
    if lock.tuple_id is None:
        return f"table {table.name}"
    row = f"row {TID.format(lock.tuple_id)} of {table.name}"
    place = table.heap.find(lock.tuple_id)
    if not (shows_keys and table.primary_key and place):
        return row
    page, position = place
    values = RowBatch([page.read_one(position)], [column.type for column in table.columns])
    return f"{row}, where {table.describe_key(table.primary_key, values)}"
