"""Binding the expression after DEFAULT. It is bound once, and then copied into the plan of each INSERT."""

from minidb.features.alter.expressions import stored_collator
from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.values import stored
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Cast, Expression
from minidb.kernel.expressions.registry import find_cast
from minidb.kernel.parser import ast
from minidb.kernel.types.text import UNKNOWN


def bind_default(node: ast.Expression, column: TableColumn, scope: Scope) -> Expression:
    try:
        value = ExpressionBinder(scope, "DEFAULT expressions").bind(node)
    except SqlError as error:
        if error.state is not SqlState.UNDEFINED_COLUMN:
            raise
        message, hint = "cannot use column reference in DEFAULT expression", "A string goes in single quotes."
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, error.span, hint=hint) from None
    return as_default(stored_collator(scope).apply(value), column)


def as_default(value: Expression, column: TableColumn) -> Expression:
    """The cast is kept apart, so `DEFAULT 2.5` on an integer is 2.5 again if the column becomes a numeric."""
    stored(value, column)  # for its errors
    value = coerce(value, column.type.unmodified) if value.type == UNKNOWN else value
    route = find_cast(value.type, column.type)
    assert route is not None
    return value if value.type == column.type else Cast(column.type, route.convert, explicit=False, arguments=(value,))
