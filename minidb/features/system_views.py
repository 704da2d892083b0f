"""System views: relations whose rows Python code makes each time that they are read.

This feature has the mechanism, and pg_catalog has the views themselves. It is a small example of a new kind of
relation, with its own plan node and operator. It uses `Relation`, `SYSTEM_RELATIONS` and `bind_relation`.
"""

from collections.abc import Callable, Iterator, Sequence, Set

from attrs import evolve, frozen

from minidb.kernel.binder import scope as scopes
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.catalog.table import Relation
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.context import SessionAccess, session_of
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Source, Variable
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules.pruning import prune
from minidb.kernel.types.batch import Batch

# A system view, and the operator that reads one. The view is in no catalog, and every database has it.


@frozen(eq=False)
class SystemView(Relation):
    """Its oid is below 16,384, where those of other objects begin."""

    kind = "view"

    read: Callable[[SessionAccess, Sequence[int]], Batch]
    """Returns all its rows, with only the columns at the given positions."""


@frozen(eq=False)
class SystemViewScan(Operator):
    """Makes the rows now, from the catalog that the statement sees."""

    view: SystemView
    positions: tuple[int, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        if len(rows := self.view.read(session_of(context), self.positions)):
            yield from rows.split()

    def explain(self) -> list[str]:
        return [f"System Scan on {self.view.name}"]


# The logical node SystemScan: how the binder makes one, and what the planner does with it.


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
