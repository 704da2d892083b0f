"""An item of SET that assigns to several columns.

    UPDATE t SET (a, b) = (1, 2), (c, d) = (SELECT x, y FROM u WHERE u.id = t.id)

The grammar turns such an item into one ordinary assignment for each column, so the kernel's UPDATE needs no change.

The feature uses these extension points: the grammar and `add_binder`.
"""

from attrs import evolve

from minidb.features.row_values import Row
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.scope import Enclosing, Scope
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Assignments
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node

NEEDS = ("row_values",)


COUNT_MISMATCH = "number of columns does not match number of values"


@syntax_node
class SubqueryColumn(ast.Expression):
    """The value that `SET (a, b) = (query)` gives to one of its columns."""

    query: ast.Query
    columns: Names
    position: int


@rule("assignment: column_list '=' expression")
def row_assignment(span: Span, columns: Names, source: ast.Expression) -> Assignments:
    values: tuple[ast.Expression, ...]
    match source:
        case Row():
            values = source.items
        case ast.Subquery(query):
            values = tuple(SubqueryColumn(query, columns, at, span=query.span) for at in range(len(columns)))
        case _:
            message = "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, source.span)
    if len(values) != len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, COUNT_MISMATCH, source.span)
    return tuple(ast.Assignment(column, value, span=span) for column, value in zip(columns, values, strict=True))


# Binding `SET (a, b) = (query)` as `a = (SELECT a FROM (query) AS row (a, b))`, and the same for `b`.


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
