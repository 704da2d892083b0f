"""Which locks a statement takes. A resource is a table, `(oid,)`, or one value of its primary key, `(oid, 7)`.

    SELECT ... WHERE id = 7        S on the key 7, whether or not a row has it, so that nobody can insert a phantom
    any other SELECT               S on the table
    UPDATE or DELETE               the same, with X in place of S
    each row that is written       X on its old key and on its new key

Only a primary key of one integer column is used in this way. Any other table is always locked as a whole.

The transaction stays at READ COMMITTED, where each statement reads the latest committed rows. It is the locks that keep
those rows the same until it ends. So the result is serializable if all the transactions have the setting on.

Two kinds of reading are not covered. Constraints and ON CONFLICT look for keys without these locks, and a STABLE
function reads under the snapshot of its caller, which may be older than its locks.
"""

from collections.abc import Hashable, Sequence

from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import AFTER_STATEMENT, Change
from minidb.kernel.expressions.nodes import Cast, Constant, Placeholder
from minidb.kernel.planner.access import TableRead, comparisons
from minidb.kernel.planner.physical import BEFORE_READING
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.transactions import StaleError
from minidb.kernel.types.batch import ONE_ROW
from minidb.kernel.types.integers import IntegerType

from .manager import Mode, Resource
from .waiting import Locker

add_setting("enable_two_phase_locking", False, SWITCH, "READ COMMITTED locks what it reads, and so is serializable.")

MOST_KEYS = 100
"""In place of more keys than this, the whole table is locked. That is called lock escalation."""


def lock_reads(reads: list[TableRead], context: Context) -> None:
    """Lock all that a statement will read, before it reads anything."""
    locker = _locker(context)
    if locker is None:
        return
    taken_before = len(locker.granted)
    for read in reads:
        table = read.scan.table
        locker.transaction.lock_table(table.oid, TableLockMode.SHARE)  # the kernel's lock, which keeps DDL out
        mode = Mode.X if read.scan.row_mark else Mode.S  # a scan has a row mark if its rows are to be changed
        for resource in _resources(table, _keys_searched(read, context)):
            locker.lock(resource, mode)

    # The snapshot was taken before the locks. If somebody has committed in between, it may show rows that are out of
    # date. The session then runs the statement again with a new snapshot, and this time the locks are there already.
    if len(locker.granted) > taken_before and locker.transaction.manager.commits > context.snapshot.commits:
        raise StaleError


def lock_writes(changes: list[Change], context: Context) -> None:
    """Lock the keys that a statement has written. It is not too late, since nobody sees the rows until the commit."""
    locker = _locker(context)
    if locker is None:
        return
    for table, old, new in changes:
        position = _key_position(table)
        for ids in old, new:
            if ids is not None:
                keys = None if position is None else table.heap.page_table.rows(ids).column(position).to_list()
                for resource in _resources(table, keys):
                    locker.lock(resource, Mode.X)


def _locker(context: Context) -> Locker | None:
    """Above READ COMMITTED a transaction keeps its first snapshot, so locks would be no use to it."""
    transaction = context.transaction
    if transaction and context.settings["enable_two_phase_locking"] and not transaction.transaction_snapshot:
        return Locker.of(transaction)
    return None


def _resources(table: Table, keys: Sequence[Hashable] | None) -> list[Resource]:
    if keys is None or len(keys) > MOST_KEYS:
        return [(table.oid,)]
    return [(table.oid, key) for key in keys]


def _key_position(table: Table) -> int | None:
    """Return the position of the table's primary key, if that is one integer column."""
    positions = table.primary_key.positions if table.primary_key else ()
    if len(positions) == 1 and isinstance(table.columns[positions[0]].type, IntegerType):
        return positions[0]
    return None


def _keys_searched(read: TableRead, context: Context) -> list[Hashable] | None:
    """Return the keys of a condition such as `id = 7` or `id IN (7, 8)`, or None if the scan may need any row."""
    position = _key_position(read.scan.table)
    if position is None:
        return None
    for _, column, operator, values in comparisons(read.scan, read.conditions):
        is_known = all(isinstance(node, Constant | Placeholder | Cast) for value in values for node in value.walk())
        if column == read.scan.columns[position] and operator in ("=", "in") and is_known:
            return [value.evaluate(ONE_ROW, context).to_list()[0] for value in values]
    return None


BEFORE_READING.append(lock_reads)
AFTER_STATEMENT.append(lock_writes)
