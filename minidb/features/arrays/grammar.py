"""The syntax of arrays."""

from attrs import evolve, field

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Assignments, assignment
from minidb.kernel.parser.rules import Lexeme, building, passing, rule
from minidb.kernel.records import syntax_node


@syntax_node
class ArrayList(ast.Expression):
    """`ARRAY[1, 2]`."""

    items: Expressions


@syntax_node
class ArrayQuery(ast.Expression):
    """`ARRAY(SELECT ...)`."""

    query: ast.Query


@syntax_node
class Subscript(ast.Expression):
    """`array[index]`, or the slice `array[index:end]`, in which either bound may be left out."""

    array: ast.Expression
    index: ast.Expression | None
    is_slice: bool = False
    end: ast.Expression | None = None
    is_chained: bool = field(default=False, eq=False)
    """Whether it directly follows another, as in `a[1][2]`. For an array, that means a second dimension."""


@syntax_node
class ChangedItem(ast.Expression):
    """The array that `SET column[index] = value` assigns to the column."""

    column: str
    index: ast.Expression
    value: ast.Expression


Bounds = tuple[ast.Expression | None, bool, ast.Expression | None]

PARTS = [
    passing("quantifier: (ANY | SOME | @ALL) '(' expression ')'", "subscripted: (column | '(' expression ')')"),
    building(ast.Subquery, "subscripted: parenthesised_query"),
    building(ArrayList, "primary: ARRAY '[' [expression,...] ']'"),
    building(ArrayQuery, "primary: ARRAY parenthesised_query"),
    passing("primary: subscript"),
]


@rule("subscripted: @PARAMETER")
def subscripted_parameter(span: Span, token: Lexeme) -> ast.Parameter:
    return ast.Parameter(int(token.value), span=span)


@rule("brackets: '[' expression ']'", "brackets: '[' [expression] @':' [expression] ']'")
def brackets(
    span: Span, index: ast.Expression, colon: Lexeme | None = None, end: ast.Expression | None = None
) -> Bounds:
    return index, bool(colon), end


@rule("subscript: subscripted brackets")
def subscript(span: Span, array: ast.Expression, bounds: Bounds) -> Subscript:
    return Subscript(array, *bounds, span=span)


@rule("subscript: subscript brackets")
def further_subscript(span: Span, array: Subscript, bounds: Bounds) -> Subscript:
    return Subscript(array, *bounds, is_chained=True, span=span)


@rule("assignment: path '[' expression ']' '=' expression")
def item_assignment(span: Span, path: Names, index: ast.Expression, value: ast.Expression) -> Assignments:
    return assignment.build(span, path, ChangedItem(path[0].text, index, value, span=span))  # type: ignore[return-value]


@rule("type: type ('[' [NUMBER] ']' | ARRAY)")
def array_type(span: Span, element: ast.TypeName) -> ast.TypeName:
    """As in PostgreSQL, a declared size is only a remark for the reader."""
    return evolve(element, is_array=True, span=span)
