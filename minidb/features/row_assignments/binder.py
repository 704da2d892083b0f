"""Binding `SET (a, b) = (query)` as `a = (SELECT a FROM (query) AS row (a, b))`, and the same for `b`."""

from attrs import evolve

from minidb.features.row_assignments.grammar import COUNT_MISMATCH, SubqueryColumn
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.scope import Enclosing, Scope
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast


@add_binder(SubqueryColumn)
def bind_subquery_column(node: SubqueryColumn, binder: ExpressionBinder) -> Expression:
    if node.position == 0:
        _check_query(node, binder.scope)
    span = node.span
    row = ast.FromQuery(node.query, ast.Alias("row", node.columns, span=span), span=span)
    target = ast.Target(ast.ColumnName(node.columns[node.position].text, span=span), span=span)
    return binder.bind(ast.Subquery(ast.Query(ast.Select((target,), row, span=span), span=span), span=span))


def _check_query(node: SubqueryColumn, scope: Scope) -> None:
    bound = evolve(scope, outer=Enclosing(scope, lambda aggregate: aggregate)).query(node.query)
    if len(bound.columns) != len(node.columns):
        raise SqlError(SqlState.SYNTAX_ERROR, COUNT_MISMATCH, node.span)
    # The query runs once for each column. If it is volatile, the columns could come from different rows.
    if len(node.columns) > 1 and bound.plan.volatility >= Volatility.VOLATILE:
        raise unsupported("a volatile subquery that sets several columns", node.span, hint="Put it in FROM.")
