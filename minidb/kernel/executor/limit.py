"""Limit: skip `offset` rows, pass on `count`, then stop pulling.

Stopping is what makes `LIMIT 10` cheap: an operator only works when its parent asks for a batch.
"""

import sys
from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.values import single_value
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class Limit(Operator):
    child: Operator
    offset: Expression | None
    count: Expression | None

    def batches(self, context: Context) -> Iterator[Batch]:
        start = _amount(self.offset, "OFFSET", SqlState.INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, context) or 0
        count = _amount(self.count, "LIMIT", SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, context)
        if count == 0:
            return
        stop = sys.maxsize if count is None else start + count
        for batch in self.child.batches(context):
            if start < len(batch):
                yield batch[max(start, 0) : min(stop, len(batch))]
            start, stop = start - len(batch), stop - len(batch)
            if stop <= 0:
                return

    def explain(self) -> list[str]:
        return [f"Limit: {self.count or 'all'}" + (f" offset {self.offset}" if self.offset else "")]


def _amount(expression: Expression | None, clause: str, state: SqlState, context: Context) -> int | None:
    amount: int | None = single_value(expression, context) if expression else None
    if amount is not None and amount < 0:
        raise SqlError(state, f"{clause} must not be negative")
    return amount
