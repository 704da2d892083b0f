"""Merge Join: read two inputs that are sorted by their keys side by side, and pair the rows as they pass.

Each side holds the rows that it has read and not yet joined. Take the lesser of their two last keys as a bound. Neither
side will bring a key below it, so the rows below it can be joined and forgotten. The side at the bound then reads on.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.catalog.index import has_null
from minidb.kernel.executor.batches.joins import FindPairs, Join, Pairs
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine
from minidb.kernel.types.keys import AFTER_NULL, ordered_bytes


@frozen(eq=False)
class MergeJoin(Join):
    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    @property
    def reuses_memory(self) -> bool:
        return False

    def batches(self, context: Context) -> Iterator[Batch]:
        left, right = _Side(self.left, self.left_keys, context), _Side(self.right, self.right_keys, context)
        bound = b""
        while bound != AFTER_NULL:
            for side in left, right:
                if side.last == bound:
                    side.read_on()
            bound = min(left.last, right.last)
            (left_rows, left_keys), (right_rows, right_keys) = left.take_below(bound), right.take_below(bound)
            finder = partial(self._finder, left_keys, right_keys, context)
            yield from evolve(self, left=FixedRows(left_rows)).join_with_all(right_rows, finder, context)

    def _finder(self, left_keys: Array, right_keys: Array, context: Context, right: Batch) -> FindPairs:
        def pairs(left: Batch, settled: Array | None) -> Iterator[Pairs]:
            starts, stops = right_keys.searchsorted(left_keys, "left"), right_keys.searchsorted(left_keys, "right")
            is_null = has_null([key.evaluate(left, context) for key in self.left_keys])
            ends = np.where(is_null, 0, stops - starts).cumsum()
            for first in range(0, ends[-1], BATCH_ROWS):  # number the pairs, and give out a batch of them at a time
                numbers = np.arange(first, min(first + BATCH_ROWS, ends[-1]))
                rows = ends.searchsorted(numbers, "right")
                yield Pairs(rows, right, stops[rows] - (ends[rows] - numbers))

        return pairs

    def explain(self) -> list[str]:
        keys = " AND ".join(f"({left} = {right})" for left, right in zip(self.left_keys, self.right_keys, strict=True))
        return [f"Merge {self.kind.value}Join", f"Merge Cond: {keys}", *self.explain_conditions()]


class _Side:
    def __init__(self, child: Operator, keys: tuple[Expression, ...], context: Context) -> None:
        self.last = b""
        """The last key read, which comes after all others once there are no more rows."""
        self._batches = child.materialized_batches(context)
        self._expressions, self._context = keys, context
        self._rows: Batch | None = None
        self._keys: Array = np.empty(0, "S1")

    def read_on(self) -> None:
        if (batch := next(self._batches, None)) is None:
            self.last = AFTER_NULL
            return
        self._rows = combine([self._rows, batch]) if self._rows else batch
        columns = [key.evaluate(batch, self._context) for key in self._expressions]
        self._keys = np.concatenate([self._keys, ordered_bytes(columns)])
        self.last = bytes(self._keys[-1])

    def take_below(self, bound: bytes) -> tuple[Batch | None, Array]:
        count = int(self._keys.searchsorted(bound))
        rows, keys = self._rows, self._keys[:count]
        if rows is None or not count:
            return None, keys
        self._rows, self._keys = rows[count:], self._keys[count:]
        return rows[:count], keys


@frozen(eq=False)
class FixedRows(Operator):
    """Give some rows that have been read already. With None, give no rows."""

    rows: Batch | None

    def batches(self, context: Context) -> Iterator[Batch]:
        if self.rows:
            yield self.rows
