"""Constant propagation: what is known of one side of an equality holds for its other side too.

    SELECT * FROM shop JOIN (SELECT shop, sum(price) FROM item GROUP BY shop) AS total ON total.shop = shop.id
    WHERE shop.id = 7

Only a total whose shop is 7 can find a partner. So the rule adds `total.shop = 7`, and predicate pushdown moves that
below the grouping. Ranges and IN lists are passed on in the same way.

Nothing is added for a column of a table. An index nested loop already reads only the table's rows that have a partner.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from attrs import evolve

from minidb.features.condition_rewrites.columns import as_column
from minidb.features.conditionals.syntax import in_list
from minidb.kernel.binder.coercion import call
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import InConstants
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall, Placeholder
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import conjuncts, equated
from minidb.kernel.planner.logical import Plan, Variable, filtered
from minidb.kernel.planner.rules import Rule, add_rule, push_down_predicates
from minidb.kernel.settings import SWITCH, add_setting

_COMPARISONS = ("=", "<", "<=", ">", ">=")


class Fact(NamedTuple):
    """A comparison with constants that a column must pass. It may have been written about another, equal column."""

    column: Variable
    comparison: Expression

    def as_condition(self) -> Expression:
        """The two columns may be integers of different widths, so the comparison is bound again."""
        if isinstance(self.comparison, InConstants):
            return in_list(self.column, self.comparison.candidates)
        assert isinstance(self.comparison, FunctionCall)
        arguments = [side if _is_constant(side) else self.column for side in self.comparison.arguments]
        return call(self.comparison.function.name, *arguments)


def propagate_constants(plan: Plan, context: Context) -> Plan:
    return _propagate(plan, [])


def _propagate(plan: Plan, given: list[Fact]) -> Plan:
    """Work on the filters, projections and joins at the top of a plan. Rows that fail a given fact may be dropped."""
    nodes = list(_top_nodes(plan))
    conditions = [part for node in nodes if _filters_all_rows(node) for part in conjuncts(*node.expressions)]
    renamings = [
        (variable, value) for node in nodes if isinstance(node, logical.Project) for variable, value in node.columns
    ]
    written = _spread([fact for each in conditions for fact in _facts_in(each)], renamings)
    known = _spread(written + given, [*renamings, *filter(None, map(equated, conditions))]) if written or given else []

    def rewrite(node: Plan) -> Plan:
        if isinstance(node, logical.Project) or _filters_all_rows(node):
            return node.map_children(rewrite)
        if _keeps_left_values(node):  # the conditions hold only for partners, so they say nothing of the left rows
            assert isinstance(node, logical.Join)
            of_partners = _spread(known, filter(None, map(equated, conjuncts(*node.conditions))))
            new = [fact for fact in of_partners if fact not in known]
            return evolve(node, left=rewrite(node.left), right=_propagate(node.right, new))
        new = [fact for fact in known if node.children and fact.column in node.outputs and fact not in written]
        return filtered(node.map_children(lambda child: _propagate(child, [])), map(Fact.as_condition, new))

    return rewrite(plan)


def _top_nodes(plan: Plan) -> Iterator[Plan]:
    """Yield the nodes from which the values of each row of the plan come unchanged."""
    yield plan
    if isinstance(plan, logical.Project) or _filters_all_rows(plan):
        for child in plan.children:
            yield from _top_nodes(child)
    elif _keeps_left_values(plan):
        yield from _top_nodes(plan.children[0])


def _filters_all_rows(plan: Plan) -> bool:
    return isinstance(plan, logical.Filter) or (isinstance(plan, logical.Join) and plan.kind is JoinKind.INNER)


def _keeps_left_values(plan: Plan) -> bool:
    return isinstance(plan, logical.Join) and plan.kind in (JoinKind.LEFT, JoinKind.SEMI, JoinKind.ANTI)


def _facts_in(condition: Expression) -> list[Fact]:
    match condition:
        case FunctionCall(arguments=(one, other)) if condition.function.name in _COMPARISONS:
            sides = [side for side, value in ((one, other), (other, one)) if _is_constant(value)]
        case InConstants(arguments=(side,)):
            sides = [side]
        case _:
            return []
    return [Fact(column, condition) for column in map(as_column, sides) if column]


def _spread(facts: list[Fact], equal: Iterable[tuple[Expression, Expression]]) -> list[Fact]:
    """Return the facts, and their copies for each column that a chain of equalities leads to."""
    partners: dict[Variable, list[Variable]] = {}
    for sides in equal if facts else ():
        one, other = map(as_column, sides)
        if one and other and one.collation == other.collation:  # under another collation, text compares differently
            partners.setdefault(one, []).append(other)
            partners.setdefault(other, []).append(one)
    found = list(dict.fromkeys(facts))
    seen = set(found)
    for column, comparison in found:  # the list grows meanwhile
        for partner in partners.get(column, ()):
            if (fact := Fact(partner, comparison)) not in seen:
                seen.add(fact)
                found.append(fact)
    return found


def _is_constant(expression: Expression) -> bool:
    return isinstance(expression, Constant | Placeholder)


add_setting("enable_constant_propagation", True, SWITCH, "A constant on one side of a join filters a subquery too.")
add_rule(Rule(propagate_constants, "enable_constant_propagation", when=logical.Join), before=push_down_predicates)
