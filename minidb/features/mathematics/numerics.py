"""Roots, logarithms and powers of numerics. They choose the number of their digits just as division does."""

import math
from collections.abc import Callable
from decimal import Context, Decimal

from minidb.features.mathematics import floats
from minidb.features.numeric.functions import choose_scale, leading_group, root_to_scale, sign
from minidb.features.numeric.type import (
    EXACT,
    INFINITY,
    MAX_WHOLE_DIGITS,
    NAN,
    ONE,
    ZERO,
    overflow,
    round_value,
    scale_of,
    unit,
)
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.integers import division_by_zero
from minidb.kernel.types.integers import INTEGER

GUARD_DIGITS = 20
MAX_NATURAL_EXPONENT = 6000
MAX_FACTORIAL = 32_177  # the next has more digits than a numeric may


def _on_digits(function: Callable[[int, int], int], left: Decimal, right: Decimal) -> Decimal:
    if not (left.is_finite() and right.is_finite()):
        return NAN
    scale = max(scale_of(left), scale_of(right))
    return EXACT.scaleb(function(int(EXACT.scaleb(left, scale)), int(EXACT.scaleb(right, scale))), -scale)


@scalar_function
def gcd(left: Decimal, right: Decimal) -> Decimal:
    return _on_digits(math.gcd, left, right)


@scalar_function
def lcm(left: Decimal, right: Decimal) -> Decimal:
    return _on_digits(math.lcm, left, right)


@scalar_function
def factorial(number: int) -> Decimal:
    if number < 0:
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "factorial of a negative number is undefined")
    if number > MAX_FACTORIAL:
        raise overflow()
    return _product_of(range(1, number + 1))


def _product_of(numbers: range) -> Decimal:
    """By halves. Turning one huge int into a Decimal would take half a second, in which no other thread runs."""
    if len(numbers) <= 100:
        return Decimal(math.prod(numbers))
    return EXACT.multiply(_product_of(numbers[::2]), _product_of(numbers[1::2]))


def _working(digits: int) -> Context:
    """A context in which a result of so many digits comes out right."""
    context = EXACT.copy()
    context.prec = max(digits, 0) + GUARD_DIGITS
    return context


@scalar_function
def sqrt(value: Decimal) -> Decimal:
    if value.is_signed():
        raise floats.negative_root()
    if not value.is_finite():
        return value
    return root_to_scale(value, choose_scale(2 * leading_group(value)[0] + 1, value))


@scalar_function
def exp(value: Decimal) -> Decimal:
    if not value.is_finite():
        return EXACT.exp(value)
    if value >= MAX_NATURAL_EXPONENT:
        raise overflow()
    whole_digits = int(max(float(value), -MAX_NATURAL_EXPONENT) * math.log10(math.e))
    scale = choose_scale(whole_digits, value)
    return round_value(_working(whole_digits + scale).exp(value), scale)


def _ln(value: Decimal, digits: int = 0) -> Decimal:
    """Very near 1, Decimal would spend seconds to find that ln(x) is x - 1."""
    context, distance = _working(digits), EXACT.subtract(value, ONE)
    return context.plus(distance) if distance.adjusted() < -context.prec else context.ln(value)


def _ln_digits(value: Decimal) -> int:
    """About how many digits ln(value) has before its point. Near 1, ln(x) is close to x - 1."""
    distance = EXACT.subtract(value, ONE)
    if distance.copy_abs() <= unit(1):
        return distance.adjusted() if distance else 0
    return int(math.log10(abs(float(_ln(value)))))


@scalar_function
def ln(value: Decimal) -> Decimal:
    floats.check_logarithm(value)
    if not value.is_finite():
        return value
    whole_digits = _ln_digits(value)
    scale = choose_scale(whole_digits, value)
    return round_value(_ln(value, whole_digits + scale), scale)


@scalar_function
def log(base: Decimal, value: Decimal) -> Decimal:
    if base.is_nan() or value.is_nan():
        return NAN
    floats.check_logarithm(base)
    floats.check_logarithm(value)
    if base == INFINITY or value == INFINITY:
        return EXACT.divide_int(value, base)
    if base == 1:
        raise division_by_zero()
    whole_digits = _ln_digits(value) - _ln_digits(base)
    scale = choose_scale(whole_digits, base, value)
    digits = whole_digits + scale
    return round_value(_working(digits).divide(_ln(value, digits), _ln(base, digits)), scale)


@scalar_function_named("log", "log10")
def log10(value: Decimal) -> Decimal:
    return log(Decimal(10), value)


@scalar_function_named("power", "pow", "^")
def power(base: Decimal, exponent: Decimal) -> Decimal:
    # Errors and infinities are as for floats. They depend only on what kind of number each argument is.
    by_kind = floats.power(_base_like(base), _exponent_like(exponent))
    if not (base.is_finite() and exponent.is_finite()):
        return Decimal.from_float(by_kind)
    is_small_integer = exponent == round_value(exponent, 0) and INTEGER.low <= exponent <= INTEGER.high
    if not base:
        return round_value(Decimal.from_float(by_kind), choose_scale(0, base if is_small_integer else ZERO))
    natural_exponent = float(EXACT.multiply(_ln(base.copy_abs()), exponent))
    if natural_exponent >= (MAX_WHOLE_DIGITS * math.log(10) + 1 if is_small_integer else MAX_NATURAL_EXPONENT):
        raise overflow()
    whole_digits = int(max(natural_exponent, -MAX_NATURAL_EXPONENT) * math.log10(math.e))
    scale = choose_scale(0, base) if is_small_integer else choose_scale(whole_digits, base, exponent)
    context = _working(whole_digits + scale)
    if base < 0 or is_small_integer:
        return round_value(context.power(base, exponent), scale)
    # `power` would work to as many digits as the base has, however few are wanted.
    return round_value(context.exp(context.multiply(_ln(base, whole_digits + scale), exponent)), scale)


def _base_like(value: Decimal) -> float:
    """A float with the same sign, and on the same side of 1."""
    if not value.is_finite() or value in (-1, 0, 1):
        return float(value)
    return (2 if value.copy_abs() > 1 else 0.5) * float(sign(value))


def _exponent_like(value: Decimal) -> float:
    """A float with the same sign that is likewise even, odd or a fraction."""
    if not value.is_finite():
        return float(value)
    return {ZERO: 2, ONE: 1}.get(EXACT.remainder(value.copy_abs(), 2), 0.5) * float(sign(value))
