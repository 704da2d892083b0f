"""The way into the binder. The session calls `bind_statement` for each statement that has a plan."""

from minidb.kernel.binder.queries import bind_query
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.writes import bind_write
from minidb.kernel.parser import ast


def bind_statement(statement: ast.Statement, scope: Scope) -> Bound:
    """Return the logical plan of a query, or of an INSERT, UPDATE or DELETE."""
    if isinstance(statement, ast.Query):
        return bind_query(statement, scope)
    assert isinstance(statement, ast.Write)
    return bind_write(statement, scope)
