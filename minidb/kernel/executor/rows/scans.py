"""The row operators that read a table: SeqScan, IndexScan, and the join that runs an index scan for each row.

A table's heap holds every version of every row, and each version has a tuple id that says where it is. The two scans
differ only in how they come by tuple ids. SeqScan takes all of them, and IndexScan asks a B+tree. Both then check
which of those versions the statement's snapshot can see, and read these from the heap.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index, Limit
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, Slot
from minidb.kernel.executor.rows.expressions import RowFunction
from minidb.kernel.executor.rows.operators import Join, Source
from minidb.kernel.types.batch import Row

FEW_ROWS = 16
"""Up to about this many rows, the row executor is faster than the batch executor."""


@frozen(eq=False)
class Scan(Source):
    table: Table
    mark: Slot | None
    """A scan has a row mark if the plan needs to know which version each row is, as UPDATE does."""

    def fetch(self, tuple_ids: Iterable[int], context: Context) -> Iterator[Row]:
        """Read the versions that the snapshot sees."""
        heap = self.table.heap
        for tuple_id in tuple_ids:
            context.check_interrupts()
            if len(heap.page_table.visible(np.array([tuple_id]), context.snapshot).nonzero()[0]):
                row = tuple(column.to_list()[0] for column in heap.page_table.rows(np.array([tuple_id])).columns)
                yield (*row, tuple_id, None, None) if self.mark else row


@frozen(eq=False)
class SeqScan(Scan):
    """Read the whole table."""

    def rows(self, context: Context) -> Iterator[Row]:
        return self.fetch(self.table.heap.every_version().tolist(), context)

    def most_rows(self, context: Context) -> int:
        return self.table.heap.version_count


class Bound(NamedTuple):
    """One end of a range."""

    value: RowFunction
    inclusive: bool


@frozen(eq=False)
class IndexScan(Scan):
    """Read the rows whose first index columns are `equal` to some values, and whose next is from `low` to `high`."""

    index: Index
    equal: tuple[RowFunction, ...]
    low: Bound | None = None
    high: Bound | None = None

    def rows(self, context: Context, outer_row: Row = ()) -> Iterator[Row]:
        return self.fetch(self._search(outer_row, context), context)

    def _search(self, outer_row: Row, context: Context) -> Iterator[int]:
        types = [self.table.columns[key.position].type for key in self.index.keys]
        equal = [t.column([compute(outer_row, context)]) for t, compute in zip(types, self.equal, strict=False)]
        low, high = (
            bound and Limit(types[len(equal)].column([bound.value(outer_row, context)]), bound.inclusive)
            for bound in (self.low, self.high)
        )
        for ids in self.index.scan(equal, low, high):
            yield from ids.tolist()

    def most_rows(self, context: Context) -> int:
        if self.index.unique and len(self.equal) == len(self.index.keys):
            return 1
        entries = list(islice(self._search((), context), FEW_ROWS + 1))
        return len(entries) if len(entries) <= FEW_ROWS else self.table.heap.version_count


@frozen(eq=False)
class IndexNestedLoop(Join):
    """For each outer row, look up the matching inner rows in an index. The scan's key is computed from that row."""

    inner: IndexScan

    def rows(self, context: Context) -> Iterator[Row]:
        for outer_row in self.outer.rows(context):
            yield from self.join(outer_row, self.inner.rows(context, outer_row), context)
