"""numeric arithmetic, where the hard part is how many digits to give.

Sums and products are exact. They stay packed when the batch's bounds prove that they fit, and otherwise become
Decimals. Quotients, roots and logarithms cannot be exact, so they get about 16 significant digits, and never fewer
decimals than their arguments. PostgreSQL stores numerics in groups of four digits and estimates a result's size from
the leading group, which is why 1 / 3.0 has 20 decimals and 10 / 3.0 has 16. We make the same estimates.
"""

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import partial
from itertools import accumulate, islice, repeat, takewhile

import numpy as np

from minidb.features.numeric.type import (
    EXACT,
    MAX_SCALE,
    MAX_WHOLE_DIGITS,
    NUMERIC,
    ONE,
    ZERO,
    at_one_scale,
    round_column,
    round_value,
    scale_of,
    unit,
)
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.aggregates import add_up_exactly, only_totals, register_sum
from minidb.kernel.expressions.functions.floats import FLOATS
from minidb.kernel.expressions.functions.integers import INTEGERS, division_by_zero, zero_step
from minidb.kernel.expressions.registry import Coercion, Groups, cast, column_function, table_function, value_cast
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.integers import BIGINT, INT64_MAX, INTEGER, SAFE_DIGITS, IntegerType, magnitude

SIGNIFICANT_DIGITS = 16
MAX_CHOSEN_SCALE = 1000


def _row_by_row(operation: Callable[..., Decimal], *columns: Column) -> Column:
    return NUMERIC.encode(list(map(operation, *(NUMERIC.unpack(column).values for column in columns))))


# Exact results


def _add_or_subtract(packed: np.ufunc, exact: Callable[..., Decimal], left: Column, right: Column) -> Column:
    aligned = at_one_scale(left, right)
    if aligned and sum(map(magnitude, aligned)) <= INT64_MAX:
        return NUMERIC.packed(packed(*aligned), max(left.scale, right.scale))
    return _row_by_row(exact, left, right)


@column_function("+", NUMERIC, NUMERIC, returns=NUMERIC)
def add(left: Column, right: Column) -> Column:
    return _add_or_subtract(np.add, EXACT.add, left, right)


@column_function("-", NUMERIC, NUMERIC, returns=NUMERIC)
def subtract(left: Column, right: Column) -> Column:
    return _add_or_subtract(np.subtract, EXACT.subtract, left, right)


@column_function("*", NUMERIC, NUMERIC, returns=NUMERIC)
def multiply(left: Column, right: Column) -> Column:
    scale = left.scale + right.scale
    packed = left.is_packed and right.is_packed and scale <= SAFE_DIGITS
    if packed and magnitude(left.values) * magnitude(right.values) <= INT64_MAX:
        return NUMERIC.packed(left.values * right.values, scale)
    return _row_by_row(_product, left, right)


def _product(left: Decimal, right: Decimal) -> Decimal:
    product = EXACT.multiply(left, right)
    return product if scale_of(product) <= MAX_SCALE else round_value(product, MAX_SCALE)


@column_function("+", NUMERIC, returns=NUMERIC)
def plus(column: Column) -> Column:
    return NUMERIC.packed(column.values, column.scale) if column.is_packed else Column(NUMERIC, column.values)


@column_function("-", NUMERIC, returns=NUMERIC)
def negate(column: Column) -> Column:
    return subtract(NUMERIC.encode([ZERO]).repeat(len(column)), column)


@column_function(("abs", "@"), NUMERIC, returns=NUMERIC)
def absolute(column: Column) -> Column:
    if column.is_packed and magnitude(column.values) <= INT64_MAX:
        return NUMERIC.packed(np.abs(column.values), column.scale)
    return _row_by_row(Decimal.copy_abs, column)


@scalar_function
def sign(value: Decimal) -> Decimal:
    return EXACT.compare(value, ZERO)


@scalar_function
def scale(value: Decimal) -> Integer | None:
    return scale_of(value) if value.is_finite() else None


def _round(rounding: str, column: Column, scales: Column | None = None) -> Column:
    wanted = [0] if scales is None else (scales[:1] if scales.is_constant else scales).to_list()
    wanted = [min(max(scale, -MAX_WHOLE_DIGITS - 1), MAX_SCALE) for scale in wanted]
    if len(set(wanted)) == 1:
        return round_column(column, wanted[0], rounding)
    return NUMERIC.encode(interruptible_list(map(round_value, NUMERIC.decode(column), wanted, repeat(rounding))))


for _name, _rounding in ("round", ROUND_HALF_UP), ("trunc", ROUND_DOWN):
    column_function(_name, NUMERIC, returns=NUMERIC)(partial(_round, _rounding))
    column_function(_name, NUMERIC, INTEGER, returns=NUMERIC)(partial(_round, _rounding))
column_function("floor", NUMERIC, returns=NUMERIC)(partial(_round, ROUND_FLOOR))
column_function(("ceil", "ceiling"), NUMERIC, returns=NUMERIC)(partial(_round, ROUND_CEILING))


@scalar_function
def div(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor and not dividend.is_nan():
        raise division_by_zero()
    return EXACT.divide_int(dividend, divisor)


@scalar_function_named("%", "mod")
def remainder(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor and not dividend.is_nan():
        raise division_by_zero()
    return EXACT.remainder(dividend, divisor)


@table_function("generate_series", NUMERIC, NUMERIC, returns=NUMERIC)
@table_function("generate_series", NUMERIC, NUMERIC, NUMERIC, returns=NUMERIC)
def generate_series(start: Decimal, stop: Decimal, step: Decimal = ONE) -> Iterator[Column]:
    for role, value in ("start value", start), ("stop value", stop), ("step size", step):
        if not value.is_finite():
            what = "NaN" if value.is_nan() else "infinity"
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"{role} cannot be {what}")
    if not step:
        raise zero_step()
    endless = accumulate(repeat(step), EXACT.add, initial=start)
    series = takewhile(lambda value: value <= stop if step > 0 else value >= stop, endless)
    while values := interruptible_list(islice(series, BATCH_ROWS)):
        yield NUMERIC.encode(values)


# Division


def choose_scale(whole_digits: int, *arguments: Decimal) -> int:
    """The scale for a result with about so many digits before its point."""
    return min(max(SIGNIFICANT_DIGITS - whole_digits, 0, *map(scale_of, arguments)), MAX_CHOSEN_SCALE)


def leading_group(value: Decimal) -> tuple[int, int]:
    """The power of 10,000 at which a value starts, and its four digits there.

    >>> leading_group(Decimal("123456.7")), leading_group(Decimal("0.05"))
    ((1, 12), (-1, 500))
    """
    weight = value.adjusted() // 4 if value else 0
    return weight, abs(int(EXACT.scaleb(value, -4 * weight)))


def _leading_groups(column: Column) -> tuple[Array, Array]:
    """`leading_group` for a packed column."""
    powers = 10 ** np.arange(SAFE_DIGITS + 1, dtype=np.uint64)
    sizes = np.abs(column.values).view(np.uint64)
    weights = np.where(sizes, (powers.searchsorted(sizes, "right") - 1 - column.scale) // 4, 0)
    places = 4 * weights + column.scale
    return weights, sizes // powers[np.maximum(places, 0)] * powers[np.maximum(-places, 0)]


def quotient(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not (divisor and dividend.is_finite() and divisor.is_finite()):
        return div(dividend, divisor)
    (weight, group), (divisor_weight, divisor_group) = leading_group(dividend), leading_group(divisor)
    scale = choose_scale(4 * (weight - divisor_weight - (group <= divisor_group)), dividend, divisor)
    one_digit_more = EXACT.divide_int(EXACT.scaleb(dividend, scale + 1), divisor)
    return round_value(EXACT.scaleb(one_digit_more, -scale - 1), scale)


@column_function("/", NUMERIC, NUMERIC, returns=NUMERIC)
def divide(left: Column, right: Column) -> Column:
    """Quotients stay packed only if they share a scale and fit, but NumPy can always choose the scales."""
    if not (left.is_packed and right.is_packed and right.values.all()):
        return _row_by_row(quotient, left, right)
    (weights, groups), (divisor_weights, divisor_groups) = _leading_groups(left), _leading_groups(right)
    whole_digits = 4 * (weights - divisor_weights - (groups <= divisor_groups))
    scales = np.maximum(SIGNIFICANT_DIGITS - whole_digits, max(left.scale, right.scale))
    shifts = scales + right.scale - left.scale
    signs = np.sign(left.values) * np.sign(right.values)
    if len(scales) and scales.min() == scales.max() <= SAFE_DIGITS:
        largest = max(magnitude(left.values), magnitude(right.values))
        if largest < 10**17 and np.abs(left.values / right.values).max() * 10.0 ** shifts[0] < 9e18:
            digits = _long_division(np.abs(left.values), np.abs(right.values), int(shifts[0]))
            return NUMERIC.packed(digits * signs, int(scales[0]))
    powers = 10 ** np.arange(shifts.max(initial=0) + 1, dtype=object)
    dividends, divisors = np.abs(left.values.astype(object)) * powers[shifts], np.abs(right.values.astype(object))
    digits = (dividends + divisors // 2) // divisors * signs
    units = np.array([unit(scale) for scale in range(scales.max(initial=0) + 1)])
    return Column(NUMERIC, np.frompyfunc(EXACT.multiply, 2, 1)(digits, units[scales]))


def _long_division(dividends: Array, divisors: Array, places: int) -> Array:
    """Rounded quotients with `places` more digits. As on paper, but each step brings down all the zeros that fit.

    >>> _long_division(np.array([2, 100]), np.array([3, 8]), 16)
    array([  6666666666666667, 125000000000000000])
    """
    digits, rest = np.divmod(dividends, divisors)
    step = SAFE_DIGITS - len(str(divisors.max()))
    for remaining in range(places, 0, -step):
        factor = 10 ** min(step, remaining)
        more, rest = np.divmod(rest * factor, divisors)
        digits = digits * factor + more
    return np.asarray(digits + (2 * rest >= divisors))


def root_to_scale(value: Decimal, scale: int) -> Decimal:
    one_digit_more = math.isqrt(int(EXACT.scaleb(value, 2 * (scale + 1))))
    return round_value(EXACT.scaleb(one_digit_more, -scale - 1), scale)


# Casts to and from numeric. In the line of number types, it stands above the integers and below the floats.


def to_numeric(column: Column) -> Column:
    """A float keeps only the digits that it can vouch for, so 0.1 stays 0.1."""
    if isinstance(column.type, FloatType):
        return NUMERIC.encode([Decimal(f"{value:.{column.type.digits}g}") for value in column.values.tolist()])
    return NUMERIC.packed(column.values.astype(np.int64, copy=False), 0)


def _to_integer(target: IntegerType, column: Column) -> Column:
    """A numeric that is halfway between two integers rounds away from zero."""
    rounded = round_column(column, 0)
    if rounded.is_packed:
        return target.narrow(rounded.values)
    for value in rounded.values:
        if not value.is_finite():
            what = "NaN" if value.is_nan() else "infinity"
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"cannot convert {what} to {target.name}")
        if not target.low <= value <= target.high:
            raise target.out_of_range()
    return target.encode(list(map(int, rounded.values)))


def _to_float(target: FloatType, column: Column) -> Column:
    if column.is_packed and max(magnitude(column.values), 10**column.scale) <= 10**target.digits:
        # Both operands are exact as floats, so the division is the only rounding.
        return Column(target, column.values.astype(target.dtype) / 10**column.scale)
    return target.parse_all(NUMERIC.format_all(column))


for _integer in INTEGERS:
    cast(_integer, NUMERIC, Coercion.IMPLICIT)(to_numeric)
    cast(NUMERIC, _integer, Coercion.ASSIGNMENT)(partial(_to_integer, _integer))
    value_cast(_integer, NUMERIC)(Decimal)
for _float in FLOATS:
    cast(NUMERIC, _float, Coercion.IMPLICIT)(partial(_to_float, _float))
    cast(_float, NUMERIC, Coercion.ASSIGNMENT)(to_numeric)


# sum and avg of numerics. They serve integers too, wherever the result is a numeric.


def exact_totals(groups: Groups, column: Column) -> Column:
    if not column.is_packed:
        decimals = [ZERO] * groups.count
        for group, value in zip(groups.of_row.tolist(), column.values.tolist(), strict=True):
            decimals[group] = EXACT.add(decimals[group], value)
        return NUMERIC.encode(decimals)
    return NUMERIC.of_digits(add_up_exactly(groups, column.values), column.scale)


def _mean(counts: Column, totals: Column) -> Column:
    return divide(totals, to_numeric(counts))


for _type in BIGINT, NUMERIC:
    register_sum("sum", _type, NUMERIC, exact_totals, only_totals)
for _type in *INTEGERS, NUMERIC:
    register_sum("avg", _type, NUMERIC, exact_totals, _mean)
