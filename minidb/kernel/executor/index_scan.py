"""Index Scan: ask an index where the rows are, and fetch those that the snapshot sees."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index, RangeEnd
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, Operator, Slot
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.executor.values import single_value
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import BATCH_ROWS, ONE_ROW, Batch
from minidb.kernel.types.column import Array, concatenate
from minidb.kernel.types.keys import ordered_bytes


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
    row_mark: Slot | None = None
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


def fetched(table: Table, found: Array, row_mark: Slot | None, context: Context) -> Iterator[tuple[Array, Batch]]:
    """The visible rows among the ids that an index found, a batch at a time, after their positions in `found`."""
    for start in range(0, len(found), BATCH_ROWS):
        context.check_interrupts()
        ids = found[start : start + BATCH_ROWS]
        if row_mark and row_mark in context.recheck:
            visible = np.flatnonzero(np.isin(ids, context.recheck[row_mark]))
            rows = table.heap.page_table.rows(ids[visible])
        else:
            visible, rows = table.heap.fetch(ids, context.snapshot)
        if len(rows):
            yield start + visible, with_system_columns(rows, table.heap, ids[visible], context) if row_mark else rows
