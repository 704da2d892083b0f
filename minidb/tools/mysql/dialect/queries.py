"""MySQL's spellings in names, literals and queries."""

from minidb.features import fetch_first
from minidb.features.rollup import Rollup
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast, keywords
from minidb.kernel.parser.grammar import expressions, names, queries
from minidb.kernel.parser.rules import Lexeme, Located, Rule, one_of, passing, rule
from minidb.tools.mysql.dialect import lexer
from minidb.tools.mysql.dialect.nodes import Placeholder

REPLACED = [names.word, fetch_first.limit_with_comma]

_STARTS_AN_INDEX = {"KEY", "INDEX"}
"""In CREATE TABLE these stand where a column's name could, so they are reserved."""
WORDS = Rule(
    (
        f"word: @(WORD | QUOTED_WORD | CHARSET | STORED_PROGRAM | {one_of(keywords.UNRESERVED - _STARTS_AN_INDEX)})",
        f"label: @{one_of(lexer.KEYWORDS - {'CHARSET'} | _STARTS_AN_INDEX)}",
        "bare_label: @(CHARSET | STORED_PROGRAM | YEAR | MONTH | DAY | HOUR | MINUTE | SECOND)",
        *names.word.productions[1:],
    ),
    names.word.build,
)
WITH_PARENTHESES = Rule(
    ("special_call: @(CURRENT_DATE | CURRENT_TIMESTAMP | CURRENT_USER) '(' ')'",), expressions.call_in_order
)
FROM_NOTHING = passing("from: FROM DUAL")


@rule("primary: @PLACEHOLDER")
def placeholder(span: Span, token: Located[Placeholder]) -> ast.Parameter:
    return ast.Parameter(token.value.number, span=span)


@rule("primary: @BYTES")
def binary_literal(span: Span, token: Located[bytes]) -> ast.Cast:
    return _typed("\\x" + token.value.hex(), "bytea", span)


@rule("primary: @FLOAT_NUMBER")
def float_literal(span: Span, token: Lexeme) -> ast.Cast:
    return _typed(token.value, "float8", span)


def _typed(text: str, type_name: str, span: Span) -> ast.Cast:
    return ast.Cast(ast.String(text, span=span), ast.TypeName(type_name, span=span), span=span)


@rule("target: expression AS @STRING")
def target_with_quoted_alias(span: Span, expression: ast.Expression, alias: Lexeme) -> ast.Target:
    return ast.Target(expression, lexer.folded(alias.value), span=span)


@rule("collation: @STRING")
def quoted_collation(span: Span, name: Lexeme) -> ast.CollationName:
    return ast.CollationName(name.value, span=span)


@rule("group_by: GROUP BY group_item,... WITH_ROLLUP")
def with_rollup(span: Span, keys: expressions.Expressions) -> tuple[Rollup]:
    return (Rollup(keys, span=span),)


@rule("limit: LIMIT expression ',' expression")
def limit_with_comma(span: Span, offset: ast.Expression, count: ast.Expression) -> queries.Ending:
    """MySQL has no OFFSET without a LIMIT, and its manual says to give the greatest count for that."""
    is_endless = isinstance(count, ast.Number) and count.text == str(2**64 - 1)
    return queries.Ending(offset=offset, limit=None if is_endless else count)
