"""Modify, the batch operator for INSERT, UPDATE and DELETE, and the steps that every write takes.

`rows/writes.py` shows the same work one row at a time. Here it is done for a whole statement, in these steps:

1. The table is locked, so that nobody can redefine it. The hooks in BEFORE_STATEMENT run.
2. Each batch of new rows is checked against NOT NULL and the table's row constraints, and is stored in the heap.
   Old versions are marked as deleted. They stay in the heap for older snapshots.
3. After the last batch, the new versions go into the indexes in one sorted insert, which also checks unique keys.
   The old versions are all deleted by then, so `SET id = id + 1` works whatever the order of the rows.
4. The hooks in AFTER_STATEMENT run. This is where foreign keys are checked.

Steps 3 and 4 read the rows back from the heap, so a statement has to remember only their tuple ids. If a step fails,
its changes stay where they are, and the rollback removes them.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.constraints import first_bad_row, index_rows, with_generated
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.storage.row_locks import lock_rows, replace_rows
from minidb.kernel.transactions.locks import RowLock, TableLockMode
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Rows
from minidb.kernel.types.batch import Batch, Picked


@frozen(eq=False)
class Modify(Operator):
    """Write the rows of its input, and pass them on to be counted or returned. An UPDATE both deletes and inserts.

    An input row starts with the table's columns. If the operator `deletes`, the tuple id of the old version comes next,
    and a LockRows below has locked that version. Keys are checked last, so the operator must be run to its end.
    """

    child: Operator
    table: Table
    deletes: bool
    inserts: bool

    @property
    def verb(self) -> str:
        return "UPDATE" if self.deletes and self.inserts else "DELETE" if self.deletes else "INSERT"

    def writer(self, context: Context) -> "Writer":
        return Writer(self.table, context)

    def batches(self, context: Context) -> Iterator[Batch]:
        writer = self.writer(context)
        width = len(self.table.columns)
        for batch in self.child.batches(context):
            if not self.deletes:
                for _, rows in writer.admit("INSERT", batch):
                    ids = writer.insert(Picked(rows, range(width)))
                    yield with_system_columns(rows, self.table.heap, ids, context)
                continue
            batch = _each_version_once(batch, batch.column(width).values)
            old = batch.column(width).values.copy()
            for part, rows in writer.admit(self.verb, batch, old):
                ids = writer.update(old[part], Picked(rows, range(width))) if self.inserts else writer.delete(old[part])
                yield with_system_columns(rows, self.table.heap, ids, context)
        writer.update_indexes()
        context.at_end(writer.finish)

    def explain(self) -> list[str]:
        return [f"{self.verb.title()} on {self.table.name}"]


def _each_version_once(batch: Batch, ids: Array) -> Batch:
    """The join of an UPDATE ... FROM may find a version twice. If that is in a later batch, LockRows skips it."""
    if (ids[1:] > ids[:-1]).all():
        return batch
    _, first_positions = np.unique(ids, return_index=True)
    return batch[np.sort(first_positions)]


class Change(NamedTuple):
    """The tuple ids of some versions that were deleted or inserted. An UPDATE has both, and they pair up."""

    table: Table
    old: Array | None
    new: Array | None


BEFORE_STATEMENT: list[Callable[[Table, Transaction], None]] = []
"""Extension point: functions that run before a statement writes to a table, and may lock other tables."""
AFTER_STATEMENT: list[Callable[[list[Change], Context], None]] = []
"""Extension point: functions that run when a statement has made all its changes. They may fail it, or write more."""


def start_write(table: Table, context: Context) -> Transaction:
    """Take step 1, and return the transaction that writes."""
    transaction = context.transaction
    assert transaction is not None, "only the leader writes"
    transaction.lock_table(table.oid, TableLockMode.WRITE)
    for hook in BEFORE_STATEMENT:
        hook(table, transaction)
    return transaction


def finish_write(table: Table, old_ids: list[int], new_ids: list[int], context: Context) -> None:
    """Take step 4 for the row executor, which has already stored and indexed its rows."""
    if AFTER_STATEMENT and (old_ids or new_ids):
        change = Change(
            table, np.array(old_ids, np.int64) if old_ids else None, np.array(new_ids, np.int64) if new_ids else None
        )
        for hook in AFTER_STATEMENT:
            hook([change], context)


def own_commands(context: Context) -> set[int]:
    """Return the combined ids under which a statement has updated or deleted rows.

    There may be several, because each statement inside it, such as one of a trigger, moves the command id on.
    """
    commands: set[int] = context.cache.setdefault(own_commands, set())
    return commands


class Writer:
    """The writes of one statement to one table. Give it batches, and then call `finish`."""

    def __init__(self, table: Table, context: Context) -> None:
        self._table = table
        self._context = context
        self.changes: list[Change] = []
        self._unindexed: dict[Index, list[Array]] = {index: [] for index in table.indexes}
        """For each index, the tuple ids of the new versions that it does not have yet."""
        self.transaction = start_write(table, context)

    def admit(self, verb: str, rows: Batch, old: Array | None = None) -> Iterable[tuple[Rows, Batch]]:
        """Extension point: a subclass may change or leave out rows before they are written, as a trigger does.

        It gives them back in parts, each with its place in `rows`. Write each part before you ask for the next.
        """
        if old is not None:
            own_commands(self._context).add(self.transaction.combined_id)
        return [(slice(None), rows if verb == "DELETE" else with_generated(self._table, rows, self._context))]

    def insert(self, rows: Batch, checked: bool = False) -> Array:
        """Store new rows, and return their tuple ids. `checked` says that the caller has found no bad row."""
        if not checked:
            self._check(rows)
        new = self._store(rows)
        self.changes.append(Change(self._table, None, new))
        return new

    def update(self, old: Array, rows: Batch) -> Array:
        """Replace some locked versions with `rows`, and return the tuple ids of the new versions."""
        heap = self._table.heap
        self._check(rows, replacing=old)
        new = self._store(rows)
        # A foreign key may refer to an old key. So a change of key takes the stronger lock, which waits for its users.
        keys = self._table.key_positions
        if keys and len(rekeyed := old[rows_changed(heap.page_table.rows(old), rows, keys)]):
            self.transaction.wait_for_locks(lambda: lock_rows(heap, rekeyed, RowLock.UPDATE, self.transaction))
        replace_rows(heap, old, new, self.transaction)
        self.changes.append(Change(self._table, old, new))
        return new

    def delete(self, old: Array) -> Array:
        """Mark some locked versions as deleted. VACUUM removes them and their index entries later."""
        self._table.heap.delete(old, self.transaction)
        self.changes.append(Change(self._table, old, None))
        return old

    def update_indexes(self, only: Sequence[Index] | None = None) -> None:
        """Take step 3 for the versions that have been stored so far."""
        due = [index for index, ids in self._unindexed.items() if ids and (only is None or index in only)]
        index_rows(self._table, {index: np.concatenate(self._unindexed[index]) for index in due}, self._context)
        for index in due:
            self._unindexed[index].clear()

    def finish(self) -> None:
        self.update_indexes()
        for hook in AFTER_STATEMENT if self.changes else ():
            hook(self.changes, self._context)

    def _store(self, rows: Batch) -> Array:
        ids = self._table.heap.insert(self._table.encoded(rows), self.transaction)
        for unindexed in self._unindexed.values():
            unindexed.append(ids)
        return ids

    def _check(self, rows: Batch, replacing: Array | None = None) -> None:
        """Raise the error that a row-at-a-time executor would meet first, if one of the rows breaks a constraint."""
        violation = first_bad_row(self._table, rows, self._context)
        if violation is None:
            return
        # An earlier row may have a duplicate key. To find out, write the rows that come before the bad one.
        bad_row, error = violation
        if replacing is not None:
            self.delete(replacing)
        if bad_row > 0:
            self._store(rows[:bad_row])
        self.update_indexes()
        raise error


WRITER_FINDERS: list[Callable[[Table, Context, Sequence[str], Collection[str]], Writer | None]] = []
"""Extension point: functions that give a table a subclass of `Writer`. They get the arguments of `open_writer`."""


def open_writer(
    table: Table, context: Context, *verbs: str, assigned: Collection[str] = (), usual: type[Writer] = Writer
) -> Writer:
    """Return the writer for a statement that may INSERT, UPDATE or DELETE. `assigned` are the columns after SET."""
    for find in WRITER_FINDERS:
        if writer := find(table, context, verbs, assigned):
            return writer
    return usual(table, context)


def rows_changed(old: Batch, new: Batch, positions: Iterable[int]) -> Array:
    """Return a mask of the rows that differ in one of these columns. As in PostgreSQL, 1.0 to 1.00 is a change."""
    changed = np.zeros(len(old), bool)
    for position in positions:
        before, after = old.column(position), new.column(position)
        differs = np.not_equal(*before.type.comparable(before, after))
        if not before.type.equal_means_identical:
            differs |= before.type.format_all(before) != before.type.format_all(after)
        was_null, is_null = before.null_mask(), after.null_mask()
        changed |= np.where(was_null | is_null, was_null != is_null, differs)
    return changed
