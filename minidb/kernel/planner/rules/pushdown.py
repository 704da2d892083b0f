"""Predicate pushdown: test each condition as early as possible, so that fewer rows go through everything above.

This is also what makes `FROM a, b WHERE a.x = b.x` a join on `a.x = b.x`.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import singledispatch

from attrs import evolve

from minidb.kernel.executor.joins.join import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator, Derived, derive
from minidb.kernel.planner.conditions import (
    all_of,
    alternatives,
    any_of,
    conjuncts,
    is_correlated,
    is_null_with,
    is_risky,
    is_volatile,
    normalized,
    split,
)
from minidb.kernel.planner.logical import Plan, Variable, filtered, subqueries_in, substitute, variables_in

MOST_GROWTH = 1000
"""How many nodes a condition may gain by moving below one projection."""


def push_down_predicates(plan: Plan, context: Context) -> Plan:
    return push_down(plan, [], Collator.of(context))


@singledispatch
def push_down(plan: Plan, conditions: list[Expression], collator: Collator) -> Plan:
    """Extension point: return a plan for the rows of `plan` that pass `conditions`. By default, they stay above it."""
    match plan:
        case logical.Filter():  # its own conditions come first, since they may guard the others against errors
            return push_down(plan.child, _parts(plan.conditions) + conditions, collator)
        case logical.Join():
            return _push_into_join(plan, conditions, collator)
        case logical.Sort() | logical.LockRows():
            return evolve(plan, child=push_down(plan.child, conditions, collator))
        case logical.Project(columns=definitions) | logical.Aggregate(keys=(_, *_) as definitions):
            values = {variable: value for variable, value in definitions if may_stand_for(variable, value)}
            if isinstance(plan, logical.Aggregate):  # a condition that tells 'a' from 'A' would tear their group apart
                values = {variable: value for variable, value in values.items() if collator.is_exact(value)}
            blocked = set(plan.outputs) - values.keys()
            moving, staying = split(
                conditions, lambda item: not is_volatile(item) and avoids(item, blocked) and _stays_small(item, values)
            )
            child = push_down(plan.child, [substitute(condition, values) for condition in moving], collator)
            return filter_in_order(evolve(plan, child=child), staying)
    return filter_in_order(plan.map_children(lambda child: push_down(child, [], collator)), conditions)


def _push_into_join(join: logical.Join, conditions: list[Expression], collator: Collator) -> Plan:
    join = _without_needless_padding(join, conditions)
    left, right, own = set(join.left.outputs), set(join.right.outputs), _parts(join.conditions)
    if join.kind is JoinKind.INNER:
        own, conditions = [], own + conditions
    # A correlated subquery is dear, so it waits until the joins have thinned out the rows.
    moving, staying = split(conditions, lambda item: not is_volatile(item) and not is_correlated(item))
    to_left: list[Expression] = []
    to_right: list[Expression] = []
    if join.kind is JoinKind.INNER:
        to_left, rest = split(moving, lambda item: avoids(item, right))
        to_right, own = split(rest, lambda item: avoids(item, left))
        to_left, to_right, moving = to_left + _implied(own, right), to_right + _implied(own, left), []
    elif join.kind is JoinKind.LEFT:  # WHERE may thin out the side that is kept, and ON the other
        to_left, moving = split(moving, lambda item: avoids(item, right))
        to_right, own = split(own, lambda item: avoids(item, left) and not is_volatile(item))
    join = evolve(
        join,
        left=push_down(join.left, to_left, collator),
        right=push_down(join.right, to_right, collator),
        conditions=tuple(own),
    )
    return filter_in_order(join, moving + staying)


def _without_needless_padding(join: logical.Join, conditions: list[Expression]) -> logical.Join:
    """An outer join need not pad a side with NULLs if no such row could pass the conditions."""

    def rejects_nulls_in(side: Plan) -> bool:
        return any(is_null_with(condition, set(side.outputs)) for condition in conditions)

    if join.kind is JoinKind.FULL and rejects_nulls_in(join.left):
        join = evolve(join, kind=JoinKind.LEFT)
    return evolve(join, kind=JoinKind.INNER) if join.kind is JoinKind.LEFT and rejects_nulls_in(join.right) else join


def _parts(conditions: Sequence[Expression]) -> list[Expression]:
    return [part for condition in conditions for item in conjuncts(normalized(condition)) for part in _factored(item)]


def _factored(condition: Expression) -> list[Expression]:
    """`(a AND b) OR (a AND c)` is `a AND (b OR c)`, and `a` may be the key of a join."""
    first, *others = choices = alternatives(condition)
    shared = {part for part in set(first).intersection(*others) if not is_volatile(part)} if others else set()
    if not shared:
        return [condition]
    common = [part for part in first if part in shared]
    rests = [[part for part in choice if part not in shared] for choice in choices]
    return [*common, any_of([all_of(rest) for rest in rests])] if all(rests) else common


def _implied(conditions: Sequence[Expression], other_side: Collection[Variable]) -> list[Expression]:
    """`(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` needs both sides, but implies `a.x = 1 OR a.x = 3`."""
    implied = []
    for condition in conditions:
        choices = [[part for part in choice if avoids(part, other_side)] for choice in alternatives(condition)]
        if all(choices) and may_repeat(condition):
            implied.append(any_of([all_of(choice) for choice in choices]))
    return implied


def filter_in_order(plan: Plan, conditions: Sequence[Expression]) -> Plan:
    """Constants are tested first and subqueries last. What may fail waits for the rest, the shortest going first."""

    def rank(condition: Expression) -> tuple[int, ...]:
        risk = sum(isinstance(node, FunctionCall) for node in condition.walk()) + 1 if is_risky(condition) else 0
        return not isinstance(condition, Constant), is_correlated(condition), bool(subqueries_in([condition])), risk

    return filtered(plan, sorted(conditions, key=rank) if len(conditions) > 1 else conditions)


def may_repeat(expression: Expression) -> bool:
    return isinstance(expression, Variable) or not (is_volatile(expression) or subqueries_in([expression]))


def may_stand_for(variable: Variable, value: Expression) -> bool:
    """A comparison takes its collation from its sides, so that must not change."""
    return may_repeat(value) and derive([value]) == Derived(variable.collation)


def _stays_small(condition: Expression, values: Mapping[Variable, Expression]) -> bool:
    """Under each `SELECT x + x AS x`, a condition on x is twice as large."""
    sizes = (values[node].size for node in condition.walk() if isinstance(node, Variable) and node in values)
    return sum(size - 1 for size in sizes) <= MOST_GROWTH


def avoids(condition: Expression, variables: Collection[Variable]) -> bool:
    return not any(variable in variables for variable in variables_in([condition]))
