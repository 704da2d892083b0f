"""Scans are the leaves of a plan. They read the versions of rows that the statement's snapshot can see.

A sequential scan makes one batch of each page. It tests the visibility of all the page's versions at once, and the
batch then points into the page, so no tuple is copied.

An index scan has two steps. The index gives the tuple ids of the versions whose keys match. It does not know which of
them are visible, so the scan then fetches them from the heap:

    id = 7   ->   index   ->   tuple ids (0,3) and (2,1)   ->   heap   ->   only (2,1) is visible

A scan with a *row mark* feeds LockRows. It adds the system columns to each row, so that LockRows knows what to lock.
If another transaction has updated a row meanwhile, LockRows runs the scan again on just the new version: a *recheck*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index, RangeEnd
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.operator import Context, Operator, RowMark, TableParameter
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.batch import BATCH_ROWS, ONE_ROW, Batch
from minidb.kernel.types.column import Array, Column, concatenate
from minidb.kernel.types.keys import ordered_bytes


@frozen(eq=False)
class SeqScan(Operator):
    table: Table
    title: str
    """The table's name, and its alias if it has one."""
    row_mark: RowMark | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        heap = self.table.heap
        if self.row_mark and self.row_mark in context.recheck:
            ids = context.recheck[self.row_mark]
            yield with_system_columns(heap.page_table.rows(ids), heap, ids, context)
            return
        for page in heap.pages:
            check_interrupts()
            rows = page.read(context.snapshot)
            if len(rows):
                yield with_system_columns(rows, heap, page.ids_at(rows.positions), context) if self.row_mark else rows

    def explain(self) -> list[str]:
        return [f"Seq Scan on {self.title}"]


@frozen(eq=False)
class ParallelSeqScan(Operator):
    """The same scan in several processes. Each reads only the pages that the Gather above gives it."""

    title: str
    table_name: str

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.pages is not None
        for page in context.pages:
            check_interrupts()
            rows = page.read(context.snapshot)
            if len(rows):
                yield rows

    def explain(self) -> list[str]:
        return [f"Parallel Seq Scan on {self.title}"]


class Bound(NamedTuple):
    """One end of a range of keys. For `a >= 5`, the expression is 5 and the end is inclusive."""

    expression: Expression
    inclusive: bool

    def evaluate(self, context: Context) -> RangeEnd:
        return RangeEnd(single_value(self.expression, context), self.inclusive)


@frozen(eq=False)
class IndexScan(Operator):
    """The index's first columns are `equal` to values. The next is between `low` and `high`, or is `any_of` a list.

    With an index on (a, b), the condition `a = 1 AND b > 5` has 1 in `equal` and 5 in `low`.
    """

    table: Table
    index: Index
    equal: tuple[Expression, ...]
    low: Bound | None
    high: Bound | None
    title: str
    description: str
    """The condition, as EXPLAIN shows it."""
    row_mark: RowMark | None = None
    any_of: tuple[Expression, ...] = ()

    def batches(self, context: Context) -> Iterator[Batch]:
        for found in self.search(context):
            for _, rows in fetch_visible(self.table, found, self.row_mark, context):
                yield rows

    def search(self, context: Context) -> Iterator[Array]:
        """Yield the tuple ids that the index finds."""
        equal = [expression.evaluate(ONE_ROW, context) for expression in self.equal]
        if self.any_of:
            yield self._search_list(equal, context)
        else:
            low = self.low.evaluate(context) if self.low else None
            high = self.high.evaluate(context) if self.high else None
            yield from self.index.scan([column.to_list()[0] for column in equal], low, high)

    def _search_list(self, equal: list[Column], context: Context) -> Array:
        """Look up one key for each value in the list. Drop the repeats first, or `IN (1, 1)` would find a row twice."""
        listed = concatenate([expression.evaluate(ONE_ROW, context) for expression in self.any_of])
        as_indexed = self.index.collated([*equal, listed])[-1]  # the index's collation says which values are equal
        _, distinct = np.unique(ordered_bytes([as_indexed]), return_index=True)
        _, found = self.index.lookup([*(column.repeat(len(distinct)) for column in equal), listed[distinct]])
        return found

    def explain(self) -> list[str]:
        return [f"Index Scan using {self.index.name} on {self.title}", f"Index Cond: {self.description}"]


def fetch_visible(
    table: Table, found: Array, row_mark: RowMark | None, context: Context
) -> Iterator[tuple[Array, Batch]]:
    """Fetch the visible versions among the tuple ids in `found`. Yield their positions in `found`, and their rows."""
    for start in range(0, len(found), BATCH_ROWS):
        check_interrupts()
        ids = found[start : start + BATCH_ROWS]
        if row_mark and row_mark in context.recheck:
            visible = np.flatnonzero(np.isin(ids, context.recheck[row_mark]))
            rows = table.heap.page_table.rows(ids[visible])
        else:
            visible, rows = table.heap.fetch(ids, context.snapshot)
        if len(rows):
            yield start + visible, with_system_columns(rows, table.heap, ids[visible], context) if row_mark else rows


@frozen(eq=False)
class ParameterScan(Operator):
    """Read the rows that an operator above has put in a table parameter, such as those of a WITH query."""

    table_parameter: TableParameter

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in context.table_parameters[self.table_parameter]:
            yield from batch.split()

    def explain(self) -> list[str]:
        return [self.table_parameter.title]
