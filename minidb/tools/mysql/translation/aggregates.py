"""Aggregates and window functions.

The engine's own do the work, so DISTINCT, OVER and parallel workers need nothing here. One form converts the argument,
and another gives the result MariaDB's type: `SUM(x)` becomes `mysql_total(sum(mysql_number(x)))`.
"""

from attrs import evolve

from minidb.features.conditionals.nodes import Coalesce
from minidb.features.numeric.type import NUMERIC
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import coerce
from minidb.kernel.expressions.calls import AggregateCall, Lifted
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.text import UNKNOWN
from minidb.tools.mysql.translation.conversions import (
    NUMBERS,
    Kind,
    as_double,
    as_number,
    collated,
    kind_of,
    rounded,
    scale_of,
    unrounded,
)
from minidb.tools.mysql.translation.numbers import EXTRA_SCALE
from minidb.tools.mysql.translation.operators import as_value
from minidb.tools.mysql.translation.strings import concat


@special_form("mysql_number")
def _number(value: Expression) -> Expression:
    """The value keeps its scale, for the form around the aggregate to find."""
    return value if kind_of(value) is Kind.DECIMAL or unrounded(value) is not value else as_number(value)


def _is_call(aggregate: Expression) -> bool:
    """Whether it is the call of an aggregate, with or without OVER, and not a variable that stands for one."""
    return isinstance(aggregate, Lifted) and bool(aggregate.arguments)


def _argument(aggregate: Expression) -> Expression:
    """An aggregate of an outer query arrives as a variable, which then stands for its own argument."""
    return aggregate.arguments[0] if _is_call(aggregate) else aggregate


def _of_all_digits(aggregate: Expression) -> Expression:
    if not _is_call(aggregate):
        return aggregate
    first, *rest = aggregate.arguments
    is_distinct = isinstance(aggregate, AggregateCall) and aggregate.distinct
    return aggregate if is_distinct else evolve(aggregate, arguments=(unrounded(first), *rest))


@special_form("mysql_total")
def _total(aggregate: Expression) -> Expression:
    """A sum of integers is a decimal."""
    total = _of_all_digits(aggregate)
    return rounded(total if total.type == DOUBLE else coerce(total, NUMERIC), scale_of(_argument(aggregate)))


@special_form("mysql_total_as_shown")
def _total_as_shown(aggregate: Expression) -> Expression:
    if aggregate.type == DOUBLE:
        return _total(aggregate)
    return rounded(coerce(aggregate, NUMERIC), scale_of(_argument(aggregate)))


@special_form("mysql_spread")
def _spread(aggregate: Expression) -> Expression:
    """A variance or a standard deviation is a double, which shows as many places as an average would."""
    scale = scale_of(_argument(aggregate))
    return rounded(as_double(_of_all_digits(aggregate)), None if scale is None else scale + EXTRA_SCALE)


@special_form("mysql_chosen")
def _chosen(aggregate: Expression) -> Expression:
    """MIN, LAG and their like return one of their inputs, which keeps its decimal places."""
    argument = _argument(aggregate)
    if argument.type.unmodified != aggregate.type.unmodified:
        return aggregate
    if kind_of(argument) in NUMBERS:
        return rounded(aggregate, scale_of(argument))
    if kind_of(argument) in (Kind.DATETIME, Kind.TIME) and argument.type.modifiers:
        return coerce(aggregate, argument.type)
    return aggregate


@special_form("mysql_extreme")
def _extreme(aggregate: Expression) -> Expression:
    argument = _argument(aggregate)
    return (
        _chosen(aggregate)
        if unrounded(argument) is argument
        else rounded(_of_all_digits(aggregate), scale_of(argument))
    )


@special_form("mysql_listed")
def _listed(first: Expression, *rest: Expression) -> Expression:
    """What GROUP_CONCAT lists for a row. A collation makes no difference to the text of a number."""
    text = concat(first, *rest)
    return collated(text)[0] if kind_of(first) is Kind.TEXT else text


@special_form("mysql_null_as_zero")
def _null_as_zero(key: Expression) -> Expression:
    """In the ORDER BY of GROUP_CONCAT, MariaDB sorts NULL as 0 or as the empty string."""
    if kind_of(key) not in (*NUMBERS, Kind.TEXT):
        return key
    key = as_value(key)
    zero = coerce(Constant(UNKNOWN, "" if kind_of(key) is Kind.TEXT else "0"), key.type.unmodified)
    return Coalesce(zero.type, arguments=(key, zero))


@special_form("mysql_fraction")
def _fraction(rank: Expression) -> Expression:
    """PERCENT_RANK and CUME_DIST show ten places."""
    return rounded(rank, 10)
