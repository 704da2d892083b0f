"""What a write goes through. INSERT, UPDATE, DELETE and COPY all take these steps:

1. Each batch is checked against NOT NULL and CHECK, and goes into the heap.
2. The new versions go into the indexes, all in one sorted insert, which checks UNIQUE. The statement's own scans
   must not see them anyway. Its old versions are dead by now, so `SET id = id + 1` works in any order.
3. Foreign keys act on the children of the keys that went. That is another write, which joins a queue.
4. When the queue is empty, every new row must have its parents, and no key that went may have a child.

All but the first step read rows back from the heap, where dead versions stay, so only ids need remembering. An error
leaves things half done, for the transaction's rollback to undo.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState
from minidb.executor.constraints import first_bad_row, index_rows, raise_first
from minidb.executor.operator import Context
from minidb.executor.references import Reference, assigned
from minidb.storage.btree import NO_IDS
from minidb.types.batch import Batch, Columns
from minidb.types.column import Array, Column
from minidb.types.ordered_bytes import ordered_bytes


class Removal(NamedTuple):
    """Versions that were deleted, and for an UPDATE, the one that replaced each."""

    table: Table
    old: Array
    new: Array | None


class Writer:
    """One statement's writes. It is called with batches, and then `finish`ed."""

    def __init__(self, table: Table, context: Context) -> None:
        assert context.transaction is not None and context.names is not None
        self._table, self._context, self._transaction, self._names = table, context, context.transaction, context.names
        self._unindexed: list[Array] = []
        self._inserted: dict[Table, list[Array]] = {}
        self._old: list[Array] = []
        self._new: list[Array] = []
        self._references: dict[tuple[int, str], Reference] = {}
        self._cascaded: set[tuple[object, ...]] = set()

    def write(self, old: Array | None, rows: Batch | None, replacing: Array | slice = slice(None)) -> None:
        """Delete the `old` versions, insert `rows`, or both: then the rows at `replacing` are their successors."""
        if old is not None:
            self._table.heap.delete(old, self._transaction)
            self._old.append(old)
        if rows is not None:
            if fault := first_bad_row(self._table, rows, self._context):
                if fault[0]:  # an earlier row may have a duplicate key, and is then the one to report
                    self._unindexed.append(self._store(self._table, rows[: fault[0]]))
                self.update_indexes()
                raise fault[1]
            self._unindexed.append(ids := self._store(self._table, rows))
            self._new += [] if old is None else [ids[replacing]]

    def update_indexes(self) -> None:
        if self._unindexed:
            index_rows(self._table, np.concatenate(self._unindexed), self._context)
            self._unindexed.clear()

    def finish(self) -> None:
        self.update_indexes()
        queue: deque[Removal] = deque()
        if self._old:
            queue.append(
                Removal(self._table, np.concatenate(self._old), np.concatenate(self._new) if self._new else None)
            )
        gone: list[tuple[Reference, Batch]] = []
        while queue:
            self._context.check_interrupts()
            removal = queue.popleft()
            for reference in self._references_to(removal.table):
                queue += self._act(reference, removal, gone)
        raise_first(reference.first_referenced(rows, unless_replaced=True) for reference, rows in gone)
        for table, batches in self._inserted.items():
            self._check_parents(table, np.concatenate(batches))

    def _store(self, table: Table, rows: Batch) -> Array:
        ids = table.heap.insert(rows, self._transaction)
        if table.foreign_keys:
            self._inserted.setdefault(table, []).append(ids)
        return ids

    def _references_to(self, parent: Table) -> Iterator[Reference]:
        for child in sorted(self._names.referencing(parent), key=lambda table: table.oid):
            for key in child.foreign_keys:
                if key.parent_oid == parent.oid:
                    if (child.oid, key.name) not in self._references:
                        self._references[child.oid, key.name] = Reference.of(child, key, self._context)
                    yield self._references[child.oid, key.name]

    def _act(self, reference: Reference, removal: Removal, gone: list[tuple[Reference, Batch]]) -> list[Removal]:
        """Do what one foreign key says, and return the removal that this makes in its turn."""
        key, child, directory = reference.key, reference.child, removal.table.heap.directory
        old, new = directory.rows(removal.old), None if removal.new is None else directory.rows(removal.new)
        if new is not None:
            changed = np.flatnonzero(_differ(reference.parent_key(old), reference.parent_key(new)))
            old, new = old[changed], new[changed]
        if not len(old):
            return []
        action = key.on_delete if new is None else key.on_update
        if action in ("no action", "set default"):  # the default may be the very key that went
            gone.append((reference, old))
        if action == "restrict":
            raise_first([reference.first_referenced(old, unless_replaced=False)])
        parents, ids = (
            (NO_IDS, NO_IDS)
            if action in ("no action", "restrict")
            else reference.children.find(reference.parent_key(old))
        )
        if not len(ids):
            return []
        child.heap.delete(ids, self._transaction)
        if action == "cascade" and new is None:
            return [Removal(child, ids, None)]
        rows = child.heap.directory.rows(ids)
        columns = rows.columns
        for position, parent_position in zip(key.columns, key.parent_columns, strict=True):
            column = child.columns[position]
            if action == "cascade" and new is not None:
                columns[position] = assigned(new.column(parent_position)[parents], column.type, self._context)
            elif action == "set default":
                columns[position] = column.fallback.evaluate(rows, self._context)
            else:
                columns[position] = column.type.column([None]).repeat(len(rows))
        if new is not None:
            self._refuse_circle(reference, old[parents[:1]], new[parents[:1]])
        rows = Columns(columns, len(rows))
        raise_first([first_bad_row(child, rows, self._context)])
        index_rows(child, successors := self._store(child, rows), self._context)
        return [Removal(child, ids, successors)]

    def _refuse_circle(self, reference: Reference, old: Batch, new: Batch) -> None:
        """Keys that refer to each other and swap their values would chase each other for ever."""
        step = reference.children, *ordered_bytes(reference.parent_key(old) + reference.parent_key(new)).tolist()
        if step in self._cascaded:
            message = f'foreign key constraint "{reference.key.name}" keeps changing the same rows'
            raise SqlError(SqlState.TRIGGERED_DATA_CHANGE_VIOLATION, message)
        self._cascaded.add(step)

    def _check_parents(self, table: Table, ids: Array) -> None:
        references = [Reference.of(table, key, self._context) for key in table.foreign_keys]
        for rows in table.heap.fetch(ids, self._context.snapshot.with_own_writes)[1].split(2**18):
            self._context.check_interrupts()
            raise_first(reference.first_orphan(rows) for reference in references)


def _differ(old: list[Column], new: list[Column]) -> Array:
    return np.asarray(ordered_bytes(old) != ordered_bytes(new))
