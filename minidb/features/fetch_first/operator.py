"""Limit With Ties: pass on `count` rows, and then each further row whose keys equal those of the last one.

    keys      1 2 2 2 3        With a count of 2, the first four rows are passed on.

The input is sorted, so the first row that differs ends the ties, and the operator stops pulling there.
"""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.batches.operators import checked_bounds, single_value
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.logical import Unary
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.batch import Batch, Columns, combine


@frozen(eq=False)
class LimitWithTies(Operator):
    child: Operator
    count: Expression
    keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        _, wanted = checked_bounds(None, single_value(self.count, context))
        if wanted == 0:
            return
        for batch in self.child.batches(context):
            counted = min(wanted, len(batch))
            wanted -= counted
            if counted:
                last = self._keys(batch[counted - 1 : counted], context).copy()
            end = counted
            if counted < len(batch):
                end += _count_ties(last, self._keys(batch[counted:], context))
            if end:
                yield batch[:end]
            if end < len(batch):
                return

    def _keys(self, batch: Batch, context: Context) -> Batch:
        return Columns([key.evaluate(batch, context) for key in self.keys], len(batch))

    def explain(self) -> list[str]:
        return [f"Limit With Ties: {self.count}"]


def _count_ties(last: Batch, following: Batch) -> int:
    """Count the rows of `following` that equal the one row of `last`."""
    rows = combine([last, following])
    groups, _ = group_rows(rows.columns, len(rows))
    return int(np.count_nonzero(groups.of_row[1:] == groups.of_row[0]))


@frozen(eq=False, slots=False)
class FirstWithTies(Unary):
    """The logical node. Its input must be sorted by the keys."""

    count: Expression
    keys: tuple[Expression, ...]

    combines_rows = True


@make_operator.register
def _make_limit_with_ties(plan: FirstWithTies, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    (count,) = planner.place_all([plan.count], (), plan.child)
    keys = planner.place_all(planner.collator.for_grouping(plan.keys), child.outputs, plan.child)
    return Planned(LimitWithTies(child.operator, count, keys), child.outputs)
