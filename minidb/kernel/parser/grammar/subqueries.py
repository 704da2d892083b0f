"""Expressions over several values: rows, arrays, subqueries, and comparisons with ANY or ALL."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.calls import Expressions
from minidb.kernel.parser.grammar.expressions import OPERATOR, like_operator, negated_if
from minidb.kernel.parser.rules import Lexeme, passing, rule

Quantifier = tuple[Lexeme | None, ast.Query | Expression]
"""The word ALL if it was there, and the values."""

PARTS = passing(
    "primary: row_value",
    "quantifier: (ANY | SOME | @ALL) (parenthesised_query | '(' expression ')')",
    "subscripted: (column | '(' expression ')' | parenthesised_query)",
)


@rule("row_value: ROW '(' [expression,...] ')'")
def row(span: Span, items: Expressions = ()) -> ast.Row:
    return ast.Row(items, span=span)


@rule("row_value: '(' expression ',' expression,... ')'")
def bare_row(span: Span, first: Expression, rest: Expressions) -> ast.Row:
    return ast.Row((first, *rest), span=span)


@rule("primary: parenthesised_query %prec SIGN")
def subquery(span: Span, query: ast.Query) -> ast.Subquery:
    return ast.Subquery(query, span=span)


@rule("primary: EXISTS parenthesised_query")
def exists(span: Span, query: ast.Query) -> ast.Exists:
    return ast.Exists(query, span=span)


@rule("expression: expression [@NOT] @IN parenthesised_query")
def in_query(span: Span, operand: Expression, negation: Lexeme | None, word: Lexeme, query: ast.Query) -> Expression:
    return negated_if(negation, ast.Quantified("=", operand, False, query, span=word.span))


@rule(f"expression: expression (@{OPERATOR} | named_operator) quantifier")
def quantified(span: Span, operand: Expression, operator: Lexeme, quantifier: Quantifier) -> ast.Quantified:
    is_all, source = quantifier
    return ast.Quantified(operator.value, operand, bool(is_all), source, span=operator.span)


@rule("expression: expression [@NOT] @(LIKE | ILIKE) quantifier")
def quantified_like(
    span: Span, operand: Expression, negation: Lexeme | None, word: Lexeme, quantifier: Quantifier
) -> ast.Quantified:
    is_all, source = quantifier
    return ast.Quantified(like_operator(negation, word), operand, bool(is_all), source, span=word.span)


@rule("primary: ARRAY '[' [expression,...] ']'")
def array(span: Span, items: Expressions) -> ast.ArrayList:
    return ast.ArrayList(items, span=span)


@rule("primary: ARRAY parenthesised_query")
def array_query(span: Span, query: ast.Query) -> ast.ArrayQuery:
    return ast.ArrayQuery(query, span=span)


@rule("primary: subscripted '[' expression ']'")
def subscript(span: Span, value: Expression | ast.Query, index: Expression) -> ast.Subscript:
    return ast.Subscript(
        ast.Subquery(value, span=value.span) if isinstance(value, ast.Query) else value, index, span=span
    )
