"""The row operators that read a table: SeqScan, KeyLookup, IndexScan, and the join that uses an index.

A table's heap holds every version of every row, and each version has a tuple id that says where it is. The scans
differ only in how they get tuple ids: SeqScan takes them all, and the other two ask a B+tree. All then read only the
versions that the statement's snapshot sees. After `UPDATE t SET n = 2 WHERE id = 7`, a lookup of 7 finds this:

    B+tree                heap
    7 -> tuple id 0       0: (7, 1)    its deletion has committed, so the snapshot does not see it
    7 -> tuple id 1       1: (7, 2)    the snapshot sees it, so the scan yields (7, 2)
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from attrs import frozen

from minidb.kernel.catalog.index import Index, locate_all
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, RowMark
from minidb.kernel.executor.rows.expressions import RowFunction
from minidb.kernel.executor.rows.operators import Join, Source
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.types.batch import Row
from minidb.kernel.types.identifiers import SLOT_BITS

FEW_ROWS = 16
"""Up to about this many rows, the row executor is faster than the batch executor."""


def with_tuple_id(row: Row, tuple_id: int) -> Row:
    """Append the system columns ctid, xmin and xmax. A plan that reads the last two runs in the batch executor."""
    return (*row, tuple_id, None, None)


@frozen(eq=False)
class Scan(Source):
    table: Table
    row_mark: RowMark | None
    """A scan has a row mark if the plan needs the tuple id of each row, as an UPDATE does to lock it."""

    def fetch(self, tuple_ids: Iterable[int], context: Context) -> Iterator[Row]:
        """Read the versions that the snapshot sees, or during a recheck, just the version that is being rechecked."""
        heap = self.table.heap
        rechecked = context.recheck.get(self.row_mark) if self.row_mark else None
        page_number = None
        for tuple_id in tuple_ids:
            check_interrupts()
            if tuple_id >> SLOT_BITS != page_number:  # EXPLAIN counts each move to another page
                page_number = tuple_id >> SLOT_BITS
                USAGE.pages += 1
            if rechecked is None:
                row = heap.fetch_one(tuple_id, context.snapshot)
            else:
                row = heap.read_one(tuple_id) if tuple_id in rechecked else None
            if row is not None:
                yield with_tuple_id(row, tuple_id) if self.row_mark else row

    def weight(self) -> int:
        """Return how many ordinary rows one row of this table counts as. A scan here reads every column."""
        return 1 + len(self.table.columns) // 64 + self.table.heap.longest_value // 16_384


@frozen(eq=False)
class SeqScan(Scan):
    """Read the whole table."""

    def rows(self, context: Context) -> Iterator[Row]:
        return self.fetch(self.table.heap.tuple_ids(), context)

    def most_rows(self, context: Context) -> int:
        return self.table.heap.version_count * self.weight()


@frozen(eq=False)
class KeyLookup(Scan):
    """Read the row that has a given key in a unique index. EXPLAIN shows this as an Index Scan."""

    index: Index
    key: tuple[RowFunction, ...]

    def rows(self, context: Context, outer_row: Row = ()) -> Iterator[Row]:
        tuple_ids = self.index.find_one([compute(outer_row, context) for compute in self.key])
        # A busy row has many dead versions, and the visible one is usually the newest. That one comes first.
        for row in self.fetch(tuple_ids, context):
            yield row
            # At READ COMMITTED, no other version can be visible. A transaction that keeps its snapshot can see a key
            # twice, if another transaction deletes the row and this one inserts the key again.
            if context.transaction and not context.transaction.transaction_snapshot:
                return

    def most_rows(self, context: Context) -> int:
        """With a transaction snapshot it reads every version of the key, and all the dead ones might have that key."""
        reads_all = context.transaction and context.transaction.transaction_snapshot
        return self.weight() + (self.table.heap.dead_count // 512 if reads_all else 0)


@frozen(eq=False)
class IndexScan(Scan):
    """Read the rows that are in any of some key ranges."""

    ranges: tuple[RowFunction, ...]
    """Each gives an index, with the operators and the values of one range in it."""

    def rows(self, context: Context) -> Iterator[Row]:
        return self.fetch(self.search(context), context)

    def search(self, context: Context) -> Iterator[int]:
        """Yield the tuple ids that the indexes find. Ranges may overlap, but a row must be read only once.

        The ranges of a tree are read in key order. Otherwise `id IN (1, 2)` and `id IN (2, 1)` would lock their rows in
        opposite orders, and could deadlock.
        """
        seen = set()
        for tree, parts in locate_all([compute((), context) for compute in self.ranges]).items():
            for start, stop in parts:
                for leaf in tree.walk(start, stop):
                    for tuple_id in leaf.ids.data:
                        if tuple_id not in seen:
                            seen.add(tuple_id)
                            yield tuple_id

    def most_rows(self, context: Context) -> int:
        entries = len(list(islice(self.search(context), FEW_ROWS + 1)))
        if entries > FEW_ROWS:  # there is no need to count the rest
            entries = self.table.heap.version_count
        return entries * self.weight()


@frozen(eq=False)
class IndexNestedLoop(Join):
    """For each outer row, look up the matching inner row in an index. The key is computed from the outer row."""

    inner: KeyLookup

    def rows(self, context: Context) -> Iterator[Row]:
        for outer_row in self.outer.rows(context):
            yield from self.join(outer_row, self.inner.rows(context, outer_row), context)
