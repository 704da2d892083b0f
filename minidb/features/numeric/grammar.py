"""The keywords that name the type numeric."""

from minidb.features.type_modifiers import type_with_modifiers
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.rules import rule


@rule("keyword_type: (NUMERIC | DECIMAL | DEC) ['(' expression,... ')']")
def numeric_type(span: Span, modifiers: tuple[Expression, ...]) -> ast.TypeName:
    return type_with_modifiers("numeric", modifiers, span)
