"""Arithmetic and the numeric functions. Integers are computed in 64 bits, and division by zero gives NULL."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from functools import partial

from minidb.features.conditionals.nodes import Case, Coalesce
from minidb.features.numeric import type as numeric
from minidb.features.numeric.type import EXACT, NUMERIC, round_value
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import call, coerce
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.planner.logical import Subquery
from minidb.kernel.types.base import Column
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER, IntegerType
from minidb.tools.mysql.translation.conversions import (
    FALSE,
    MAX_DIGITS,
    MAX_SCALE,
    Kind,
    as_decimal,
    as_double,
    as_integer,
    as_number,
    combined_scale,
    constant_integer,
    converting,
    form,
    function,
    kind_of,
    kinds_of,
    refusal,
    rounded,
    scale_of,
)
from minidb.tools.mysql.translation.declared import declared, definition

EXTRA_SCALE = 4
"""A quotient shows this many more decimal places than its dividend. MariaDB calls it `div_precision_increment`."""
_CHOOSING = ("min", "max", "lag", "lead", "first_value", "last_value", "nth_value")
_WORD_DIGITS = 9  # MariaDB computes decimals in words of this many digits


# Operators


def _widened(*values: Expression) -> list[Expression]:
    """The operands, in the widest of their kinds."""
    numbers = [as_number(value) for value in values]
    kinds = kinds_of(numbers)
    widest = next(kind for kind in (Kind.DOUBLE, Kind.DECIMAL, Kind.INTEGER) if kind in kinds)
    return [coerce(number, widest.value) for number in numbers]


def _arithmetic(name: str, combine: Callable[[list[int]], int], first: Expression, *rest: Expression) -> Expression:
    operands = first, *rest
    result = call(name, *_widened(*operands))
    if rest or name == "abs":
        result = _with_sign_of(result, *operands)
    return rounded(result, combined_scale(max if result.type == DOUBLE else combine, operands))


def _with_sign_of(result: Expression, *operands: Expression) -> Expression:
    """An integer that is computed from an UNSIGNED one is UNSIGNED too, so it is an error if it is negative."""
    return _unsigned(result) if result.type == BIGINT and any(map(_is_unsigned, operands)) else result


def _is_unsigned(value: Expression) -> bool:
    """A choice among values is UNSIGNED only if all of them are."""
    match found := definition(value):
        case FunctionCall(function=function) if function.name == "mysql_not_negative":
            return True
        case Case(arguments=parts):
            choices = [*parts[1::2], parts[-1]]
        case Cast(explicit=False) | Coalesce():
            choices = list(found.arguments)
        case FunctionCall(function=function) if function.name in ("greatest", "least"):
            choices = list(found.arguments)
        case Lifted() if hasattr(found, "function") and found.function.name in _CHOOSING:  # with or without OVER
            choices = [found.arguments[0]]
        case Subquery():
            choices = [found.plan.outputs[-1]]
        case _:
            return declared(found).is_unsigned
    choices = [each for each in choices if not (isinstance(each, Constant) and each.value is None)]
    return isinstance(found.type, IntegerType) and bool(choices) and all(map(_is_unsigned, choices))


def _unsigned(value: Expression) -> Expression:
    return call("mysql_not_negative", as_integer(value))


special_form("mysql_add")(partial(_arithmetic, "+", max))
special_form("mysql_subtract", "mysql_negate")(partial(_arithmetic, "-", max))
special_form("mysql_multiply")(partial(_arithmetic, "*", sum))
form("abs")(partial(_arithmetic, "abs", max))


@special_form("mysql_divide")
def divide(left: Expression, right: Expression) -> Expression:
    dividend, divisor = _widened(left, right)
    if dividend.type == DOUBLE:
        scale = combined_scale(max, [left, right])
        return rounded(call("/", dividend, _nonzero(divisor)), None if scale is None else scale + EXTRA_SCALE)
    quotient = call("mysql_quotient", dividend, _nonzero(divisor))
    if (scale := scale_of(left)) is None:  # a column of PostgreSQL's plain `numeric`, whose values have their own
        return call("round", quotient, call("+", call("scale", dividend), Constant(INTEGER, EXTRA_SCALE)))
    return rounded(quotient, scale + EXTRA_SCALE)


@special_form("mysql_div")
def _whole_quotient(left: Expression, right: Expression) -> Expression:
    if kinds_of([left, right]) == {Kind.INTEGER}:
        quotient = call("/", as_integer(left), _nonzero(as_integer(right)))
    else:
        quotient = coerce(call("div", as_decimal(left), _nonzero(as_decimal(right))), BIGINT)
    return _with_sign_of(quotient, left, right)


@form("mod")
def _remainder(left: Expression, right: Expression) -> Expression:
    dividend, divisor = _widened(left, right)
    remainder = call("mysql_fmod" if dividend.type == DOUBLE else "%", dividend, _nonzero(divisor))
    return rounded(_with_sign_of(remainder, left), combined_scale(max, [left, right]))


def _nonzero(divisor: Expression) -> Expression:
    return call("mysql_divisor", divisor, FALSE)


@column_function("mysql_divisor", (BIGINT, NUMERIC, DOUBLE), BOOLEAN, returns=(BIGINT, NUMERIC, DOUBLE))
def _null_for_zero(divisors: Column, is_strict: Column) -> Column:
    is_zero = divisors.values == 0
    if is_zero.any() and is_strict.values[0]:
        raise SqlError(SqlState.DIVISION_BY_ZERO, "division by zero")
    return Column(divisors.type, divisors.values, is_zero if is_zero.any() else None, divisors.scale)


@scalar_function
def mysql_quotient(dividend: Decimal, divisor: Decimal) -> Decimal:
    """MariaDB cuts a quotient off after a whole number of words.

    >>> mysql_quotient(Decimal(2), Decimal(3))
    Decimal('0.666666666')
    """
    scales = numeric.scale_of(dividend), numeric.scale_of(divisor)
    words = max(sum(map(_words, scales)), _words(sum(scales) + EXTRA_SCALE))
    digits = EXACT.divide_int(EXACT.scaleb(dividend, words * _WORD_DIGITS), divisor)
    return EXACT.scaleb(digits, -words * _WORD_DIGITS)


def _words(digits: int) -> int:
    return math.ceil(digits / _WORD_DIGITS)


@scalar_function
def mysql_fmod(dividend: float, divisor: float) -> float:
    return math.fmod(dividend, divisor)


def _register_bit_operator(name: str, operation: Callable[[int, int], int]) -> None:
    """MariaDB computes these in 64 bits without a sign, and minidb has no such type."""

    @scalar_function_named(name)
    def compute(left: int, right: int) -> int:
        result = operation(left % 2**64, right % 2**64) % 2**64
        if result > BIGINT.high:
            raise unsupported("a result of a bit operator that needs BIGINT UNSIGNED")
        return result

    @special_form(name)
    def bind(left: Expression, right: Expression) -> Expression:
        if kinds_of([left, right]) - {Kind.INTEGER}:
            raise refusal("a bit operator on anything but integers", left, right)
        return _unsigned(call(name, as_integer(left), as_integer(right)))


_register_bit_operator("mysql_bitwise_and", operator.and_)
_register_bit_operator("mysql_bitwise_or", operator.or_)
_register_bit_operator("mysql_bitwise_xor", operator.xor)
_register_bit_operator("mysql_shift_left", lambda bits, count: bits << min(count, 64))
_register_bit_operator("mysql_shift_right", operator.rshift)


# Rounding


def _to_places(name: str, value: Expression, places: Expression | None = None) -> Expression:
    """`name` is the engine's `round` or `trunc`."""
    count = constant_integer(places, "a number of decimal places") if places else 0
    if abs(count) > MAX_SCALE:
        raise unsupported(f"rounding to more than {MAX_SCALE} places")
    number = as_number(value)
    if number.type == DOUBLE:
        result = call("mysql_round_double", number, Constant(BIGINT, count), Constant(BOOLEAN, name == "trunc"))
    else:
        result = call(name, coerce(number, NUMERIC), Constant(INTEGER, count))
    return (
        _with_sign_of(coerce(result, BIGINT), value)
        if kind_of(number) is Kind.INTEGER
        else rounded(result, max(count, 0))
    )


form("round")(partial(_to_places, "round"))
form("truncate")(lambda value, places: _to_places("trunc", value, places))


@scalar_function
def mysql_round_double(number: float, places: int, truncates: bool) -> float:
    """A half goes to the even neighbour."""
    whole = math.trunc if truncates else round
    factor = 10.0 ** abs(places)
    if places < 0:
        return whole(number / factor) * factor
    return whole(number * factor) / factor if math.isfinite(number * factor) else number


def _to_whole(name: str, value: Expression) -> Expression:
    number = as_number(value)
    if number.type == DOUBLE:
        return rounded(call(name, number), 0)
    return _with_sign_of(coerce(call(name, coerce(number, NUMERIC)), BIGINT), value)


form("floor")(partial(_to_whole, "floor"))
form("ceil", "ceiling")(partial(_to_whole, "ceil"))


@form("format")
def _format(value: Expression, places: Expression) -> Expression:
    count = Constant(INTEGER, max(constant_integer(places, "a number of decimal places"), 0))
    return call("mysql_with_commas", as_decimal(_to_places("round", value, count)), count)


@scalar_function
def mysql_with_commas(number: Decimal, places: int) -> str:
    return f"{round_value(number, places):,f}"


# Casts


form("sign")(lambda value: coerce(call("sign", as_double(value)), INTEGER))
special_form("mysql_cast_double")(as_double)
special_form("mysql_cast_unsigned")(_unsigned)


@special_form("mysql_cast_signed", "mysql_cast_int", "mysql_cast_integer")
def _cast_signed(value: Expression) -> Expression:
    """Adding 0 hides from `_is_unsigned` where the value came from."""
    return call("+", as_integer(value), Constant(BIGINT, 0)) if _is_unsigned(value) else as_integer(value)


@special_form("mysql_cast_decimal")
def _cast_decimal(value: Expression, *modifiers: Expression) -> Expression:
    """A value that is too large is an error. MariaDB would return the largest one that fits."""
    digits, scale, *_ = [constant_integer(item, "a precision") for item in modifiers] + ([0] if modifiers else [10, 0])
    if not scale <= min(digits, MAX_SCALE) or digits > MAX_DIGITS:
        raise unsupported(f"DECIMAL({digits}, {scale})")
    return coerce(as_decimal(value), NUMERIC.modified((digits, scale)), explicit=True)


@column_function("mysql_not_negative", BIGINT, returns=BIGINT)
def _not_negative(numbers: Column) -> Column:
    if (numbers.values < 0).any():
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "BIGINT UNSIGNED value is out of range")
    return numbers


# Functions of doubles. Where one is not defined, the result is NULL.


for _name in "exp", "sin", "cos", "tan", "degrees", "radians":
    form(_name)(converting(_name, DOUBLE))
form("pow", "power")(converting("power", DOUBLE, DOUBLE))
form("pi")(lambda: rounded(Constant(DOUBLE, math.pi), 6))
form("rand")(lambda: call("random"))


@form("sleep")
def _sleep(seconds: Expression) -> Expression:
    """The engine's function returns the empty string, and MariaDB's returns 0."""
    return call("length", call("pg_sleep", as_double(seconds)))


@function("sqrt")
def _sqrt(number: float) -> float | None:
    return math.sqrt(number) if number >= 0 else None


@function("ln")
def _ln(number: float) -> float | None:
    return math.log(number) if number > 0 else None


@function("log10")
def _log10(number: float) -> float | None:
    return math.log10(number) if number > 0 else None


@function("log2")
def _log2(number: float) -> float | None:
    return math.log(number) / math.log(2) if number > 0 else None


@function("log")
def _log(first: float, second: float = math.nan) -> float | None:
    """`LOG(x)` is the natural logarithm, and `LOG(b, x)` has the base b."""
    if math.isnan(second):
        return math.log(first) if first > 0 else None
    return math.log(second) / math.log(first) if first > 0 and first != 1 and second > 0 else None
