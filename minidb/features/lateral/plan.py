"""The logical node Apply, and what the planner does with it."""

from collections.abc import Set

from attrs import evolve, frozen

from minidb.features.decorrelation.subplan import DecorrelatedSubquery
from minidb.features.lateral import operator
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.batches.subqueries import SubPlan
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, split
from minidb.kernel.planner.estimates import Estimator, estimate_rows
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, Unary, Variable, variables_in
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import filter_in_order, may_enter_join, prune, prune_to, push_down


@frozen(eq=False, slots=False)
class Apply(Unary):
    """Each input row, joined to the rows that the subquery gives for it."""

    subquery: Subquery
    columns: list[Variable]
    """The subquery's columns. `Tree` ignores a list, so they do not count as being read."""
    conditions: tuple[Expression, ...] = ()

    @property
    def kind(self) -> JoinKind:
        return JoinKind.LEFT if self.subquery.kind is SubqueryKind.LEFT_LATERAL else JoinKind.INNER

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return (*self.child.outputs, *self.columns)

    def describe(self) -> str:
        return f"{self.kind.value}Apply: {' AND '.join(map(str, self.conditions))}".removesuffix(": ")


@make_operator.register
def _make_apply(plan: Apply, planner: Planner) -> Planned:
    left = planner.choose(plan.child)
    subplan = planner.place(plan.subquery, left.outputs, plan.child)
    assert isinstance(subplan, SubPlan)
    outputs = (*left.outputs, *plan.columns)
    conditions = planner.place_all(plan.conditions, outputs, plan)
    left_types, right_types = (tuple(column.type for column in side) for side in (left.outputs, plan.columns))
    return Planned(operator.Apply(left.operator, plan.kind, conditions, left_types, right_types, subplan), outputs)


@estimate_rows.register
def _estimate_apply(plan: Apply, estimator: Estimator) -> float:
    left, subquery = estimator.rows(plan.child), plan.subquery
    if isinstance(subquery, DecorrelatedSubquery):  # its plan gives the rows for all the left rows together
        estimator.table_parameters[subquery.cases] = plan.child
        pairs = estimator.rows(subquery.plan)
    else:
        pairs = left * estimator.rows(subquery.plan)
    return max(pairs * estimator.selectivity(plan.conditions), left * plan.kind.keeps_left)


@push_down.register
def _push_below_apply(plan: Apply, conditions: list[Expression], collator: Collator) -> Plan:
    moving, staying = split(conditions, lambda each: may_enter_join(each) and avoids(each, plan.columns))
    return filter_in_order(evolve(plan, child=push_down(plan.child, moving, collator)), staying)


@prune.register
def _prune_apply(plan: Apply, needed: Set[Variable]) -> Plan:
    needed = {*needed, *variables_in(plan.expressions)}
    unread = set(plan.columns) - needed
    right = plan.subquery.plan
    subquery = evolve(plan.subquery, plan=prune_to(right, [each for each in right.outputs if each not in unread]))
    child = prune_to(plan.child, [each for each in plan.child.outputs if each in needed])
    return Apply(child, subquery, [each for each in plan.columns if each in needed], plan.conditions)
