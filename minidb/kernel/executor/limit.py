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
        start, stop = checked_bounds(_amount(self.offset, context), _amount(self.count, context))
        if start == stop:
            return
        for batch in self.child.batches(context):
            if start < len(batch):
                yield batch[max(start, 0) : min(stop, len(batch))]
            start, stop = start - len(batch), stop - len(batch)
            if stop <= 0:
                return

    def explain(self) -> list[str]:
        return [f"Limit: {self.count or 'all'}" + (f" offset {self.offset}" if self.offset else "")]


def _amount(expression: Expression | None, context: Context) -> int | None:
    return single_value(expression, context) if expression else None


def checked_bounds(offset: int | None, count: int | None) -> tuple[int, int]:
    """Return the positions at which the wanted rows start and stop. NULL means no offset, or no limit."""
    if offset is not None and offset < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, "OFFSET must not be negative")
    if count is not None and count < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, "LIMIT must not be negative")
    start = offset or 0
    return start, sys.maxsize if count is None else start + count
