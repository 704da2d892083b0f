"""Taking conditions apart, and asking questions about their parts.

The planner handles a WHERE clause as a list of *conjuncts*, which are the parts that AND joins. A row must pass them
all, so each one can be moved and tested by itself. `a = 1 AND (b = 2 OR c = 3)` has two: `a = 1` and `b = 2 OR c = 3`.
"""

from collections.abc import Callable, Collection, Sequence

from minidb.kernel.expressions.conditional import Logical
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall, find_all
from minidb.kernel.expressions.registry import BINARY_COERCIBLE, Volatility
from minidb.kernel.planner.logical import Subquery, SubqueryKind, Variable, subqueries_in
from minidb.kernel.types.base import Category
from minidb.kernel.types.boolean import BOOLEAN

_PARTIAL_FUNCTIONS = ("/", "%", "mod", "div", "sqrt", "ln", "log")
"""These functions fail for some values of their last argument."""


def all_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logical(BOOLEAN, False, arguments=tuple(conditions))


def any_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logical(BOOLEAN, True, arguments=tuple(conditions))


def conjuncts(*conditions: Expression) -> list[Expression]:
    """Return the parts of `a AND b AND c`, for each of the conditions in turn."""
    parts = []
    for condition in conditions:
        is_and = isinstance(condition, Logical) and not condition.is_or
        parts += conjuncts(*condition.arguments) if is_and else [condition]
    return parts


def split(
    conditions: Sequence[Expression], test: Callable[[Expression], bool]
) -> tuple[list[Expression], list[Expression]]:
    """Return the conditions that pass a test, and then those that do not."""
    passed: list[Expression] = []
    failed: list[Expression] = []
    for condition in conditions:
        (passed if test(condition) else failed).append(condition)
    return passed, failed


def equated(condition: Expression) -> tuple[Expression, Expression] | None:
    """If the condition is an equality that a hash table or an index can test, return its two sides."""
    match condition:
        case FunctionCall(arguments=(left, right)) if condition.function.name == "=" and not is_volatile(condition):
            return (left, right) if left.type.unmodified == right.type.unmodified else None
    return None


def bare(expression: Expression) -> Expression:
    """Remove any COLLATE clauses around an expression, and any casts that do not change its value."""
    match expression:
        case Collate(arguments=(inner,)):
            return bare(inner)
        case Cast(arguments=(inner,)) if (inner.type.unmodified, expression.type) in BINARY_COERCIBLE:
            return bare(inner)
    return expression


def avoids(expression: Expression, variables: Collection[Variable]) -> bool:
    """Whether the expression reads none of these variables."""
    return not any(variable in variables for variable in find_all(Variable, [expression]))


def is_volatile(expression: Expression) -> bool:
    """Whether it may give another value each time, as `random()` does. If so, it matters how often it runs."""
    return expression.volatility >= Volatility.VOLATILE


def may_repeat(expression: Expression) -> bool:
    """Whether it is harmless to compute an expression in more places than the query does."""
    return isinstance(expression, Variable) or not (is_volatile(expression) or subqueries_in([expression]))


def is_correlated(expression: Expression) -> bool:
    """Whether it has a subquery that reads the current row, and so must run again for other rows."""
    return any(subquery.parameters for subquery in subqueries_in([expression]))


def is_risky(expression: Expression) -> bool:
    """Whether it may fail in a way that queries often prevent with another condition, as in `b <> 0 AND a / b > 1`."""
    match expression:
        case FunctionCall(arguments=(*_, last)) if expression.function.name in _PARTIAL_FUNCTIONS:
            if not (isinstance(last, Constant) and last.value):
                return True
        case Cast(arguments=(inner,)):
            if inner.type.category is Category.STRING and expression.type.category is not Category.STRING:
                return True  # the text may not spell a value of the type
        case Subquery(kind=SubqueryKind.SCALAR) if expression.parameters:
            return True  # it may give more than one row
    return any(map(is_risky, expression.arguments))
