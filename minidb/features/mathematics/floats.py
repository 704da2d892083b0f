"""Functions of floats.

Logarithms, powers and angles go through `math`, a row at a time. It calls the C library as PostgreSQL does, whereas
NumPy's own versions differ in the last digit from one processor to the next.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np

from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.floats import FLOATS, checked, never_failing, out_of_range
from minidb.kernel.expressions.registry import Volatility, column_function
from minidb.kernel.types.base import Column
from minidb.kernel.types.floats import DOUBLE

RADIANS_PER_DEGREE = math.pi / 180


def negative_root() -> SqlError:
    return SqlError(SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION, "cannot take square root of a negative number")


def check_logarithm(value: float | Decimal) -> None:
    if value == value and value <= 0:  # NaN passes
        what = "zero" if value == 0 else "a negative number"
        raise SqlError(SqlState.INVALID_ARGUMENT_FOR_LOGARITHM, f"cannot take logarithm of {what}")


column_function(("abs", "@"), FLOATS, returns=FLOATS)(partial(never_failing, np.abs))


_ROUNDINGS = {"round": np.rint, "trunc": np.trunc, "floor": np.floor, "ceil": np.ceil, "ceiling": np.ceil}
for _name, _rounding in _ROUNDINGS.items():
    column_function(_name, DOUBLE, returns=DOUBLE)(partial(never_failing, _rounding))


@column_function("sign", DOUBLE, returns=DOUBLE)
def sign(column: Column) -> Column:
    return Column(DOUBLE, np.subtract(column.values > 0, column.values < 0, dtype=np.float64))


@column_function(("sqrt", "|/"), DOUBLE, returns=DOUBLE)
def square_root(column: Column) -> Column:
    if (column.values < 0).any():
        raise negative_root()
    return checked(np.sqrt, column.values)


@column_function("degrees", DOUBLE, returns=DOUBLE)
def degrees(column: Column) -> Column:
    return checked(lambda angles: angles / RADIANS_PER_DEGREE, column.values)


@column_function("radians", DOUBLE, returns=DOUBLE)
def radians(column: Column) -> Column:
    return checked(lambda angles: angles * RADIANS_PER_DEGREE, column.values)


@column_function("random", returns=DOUBLE, volatility=Volatility.VOLATILE)
def random(*, rows: int) -> Column:
    return Column(DOUBLE, np.random.default_rng().random(rows))


@scalar_function
def pi() -> float:
    return math.pi


@scalar_function_named("cbrt", "||/")
def cube_root(value: float) -> float:
    return math.cbrt(value)


@scalar_function_named("power", "pow", "^")
def power(base: float, exponent: float) -> float:
    if base == 0 and exponent < 0:
        raise SqlError(SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION, "zero raised to a negative power is undefined")
    if base < 0 and math.isfinite(exponent) and not exponent.is_integer():
        message = "a negative number raised to a non-integer power yields a complex result"
        raise SqlError(SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION, message)
    return _growing(math.pow, base, exponent)


@scalar_function
def exp(value: float) -> float:
    return _growing(math.exp, value)


def _growing(function: Callable[..., float], *arguments: float) -> float:
    try:
        result = function(*arguments)
    except OverflowError:
        raise out_of_range("overflow") from None
    if result == 0 and all(argument and math.isfinite(argument) for argument in arguments):
        raise out_of_range("underflow")
    return result


@scalar_function
def ln(value: float) -> float:
    check_logarithm(value)
    return math.log(value)


@scalar_function_named("log", "log10")
def log10(value: float) -> float:
    check_logarithm(value)
    return math.log10(value)


@scalar_function
def atan2(y: float, x: float) -> float:
    return math.atan2(y, x)


def _cot(angle: float) -> float:
    return 1 / math.tan(angle) if angle else math.copysign(math.inf, angle)


def _atanh(value: float) -> float:
    return math.atanh(value) if abs(value) != 1 else math.copysign(math.inf, value)


def _trigonometric(function: Callable[[float], float]) -> Callable[[float], float]:
    def apply(value: float) -> float:
        try:
            return function(value)
        except ValueError:
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range") from None
        except OverflowError:  # only sinh and cosh can, and PostgreSQL lets them
            return function(math.copysign(math.inf, value))

    return apply


for _function in (
    *(math.sin, math.cos, math.tan, _cot, math.asin, math.acos, math.atan),
    *(math.sinh, math.cosh, math.tanh, math.asinh, math.acosh, _atanh),
):
    scalar_function_named(_function.__name__.lstrip("_"))(_trigonometric(_function))
