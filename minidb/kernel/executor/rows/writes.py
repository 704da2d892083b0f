"""The row operators that change a table: LockRows, Insert, Update and Delete.

A version of a row is never changed in place, because older snapshots must still see it. So DELETE only marks a
version as deleted, and UPDATE is a DELETE of the old version followed by an INSERT of the new one. Before either,
LockRows locks the old version, so that two transactions cannot both replace it.

    UPDATE account SET balance = balance + 10 WHERE id = 7

    Index Scan   (7, 100)  at tuple id 41
    Project      (7, 110, 41)                the new values, and then the tuple id of the old version
    LockRows     (7, 110, 41)                waits here if another transaction has locked version 41
    Update       marks version 41 as deleted, stores (7, 110) as version 42, and adds 42 to every index

Each write yields the rows that it wrote, for RETURNING and for the row count. If a write fails half way, it leaves
its changes where they are, and the rollback removes them.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.catalog.table import RowConstraint, Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import constraint_violation, not_null_violation, unique_violation
from minidb.kernel.executor.lock_rows import LockedTable, wait_for_row_lock
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows.expressions import RowFunction
from minidb.kernel.executor.rows.operators import RowOperator
from minidb.kernel.executor.rows.scans import with_tuple_id
from minidb.kernel.executor.writing import finish_write, start_write
from minidb.kernel.storage.page import GONE
from minidb.kernel.storage.row_locks import link_versions, lock_row
from minidb.kernel.transactions.locks import RowLock
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.batch import Row


@frozen(eq=False)
class LockRows(RowOperator):
    """Lock each row before passing it on. This is FOR UPDATE, and it is also under every UPDATE and DELETE.

    While it waits for a lock, the other transaction may replace the row. At READ COMMITTED, the lock then goes to the
    newest version. That version may no longer pass the WHERE, and values computed from the old one are out of date.
    So the plan below runs once more, on just the newest version. This is the recheck. PostgreSQL calls it EvalPlanQual.
    """

    child: RowOperator
    tuple_id: RowFunction
    locked: LockedTable
    """The table, the lock mode, and what to do if the row is locked already."""

    def rows(self, context: Context) -> Iterator[Row]:
        if context.settings.transaction_read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot lock rows in a read-only transaction")
        for row in self.child.rows(context):
            found = self.tuple_id(row, context)
            newest = wait_for_row_lock(lock_row, self.locked, found, context)  # it calls `lock_row` until that succeeds
            if newest == found:
                yield row
            elif newest == GONE:  # it was deleted, or SKIP LOCKED passed over it
                context.lost.add(self)
            else:
                yield from self.child.rows(context.rechecking(self.locked.row_mark, newest))


@frozen(eq=False)
class Write(RowOperator):
    """What the three writes share. An input row starts with a value for each column of the table."""

    child: RowOperator
    table: Table
    checks: tuple[tuple[RowConstraint, RowFunction], ...]

    def store(self, row: Row, transaction: Transaction, context: Context) -> int:
        """Check a new version against NOT NULL and CHECK, put it in the heap, and return its tuple id."""
        for position in self.table.not_null_positions:
            if row[position] is None:
                raise not_null_violation(self.table, self.table.columns[position], row, context)
        for check, condition in self.checks:
            if condition(row, context) is False:  # unlike WHERE, a CHECK lets NULL pass
                raise constraint_violation(self.table, check, row, context)
        return self.table.insert_one(row, transaction)

    def add_to_indexes(
        self, row: Row, tuple_id: int, transaction: Transaction, context: Context, check_unique: bool = True
    ) -> None:
        """Every version needs an entry in every index. A unique index checks the key as it adds the entry."""
        for index in self.table.indexes:
            is_duplicate = index.add_one(row, tuple_id, transaction, check_unique)
            if is_duplicate:
                raise unique_violation(self.table, index, row, context)


@frozen(eq=False)
class Insert(Write):
    def rows(self, context: Context) -> Iterator[Row]:
        transaction = start_write(self.table, context)
        width = len(self.table.columns)
        new_ids = []
        for row in list(self.child.rows(context)):
            new_id = self.store(row[:width], transaction, context)
            self.add_to_indexes(row[:width], new_id, transaction, context)
            new_ids.append(new_id)
            yield with_tuple_id(row, new_id)
        finish_write(self.table, [], new_ids, context)


@frozen(eq=False)
class Delete(Write):
    """The tuple id of the locked version follows the table's columns. VACUUM removes the index entries later."""

    def rows(self, context: Context) -> Iterator[Row]:
        transaction = start_write(self.table, context)
        width = len(self.table.columns)
        old_ids = []
        for row in self.child.rows(context):
            old_id = row[width]
            self.table.heap.delete_one(old_id, transaction)
            old_ids.append(old_id)
            yield with_tuple_id(row, old_id)
        finish_write(self.table, old_ids, [], context)


@frozen(eq=False)
class Update(Write):
    """The tuple id of the locked old version follows the new values.

    All the old versions are deleted before any new one is added. Otherwise `SET id = id + 1` would fail, because the
    new version of row 1 would have the same key as the old version of row 2.
    """

    key_positions: tuple[int, ...]
    """The columns that are part of some unique index, and that the statement may change."""

    def rows(self, context: Context) -> Iterator[Row]:
        transaction = start_write(self.table, context)
        heap = self.table.heap
        width = len(self.table.columns)
        rows = list(self.child.rows(context))
        old_ids = [row[width] for row in rows]

        some_key_changed = False
        for row, old_id in zip(rows, old_ids, strict=True):
            if self.key_positions and self._key_changed(heap.read_one(old_id), row):
                # A foreign key may refer to the old key, so take the stronger lock, which waits for its holders.
                transaction.wait_for_locks(lock_row, heap, old_id, RowLock.UPDATE, transaction)
                some_key_changed = True
            heap.delete_one(old_id, transaction)

        new_ids = []
        for row, old_id in zip(rows, old_ids, strict=True):
            new_id = self.store(row[:width], transaction, context)
            link_versions(heap, old_id, new_id, transaction)
            # The old keys were unique. If none of them has changed, the new ones are too.
            self.add_to_indexes(row[:width], new_id, transaction, context, check_unique=some_key_changed)
            new_ids.append(new_id)
            yield with_tuple_id(row, new_id)
        finish_write(self.table, old_ids, new_ids, context)

    def _key_changed(self, old_row: Row, new_row: Row) -> bool:
        """As in PostgreSQL, 1.0 to 1.00 is a change and NaN to NaN is not, so `!=` on the values would not do."""
        return any(repr(old_row[position]) != repr(new_row[position]) for position in self.key_positions)
