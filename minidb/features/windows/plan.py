"""The logical node Window, and its operator. The kernel's rules treat it as they treat any node that adds columns."""

from attrs import evolve

from minidb.features.windows.calls import Over, WindowCall
from minidb.features.windows.operator import WindowAgg
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Aggregate
from minidb.kernel.planner.collations import Collator, add_collation_keys
from minidb.kernel.planner.logical import WithCalls, variables
from minidb.kernel.planner.physical import Planned, Planner, make_operator


class Window(WithCalls):
    """The input must already be sorted as the calls need it."""

    combines_rows = True


@make_operator.register
def _make_window(plan: Window, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    calls = planner.calls(plan.calls, WindowCall, child.outputs, plan.child)
    return Planned(WindowAgg(child.operator, calls), child.outputs + variables(plan.calls))


@add_collation_keys.register
def _keys_for_inputs(call: WindowCall, collator: Collator) -> Expression:
    if isinstance(call.function, Aggregate) and call.function.compares:  # as min and max do
        return evolve(call, arguments=(*collator.for_order(*call.inputs), call.condition, call.over))
    return call


@add_collation_keys.register
def _keys_for_window(over: Over, collator: Collator) -> Expression:
    """The rows are already sorted. The window only tests its keys for equality, to find partitions and peers."""
    return evolve(over, arguments=(*collator.for_grouping(over.keys), *over.offsets))
