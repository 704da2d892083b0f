"""Sort: take in every row, then give them out in order.

Under a LIMIT only the first few rows matter, so the others are thrown away as the input arrives (top-N).

A Sort compares machine words and knows nothing of languages. In the C collation the words are the stored text itself
(idea 2). In any other, the planner gives the key a type that makes them from weights (idea 3).
"""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.ordering import SortKey, sort_key_parts, sort_order
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine


@frozen(eq=False)
class Sort(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]
    limit: int | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        rows = self.child.collect(context) if self.limit is None else self._contenders(self.limit, context)
        if rows is not None:
            yield from self._sorted(rows).split()

    def _sorted(self, rows: Batch) -> Batch:
        return rows[sort_order(rows, self.keys)[: self.limit]]

    def _contenders(self, limit: int, context: Context) -> Batch | None:
        """Some rows that include the first `limit`."""
        kept: list[Batch] = []
        for batch in self.child.batches(context):
            kept.append(self._best(batch, limit).copy())
            if sum(map(len, kept)) > 2 * limit + BATCH_ROWS or len(kept) > max(limit, 64):
                kept = [self._sorted(combine(kept)).copy()]
        return combine(kept) if kept else None

    def _best(self, batch: Batch, limit: int) -> Batch:
        """Without sorting, drop the rows that `limit` others already beat on the first word."""
        if len(batch) <= limit:
            return batch
        first = next(sort_key_parts(batch, self.keys)).of(slice(None))
        return batch[np.flatnonzero(first <= np.partition(first, limit)[limit])]

    def explain(self) -> list[str]:
        method = "prefix sort" if self.limit is None else f"top-N, keeping {self.limit}"
        return ["Sort", *self.description, f"Sort Method: {method}"]
