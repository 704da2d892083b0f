"""Rewrite rules. A rule turns a logical plan into a cheaper plan that has the same columns and the same rows.

The rules run once each, in the order of `RULES`. They need no costs, because what they do nearly always helps. For
`SELECT a.x FROM a, b WHERE a.id = b.id AND a.y > 2 * 5`, the three rules of the kernel do this:

    fold_constants         2 * 5 becomes 10.
    push_down_predicates   a.y > 10 moves down to the scan of a, and a.id = b.id becomes the condition of the join.
    prune_columns          Only a.x, a.id and b.id go into the join.

`EXPLAIN (RULES)` shows the plan after each rule.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from attrs import evolve

from minidb.kernel.executor.operator import Context
from minidb.kernel.planner.logical import Plan, Subquery, map_subqueries
from minidb.kernel.planner.rules.folding import fold_constants
from minidb.kernel.planner.rules.pruning import prune_columns
from minidb.kernel.planner.rules.pushdown import push_down_predicates

Rewrite: TypeAlias = Callable[[Plan, Context], Plan]


class Rule(NamedTuple):
    apply: Rewrite
    """This function rewrites one query. It is called again for each subquery."""
    setting: str
    """The name of the setting that turns the rule off."""
    when: type[Plan | Subquery] = Plan
    """The rule may be skipped for a query that has no node or subquery of this class."""


RULES = [
    Rule(fold_constants, "enable_constant_folding"),
    Rule(push_down_predicates, "enable_predicate_pushdown"),
    Rule(prune_columns, "enable_column_pruning"),
]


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

    return map_subqueries(rule.apply(plan, context) if rule.when in plan.kinds else plan, in_subquery)
