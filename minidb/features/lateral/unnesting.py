"""Unnesting: the rule that replaces an Apply with plainer nodes. There are two ways.

A right side without a table, such as `(SELECT price * stock)` or `generate_series(1, n)`, reads one empty row. Given
the left side in place of that row, the same plan computes the join.

A right side that reads the left only in its WHERE becomes the input of an ordinary join, with those conditions in ON.
"""

from attrs import evolve

from minidb.features.condition_rewrites.constants import propagate_constants
from minidb.features.decorrelation.pull_up import pull_up
from minidb.features.lateral.plan import Apply
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan, passed_on
from minidb.kernel.planner.rules import Rule, add_rule
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.boolean import BOOLEAN


def unnest_lateral_joins(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: unnest_lateral_joins(child, context))
    if not isinstance(plan, Apply):
        return plan
    subquery = evolve(plan.subquery, plan=unnest_lateral_joins(plan.subquery.plan, context))
    if _pads_nothing(plan) and (joined := _on_top_of(plan.child, subquery.plan)):
        return joined
    if pulled := pull_up(subquery, plan.child, context):
        right, conditions = pulled
        joined = logical.Join(plan.child, right, plan.kind, (*conditions, *plan.conditions))
        return logical.Project(joined, passed_on(plan.outputs))
    return plan


def _pads_nothing(plan: Apply) -> bool:
    """A left join is an inner one if its condition is TRUE, and its right side always gives one row."""
    is_one_row = all(isinstance(node, logical.Project | logical.Values) for node in plan.subquery.plan.walk())
    return plan.kind is JoinKind.INNER or (is_one_row and plan.conditions == (Constant(BOOLEAN, True),))


def _on_top_of(left: Plan, right: Plan) -> Plan | None:
    """Replace the empty row at the bottom of `right` with `left`, and pass the columns of `left` up."""
    match right:
        case logical.Values(columns=(), rows=[()]):
            return left
        case logical.Project() if child := _on_top_of(left, right.child):
            return logical.Project(child, passed_on(left.outputs) + right.columns)
        case logical.Filter() | logical.ProjectSet() if child := _on_top_of(left, right.child):
            return evolve(right, child=child)
    return None


add_setting("enable_lateral_unnesting", True, SWITCH, "A simple LATERAL becomes a projection or an ordinary join.")
add_rule(Rule(unnest_lateral_joins, "enable_lateral_unnesting", when=Apply), before=propagate_constants)
