"""The comparison that never gives NULL."""

import operator

import numpy as np

from minidb.kernel.expressions.functions.comparisons import compare
from minidb.kernel.expressions.registry import ANY, column_function
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column


@column_function("{} IS DISTINCT FROM {}", ANY, ANY, returns=BOOLEAN, strict=False)
def is_distinct(left: Column, right: Column) -> Column:
    """This is `<>`, except that it treats NULL as a value like any other."""
    left_null, right_null = left.null_mask(), right.null_mask()
    differs = compare(operator.ne, left, right).values
    return Column(BOOLEAN, np.where(left_null | right_null, left_null != right_null, differs))
