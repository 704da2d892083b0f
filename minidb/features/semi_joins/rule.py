"""The two rules that turn conditions into semi and anti joins.

A correlated subquery must be joined before decorrelation takes it. An uncorrelated one waits until after predicate
pushdown, which may move it far down, for example below the grouping of a view.

Only a whole conjunct can become a join. Under OR, or in the select list, a subquery stays a subquery.
"""

from collections.abc import Callable

from attrs import evolve

from minidb.features.common_tables.plan import RecursiveUnion
from minidb.features.decorrelation.pull_up import pull_up
from minidb.features.decorrelation.rule import decorrelate_subqueries
from minidb.features.semi_joins.nulls import is_never_null
from minidb.features.semi_joins.plan import SemiJoin
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, conjuncts, is_correlated, is_risky, is_volatile, split
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, filtered, subqueries_in
from minidb.kernel.planner.rules import Rule, add_rule, prune_columns
from minidb.kernel.settings import SWITCH, add_setting


def join_correlated_subqueries(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: join_correlated_subqueries(child, context))
    return _with_joins(plan, is_correlated, join_correlated_subqueries, context)


def join_uncorrelated_subqueries(plan: Plan, context: Context) -> Plan:
    """A subquery keeps its hash table for the whole statement, but a join builds one each time that it runs.

    So this leaves alone what runs many times: a correlated subquery, and the step of a recursion.
    """

    def visit(node: Plan) -> Plan:
        if isinstance(node, RecursiveUnion):
            return node
        return _with_joins(node.map_children(visit), _is_uncorrelated, join_uncorrelated_subqueries, context)

    return plan if Subquery not in plan.kinds or plan.free_variables() else visit(plan)


def _has_subquery(condition: Expression) -> bool:
    return bool(subqueries_in([condition]))


def _is_uncorrelated(condition: Expression) -> bool:
    return not is_correlated(condition)


def _with_joins(
    plan: Plan, is_wanted: Callable[[Expression], bool], rule: Callable[[Plan, Context], Plan], context: Context
) -> Plan:
    """Turn the wanted conditions of one node into joins. `rule` is applied to each subquery that becomes an input."""
    if not plan.subqueries:
        return plan
    match plan:
        case logical.Filter():
            waiting, plain = split(conjuncts(*plan.conditions), _has_subquery)
            rows = filtered(plan.child, plain)
        case logical.Join(kind=JoinKind.INNER):
            waiting, plain = split(conjuncts(*plan.conditions), _has_subquery)
            rows = evolve(plan, conditions=tuple(plain))
        case _:
            return plan

    staying = []
    for condition in waiting:
        if is_wanted(condition) and (join := _as_join(rows, condition, context)):
            rows = _lowered(evolve(join, right=rule(join.right, context)))
        else:
            staying.append(condition)
    return plan if len(staying) == len(waiting) else filtered(rows, staying)


def _as_join(rows: Plan, condition: Expression, context: Context) -> logical.Join | None:
    """Return a join that gives those of the rows that pass the condition, if it is `[NOT] EXISTS` or `[NOT] IN`."""
    is_negated = isinstance(condition, FunctionCall) and condition.function.name == "NOT {}"
    subquery = condition.arguments[0] if is_negated else condition
    if not isinstance(subquery, Subquery) or subquery.kind not in _JOINABLE[is_negated]:
        return None
    if avoids(subquery, rows.outputs) or subqueries_in(subquery.arguments):  # it is the same for every row, or costly
        return None
    pulled = pull_up(subquery, rows, context)
    if pulled is None or _is_joined_already(pulled[0], rows):
        return None

    right, conditions = pulled
    if not is_negated:
        return SemiJoin(rows, right, JoinKind.SEMI, tuple(conditions), collator=Collator.of(context))
    if subquery.kind is SubqueryKind.IN and _may_compare_nulls(subquery, rows):
        return None
    return logical.Join(rows, right, JoinKind.ANTI, tuple(conditions))


_JOINABLE = {
    False: (SubqueryKind.EXISTS, SubqueryKind.IN, SubqueryKind.ANY),
    True: (SubqueryKind.EXISTS, SubqueryKind.IN),
}
"""The kinds of subquery that can be a join, by whether they stand under NOT."""


def _is_joined_already(right: Plan, rows: Plan) -> bool:
    """Two subqueries that are written alike share their variables, so a join could not tell them apart."""
    joined = {column for node in rows.walk() if isinstance(node, logical.Join) for column in node.right.outputs}
    return not joined.isdisjoint(right.outputs)


def _may_compare_nulls(subquery: Subquery, rows: Plan) -> bool:
    operands = subquery.arguments[: len(subquery.operands)]
    sides = (operands, rows), (subquery.plan.outputs, subquery.plan)
    return not all(is_never_null(value, plan) for values, plan in sides for value in values)


def _lowered(join: logical.Join) -> Plan:
    """Move a new join below the outer joins that it does not read, so that it can be ordered with the joins there."""
    below, conditions = join.left, tuple[Expression, ...]()
    if isinstance(below, logical.Filter):
        conditions, below = below.conditions, below.child
    if not (isinstance(below, logical.Join) and below.kind is JoinKind.LEFT) or any(map(is_volatile, conditions)):
        return join
    if any(is_risky(each) or not avoids(each, below.right.outputs) for each in join.conditions):
        return join
    return filtered(evolve(below, left=_lowered(evolve(join, left=below.left))), conditions)


add_setting("enable_semijoin", True, SWITCH, "EXISTS, NOT EXISTS and IN become semi joins and anti joins.")
add_rule(Rule(join_correlated_subqueries, "enable_semijoin", when=Subquery), before=decorrelate_subqueries)
add_rule(Rule(join_uncorrelated_subqueries, "enable_semijoin", when=Subquery), before=prune_columns)
