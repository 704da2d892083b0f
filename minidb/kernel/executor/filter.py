"""Filter: pass on the rows for which every condition is true.

What it passes on is a selection, the positions of those rows. Nothing is copied until somebody reads a column.
"""

from collections.abc import Iterator, Sequence

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.column import Rows


@frozen(eq=False)
class Filter(Operator):
    child: Operator
    conditions: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            _, passed = passing(batch, self.conditions, context)
            if len(passed):
                yield passed

    def explain(self) -> list[str]:
        return [f"Filter: {' AND '.join(map(str, self.conditions))}"]


def passing(batch: Batch, conditions: Sequence[Expression], context: Context) -> tuple[Rows, Batch]:
    """Where the rows that pass are, and those rows. A condition sees only the rows that passed those before it."""
    positions: Rows = slice(None)
    for condition in conditions:
        if len(batch) and len(rows := is_true(condition.evaluate(batch, context)).nonzero()[0]) < len(batch):
            positions, batch = rows if isinstance(positions, slice) else positions[rows], batch[rows]
    return positions, batch
