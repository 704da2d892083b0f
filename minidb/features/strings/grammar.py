"""LIKE, and the special forms that stand for a call: `TRIM(LEADING 'x' FROM s)` is `ltrim(s, 'x')`."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import add_precedence, may_be_absent
from minidb.kernel.parser.grammar.expressions import Expressions, call_in_order
from minidb.kernel.parser.rules import Lexeme, Rule, rule

may_be_absent("quantified_operator")

add_precedence("LIKE ILIKE", same_as="BETWEEN")
add_precedence("nonassoc ESCAPE", tighter_than="LIKE")

TRIM_FUNCTIONS = {"both": "btrim", "leading": "ltrim", "trailing": "rtrim"}
LIKE_OPERATORS = {"like": "~~", "ilike": "~~*"}


@rule("expression: expression [@NOT] @(LIKE | ILIKE) expression [ESCAPE expression] %prec LIKE")
def like(
    span: Span, text: Expression, negation: Lexeme | None, word: Lexeme, pattern: Expression, escape: Expression | None
) -> ast.Operation:
    if escape:
        pattern = ast.Call("like_escape", (pattern, escape), span=escape.span)
    return ast.Operation(like_operator(negation, word), (text, pattern), span=word.span)


@rule("quantified_operator: [@NOT] @(LIKE | ILIKE)")
def quantified_like(span: Span, negation: Lexeme | None, word: Lexeme) -> Lexeme:
    """The operator of `a LIKE ANY (...)`."""
    return word._replace(value=like_operator(negation, word))


def like_operator(negation: Lexeme | None, word: Lexeme) -> str:
    return ("!" if negation else "") + LIKE_OPERATORS[word.value]


@rule("special_call: @(SUBSTRING | OVERLAY) '(' [expression,...] ')'")
def call_with_commas(span: Span, word: Lexeme, arguments: Expressions) -> ast.Call:
    return ast.Call(word.value, arguments, span=word.span)


CALLS_WITH_KEYWORDS = Rule(
    (
        "special_call: @SUBSTRING '(' expression FROM expression [FOR expression] ')'",
        "special_call: @OVERLAY '(' expression PLACING expression FROM expression [FOR expression] ')'",
    ),
    call_in_order,
)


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
