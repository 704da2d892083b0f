"""The grammar of a script, and of the statements that have a plan: queries, INSERT, UPDATE and DELETE.

A query is a SELECT with its FROM, or VALUES. Either may be followed by ORDER BY and LIMIT.

    query            any query, with or without parentheses
    simple_query     SELECT ... FROM ... WHERE ... GROUP BY ... HAVING ..., or VALUES ...
    query_term       a simple query, or any query in parentheses
    ending           ORDER BY ... LIMIT ... OFFSET ..., which may follow a query term

In `((SELECT 1))` the outer parentheses could belong to the query or to an expression around it, and the parser
cannot see far enough to know. So `parenthesised_query` takes every pair that it can.

No rule here makes the symbols `select_clause`, `overriding`, `on_conflict` and `returning`. They leave room for
features. For example, WINDOW is a `select_clause`, which comes after HAVING.
"""

from functools import reduce
from typing import TypeVar

from attrs import evolve, frozen

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.expressions import Expressions, Ordering
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Located, building, passing, rule
from minidb.kernel.records import Record

# A script is any number of statements, with semicolons between them.


@rule("script: [statement]")
def first_statement(span: Span, statement: ast.Statement | None) -> list[ast.Statement]:
    return [statement] if statement else []


@rule("script: script ';' [statement]")
def next_statement(span: Span, script: list[ast.Statement], statement: ast.Statement | None) -> list[ast.Statement]:
    if statement:
        script.append(statement)
    return script


STATEMENTS = passing("statement: plannable", "plannable: (query | change)", "change: (insert | update | delete)")
QUERIES = passing(
    "query: (bare_query | parenthesised_query)",
    "parenthesised_query: '(' (bare_query | parenthesised_query) ')'",
    "bare_query: simple_query",
    "query_term: (simple_query | parenthesised_query)",
    "order_by: ORDER BY order_item,...",
    "ending: limits",
    "limits: range",
)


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


# FROM
#
# A whole FROM clause becomes one tree, in which a comma is a join that has no condition:
#
#     FROM a, b LEFT JOIN c ON x        Join("inner", a, Join("left", b, c, on=x))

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


FROM_TABLE = building(ast.FromTable, "from_item: relation [alias]")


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


# VALUES

LISTS = passing("row: '(' expression,... ')'", "values_item: row", "column_list: '(' name,... ')'")


@rule("simple_query: VALUES values_item,...")
def values(span: Span, rows: tuple[ast.Cells | ast.LiteralRows, ...]) -> ast.Query:
    return ast.Query(ast.Values(rows, span=span), span=span)


@rule("values_item: @LITERAL_ROWS")
def literal_rows(span: Span, token: Located[ast.LiteralRows]) -> ast.LiteralRows:
    return token.value


# ORDER BY, LIMIT and OFFSET


@frozen(eq=False)
class Ending(Record):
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


# INSERT, UPDATE and DELETE

Assignments = tuple[ast.Assignment, ...]
InsertSource = tuple[Names, ast.Clause | None, ast.Query]

INSERT_SOURCE = passing("insert_source: ['(' name,... ')'] [overriding] query")


@rule("insert_table: table_name [AS name]", "changed_table: relation [[AS] name] %prec SIGN")
def changed_table(span: Span, table: ast.TableName, alias: ast.Name | None) -> ast.FromTable:
    return ast.FromTable(table, ast.Alias(alias.text, span=alias.span) if alias else None, span=span)


@rule("insert: INSERT INTO insert_table insert_source [on_conflict] [returning]")
def insert(span: Span, table: ast.FromTable, source: InsertSource, *clauses: ast.Clause | None) -> ast.Insert:
    columns, overriding, query = source
    return ast.Insert(table, columns, query, clauses=tuple(filter(None, [overriding, *clauses])), span=span)


UPDATE = building(ast.Update, "update: UPDATE changed_table assignments from where last_clauses")
DELETE = building(ast.Delete, "delete: DELETE FROM changed_table [USING from_list] where last_clauses")


@rule("last_clauses: [returning]")
def last_clauses(span: Span, returning: ast.Clause | None) -> tuple[ast.Clause, ...]:
    return (returning,) if returning else ()


@rule("assignments: SET assignment,...")
def assignments(span: Span, groups: tuple[Assignments, ...]) -> Assignments:
    """Each item gives a tuple, because a feature's item may set several columns."""
    return tuple(each for group in groups for each in group)


@rule("assignment: path '=' expression")
def assignment(span: Span, path: Names, value: ast.Expression) -> Assignments:
    if len(path) > 1:
        hint = "A column after SET takes no table name in front."
        raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{path[0].text}" does not exist', path[0].span, hint=hint)
    return (ast.Assignment(path[0], value, span=span),)
