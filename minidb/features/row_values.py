"""Row values: comparing several values at once, as in `(year, month) >= (2024, 6)` and `(a, b) IN (SELECT ...)`.

Such a comparison needs no type for rows, which is in the feature `whole_rows`. The binder spells it out as comparisons
of single values. Rows are ordered as words are in a dictionary:

    (a, b) = (x, y)        becomes        a = x AND b = y
    (a, b) < (x, y)        becomes        a < x OR (a = x AND b < y)

The feature uses `add_binder` for its one kind of expression, and for the kernel's comparisons when they have a row.
"""

from collections.abc import Sequence

from minidb.features.conditionals.syntax import InList, in_list
from minidb.features.deparser.printer import list_text, node_text
from minidb.kernel.binder.coercion import call
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.subqueries import SubqueryBinder
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import passing, rule
from minidb.kernel.planner.conditions import all_of, any_of
from minidb.kernel.planner.logical import Project, SubqueryKind
from minidb.kernel.records import syntax_node

NEEDS = ("any_subqueries", "conditionals", "deparser")


# The syntax


@syntax_node
class Row(ast.Expression):
    """`(a, b)` or `ROW(a, b)`."""

    items: Expressions


PRIMARY = passing("primary: row_value")


@rule("row_value: ROW '(' [expression,...] ')'")
def keyword_row(span: Span, items: Expressions) -> Row:
    return Row(items, span=span)


@rule("row_value: '(' expression ',' expression,... ')'")
def bare_row(span: Span, first: ast.Expression, rest: Expressions) -> Row:
    return Row((first, *rest), span=span)


@node_text.register
def _row_text(node: Row) -> str:
    """One value in parentheses is just that value, so a row of one needs the keyword."""
    return f"{'ROW' * (len(node.items) < 2)}({list_text(node.items)})"


# Binding the comparisons that have a row on either side.


BoundRow = Sequence[Expression]


def bind_row(node: ast.Expression, binder: ExpressionBinder) -> BoundRow:
    """A single value counts as a row of one."""
    items = node.items if isinstance(node, Row) else [node]
    if not items:
        raise unsupported("comparing rows of zero length")
    return [binder.bind(item) for item in items]


def paired(left: BoundRow, right: BoundRow) -> list[tuple[Expression, Expression]]:
    if len(left) != len(right):
        raise SqlError(SqlState.SYNTAX_ERROR, "unequal number of entries in row expressions")
    return list(zip(left, right, strict=True))


def compare(operator: str, left: BoundRow, right: BoundRow) -> Expression:
    *earlier, last = pairs = paired(left, right)
    if not earlier:
        return call(operator, *last)
    match operator:
        case "=":
            return all_of([call("=", *pair) for pair in pairs])
        case "<>":
            return any_of([call("<>", *pair) for pair in pairs])
        case "<" | "<=" | ">" | ">=":
            test = call(operator, *last)
            for pair in reversed(earlier):
                test = any_of([call(operator[0], *pair), all_of([call("=", *pair), test])])
            return test
    raise unsupported(f"the operator {operator} between rows")


def between(row: BoundRow, low: BoundRow, high: BoundRow) -> Expression:
    return all_of([compare(">=", row, low), compare("<=", row, high)])


@add_binder(Row)
def _refuse_lone_row(node: Row, binder: ExpressionBinder) -> Expression:
    """The feature `whole_rows` binds it first."""
    raise unsupported("a whole row as a value")


@add_binder(ast.Operation)
def _bind_operation(node: ast.Operation, binder: ExpressionBinder) -> Expression | None:
    match node.operands:
        case Row() as left, Row() as right:
            return compare(node.operator, bind_row(left, binder), bind_row(right, binder))
        case Row() as left, ast.Subquery(query):
            return _compare_with_query(node.operator, bind_row(left, binder), query, binder.subquery(node))
    return None


def _compare_with_query(operator: str, row: BoundRow, query: ast.Query, inner: SubqueryBinder) -> Expression:
    """`(a, b) < (SELECT x, y ...)` is `(SELECT (a, b) < (x, y) ...)`."""
    plan = inner.bind(query, len(row)).plan
    test = compare(operator, [inner.pass_in(item) for item in row], plan.outputs)
    return inner.finish(SubqueryKind.SCALAR, Project(plan, (define(test),)))


@add_binder(ast.Between)
def _bind_between(node: ast.Between, binder: ExpressionBinder) -> Expression | None:
    parts = node.operand, node.low, node.high
    return between(*[bind_row(part, binder) for part in parts]) if _has_row(*parts) else None


@add_binder(InList)
def _bind_in_list(node: InList, binder: ExpressionBinder) -> Expression | None:
    if not _has_row(node.operand, *node.items):
        return None
    row, items = bind_row(node.operand, binder), [bind_row(item, binder) for item in node.items]
    if all(len(item) == 1 for item in [row, *items]):
        return in_list(row[0], [item[0] for item in items])
    return any_of([compare("=", row, item) for item in items])


@add_binder(ast.InQuery)
def _bind_in_query(node: ast.InQuery, binder: ExpressionBinder) -> Expression | None:
    if not _has_row(node.operand):
        return None
    return binder.subquery(node).membership(bind_row(node.operand, binder), node.query)


def _has_row(*parts: ast.Expression) -> bool:
    return any(isinstance(part, Row) for part in parts)
