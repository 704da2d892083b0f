"""Column pruning: do not compute the columns that nobody reads, and drop them before a sort or a join keeps them."""

from collections.abc import Set

from attrs import evolve

from minidb.kernel.executor.operator import Context
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import is_volatile
from minidb.kernel.planner.logical import Definition, Plan, Variable, passed_on, variables_in


def prune_columns(plan: Plan, context: Context) -> Plan:
    return _prune(plan, set(plan.outputs))


def _prune(plan: Plan, needed: Set[Variable]) -> Plan:
    """A plan that gives at least the `needed` ones among its outputs."""

    def kept(definitions: tuple[Definition, ...]) -> tuple[Definition, ...]:
        return tuple(item for item in definitions if item.variable in needed or is_volatile(item.expression))

    match plan:
        case logical.Project():
            plan, needed = evolve(plan, columns=kept(plan.columns)), set()
        case logical.Aggregate():
            plan, needed = evolve(plan, calls=kept(plan.calls)), set()
        case logical.Append():
            positions = [position for position, column in enumerate(plan.columns) if column in needed]
            branches = [_exactly(branch, [branch.outputs[at] for at in positions]) for branch in plan.branches]
            return logical.Append(tuple(plan.columns[at] for at in positions), tuple(branches))
        case logical.SystemScan():
            read = {column: at for column, at in zip(plan.columns, plan.positions, strict=True) if column in needed}
            return evolve(plan, columns=tuple(read), positions=tuple(read.values()))
        case logical.With():  # its readers know the columns by position
            return evolve(plan, child=_prune(plan.child, needed), definition=_whole(plan.definition))
        case logical.RecursiveUnion():
            return plan.map_children(_whole)
        case logical.Modify():
            needed = {*needed, *plan.outputs[: len(plan.table.columns) + plan.deletes]}
    needed = {*needed, *variables_in(plan.expressions)}
    keeps_rows = isinstance(plan, logical.Sort | logical.Join)
    return plan.map_children(lambda child: _narrow(child, needed) if keeps_rows else _prune(child, needed))


def _narrow(plan: Plan, needed: Set[Variable]) -> Plan:
    if isinstance(plan, logical.Join):  # a projection between joins would stand in the way of reordering them
        return _prune(plan, needed)
    return _exactly(plan, [variable for variable in plan.outputs if variable in needed])


def _whole(plan: Plan) -> Plan:
    return _exactly(plan, list(plan.outputs))


def _exactly(plan: Plan, wanted: list[Variable]) -> Plan:
    plan = _prune(plan, set(wanted))
    return plan if list(plan.outputs) == wanted else logical.Project(plan, passed_on(wanted))
