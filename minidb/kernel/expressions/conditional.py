"""AND, OR and IN: the conditions that are not function calls, because they need not look at all their parts.

`x <> 0 AND 10 / x > 2` must not divide by zero. The row executor simply stops at the first false argument. For a batch,
each argument is evaluated on a selection, which has only the rows that are still undecided:

    x                2      0       5
    x <> 0           true   false   true       row 1 is decided
    10 / x > 2       true           false      evaluated for rows 0 and 2 only
    result           true   false   false
"""

from functools import cached_property, reduce
from math import ceil

import numpy as np
from attrs import frozen

from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Context
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TextType

SHORT_LIST = 16


def is_true(column: Column) -> Array:
    """Say where a condition holds. NULL counts as false."""
    return column.values if column.nulls is None else column.values & ~column.nulls


@frozen(slots=False)
class Logical(Expression):
    """One true argument decides OR, and one false argument decides AND. Otherwise any NULL makes the result NULL."""

    is_or: bool

    def evaluate(self, batch: Batch, context: Context) -> Column:
        undecided = np.arange(len(batch))
        met_null = np.zeros(len(batch), bool)
        rest = batch
        for argument in self.arguments:
            column = argument.evaluate(rest, context)
            still_open = column.values != self.is_or
            if column.nulls is not None:
                met_null[undecided[column.nulls]] = True
                still_open |= column.nulls
            if not still_open.all():
                undecided = undecided.take(still_open.nonzero()[0])  # this is much quicker than indexing by a mask
                rest = batch[undecided]
            if not len(undecided):
                break
        is_undecided = np.zeros(len(batch), bool)
        is_undecided[undecided] = True
        values = is_undecided != self.is_or  # if no argument decided a row, AND is true there and OR is false
        nulls = is_undecided & met_null if met_null.any() else None
        return Column(BOOLEAN, values, nulls)

    def __str__(self) -> str:
        return f"({(' OR ' if self.is_or else ' AND ').join(map(str, self.arguments))})"


@frozen(slots=False)
class InConstants(Expression):
    """`x IN (1, 2, 3)`, as one search however long the list is.

    If x is not found and the list has a NULL, the result is NULL, because that unknown value might be x. The feature
    `conditionals` has the syntax. The node is here because the planner makes key ranges from it.
    """

    candidates: tuple[Constant, ...]

    @cached_property
    def _values(self) -> Column:
        return self.arguments[0].type.column([item.value for item in self.candidates if item.value is not None])

    def evaluate(self, batch: Batch, context: Context) -> Column:
        column = self.arguments[0].evaluate(batch, context)
        found = self._search(column)
        has_null = len(self._values) < len(self.candidates)
        nulls = column.null_mask() | ~found if has_null else column.nulls
        return Column(BOOLEAN, found, nulls)

    def _search(self, column: Column) -> Array:
        if isinstance(column.type, TextType) and column.is_packed and 0 < len(self._values) <= SHORT_LIST:
            # Read the tuples and pad the texts to whole words once, and not once for each candidate.
            texts = column.values.astype(f"S{8 * ceil(column.values.itemsize / 8)}")
            return reduce(np.logical_or, (column.type.equals(texts, value) for value in self._values.values.tolist()))
        values, candidates = column.type.comparable(column, self._values)
        if "O" in (values.dtype.kind, candidates.dtype.kind):
            wanted = set(candidates.tolist())
            return np.array([value in wanted for value in values.tolist()], bool)
        return np.isin(values, candidates)

    def __str__(self) -> str:
        return f"({self.arguments[0]} IN ({', '.join(map(str, interruptible(self.candidates)))}))"
