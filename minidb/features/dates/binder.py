"""The few kinds of call for which the binder's usual rules are not enough."""

from collections.abc import Sequence

from minidb.features.dates.arithmetic import TIMESTAMPS, for_comparison, next_date
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.types import DATE, TIMESTAMP, TIMESTAMPTZ, TimestampType
from minidb.features.session_functions import current_setting
from minidb.kernel.binder.coercion import CALL_HOOKS, call, coerce
from minidb.kernel.expressions.functions.comparisons import COMPARISONS
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Signature, TableFunction
from minidb.kernel.types.base import Category
from minidb.kernel.types.text import TEXT


def _bind_call(function: Signature, arguments: Sequence[Expression]) -> Expression | None:
    if function.name in COMPARISONS and isinstance(function.parameters[0], TimestampType):
        left, right = _date_beside_timestamp(function.name, *arguments)
        if left is not arguments[0] or right is not arguments[1]:
            return call(function.name, left, right)
    if isinstance(function, TableFunction) and function.parameters == (TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL):
        # A table function has no context, so generate_series gets the session's zone as one more argument.
        zone = call(current_setting.__name__, Constant(TEXT, "timezone"))
        return call(function.name, *arguments, zone)
    if function.name == "overlaps" and INTERVAL in function.parameters:  # a period has a length in place of its end
        values = list(map(coerce, arguments, function.parameters))
        length = function.parameters.index(INTERVAL)
        values[length] = call("+", values[length - 1], values[length])
        return call(function.name, *values)
    return None


CALL_HOOKS[Category.DATETIME] = _bind_call


def _date_beside_timestamp(name: str, left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """Give the sides of such a comparison one type. The usual cast would fail for far-off dates.

    A constant timestamp is rounded to a date, which leaves the other side bare, for indexes and statistics.
    """
    if right.type == DATE and left.type.unmodified in TIMESTAMPS:
        right, left = _date_beside_timestamp(name.translate(str.maketrans("<>", "><")), right, left)
    elif left.type == DATE and (target := right.type.unmodified) in TIMESTAMPS:
        is_constant = all(isinstance(node, Constant | Cast | FunctionCall) for node in right.walk())
        if target == TIMESTAMP and is_constant and name in ("<", ">="):
            return left, Cast(DATE, next_date, False, arguments=(right,))
        if target == TIMESTAMP and is_constant and name in ("<=", ">"):
            return left, coerce(right, DATE)
        return Cast(target, for_comparison, False, arguments=(left,)), right
    return left, right
