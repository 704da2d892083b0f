"""Integer arithmetic, the casts among the integers, and `generate_series`.

NumPy's integers differ from SQL's in two ways. They wrap around on overflow, where SQL raises an error. And their
quotients round down, where SQL rounds toward zero.

Testing each result for overflow would cost more than computing it. So the operation is first tried on the least and the
greatest operands, in Python's unbounded integers. If those results fit, then so do all the others.

>>> add(SMALLINT.column([1, 32_767]), SMALLINT.column([1, 1]))
Traceback (most recent call last):
minidb.kernel.errors.SqlError: smallint out of range
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import Coercion, cast, column_function, table_function, value_body, value_cast
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, IntegerType, bounds

INTEGERS = (SMALLINT, INTEGER, BIGINT)
WIDE_INTEGERS = (INTEGER, BIGINT)


def division_by_zero() -> SqlError:
    return SqlError(SqlState.DIVISION_BY_ZERO, "division by zero")


def zero_step() -> SqlError:
    return SqlError(SqlState.INVALID_PARAMETER_VALUE, "step size cannot equal zero")


def integer_type(column: Column) -> IntegerType:
    assert isinstance(column.type, IntegerType)
    return column.type


def _compact(column: Column) -> Array:
    """Copy the values so that they lie side by side. Each pass over a view of a heap page reads its whole tuples."""
    return column.values if column.is_constant else np.ascontiguousarray(column.values)


def without_overflow(operation: Callable[..., Any], *columns: Column) -> Column:
    sql_type = integer_type(columns[0])
    operands = [_compact(column) for column in columns]
    extremes = [operation(*corner) for corner in product(*map(bounds, operands))]
    if sql_type.holds(*extremes):
        return Column(sql_type, operation(*operands))
    # The extremes may come from different rows, so the real results may fit after all. Compute them in a wider type.
    wider = object if sql_type == BIGINT else np.int64
    return sql_type.narrow(operation(*(operand.astype(wider) for operand in operands)))


@column_function("+", INTEGERS, INTEGERS, returns=INTEGERS)
def add(left: Column, right: Column) -> Column:
    return without_overflow(operator.add, left, right)


@column_function("-", INTEGERS, INTEGERS, returns=INTEGERS)
def subtract(left: Column, right: Column) -> Column:
    return without_overflow(operator.sub, left, right)


@column_function("*", INTEGERS, INTEGERS, returns=INTEGERS)
def multiply(left: Column, right: Column) -> Column:
    return without_overflow(operator.mul, left, right)


@column_function("+", INTEGERS, returns=INTEGERS)
def plus(column: Column) -> Column:
    return column


@column_function("-", INTEGERS, returns=INTEGERS)
def negate(column: Column) -> Column:
    return without_overflow(operator.neg, column)


def _quotients(dividends: Array, divisors: Array) -> Array:
    """Divide, rounding toward zero. NumPy's fast division rounds down, so inexact negative quotients need 1 more.

    >>> _quotients(np.array([7, -7, -8]), np.array([2, 2, 2]))
    array([ 3, -3, -4])
    """
    least, greatest = bounds(divisors)
    if least <= 0 <= greatest and not divisors.all():
        raise division_by_zero()
    with np.errstate(over="ignore"):  # the least integer divided by -1 overflows, and `divide` reports that
        quotients: Array = dividends // divisors
    if least < 0 or bounds(dividends)[0] < 0:
        signs_differ = (dividends ^ divisors) < 0
        quotients += signs_differ & (quotients * divisors != dividends)
    return quotients


@column_function("/", INTEGERS, INTEGERS, returns=INTEGERS)
def divide(left: Column, right: Column) -> Column:
    sql_type, dividends, divisors = integer_type(left), _compact(left), _compact(right)
    quotients = _quotients(dividends, divisors)
    if bounds(divisors)[0] < 0 and ((divisors == -1) & (dividends == sql_type.low)).any():
        raise sql_type.out_of_range()
    return Column(sql_type, quotients)


@column_function("%", INTEGERS, INTEGERS, returns=INTEGERS)
def remainder(left: Column, right: Column) -> Column:
    dividends, divisors = _compact(left), _compact(right)
    constant = int(divisors[0]) if right.is_constant else 0
    if constant > 0 and constant.bit_count() == 1 and dividends.min() >= 0:
        return Column(left.type, dividends & (constant - 1))  # for a power of two, the remainder is the low bits
    return Column(left.type, dividends - _quotients(dividends, divisors) * divisors)


# The same on single values, for the row executor


def _divide_values(dividend: int, divisor: int) -> int:
    """Python's `//` rounds down, but SQL rounds toward zero.

    >>> -7 // 2, _divide_values(-7, 2)
    (-4, -3)
    """
    if divisor == 0:
        raise division_by_zero()
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _remainder_of_values(dividend: int, divisor: int) -> int:
    return dividend - _divide_values(dividend, divisor) * divisor


def _checked_value(sql_type: IntegerType, operation: Callable[..., int], *values: int) -> int:
    """Python's integers never overflow, so the result is computed first and then checked."""
    return sql_type.checked(operation(*values))


_ON_VALUES = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide_values, "%": _remainder_of_values}
for _integer in INTEGERS:
    value_body("-", _integer)(partial(_checked_value, _integer, operator.neg))
    for _name, _operation in _ON_VALUES.items():
        value_body(_name, _integer, _integer)(partial(_checked_value, _integer, _operation))


# A cast to a wider type is implicit. One to a narrower type can fail, so it needs an assignment or a CAST.


def _to_integer(target: IntegerType, column: Column) -> Column:
    return target.narrow(column.values)


for _narrower, _wider in combinations(INTEGERS, 2):
    cast(_narrower, _wider, Coercion.IMPLICIT)(partial(_to_integer, _wider))
    cast(_wider, _narrower, Coercion.ASSIGNMENT)(partial(_to_integer, _narrower))
    value_cast(_narrower, _wider)(int)
    value_cast(_wider, _narrower)(_narrower.checked)


@cast(INTEGER, BOOLEAN, Coercion.EXPLICIT)
def integer_to_boolean(column: Column) -> Column:
    return Column(BOOLEAN, column.values != 0)


@cast(BOOLEAN, INTEGER, Coercion.EXPLICIT)
def boolean_to_integer(column: Column) -> Column:
    return Column(INTEGER, column.values.astype(INTEGER.dtype))


def generate_series(sql_type: IntegerType, start: int, stop: int, step: int = 1) -> Iterator[Column]:
    """Yield the numbers from `start` to `stop`, a batch at a time.

    >>> [column.to_list() for column in generate_series(INTEGER, 10, 30, 10)]
    [[10, 20, 30]]
    """
    if step == 0:
        raise zero_step()
    remaining = range(start, stop + (1 if step > 0 else -1), step)
    # An offset may wrap around, but adding the first value wraps it back.
    offsets = np.arange(len(remaining[:BATCH_ROWS]), dtype=sql_type.dtype) * step
    while remaining:
        yield Column(sql_type, offsets[: len(remaining[:BATCH_ROWS])] + remaining[0])
        remaining = remaining[BATCH_ROWS:]


for _type, _count in product(WIDE_INTEGERS, (2, 3)):
    table_function("generate_series", *[_type] * _count, returns=_type)(partial(generate_series, _type))
