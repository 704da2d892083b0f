"""The logical node Window, and its operator. The kernel's rules treat it as they treat any node that adds columns."""

from attrs import evolve

from minidb.features.windows.calls import WindowCall
from minidb.features.windows.operator import WindowAgg
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Aggregate
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import Definition, WithCalls, variables
from minidb.kernel.planner.physical import Planned, Planner, make_operator


class Window(WithCalls):
    """The input must already be sorted as the calls need it."""

    combines_rows = True


@make_operator.register
def _make_window(plan: Window, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    collated = [Definition(variable, _with_collation_keys(call, planner.collator)) for variable, call in plan.calls]
    calls = planner.place_calls(collated, WindowCall, child.outputs, plan.child)
    return Planned(WindowAgg(child.operator, calls), child.outputs + variables(plan.calls))


def _with_collation_keys(call: Expression, collator: Collator) -> Expression:
    """Partitions and peers are found by testing keys for equality, and min and max order their argument."""
    assert isinstance(call, WindowCall)
    compares = isinstance(call.function, Aggregate) and call.function.compares
    inputs = collator.for_order(*call.inputs) if compares else call.inputs
    over = evolve(call.over, arguments=(*collator.for_grouping(call.over.keys), *call.over.offsets))
    return evolve(call, arguments=(*inputs, call.condition, over))
