"""Proving that a value is never NULL.

`x NOT IN (SELECT y ...)` is not true if x is NULL, or if any y is. An anti join would keep the row in both cases,
because it has no partner. So NOT IN is an anti join only if neither side can be NULL.
"""

from collections.abc import Sequence

from minidb.features.condition_rewrites.columns import as_column, is_null_with
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import conjuncts
from minidb.kernel.planner.logical import Plan, Variable


def is_never_null(value: Expression, plan: Plan) -> bool:
    """Whether the value is sure not to be NULL in any row of the plan. False means only that there is no proof."""
    value = as_column(value) or value
    if isinstance(value, Constant):
        return value.value is not None
    if not isinstance(value, Variable) or value not in plan.outputs:
        return False
    match plan:
        case logical.Scan():
            columns = zip(plan.columns, plan.table.columns, strict=False)
            return any(own == value and column.not_null for own, column in columns)
        case logical.Filter():
            return _rejects_null(plan.conditions, value) or is_never_null(value, plan.child)
        case logical.Project(columns=definitions) | logical.Aggregate(keys=definitions):
            return any(own == value and is_never_null(source, plan.child) for own, source in definitions)
        case logical.Sort() | logical.Limit():
            return is_never_null(value, plan.child)
        case logical.Join(kind=JoinKind.INNER):
            return _rejects_null(plan.conditions, value) or any(is_never_null(value, side) for side in plan.children)
        case logical.Join(kind=JoinKind.LEFT | JoinKind.SEMI | JoinKind.ANTI):
            return is_never_null(value, plan.left)
    return False


def _rejects_null(conditions: Sequence[Expression], column: Variable) -> bool:
    """Whether one of the conditions is `column IS NOT NULL`, or a test such as `column > 0`."""
    for condition in conjuncts(*conditions):
        match condition:
            case FunctionCall(arguments=(FunctionCall(arguments=(tested,)) as inner,)) if tested == column:
                if (condition.function.name, inner.function.name) == ("NOT {}", "{} IS NULL"):
                    return True
        if is_null_with(condition, {column}):
            return True
    return False
