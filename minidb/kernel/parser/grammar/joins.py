"""FROM: tables, functions and subqueries, and the joins between them."""

from functools import reduce
from typing import Literal

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

JoinKind = Located[Literal["inner", "left", "right", "full"]]

RELATION = passing("relation: (table_name ['*'] | ONLY table_name | ONLY '(' table_name ')')")
"""ONLY and the star say whether to include child tables, and no table here has any."""


@rule("alias: [AS] name [column_list]")
def alias(span: Span, name: ast.Name, columns: Names | None) -> ast.Alias:
    return ast.Alias(name.text, columns or (), span=span)


@rule("from_item: relation [alias]")
def from_table(span: Span, table: ast.TableName, alias: ast.Alias | None) -> ast.FromTable:
    return ast.FromTable(table, alias, span=span)


@rule("from_item: [LATERAL] (call | special_call) [SUFFIX_WITH @ORDINALITY] [alias]")
def from_function(
    span: Span, call: ast.Call | ast.Cast, ordinality: Lexeme | None, alias: ast.Alias | None
) -> ast.FromFunction:
    if isinstance(call, ast.Cast):
        raise unsupported("a cast in FROM", call.span)
    return ast.FromFunction(call, alias, bool(ordinality), span=span)


@rule("from_item: [@LATERAL] parenthesised_query [alias]")
def from_query(span: Span, lateral: Lexeme | None, query: ast.Query, alias: ast.Alias | None) -> ast.FromQuery:
    if not alias:
        kind = "VALUES" if isinstance(query.body, ast.Values) else "subquery"
        hint = f"For example, FROM ({'VALUES' if kind == 'VALUES' else 'SELECT'} ...) [AS] foo."
        raise SqlError(SqlState.SYNTAX_ERROR, f"{kind} in FROM must have an alias", span, hint=hint)
    return ast.FromQuery(query, alias, bool(lateral), span=span)


@rule("from_list: from_item,...")
def from_list(span: Span, items: tuple[ast.FromItem, ...]) -> ast.FromItem:
    """A comma binds more loosely than JOIN, so in `a, b JOIN c ON ...` the condition cannot see `a`."""
    return reduce(lambda left, right: ast.Join("inner", left, right, span=span), items)


JOINS = passing(
    "from_item: join",
    "join: '(' join ')'",
    "join_kind: [@INNER | @(LEFT | RIGHT | FULL) [OUTER]] JOIN",
)


@rule("join: from_item join_kind from_item (ON expression | USING column_list)")
def join(
    span: Span, left: ast.FromItem, kind: JoinKind | None, right: ast.FromItem, condition: ast.Expression | Names
) -> ast.Join:
    on, using = (None, condition) if isinstance(condition, tuple) else (condition, ())
    return ast.Join(kind.value if kind else "inner", left, right, on, using, span=span)


@rule("join: from_item (@NATURAL join_kind | CROSS JOIN) from_item %prec JOIN")
def unconditional_join(
    span: Span, left: ast.FromItem, natural: Lexeme | None, kind: JoinKind | None, right: ast.FromItem
) -> ast.Join:
    return ast.Join(kind.value if kind else "inner", left, right, natural=bool(natural), span=span)


@rule("from_item: '(' join ')' alias")
def named_join(span: Span, join: ast.Join, alias: ast.Alias) -> ast.Join:
    return evolve(join, alias=alias, span=span)
