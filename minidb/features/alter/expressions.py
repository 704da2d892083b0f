"""Binding expressions that run outside any plan, such as a CHECK or the USING of ALTER COLUMN ... TYPE."""

from collections.abc import Callable

from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.catalog.table import Table
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import by_position
from minidb.kernel.settings import Settings


def bind_row_expression(
    node: ast.Expression, table: Table, scope: Scope, clause: str, finish: Callable[[Expression], Expression]
) -> Expression:
    """Return an expression that reads the table's columns by position. `finish` may check its type, or cast it."""
    columns = table_columns(table)
    bound = ExpressionBinder(scope.with_sources(Source(table.name, columns, table.schema)), clause).bind(node)
    return by_position(stored_collator(scope).apply(finish(bound)), [column.variable for column in columns])


def stored_collator(scope: Scope) -> Collator:
    """A stored expression runs in every session, so it must not depend on the settings of this one."""
    return Collator(scope.names.catalog.collation, Settings())
