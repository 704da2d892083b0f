"""The syntax of arrays."""

from attrs import evolve, frozen

from minidb.features.deparser.printer import list_text, node_text, query_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.rules import passing, rule


@frozen
class ArrayList(ast.Expression):
    """`ARRAY[1, 2]`."""

    items: Expressions


@frozen
class ArrayQuery(ast.Expression):
    """`ARRAY(SELECT ...)`."""

    query: ast.Query


@frozen
class Subscript(ast.Expression):
    array: ast.Expression
    index: ast.Expression


PARTS = passing(
    "quantifier: (ANY | SOME | @ALL) '(' expression ')'",
    "subscripted: (column | '(' expression ')' | parenthesised_query)",
)


@rule("primary: ARRAY '[' [expression,...] ']'")
def array(span: Span, items: Expressions) -> ArrayList:
    return ArrayList(items, span=span)


@rule("primary: ARRAY parenthesised_query")
def array_query(span: Span, query: ast.Query) -> ArrayQuery:
    return ArrayQuery(query, span=span)


@rule("primary: subscripted '[' expression ']'")
def subscript(span: Span, value: ast.Expression | ast.Query, index: ast.Expression) -> Subscript:
    if isinstance(value, ast.Query):
        value = ast.Subquery(value, span=value.span)
    return Subscript(value, index, span=span)


@node_text.register
def _list_text(node: ArrayList) -> str:
    return f"ARRAY[{list_text(node.items)}]"


@node_text.register
def _query_text(node: ArrayQuery) -> str:
    return f"ARRAY({query_text(node.query)})"


@node_text.register
def _subscript_text(node: Subscript) -> str:
    return f"({node_text(node.array)})[{node_text(node.index)}]"


@rule("type: type '[' ']'")
def array_type(span: Span, element: ast.TypeName) -> ast.TypeName:
    return evolve(element, is_array=True, span=span)
