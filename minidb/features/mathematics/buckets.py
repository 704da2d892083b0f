"""width_bucket: which bar of a histogram a number belongs to.

The range from `start` to `end` is cut into buckets of equal width, which are numbered from 1. There is one more bucket
on either side. For `width_bucket(x, 0, 10, 2)`:

    x         -1 | 0  4 | 5  9 | 10
    bucket     0 | 1  1 | 2  2 |  3
"""

import math
from decimal import Decimal
from typing import Any

from minidb.features.scalar_functions import Integer, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.integers import INTEGER


@scalar_function_named("width_bucket")
def float_bucket(value: float, start: float, end: float, count: Integer) -> Integer:
    outside = _outside(value, start, end, count)
    if outside is not None:
        return outside
    before = count * (value - start) / (end - start)
    if not before < INTEGER.high:  # rounding can make it equal to `count`, and an overflow can make it NaN
        raise INTEGER.out_of_range()
    return int(before + 1)


@scalar_function_named("width_bucket")
def numeric_bucket(value: Decimal, start: Decimal, end: Decimal, count: Integer) -> Integer:
    from fractions import Fraction  # few runs need it, so it is left out of start-up

    outside = _outside(value, start, end, count)
    if outside is not None:
        return outside
    return count * (Fraction(value) - Fraction(start)) // (Fraction(end) - Fraction(start)) + 1


def _outside(value: Any, start: Any, end: Any, count: int) -> int | None:
    """Check the arguments. Return the bucket of a value that lies outside the range, or else None."""
    if count <= 0:
        raise _invalid("count must be greater than zero")
    if any(number != number for number in (value, start, end)):
        raise _invalid("operand, lower bound, and upper bound cannot be NaN")
    if {start, end} & {math.inf, -math.inf}:
        raise _invalid("lower and upper bounds must be finite")
    if start == end:
        raise _invalid("lower bound cannot equal upper bound")
    is_before, is_after = (value < start, value >= end) if start < end else (value > start, value <= end)
    if is_after and count == INTEGER.high:
        raise INTEGER.out_of_range()
    return 0 if is_before else count + 1 if is_after else None


def _invalid(message: str) -> SqlError:
    return SqlError(SqlState.INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION, message)
