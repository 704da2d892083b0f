"""INSERT, UPDATE and DELETE on a view, which change the table behind it.

This is possible when each row of the view is one row of one table. The view's plan is then a scan with only filters,
projections and sorts above it. A write lays those filters and projections over its own scan of the table.

    CREATE VIEW adult AS SELECT name, age AS years FROM person WHERE age >= 18
    UPDATE adult SET years = years + 1      means      UPDATE person SET age = age + 1 WHERE age >= 18
"""

from collections.abc import Callable, Sequence

from attrs import frozen

from minidb.features.views.binder import view_plan
from minidb.features.views.check_option import CheckRows, checked_views
from minidb.features.views.view import View
from minidb.kernel.binder.scope import Scope, Source, system_columns
from minidb.kernel.binder.writes import Write, WriteTarget, write_target
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import all_of
from minidb.kernel.planner.logical import Definition, Plan, passed_on


@frozen
class ViewTarget(WriteTarget):
    view: View
    scope: Scope

    def stored_columns(self, columns: Sequence[TableColumn]) -> list[TableColumn]:
        """Follow each column of the table up through the projections that pass it on unchanged."""
        scan, above = _split_plan(self.view, self.item, self.scope)
        origins: dict[Expression, TableColumn] = dict(zip(scan.outputs, scan.table.columns, strict=False))
        for node in above:
            for variable, value in node.columns if isinstance(node, logical.Project) else ():
                if value in origins:
                    origins[variable] = origins[value]

        found: list[TableColumn] = []
        for column in columns:
            origin = origins.get(above[-1].outputs[self.relation.columns.index(column)])
            if origin is None:
                message = f'cannot write column "{column.name}" of view "{self.relation.name}", which is computed'
                raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, self.item.span)
            if origin in found:
                raise SqlError(SqlState.SYNTAX_ERROR, f'multiple assignments to same column "{origin.name}"')
            found.append(origin)
        return found

    def read_from(self, plan: Plan, filtering: bool) -> tuple[Plan, Source]:
        return self._laid_over(plan, logical.Filter if filtering else lambda below, _: below)

    def plan(self, write: Write) -> Plan:
        written = super().plan(write)
        checked = checked_views(self.view, self.scope.names)
        if isinstance(write.statement, ast.Delete) or not any(checked):
            return written

        def check(below: Plan, conditions: tuple[Expression, ...]) -> Plan:
            view = checked.pop(0)
            return CheckRows(below, all_of(conditions), view.name, self.table) if view else below

        return logical.Project(self._laid_over(written, check)[0], passed_on(written.outputs))

    def _laid_over(self, plan: Plan, where: Callable[[Plan, tuple[Expression, ...]], Plan]) -> tuple[Plan, Source]:
        """Compute the view's columns from the table's, and keep all that the plan gave before.

        `where` makes the node that takes the place of each of the view's filters.
        """
        scan, above = _split_plan(self.view, self.item, self.scope)
        given = plan.outputs[: len(scan.table.columns)] + tuple(item.variable for item in system_columns(plan.outputs))
        plan = logical.Project(plan, passed_on(plan.outputs) + tuple(map(Definition, scan.outputs, given)))
        for node in above:
            if isinstance(node, logical.Project):
                added = tuple(column for column in node.columns if column.variable not in plan.outputs)
                plan = logical.Project(plan, passed_on(plan.outputs) + added)
            elif isinstance(node, logical.Filter):
                plan = where(plan, node.conditions)
        return plan, self.source(above[-1].outputs)


@write_target.register
def view_target(view: View, item: ast.FromTable, scope: Scope) -> WriteTarget:
    scan, _ = _split_plan(view, item, scope)
    return ViewTarget(item, view, scan.table, view, scope)


def is_updatable(view: View, scope: Scope) -> bool:
    return _scan_and_above(view, scope) is not None


def _scan_and_above(view: View, scope: Scope) -> tuple[logical.Scan, list[Plan]] | None:
    plan = view_plan(view, scope)
    above: list[Plan] = []
    while isinstance(plan, logical.Project | logical.Filter | logical.Sort):
        above.insert(0, plan)
        plan = plan.child
    source = view.only_source(scope.names)
    while isinstance(source, View):
        source = source.only_source(scope.names)
    return (plan, above) if isinstance(plan, logical.Scan) and source and source.kind == "table" else None


def _split_plan(view: View, item: ast.FromTable, scope: Scope) -> tuple[logical.Scan, list[Plan]]:
    """Return the view's scan and the nodes above it, from the bottom up. Each call makes new variables."""
    if parts := _scan_and_above(view, scope):
        return parts
    hint = "That needs a view of one table, with no grouping, DISTINCT, window, LIMIT, set operation or WITH."
    message = f'cannot write through view "{view.name}"'
    raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, item.span, hint=hint)
