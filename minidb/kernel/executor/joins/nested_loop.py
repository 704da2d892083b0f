"""Nested Loop: try every pair of rows. It is the one join that works for any condition."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import frozen

from minidb.kernel.executor.joins.join import Join, Pairs
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.types.batch import BATCH_ROWS, Batch


@frozen(eq=False)
class NestedLoop(Join):
    right: Operator

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join_with_all(self.right.collect(context), lambda right: partial(_all_pairs, right), context)

    def explain(self) -> list[str]:
        return ["Nested Loop" + (self.kind.value and f" {self.kind.value}Join"), *self.explain_conditions()]


def _all_pairs(right: Batch, left: Batch) -> Iterator[Pairs]:
    """Number the pairs. Pair 7 of a right side with 3 rows is left row 2 with right row 1."""
    total = len(left) * len(right)
    for start in range(0, total, BATCH_ROWS):
        numbers = np.arange(start, min(start + BATCH_ROWS, total))
        left_rows = numbers // len(right)
        yield Pairs(left_rows, right, numbers - left_rows * len(right))
