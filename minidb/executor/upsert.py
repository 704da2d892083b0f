"""INSERT ... ON CONFLICT: look each proposed row up in the unique indexes first, and skip it or update what is there.

SQL defines it a row at a time, so a row can conflict with an earlier one of its own batch. Rows with different keys
cannot affect each other, though, and those are handled together.
"""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.catalog.index import Index, has_null
from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState
from minidb.executor.constraints import first_bad_row, raise_first
from minidb.executor.operator import Context
from minidb.executor.writing import Writer
from minidb.expressions.conditional import is_true
from minidb.expressions.nodes import Expression
from minidb.types.batch import Batch, Beside, Columns, combine
from minidb.types.column import Array
from minidb.types.ordered_bytes import ordered_bytes

_NO_CONFLICT = -1


@frozen(eq=False)
class OnConflict:
    arbiters: tuple[Index, ...]
    new_row: tuple[Expression, ...] | None = None
    """None for DO NOTHING. Like the condition, these read the existing row's columns and then the excluded row's."""
    condition: Expression | None = None

    def write(self, table: Table, rows: Batch, writer: Writer, context: Context) -> Iterator[tuple[Array, Batch]]:
        """Yield the positions of proposed rows that led to a write, and the rows that were written for them."""
        raise_first([first_bad_row(table, rows, context)])
        if self.new_row is None:
            free = np.flatnonzero(self._conflicts(table, rows, context) == _NO_CONFLICT)
            if len(free):
                chosen = free[self._without_repeats(rows[free])]
                writer.write(None, rows[chosen])
                writer.update_indexes()
                yield chosen, rows[chosen]
            return
        for run in self._runs(rows):
            context.check_interrupts()
            existing = self._conflicts(table, rows[run], context)
            fresh, hit = run[existing == _NO_CONFLICT], run[existing != _NO_CONFLICT]
            old, parts = existing[existing != _NO_CONFLICT], [rows[fresh]]
            if len(hit):
                wanted, updated = self._updates(table, old, rows[hit], context)
                hit, old, parts = hit[wanted], old[wanted], [*parts, *updated]
            if len(positions := np.concatenate([fresh, hit])):
                order = positions.argsort()
                written = combine(parts)[order]
                writer.write(old if len(old) else None, written, replacing=order >= len(fresh))
                writer.update_indexes()
                yield positions[order], written

    def _conflicts(self, table: Table, rows: Batch, context: Context) -> Array:
        """For each row, the id of a live version that has its key."""
        existing = np.full(len(rows), _NO_CONFLICT)
        for index in self.arbiters:
            probes, ids = index.lookup(index.key_columns(rows))
            alive = table.heap.alive(ids, context.snapshot)
            existing[probes[alive]] = ids[alive]
        return existing

    def _updates(self, table: Table, ids: Array, excluded: Batch, context: Context) -> tuple[Array, list[Batch]]:
        """Which of the existing rows pass the condition, and if any do, a batch of what they become."""
        _, existing = table.heap.fetch(ids, context.snapshot)
        if len(existing) < len(ids):  # a live version that the statement does not see is its own work
            raise SqlError(
                SqlState.CARDINALITY_VIOLATION,
                "ON CONFLICT DO UPDATE command cannot affect row a second time",
                hint="Ensure that no rows proposed for insertion within the same command have duplicate "
                "constrained values.",
            )
        both = Beside(existing, excluded)
        wanted = (
            np.flatnonzero(is_true(self.condition.evaluate(both, context))) if self.condition else np.arange(len(ids))
        )
        if not len(wanted):
            return wanted, []
        return wanted, [Columns([value.evaluate(both[wanted], context) for value in self.new_row or ()], len(wanted))]

    def _keys(self, rows: Batch) -> list[list[tuple[int, bytes]]]:
        """Each row's keys, with the number of their index. One with a NULL conflicts with nothing."""
        keys: list[list[tuple[int, bytes]]] = [[] for _ in range(len(rows))]
        for number, index in enumerate(self.arbiters):
            strings = ordered_bytes(columns := index.key_columns(rows)).tolist()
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

    def _runs(self, rows: Batch) -> list[Array]:
        """The positions of the rows, cut wherever a key comes again."""
        cuts, seen = [], set[tuple[int, bytes]]()
        for row, keys in enumerate(self._keys(rows)):
            if not seen.isdisjoint(keys):
                cuts.append(row)
                seen.clear()
            seen.update(keys)
        return np.split(np.arange(len(rows)), cuts)
