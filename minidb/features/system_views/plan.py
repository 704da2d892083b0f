"""The logical node SystemScan, and what the planner does with it."""

from collections.abc import Set

from attrs import evolve, frozen

from minidb.features.system_views import operator
from minidb.features.system_views.view import SystemView
from minidb.kernel.planner.logical import Plan, Source, Variable
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules.pruning import prune


@frozen(eq=False, slots=False)
class SystemScan(Source):
    view: SystemView
    positions: tuple[int, ...]
    """Which of the view's columns the scan gives."""

    def describe(self) -> str:
        return f"Scan {self.view.name}: {', '.join(map(str, self.columns))}".removesuffix(": ")


@make_operator.register
def _make_system_scan(plan: SystemScan, planner: Planner) -> Planned:
    return Planned(operator.SystemScan(plan.view, plan.positions), plan.outputs)


@prune.register
def _prune_system_scan(plan: SystemScan, needed: Set[Variable]) -> Plan:
    """A system view computes its columns when it is read, so it is asked only for those that are needed."""
    read = {column: at for column, at in zip(plan.columns, plan.positions, strict=True) if column in needed}
    return evolve(plan, columns=tuple(read), positions=tuple(read.values()))
