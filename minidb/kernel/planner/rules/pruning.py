"""Column pruning: do not compute the columns that nobody reads, and drop them before a sort or a join stores them.

The rule walks down the plan with the set of columns that the nodes above need. Each node adds the columns that its own
expressions read. In `SELECT a FROM (SELECT a, b + 1 AS c FROM t ORDER BY d) AS s`, nobody reads `c`. So `b + 1` is
never computed, and the sort is given only `a` and `d`.
"""

from collections.abc import Sequence, Set
from functools import singledispatch

from attrs import evolve

from minidb.kernel.executor.operator import Context
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import is_volatile
from minidb.kernel.planner.logical import Definition, Plan, Variable, passed_on, variables_in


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
