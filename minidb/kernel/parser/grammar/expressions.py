"""The grammar of expressions.

The productions are ambiguous on purpose: `expression '+' expression` does not say how `1 + 2 * 3` groups. The table
`PRECEDENCE` decides that, which takes far fewer rules than a symbol for each level would.

    primary              has no operator outside parentheses: a literal, a column, a call, a subquery
    simple_expression    has operators, but none that are words, such as AND, IN or NOT
    expression           has any operator

A `simple_expression` can stand where such a word comes next with another meaning, as in `BETWEEN 1 AND 2` and in
`DEFAULT 0 NOT NULL`.
"""

from typing import Any, Literal

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, Located, building, passing, rule

OPERATOR = "('+' | '-' | '*' | '/' | '%' | '^' | '<' | '>' | '=' | '<=' | '>=' | '<>' | OTHER_OPERATOR)"
TRUTH_VALUES = {"true": True, "false": False, "null": None}

Expressions = tuple[Expression, ...]
Ordering = tuple[ast.OrderItem, ...]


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


@rule("primary: keyword_type string")
def typed_literal(span: Span, name: ast.TypeName, text: ast.String) -> ast.Cast:
    return ast.Cast(text, name, span=span)


@rule("primary: function_path string")
def named_literal(span: Span, name: ast.Name, text: ast.String) -> ast.Cast:
    """The name is parsed as a function's, because `f` could start `f(1)` as well as `f '1'`."""
    return ast.Cast(text, ast.TypeName(name.text, span=name.span), span=span)


@rule("primary: @PARAMETER")
def parameter(span: Span, token: Lexeme) -> ast.Parameter:
    return ast.Parameter(int(token.value), span=span)


DEFAULT = building(ast.Default, "expression: DEFAULT")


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


COLLATE = building(ast.Collate, "expression: expression COLLATE collation")


# Conditions
#
# A chain such as `a OR b OR c` is collected in a list and becomes one node. Programs write chains of thousands of
# conditions, and a tree that deep would overflow the stack in the binder.


Chain = tuple[Literal["and", "or"], list[Expression]]


@rule("and_chain: expression @AND expression", "or_chain: expression @OR expression")
def chain_start(span: Span, first: Expression, word: Located[Any], second: Expression) -> Chain:
    """`((a OR b) OR c) OR d` also becomes one chain. Programs that write SQL often use this form."""
    operator = word.value.lower()
    if isinstance(first, ast.Logical) and first.operator == operator:
        return operator, [*first.operands, second]
    return operator, [first, second]


@rule("and_chain: and_chain AND expression", "or_chain: or_chain OR expression")
def chain_more(span: Span, chain: Chain, last: Expression) -> Chain:
    _, operands = chain
    operands.append(last)
    return chain


@rule("expression: (and_chain | or_chain) %prec CHAIN_END")
def chain_end(span: Span, chain: Chain) -> ast.Logical:
    operator, operands = chain
    return ast.Logical(operator, tuple(operands), span=span)


NEGATION = building(ast.Not, "expression: NOT expression %prec NEGATION")


@rule("expression: expression IS [@NOT] @NULL")
def is_test(span: Span, operand: Expression, negation: Lexeme | None, test: Located[Any]) -> Expression:
    return negated_if(negation, ast.Is(operand, test.value, span=span))


@rule("expression: expression [@NOT] BETWEEN [ASYMMETRIC] simple_expression AND expression %prec BETWEEN")
def between(span: Span, operand: Expression, negation: Lexeme | None, low: Expression, high: Expression) -> Expression:
    return negated_if(negation, ast.Between(operand, low, high, span=span))


# Subqueries

SUBQUERY = building(ast.Subquery, "primary: parenthesised_query %prec SIGN")
EXISTS = building(ast.Exists, "primary: EXISTS parenthesised_query")


@rule("expression: expression [@NOT] @IN parenthesised_query")
def in_query(span: Span, operand: Expression, negation: Lexeme | None, word: Lexeme, query: ast.Query) -> Expression:
    return negated_if(negation, ast.InQuery(operand, query, span=word.span))


# Calls
#
# The parser does not know which names are aggregates. It accepts DISTINCT in any call, and the binder checks it.
# A `special_call` has a keyword for its name, as COALESCE has. Features add those, each with a rule of its own.
# A `filtered_call` leaves room for what a feature lets follow a call, such as FILTER (WHERE ...).

CALLS = passing("primary: (filtered_call | special_call)", "filtered_call: call", "argument: expression")


@rule("call: function_path '(' [[ALL | @DISTINCT] argument,...] ')'")
def call(span: Span, name: ast.Name, distinct: Lexeme | None, arguments: Expressions) -> ast.Call:
    return ast.Call(name.text, arguments, distinct=bool(distinct), span=name.span)


@rule("call: function_path '(' '*' ')'")
def star_call(span: Span, name: ast.Name) -> ast.Call:
    return ast.Call(name.text, star=True, span=name.span)


def call_in_order(span: Span, word: Lexeme, *arguments: Expression | None) -> ast.Call:
    """Build a call for any production that has a keyword, and then the call's arguments in order."""
    return ast.Call(word.value, tuple(filter(None, arguments)), span=word.span)
