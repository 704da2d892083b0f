"""Binding a system view."""

from minidb.features.system_views.plan import SystemScan
from minidb.features.system_views.view import SystemView
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan


@bind_relation.register
def bind_system_view(view: SystemView, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    columns = table_columns(view)
    plan = SystemScan(tuple(column.variable for column in columns), view, tuple(range(len(columns))))
    return plan, Source(view.name, columns, view.schema, plan=plan)
