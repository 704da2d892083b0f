"""MySQL's operators with their precedence, and the calls that have a syntax of their own."""

from minidb.features.aggregates.syntax import ordered_call
from minidb.features.dates import grammar as dates
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import PRECEDENCE, expressions
from minidb.kernel.parser.rules import Lexeme, Rule, rule

REPLACED = [expressions.cast, dates.interval_literal, dates.qualifier, dates.QUALIFIED_TYPE]

_CHANGED_LEVELS = {
    "OR": ["{}", "left XOR"],
    "IS": [],
    "<": ["left {IS} {<} <=>"],
    "BETWEEN": ["{} REGEXP RLIKE"],
    "OTHER_OPERATOR": ["{}", "left |", "left &", "left << >>"],
    "*": ["{} DIV MOD"],
    "COLLATE": [],
    "SIGN": ["{}", "left COLLATE"],
}
"""What replaces a level of the engine's precedence, by the level's first token.

{} stands for the level itself, and {IS} for the tokens of the level that starts with IS.
"""


def precedence() -> list[str]:
    tokens = {line.split()[1]: line.partition(" ")[2] for line in PRECEDENCE}
    levels = []
    for first, line in zip(tokens, PRECEDENCE, strict=True):
        levels += [level.format(line, **tokens) for level in _CHANGED_LEVELS.get(first, ["{}"])]
    return levels


INFIX = Rule(
    (
        *expressions.in_both("expression: expression @('|' | '&' | '<<' | '>>' | DIV | MOD) expression"),
        "expression: expression @('<=>' | XOR) expression",
    ),
    expressions.infix.build,
)
PREFIX = Rule(expressions.in_both("expression: @('!' | '~') expression %prec SIGN"), expressions.prefix.build)
CALLS = Rule(
    ("special_call: @MOD '(' expression ',' expression ')'", "primary: @BINARY column"), expressions.call_in_order
)


@rule("expression: expression [@NOT] @(REGEXP | RLIKE) expression")
def regexp(span: Span, text: Expression, negation: Lexeme | None, word: Lexeme, pattern: Expression) -> Expression:
    return expressions.negated_if(negation, ast.Operation("regexp", (text, pattern), span=word.span))


@rule("primary: INTERVAL_OF expression @(WORD | YEAR | MONTH | DAY | HOUR | MINUTE | SECOND)")
def interval(span: Span, count: Expression, unit: Lexeme) -> ast.Call:
    return ast.Call("interval", (count, ast.String(unit.value, span=unit.span)), span=span)


@rule("call: function_path '(' [ALL | @DISTINCT] argument,... [order_by] SEPARATOR string ')'")
def call_with_separator(
    span: Span,
    name: ast.Name,
    distinct: Lexeme | None,
    arguments: expressions.Expressions,
    order_by: expressions.Ordering | None,
    separator: ast.String,
) -> object:
    marked = ast.Call("separator", (separator,), span=separator.span)
    return ordered_call.build(span, name, distinct, (*arguments, marked), order_by or ())


@rule("special_call: CAST '(' expression AS label [INT | INTEGER] ['(' integer,... ')'] ')'")
def cast(span: Span, operand: Expression, name: ast.Name, modifiers: tuple[int, ...]) -> ast.Cast:
    """The names of a cast's types are not those of a column's."""
    return ast.Cast(operand, ast.TypeName(name.text, modifiers, span=name.span), span=span)
