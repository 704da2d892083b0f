"""Filter: pass on the rows for which every condition is true.

What it passes on is a selection, the positions of those rows. Nothing is copied until somebody reads a column.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.executor.operator import Context, Operator
from minidb.expressions.conditional import is_true
from minidb.expressions.nodes import Expression
from minidb.types.batch import Batch


@frozen(eq=False)
class Filter(Operator):
    child: Operator
    conditions: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            for condition in self.conditions:
                rows = is_true(condition.evaluate(batch, context)).nonzero()[0]
                if not len(rows):
                    break
                if len(rows) < len(batch):
                    batch = batch[rows]
            else:
                yield batch

    def explain(self) -> list[str]:
        return [f"Filter: {' AND '.join(map(str, self.conditions))}"]
