"""Unique: keep the first row of each run of rows that have equal keys.

    keys      a a b | b b c        The bar is the end of a batch.
    kept      a   b |     c

A run may go on in the next batch, so the operator remembers the keys of the last row that it saw.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.logical import Unary
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.batch import Batch, Columns, combine


@frozen(eq=False)
class Unique(Operator):
    child: Operator
    keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        previous: list[Batch] = []  # the keys of the last row so far, if there is one
        for batch in self.child.batches(context):
            keys = combine([*previous, Columns([key.evaluate(batch, context) for key in self.keys], len(batch))])
            _, firsts = group_rows(keys.columns, len(keys))
            if previous:
                firsts = firsts[1:] - 1
            previous = [keys[len(keys) - 1 :].copy()]
            if len(firsts):
                yield batch[firsts]

    def explain(self) -> list[str]:
        return ["Unique", f"Unique Key: {', '.join(map(str, self.keys))}"]


@frozen(eq=False, slots=False)
class FirstOfEach(Unary):
    """The logical node. Its input must be sorted so that rows with equal keys are together."""

    keys: tuple[Expression, ...]

    combines_rows = True


@make_operator.register
def _make_unique(plan: FirstOfEach, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    keys = planner.place_all(planner.collator.for_grouping(plan.keys), child.outputs, plan.child)
    return Planned(Unique(child.operator, keys), child.outputs)
