"""Expressions over one row of a table."""

from collections.abc import Callable

from minidb.catalog.table import Table, TableColumn
from minidb.expressions.nodes import Expression, InputColumn
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.scope import Scope, Source, table_columns
from minidb.planner.binder.writes import stored
from minidb.planner.logical import Variable
from minidb.sql import ast


def bind_row_expression(
    node: ast.Expression, table: Table, scope: Scope, clause: str, finish: Callable[[Expression], Expression]
) -> Expression:
    columns = table_columns(table)

    def place(item: Expression) -> Expression:
        if isinstance(item, Variable):
            return InputColumn(item.type, [column.name for column in columns].index(item.name), item.name)
        return item.map_arguments(place)

    return place(finish(ExpressionBinder(scope.with_sources(Source(table.name, columns)), clause).bind(node)))


def bind_default(node: ast.Expression, column: TableColumn, scope: Scope) -> Expression:
    return stored(ExpressionBinder(scope, "DEFAULT expressions").bind(node), column)
