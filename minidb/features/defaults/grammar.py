"""The grammar of a column's DEFAULT."""

from minidb.features.defaults.ddl import DefaultClause, SetDefault
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule


@rule("property: DEFAULT simple_expression")
def column_default(span: Span, value: ast.Expression) -> DefaultClause:
    return DefaultClause(value, span=span)


@rule("alteration: altered_column (SET DEFAULT expression | DROP DEFAULT)")
def set_default(span: Span, column: ast.Name, value: ast.Expression | None) -> SetDefault:
    return SetDefault(column, value, span=span)
