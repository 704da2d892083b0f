"""Expressions. The productions are ambiguous on purpose, and `PRECEDENCE` says how operators group.

A `primary` has no operators outside parentheses. A `simple_expression` has none that are words, so it can stand
where AND, IN or NOT comes next with another meaning: `BETWEEN 1 AND 2`, `DEFAULT 0 NOT NULL`.
"""

from typing import Literal

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

OPERATOR = "('+' | '-' | '*' | '/' | '%' | '^' | '<' | '>' | '=' | '<=' | '>=' | '<>' | OTHER_OPERATOR)"
TRUTH_VALUES = {"true": True, "false": False, "null": None}
PATTERN_OPERATORS = {"like": "~~", "ilike": "~~*", "similar": "~"}


def in_both(production: str) -> tuple[str, str]:
    """A production for `expression`, and its twin for `simple_expression`."""
    return production, production.replace("expression", "simple_expression")


def negated_if(negation: Lexeme | None, test: Expression) -> Expression:
    return ast.Not(test, span=test.span) if negation else test


PRIMARIES = passing(*in_both("expression: primary"), "primary: (string | column | '(' expression ')')")


# Values


@rule("string: @STRING")
def string(span: Span, token: Lexeme) -> ast.String:
    return ast.String(token.value, span=span)


@rule("primary: @NUMBER")
def number(span: Span, token: Lexeme) -> ast.Number:
    return ast.Number(token.value, span=span)


@rule("primary: @(TRUE | FALSE | NULL)")
def truth_value(span: Span, word: Lexeme) -> ast.Keyword:
    return ast.Keyword(TRUTH_VALUES[word.value], span=span)


@rule("primary: @PARAMETER")
def parameter(span: Span, token: Lexeme) -> ast.Parameter:
    return ast.Parameter(int(token.value), span=span)


@rule("expression: DEFAULT")
def default(span: Span) -> ast.Default:
    return ast.Default(span=span)


@rule("column: name")
def column(span: Span, name: ast.Name) -> ast.ColumnName:
    return ast.ColumnName(name.text, span=span)


@rule("column: dotted_name")
def qualified_column(span: Span, path: Names) -> ast.ColumnName:
    table = qualified_name(path[:-1])
    return ast.ColumnName(path[-1].text, table.name, table.schema, span=span)


@rule("column: (name | dotted_name) '.' '*'")
def qualified_star(span: Span, table: ast.Name | Names) -> ast.Star:
    name = qualified_name((table,) if isinstance(table, ast.Name) else table)
    return ast.Star(name.name, name.schema, span=span)


# Operators


@rule(
    *in_both(f"expression: expression @{OPERATOR} expression"),
    *in_both("expression: expression named_operator expression %prec OTHER_OPERATOR"),
)
def infix(span: Span, left: Expression, operator: Lexeme, right: Expression) -> ast.Operation:
    return ast.Operation(operator.value, (left, right), span=operator.span)


@rule(f"named_operator: OPERATOR '(' [name '.'] @{OPERATOR} ')'")
def named_operator(span: Span, schema: ast.Name | None, operator: Lexeme) -> Lexeme:
    qualifier = f"{schema.text}." if schema and schema.text != "pg_catalog" else ""
    return Located(qualifier + operator.value, span)


@rule(
    *in_both("expression: @('+' | '-') expression %prec SIGN"),
    *in_both("expression: (@OTHER_OPERATOR | named_operator) expression %prec OTHER_OPERATOR"),
)
def prefix(span: Span, operator: Lexeme, operand: Expression) -> Expression:
    if operator.value == "-" and isinstance(operand, ast.Number):
        return ast.Number(operand.text[1:] if operand.text[0] == "-" else "-" + operand.text, span=span)
    return ast.Operation(operator.value, (operand,), span=operator.span)


@rule(*in_both("expression: expression '::' type"), "special_call: CAST '(' expression AS type ')'")
def cast(span: Span, operand: Expression, name: ast.TypeName) -> Expression:
    if name.name == "unknown" and isinstance(operand, ast.String | ast.Keyword):
        return operand  # pg_dump spells out that a literal has no type yet
    return ast.Cast(operand, name, span=span)


@rule("expression: expression COLLATE collation")
def collate(span: Span, operand: Expression, collation: ast.CollationName) -> ast.Collate:
    return ast.Collate(operand, collation, span=span)


@rule("expression: expression @AT TIME ZONE expression %prec AT")
def at_time_zone(span: Span, moment: Expression, word: Lexeme, zone: Expression) -> ast.Call:
    return ast.Call("timezone", (zone, moment), span=word.span)


# Conditions


@rule("and_chain: expression AND expression", "or_chain: expression OR expression")
def chain_start(span: Span, first: Expression, second: Expression) -> list[Expression]:
    return [first, second]


@rule("and_chain: and_chain AND expression", "or_chain: or_chain OR expression")
def chain_more(span: Span, operands: list[Expression], last: Expression) -> list[Expression]:
    operands.append(last)
    return operands


@rule("expression: and_chain %prec CHAIN_END")
def conjunction(span: Span, operands: list[Expression]) -> ast.Logical:
    return chained("and", operands, span)


@rule("expression: or_chain %prec CHAIN_END")
def disjunction(span: Span, operands: list[Expression]) -> ast.Logical:
    return chained("or", operands, span)


def chained(operator: Literal["and", "or"], operands: list[Expression], span: Span) -> ast.Logical:
    """Programs that write SQL like to put `((a OR b) OR c) OR d`, which is one chain all the same."""
    if isinstance(first := operands[0], ast.Logical) and first.operator == operator:
        operands[:1] = first.operands
    return ast.Logical(operator, tuple(operands), span=span)


@rule("expression: NOT expression %prec NEGATION")
def negation(span: Span, operand: Expression) -> ast.Not:
    return ast.Not(operand, span=span)


@rule("expression: expression IS [@NOT] @(NULL | TRUE | FALSE | UNKNOWN)")
def is_test(
    span: Span, operand: Expression, negation: Lexeme | None, test: Located[Literal["null", "true", "false", "unknown"]]
) -> Expression:
    return negated_if(negation, ast.Is(operand, test.value, span=span))


@rule("expression: expression (ISNULL | @NOTNULL)")
def null_test(span: Span, operand: Expression, negation: Lexeme | None) -> Expression:
    return negated_if(negation, ast.Is(operand, "null", span=span))


@rule(*in_both("expression: expression IS [@NOT] DISTINCT FROM expression %prec IS"))
def is_distinct(span: Span, left: Expression, negation: Lexeme | None, right: Expression) -> Expression:
    return negated_if(negation, ast.IsDistinct(left, right, span=span))


@rule("expression: expression [@NOT] BETWEEN [@SYMMETRIC | ASYMMETRIC] simple_expression AND expression %prec BETWEEN")
def between(
    span: Span, operand: Expression, negation: Lexeme | None, symmetric: Lexeme | None, *bounds: Expression
) -> Expression:
    low, high = bounds
    return negated_if(negation, ast.Between(operand, low, high, bool(symmetric), span=span))


@rule("expression: expression [@NOT] IN '(' expression,... ')'")
def in_list(span: Span, operand: Expression, negation: Lexeme | None, items: tuple[Expression, ...]) -> Expression:
    return negated_if(negation, ast.InList(operand, items, span=span))


@rule("expression: expression [@NOT] @(LIKE | ILIKE | SIMILAR TO) expression [ESCAPE expression] %prec LIKE")
def like(
    span: Span, text: Expression, negation: Lexeme | None, word: Lexeme, pattern: Expression, escape: Expression | None
) -> ast.Operation:
    if word.value == "similar":
        pattern = ast.Call("similar_to_escape", (pattern, escape) if escape else (pattern,), span=word.span)
    elif escape:
        pattern = ast.Call("like_escape", (pattern, escape), span=escape.span)
    return ast.Operation(like_operator(negation, word), (text, pattern), span=word.span)


def like_operator(negation: Lexeme | None, word: Lexeme) -> str:
    return ("!" if negation else "") + PATTERN_OPERATORS[word.value]


BRANCH = passing("branch: WHEN expression THEN expression")


@rule("primary: CASE [expression] branch... [ELSE expression] END")
def case(
    span: Span,
    operand: Expression | None,
    branches: tuple[tuple[Expression, Expression], ...],
    otherwise: Expression | None,
) -> ast.Case:
    return ast.Case(operand, branches, otherwise, span=span)
