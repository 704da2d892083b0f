"""The grammar of FROM: tables, functions and subqueries, and the joins between them.

A whole FROM clause becomes one tree, in which a comma is a join that has no condition:

    FROM a, b LEFT JOIN c ON x        Join("inner", a, Join("left", b, c, on=x))
"""

from functools import reduce

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Located, passing, rule

ITEMS = passing(
    "from_item: (from_function | derived_table | join)",
    "join: '(' join ')'",
    "join_kind: [@INNER | @(LEFT | RIGHT | FULL) [OUTER]] JOIN",
    "relation: table_name",
)


@rule("from_list: from_item,...")
def from_list(span: Span, items: tuple[ast.FromItem, ...]) -> ast.FromItem:
    """A comma binds more loosely than JOIN, so in `a, b JOIN c ON ...` the condition cannot see `a`."""
    return reduce(lambda left, right: ast.Join("inner", left, right, span=span), items)


@rule("alias: [AS] name [column_list]")
def alias(span: Span, name: ast.Name, columns: Names | None) -> ast.Alias:
    return ast.Alias(name.text, columns or (), span=span)


@rule("from_item: relation [alias]")
def from_table(span: Span, table: ast.TableName, alias: ast.Alias | None) -> ast.FromTable:
    return ast.FromTable(table, alias, span=span)


@rule("from_function: (call | special_call) [alias]")
def from_function(span: Span, call: ast.Expression, alias: ast.Alias | None) -> ast.FromFunction:
    if not isinstance(call, ast.Call):
        raise unsupported("a cast in FROM", call.span)
    return ast.FromFunction(call, alias, span=span)


@rule("derived_table: parenthesised_query [alias]")
def derived_table(span: Span, query: ast.Query, alias: ast.Alias | None) -> ast.FromQuery:
    if not alias:
        kind, keyword = ("VALUES", "VALUES") if isinstance(query.body, ast.Values) else ("subquery", "SELECT")
        hint = f"For example, FROM ({keyword} ...) [AS] foo."
        raise SqlError(SqlState.SYNTAX_ERROR, f"{kind} in FROM must have an alias", span, hint=hint)
    return ast.FromQuery(query, alias, span=span)


@rule("join: from_item join_kind from_item ON expression")
def join(
    span: Span, left: ast.FromItem, kind: Located[ast.JoinKind] | None, right: ast.FromItem, on: ast.Expression
) -> ast.Join:
    return ast.Join(kind.value if kind else "inner", left, right, on, span=span)


@rule("join: from_item CROSS JOIN from_item %prec JOIN")
def cross_join(span: Span, left: ast.FromItem, right: ast.FromItem) -> ast.Join:
    return ast.Join("inner", left, right, span=span)


@rule("from_item: '(' join ')' alias")
def named_join(span: Span, join: ast.Join, alias: ast.Alias) -> ast.Join:
    return evolve(join, alias=alias, span=span)
