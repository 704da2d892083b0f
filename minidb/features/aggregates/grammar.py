"""GREATEST and LEAST are keywords, so they need a rule of their own."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.rules import Lexeme, rule


@rule("special_call: @(GREATEST | LEAST) '(' expression,... ')'")
def greatest_or_least(span: Span, word: Lexeme, arguments: tuple[Expression, ...]) -> ast.Call:
    return ast.Call(word.value, arguments, span=word.span)
