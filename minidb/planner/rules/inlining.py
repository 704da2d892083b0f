"""A WITH query that is read just once moves to where it is read, so that conditions can get into it."""

from minidb.executor.operator import Context
from minidb.planner.logical import Definition, Plan, Project, RecursiveUnion, SlotScan, With


def inline_common_tables(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: inline_common_tables(child, context))
    if not isinstance(plan, With):
        return plan
    slot, definition = plan.slot, plan.definition

    def inlined(node: Plan) -> Plan:
        if isinstance(node, SlotScan) and node.slot is slot:
            return Project(definition, tuple(map(Definition, node.columns, definition.outputs)))
        # The step of a recursion runs many times, as a subquery may. A reader there is better served by kept rows.
        return node if isinstance(node, RecursiveUnion) else node.map_children(inlined)

    readers = [node for node in plan.child.walk_with_subqueries() if isinstance(node, SlotScan) and node.slot is slot]
    if not readers:
        return plan.child
    if len(readers) == 1 and plan.may_inline and (child := inlined(plan.child)) is not plan.child:
        return child
    return plan
