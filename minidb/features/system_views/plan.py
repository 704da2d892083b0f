"""The logical node SystemScan: how the binder makes one, and what the planner does with it."""

from collections.abc import Set

from attrs import evolve, frozen

from minidb.features.system_views.view import SystemView, SystemViewScan
from minidb.kernel.binder import scope as scopes
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.parser import ast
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


@bind_relation.register
def bind_system_view(
    view: SystemView, item: ast.FromTable, scope: scopes.Scope, qualified: bool
) -> tuple[Plan, scopes.Source]:
    columns = scopes.table_columns(view)
    plan = SystemScan(tuple(column.variable for column in columns), view, tuple(range(len(columns))))
    return plan, scopes.Source(view.name, columns, view.schema, plan=plan)


@make_operator.register
def _make_system_scan(plan: SystemScan, planner: Planner) -> Planned:
    return Planned(SystemViewScan(plan.view, plan.positions), plan.outputs)


@prune.register
def _prune_system_scan(plan: SystemScan, needed: Set[Variable]) -> Plan:
    """A system view computes its columns when it is read, so it is asked only for those that are needed."""
    read = {column: at for column, at in zip(plan.columns, plan.positions, strict=True) if column in needed}
    return evolve(plan, columns=tuple(read), positions=tuple(read.values()))
