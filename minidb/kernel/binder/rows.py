"""Expressions that a table keeps, and that run outside any plan: defaults, checks and ALTER's USING."""

from collections.abc import Callable

from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.binder.values import stored
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.casts import find_cast
from minidb.kernel.expressions.nodes import Cast, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.placing import placed
from minidb.kernel.settings import Settings
from minidb.kernel.types.text import UNKNOWN


def bind_row_expression(
    node: ast.Expression, table: Table, scope: Scope, clause: str, finish: Callable[[Expression], Expression]
) -> Expression:
    """It reads the table's columns by position."""
    columns = table_columns(table)
    bound = ExpressionBinder(scope.with_sources(Source(table.name, columns, table.schema)), clause).bind(node)
    return placed(finish(bound), [column.variable for column in columns], _collator(scope))


def bind_default(node: ast.Expression, column: TableColumn, scope: Scope) -> Expression:
    try:
        value = ExpressionBinder(scope, "DEFAULT expressions").bind(node)
    except SqlError as error:
        if error.state is not SqlState.UNDEFINED_COLUMN:
            raise
        message, hint = "cannot use column reference in DEFAULT expression", "A string goes in single quotes."
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, error.span, hint=hint) from None
    return as_default(placed(value, (), _collator(scope)), column)


def as_default(value: Expression, column: TableColumn) -> Expression:
    """The cast is kept apart, so `DEFAULT 2.5` on an integer is 2.5 again if the column becomes a numeric."""
    stored(value, column)  # for its errors
    value = coerce(value, column.type.unmodified) if value.type == UNKNOWN else value
    route = find_cast(value.type, column.type)
    assert route is not None
    return value if value.type == column.type else Cast(column.type, route.convert, explicit=False, arguments=(value,))


def _collator(scope: Scope) -> Collator:
    return Collator(scope.names.catalog.collation, Settings())
