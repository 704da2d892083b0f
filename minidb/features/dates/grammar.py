"""The names and literals of the types of dates and times, and the special forms that stand for their functions."""

from typing import Any

from minidb.features.dates.intervals import QUALIFIERS
from minidb.features.dates.types import MAX_PRECISION
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import add_precedence, may_be_absent
from minidb.kernel.parser.grammar.expressions import call_in_order
from minidb.kernel.parser.rules import Lexeme, Rule, passing, rule

add_precedence("left AT", tighter_than="^")
may_be_absent("row_value")

INTERVAL_TYPE = passing("type: interval_type")


@rule(
    "keyword_type: @(TIME | TIMESTAMP) [length] [(@SUFFIX_WITH | WITHOUT) TIME ZONE]",
    "interval_type: @INTERVAL [length]",
)
def time_type(span: Span, word: Lexeme, digits: int | None, with_zone: Lexeme | None = None) -> ast.TypeName:
    return ast.TypeName(word.value + ("tz" if with_zone else ""), () if digits is None else (digits,), span=span)


@rule(
    "qualifier: @YEAR [TO @MONTH]",
    "qualifier: @MONTH",
    "qualifier: (@DAY [TO @(HOUR | MINUTE)] | @HOUR [TO @MINUTE] | @MINUTE)",
    "qualifier: [@(DAY | HOUR | MINUTE) TO] @SECOND [length]",
)
def qualifier(span: Span, first: Lexeme | None, last: Lexeme | None = None, digits: int | None = None) -> ast.TypeName:
    words = " to ".join(field.value for field in (first, last) if field)
    bits = next(bits for bits, name in QUALIFIERS.items() if name == words)
    return ast.TypeName("interval", (MAX_PRECISION if digits is None else digits, bits), span=span)


QUALIFIED_TYPE = passing("interval_type: INTERVAL qualifier")


@rule("primary: @INTERVAL string [qualifier]")
def interval_literal(span: Span, word: Lexeme, text: ast.String, qualified: ast.TypeName | None) -> ast.Cast:
    return ast.Cast(text, qualified or ast.TypeName("interval", span=word.span), span=span)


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


@rule("expression: row_value @OVERLAPS row_value")
def overlaps(span: Span, left: Any, word: Lexeme, right: Any) -> ast.Call:
    """Each side is a row of the feature `row_values`."""
    for side, period in ("left", left), ("right", right):
        if len(period.items) != 2:
            message = f"wrong number of parameters on {side} side of OVERLAPS expression"
            raise SqlError(SqlState.SYNTAX_ERROR, message, period.span)
    return ast.Call("overlaps", (*left.items, *right.items), span=word.span)
