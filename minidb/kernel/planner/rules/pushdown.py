"""Predicate pushdown: test each condition as early as possible, so that fewer rows go through everything above it.

The rule walks down the plan and carries the conditions that it has picked up from Filters. It leaves each one at the
lowest node that has all its columns. That is also what turns `FROM a, b WHERE a.x = b.x` into a join on `a.x = b.x`:

    Filter: a.x = b.x AND a.y > 2            Join: a.x = b.x
      Join: every pair               ->        Filter: a.y > 2
        Scan a                                   Scan a
        Scan b                                 Scan b

A condition cannot pass every node. Below a LIMIT, for example, it would change which rows are counted.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import singledispatch

from attrs import evolve

from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Cast, Collate, Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator, Derived, derive
from minidb.kernel.planner.conditions import (
    all_of,
    any_of,
    avoids,
    conjuncts,
    is_correlated,
    is_risky,
    is_volatile,
    may_repeat,
    split,
)
from minidb.kernel.planner.logical import Plan, Variable, filtered, subqueries_in, substitute
from minidb.kernel.types.boolean import BOOLEAN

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
            return push_down(plan.child, _conjuncts_of(plan.conditions) + conditions, collator)
        case logical.Join():
            return _push_into_join(plan, conditions, collator)
        case logical.Sort() | logical.LockRows():
            return evolve(plan, child=push_down(plan.child, conditions, collator))
        case logical.Project() if conditions:
            return _push_through(plan, dict(plan.columns), conditions, collator)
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


def _push_into_join(join: logical.Join, conditions: list[Expression], collator: Collator) -> Plan:
    """Each condition goes to the left input, goes to the right input, becomes the join's own, or stays above it."""
    kind = _simplest_kind(join, conditions)
    left, right = set(join.left.outputs), set(join.right.outputs)
    own = _conjuncts_of(join.conditions)
    to_left: list[Expression] = []
    to_right: list[Expression] = []

    if kind is JoinKind.INNER:  # here ON and WHERE mean the same
        moving, above = split(own + conditions, _may_enter_join)
        to_left, rest = split(moving, lambda condition: avoids(condition, right))
        to_right, own = split(rest, lambda condition: avoids(condition, left))
        to_left += _implied(own, right)
        to_right += _implied(own, left)
    else:
        moving, staying = split(conditions, _may_enter_join)
        if kind is JoinKind.LEFT:
            # WHERE may filter the left input, and ON the right one. The other way round would change which rows are
            # padded with NULLs. In a full join, neither can move.
            to_left, moving = split(moving, lambda condition: avoids(condition, right))
            to_right, own = split(own, lambda condition: avoids(condition, left) and not is_volatile(condition))
        above = moving + staying

    new_left = push_down(join.left, to_left, collator)
    new_right = push_down(join.right, to_right, collator)
    return filter_in_order(evolve(join, left=new_left, right=new_right, kind=kind, conditions=tuple(own)), above)


def _may_enter_join(condition: Expression) -> bool:
    """A correlated subquery is expensive, so it waits until the joins have reduced the number of rows."""
    return not is_volatile(condition) and not is_correlated(condition)


def _simplest_kind(join: logical.Join, conditions: list[Expression]) -> JoinKind:
    """An outer join need not pad a side with NULLs if the conditions above it would reject every such row."""

    def rejects_nulls_in(side: Plan) -> bool:
        return any(_is_null_with(condition, set(side.outputs)) for condition in conditions)

    kind = join.kind
    if kind is JoinKind.FULL and rejects_nulls_in(join.left):
        kind = JoinKind.LEFT
    if kind is JoinKind.LEFT and rejects_nulls_in(join.right):
        kind = JoinKind.INNER
    return kind


def _is_null_with(expression: Expression, nulls: Collection[Variable]) -> bool:
    """Whether the expression is sure to be NULL when these variables are NULL."""
    if isinstance(expression, FunctionCall) and not expression.function.strict:
        return False
    if isinstance(expression, FunctionCall | Cast | Collate | InConstants):
        return any(_is_null_with(argument, nulls) for argument in expression.arguments)
    return isinstance(expression, Variable) and expression in nulls


# Finding more conjuncts, since each one can move by itself


def _conjuncts_of(conditions: Sequence[Expression]) -> list[Expression]:
    parts = [part for condition in conditions for part in conjuncts(_normalized(condition))]
    return [factor for part in parts for factor in _factored(part)]


def _normalized(condition: Expression) -> Expression:
    """Move each NOT inward by De Morgan's laws. `NOT (a OR b)` becomes `NOT a AND NOT b`, which has two conjuncts.

    A filter rejects NULL as it rejects false, so this function may turn the one into the other.
    """
    match condition:
        case Logical():
            parts = tuple(map(_normalized, condition.arguments))
            if not condition.is_or and any(isinstance(part, Constant) and not part.value for part in parts):
                return Constant(BOOLEAN, False)
            return evolve(condition, arguments=parts)
        case FunctionCall(arguments=(inner,)) if condition.function.name == "NOT {}":
            if isinstance(inner, Logical):
                opposites = tuple(evolve(condition, arguments=(part,)) for part in inner.arguments)
                return _normalized(Logical(BOOLEAN, not inner.is_or, arguments=opposites))
            if isinstance(inner, Constant):
                return Constant(BOOLEAN, inner.value is False)
            if isinstance(inner, FunctionCall) and inner.function is condition.function:
                return _normalized(inner.arguments[0])
    return condition


def _factored(condition: Expression) -> list[Expression]:
    """`(a AND b) OR (a AND c)` is `a AND (b OR c)`. This matters because `a` may be the key of a join."""
    first, *others = choices = _alternatives(condition)
    if not others:
        return [condition]
    shared = {part for part in set(first).intersection(*others) if not is_volatile(part)}
    if not shared:
        return [condition]
    common = [part for part in first if part in shared]
    rests = [[part for part in choice if part not in shared] for choice in choices]
    return [*common, any_of([all_of(rest) for rest in rests])] if all(rests) else common


def _implied(conditions: Sequence[Expression], other_side: Collection[Variable]) -> list[Expression]:
    """`(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` needs both sides, but it implies `a.x = 1 OR a.x = 3`."""
    implied = []
    for condition in conditions:
        choices = [[part for part in choice if avoids(part, other_side)] for choice in _alternatives(condition)]
        if all(choices) and may_repeat(condition):
            implied.append(any_of([all_of(choice) for choice in choices]))
    return implied


def _alternatives(condition: Expression) -> list[list[Expression]]:
    """Return the conjuncts of each part of an OR. For `(a AND b) OR c`, that is [[a, b], [c]]."""
    if isinstance(condition, Logical) and condition.is_or:
        return [part for argument in condition.arguments for part in _alternatives(argument)]
    return [conjuncts(condition)]
