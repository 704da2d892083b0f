"""Functions of integers, and the operators on their bits."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from minidb.kernel.expressions.functions.integers import (
    INTEGERS,
    WIDE_INTEGERS,
    integer_type,
    remainder,
    without_overflow,
)
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.base import Column, object_array
from minidb.kernel.types.integers import BIGINT, INTEGER


@column_function(("abs", "@"), INTEGERS, returns=INTEGERS)
def absolute(column: Column) -> Column:
    return without_overflow(abs, column)


def _row_by_row(function: Callable[[int, int], int], left: Column, right: Column) -> Column:
    return integer_type(left).narrow(object_array(list(map(function, left.to_list(), right.to_list()))))


def _bitwise(operation: np.ufunc, left: Column, right: Column) -> Column:
    return Column(left.type, operation(left.values, right.values))


def _shift(direction: np.ufunc, column: Column, distances: Column) -> Column:
    """PostgreSQL leaves shifts to the processor, which reads only the distance's low bits and never overflows."""
    word_bits = 64 if column.type == BIGINT else 32
    return Column(column.type, direction(column.values, distances.values % word_bits).astype(column.type.dtype))


column_function("gcd", WIDE_INTEGERS, WIDE_INTEGERS, returns=WIDE_INTEGERS)(partial(_row_by_row, math.gcd))
column_function("lcm", WIDE_INTEGERS, WIDE_INTEGERS, returns=WIDE_INTEGERS)(partial(_row_by_row, math.lcm))
column_function("&", INTEGERS, INTEGERS, returns=INTEGERS)(partial(_bitwise, np.bitwise_and))
column_function("|", INTEGERS, INTEGERS, returns=INTEGERS)(partial(_bitwise, np.bitwise_or))
column_function("#", INTEGERS, INTEGERS, returns=INTEGERS)(partial(_bitwise, np.bitwise_xor))
column_function("~", INTEGERS, returns=INTEGERS)(lambda column: Column(column.type, ~column.values))
column_function("<<", INTEGERS, INTEGER, returns=INTEGERS)(partial(_shift, np.left_shift))
column_function(">>", INTEGERS, INTEGER, returns=INTEGERS)(partial(_shift, np.right_shift))


column_function("mod", INTEGERS, INTEGERS, returns=INTEGERS)(remainder)
