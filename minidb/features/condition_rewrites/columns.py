"""What a comparison says about a column that it reads."""

from collections.abc import Collection

from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Cast, Collate, Expression, FunctionCall
from minidb.kernel.expressions.registry import BINARY_COERCIBLE
from minidb.kernel.planner.logical import Variable
from minidb.kernel.types.integers import IntegerType


def as_column(expression: Expression) -> Variable | None:
    """Return the column, if the expression is one, perhaps under a cast that cannot change a value."""
    match expression:
        case Variable():
            return expression
        case Cast(type=IntegerType() as wide, arguments=(Variable(type=IntegerType() as narrow) as column,)):
            return column if narrow.high <= wide.high else None
        case Cast(arguments=(Variable() as column,)) if (column.type.unmodified, expression.type) in BINARY_COERCIBLE:
            return column
    return None


def is_null_with(expression: Expression, nulls: Collection[Variable]) -> bool:
    """Whether the expression is sure to be NULL when these variables are NULL."""
    if isinstance(expression, FunctionCall) and not expression.function.strict:
        return False
    if isinstance(expression, FunctionCall | Cast | Collate | InConstants):
        return any(is_null_with(argument, nulls) for argument in expression.arguments)
    return isinstance(expression, Variable) and expression in nulls
