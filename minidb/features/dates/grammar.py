"""The names and literals of the types of dates and times, and the special forms that stand for their functions."""

from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.expressions import call_in_order, in_both
from minidb.kernel.parser.rules import Lexeme, Rule, passing, rule

add_precedence("left AT", tighter_than="^")

INTERVAL_FIELD = "(YEAR | MONTH | DAY | HOUR | MINUTE | SECOND)"


INTERVAL_TYPE = passing("type: interval_type")


@rule(
    "keyword_type: @(TIME | TIMESTAMP) [length] [(@SUFFIX_WITH | WITHOUT) TIME ZONE]",
    "interval_type: @INTERVAL [length]",
)
def time_type(span: Span, word: Lexeme, digits: int | None, with_zone: Lexeme | None = None) -> ast.TypeName:
    return ast.TypeName(word.value + ("tz" if with_zone else ""), () if digits is None else (digits,), span=span)


@rule(f"primary: @INTERVAL string [@{INTERVAL_FIELD}]")
def interval_literal(span: Span, word: Lexeme, text: ast.String, field: Lexeme | None) -> ast.Cast:
    name = ast.TypeName("interval", span=word.span)
    if not field:
        return ast.Cast(text, name, span=span)
    call = ast.Call("interval_field", (text, ast.String(field.value, span=field.span)), span=span)
    return ast.Cast(call, name, span=span)


@rule(
    *in_both(f"expression: expression '::' @INTERVAL @{INTERVAL_FIELD}"),
    f"special_call: CAST '(' expression AS @INTERVAL @{INTERVAL_FIELD} ')'",
)
def interval_field_cast(span: Span, text: ast.Expression, word: Lexeme, field: Lexeme) -> object:
    """How pg_dump writes `INTERVAL '90' DAY`."""
    if not isinstance(text, ast.String):
        raise unsupported("fields in an interval type", field.span)
    return interval_literal.build(span, word, text, field)


@rule("primary: @INTERVAL length string")
def rounded_interval_literal(span: Span, word: Lexeme, digits: int, text: ast.String) -> ast.Cast:
    return ast.Cast(text, ast.TypeName("interval", (digits,), span=word.span), span=span)


DATE_CALLS = Rule(
    (
        "special_call: @(CURRENT_DATE | CURRENT_TIMESTAMP | LOCALTIME | LOCALTIMESTAMP)",
        "special_call: @EXTRACT '(' (field | string) FROM expression ')'",
    ),
    call_in_order,
)


@rule("field: word")
def field(span: Span, word: ast.Name) -> ast.String:
    return ast.String(word.text, span=span)


@rule("special_call: @(CURRENT_TIMESTAMP | LOCALTIME | LOCALTIMESTAMP) length")
def rounded_clock(span: Span, word: Lexeme, digits: int) -> ast.Cast:
    name = {"current_timestamp": "timestamptz", "localtime": "time", "localtimestamp": "timestamp"}[word.value]
    return ast.Cast(ast.Call(word.value, span=word.span), ast.TypeName(name, (digits,), span=span), span=span)


@rule("expression: expression @AT TIME ZONE expression %prec AT")
def at_time_zone(span: Span, moment: Expression, word: Lexeme, zone: Expression) -> ast.Call:
    return ast.Call("timezone", (zone, moment), span=word.span)
