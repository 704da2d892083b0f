"""Queries: SELECT, VALUES and TABLE, with their ordering and limits.

In `((SELECT 1))` the outer parentheses could belong to the query or to an expression around it, and the parser
cannot see far enough to know. So `parenthesised_query` takes every pair that it can.
"""

from attrs import evolve

from minidb.errors import Span, SqlError, SqlState, unsupported
from minidb.sql import ast
from minidb.sql.ast import Expression
from minidb.sql.grammar.names import Names
from minidb.sql.rules import Lexeme, passing, rule

Ordering = tuple[ast.OrderItem, ...]
Limits = tuple[Expression | None, Expression | None]

QUERIES = passing(
    "query: (bare_query | parenthesised_query)",
    "parenthesised_query: '(' (bare_query | parenthesised_query) ')'",
    "bare_query: simple_query",
    "query_term: (simple_query | parenthesised_query)",
    "order_by: ORDER BY order_item,...",
    "limits: limit [offset]",
    "limit: LIMIT expression",
    "offset: OFFSET expression [ROW | ROWS]",
)


@rule("bare_query: query_term order_by [limits]")
def ordered_query(span: Span, query: ast.Query, order_by: Ordering, limits: Limits | None) -> ast.Query:
    return with_clauses(query, order_by, limits, span)


@rule("bare_query: query_term limits")
def limited_query(span: Span, query: ast.Query, limits: Limits) -> ast.Query:
    return with_clauses(query, (), limits, span)


def with_clauses(query: ast.Query, order_by: Ordering | None, limits: Limits | None, span: Span) -> ast.Query:
    """Clauses after a query's parentheses count as if they stood inside them."""
    limit, offset = limits or (None, None)
    for clause, inner, outer in [
        ("ORDER BY", query.order_by, order_by[0] if order_by else None),
        ("LIMIT", query.limit, limit),
        ("OFFSET", query.offset, offset),
    ]:
        if inner and outer:
            raise SqlError(SqlState.SYNTAX_ERROR, f"multiple {clause} clauses not allowed", outer.span)
    return ast.Query(query.body, order_by or query.order_by, limit or query.limit, offset or query.offset, span=span)


@rule("order_item: expression [ASC | @DESC] [NULLS @(FIRST | LAST)]")
def order_item(span: Span, key: Expression, descending: Lexeme | None, nulls: Lexeme | None) -> ast.OrderItem:
    return ast.OrderItem(key, bool(descending), nulls.value == "first" if nulls else None, span=span)


@rule("limits: offset [limit]")
def offset_first(span: Span, offset: Expression, limit: Expression | None) -> Limits:
    return limit, offset


@rule("limit: LIMIT ALL")
def limit_all(span: Span) -> Expression:
    return ast.Keyword(None, span=span)


@rule("limit: LIMIT expression ',' expression")
def limit_with_comma(span: Span, offset: Expression, count: Expression) -> None:
    hint = "Use separate LIMIT and OFFSET clauses."
    raise SqlError(SqlState.SYNTAX_ERROR, "LIMIT #,# syntax is not supported", span, hint=hint)


@rule("limit: FETCH (FIRST | NEXT) [simple_expression] (ROW | ROWS) ONLY")
def fetch_first(span: Span, count: Expression | None) -> Expression:
    return count or ast.Number("1", span=span)


# SELECT, VALUES and TABLE

CLAUSES = passing(
    "from: [FROM from_item]",
    "where: [WHERE expression]",
    "having: [HAVING expression]",
    "row: '(' expression,... ')'",
    "column_list: '(' name,... ')'",
)


@rule("select_list: SELECT [ALL] [target,...]")
def select_list(span: Span, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, span=span)


@rule("select_list: SELECT DISTINCT target,...")
def distinct_select_list(span: Span, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, distinct=True, span=span)


@rule("select_clauses: from where [GROUP BY [ALL | DISTINCT] group_item,...] having")
def select_clauses(
    span: Span,
    source: ast.FromItem | None,
    where: Expression | None,
    group_by: tuple[Expression, ...],
    having: Expression | None,
) -> ast.Select:
    return ast.Select((), source, where, group_by, having, span=span)


GROUP_ITEM = passing("group_item: expression")


@rule("simple_query: select_list select_clauses")
def select(span: Span, head: ast.Select, clauses: ast.Select) -> ast.Query:
    return whole_select(head, clauses, span)


def whole_select(head: ast.Select, clauses: ast.Select, span: Span) -> ast.Query:
    """A SELECT is parsed in two halves, since INTO may come between them."""
    return ast.Query(evolve(clauses, targets=head.targets, distinct=head.distinct, span=span), span=span)


@rule("target: expression [AS label | bare_label]")
def target(span: Span, expression: Expression, alias: ast.Name | None) -> ast.Target:
    return ast.Target(expression, alias.text if alias else None, span=span)


@rule("target: '*'")
def star(span: Span) -> ast.Target:
    return ast.Target(ast.Star(span=span), span=span)


@rule("simple_query: VALUES row,...")
def values(span: Span, rows: tuple[tuple[Expression, ...], ...]) -> ast.Query:
    return ast.Query(ast.Values(rows, span=span), span=span)


@rule("simple_query: TABLE relation")
def table_query(span: Span, table: ast.TableName) -> ast.Query:
    return select_from(table, (), span)


def select_from(table: ast.TableName, columns: Names, span: Span) -> ast.Query:
    """`SELECT columns FROM table`, with a star if there are none."""
    wanted: list[Expression] = [ast.ColumnName(column.text, span=column.span) for column in columns]
    targets = tuple(ast.Target(each, span=each.span) for each in wanted or [ast.Star(span=span)])
    return ast.Query(ast.Select(targets, ast.FromTable(table, span=table.span), span=span), span=span)


# FROM

RELATION = passing("relation: (table_name ['*'] | ONLY table_name | ONLY '(' table_name ')')")
"""ONLY and the star say whether to include child tables, and no table here has any."""


@rule("alias: [AS] name [column_list]")
def alias(span: Span, name: ast.Name, columns: Names | None) -> ast.Alias:
    return ast.Alias(name.text, columns or (), span=span)


@rule("from_item: relation [alias]")
def from_table(span: Span, table: ast.TableName, alias: ast.Alias | None) -> ast.FromTable:
    return ast.FromTable(table, alias, span=span)


@rule("from_item: (call | special_call) [alias]")
def from_function(span: Span, call: ast.Call | ast.Cast, alias: ast.Alias | None) -> ast.FromFunction:
    if isinstance(call, ast.Cast):
        raise unsupported("a cast in FROM", call.span)
    return ast.FromFunction(call, alias, span=span)


@rule("from_item: parenthesised_query [alias]")
def from_query(span: Span, query: ast.Query, alias: ast.Alias | None) -> ast.FromQuery:
    if not alias:
        kind = "VALUES" if isinstance(query.body, ast.Values) else "subquery"
        hint = f"For example, FROM ({'VALUES' if kind == 'VALUES' else 'SELECT'} ...) [AS] foo."
        raise SqlError(SqlState.SYNTAX_ERROR, f"{kind} in FROM must have an alias", span, hint=hint)
    return ast.FromQuery(query, alias, span=span)
