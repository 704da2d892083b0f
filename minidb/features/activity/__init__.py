"""Activity: what the sessions are doing, which locks they hold, and who waits for whom.

    SELECT pid, locktype, relation::regclass, page, tuple, mode, granted FROM pg_locks;

     pid | locktype | relation | page | tuple |      mode      | granted
       1 | tuple    | account  |    0 |     1 | ForNoKeyUpdate | t
       2 | tuple    | account  |    0 |     1 | ForNoKeyUpdate | f

locks.py      Lists the locks of every session.
deadlocks.py  Describes the cycle of a deadlock, for its error.
views.py      pg_locks, pg_stat_activity, pg_blocking_pids and pg_current_snapshot.

The feature only reads what the kernel keeps anyway. It uses `system_view`, `AT_START` and `describe_deadlock`.
"""

from functools import partial
from weakref import proxy

from minidb.kernel.session.database import AT_START, Database
from minidb.kernel.transactions.locks import Locks

NEEDS = ("arrays", "dates", "scalar_functions", "system_types", "system_views")
ON_DEMAND = True


def _describe_deadlock(database: Database, cycle: list[Locks]) -> str:
    from minidb.features.activity.deadlocks import describe_cycle  # few programs ever meet a deadlock

    return describe_cycle(database, cycle)


def _install(database: Database) -> None:
    database.transactions.describe_deadlock = partial(_describe_deadlock, proxy(database))


AT_START.append(_install)
