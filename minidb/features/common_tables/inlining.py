"""A WITH query that is read just once moves to where it is read, so that conditions can get into it."""

from collections import Counter

from attrs import evolve

from minidb.features.common_tables.plan import RecursiveUnion, With
from minidb.kernel.executor.operator import Context, TableParameter
from minidb.kernel.planner.logical import Definition, ParameterScan, Plan, Project
from minidb.kernel.planner.rules import Rule, add_rule, fold_constants
from minidb.kernel.settings import SWITCH, add_setting


def inline_common_tables(plan: Plan, context: Context) -> Plan:
    if not any(isinstance(node, With) for node in plan.walk()):
        return plan
    readers = Counter[TableParameter]()
    _count_readers(plan, readers)

    def inlined(node: Plan, movable: dict[TableParameter, Plan]) -> Plan:
        """A reader takes its definition out of `movable`."""
        match node:
            case ParameterScan() if node.table_parameter in movable:
                definition = inlined(movable.pop(node.table_parameter), movable)
                return Project(definition, tuple(map(Definition, node.columns, definition.outputs)))
            case With(always_runs=True):
                pass
            case With() if not readers[node.table_parameter]:
                return inlined(node.child, movable)
            case With() if readers[node.table_parameter] == 1 and node.may_inline:
                movable[node.table_parameter] = node.definition
                child = inlined(node.child, movable)
                left_behind = movable.pop(node.table_parameter, None)
                return evolve(node, child=child, definition=inlined(left_behind, movable)) if left_behind else child
            case RecursiveUnion():  # its step runs many times, as a subquery may, and is better served by kept rows
                movable = {}
        return node.map_children(lambda child: inlined(child, movable))

    return inlined(plan, {})


def _count_readers(plan: Plan, readers: Counter[TableParameter]) -> None:
    """A WITH query that nobody reads does not count as reading others."""
    if isinstance(plan, ParameterScan):
        readers[plan.table_parameter] += 1
    elif isinstance(plan, With):
        _count_readers(plan.child, readers)
        if readers[plan.table_parameter] or plan.always_runs:
            _count_readers(plan.definition, readers)
    else:
        for below in [*plan.children, *(subquery.plan for subquery in plan.subqueries)]:
            _count_readers(below, readers)


add_setting("enable_cte_inlining", True, SWITCH, "A WITH query that is read once is planned where it is read.")
add_rule(Rule(inline_common_tables, "enable_cte_inlining", when=With), before=fold_constants)
