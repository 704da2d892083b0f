"""A view: a query with a name, bound anew wherever it is used."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from attrs import frozen

from minidb.features.system_views.view import SystemView
from minidb.kernel.catalog.table import Table, TableColumn

if TYPE_CHECKING:
    from minidb.kernel.parser import ast


@frozen(eq=False)
class View:
    oid: int
    schema: str
    name: str
    columns: tuple[TableColumn, ...]
    query: ast.Query
    relations: Mapping[ast.TableName, Table | View | SystemView]
    """What each name in the query meant when the view was made. So renaming a table or adding a column to it
    changes nothing here."""
    read_columns: frozenset[tuple[int, int]]
    """The (oid, column number) of every column that it needs."""
    pinned: frozenset[int] = frozenset()
    """The oids of the sequences and collations that it names."""
    keyed_tables: frozenset[int] = frozenset()
    """The oids of those whose primary key lets it read a column that it does not group by."""
