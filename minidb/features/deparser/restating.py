"""How a feature's syntax is restated when the tables that a stored query reads have changed.

`views/definition.py` does the restating. The extension points are here, so that a feature need not import views.
"""

from collections.abc import Iterable
from functools import singledispatch
from typing import Protocol

from minidb.kernel.parser import ast


class QueryHistory(Protocol):
    """What the names of a stored query meant when it was stored."""

    def new_labels(self, source: ast.FromItem | None) -> dict[str, str]:
        """What each table of a FROM is now called, by its old name. Tables that had an alias are left out."""

    def matched_columns(self, join: ast.Join) -> Iterable[str]:
        """The names of the columns that a NATURAL join matched."""


@singledispatch
def restate_clause(clause: ast.Clause, query: ast.Query, history: QueryHistory) -> ast.Clause:
    """Extension point: restates a feature's clause, if it names tables or has parts that the binder may skip."""
    return clause


@singledispatch
def restate_join(node: ast.Join, history: QueryHistory) -> ast.Join:
    """Extension point: restates a feature's kind of join, if its meaning depends on which columns the tables have."""
    return node
