"""The rule that lifts projections above joins and filters.

It *opens* a plan: it takes out the projections, and carries their expressions upward in a dictionary. A condition on
the way is rewritten to use those expressions. Above the topmost join, one Project computes them all.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from attrs import evolve

from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import avoids, is_volatile
from minidb.kernel.planner.logical import Definition, Plan, Variable, passed_on, substitute, variables_in
from minidb.kernel.planner.rules import Rule, add_rule, may_stand_for, prune_columns
from minidb.kernel.settings import SWITCH, add_setting

LARGEST_COPY = 100
"""An expression of more nodes is not copied. Each `SELECT x + x AS x` would double its size."""


class Opened(NamedTuple):
    """A plan, and the columns that have yet to be computed from its rows."""

    plan: Plan
    postponed: dict[Variable, Expression]

    def compute_now(self, test: Callable[[Variable, Expression], bool]) -> "Opened":
        """Add a Project for the postponed columns that pass the test."""
        now = tuple(Definition(*column) for column in self.postponed.items() if test(*column))
        if not now:
            return self
        later = {variable: value for variable, value in self.postponed.items() if not test(variable, value)}
        return Opened(logical.Project(self.plan, passed_on(self.plan.outputs) + now), later)

    def ready_for(self, expressions: Iterable[Expression]) -> "Opened":
        """Compute the columns that these expressions read, unless the expressions can be given copies."""
        read = set(variables_in(expressions)) if self.postponed else set()
        return self.compute_now(lambda variable, value: variable in read and not self._may_copy(variable, value))

    def _may_copy(self, variable: Variable, value: Expression) -> bool:
        """A constant is not copied, since a join on it would have no key."""
        return value.size <= LARGEST_COPY and may_stand_for(variable, value) and not avoids(value, self.plan.outputs)


def merge_views(plan: Plan, context: Context) -> Plan:
    if not isinstance(plan, logical.Join | logical.Filter):
        return plan.map_children(lambda child: merge_views(child, context))
    merged, postponed = _open(plan, context)
    if merged.outputs == plan.outputs:
        return merged
    return logical.Project(merged, tuple(Definition(column, postponed.get(column, column)) for column in plan.outputs))


def _open(plan: Plan, context: Context) -> Opened:
    match plan:
        case logical.Project():
            child, below = _open(plan.child, context).ready_for(plan.expressions)
            values = {variable: substitute(value, below) for variable, value in plan.columns}
            opened = Opened(child, {variable: value for variable, value in values.items() if value != variable})
            # A join changes how often an expression is computed, which matters for `random()` and `nextval`.
            return opened.compute_now(lambda _, value: is_volatile(value))
        case logical.Filter():
            child, postponed = _open(plan.child, context).ready_for(plan.conditions)
            return Opened(logical.Filter(child, _rewritten(plan.conditions, postponed)), postponed)
        case logical.Join():
            return _open_join(plan, context)
    return Opened(merge_views(plan, context), {})


def _open_join(join: logical.Join, context: Context) -> Opened:
    left, right = (_open(side, context).ready_for(join.conditions) for side in (join.left, join.right))
    if join.kind is JoinKind.FULL:
        left = _ready_for_padding(left)
    if join.kind in (JoinKind.LEFT, JoinKind.FULL):
        right = _ready_for_padding(right)
    conditions = _rewritten(join.conditions, left.postponed | right.postponed)
    postponed = left.postponed if join.kind.filters_left else left.postponed | right.postponed
    return Opened(evolve(join, left=left.plan, right=right.plan, conditions=conditions), postponed)


def _rewritten(conditions: tuple[Expression, ...], values: dict[Variable, Expression]) -> tuple[Expression, ...]:
    return tuple(substitute(condition, values) for condition in conditions) if values else conditions


def _ready_for_padding(side: Opened) -> Opened:
    """An outer join pads this side with NULLs. Above it, `a / b` is then NULL too, but `coalesce(a, 0)` is not."""
    columns = set(side.plan.outputs)
    return side.compute_now(lambda _, value: avoids(value, columns) or not _is_strict(value))


def _is_strict(expression: Expression) -> bool:
    """Whether every step of the expression gives NULL if it is given a NULL."""
    if isinstance(expression, FunctionCall):
        return expression.function.strict and all(map(_is_strict, expression.arguments))
    return isinstance(expression, Variable | Constant | Cast | Collate) and all(map(_is_strict, expression.arguments))


add_setting("enable_view_merging", True, SWITCH, "The columns of a view are computed after the joins around it.")
add_rule(Rule(merge_views, "enable_view_merging", when=logical.Join), before=prune_columns)
