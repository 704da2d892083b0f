"""The syntax of arrays."""

from attrs import evolve, frozen

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.expressions import Expressions
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.statements import Assignments, assignment
from minidb.kernel.parser.rules import Lexeme, building, passing, rule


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
    """`array[index]`, or the slice `array[index:end]`, in which either bound may be left out."""

    array: ast.Expression
    index: ast.Expression | None
    is_slice: bool = False
    end: ast.Expression | None = None


@frozen
class ChangedItem(ast.Expression):
    """The array that `SET column[index] = value` assigns to the column."""

    column: str
    index: ast.Expression
    value: ast.Expression


PARTS = [
    passing("quantifier: (ANY | SOME | @ALL) '(' expression ')'", "subscripted: (column | '(' expression ')')"),
    building(ast.Subquery, "subscripted: parenthesised_query"),
    building(ArrayList, "primary: ARRAY '[' [expression,...] ']'"),
    building(ArrayQuery, "primary: ARRAY parenthesised_query"),
    building(Subscript, "primary: subscripted '[' expression ']'"),
]


@rule("subscripted: @PARAMETER")
def subscripted_parameter(span: Span, token: Lexeme) -> ast.Parameter:
    return ast.Parameter(int(token.value), span=span)


@rule("primary: subscripted '[' [expression] ':' [expression] ']'")
def array_slice(span: Span, array: ast.Expression, low: ast.Expression | None, end: ast.Expression | None) -> Subscript:
    return Subscript(array, low, True, end, span=span)


@rule("assignment: path '[' expression ']' '=' expression")
def item_assignment(span: Span, path: Names, index: ast.Expression, value: ast.Expression) -> Assignments:
    return assignment.build(span, path, ChangedItem(path[0].text, index, value, span=span))  # type: ignore[return-value]


@rule("type: type ('[' [NUMBER] ']' | ARRAY)")
def array_type(span: Span, element: ast.TypeName) -> ast.TypeName:
    """As in PostgreSQL, a declared size is only a remark for the reader."""
    return evolve(element, is_array=True, span=span)
