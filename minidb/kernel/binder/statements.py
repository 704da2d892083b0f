"""The way into the binder. `bind_statement` binds every statement that has a plan, and every subquery and view.

It passes the statement on to the file for its kind:

    SELECT                     select.py
    VALUES                     values.py
    INSERT, UPDATE, DELETE     writes.py

On the way it does two things that all kinds share, and that most statements do not need. It binds a clause such as
WITH, which stands in front of the statement. And it starts again if the statement names a system column.
"""

from collections.abc import Callable
from functools import partial, singledispatch

from attrs import evolve

from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Bound, Scope, SystemColumnError
from minidb.kernel.binder.select import bind_select
from minidb.kernel.binder.values import bind_values
from minidb.kernel.binder.writes import bind_write
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast

BindRest = Callable[[Scope], Bound]
"""Binds what follows a leading clause, in the scope that it is given."""


def bind_statement(statement: ast.Statement, scope: Scope) -> Bound:
    """Return the logical plan of a query or a write, and the names of its columns."""
    assert isinstance(statement, ast.Plannable)
    # A statement starts with no columns of its own. A subquery reaches those around it through `scope.outer`.
    scope = evolve(scope, sources=(), columns=(), bind_query=_bind_inner)
    for clause in statement.clauses:
        if clause.is_leading:  # the grammar allows at most one
            return bind_leading_clause(clause, partial(_bind_with_retry, statement), scope)
    return _bind_with_retry(statement, scope)


def _bind_inner(query: ast.Query, scope: Scope) -> Bound:
    if ast.is_write(query):
        message = "WITH clause containing a data-modifying statement must be at the top level"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, query.span)
    return bind_statement(query, scope)


def _bind_with_retry(statement: ast.Plannable, scope: Scope) -> Bound:
    """Few statements read a system column, such as xmin, and a scan is faster without them.

    So the first attempt leaves them out, and only a statement that names one is bound a second time.
    """
    try:
        bound = _bind(statement, scope)
    except SystemColumnError:
        if scope.has_system_columns:
            raise
        bound = _bind(statement, evolve(scope, has_system_columns=True))
    if scope.names.role:
        Guard.installed.check_bound(statement, bound, scope.names)
    return bound


def _bind(statement: ast.Plannable, scope: Scope) -> Bound:
    match statement:
        case ast.Insert() | ast.Update() | ast.Delete():
            return bind_write(statement, scope)
        case ast.Query(body=ast.Select() as select):
            return bind_select(statement, select, scope)
        case ast.Query(order_by=(), limit=None, offset=None) if all(each.is_leading for each in statement.clauses):
            return bind_body(statement.body, scope)
    # Only a SELECT can sort and limit. So `VALUES ... ORDER BY 1` is bound as `SELECT * FROM (VALUES ...) ORDER BY 1`.
    span = statement.span
    source = ast.FromQuery(ast.Query(statement.body, span=span), ast.Alias("*VALUES*", span=span), span=span)
    everything = ast.Select((ast.Target(ast.Star(span=span), span=span),), source, span=span)
    return bind_select(statement, everything, scope)


@singledispatch
def bind_body(body: ast.QueryBody, scope: Scope) -> Bound:
    """Extension point: binds a kind of query other than SELECT, such as a UNION. The kernel has only VALUES."""
    assert isinstance(body, ast.Values), f"nothing binds a {type(body).__name__}"
    return bind_values(body, scope)


@singledispatch
def bind_leading_clause(clause: ast.Clause, bind_rest: BindRest, scope: Scope) -> Bound:
    """Extension point: binds a clause that is written in front of a statement, as WITH is.

    It may add names to the scope before it calls `bind_rest`, and nodes to the plan afterwards.
    """
    raise TypeError(f"nothing binds a {type(clause).__name__}")
