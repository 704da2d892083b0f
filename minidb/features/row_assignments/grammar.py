"""The syntax of `SET (a, b) = ...`."""

from attrs import frozen

from minidb.features.row_values.grammar import Row
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.statements import Assignments
from minidb.kernel.parser.rules import rule

COUNT_MISMATCH = "number of columns does not match number of values"


@frozen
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
