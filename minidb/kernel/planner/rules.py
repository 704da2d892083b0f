"""Rewrite rules. A rule turns a logical plan into a cheaper plan that has the same columns and the same rows.

The rules run once each, in the order of `RULES`. They need no costs, because what they do nearly always helps. For
`SELECT a.x FROM a, b WHERE a.id = b.id AND a.y > 2 * 5`, the three rules of the kernel do this:

    fold_constants         2 * 5 becomes 10.
    push_down_predicates   a.y > 10 moves down to the scan of a, and a.id = b.id becomes the condition of the join.
    prune_columns          Only a.x, a.id and b.id go into the join.

`EXPLAIN (RULES)` shows the plan after each rule.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from functools import singledispatch
from sys import getsizeof
from typing import NamedTuple, TypeAlias

from attrs import evolve

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall, find_all
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.memory_tracker import STEP_BYTES
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator, Derived, derive
from minidb.kernel.planner.conditions import avoids, conjuncts, is_correlated, is_risky, is_volatile, may_repeat, split
from minidb.kernel.planner.logical import Definition, Plan, Subquery, Variable, passed_on, variables_in

Rewrite: TypeAlias = Callable[[Plan, Context], Plan]

MOST_GROWTH = 1000
"""How many nodes a condition may gain by moving below one projection."""


class Rule(NamedTuple):
    apply: Rewrite
    """This function rewrites one query. It is called again for each subquery."""
    setting: str
    """The name of the setting that turns the rule off."""
    when: type[Plan | Subquery] = Plan
    """The rule may be skipped for a query that has no node or subquery of this class."""


def add_rule(rule: Rule, before: Rewrite | None = None) -> None:
    """Extension point: add a rule that runs just before another one, or else after all the others."""
    functions = [existing.apply for existing in RULES]
    RULES.insert(functions.index(before) if before else len(RULES), rule)


def rewrite(plan: Plan, context: Context, observe: Callable[[Rule, Plan], None] | None = None) -> Plan:
    """Apply every rule that is turned on. If `observe` is given, it is shown the plan after each rule."""
    kinds = plan.kinds
    for rule in RULES:
        if context.settings[rule.setting]:
            if Subquery in kinds:
                plan = _apply_at_every_level(rule, plan, context)
            elif rule.when in kinds:
                plan = rule.apply(plan, context)
            if observe:
                observe(rule, plan)
    return plan


def _apply_at_every_level(rule: Rule, plan: Plan, context: Context) -> Plan:
    def in_subquery(subquery: Subquery) -> Subquery:
        changed = _apply_at_every_level(rule, subquery.plan, context)
        return subquery if changed is subquery.plan else evolve(subquery, plan=changed)

    return logical.map_subqueries(rule.apply(plan, context) if rule.when in plan.kinds else plan, in_subquery)


# Constant folding: compute `60 * 60` once, while planning, and not again for every row.
#
# The rule works from the leaves of an expression up. If all the arguments of a call are constants, it runs the call and
# puts the result in its place. Sometimes one constant is enough, and the other arguments then never run:
#
#     x + NULL          NULL
#     x > 1 OR true     true


def fold_constants(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: fold_constants(child, context))
    return plan.map_expressions(lambda expression: fold(expression, context))


def fold(expression: Expression, context: Context) -> Expression:
    if not expression.arguments:
        return expression
    expression = expression.map_arguments(lambda argument: fold(argument, context))
    values = [argument.value for argument in expression.arguments if isinstance(argument, Constant)]
    simpler = simplify(expression, values, context) if values else expression
    # The part that would be dropped may be the one that gives the whole expression its collation.
    return simpler if simpler is expression or derive([simpler]) == derive([expression]) else expression


@singledispatch
def simplify(expression: Expression, values: list[object], context: Context) -> Expression:
    """Extension point: simplify an expression of which some arguments are constants, which have these values."""
    match expression:
        case FunctionCall() | Cast() | Logical() | InConstants() if constant := computed(expression, context):
            return constant
        case FunctionCall() if expression.function.strict and any(value is None for value in values):
            return Constant(expression.type, None)
        case Logical() if expression.is_or in values:  # x OR true, x AND false
            return Constant(expression.type, expression.is_or)
        case Logical():  # x OR false, x AND true
            neutral = Constant(expression.type, not expression.is_or)
            rest = tuple(argument for argument in expression.arguments if argument != neutral)
            return rest[0] if len(rest) == 1 else evolve(expression, arguments=rest)
    return expression


def computed(expression: Expression, context: Context) -> Constant | None:
    """Return the expression's value, if that is sure to be the same for every row, in every run of the plan."""
    has_only_constants = all(isinstance(argument, Constant) for argument in expression.arguments)
    if has_only_constants and expression.volatility is Volatility.IMMUTABLE:
        with suppress(SqlError):  # 1 / 0 is an error only if a row gets that far, so it stays in the plan
            value = single_value(Collator.of(context).apply(expression), context)
            if getsizeof(value) < STEP_BYTES:  # a huge value is not kept in a plan
                return Constant(expression.type, value)
    return None


# Predicate pushdown: test each condition as early as possible, so that fewer rows go through everything above it.
#
# The rule walks down the plan and carries the conditions that it has picked up from Filters. It leaves each one at the
# lowest node that has all its columns. That is also what turns `FROM a, b WHERE a.x = b.x` into a join on `a.x = b.x`:
#
#     Filter: a.x = b.x AND a.y > 2            Join: a.x = b.x
#       Join: every pair               ->        Filter: a.y > 2
#         Scan a                                   Scan a
#         Scan b                                 Scan b
#
# A condition cannot pass every node. Below a LIMIT, for example, it would change which rows are counted.
#
# The feature `condition_rewrites` finds more conditions to move, and adds a step in front of `push_into_join`.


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
        risk = len(find_all(FunctionCall, [condition])) + 1 if is_risky(condition) else 0
        return (
            not isinstance(condition, Constant),
            is_correlated(condition),
            bool(logical.subqueries_in([condition])),
            risk,
        )

    return logical.filtered(plan, sorted(conditions, key=rank) if len(conditions) > 1 else conditions)


def _push_through(
    plan: logical.Unary, definitions: Mapping[Variable, Expression], conditions: list[Expression], collator: Collator
) -> Plan:
    """Rewrite conditions in terms of the node's input. Below `SELECT a + 1 AS x`, `x > 2` becomes `a + 1 > 2`."""
    values = {variable: value for variable, value in definitions.items() if may_stand_for(variable, value)}
    blocked = set(plan.outputs) - values.keys()

    def may_move(condition: Expression) -> bool:
        # Below each `SELECT x + x AS x`, a condition on x is twice as large, so its growth must be limited.
        growth = sum(values.get(variable, variable).size - 1 for variable in find_all(Variable, [condition]))
        return not is_volatile(condition) and avoids(condition, blocked) and growth <= MOST_GROWTH

    moving, staying = split(conditions, may_move)
    child = push_down(plan.child, [logical.substitute(condition, values) for condition in moving], collator)
    return filter_in_order(evolve(plan, child=child), staying)


def may_stand_for(variable: Variable, value: Expression) -> bool:
    """Whether `value` may replace `variable` in a condition. A comparison's collation must not change by that."""
    return may_repeat(value) and derive([value]) == Derived(variable.collation)


def push_into_join(join: logical.Join, conditions: list[Expression], collator: Collator) -> Plan:
    """Each condition goes to the left input, goes to the right input, becomes the join's own, or stays above it."""
    left, right = set(join.left.outputs), set(join.right.outputs)
    own = conjuncts(*join.conditions)
    if join.kind is JoinKind.INNER:  # here ON and WHERE mean the same
        moving, above = split(own + conditions, may_enter_join)
        to_left, rest = split(moving, lambda condition: avoids(condition, right))
        to_right, own = split(rest, lambda condition: avoids(condition, left))
    else:
        # WHERE may filter the left input, and ON the right one. The other way round would change which rows have no
        # partner. In a full join, neither can move.
        is_full = join.kind is JoinKind.FULL
        moving, staying = split(conditions, may_enter_join)
        to_left, rest = split(moving, lambda each: not is_full and avoids(each, right))
        to_right, own = split(own, lambda each: not is_full and avoids(each, left) and _may_leave(join, each))
        above = rest + staying

    new_left = push_down(join.left, to_left, collator)
    new_right = push_down(join.right, to_right, collator)
    return filter_in_order(evolve(join, left=new_left, right=new_right, conditions=tuple(own)), above)


def _may_leave(join: logical.Join, condition: Expression) -> bool:
    """In `EXISTS (... shop = outer.id AND 1 / stock > 2)`, the division must not see the rows of other shops."""
    return not is_volatile(condition) and not (join.kind.filters_left and is_risky(condition))


def may_enter_join(condition: Expression) -> bool:
    """A correlated subquery is expensive, so it waits until the joins have reduced the number of rows."""
    return not is_volatile(condition) and not is_correlated(condition)


# Column pruning: do not compute the columns that nobody reads, and drop them before a sort or a join stores them.
#
# The rule walks down the plan with the set of columns that the nodes above need. Each node adds the columns that its
# own expressions read. In `SELECT a FROM (SELECT a, b + 1 AS c FROM t ORDER BY d) AS s`, nobody reads `c`. So `b + 1`
# is never computed, and the sort is given only `a` and `d`.


def prune_columns(plan: Plan, context: Context) -> Plan:
    return prune(plan, set(plan.outputs))


@singledispatch
def prune(plan: Plan, needed: Set[Variable]) -> Plan:
    """Extension point: return a plan that gives at least those outputs of `plan` that are `needed`.

    If a feature registers nothing for its node, the node's children keep all their columns.
    """
    match plan:
        case logical.Project():
            plan = evolve(plan, columns=_needed_definitions(plan.columns, needed))
            needed = set()
        case logical.Aggregate():
            plan = evolve(plan, calls=_needed_definitions(plan.calls, needed))
            needed = set()
        case logical.Modify():  # it reads the table's columns and the tuple id by their positions
            needed = {*needed, *plan.outputs[: len(plan.table.columns) + plan.deletes]}
        case logical.Sort() | logical.Join():
            needed = {*needed, *variables_in(plan.expressions)}
            return plan.map_children(lambda child: _drop_others(child, needed))
        case logical.Filter() | logical.Limit() | logical.LockRows() | logical.WithCalls():
            pass
        case _:
            return plan.map_children(lambda child: prune_to(child, child.outputs))
    return evolve(plan, child=prune(plan.child, {*needed, *variables_in(plan.expressions)}))


def prune_to(plan: Plan, columns: Sequence[Variable]) -> Plan:
    """Return a plan that gives exactly these columns, in this order."""
    plan = prune(plan, set(columns))
    if plan.outputs == tuple(columns):
        return plan
    return logical.Project(plan, passed_on(columns))


def _drop_others(plan: Plan, needed: Set[Variable]) -> Plan:
    if isinstance(plan, logical.Join):  # a projection between two joins would prevent reordering them
        return prune(plan, needed)
    return prune_to(plan, [variable for variable in plan.outputs if variable in needed])


def _needed_definitions(definitions: Sequence[Definition], needed: Set[Variable]) -> tuple[Definition, ...]:
    """A volatile expression stays even if nobody reads it, because it may have a side effect, as `nextval` has."""
    return tuple(item for item in definitions if item.variable in needed or is_volatile(item.expression))


RULES = [
    Rule(fold_constants, "enable_constant_folding"),
    Rule(push_down_predicates, "enable_predicate_pushdown"),
    Rule(prune_columns, "enable_column_pruning"),
]
"""The rules in the order in which they run. Features add theirs with `add_rule`."""
