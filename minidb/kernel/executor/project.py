"""Project: compute the output columns. If it only picks among its input's, it does not even read them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.types.batch import Batch, Columns, Picked

ROW_ORDER_TESTS: list[Callable[[Sequence[Expression]], bool]] = []
"""Extension point: functions that say whether some expressions have effects on each other, through shared state."""


def need_row_order(expressions: Sequence[Expression]) -> bool:
    """Say whether all these expressions must be computed for one row before any is computed for the next."""
    return any(test(expressions) for test in ROW_ORDER_TESTS)


@frozen(eq=False)
class Project(Operator):
    child: Operator
    columns: tuple[Expression, ...]

    @cached_property
    def picks(self) -> list[int] | None:
        """The positions of the input columns that it passes on, or None if it computes anything."""
        positions = [column.index for column in self.columns if isinstance(column, InputColumn)]
        return positions if len(positions) == len(self.columns) else None

    @cached_property
    def _goes_row_by_row(self) -> bool:
        return self.picks is None and need_row_order(self.columns)

    def batches(self, context: Context) -> Iterator[Batch]:
        picks, batches = self.picks, self.child.batches(context)
        if self._goes_row_by_row:
            batches = (row for batch in batches for row in batch.split(1))
        for batch in batches:
            if picks is None:
                yield Columns([column.evaluate(batch, context) for column in self.columns], len(batch))
            else:
                yield Picked(batch, picks)

    def explain(self) -> list[str]:
        return [f"Project: {', '.join(map(str, self.columns)) or 'no columns'}"]
