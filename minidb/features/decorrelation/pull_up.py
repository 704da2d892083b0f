"""Pulling up: the simplest way to decorrelate. The conditions that read the outer row become those of a join.

    subquery                                   right side of the join       conditions of the join

    Filter: item.shop = id AND stock > 0       Filter: stock > 0            item.shop = id
      Scan item                                  Scan item

The features `semi_joins` and `lateral` do this where they can. It needs no table of cases, and the join can then be
ordered with the others. It does not work below grouping or LIMIT, whose rows would no longer be those of one outer row.
"""

from attrs import evolve

from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, conjuncts, is_correlated, is_risky, is_volatile, split
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Subquery, Variable, filtered, passed_on, substitute, variables_in
from minidb.kernel.planner.rules import may_stand_for, push_down

ROWS_WORTH_A_CASE = 20
"""Looking up one case in an index takes about as long as joining this many rows."""


def pull_up(subquery: Subquery, outer: Plan, context: Context) -> tuple[Plan, list[Expression]] | None:
    """Return a plan that does not read the outer row, and the conditions on which to join it to `outer`.

    The conditions include the test of IN or ANY. Return None if that cannot be done, or is likely to be slower.
    """
    if type(subquery) is not Subquery:  # another rule has already found a way to run it
        return None
    values = dict(zip(subquery.operands + subquery.parameters, subquery.arguments, strict=True))
    if subquery.plan_volatility >= Volatility.VOLATILE or any(map(is_volatile, subquery.arguments)):
        return None
    if not all(may_stand_for(parameter, values[parameter]) for parameter in subquery.parameters):
        return None

    plan, conditions = subquery.plan, list[Expression]()
    if subquery.parameters:
        plan, conditions = _without_outer(plan, set(subquery.parameters))
        if plan.free_variables() or _is_better_by_case(plan, outer, context):
            return None
    conditions += conjuncts(subquery.test) if subquery.test else []
    conditions = [substitute(condition, values) for condition in conditions]
    return None if any(map(is_correlated, conditions)) else (plan, conditions)


def _without_outer(plan: Plan, outer: set[Variable]) -> tuple[Plan, list[Expression]]:
    """Take out the conditions that read the outer row, and those that may fail for the rows which those reject."""

    def must_go(condition: Expression) -> bool:
        return not avoids(condition, outer) or is_risky(condition)

    match plan:
        case logical.Filter():
            child, below = _without_outer(plan.child, outer)
            own, staying = split(conjuncts(*plan.conditions), must_go)
            return filtered(child, staying), below + own
        case logical.Project() if not any(is_risky(value) for _, value in plan.columns):
            child, below = _without_outer(plan.child, outer)
            read = [column for column in variables_in(below) if column not in outer and column not in plan.outputs]
            return logical.Project(child, plan.columns + passed_on(read)), below
        case logical.Join(kind=JoinKind.INNER):
            left, from_left = _without_outer(plan.left, outer)
            right, from_right = _without_outer(plan.right, outer)
            own, staying = split(conjuncts(*plan.conditions), must_go)
            return evolve(plan, left=left, right=right, conditions=tuple(staying)), from_left + from_right + own
    return plan, []


def _is_better_by_case(plan: Plan, outer: Plan, context: Context) -> bool:
    """An index join can search one table for a few outer rows. Anything more would be computed whole.

    The table of cases is joined in at the bottom of a subquery, so it does not have that fault.
    """
    nodes = list(plan.walk())
    is_simple = all(isinstance(node, logical.Scan | logical.Filter | logical.Project) for node in nodes)
    if is_simple and not any(is_correlated(expression) for node in nodes for expression in node.expressions):
        return False
    largest = max((node.table.heap.version_count for node in nodes if isinstance(node, logical.Scan)), default=0)
    return estimated_rows(outer, context) * ROWS_WORTH_A_CASE < largest


def estimated_rows(plan: Plan, context: Context) -> float:
    """Estimate for a rule that runs before predicate pushdown. A condition must be at its scan to meet the sample."""
    plan = push_down(plan, [], Collator.of(context))
    return Estimator(plan, context).rows(plan)
