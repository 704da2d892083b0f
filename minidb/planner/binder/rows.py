"""Expressions that a table keeps, and that run outside any plan: defaults, checks and ALTER's USING."""

from collections.abc import Callable

from minidb.catalog.table import Table, TableColumn
from minidb.errors import SqlError, SqlState
from minidb.expressions.nodes import Expression
from minidb.expressions.registry import Coercion
from minidb.planner.binder.coercion import can_coerce, coerce
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.scope import Scope, Source, table_columns
from minidb.planner.placing import placed
from minidb.settings import Settings
from minidb.sql import ast


def bind_row_expression(
    node: ast.Expression, table: Table, scope: Scope, clause: str, finish: Callable[[Expression], Expression]
) -> Expression:
    """It reads the table's columns by position."""
    columns = table_columns(table)
    bound = ExpressionBinder(scope.with_sources(Source(table.name, columns, table.schema)), clause).bind(node)
    return placed(finish(bound), [column.variable for column in columns], Settings())


def bind_default(node: ast.Expression, column: TableColumn, scope: Scope) -> Expression:
    return placed(stored(ExpressionBinder(scope, "DEFAULT expressions").bind(node), column), (), Settings())


def stored(value: Expression, column: TableColumn) -> Expression:
    """`value` as the column's type."""
    if not can_coerce(value.type, column.type, Coercion.ASSIGNMENT):
        message = f'column "{column.name}" is of type {column.type.name} but expression is of type {value.type.name}'
        hint = "You will need to rewrite or cast the expression."
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, value.span, hint=hint)
    return coerce(value, column.type)
