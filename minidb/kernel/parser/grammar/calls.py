"""The grammar of function calls.

    call            `lower(a)`, `count(*)` or `count(DISTINCT a)`
    filtered_call   a call that may be followed by FILTER (WHERE ...)
    special_call    a call whose name is a keyword, such as COALESCE, and which therefore needs a rule of its own

The parser does not know which names are aggregates. It accepts DISTINCT in any call, and the binder checks it.
"""

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.rules import Lexeme, passing, rule

Expressions = tuple[Expression, ...]
Ordering = tuple[ast.OrderItem, ...]


CALLS = passing("primary: (filtered_call | special_call)", "filtered_call: call", "argument: expression")


@rule("call: function_path '(' [[ALL | @DISTINCT] argument,... [order_by]] ')'")
def call(
    span: Span, name: ast.Name, distinct: Lexeme | None, arguments: Expressions, order_by: Ordering | None
) -> ast.Call:
    return ast.Call(name.text, arguments, distinct=bool(distinct), order_by=order_by or (), span=name.span)


@rule("call: function_path '(' '*' ')'")
def star_call(span: Span, name: ast.Name) -> ast.Call:
    return ast.Call(name.text, star=True, span=name.span)


@rule("filtered_call: call FILTER '(' WHERE expression ')'")
def filtered_call(span: Span, aggregate: ast.Call, condition: Expression) -> ast.Call:
    return evolve(aggregate, filter=condition)


@rule("special_call: @COALESCE '(' expression,... ')'")
def keyword_call(span: Span, word: Lexeme, arguments: Expressions) -> ast.Call:
    return ast.Call(word.value, arguments, span=word.span)


def call_in_order(span: Span, word: Lexeme, *arguments: Expression | None) -> ast.Call:
    """Build a call for any production that has a keyword, and then the call's arguments in order."""
    return ast.Call(word.value, tuple(filter(None, arguments)), span=word.span)
