"""pg_locks and pg_stat_activity, and the functions that go with them. They have PostgreSQL's most used columns."""

import time
from typing import Annotated, NamedTuple

from minidb.features.activity.locks import all_locks, blockers_of, sessions_of
from minidb.features.arrays.types import array_of
from minidb.features.dates.clock import to_timestamp
from minidb.features.dates.types import TIMESTAMPTZ
from minidb.features.scalar_functions import Integer, scalar_function_named
from minidb.features.system_types.types import NAME, OID
from minidb.features.system_views import system_view
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import Volatility, session_of
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Access
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.storage.page import SLOT_MASK
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.identifiers import SLOT_BITS, XID
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT

IDLE_STATES = {
    TransactionStatus.IDLE: "idle",
    TransactionStatus.IN_BLOCK: "idle in transaction",
    TransactionStatus.FAILED: "idle in transaction (aborted)",
}

system_view(
    "pg_locks",
    12_073,
    lambda session: all_locks(session.state.database),
    locktype=(TEXT, lambda it: it.kind),
    relation=(OID, lambda it: it.table.oid if it.table else None),
    page=(INTEGER, lambda it: None if it.tuple_id is None else it.tuple_id >> SLOT_BITS),
    tuple=(SMALLINT, lambda it: None if it.tuple_id is None else (it.tuple_id & SLOT_MASK) + 1),
    transactionid=(XID, lambda it: it.transaction_id),
    pid=(INTEGER, lambda it: it.session),
    mode=(TEXT, lambda it: it.mode),
    granted=(BOOLEAN, lambda it: it.is_granted),
)


class Activity(NamedTuple):
    """A session, with the transaction that it had when the view was read."""

    session: Session
    transaction: Transaction | None
    query: str


def _activities(reader: Access) -> list[Activity]:
    """A query may hold values, so a role is shown only its own. The administrator is shown all."""
    role = reader.state.settings.role_oid
    activities = []
    for session in sessions_of(reader.state.database):
        may_see = not role or session is reader.state or session.login_oid == role
        activities.append(
            Activity(session, session.transaction, session.query if may_see else "<insufficient privilege>")
        )
    return activities


def _query_start(activity: Activity) -> int:
    return to_timestamp(time.time() - time.monotonic() + activity.session.interrupts.started)


system_view(
    "pg_stat_activity",
    12_222,
    _activities,
    datname=(NAME, lambda it: it.session.database_name),
    pid=(INTEGER, lambda it: it.session.number),
    usename=(NAME, lambda it: it.session.login_name),
    application_name=(TEXT, lambda it: it.session.settings.application_name),
    xact_start=(TIMESTAMPTZ, lambda it: to_timestamp(it.transaction.start_time) if it.transaction else None),
    query_start=(TIMESTAMPTZ, lambda it: _query_start(it) if it.session.query else None),
    wait_event_type=(TEXT, lambda it: "Lock" if it.session.is_waiting else None),
    state=(TEXT, lambda it: "active" if it.session.work else IDLE_STATES[it.session.status]),
    backend_xid=(XID, lambda it: it.transaction.id if it.transaction else None),
    query=(TEXT, lambda it: it.query.encode(errors="replace").decode().replace("\0", "")),
    backend_type=(TEXT, "client backend"),
)


@scalar_function_named("pg_blocking_pids", volatility=Volatility.LEADER_ONLY)
def blocking_sessions(number: Integer, *, context: Context) -> Annotated[tuple[int, ...], array_of(INTEGER)]:
    sessions = sessions_of(session_of(context).state.database)
    return tuple(blocker for session in sessions if session.number == number for blocker in blockers_of(session))


@scalar_function_named("pg_current_snapshot", "txid_current_snapshot", volatility=Volatility.LEADER_ONLY)
def current_snapshot(*, context: Context) -> str:
    """Return `xmin:xmax:in progress`. As in PostgreSQL, the list leaves out the statement's own transaction."""
    snapshot = context.snapshot
    own = context.transaction.id if context.transaction else None
    others = [str(transaction_id) for transaction_id in snapshot.in_progress if transaction_id != own]
    return f"{snapshot.xmin}:{snapshot.xmax}:{','.join(others)}"
