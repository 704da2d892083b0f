"""Function calls, and the standard's special forms that mean one: `TRIM(LEADING 'x' FROM s)` is `ltrim(s, 'x')`."""

from attrs import evolve

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.rules import Lexeme, passing, rule

Expressions = tuple[Expression, ...]
Ordering = tuple[ast.OrderItem, ...]

TRIM_FUNCTIONS = {"both": "btrim", "leading": "ltrim", "trailing": "rtrim"}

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


@rule(
    "special_call: @(COALESCE | GREATEST | LEAST) '(' expression,... ')'",
    "special_call: @(SUBSTRING | OVERLAY) '(' [expression,...] ')'",
)
def keyword_call(span: Span, word: Lexeme, arguments: Expressions) -> ast.Call:
    return ast.Call(word.value, arguments, span=word.span)


@rule(
    "special_call: @(CURRENT_DATE | CURRENT_TIMESTAMP | LOCALTIME | LOCALTIMESTAMP)",
    "special_call: @(CURRENT_USER | SESSION_USER | USER | CURRENT_CATALOG | CURRENT_SCHEMA)",
    "special_call: @NULLIF '(' expression ',' expression ')'",
    "special_call: @EXTRACT '(' (field | string) FROM expression ')'",
    "special_call: @SUBSTRING '(' expression FROM expression [FOR expression] ')'",
    "special_call: @OVERLAY '(' expression PLACING expression FROM expression [FOR expression] ')'",
)
def call_in_order(span: Span, word: Lexeme, *arguments: Expression | None) -> ast.Call:
    return ast.Call(word.value, tuple(filter(None, arguments)), span=word.span)


@rule("field: word")
def field(span: Span, word: ast.Name) -> ast.String:
    return ast.String(word.text, span=span)


@rule("special_call: @(CURRENT_TIMESTAMP | LOCALTIME | LOCALTIMESTAMP) length")
def rounded_clock(span: Span, word: Lexeme, digits: int) -> ast.Cast:
    name = {"current_timestamp": "timestamptz", "localtime": "time", "localtimestamp": "timestamp"}[word.value]
    return ast.Cast(ast.Call(word.value, span=word.span), ast.TypeName(name, (digits,), span=span), span=span)


@rule("special_call: @SUBSTRING '(' expression FOR expression [FROM expression] ')'")
def substring_for(span: Span, word: Lexeme, text: Expression, count: Expression, start: Expression | None) -> ast.Call:
    if not start:
        start, count = ast.Number("1", span=span), ast.Cast(count, ast.TypeName("int4", span=span), span=count.span)
    return ast.Call("substring", (text, start, count), span=word.span)


@rule("special_call: @POSITION '(' simple_expression IN simple_expression ')'")
def position(span: Span, word: Lexeme, part: Expression, text: Expression) -> ast.Call:
    return ast.Call("position", (text, part), span=word.span)


@rule("special_call: @TRIM '(' [@(BOTH | LEADING | TRAILING)] [[expression] FROM] expression,... ')'")
def trim(span: Span, word: Lexeme, side: Lexeme | None, unwanted: Expression | None, rest: Expressions) -> ast.Call:
    name = TRIM_FUNCTIONS[side.value if side else "both"]
    return ast.Call(name, (*rest, unwanted) if unwanted else rest, span=word.span)
