"""The grammar of a column's DEFAULT, and of INSERT ... DEFAULT VALUES."""

from minidb.features.defaults.ddl import DefaultClause, SetDefault
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.statements import InsertSource
from minidb.kernel.parser.rules import rule


@rule("property: DEFAULT simple_expression")
def column_default(span: Span, value: ast.Expression) -> DefaultClause:
    return DefaultClause(value, span=span)


@rule("alteration: altered_column (SET DEFAULT expression | DROP DEFAULT)")
def set_default(span: Span, column: ast.Name, value: ast.Expression | None) -> SetDefault:
    return SetDefault(column, value, span=span)


@rule("insert_source: DEFAULT VALUES")
def default_values(span: Span) -> InsertSource:
    """This is one row that gives no values, so every column gets its default."""
    return (), None, ast.Query(ast.Values(((),), span=span), span=span)
