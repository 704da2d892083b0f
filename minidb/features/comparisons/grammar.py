"""The syntax of these comparisons.

Other features may add to two symbols: `quantifier`, for what comes after ANY, and `quantified_operator`, for an
operator that is spelled with words.
"""

from minidb.features.deparser.printer import node_text, query_text
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar import add_precedence, may_be_absent
from minidb.kernel.parser.grammar.expressions import (
    OPERATOR,
    call_in_order,
    in_both,
    infix,
    is_test,
    negated_if,
    prefix,
)
from minidb.kernel.parser.rules import Lexeme, Located, Rule, passing, rule
from minidb.kernel.records import syntax_node

may_be_absent("quantified_operator")

add_precedence("ISNULL NOTNULL", same_as="IS")
add_precedence("OPERATOR", same_as="OTHER_OPERATOR")


@syntax_node
class IsDistinct(Expression):
    left: Expression
    right: Expression


@syntax_node
class SymmetricBetween(Expression):
    operand: Expression
    first: Expression
    second: Expression


@syntax_node
class Quantified(Expression):
    """`operand > ALL (source)` or `operand > ANY (source)`. Its span is the operator alone."""

    operator: str
    operand: Expression
    is_all: bool
    source: ast.Query | Expression
    """An expression here gives an array."""


@rule(*in_both("expression: expression IS [@NOT] DISTINCT FROM expression %prec IS"))
def is_distinct(span: Span, left: Expression, negation: Lexeme | None, right: Expression) -> Expression:
    return negated_if(negation, IsDistinct(left, right, span=span))


@rule("expression: expression [@NOT] BETWEEN SYMMETRIC simple_expression AND expression %prec BETWEEN")
def between(span: Span, operand: Expression, negation: Lexeme | None, low: Expression, high: Expression) -> Expression:
    return negated_if(negation, SymmetricBetween(operand, low, high, span=span))


TRUTH_TEST = Rule(("expression: expression IS [@NOT] @(TRUE | FALSE | UNKNOWN)",), is_test.build)


@rule("expression: expression (ISNULL | @NOTNULL)")
def null_test(span: Span, operand: Expression, negation: Lexeme | None) -> Expression:
    return negated_if(negation, ast.Is(operand, "null", span=span))


QUANTIFIER = passing("quantifier: (ANY | SOME | @ALL) parenthesised_query")


@rule(f"expression: expression (@{OPERATOR} | named_operator | quantified_operator) quantifier")
def quantified(
    span: Span, operand: Expression, operator: Lexeme, quantifier: tuple[Lexeme | None, ast.Query | Expression]
) -> Expression:
    is_all, source = quantifier
    if operator.value == "=" and not is_all and isinstance(source, ast.Query):
        return ast.InQuery(operand, source, span=operator.span)
    return Quantified(operator.value, operand, bool(is_all), source, span=operator.span)


@rule(f"named_operator: OPERATOR '(' [name '.'] @{OPERATOR} ')'")
def named_operator(span: Span, schema: ast.Name | None, operator: Lexeme) -> Lexeme:
    qualifier = f"{schema.text}." if schema and schema.text != "pg_catalog" else ""
    return Located(qualifier + operator.value, span)


NAMED_INFIX = Rule(in_both("expression: expression named_operator expression %prec OTHER_OPERATOR"), infix.build)
NAMED_PREFIX = Rule(in_both("expression: named_operator expression %prec OTHER_OPERATOR"), prefix.build)


@node_text.register
def _is_distinct_text(node: IsDistinct) -> str:
    return f"({node_text(node.left)} IS DISTINCT FROM {node_text(node.right)})"


@node_text.register
def _between_text(node: SymmetricBetween) -> str:
    operand, first, second = map(node_text, (node.operand, node.first, node.second))
    return f"({operand} BETWEEN SYMMETRIC {first} AND {second})"


@node_text.register
def _quantified_text(node: Quantified) -> str:
    values = query_text(node.source) if isinstance(node.source, ast.Query) else node_text(node.source)
    return f"({node_text(node.operand)} {node.operator} {'ALL' if node.is_all else 'ANY'} ({values}))"


NULL_IF = Rule(("special_call: @NULLIF '(' expression ',' expression ')'",), call_in_order)
