"""Index Nested Loop: look up each left row's key in an index of the right table, which is never scanned."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from minidb.catalog.index import Index
from minidb.catalog.table import Table
from minidb.executor.joins.join import Join, Pairs
from minidb.executor.operator import Context
from minidb.executor.scan import beside_ids
from minidb.expressions.nodes import Expression
from minidb.types.batch import BATCH_ROWS, Batch


@frozen(eq=False)
class IndexJoin(Join):
    table: Table
    title: str
    index: Index
    keys: tuple[Expression, ...]
    """What the index's first columns must equal."""
    with_row_ids: bool
    probes_at_once: int
    """Few enough that what they find fits in memory."""

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._look_up, context=context), context)

    def _look_up(self, left: Batch, context: Context) -> Iterator[Pairs]:
        keys = [key.evaluate(left, context) for key in self.keys]
        for first in range(0, len(left), self.probes_at_once):
            probes, found = self.index.lookup([key[first : first + self.probes_at_once] for key in keys])
            for start in range(0, len(found), BATCH_ROWS):
                ids = found[start : start + BATCH_ROWS]
                visible, rows = self.table.heap.fetch(ids, context.snapshot)
                if len(rows):
                    right = beside_ids(rows, ids[visible]) if self.with_row_ids else rows
                    yield Pairs(first + probes[start + visible], right, np.arange(len(rows)))

    def explain(self) -> list[str]:
        columns = [self.table.columns[key.position].name for key in self.index.keys]
        return [
            "Index Nested Loop" + (self.kind.value and f" {self.kind.value}Join"),
            f"Index Scan using {self.index.name} on {self.title}",
            f"Index Cond: {' AND '.join(f'({name} = {key})' for name, key in zip(columns, self.keys, strict=False))}",
            *self.explain_conditions(),
        ]
