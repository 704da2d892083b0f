"""Predicate pushdown: test each condition as early as possible, so that fewer rows go through everything above it.

The rule walks down the plan and carries the conditions that it has picked up from Filters. It leaves each one at the
lowest node that has all its columns. That is also what turns `FROM a, b WHERE a.x = b.x` into a join on `a.x = b.x`:

    Filter: a.x = b.x AND a.y > 2            Join: a.x = b.x
      Join: every pair               ->        Filter: a.y > 2
        Scan a                                   Scan a
        Scan b                                 Scan b

A condition cannot pass every node. Below a LIMIT, for example, it would change which rows are counted.

The feature `condition_rewrites` finds more conditions to move, and adds a step in front of `push_into_join`.
"""

from collections.abc import Mapping, Sequence
from functools import singledispatch

from attrs import evolve

from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator, Derived, derive
from minidb.kernel.planner.conditions import (
    avoids,
    conjuncts,
    is_correlated,
    is_risky,
    is_volatile,
    may_repeat,
    split,
)
from minidb.kernel.planner.logical import Plan, Variable, filtered, subqueries_in, substitute

MOST_GROWTH = 1000
"""How many nodes a condition may gain by moving below one projection."""


def push_down_predicates(plan: Plan, context: Context) -> Plan:
    return push_down(plan, [], Collator.of(context))


@singledispatch
def push_down(plan: Plan, conditions: list[Expression], collator: Collator) -> Plan:
    """Extension point: return a plan for those rows of `plan` that pass `conditions`.

    If a feature registers nothing for its node, the conditions stay above the node.
    """
    match plan:
        case logical.Filter():  # its own conditions come first, since they may guard the others against errors
            return push_down(plan.child, conjuncts(*plan.conditions) + conditions, collator)
        case logical.Join():
            return push_into_join(plan, conditions, collator)
        case logical.Sort() | logical.LockRows():
            return evolve(plan, child=push_down(plan.child, conditions, collator))
        case logical.Project() if conditions:
            return _push_through(plan, dict(plan.columns), conditions, collator)
        case logical.ProjectSet():
            return _push_through(plan, dict(logical.passed_on(plan.child.outputs)), conditions, collator)
        case logical.Aggregate() if conditions and plan.keys:
            # A condition on the keys keeps or drops whole groups, unless 'a' and 'A' share a group.
            keys = {variable: value for variable, value in plan.keys if collator.is_exact(value)}
            return _push_through(plan, keys, conditions, collator)
    return filter_in_order(plan.map_children(lambda child: push_down(child, [], collator)), conditions)


def filter_in_order(plan: Plan, conditions: Sequence[Expression]) -> Plan:
    """Put a Filter above the plan, which tests constants first and subqueries last.

    A condition that may fail comes after those that may guard it. Among such conditions, the shortest comes first.
    """

    def rank(condition: Expression) -> tuple[int, ...]:
        calls = sum(isinstance(node, FunctionCall) for node in condition.walk())
        risk = calls + 1 if is_risky(condition) else 0
        return not isinstance(condition, Constant), is_correlated(condition), bool(subqueries_in([condition])), risk

    return filtered(plan, sorted(conditions, key=rank) if len(conditions) > 1 else conditions)


# Projections and grouping


def _push_through(
    plan: logical.Unary, definitions: Mapping[Variable, Expression], conditions: list[Expression], collator: Collator
) -> Plan:
    """Rewrite conditions in terms of the node's input. Below `SELECT a + 1 AS x`, `x > 2` becomes `a + 1 > 2`."""
    values = {variable: value for variable, value in definitions.items() if may_stand_for(variable, value)}
    blocked = set(plan.outputs) - values.keys()

    def may_move(condition: Expression) -> bool:
        # Below each `SELECT x + x AS x`, a condition on x is twice as large, so its growth must be limited.
        growth = sum(
            values[node].size - 1 for node in condition.walk() if isinstance(node, Variable) and node in values
        )
        return not is_volatile(condition) and avoids(condition, blocked) and growth <= MOST_GROWTH

    moving, staying = split(conditions, may_move)
    child = push_down(plan.child, [substitute(condition, values) for condition in moving], collator)
    return filter_in_order(evolve(plan, child=child), staying)


def may_stand_for(variable: Variable, value: Expression) -> bool:
    """Whether `value` may replace `variable` in a condition. A comparison's collation must not change by that."""
    return may_repeat(value) and derive([value]) == Derived(variable.collation)


# Joins


def push_into_join(join: logical.Join, conditions: list[Expression], collator: Collator) -> Plan:
    """Each condition goes to the left input, goes to the right input, becomes the join's own, or stays above it."""
    left, right = set(join.left.outputs), set(join.right.outputs)
    own = conjuncts(*join.conditions)
    to_left: list[Expression] = []
    to_right: list[Expression] = []

    if join.kind is JoinKind.INNER:  # here ON and WHERE mean the same
        moving, above = split(own + conditions, may_enter_join)
        to_left, rest = split(moving, lambda condition: avoids(condition, right))
        to_right, own = split(rest, lambda condition: avoids(condition, left))
    else:
        moving, staying = split(conditions, may_enter_join)
        if join.kind is not JoinKind.FULL:
            # WHERE may filter the left input, and ON the right one. The other way round would change which rows have
            # no partner. In a full join, neither can move.
            to_left, moving = split(moving, lambda condition: avoids(condition, right))
            to_right, own = split(own, lambda condition: avoids(condition, left) and _may_leave(join, condition))
        above = moving + staying

    new_left = push_down(join.left, to_left, collator)
    new_right = push_down(join.right, to_right, collator)
    return filter_in_order(evolve(join, left=new_left, right=new_right, conditions=tuple(own)), above)


def _may_leave(join: logical.Join, condition: Expression) -> bool:
    """In `EXISTS (... shop = outer.id AND 1 / stock > 2)`, the division must not see the rows of other shops."""
    return not is_volatile(condition) and not (join.kind.filters_left and is_risky(condition))


def may_enter_join(condition: Expression) -> bool:
    """A correlated subquery is expensive, so it waits until the joins have reduced the number of rows."""
    return not is_volatile(condition) and not is_correlated(condition)
