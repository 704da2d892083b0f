"""AnyItem: whether a test is true of a value and any item of an array, for each row.

All the items of a batch are laid end to end, each beside the value of its row, so the test runs only once:

    value   array         value   item   value = item         result
    1       {1,2}         1       1      true                 true
    5       {}       ->   1       2      false           ->   false
    7       {NULL}        7       NULL   NULL                 NULL
"""

from functools import partial

import numpy as np
from attrs import frozen

from minidb.features.arrays.types import ArrayType
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression, in_runs
from minidb.kernel.expressions.registry import Context, Volatility
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.boolean import BOOLEAN


@frozen(slots=False)
class AnyItem(Expression):
    """Its arguments are the value and the array."""

    test: Expression
    """It reads the value as column 0, and the item as column 1."""

    @property
    def volatility(self) -> Volatility:
        return max(super().volatility, self.test.volatility)

    def evaluate(self, batch: Batch, context: Context) -> Column:
        columns = [argument.evaluate(batch, context) for argument in self.arguments]
        return in_runs(partial(self._search, context), *columns)

    def _search(self, context: Context, values: Column, arrays: Column) -> Column:
        assert isinstance(arrays.type, ArrayType)
        lists = [items or () for items in arrays.to_list()]
        rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        found, met_null = np.zeros(len(lists), bool), arrays.null_mask().copy()
        if len(rows):
            answers = self.test.evaluate(Columns([values[rows], arrays.type.flattened(lists)], len(rows)), context)
            found[rows[is_true(answers)]] = True
            met_null[rows[answers.null_mask()]] = True
        return Column(BOOLEAN, found, met_null & ~found)

    def __str__(self) -> str:
        return f"ANY ({self.test} FOR item IN {self.arguments[1]})"
