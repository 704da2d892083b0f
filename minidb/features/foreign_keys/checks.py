"""The foreign key check: finding the parents of some child rows, or the children of some parent rows.

Both directions are a lookup of a whole batch of keys in an index. The parent always has a unique index on the key.
A child that has no index on its columns gets a temporary one, so that the table is read once and not once for each key.

The lookup does not use the statement's snapshot, but sees all that has been committed. Otherwise one transaction
could delete a parent while another adds a child, and neither would notice.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minidb.features.characters import CHAR
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.serializable.validation import note_whole_table
from minidb.kernel.catalog.index import Index, IndexKey, empty_index, first_values, has_null
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import Violation
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Cast, InputColumn
from minidb.kernel.expressions.registry import find_cast
from minidb.kernel.storage.row_locks import check_seen, lock_rows
from minidb.kernel.transactions.locks import RowLock, TableLockMode
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import concurrent_update
from minidb.kernel.types.base import Array, Category, Column, SqlType, concatenate
from minidb.kernel.types.batch import Batch, Columns, in_session
from minidb.kernel.types.collation import C
from minidb.kernel.types.integers import IntegerType


class Finder:
    """Finds a table's live rows by some of their columns, which are compared in the types and collations of `like`."""

    def __init__(self, table: Table, positions: tuple[int, ...], like: Sequence[TableColumn], context: Context) -> None:
        assert context.transaction is not None
        self._table, self._positions, self._context, self._transaction = table, positions, context, context.transaction
        own_types, types = [table.columns[position].type for position in positions], [item.type for item in like]
        self._keys = tuple(
            IndexKey(position, C if item.collation.is_deterministic else item.collation)
            for position, item in zip(positions, like, strict=True)
        )
        wanted = _equalities(self._keys)
        usable = [index for index in table.indexes if index.is_plain and index.serves("=")]
        usable = usable if all(map(_compare_alike, own_types, types)) else []
        self._index = next((index for index in usable if _equalities(index.keys[: len(positions)]) == wanted), None)
        self._types = own_types if self._index else types
        self._made_at: int | None = None

    def find(self, columns: Sequence[Column], mode: RowLock = RowLock.KEY_SHARE) -> tuple[Array, Array]:
        """Lock the rows that have these keys. For each match, return the position of its key, and its tuple id.

        A key that is locked stays until this transaction ends. A transaction that wants to remove it has to wait, and
        then finds the new children.
        """
        heap, transaction = self._table.heap, self._transaction
        transaction.lock_table(self._table.oid, TableLockMode.SHARE)

        def attempt() -> tuple[Array, Array]:
            with heap.latch:
                while True:
                    rows, ids = self.visible(columns, transaction.current_state()[0])
                    if (lock_rows(heap, ids, mode, transaction) == ids).all():  # if not, a commit came in between
                        return rows, ids

        return transaction.wait_for_locks(attempt)

    def visible(self, columns: Sequence[Column], snapshot: Snapshot) -> tuple[Array, Array]:
        heap = self._table.heap
        if self._index is None or self._made_at not in (None, heap.change_count):
            self._index, self._made_at = self._make_index(), heap.change_count
        probes = dict(zip(self._positions, self._as_keys(columns), strict=True))
        rows, ids = self._index.lookup([probes[position] for position in self._leading(self._index)])
        seen = heap.page_table.visible(ids, snapshot)
        return rows[seen], ids[seen]

    def _as_keys(self, columns: Sequence[Column]) -> list[Column]:
        return [_converted(*pair, self._context) for pair in zip(columns, self._types, strict=True)]

    def _leading(self, index: Index) -> list[int]:
        return [key.position for key in index.keys[: len(self._positions)]]

    def _make_index(self) -> Index:
        """Build a temporary index. It is used only until the heap next changes, so VACUUM need not know of it."""
        heap = self._table.heap
        index = empty_index("", self._keys, self._types, heap)
        with heap.latch:
            heap.indexes.discard(index)
            if len(ids := heap.every_version()):
                index.add(self._as_keys(index.key_columns(heap.page_table.rows(ids))), ids, None)
        return index


class ForeignKeyCheck(NamedTuple):
    """A foreign key with both of its tables. Keys are compared in the parent's types and collations."""

    key: ForeignKey
    child: Table
    parent: Table
    children: Finder
    parents: Finder
    context: Context

    @classmethod
    def of(cls, child: Table, key: ForeignKey, context: Context) -> "ForeignKeyCheck":
        assert context.names is not None
        parent = child if key.parent_oid == child.oid else context.names.by_oid(key.parent_oid)
        assert isinstance(parent, Table)
        like = [parent.columns[position] for position in key.parent_columns]
        finders = Finder(child, key.columns, like, context), Finder(parent, key.parent_columns, like, context)
        return cls(key, child, parent, *finders, context)

    def parent_key(self, rows: Batch) -> list[Column]:
        return [rows.column(position) for position in self.key.parent_columns]

    def first_orphan(self, rows: Batch) -> Violation | None:
        """Find the first child row that has no parent. A key with a NULL in it needs no parent."""
        columns = [rows.column(position) for position in self.key.columns]
        partly_null = has_null(columns)
        excused = np.all([column.null_mask() for column in columns], axis=0) if self.key.match_full else partly_null
        orphans = ~excused
        orphans[self._with_parents(columns)] = False
        if not orphans.any():
            return None
        row = int(orphans.argmax())
        key = self._describe(self.child, self.key.columns, rows[row:])
        detail = f'Key {key} is not present in table "{self.parent.name}".'
        if partly_null[row]:
            detail = "MATCH FULL does not allow mixing of null and nonnull key values."
        message = f'insert or update on table "{self.child.name}" violates foreign key constraint "{self.key.name}"'
        return row, self._violation(message, detail)

    def first_referenced(self, rows: Batch, unless_replaced: bool) -> Violation | None:
        """Find the first old parent row that still has a child.

        With `unless_replaced`, a key does not count if another row of the parent table has it now.
        """
        columns = self.parent_key(rows)
        referenced = np.zeros(len(rows), bool)
        referenced[self.children.find(columns)[0]] = True
        if unless_replaced and referenced.any():
            referenced[self.parents.find(columns)[0]] = False
        if not referenced.any():
            return None
        row = int(referenced.argmax())
        key, child = self._describe(self.parent, self.key.parent_columns, rows[row:]), f'table "{self.child.name}"'
        message = f'update or delete on table "{self.parent.name}" violates foreign key constraint "{self.key.name}"'
        detail = f"Key {key} is still referenced from {child}."
        return row, self._violation(f"{message} on {child}", detail)

    def _violation(self, message: str, detail: str) -> SqlError:
        """The client may go on from a savepoint, with what it has learnt. So the failed check counts as a read."""
        note_whole_table(self.parent, self.context)
        note_whole_table(self.child, self.context)
        violated = self.child.violating(self.key.name)
        return SqlError(SqlState.FOREIGN_KEY_VIOLATION, message, detail=detail, violated=violated)

    def children_to_change(self, parents: Batch, mode: RowLock) -> tuple[Array, Array]:
        assert self.context.transaction is not None
        rows, ids = self.children.find(self.parent_key(parents), mode)
        check_seen(self.child.heap, ids, self.context.transaction)
        return rows, ids

    def _with_parents(self, columns: Sequence[Column]) -> Array:
        """Return the positions of the keys that have a parent.

        Above READ COMMITTED, the transaction's snapshot must see the parent, and the parent must also still be there.
        """
        transaction, (rows, _) = self.context.transaction, self.parents.find(columns)
        if transaction and transaction.transaction_snapshot:
            seen, _ = self.parents.visible(columns, transaction.with_own_writes(transaction.transaction_snapshot))
            if not np.isin(seen, rows).all():
                raise concurrent_update()
            return seen
        return rows

    def _describe(self, table: Table, positions: tuple[int, ...], rows: Batch) -> str:
        row = in_session(rows[:1], self.context.settings)
        names = ", ".join(table.columns[position].name for position in positions)
        return f"({names})=({', '.join(first_values([row.column(position) for position in positions]))})"


def _equalities(keys: Sequence[IndexKey]) -> set[tuple[int, str | None]]:
    return {(position, collation.equality) for position, collation in keys}


def _compare_alike(one: SqlType, other: SqlType) -> bool:
    """Whether values that are equal as one type are equal as the other, so that an index on either will do."""
    if one.category is other.category is Category.STRING:
        return CHAR.oid not in (one.oid, other.oid) or one.oid == other.oid
    return one.oid == other.oid or (isinstance(one, IntegerType) and isinstance(other, IntegerType))


def assigned(column: Column, target: SqlType, context: Context) -> Column:
    """Cast the values as an INSERT into a column of type `target` would."""
    route = find_cast(column.type, target)
    assert route is not None
    cast = Cast(target, route.convert, explicit=False, arguments=(InputColumn(column.type, 0, ""),))
    return cast.evaluate(Columns([column], len(column)), context)


def _converted(column: Column, target: SqlType, context: Context) -> Column:
    """Cast keys to another type. A key becomes NULL if that type has no equal value, as for 2**40 as an integer."""
    source, target = column.type.unmodified, target.unmodified
    there, back = find_cast(source, target), find_cast(target, source)
    if source == target or there is None:
        return column
    try:
        result = assigned(column, target, context)
    except SqlError:
        half = len(column) // 2  # halve the column until the values that fail stand alone
        parts = [_converted(part, target, context) for part in (column[:half], column[half:])] if half else []
        return concatenate(parts or [target.column([None])])
    if back is None or back.coercion >= there.coercion:
        return result
    before, after = source.comparable(column, _converted(result, source, context))
    return Column(target, result.values, result.null_mask() | (before != after), result.scale)
