"""The syntax of row values."""

from attrs import frozen

from minidb.features.deparser.printer import list_text, node_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import passing, rule


@frozen
class Row(ast.Expression):
    """`(a, b)` or `ROW(a, b)`."""

    items: Expressions


PRIMARY = passing("primary: row_value")


@rule("row_value: ROW '(' [expression,...] ')'")
def row(span: Span, items: Expressions) -> Row:
    return Row(items, span=span)


@rule("row_value: '(' expression ',' expression,... ')'")
def bare_row(span: Span, first: ast.Expression, rest: Expressions) -> Row:
    return Row((first, *rest), span=span)


@node_text.register
def _row_text(node: Row) -> str:
    """One value in parentheses is just that value, so a row of one needs the keyword."""
    return f"{'ROW' * (len(node.items) < 2)}({list_text(node.items)})"
