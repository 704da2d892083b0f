"""Index Nested Loop: look up each left row's key in an index of the right table, which is never scanned."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.index_scan import fetched
from minidb.kernel.executor.joins.join import Join, Pairs
from minidb.kernel.executor.operator import Context, Slot
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class IndexJoin(Join):
    table: Table
    title: str
    index: Index
    keys: tuple[Expression, ...]
    """What the index's first columns must equal."""
    row_mark: Slot | None
    probes_at_once: int
    """Few enough that what they find fits in memory."""

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._look_up, context=context), context)

    def _look_up(self, left: Batch, context: Context) -> Iterator[Pairs]:
        keys = [key.evaluate(left, context) for key in self.keys]
        for first in range(0, len(left), self.probes_at_once):
            probes, found = self.index.lookup([key[first : first + self.probes_at_once] for key in keys])
            for places, rows in fetched(self.table, found, self.row_mark, context):
                yield Pairs(first + probes[places], rows, np.arange(len(rows)))

    def explain(self) -> list[str]:
        columns = [self.table.columns[key.position].name for key in self.index.keys]
        return [
            "Index Nested Loop" + (self.kind.value and f" {self.kind.value}Join"),
            f"Index Scan using {self.index.name} on {self.title}",
            f"Index Cond: {' AND '.join(f'({name} = {key})' for name, key in zip(columns, self.keys, strict=False))}",
            *self.explain_conditions(),
        ]
