"""Taking conditions apart, and putting them together."""

from collections.abc import Callable, Collection, Sequence

from attrs import evolve

from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import BINARY_COERCIBLE, Function, Volatility
from minidb.kernel.planner.logical import Subquery, SubqueryKind, Variable, subqueries_in
from minidb.kernel.types.base import Category
from minidb.kernel.types.boolean import BOOLEAN


def all_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logical(BOOLEAN, False, arguments=tuple(conditions))


def any_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logical(BOOLEAN, True, arguments=tuple(conditions))


def conjuncts(condition: Expression) -> list[Expression]:
    """The parts of `a AND b AND c`."""
    if isinstance(condition, Logical) and not condition.is_or:
        return [part for argument in condition.arguments for part in conjuncts(argument)]
    return [condition]


def alternatives(condition: Expression) -> list[list[Expression]]:
    """The conjuncts of each part of `a OR b OR c`."""
    if isinstance(condition, Logical) and condition.is_or:
        return [part for argument in condition.arguments for part in alternatives(argument)]
    return [conjuncts(condition)]


def split(
    conditions: Sequence[Expression], test: Callable[[Expression], bool]
) -> tuple[list[Expression], list[Expression]]:
    passed: list[Expression] = []
    failed: list[Expression] = []
    for condition in conditions:
        (passed if test(condition) else failed).append(condition)
    return passed, failed


def normalized(condition: Expression) -> Expression:
    """For a place where NULL counts as false. Each NOT moves inward, which shows the ANDs that it hid."""
    match condition:
        case Logical():
            parts = tuple(map(normalized, condition.arguments))
            if any(isinstance(part, Constant) and not part.value for part in parts) and not condition.is_or:
                return Constant(BOOLEAN, False)
            return evolve(condition, arguments=parts)
        case FunctionCall(function=Function(name="NOT {}"), arguments=(Logical() as inner,)):
            opposites = tuple(evolve(condition, arguments=(part,)) for part in inner.arguments)
            return normalized(Logical(BOOLEAN, not inner.is_or, arguments=opposites))
        case FunctionCall(function=Function(name="NOT {}"), arguments=(inner,)):
            if isinstance(inner, Constant):
                return Constant(BOOLEAN, inner.value is False)
            if isinstance(inner, FunctionCall) and inner.function is condition.function:
                return normalized(inner.arguments[0])
    return condition


def equated(condition: Expression) -> tuple[Expression, Expression] | None:
    """The two sides of an equality that a hash table or an index can test."""
    match condition:
        case FunctionCall(arguments=(left, right)) if condition.function.name == "=" and not is_volatile(condition):
            return (left, right) if left.type.unmodified == right.type.unmodified else None
    return None


def bare(expression: Expression) -> Expression:
    """The expression without the wrappings that change no value."""
    match expression:
        case Collate(arguments=(inner,)):
            return bare(inner)
        case Cast(arguments=(inner,)) if (inner.type.unmodified, expression.type) in BINARY_COERCIBLE:
            return bare(inner)
    return expression


def is_volatile(expression: Expression) -> bool:
    return expression.volatility >= Volatility.VOLATILE


def is_correlated(expression: Expression) -> bool:
    """Whether it has a subquery that must run anew for other rows."""
    return any(subquery.parameters for subquery in subqueries_in([expression]))


def is_risky(expression: Expression) -> bool:
    """Whether it does something that queries commonly guard with another condition, lest it fail."""
    match expression:
        case FunctionCall() if expression.function.name in ("/", "%", "mod", "div", "sqrt", "ln", "log"):
            if not (isinstance(last := expression.arguments[-1], Constant) and last.value):
                return True
        case Cast(arguments=(inner,)) if inner.type.category is Category.STRING is not expression.type.category:
            return True
        case Subquery(kind=SubqueryKind.SCALAR, parameters=(_, *_)):
            return True
    return any(map(is_risky, expression.arguments))


def is_null_with(expression: Expression, nulls: Collection[Variable]) -> bool:
    """Whether it is sure to be NULL when these variables are."""
    if isinstance(expression, FunctionCall) and not expression.function.strict:
        return False
    if isinstance(expression, FunctionCall | Cast | Collate | InConstants):
        return any(is_null_with(argument, nulls) for argument in expression.arguments)
    return isinstance(expression, Variable) and expression in nulls
