"""Binding a query: a body, such as SELECT or VALUES, together with the clauses around it.

`bind_query` is the way into the binder for every query, whether it is a statement, a subquery or a view. It returns a
logical plan and the names of its columns. For a plain SELECT it does little more than call `bind_select`, which is
in select.py. Its other steps are for WITH, for system columns, and for bodies such as VALUES and UNION.
"""

from collections.abc import Callable, Sequence
from functools import partial, singledispatch

from attrs import evolve

from minidb.kernel.binder.coercion import unify
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Bound, Scope, retry_with_system_columns
from minidb.kernel.binder.select import bind_select
from minidb.kernel.binder.values import check_row_lengths
from minidb.kernel.parser import ast
from minidb.kernel.parser.literal_rows import each_row
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import derive

BindRest = Callable[[Scope], Bound]


def bind_query(query: ast.Query, scope: Scope) -> Bound:
    """A query starts with no columns of its own. It reaches those of an outer query through `scope.outer`."""
    scope = evolve(scope, sources=(), columns=(), bind_query=bind_query)
    return with_leading_clauses(query.clauses, partial(_bind_query, query), scope)


def _bind_query(query: ast.Query, scope: Scope) -> Bound:
    if isinstance(query.body, ast.Select):
        return retry_with_system_columns(partial(bind_select, query, query.body), scope)
    if query.order_by or query.limit or query.offset or not all(clause.is_leading for clause in query.clauses):
        # Only a SELECT has stages that sort and limit. So `VALUES ... ORDER BY 1` is bound as
        # `SELECT * FROM (VALUES ...) ORDER BY 1`.
        span = query.span
        source = ast.FromQuery(ast.Query(query.body, span=span), ast.Alias("*VALUES*", span=span), span=span)
        everything = ast.Select((ast.Target(ast.Star(span=span), span=span),), source, span=span)
        return bind_select(query, everything, scope)
    return bind_body(query.body, scope)


def with_leading_clauses(clauses: Sequence[ast.Clause], bind_rest: BindRest, scope: Scope) -> Bound:
    """Bind the clauses in front of a statement, such as WITH, and then the rest. Usually this is `bind_rest(scope)`."""
    for clause in reversed(clauses):
        if clause.is_leading:
            bind_rest = partial(bind_leading_clause, clause, bind_rest)
    return bind_rest(scope)


@singledispatch
def bind_leading_clause(clause: ast.Clause, bind_rest: BindRest, scope: Scope) -> Bound:
    """Extension point: binds a clause that is written in front of a statement, as WITH is.

    It may add names to the scope before it calls `bind_rest`, and nodes to the plan afterwards.
    """
    raise TypeError(f"nothing binds a {type(clause).__name__}")


@singledispatch
def bind_body(body: ast.QueryBody, scope: Scope) -> Bound:
    """Extension point: binds a kind of query other than SELECT, such as a UNION."""
    raise TypeError(f"nothing binds a {type(body).__name__}")


@bind_body.register
def _bind_values(values: ast.Values, scope: Scope) -> Bound:
    """The cells of each column are cast to one common type."""
    check_row_lengths(values)
    binder = ExpressionBinder(scope, "VALUES")
    variables, columns = [], []
    for number, nodes in enumerate(zip(*each_row(values), strict=True), 1):
        sql_type, cells = unify("VALUES", [binder.bind(node) for node in nodes])
        variables.append(logical.Variable(sql_type, f"column{number}", derive(cells).collation))
        columns.append(cells)
    plan = logical.Values(tuple(variables), tuple(zip(*columns, strict=True)))
    return Bound(plan, [variable.name for variable in variables])
