"""What a write goes through. INSERT, UPDATE, DELETE and COPY all take these steps:

1. Each batch is checked against NOT NULL and CHECK, and goes into the heap.
2. The new versions go into the indexes, all in one sorted insert, which checks UNIQUE. The statement's own scans
   must not see them anyway. Its old versions are dead by now, so `SET id = id + 1` works in any order.
3. Foreign keys act on the children of the keys that went. Those are further writes, for the next round of this
   step. At the end of each round, no key that went in it may have a child.
4. After the last round, every new key must have its parent.

All but the first step read rows back from the heap, where dead versions stay, so only ids need remembering. An error
leaves things half done, for the rollback to undo.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minidb.features.dates.intervals import INTERVAL
from minidb.features.foreign_keys.checks import Reference, assigned
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import first_bad_row, index_rows, raise_first
from minidb.kernel.executor.operator import Context
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.row_locks import lock_rows, replace_rows
from minidb.kernel.transactions.locks import RowLock, TableLockMode
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.column import Array
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.ordered_bytes import ordered_bytes
from minidb.kernel.types.text import CHAR

CHECKED_AT_ONCE = 2**18
_HAVE_SEVERAL_SPELLINGS = (NUMERIC, REAL, DOUBLE, INTERVAL, CHAR)
"""Types with values that are equal but print differently. `numeric(5, 2)` and `char(3)` have none."""


class Change(NamedTuple):
    """Versions that were deleted, or inserted, or for an UPDATE, both in pairs."""

    table: Table
    old: Array | None
    new: Array | None


def start_write(table: Table, context: Context) -> None:
    """Lock the table and its parents, so that nobody can redefine them until this transaction ends."""
    transaction = context.transaction
    assert transaction is not None
    transaction.lock_table(table.oid, TableLockMode.WRITE)
    for key in table.foreign_keys:
        transaction.lock_table(key.parent_oid, TableLockMode.SHARE)
    transaction.check_serializable()


def finish_write(table: Table, old_ids: list[int], new_ids: list[int], context: Context) -> None:
    """Take steps 3 and 4 for the row executor, which has already stored and indexed its rows."""
    assert context.names is not None
    if (old_ids or new_ids) and (table.foreign_keys or context.names.referencing(table)):
        old, new = (np.array(ids) if ids else None for ids in (old_ids, new_ids))
        Writer(table, context).enforce_foreign_keys([Change(table, old, new)])


class Writer:
    """One statement's writes. It is called with batches, and then `finish`ed. Old versions must be locked already."""

    def __init__(self, table: Table, context: Context) -> None:
        assert context.transaction is not None and context.names is not None
        self._table, self._context, self._transaction, self._names = table, context, context.transaction, context.names
        self._unindexed: dict[Index, list[Array]] = {index: [] for index in table.indexes}
        self._changes: list[Change] = []
        self._references: dict[tuple[int, str], Reference] = {}
        self._cascaded: set[tuple[object, ...]] = set()
        start_write(table, context)

    def insert(self, rows: Batch, checked: bool = False) -> Array:
        self._changes.append(Change(self._table, None, new := self._store(rows, checked)))
        return new

    def update(self, old: Array, rows: Batch) -> Array:
        self._replace(self._table, old, new := self._store(rows, replacing=old), rows)
        self._changes.append(Change(self._table, old, new))
        return new

    def delete(self, old: Array) -> Array:
        self._table.heap.delete(old, self._transaction)
        self._changes.append(Change(self._table, old, None))
        return old

    def update_indexes(self, only: Sequence[Index] | None = None) -> None:
        due = {index: batches for index, batches in self._unindexed.items() if only is None or index in only}
        index_rows(self._table, {index: np.concatenate(ids) for index, ids in due.items() if ids}, self._context)
        self._unindexed.update({index: [] for index in due})

    def finish(self) -> None:
        self.update_indexes()
        self.enforce_foreign_keys(self._changes)

    def enforce_foreign_keys(self, changes: list[Change]) -> None:
        if not self._context.settings.check_foreign_keys:
            return
        if not (self._table.foreign_keys or self._names.referencing(self._table)):
            return
        changes, done = _merged(changes), []
        while changes:
            done += changes
            changes = self._cascade(changes)
        for change in _merged(done):
            self._check_parents(change)

    def _cascade(self, changes: list[Change]) -> list[Change]:
        """Run one round of foreign key actions, and return the changes that they make.

        As in PostgreSQL, NO ACTION does not wait for a later round, even if that would have removed the child. If
        the round has just one row, it does not wait for that row's later foreign keys either.
        """
        is_one_row = sum(len(change.old) for change in changes if change.old is not None) == 1
        caused: list[Change] = []
        gone: list[tuple[Reference, Batch]] = []
        for change in changes:
            self._context.check_interrupts()
            for reference in self._references_to(change.table):
                caused += self._act(reference, change, gone)
                if is_one_row:
                    _check_no_children(gone)
                    gone.clear()
        _check_no_children(gone)
        return caused

    def _store(self, rows: Batch, checked: bool = False, replacing: Array | None = None) -> Array:
        if not checked and (fault := first_bad_row(self._table, rows, self._context)):
            if replacing is not None:
                self._table.heap.delete(replacing, self._transaction)
            if fault[0]:  # an earlier row may have a duplicate key, and is then the one to report
                self._store(rows[: fault[0]], checked=True)
            self.update_indexes()
            raise fault[1]
        ids = self._table.heap.insert(self._table.encoded(rows), self._transaction)
        for batches in self._unindexed.values():
            batches.append(ids)
        return ids

    def _replace(self, table: Table, old: Array, new: Array, rows: Batch) -> None:
        """A row whose key changes needs the stronger lock, which waits for those who refer to that key."""
        keys = {key.position for index in table.indexes if index.unique for key in index.keys}
        if keys and len(rekeyed := old[_differ(table.heap.page_table.rows(old), rows, keys)]):
            self._transaction.wait_for_locks(lambda: lock_rows(table.heap, rekeyed, RowLock.UPDATE, self._transaction))
        replace_rows(table.heap, old, new, self._transaction)

    def _references_to(self, parent: Table) -> Iterator[Reference]:
        for child in sorted(self._names.referencing(parent), key=lambda table: table.oid):
            for key in child.foreign_keys:
                if key.parent_oid == parent.oid:
                    if (child.oid, key.name) not in self._references:
                        self._references[child.oid, key.name] = Reference.of(child, key, self._context)
                    yield self._references[child.oid, key.name]

    def _act(self, reference: Reference, change: Change, gone: list[tuple[Reference, Batch]]) -> list[Change]:
        """Do what one foreign key says, and return the change that this makes in its turn."""
        if change.old is None:
            return []
        key, child, page_table = reference.key, reference.child, change.table.heap.page_table
        old, new = page_table.rows(change.old), None if change.new is None else page_table.rows(change.new)
        if new is not None:
            changed = np.flatnonzero(_differ(old, new, key.parent_columns))
            old, new = old[changed], new[changed]
        if not len(old):
            return []
        action = key.on_delete if new is None else key.on_update
        if action in ("no action", "set default"):  # the default may be the very key that went
            gone.append((reference, old))
        if action == "restrict":
            raise_first([reference.first_referenced(old, unless_replaced=False)])
        if action in ("no action", "restrict"):
            return []
        deletes = action == "cascade" and new is None
        parents, ids = reference.children_to_change(old, RowLock.UPDATE if deletes else RowLock.NO_KEY_UPDATE)
        if not len(ids):
            return []
        start_write(child, self._context)
        if deletes:
            child.heap.delete(ids, self._transaction)
            return [Change(child, ids, None)]
        if new is not None:
            self._refuse_circle(reference, old[parents[:1]], new[parents[:1]])
        new_parents = new[parents] if action == "cascade" and new is not None else None
        return [self._repoint(reference, ids, new_parents, to_default=action == "set default")]

    def _repoint(self, reference: Reference, ids: Array, parents: Batch | None, to_default: bool) -> Change:
        """Give children the keys of their new `parents`, or else their defaults, or else NULL."""
        key, child = reference.key, reference.child
        rows = child.heap.page_table.rows(ids)
        columns = rows.columns
        for position, parent_position in zip(key.columns, key.parent_columns, strict=True):
            column = child.columns[position]
            if parents is not None:
                columns[position] = assigned(parents.column(parent_position), column.type, self._context)
            elif to_default:
                columns[position] = column.fallback.evaluate(rows, self._context)
            else:
                columns[position] = column.type.column([None]).repeat(len(rows))
        rows = Columns(columns, len(rows))
        raise_first([first_bad_row(child, rows, self._context)])
        self._replace(child, ids, next_versions := child.heap.insert(child.encoded(rows), self._transaction), rows)
        index_rows(child, dict.fromkeys(child.indexes, next_versions), self._context)
        return Change(child, ids, next_versions)

    def _refuse_circle(self, reference: Reference, old: Batch, new: Batch) -> None:
        """Keys that refer to each other and swap their values would chase each other for ever."""
        step = reference.children, *ordered_bytes(reference.parent_key(old) + reference.parent_key(new)).tolist()
        if step in self._cascaded:
            message = f'foreign key constraint "{reference.key.name}" keeps changing the same rows'
            raise SqlError(SqlState.TRIGGERED_DATA_CHANGE_VIOLATION, message)
        self._cascaded.add(step)

    def _check_parents(self, change: Change) -> None:
        """A key that an earlier statement checked is left alone, so its parent is not even locked."""
        table, page_table, this_command = change.table, change.table.heap.page_table, self._transaction.combined_id
        if change.new is None or not table.foreign_keys:
            return
        references = [Reference.of(table, key, self._context) for key in table.foreign_keys]
        for first in range(0, len(change.new), CHECKED_AT_ONCE):
            self._context.check_interrupts()
            part, faults = slice(first, first + CHECKED_AT_ONCE), []
            rows = page_table.rows(change.new[part])
            stays = page_table.header(Header.XMAX, change.new[part]) != this_command
            for reference in references:
                due = stays
                if change.old is not None:
                    is_recent = page_table.header(Header.XMIN, change.old[part]) == this_command
                    due = stays & (is_recent | _differ(page_table.rows(change.old[part]), rows, reference.key.columns))
                if len(places := np.flatnonzero(due)) and (fault := reference.first_orphan(rows[places])):
                    faults.append((int(places[fault[0]]), fault[1]))
            raise_first(faults)


def _check_no_children(gone: list[tuple[Reference, Batch]]) -> None:
    raise_first(reference.first_referenced(rows, unless_replaced=True) for reference, rows in gone)


def _merged(changes: Iterable[Change]) -> list[Change]:
    """One change for each table and kind."""
    kinds: dict[tuple[Table, bool, bool], list[Change]] = {}
    for change in changes:
        kinds.setdefault((change.table, change.old is None, change.new is None), []).append(change)

    def joined(parts: list[Array | None]) -> Array | None:
        return None if parts[0] is None else np.concatenate([part for part in parts if part is not None])

    return [
        Change(table, joined([each.old for each in alike]), joined([each.new for each in alike]))
        for (table, _, _), alike in kinds.items()
    ]


def _differ(old: Batch, new: Batch, positions: Iterable[int]) -> Array:
    """The rows in which one of these columns has changed. As in PostgreSQL, 1.0 to 1.00 is a change."""
    differ = np.zeros(len(old), bool)
    for position in positions:
        before, after = old.column(position), new.column(position)
        was_null, is_null = before.null_mask(), after.null_mask()
        changed = np.not_equal(*before.type.comparable(before, after))
        if before.type in _HAVE_SEVERAL_SPELLINGS:
            changed |= before.type.format_all(before) != before.type.format_all(after)
        differ |= np.where(was_null | is_null, was_null != is_null, changed)
    return differ
