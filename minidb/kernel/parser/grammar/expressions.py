"""The grammar of expressions.

The productions are ambiguous on purpose: `expression '+' expression` does not say how `1 + 2 * 3` groups. The table
`PRECEDENCE` decides that, which takes far fewer rules than a symbol for each level would.

    primary              has no operator outside parentheses: a literal, a column, a call, a subquery
    simple_expression    has operators, but none that are words, such as AND, IN or NOT
    expression           has any operator

A `simple_expression` can stand where such a word comes next with another meaning, as in `BETWEEN 1 AND 2` and in
`DEFAULT 0 NOT NULL`.
"""

from typing import Literal

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

OPERATOR = "('+' | '-' | '*' | '/' | '%' | '^' | '<' | '>' | '=' | '<=' | '>=' | '<>' | OTHER_OPERATOR)"
TRUTH_VALUES = {"true": True, "false": False, "null": None}


def in_both(production: str) -> tuple[str, str]:
    """Return a production for `expression`, and the same production for `simple_expression`."""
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


@rule(*in_both(f"expression: expression @{OPERATOR} expression"))
def infix(span: Span, left: Expression, operator: Lexeme, right: Expression) -> ast.Operation:
    return ast.Operation(operator.value, (left, right), span=operator.span)


@rule(
    *in_both("expression: @('+' | '-') expression %prec SIGN"),
    *in_both("expression: @OTHER_OPERATOR expression"),
)
def prefix(span: Span, operator: Lexeme, operand: Expression) -> Expression:
    """A minus sign becomes part of a number. Otherwise -2147483648 would be a bigint, as 2147483648 is."""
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


# Conditions
#
# A chain such as `a OR b OR c` is collected in a list and becomes one node. Programs write chains of thousands of
# conditions, and a tree that deep would overflow the stack in the binder.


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
    """`((a OR b) OR c) OR d` also becomes one chain. Programs that write SQL often use this form."""
    first = operands[0]
    if isinstance(first, ast.Logical) and first.operator == operator:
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


@rule("expression: expression [@NOT] BETWEEN [ASYMMETRIC] simple_expression AND expression %prec BETWEEN")
def between(span: Span, operand: Expression, negation: Lexeme | None, low: Expression, high: Expression) -> Expression:
    return negated_if(negation, ast.Between(operand, low, high, span=span))


@rule("expression: expression [@NOT] IN '(' expression,... ')'")
def in_list(span: Span, operand: Expression, negation: Lexeme | None, items: tuple[Expression, ...]) -> Expression:
    return negated_if(negation, ast.InList(operand, items, span=span))


BRANCH = passing("branch: WHEN expression THEN expression")


@rule("primary: CASE [expression] branch... [ELSE expression] END")
def case(
    span: Span,
    operand: Expression | None,
    branches: tuple[tuple[Expression, Expression], ...],
    otherwise: Expression | None,
) -> ast.Case:
    return ast.Case(operand, branches, otherwise, span=span)


# Subqueries


@rule("primary: parenthesised_query %prec SIGN")
def subquery(span: Span, query: ast.Query) -> ast.Subquery:
    return ast.Subquery(query, span=span)


@rule("primary: EXISTS parenthesised_query")
def exists(span: Span, query: ast.Query) -> ast.Exists:
    return ast.Exists(query, span=span)


@rule("expression: expression [@NOT] @IN parenthesised_query")
def in_query(span: Span, operand: Expression, negation: Lexeme | None, word: Lexeme, query: ast.Query) -> Expression:
    return negated_if(negation, ast.InQuery(operand, query, span=word.span))
