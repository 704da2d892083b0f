"""Append: the rows of each branch in turn. It is UNION ALL, and the other set operations group its output."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class Append(Operator):
    branches: tuple[Operator, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for branch in self.branches:
            yield from branch.batches(context)
