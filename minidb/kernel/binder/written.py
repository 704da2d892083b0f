"""What a write names: a table, or a view through which a table can be written.

That takes a view whose rows are each one row of the table. Its plan is then a scan with only filters, projections
and sorts above it, and those steps can be laid over any other source of the table's rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import frozen

from minidb.features.system_views.view import SystemView
from minidb.features.views.view import View
from minidb.kernel.binder.scope import Named, Scope, Source, aliased, system_columns
from minidb.kernel.catalog.namespace import Relation
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Definition, Plan, Variable, passed_on


class Steps(NamedTuple):
    """A view's plan, from the bottom up."""

    scan: logical.Scan
    above: list[Plan]


@frozen
class Written:
    item: ast.FromTable
    relation: Relation
    scope: Scope

    @property
    def table(self) -> Table:
        return self.relation if isinstance(self.relation, Table) else self._steps(self.relation).scan.table

    def source(self, variables: Sequence[Variable]) -> Source:
        """The relation as the statement sees it, with the first `variables` as its columns."""
        columns = [Named(column.name, value) for column, value in zip(self.relation.columns, variables, strict=False)]
        return aliased(
            Source(self.relation.name, columns, self.item.table.schema or self.relation.schema), self.item.alias
        )

    def seen_in(self, plan: Plan, filtering: bool) -> tuple[Plan, Source]:
        """`plan` has the table's columns first and its system columns last.

        Add a view's, and if `filtering`, keep only the view's rows.
        """
        if isinstance(self.relation, Table):
            return plan, self.source(plan.outputs)._replace(system=system_columns(plan.outputs))
        scan, above = self._steps(self.relation)
        given = plan.outputs[: len(scan.table.columns)] + tuple(item.variable for item in system_columns(plan.outputs))
        plan = logical.Project(plan, passed_on(plan.outputs) + tuple(map(Definition, scan.outputs, given)))
        for step in above:
            if isinstance(step, logical.Project):
                added = tuple(column for column in step.columns if column.variable not in plan.outputs)
                plan = logical.Project(plan, passed_on(plan.outputs) + added)
            elif isinstance(step, logical.Filter) and filtering:
                plan = logical.Filter(plan, step.conditions)
        return plan, self.source(above[-1].outputs)

    def stored_in(self, columns: Sequence[TableColumn]) -> list[TableColumn]:
        """The table's columns behind some of the relation's."""
        if isinstance(self.relation, Table):
            return list(columns)
        scan, above = self._steps(self.relation)
        origins: dict[Expression, TableColumn] = dict(zip(scan.outputs, scan.table.columns, strict=False))
        for step in above:
            for variable, value in step.columns if isinstance(step, logical.Project) else ():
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

    def _steps(self, view: View | SystemView) -> Steps:
        """Each call binds the view anew, and so has variables of its own."""
        plan = self.scope.view_plan(view)
        above: list[Plan] = []
        while isinstance(plan, logical.Project | logical.Filter | logical.Sort):
            above.insert(0, plan)
            plan = plan.child
        match plan, isinstance(view, View) and view.query:
            case logical.Scan() as scan, ast.Query(ast.Select(source=ast.FromTable()), clauses=()):
                return Steps(scan, above)
        hint = "That needs a view of one table, with no grouping, DISTINCT, window, LIMIT, set operation or WITH."
        message = f'cannot write through view "{view.name}"'
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, self.item.span, hint=hint)
