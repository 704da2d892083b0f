"""Project: compute the output columns. One that is just an input column is passed on as it is."""

from collections.abc import Iterator

from attrs import frozen

from minidb.executor.operator import Context, Operator
from minidb.expressions.nodes import Expression
from minidb.types.batch import Batch, Columns


@frozen(eq=False)
class Project(Operator):
    child: Operator
    expressions: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            yield Columns([expression.evaluate(batch, context) for expression in self.expressions], len(batch))

    def explain(self) -> list[str]:
        return [f"Project: {', '.join(map(str, self.expressions))}"]
