"""The grammar of queries: SELECT and VALUES, followed by ORDER BY and LIMIT.

    query            any query, with or without parentheses
    simple_query     SELECT ... FROM ... WHERE ... GROUP BY ... HAVING ..., or VALUES ...
    query_term       a simple query, or any query in parentheses
    ending           ORDER BY ... LIMIT ... OFFSET ..., which may follow a query term

In `((SELECT 1))` the outer parentheses could belong to the query or to an expression around it, and the parser
cannot see far enough to know. So `parenthesised_query` takes every pair that it can.

No rule here makes a `select_clause`. That symbol is for features: a clause such as WINDOW, which comes after HAVING.
"""

from typing import TypeVar

from attrs import evolve, frozen

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.calls import Expressions, Ordering
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

QUERIES = passing(
    "query: (bare_query | parenthesised_query)",
    "parenthesised_query: '(' (bare_query | parenthesised_query) ')'",
    "bare_query: simple_query",
    "query_term: (simple_query | parenthesised_query)",
    "order_by: ORDER BY order_item,...",
    "ending: limits",
    "limits: range",
)


# ORDER BY, LIMIT and OFFSET


@frozen
class Ending:
    """Some of the clauses that may end a query. The fields are those of `ast.Query`."""

    order_by: Ordering = ()
    limit: Expression | None = None
    offset: Expression | None = None
    clauses: tuple[ast.Clause, ...] = ()


Ended = TypeVar("Ended", ast.Query, Ending)


def with_ending(first: Ended, second: Ending | None) -> Ended:
    """Add the clauses of `second`. They count as if they stood inside a query's parentheses, so none may repeat."""
    if second is None:
        return first
    if first.order_by and second.order_by:
        raise repeated_clause("ORDER BY", second.order_by[0])
    if first.limit and second.limit:
        raise repeated_clause("LIMIT", second.limit)
    if first.offset and second.offset:
        raise repeated_clause("OFFSET", second.offset)
    return evolve(
        first,
        order_by=first.order_by or second.order_by,
        limit=first.limit or second.limit,
        offset=first.offset or second.offset,
        clauses=first.clauses + second.clauses,
    )


def repeated_clause(name: str, place: ast.Node) -> SqlError:
    return SqlError(SqlState.SYNTAX_ERROR, f"multiple {name} clauses not allowed", place.span)


@rule("bare_query: query_term ending")
def ended_query(span: Span, query: ast.Query, ending: Ending) -> ast.Query:
    return evolve(with_ending(query, ending), span=span)


@rule("ending: order_by [limits]")
def ordering(span: Span, order_by: Ordering, limits: Ending | None) -> Ending:
    return with_ending(Ending(order_by), limits)


@rule("order_item: expression [ASC | @DESC] [NULLS @(FIRST | LAST)]")
def order_item(span: Span, key: Expression, descending: Lexeme | None, nulls: Lexeme | None) -> ast.OrderItem:
    return ast.OrderItem(key, bool(descending), nulls.value == "first" if nulls else None, span=span)


@rule("range: (limit [offset] | offset [limit])")
def limit_and_offset(span: Span, first: Ending, second: Ending | None) -> Ending:
    return with_ending(first, second)


@rule("limit: LIMIT (expression | ALL)")
def limit(span: Span, count: Expression | None) -> Ending:
    """LIMIT ALL means the same as LIMIT NULL, which is no limit."""
    return Ending(limit=count or ast.Keyword(None, span=span))


@rule("offset: OFFSET expression [ROW | ROWS]")
def offset(span: Span, count: Expression) -> Ending:
    return Ending(offset=count)


# SELECT

CLAUSES = passing(
    "from: [FROM from_list]",
    "where: [WHERE expression]",
    "group_by: GROUP BY [ALL] group_item,...",
    "group_item: expression",
    "having: [HAVING expression]",
)


@rule("simple_query: select_list select_clauses")
def select(span: Span, head: ast.Select, rest: ast.Select) -> ast.Query:
    return whole_select(head, rest, span)


def whole_select(head: ast.Select, rest: ast.Select, span: Span) -> ast.Query:
    """A SELECT is parsed in two halves, since INTO may come between them."""
    body = evolve(rest, targets=head.targets, distinct=head.distinct, clauses=head.clauses + rest.clauses, span=span)
    return ast.Query(body, span=span)


@rule("select_list: SELECT [ALL] [target,...]")
def select_list(span: Span, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, span=span)


@rule("select_list: SELECT DISTINCT target,...")
def distinct_select_list(span: Span, targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, distinct=True, span=span)


@rule("select_clauses: from where [group_by] having [select_clause...]")
def select_clauses(
    span: Span,
    source: ast.FromItem | None,
    where: Expression | None,
    group_by: Expressions | None,
    having: Expression | None,
    clauses: tuple[ast.Clause, ...],
) -> ast.Select:
    for clause in clauses:
        if ast.find_clause(clauses, type(clause)) is not clause:
            raise SqlError(SqlState.SYNTAX_ERROR, "a SELECT can have this clause only once", clause.span)
    return ast.Select((), source, where, group_by or (), having, clauses=clauses, span=span)


@rule("target: expression [AS label | bare_label]")
def target(span: Span, expression: Expression, alias: ast.Name | None) -> ast.Target:
    return ast.Target(expression, alias.text if alias else None, span=span)


@rule("target: '*'")
def star(span: Span) -> ast.Target:
    return ast.Target(ast.Star(span=span), span=span)


# VALUES

LISTS = passing("row: '(' expression,... ')'", "values_item: row", "column_list: '(' name,... ')'")


@rule("simple_query: VALUES values_item,...")
def values(span: Span, rows: tuple[ast.Cells | ast.LiteralRows, ...]) -> ast.Query:
    return ast.Query(ast.Values(rows, span=span), span=span)


@rule("values_item: @LITERAL_ROWS")
def literal_rows(span: Span, token: Located[ast.LiteralRows]) -> ast.LiteralRows:
    return token.value
