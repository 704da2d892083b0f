"""Seq Scan: each page's visible tuples, as one batch that points into the page.

Index Scan: ask an index where the rows are, and fetch those that the snapshot sees.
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
from minidb.kernel.types.column import Array, concatenate
from minidb.kernel.types.keys import ordered_bytes


@frozen(eq=False)
class SeqScan(Operator):
    table: Table
    title: str
    """The table, and its alias if it has one."""
    row_mark: RowMark | None = None
    """A scan with a row mark adds the system columns. In a recheck by LockRows, it reads only certain versions."""

    def batches(self, context: Context) -> Iterator[Batch]:
        heap = self.table.heap
        if self.row_mark and (ids := context.recheck.get(self.row_mark)) is not None:
            yield with_system_columns(heap.page_table.rows(ids), heap, ids, context)
            return
        for page in heap.pages:
            check_interrupts()
            if len(rows := page.read(context.snapshot)):
                yield with_system_columns(rows, heap, page.ids_at(rows.positions), context) if self.row_mark else rows

    def explain(self) -> list[str]:
        return [f"Seq Scan on {self.title}"]


@frozen(eq=False)
class ParallelSeqScan(Operator):
    """The same scan in several processes, each over the pages that the Gather above gives it."""

    title: str
    table_name: str

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.pages is not None
        for page in context.pages:
            check_interrupts()
            if len(tuples := page.read(context.snapshot)):
                yield tuples

    def explain(self) -> list[str]:
        return [f"Parallel Seq Scan on {self.title}"]


@frozen(eq=False)
class ParameterScan(Operator):
    """Read the rows that an operator above, or a SubPlan, has put in a table parameter."""

    table_parameter: TableParameter

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in context.table_parameters[self.table_parameter]:
            for part in batch.split():
                check_interrupts()
                yield part

    def explain(self) -> list[str]:
        return [self.table_parameter.title]


class Bound(NamedTuple):
    expression: Expression
    inclusive: bool


@frozen(eq=False)
class IndexScan(Operator):
    """The first keys are `equal` to values. The next is between `low` and `high`, or is `any_of` a list."""

    table: Table
    index: Index
    equal: tuple[Expression, ...]
    low: Bound | None
    high: Bound | None
    title: str
    """The table, and its alias if it has one."""
    description: str
    row_mark: RowMark | None = None
    any_of: tuple[Expression, ...] = ()

    def batches(self, context: Context) -> Iterator[Batch]:
        for found in self.search(context):
            for _, rows in fetched(self.table, found, self.row_mark, context):
                yield rows

    def search(self, context: Context) -> Iterator[Array]:
        """Yield the tuple ids that the index finds."""

        def limit(bound: Bound | None) -> RangeEnd | None:
            return RangeEnd(single_value(bound.expression, context), bound.inclusive) if bound else None

        equal = [expression.evaluate(ONE_ROW, context) for expression in self.equal]
        if self.any_of:
            listed = concatenate([expression.evaluate(ONE_ROW, context) for expression in self.any_of])
            _, distinct = np.unique(ordered_bytes(self.index.collated([*equal, listed])[-1:]), return_index=True)
            yield self.index.lookup([*(column.repeat(len(distinct)) for column in equal), listed[distinct]])[1]
        else:
            yield from self.index.scan([column.to_list()[0] for column in equal], limit(self.low), limit(self.high))

    def explain(self) -> list[str]:
        return [f"Index Scan using {self.index.name} on {self.title}", f"Index Cond: {self.description}"]


def fetched(table: Table, found: Array, row_mark: RowMark | None, context: Context) -> Iterator[tuple[Array, Batch]]:
    """The visible rows among the ids that an index found, a batch at a time, after their positions in `found`."""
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
