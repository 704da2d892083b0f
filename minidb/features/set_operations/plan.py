"""The logical node Append, and what the planner does with it."""

from collections.abc import Set

from attrs import evolve, frozen

from minidb.features.set_operations import operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import avoids, may_repeat, split
from minidb.kernel.planner.estimates import Estimator, estimate_rows
from minidb.kernel.planner.logical import Plan, Source, Variable, substitute
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules.pruning import prune, prune_to
from minidb.kernel.planner.rules.pushdown import filter_in_order, may_stand_for, push_down


@frozen(eq=False, slots=False)
class Append(Source):
    """The rows of each branch in turn. The outputs of a branch line up with the columns by position."""

    branches: tuple[Plan, ...]


@make_operator.register
def _make_append(plan: Append, planner: Planner) -> Planned:
    return Planned(operator.Append(tuple(map(planner.choose_exact, plan.branches))), plan.outputs)


@estimate_rows.register
def _estimate_append(plan: Append, estimator: Estimator) -> float:
    return sum(map(estimator.rows, plan.branches))


@push_down.register
def _push_into_branches(plan: Append, conditions: list[Expression], collator: Collator) -> Plan:
    """Each branch gets a copy of a condition, written in the branch's own variables."""
    renamings = [dict(zip(plan.columns, branch.outputs, strict=True)) for branch in plan.branches]
    blocked = {column for own in renamings for column in own if not may_stand_for(column, own[column])}
    moving, staying = split(conditions, lambda condition: may_repeat(condition) and avoids(condition, blocked))
    branches = [
        push_down(branch, [substitute(condition, own) for condition in moving], collator)
        for branch, own in zip(plan.branches, renamings, strict=True)
    ]
    return filter_in_order(evolve(plan, branches=tuple(branches)), staying)


@prune.register
def _prune_branches(plan: Append, needed: Set[Variable]) -> Plan:
    positions = [position for position, column in enumerate(plan.columns) if column in needed]
    branches = [prune_to(branch, [branch.outputs[at] for at in positions]) for branch in plan.branches]
    return Append(tuple(plan.columns[at] for at in positions), tuple(branches))
