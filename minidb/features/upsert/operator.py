"""Upsert: look each proposed row up in the arbiters, and then insert it, skip it, or update the row that has its key.

SQL defines this one row at a time, so a row can conflict with an earlier row of the same statement. But rows with
different keys cannot affect each other, and so the operator handles a whole *run* of such rows together. A run ends
before a key that it already has, and after a row whose update changes a key.

    proposed keys   1  2  3 | 2  4 | 5  6       2 comes again, and the update of 4 gives that row the key 5
"""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
from attrs import frozen

from minidb.features.serializable.validation import note_keys
from minidb.kernel.catalog.index import Index, has_null
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.constraints import first_bad_row, raise_first
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.executor.writing import Writer, open_writer
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.page import Header
from minidb.kernel.storage.row_locks import check_seen, lock_rows
from minidb.kernel.transactions.locks import RowLock
from minidb.kernel.transactions.snapshots import COMMAND_BITS
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.keys import ordered_bytes

NO_TUPLE = -1
Key = tuple[int, bytes]
"""The number of an arbiter, and a normalized key in it."""


@frozen(eq=False)
class Upsert(Operator):
    child: Operator
    table: Table
    arbiters: tuple[Index, ...]
    new_row: tuple[Expression, ...] | None
    """None for DO NOTHING. Like the conditions, it reads the existing row's columns and then the excluded row's."""
    conditions: tuple[Expression, ...]
    assigned: frozenset[str] = frozenset()
    """The columns after DO UPDATE SET."""

    @property
    def verbs(self) -> tuple[str, ...]:
        return ("INSERT",) if self.new_row is None else ("INSERT", "UPDATE")

    def batches(self, context: Context) -> Iterator[Batch]:
        """Yield the rows that were inserted or updated, as Modify does."""
        writer, heap = open_writer(self.table, context, *self.verbs, assigned=self.assigned), self.table.heap
        admitted = (rows for batch in self.child.batches(context) for _, rows in writer.admit("INSERT", batch))
        for batch in admitted:
            for index in self.arbiters:
                note_keys(self.table, index, index.key_columns(batch), context)
            raise_first([first_bad_row(self.table, batch, context)])
            for run in [batch] if self.new_row is None else self._cut_at_repeated_keys(batch):
                for ids in self._write_run(run, writer, context):
                    yield with_system_columns(heap.page_table.rows(ids), heap, ids, context)
        writer.update_indexes()
        context.at_end(writer.finish)

    def explain(self) -> list[str]:
        lines = [f"Insert on {self.table.name}"]
        lines.append(f"Conflict Resolution: {'NOTHING' if self.new_row is None else 'UPDATE'}")
        if self.arbiters:
            lines.append(f"Conflict Arbiter Indexes: {', '.join(index.name for index in self.arbiters)}")
        return lines

    def _write_run(self, rows: Batch, writer: Writer, context: Context) -> Iterator[Array]:
        """Yield the tuple ids of the new versions. It takes several steps only if some updates change keys."""
        start, step = 0, len(rows)
        while start < len(rows):
            check_interrupts()
            part = rows[start : start + step]
            existing, written = writer.transaction.wait_for_locks(partial(self._find_or_insert, part, writer, context))
            conflicts = np.flatnonzero(existing != NO_TUPLE)
            if self.new_row is not None and len(conflicts):
                written[conflicts] = self._update(existing[conflicts], part[conflicts], writer, context)
            writer.update_indexes()
            if len(ids := written[written != NO_TUPLE]):
                yield ids
            start += len(existing)
            # To look at all the remaining rows after each change of key would be quadratic. So the step adapts.
            step = 2 * step if len(existing) == len(part) else len(existing)

    def _find_or_insert(self, rows: Batch, writer: Writer, context: Context) -> tuple[Array, Array]:
        """Return the tuple id of the live version that has each row's key, and else that of a newly inserted version.

        The arrays may cover only the first rows. The latch is held throughout, so that no other transaction can take a
        key between the lookup and the insert.
        """
        heap, transaction = self.table.heap, writer.transaction
        existing = np.full(len(rows), NO_TUPLE, np.int64)
        with heap.latch:
            for index in self.arbiters:
                probes, ids = index.lookup(index.key_columns(rows))
                alive = heap.alive(ids, transaction)
                existing[probes[alive]] = ids[alive]
            existing = existing[: self._count_to_first_key_change(rows, existing, context)]
            found, fresh = existing[existing != NO_TUPLE], np.flatnonzero(existing == NO_TUPLE)
            check_seen(heap, found, transaction)
            if self.new_row is not None:
                lock_rows(heap, found, RowLock.NO_KEY_UPDATE, transaction)
            elif len(fresh):
                fresh = fresh[self._without_repeated_keys(rows[fresh])]
            inserted = np.full(len(existing), NO_TUPLE, np.int64)
            if len(fresh):
                inserted[fresh] = writer.insert(rows[fresh], checked=True)
                writer.update_indexes(self.arbiters)
        return existing, inserted

    def _update(self, ids: Array, excluded: Batch, writer: Writer, context: Context) -> Array:
        """Update the existing rows that pass the WHERE. Return the tuple ids of their new versions, or NO_TUPLE."""
        heap, transaction = self.table.heap, writer.transaction
        self.check_first_visit(ids, context)

        both: Batch = Beside(heap.page_table.rows(ids), excluded)
        wanted = np.arange(len(ids))[passing(both, self.conditions, context)[0]]
        both = both[wanted]
        new_ids = np.full(len(ids), NO_TUPLE, np.int64)
        if len(both):
            updated = Columns([value.evaluate(both, context) for value in self.new_row or ()], len(both))
            for part, rows in writer.admit("UPDATE", updated, ids[wanted]):
                new_ids[wanted[part]] = writer.update(ids[wanted[part]], rows)
                # Clients tell an updated row from an inserted one by its xmax, which shows this lock.
                lock_rows(heap, new_ids[wanted[part]], RowLock.NO_KEY_UPDATE, transaction)
        return new_ids

    def check_first_visit(self, ids: Array, context: Context) -> None:
        """Fail if this statement has written one of these versions, or is about to update one twice."""
        assert context.transaction is not None
        xmin = self.table.heap.page_table.header(Header.XMIN, ids)
        is_own = (xmin >> COMMAND_BITS == context.transaction.id) & ~context.snapshot.includes(xmin)
        if is_own.any() or len(np.unique(ids)) < len(ids):
            message = "ON CONFLICT DO UPDATE command cannot affect row a second time"
            hint = "Ensure that no rows proposed for insertion within the same command have "
            hint += "duplicate constrained values."
            raise SqlError(SqlState.CARDINALITY_VIOLATION, message, hint=hint)

    # Finding the runs

    @cached_property
    def _assigned_keys(self) -> dict[int, Expression]:
        """What DO UPDATE assigns to the arbiters' columns, by the position of the column."""
        positions = {position for index in self.arbiters for position in index.positions}
        return {
            position: value
            for position, value in enumerate(self.new_row or ())
            if position in positions and not (isinstance(value, InputColumn) and value.index == position)
        }

    def _count_to_first_key_change(self, rows: Batch, existing: Array, context: Context) -> int:
        """Count the rows up to and including the first one whose update may change a key.

        The new keys are computed ahead of their time for this. That must not have an effect or raise an error.
        """
        conflicts = np.flatnonzero(existing[:-1] != NO_TUPLE)  # no row comes after the last, so it does not matter
        has_generated_key = any(at in self.table.generated for index in self.arbiters for at in index.positions)
        if not (self._assigned_keys or has_generated_key) or self.new_row is None or not len(conflicts):
            return len(rows)
        to_first_conflict = int(conflicts[0]) + 1
        if has_generated_key or any(value.volatility > Volatility.IMMUTABLE for value in self._assigned_keys.values()):
            return to_first_conflict

        old = self.table.heap.page_table.rows(existing[conflicts])
        both, columns = Beside(old, rows[conflicts]), old.columns
        try:
            for position, value in self._assigned_keys.items():
                columns[position] = value.evaluate(both, context)
        except SqlError:
            return to_first_conflict
        old_keys, new_keys = self._keys(old), self._keys(Columns(columns, len(old)))
        for row, old_key, new_key in zip(conflicts.tolist(), old_keys, new_keys, strict=True):
            if old_key != new_key:
                return int(row) + 1
        return len(rows)

    def _cut_at_repeated_keys(self, rows: Batch) -> Iterator[Batch]:
        start, seen = 0, set[Key]()
        for row, keys in enumerate(self._keys(rows)):
            if not seen.isdisjoint(keys):
                yield rows[start:row]
                start = row
                seen.clear()
            seen.update(keys)
        yield rows[start:]

    def _without_repeated_keys(self, rows: Batch) -> list[int]:
        """Return the positions of the rows that share no key with a row that was kept before them."""
        kept, seen = [], set[Key]()
        for row, keys in enumerate(self._keys(rows)):
            if seen.isdisjoint(keys):
                kept.append(row)
                seen.update(keys)
        return kept

    def _keys(self, rows: Batch) -> list[list[Key]]:
        """Return each row's keys. A key with a NULL is left out, because it conflicts with nothing."""
        keys: list[list[Key]] = [[] for _ in range(len(rows))]
        for number, index in enumerate(self.arbiters):
            columns = index.collated(index.key_columns(rows))
            normalized = ordered_bytes(columns).tolist()
            for row in np.flatnonzero(~has_null(columns)).tolist():
                keys[row].append((number, normalized[row]))
        return keys
