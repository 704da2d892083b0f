"""Rewrite rules. Each turns a logical plan into one with the same columns and rows. They run in the order of RULES."""

from collections.abc import Callable
from typing import NamedTuple

from attrs import evolve

from minidb.features.common_tables.inlining import inline_common_tables
from minidb.kernel.executor.operator import Context
from minidb.kernel.planner.logical import Plan, map_subqueries
from minidb.kernel.planner.rules.decorrelation import decorrelate_subqueries
from minidb.kernel.planner.rules.folding import fold_constants
from minidb.kernel.planner.rules.pruning import prune_columns
from minidb.kernel.planner.rules.pushdown import push_down_predicates


class Rule(NamedTuple):
    apply: Callable[[Plan, Context], Plan]
    """It handles one query, and is called again for each subquery."""
    setting: str
    """The switch that turns it off."""


RULES = [
    Rule(inline_common_tables, "enable_cte_inlining"),
    Rule(fold_constants, "enable_constant_folding"),
    Rule(decorrelate_subqueries, "enable_decorrelation"),
    Rule(push_down_predicates, "enable_predicate_pushdown"),
    Rule(prune_columns, "enable_column_pruning"),
]


def rewrite(plan: Plan, context: Context, observe: Callable[[Rule, Plan], None] | None = None) -> Plan:
    has_subqueries = any(node.subqueries for node in plan.walk())
    for rule in RULES:
        if getattr(context.settings, rule.setting):
            plan = _at_every_level(rule, plan, context) if has_subqueries else rule.apply(plan, context)
            if observe:
                observe(rule, plan)
    return plan


def _at_every_level(rule: Rule, plan: Plan, context: Context) -> Plan:
    plan = rule.apply(plan, context)
    return map_subqueries(plan, lambda subquery: evolve(subquery, plan=_at_every_level(rule, subquery.plan, context)))
