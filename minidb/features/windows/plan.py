"""The logical node Window, and its operator. The kernel's rules treat it as they treat any node that adds columns."""

from minidb.features.windows.calls import WindowCall
from minidb.features.windows.operator import WindowAgg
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
