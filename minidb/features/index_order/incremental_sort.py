"""Incremental sort: finish the order of rows that are already sorted by its first keys.

For `ORDER BY price, id`, an index on price gives the rows in *groups* of equal price. Only the rows within a group can
be out of order, so a group can be passed on as soon as the next one has begun. A LIMIT above can then still stop early:

    price   1  1  2  2 | 2  3        the first batch completes the group of price 1,
    id      9  4  7  2 | 1  5        and the second that of price 2
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, combine
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.keys import ordered_bytes


@frozen(eq=False)
class IncrementalSort(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]
    sorted_keys: int
    """By how many of the keys the input is sorted."""

    def batches(self, context: Context) -> Iterator[Batch]:
        waiting: list[Batch] = []  # the rows of the group that may not be complete yet
        waiting_group = None
        for batch in self.child.batches(context):
            groups = self._groups(batch)
            last_start = int((groups == groups[-1:]).argmax())
            if groups.item(-1) != waiting_group:
                yield from self._sorted([*waiting, batch[:last_start]])
                waiting, waiting_group = [], groups.item(-1)
            waiting.append(batch[last_start:].copy())
        yield from self._sorted(waiting)

    def _groups(self, batch: Batch) -> Array:
        """Return a string for each row, which is the same for the rows of one group."""
        columns = []
        for key in self.keys[: self.sorted_keys]:
            column = batch.column(key.column)
            columns.append(relabelled(column, key.collated) if key.collated else column)
        return ordered_bytes(columns)

    def _sorted(self, parts: list[Batch]) -> Iterator[Batch]:
        if any(map(len, parts)):
            rows = combine(parts)
            yield from rows[sort_order(rows, self.keys)].split()

    def explain(self) -> list[str]:
        return ["Incremental Sort", *self.description, f"Presorted Keys: {self.sorted_keys}"]
