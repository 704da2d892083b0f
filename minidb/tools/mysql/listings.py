"""SHOW and DESCRIBE. Each is a small table that is read off the catalog or the session."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

from attrs import frozen

from minidb.features.defaults import default_definition, default_tree
from minidb.features.deparser.printer import quote_literal
from minidb.features.strings.like import like
from minidb.features.views.view import View
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import PUBLIC
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.session.database import Database
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.column_types import type_text
from minidb.tools.mysql.databases import MysqlNamespace
from minidb.tools.mysql.dialect.nodes import Listing
from minidb.tools.mysql.labels import column_spellings
from minidb.tools.mysql.storing import is_auto_increment
from minidb.tools.mysql.translation.declared import declared_column
from minidb.tools.mysql.variables import Variables

Message = tuple[str, int, str]
"""A level, a number and a text."""

_TIME_NAMES = {"timestamp": "datetime", "timestamptz": "timestamp"}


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
                names = self.names.named(source.schema)
                relation = names.relation(source.name, source.schema)
                spelled = column_spellings(source, names)
                rows = ((name, *_column_row(relation, at, names)) for at, name in enumerate(spelled))
                return ["Field", "Type", "Null", "Key", "Default", "Extra"], rows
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


def _column_row(relation: Relation, position: int, names: Namespace) -> tuple[str | None, ...]:
    column = relation.columns[position]
    default, extra = (None, "auto_increment") if is_auto_increment(column) else (_default(column, names), "")
    key = _key(relation, position) if isinstance(relation, Table) else ""
    return _type_name(relation, position), "NO" if column.not_null else "YES", key, default, extra


def _default(column: TableColumn, names: Namespace) -> str | None:
    match default_tree(column):
        case ast.Cast(ast.String(value)):
            return value
        case ast.Keyword(None):
            return None
    return default_definition(column, names)


def _key(table: Table, position: int) -> str:
    if table.primary_key and any(key.position == position for key in table.primary_key.keys):
        return "PRI"
    if table.unique_indexes([position]):
        return "UNI"
    return "MUL" if any(index.keys[0].position == position for index in table.indexes) else ""


def _type_name(relation: Relation, position: int) -> str:
    declared, stored = declared_column(relation, position), relation.columns[position].type
    if declared.members:
        return f"enum({','.join(map(quote_literal, declared.members))})"
    return declared.type or type_text(_TIME_NAMES.get(stored.short_name, stored.short_name), stored.modifiers)
