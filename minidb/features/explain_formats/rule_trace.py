"""EXPLAIN (RULES): the logical plan as text, after the binder and after each rule that changed it."""

from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import NamedTuple

from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.calls import Direction
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import conjuncts
from minidb.kernel.planner.logical import Plan
from minidb.kernel.planner.rules import Rule, rewrite


class RuleStep(NamedTuple):
    rule: str
    lines: list[str]
    changed: set[int]
    """The numbers of the lines that the rule made, changed or moved."""


class RuleTrace(NamedTuple):
    steps: list[RuleStep]
    idle_rules: list[str]


def rule_trace(plan: Plan, context: Context) -> RuleTrace:
    trace = RuleTrace([RuleStep("the binder", plan_lines(plan), set())], [])

    def observe(rule: Rule, plan: Plan) -> None:
        name, before, after = rule.apply.__name__, trace.steps[-1].lines, plan_lines(plan)
        if after == before:
            trace.idle_rules.append(name)
        else:
            trace.steps.append(RuleStep(name, after, set(range(len(after))) - _unchanged(before, after)))

    rewrite(plan, context, observe)
    return trace


def trace_rules(plan: Plan, context: Context) -> list[str]:
    steps, idle = rule_trace(plan, context)
    lines = []
    for step in steps:
        lines.append(f"After {step.rule}")
        lines += [f"{'*' if number in step.changed else ' '} {line}" for number, line in enumerate(step.lines)]
    return lines + ([f"No change from {', '.join(idle)}"] if idle else [])


def _unchanged(before: list[str], after: list[str]) -> set[int]:
    """The numbers of the lines that stayed. Matching from the bottom blames a node that sank, not one that it passed.

    >>> _unchanged(["Sort", " Filter", "  Project", "   Scan"], ["Sort", " Project", "  Filter", "   Scan"])
    {0, 1, 3}
    """
    from difflib import SequenceMatcher  # few runs need it, so it is left out of start-up

    top = len(list(takewhile(bool, map(str.__eq__, before, after))))
    old, new = ([line.lstrip() for line in reversed(lines[top:])] for lines in (before, after))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return {*range(top), *(len(after) - 1 - start - step for _, start, size in blocks for step in range(size))}


def plan_lines(plan: Plan) -> list[str]:
    def lines(node: Plan, indent: str) -> Iterator[str]:
        title, subqueries = _title(node), [(next(numbers), subquery) for subquery in node.subqueries]
        yield indent + title
        for child in node.children:
            yield from lines(child, indent + "  ")
        for number, subquery in subqueries:
            how = f"for {subquery.runs_for}" if subquery.parameters else "once"
            yield f"{indent}  Subquery {number}: {subquery.kind.name}, run {how}"
            yield from lines(subquery.plan, indent + "    ")

    numbers = count(1)
    return list(lines(plan, ""))


def _title(node: Plan) -> str:
    """A node that is not named here describes itself."""
    name, details = type(node).__name__, _listed(node.expressions)
    match node:
        case logical.Scan():
            name, details = f"Scan {node.title}", _listed(node.columns)
        case logical.ParameterScan():
            details = node.table_parameter.title
        case logical.Values():
            name = f"Values, {node.row_count} row{'s' * (node.row_count != 1)}"
        case logical.Filter():
            details = _conditions(node)
        case logical.Join():
            name, details = f"{node.kind.value}Join", _conditions(node) or "every pair"
        case logical.Aggregate():
            calls, keys = (_listed(item.expression for item in items) for items in (node.calls, node.keys))
            details = f"{calls} by {keys}".strip() if keys else calls
        case logical.Sort():
            details = _listed(f"{key}{Direction(*direction)}" for key, *direction in node.keys)
        case logical.Limit():
            details = f"{node.count or 'all'}" + (f" offset {node.offset}" if node.offset else "")
        case logical.Modify():
            name = f"Modify {node.table.name}"
        case _:
            return node.describe()
    return f"{name}: {details}" if details else name


def _conditions(node: logical.Filter | logical.Join) -> str:
    """One condition `a AND b` is written as the two `a` and `b` are, so merely splitting it is no change."""
    return " AND ".join(str(part) for condition in node.conditions for part in conjuncts(condition))


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
