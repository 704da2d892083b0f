"""INSERT ... ON CONFLICT: look each proposed row up in the unique indexes first, and skip it or update what is there.

SQL defines it a row at a time, so a row can conflict with an earlier one of its own batch. Rows with different keys
cannot affect each other, though, and those are handled together, unless the update itself may change a key.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index, has_null
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import first_bad_row, raise_first
from minidb.kernel.executor.filter import passing
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import Writer
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.row_locks import check_seen, lock_rows
from minidb.kernel.transactions.locks import RowLock
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.column import Array
from minidb.kernel.types.ordered_bytes import ordered_bytes

_NONE = -1


@frozen(eq=False)
class OnConflict:
    arbiters: tuple[Index, ...]
    new_row: tuple[Expression, ...] | None = None
    """None for DO NOTHING. Like the condition, these read the existing row's columns and then the excluded row's."""
    condition: Expression | None = None

    def write(self, table: Table, rows: Batch, writer: Writer, context: Context) -> Iterator[tuple[Array, Array]]:
        """Yield the positions of proposed rows that led to a write, and the versions that were written for them."""
        transaction = context.transaction
        assert transaction is not None
        transaction.note_read(table.oid)
        raise_first([first_bad_row(table, rows, context)])
        for run in [np.arange(len(rows))] if self.new_row is None else self._runs(rows):
            context.check_interrupts()
            existing, written = transaction.wait_for_locks(partial(self._settle, table, rows[run], writer, transaction))
            if self.new_row is not None and len(hit := np.flatnonzero(existing != _NONE)):
                wanted, updated = self._updates(table, existing[hit], rows[run[hit]], context)
                if len(wanted):
                    written[hit[wanted]] = new = writer.update(existing[hit[wanted]], updated)
                    lock_rows(table.heap, new, RowLock.NO_KEY_UPDATE, transaction)  # so xmax tells it from an insert
            writer.update_indexes()
            if len(done := np.flatnonzero(written != _NONE)):
                yield run[done], written[done]

    def _settle(self, table: Table, rows: Batch, writer: Writer, transaction: Transaction) -> tuple[Array, Array]:
        """For each row, the id of the live version that has its key, and if there is none, the id of a new one.

        All under the latch, so that nobody takes a key between the look and the insert.
        """
        heap, existing, inserted = table.heap, np.full(len(rows), _NONE), np.full(len(rows), _NONE)
        with heap.latch:
            for index in self.arbiters:
                probes, ids = index.lookup(index.key_columns(rows))
                alive = heap.alive(ids, transaction)
                existing[probes[alive]] = ids[alive]
            found, fresh = existing[existing != _NONE], np.flatnonzero(existing == _NONE)
            check_seen(heap, found, transaction)
            if self.new_row is not None:
                lock_rows(heap, found, RowLock.NO_KEY_UPDATE, transaction)
            elif len(fresh):
                fresh = fresh[self._without_repeats(rows[fresh])]
            if len(fresh):
                inserted[fresh] = writer.insert(rows[fresh], checked=True)
                writer.update_indexes(self.arbiters)
        return existing, inserted

    def _updates(self, table: Table, ids: Array, excluded: Batch, context: Context) -> tuple[Array, Batch]:
        """Which of the existing rows pass the condition, and what those become."""
        assert context.transaction is not None
        is_own = table.heap.page_table.header(Header.XMIN, ids) == context.transaction.combined_id
        if is_own.any() or len(np.unique(ids)) < len(ids):
            raise SqlError(
                SqlState.CARDINALITY_VIOLATION,
                "ON CONFLICT DO UPDATE command cannot affect row a second time",
                hint="Ensure that no rows proposed for insertion within the same command have duplicate "
                "constrained values.",
            )
        both: Batch = Beside(table.heap.page_table.rows(ids), excluded)
        wanted = passing(both, [self.condition] if self.condition else [], context)[0]
        both = both[wanted]
        values = [value.evaluate(both, context) for value in self.new_row or () if len(both)]
        return np.arange(len(ids))[wanted], Columns(values, len(both))

    def _keys(self, rows: Batch) -> list[list[tuple[int, bytes]]]:
        """Each row's keys, with the number of their index. One with a NULL conflicts with nothing."""
        keys: list[list[tuple[int, bytes]]] = [[] for _ in range(len(rows))]
        for number, index in enumerate(self.arbiters):
            strings = ordered_bytes(columns := index.collated(index.key_columns(rows))).tolist()
            for row in np.flatnonzero(~has_null(columns)).tolist():
                keys[row].append((number, strings[row]))
        return keys

    def _without_repeats(self, rows: Batch) -> list[int]:
        """The rows that share no key with one that was kept before them."""
        kept, seen = [], set[tuple[int, bytes]]()
        for row, keys in enumerate(self._keys(rows)):
            if seen.isdisjoint(keys):
                kept.append(row)
                seen.update(keys)
        return kept

    def _may_change_keys(self) -> bool:
        """`SET k = excluded.k` is no change if there is one arbiter, since that is the key that the rows share."""
        assert self.new_row is not None
        for key in (key for index in self.arbiters for key in index.keys):
            unchanged = [key.position]
            if len(self.arbiters) == 1:
                unchanged.append(len(self.new_row) + key.position)
            value = self.new_row[key.position]
            if not isinstance(value, InputColumn) or value.index not in unchanged:
                return True
        return False

    def _runs(self, rows: Batch) -> list[Array]:
        """The positions of the rows, cut wherever a key comes again."""
        if self._may_change_keys():
            return np.split(np.arange(len(rows)), len(rows) or 1)
        cuts, seen = [], set[tuple[int, bytes]]()
        for row, keys in enumerate(self._keys(rows)):
            if not seen.isdisjoint(keys):
                cuts.append(row)
                seen.clear()
            seen.update(keys)
        return np.split(np.arange(len(rows)), cuts)
