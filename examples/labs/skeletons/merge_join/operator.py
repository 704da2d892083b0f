"""Merge Join: read two sorted inputs side by side, and pair their rows as they pass."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class MergeJoin(Join):
    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        raise NotImplementedError(
            "MergeJoin.batches in minidb/features/merge_join/operator.py is yours to write: see LAB.md"
        )

    def explain(self) -> list[str]:
        raise NotImplementedError(
            "MergeJoin.explain in minidb/features/merge_join/operator.py is yours to write: see LAB.md"
        )


@frozen(eq=False)
class FixedRows(Operator):
    """Give some rows that have been read already. With None, give no rows."""

    rows: Batch | None

    def batches(self, context: Context) -> Iterator[Batch]:
        if self.rows:
            yield self.rows
