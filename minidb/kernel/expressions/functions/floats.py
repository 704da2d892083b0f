"""Float arithmetic. Infinity and NaN may go in and come out, but finite numbers may not overflow or underflow.

Logarithms, powers and angles go through `math`, a row at a time. It calls the C library as PostgreSQL does, whereas
NumPy's own versions differ in the last digit from one processor to the next.
"""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from functools import partial

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.integers import division_by_zero
from minidb.kernel.expressions.registry import (
    Volatility,
    column_function,
    scalar_function,
    scalar_function_named,
    value_body,
)
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.floats import DOUBLE, REAL

FLOATS = (REAL, DOUBLE)
RADIANS_PER_DEGREE = math.pi / 180


def out_of_range(how: str) -> SqlError:
    return SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f"value out of range: {how}")


def negative_root() -> SqlError:
    return SqlError(SqlState.INVALID_ARGUMENT_FOR_POWER_FUNCTION, "cannot take square root of a negative number")


def check_logarithm(value: float | Decimal) -> None:
    if value == value and value <= 0:  # NaN passes
        what = "zero" if value == 0 else "a negative number"
        raise SqlError(SqlState.INVALID_ARGUMENT_FOR_LOGARITHM, f"cannot take logarithm of {what}")


def checked(operation: Callable[..., Array], *operands: Array, may_underflow: bool = True) -> Column:
    """Refuse an infinity or a zero that none of the operands explains."""
    with np.errstate(all="ignore"):
        result = operation(*operands)
    if np.isinf(result).any() or (may_underflow and not result.all()):
        finite = np.all([np.isfinite(operand) for operand in operands], axis=0)
        if (finite & np.isinf(result)).any():
            raise out_of_range("overflow")
        if may_underflow and (finite & np.all(operands, axis=0) & (result == 0)).any():
            raise out_of_range("underflow")
    return Column(REAL if result.dtype == REAL.dtype else DOUBLE, result)


def add(left: Column, right: Column) -> Column:
    return checked(np.add, left.values, right.values, may_underflow=False)


def subtract(left: Column, right: Column) -> Column:
    return checked(np.subtract, left.values, right.values, may_underflow=False)


def multiply(left: Column, right: Column) -> Column:
    return checked(np.multiply, left.values, right.values)


def divide(left: Column, right: Column) -> Column:
    if not np.isnan(left.values[right.values == 0]).all():
        raise division_by_zero()
    return checked(np.divide, left.values, right.values)


for _name, _body in {"+": add, "-": subtract, "*": multiply, "/": divide}.items():
    column_function(_name, FLOATS, FLOATS, returns=FLOATS)(_body)
    # The mixed pairs draw `real * integer` to double precision. Without them it would resolve to real.
    column_function(_name, FLOATS, (DOUBLE, REAL), returns=DOUBLE)(_body)


def _checked_value(operation: Callable[[float, float], float], may_underflow: bool, left: float, right: float) -> float:
    """Do what `checked` does, for single values of double precision."""
    result = operation(left, right)
    if math.isfinite(left) and math.isfinite(right):
        if math.isinf(result):
            raise out_of_range("overflow")
        if may_underflow and result == 0 and left != 0 and right != 0:
            raise out_of_range("underflow")
    return result


def _divide_values(dividend: float, divisor: float) -> float:
    if math.isnan(dividend):
        return dividend
    if divisor == 0:
        raise division_by_zero()
    return dividend / divisor


value_body("+", DOUBLE, DOUBLE)(partial(_checked_value, operator.add, False))
value_body("-", DOUBLE, DOUBLE)(partial(_checked_value, operator.sub, False))
value_body("*", DOUBLE, DOUBLE)(partial(_checked_value, operator.mul, True))
value_body("/", DOUBLE, DOUBLE)(partial(_checked_value, _divide_values, True))


def _never_failing(operation: np.ufunc, column: Column) -> Column:
    return Column(column.type, operation(column.values))


for _name, _operation in {"+": np.positive, "-": np.negative, "@": np.abs, "abs": np.abs}.items():
    column_function(_name, FLOATS, returns=FLOATS)(partial(_never_failing, _operation))

_ROUNDINGS = {"round": np.rint, "trunc": np.trunc, "floor": np.floor, "ceil": np.ceil, "ceiling": np.ceil}
for _name, _rounding in _ROUNDINGS.items():
    column_function(_name, DOUBLE, returns=DOUBLE)(partial(_never_failing, _rounding))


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
