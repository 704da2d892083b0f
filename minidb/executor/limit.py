"""Limit: skip `offset` rows, pass on `count`, then stop pulling.

Stopping is what makes `LIMIT 10` cheap: an operator only works when its parent asks for a batch.
"""

import sys
from collections.abc import Iterator

from attrs import frozen

from minidb.executor.operator import Context, Operator
from minidb.types.batch import Batch


@frozen(eq=False)
class Limit(Operator):
    child: Operator
    offset: int
    count: int | None

    def batches(self, context: Context) -> Iterator[Batch]:
        if self.count == 0:
            return
        start, stop = self.offset, sys.maxsize if self.count is None else self.offset + self.count
        for batch in self.child.batches(context):
            if start < len(batch):
                yield batch[max(start, 0) : min(stop, len(batch))]
            start, stop = start - len(batch), stop - len(batch)
            if stop <= 0:
                return

    def explain(self) -> list[str]:
        count = "all" if self.count is None else self.count
        return [f"Limit: {count} offset {self.offset}" if self.offset else f"Limit: {count}"]
