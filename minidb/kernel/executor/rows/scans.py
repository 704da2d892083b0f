"""The row operators that read a table: SeqScan, IndexScan, and the join that runs an index scan for each row.

A table's heap holds every version of every row, and each version has a tuple id that says where it is. SeqScan looks
at all the versions. IndexScan asks a B+tree for the tuple ids that have some key. Both then read only the versions
that the statement's snapshot sees. After `UPDATE t SET n = 2 WHERE id = 7`, a lookup of 7 goes like this:

    B+tree                heap
    7 -> tuple id 0       0: (7, 1)    its deletion has committed, so the snapshot does not see it
    7 -> tuple id 1       1: (7, 2)    the snapshot sees it, so the scan yields (7, 2)
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from attrs import frozen

from minidb.kernel.catalog.index import Index, Limit
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, Slot
from minidb.kernel.executor.rows.expressions import RowFunction
from minidb.kernel.executor.rows.operators import Join, Source
from minidb.kernel.types.batch import Row

FEW_ROWS = 16
"""Up to about this many rows, the row executor is faster than the batch executor."""


def with_tuple_id(row: Row, tuple_id: int) -> Row:
    """Append the system columns ctid, xmin and xmax. A plan that reads the last two runs in the batch executor."""
    return (*row, tuple_id, None, None)


@frozen(eq=False)
class Scan(Source):
    table: Table
    mark: Slot | None
    """A scan has a row mark if the plan needs the tuple id of each row, as an UPDATE does to lock it."""

    def weight(self) -> int:
        """Return how many ordinary rows one row of this table counts as. A scan here reads every column."""
        return 1 + len(self.table.columns) // 64 + self.table.heap.longest_value // 16_384


@frozen(eq=False)
class SeqScan(Scan):
    """Read the whole table."""

    def rows(self, context: Context) -> Iterator[Row]:
        heap = self.table.heap
        if self.mark and self.mark in context.pinned:  # LockRows is rechecking one version
            tuple_id = int(context.pinned[self.mark][0])
            yield with_tuple_id(heap.read_one(tuple_id), tuple_id)
            return
        for tuple_id, row in heap.scan_rows(context.snapshot):
            context.check_interrupts()
            yield with_tuple_id(row, tuple_id) if self.mark else row

    def most_rows(self, context: Context) -> int:
        return self.table.heap.version_count * self.weight()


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
        heap = self.table.heap
        tuple_ids = self._search(outer_row, context)
        if self.mark and self.mark in context.pinned:  # LockRows is rechecking one version, which may have a new key
            tuple_id = int(context.pinned[self.mark][0])
            if tuple_id in tuple_ids:
                yield with_tuple_id(heap.read_one(tuple_id), tuple_id)
            return
        for tuple_id in tuple_ids:
            context.check_interrupts()
            row = heap.fetch_one(tuple_id, context.snapshot)
            if row is not None:
                yield with_tuple_id(row, tuple_id) if self.mark else row
                if self._sees_one_row_at_most(context):
                    return

    def _search(self, outer_row: Row, context: Context) -> Iterator[int]:
        equal = [compute(outer_row, context) for compute in self.equal]
        if self._is_key_lookup():
            # A busy row has many dead versions, and the visible one is usually the newest. So start with that.
            return reversed(self.index.find_one(equal))
        low, high = _limit(self.low, context), _limit(self.high, context)
        return (tuple_id for leaf in self.index.scan(equal, low, high) for tuple_id in leaf.data)

    def _is_key_lookup(self) -> bool:
        return self.index.unique and len(self.equal) == len(self.index.keys)

    def _sees_one_row_at_most(self, context: Context) -> bool:
        """At REPEATABLE READ, a transaction can see a key twice: another may delete it, and this one add it again."""
        assert context.transaction is not None
        return self._is_key_lookup() and context.transaction.transaction_snapshot is None

    def most_rows(self, context: Context) -> int:
        if self._is_key_lookup():
            return self.weight()
        entries = len(list(islice(self._search((), context), FEW_ROWS + 1)))
        if entries > FEW_ROWS:  # there is no need to count the rest
            entries = self.table.heap.version_count
        return entries * self.weight()


def _limit(bound: Bound | None, context: Context) -> Limit | None:
    return Limit(bound.value((), context), bound.inclusive) if bound else None


@frozen(eq=False)
class IndexNestedLoop(Join):
    """For each outer row, look up the matching inner rows in an index. The scan's key is computed from that row."""

    inner: IndexScan

    def rows(self, context: Context) -> Iterator[Row]:
        for outer_row in self.outer.rows(context):
            yield from self.join(outer_row, self.inner.rows(context, outer_row), context)
