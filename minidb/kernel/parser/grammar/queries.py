"""Queries: SELECT, VALUES and TABLE, combined by set operations, with WITH, ordering and limits.

In `((SELECT 1))` the outer parentheses could belong to the query or to an expression around it, and the parser
cannot see far enough to know. So `parenthesised_query` takes every pair that it can.
"""

from typing import Any, Literal

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.calls import Expressions, Ordering
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Located, passing, phrase, rule

Limits = dict[str, Any]
"""Fields of `Query`."""

CLAUSE_NAMES = {"with_": "WITH", "order_by": "ORDER BY", "limit": "LIMIT", "offset": "OFFSET"}

QUERIES = passing(
    "query: (bare_query | parenthesised_query)",
    "parenthesised_query: '(' (bare_query | parenthesised_query) ')'",
    "bare_query: simple_query",
    "query_term: (simple_query | parenthesised_query)",
    "order_by: ORDER BY order_item,...",
)


@rule("bare_query: [with] query_term order_by [limits]")
def ordered_query(
    span: Span, with_: ast.With | None, query: ast.Query, order_by: Ordering, limits: Limits | None
) -> ast.Query:
    return with_clauses(query, span, with_=with_, order_by=order_by, **limits or {})


@rule("bare_query: ([with] query_term limits | with query_term)")
def unordered_query(span: Span, with_: ast.With | None, query: ast.Query, limits: Limits | None) -> ast.Query:
    return with_clauses(query, span, with_=with_, **limits or {})


def with_clauses(query: ast.Query, span: Span, **clauses: Any) -> ast.Query:
    """Clauses around a query's parentheses count as if they stood inside them."""
    clauses = {field: clause for field, clause in clauses.items() if clause}
    for field, name in CLAUSE_NAMES.items():
        if field in clauses and getattr(query, field):
            repeated = clauses[field][0] if field == "order_by" else clauses[field]
            raise SqlError(SqlState.SYNTAX_ERROR, f"multiple {name} clauses not allowed", repeated.span)
    query = evolve(query, **clauses | {"locks": query.locks + clauses.get("locks", ())}, span=span)
    if query.with_ties and not query.order_by:
        raise SqlError(SqlState.SYNTAX_ERROR, "WITH TIES cannot be specified without ORDER BY clause", span)
    return query


@rule(
    "simple_query: query_term @(UNION | EXCEPT) [@ALL | DISTINCT] query_term %prec UNION",
    "simple_query: query_term @INTERSECT [@ALL | DISTINCT] query_term %prec INTERSECT",
)
def set_operation(
    span: Span,
    left: ast.Query,
    word: Located[Literal["union", "intersect", "except"]],
    keeps_duplicates: Lexeme | None,
    right: ast.Query,
) -> ast.Query:
    return ast.Query(ast.SetOperation(word.value, left, right, bool(keeps_duplicates), span=word.span), span=span)


@rule("with: (WITH | SUFFIX_WITH) [@RECURSIVE] common_table,...")
def with_clause(span: Span, recursive: Lexeme | None, tables: tuple[ast.CommonTable, ...]) -> ast.With:
    return ast.With(tables, bool(recursive), span=span)


@rule("common_table: name [column_list] AS [@(MATERIALIZED | NOT MATERIALIZED)] '(' query ')'")
def common_table(
    span: Span, name: ast.Name, columns: Names | None, word: Lexeme | None, query: ast.Query
) -> ast.CommonTable:
    return ast.CommonTable(name, columns or (), query, word.value != "not" if word else None, span=span)


@rule("order_item: expression [ASC | @DESC] [NULLS @(FIRST | LAST)]")
def order_item(span: Span, key: Expression, descending: Lexeme | None, nulls: Lexeme | None) -> ast.OrderItem:
    return ast.OrderItem(key, bool(descending), nulls.value == "first" if nulls else None, span=span)


@rule("limits: (range [locks] | locks [range])", "range: (limit [offset] | offset [limit])")
def limits(span: Span, first: Limits, second: Limits | None) -> Limits:
    return first | (second or {})


@rule("locks: (locking... | FOR READ ONLY)")
def locks(span: Span, clauses: tuple[ast.Locking, ...]) -> Limits:
    return {"locks": clauses}


LOCK_WORDS = phrase("lock_mode: (@UPDATE | @NO @KEY @UPDATE | [@KEY] @SHARE)", "if_held: (@NOWAIT | @SKIP @LOCKED)")


@rule("locking: FOR lock_mode [OF name,...] [if_held]")
def locking(span: Span, mode: Any, tables: Names, if_held: Any) -> ast.Locking:
    return ast.Locking(mode, tables, if_held or "wait", span=span)


@rule("offset: OFFSET expression [ROW | ROWS]")
def offset(span: Span, count: Expression) -> Limits:
    return {"offset": count}


@rule("limit: LIMIT (expression | ALL)")
def limit(span: Span, count: Expression | None) -> Limits:
    return {"limit": count or ast.Keyword(None, span=span)}


@rule("limit: LIMIT expression ',' expression")
def limit_with_comma(span: Span, offset: Expression, count: Expression) -> None:
    hint = "Use separate LIMIT and OFFSET clauses."
    raise SqlError(SqlState.SYNTAX_ERROR, "LIMIT #,# syntax is not supported", span, hint=hint)


@rule("limit: FETCH (FIRST | NEXT) [simple_expression] (ROW | ROWS) (ONLY | WITH @TIES)")
def fetch_first(span: Span, count: Expression | None, ties: Lexeme | None) -> Limits:
    return {"limit": count or ast.Number("1", span=span), "with_ties": bool(ties)}


# SELECT, VALUES and TABLE

CLAUSES = passing(
    "from: [FROM from_list]",
    "where: [WHERE expression]",
    "group_by: GROUP BY [ALL] group_item,...",
    "group_item: expression",
    "having: [HAVING expression]",
    "named_window: name AS window",
    "row: '(' expression,... ')'",
    "values_item: row",
    "column_list: '(' name,... ')'",
)


@rule("select_list: SELECT [ALL] [target,...]")
def select_list(span: Span, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, span=span)


@rule("select_list: SELECT DISTINCT [ON '(' expression,... ')'] target,...")
def distinct_select_list(span: Span, keys: Expressions, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, distinct=not keys, distinct_on=keys, span=span)


@rule("select_clauses: from where [group_by] having [WINDOW named_window,...]")
def select_clauses(
    span: Span,
    source: ast.FromItem | None,
    where: Expression | None,
    group_by: tuple[Expression | ast.Rollup, ...] | None,
    having: Expression | None,
    windows: tuple[tuple[ast.Name, ast.Window], ...],
) -> ast.Select:
    return ast.Select((), source, where, group_by or (), having, windows=windows, span=span)


@rule("group_by: GROUP BY @DISTINCT group_item,...")
def distinct_group_by(span: Span, word: Lexeme, items: tuple[Expression | ast.Rollup, ...]) -> object:
    """DISTINCT drops repeated grouping sets, and without ROLLUP there is only one."""
    if any(isinstance(item, ast.Rollup) for item in items):
        raise unsupported("GROUP BY DISTINCT with ROLLUP", word.span)
    return items


@rule("group_item: ROLLUP '(' expression,... ')'")
def rollup(span: Span, items: Expressions) -> ast.Rollup:
    return ast.Rollup(items, span=span)


@rule("simple_query: select_list select_clauses")
def select(span: Span, head: ast.Select, clauses: ast.Select) -> ast.Query:
    return whole_select(head, clauses, span)


def whole_select(head: ast.Select, clauses: ast.Select, span: Span) -> ast.Query:
    """A SELECT is parsed in two halves, since INTO may come between them."""
    body = evolve(clauses, targets=head.targets, distinct=head.distinct, distinct_on=head.distinct_on, span=span)
    return ast.Query(body, span=span)


@rule("target: expression [AS label | bare_label]")
def target(span: Span, expression: Expression, alias: ast.Name | None) -> ast.Target:
    return ast.Target(expression, alias.text if alias else None, span=span)


@rule("target: '*'")
def star(span: Span) -> ast.Target:
    return ast.Target(ast.Star(span=span), span=span)


@rule("simple_query: VALUES values_item,...")
def values(span: Span, rows: tuple[ast.Cells | ast.LiteralRows, ...]) -> ast.Query:
    return ast.Query(ast.Values(rows, span=span), span=span)


@rule("values_item: @LITERAL_ROWS")
def literal_rows(span: Span, token: Located[ast.LiteralRows]) -> ast.LiteralRows:
    return token.value


@rule("simple_query: TABLE relation")
def table_query(span: Span, table: ast.TableName) -> ast.Query:
    return select_from(ast.FromTable(table, span=table.span), (), span)


def select_from(source: ast.FromItem, columns: Names, span: Span) -> ast.Query:
    """`SELECT columns FROM source`, with a star if there are none."""
    wanted: list[Expression] = [ast.ColumnName(column.text, span=column.span) for column in columns]
    targets = tuple(ast.Target(each, span=each.span) for each in wanted or [ast.Star(span=span)])
    return ast.Query(ast.Select(targets, source, span=span), span=span)
