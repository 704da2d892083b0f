"""The type, its arithmetic and its casts.

>>> MONEY.parse("($1,234.565)"), MONEY.format(-123457)
(-123457, '-$1,234.57')
"""

import re
from decimal import ROUND_HALF_UP, Decimal
from math import isfinite
from typing import Annotated, Any

import numpy as np

from minidb.features.arrays.types import add_array_type
from minidb.features.numeric.type import EXACT, NUMERIC
from minidb.features.python_values import objects_of
from minidb.features.scalar_functions import scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.aggregates import add_up_exactly, only_totals, register_extremes, register_sum
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.expressions.registry import Coercion, Groups, cast
from minidb.kernel.types.base import Category, Column
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.names import register_type
from minidb.kernel.types.wire import FixedWidthType

_SPELLING = re.compile(r"\s*+\$?\s*+[-+(]?\s*+\$?\s*+([0-9,]*+)(?:\.([0-9]*+))?[-+)$\s]*+", re.ASCII)


class MoneyType(FixedWidthType):
    category = Category.NUMBER

    def parse(self, text: str) -> int:
        match = _SPELLING.fullmatch(text)
        if not match:
            raise self.invalid(text)
        sign = "-" if "-" in text or "(" in text else ""
        return _in_cents(Decimal(f"{sign}0{match[1].replace(',', '')}.{match[2] or 0}"))

    def format(self, value: int) -> str:
        dollars, cents = divmod(abs(value), 100)
        return f"{'-' * (value < 0)}${dollars:,}.{cents:02}"


MONEY = MoneyType("money", "money", 790, np.dtype(np.int64))
register_type(MONEY)
register_comparisons(MONEY)
register_extremes(MONEY)
add_array_type(MONEY, 791)

Money = Annotated[int, MONEY]
Factor = Annotated[Any, (SMALLINT, INTEGER, BIGINT, DOUBLE)]


def _checked(cents: float | Decimal) -> int:
    if not (isfinite(cents) and -(2**63) <= cents < 2**63):
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "money out of range")
    return round(cents)


def _in_cents(dollars: Decimal | int) -> int:
    return _checked(EXACT.multiply(dollars, 100).to_integral_value(ROUND_HALF_UP, EXACT))


@scalar_function_named("+")
def add(left: Money, right: Money) -> Money:
    return _checked(left + right)


@scalar_function_named("-")
def subtract(left: Money, right: Money) -> Money:
    return _checked(left - right)


@scalar_function_named("*")
def multiply(amount: Money, factor: Factor) -> Money:
    return _checked(amount * factor)


@scalar_function_named("*")
def multiply_reversed(factor: Factor, amount: Money) -> Money:
    return _checked(amount * factor)


@scalar_function_named("/")
def divide(amount: Money, divisor: Factor) -> Money:
    """Dividing by an integer drops what is left of a cent, and dividing by a float rounds it."""
    quotient = ratio(amount, divisor)
    return _checked(quotient if isinstance(divisor, float) else EXACT.divide_int(amount, divisor))


@scalar_function_named("/")
def ratio(amount: Money, divisor: Money) -> float:
    if not divisor:
        raise SqlError(SqlState.DIVISION_BY_ZERO, "division by zero")
    return amount / divisor


def _totals(groups: Groups, amounts: Column) -> Column:
    return MONEY.encode(list(map(_checked, add_up_exactly(groups, amounts.values).tolist())))


register_sum("sum", MONEY, MONEY, _totals, only_totals)


@cast(INTEGER, MONEY, Coercion.ASSIGNMENT)
@cast(BIGINT, MONEY, Coercion.ASSIGNMENT)
@cast(NUMERIC, MONEY, Coercion.ASSIGNMENT)
def to_money(dollars: Column) -> Column:
    return MONEY.encode(list(map(_in_cents, dollars.to_list())))


@cast(MONEY, NUMERIC, Coercion.ASSIGNMENT)
def to_numeric(amounts: Column) -> Column:
    return NUMERIC.encode([EXACT.scaleb(cents, -2) for cents in amounts.to_list()])


@objects_of.register
def _texts(sql_type: MoneyType, column: Column) -> list[Any]:
    return column.with_none(list(map(MONEY.format, MONEY.decode(column))))
