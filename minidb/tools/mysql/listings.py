"""SHOW and DESCRIBE. Each is a small table that is read off the catalog or the session."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

from attrs import frozen

from minidb.features.strings.like import like
from minidb.features.views.view import View
from minidb.kernel.catalog.objects import PUBLIC
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.database import Database
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.databases import MysqlNamespace
from minidb.tools.mysql.describing import Describer
from minidb.tools.mysql.dialect.nodes import Listing
from minidb.tools.mysql.variables import Variables

Message = tuple[str, int, str]
"""A level, a number and a text."""


@frozen
class Lister:
    database: Database
    names: MysqlNamespace
    variables: Variables
    messages: Sequence[Message]

    def run(self, listing: Listing) -> Result:
        headings, rows = self._table(listing)
        rows = list(rows)
        if listing.pattern is not None and rows:
            pattern = TEXT.column([listing.pattern.lower()]).repeat(len(rows))
            rows = list(compress(rows, like(TEXT.column([row[0].lower() for row in rows]), pattern).values))
        fields = tuple(Field(heading, INTEGER if heading == "Code" else TEXT) for heading in headings)
        batch = Columns([field.type.column([row[at] for row in rows]) for at, field in enumerate(fields)], len(rows))
        return Result("SHOW", None, fields, (part for part in batch.split()))

    def _table(self, listing: Listing) -> tuple[Sequence[str], Iterable[Sequence[Any]]]:
        match listing:
            case Listing("databases" | "schemas", None):
                return ["Database"], zip(sorted(self.database.catalogs))
            case Listing("tables", source):
                name = source.name if source else self.names.database
                return [f"Tables_in_{name}", "Table_type"][: 1 + listing.full], sorted(self._relations(name))
            case Listing("columns" | "fields", ast.TableName() as source, full=False):
                return ["Field", "Type", "Null", "Key", "Default", "Extra"], Describer.of(source, self.names).columns()
            case Listing("create table", ast.TableName() as source):
                return ["Table", "Create Table"], [(source.name, Describer.of(source, self.names).create_table())]
            case Listing("variables", None):
                return ["Variable_name", "Value"], map(self._variable_row, self.variables.names())
            case Listing("warnings" | "errors" as subject, None):
                rows_wanted = (row for row in self.messages if subject == "warnings" or row[0] == "Error")
                return ["Level", "Code", "Message"], rows_wanted
            case Listing(name, None) if name in self.variables.names():
                return [name], [self._variable_row(name)[1:]]
        raise unsupported(f"this form of SHOW {listing.subject.upper()}")

    def _relations(self, database: str) -> Iterator[tuple[str, str]]:
        catalog = self.names.reachable().get(database)
        if catalog is None:
            raise SqlError(SqlState.INVALID_CATALOG_NAME, f'database "{database}" does not exist')
        for item in catalog.objects.values():
            if isinstance(item, Table | View) and item.schema == PUBLIC:
                yield item.name, "VIEW" if isinstance(item, View) else "BASE TABLE"

    def _variable_row(self, name: str) -> tuple[str, str]:
        return name, self.variables.shown(name)
