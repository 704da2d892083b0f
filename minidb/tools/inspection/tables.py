"""The tables that a session may read, with their columns, indexes and foreign keys."""

from attrs import frozen

from minidb.features.deparser.printer import quote_path, type_text
from minidb.features.foreign_keys.key import ForeignKey
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session


@frozen
class ColumnOutline:
    name: str
    type: str
    not_null: bool


@frozen
class IndexOutline:
    name: str
    sql_name: str
    columns: tuple[str, ...]
    is_unique: bool


@frozen
class Reference:
    """A foreign key."""

    name: str
    columns: tuple[str, ...]
    parent: str
    """The `sql_name` of the table that it refers to."""
    parent_columns: tuple[str, ...]


@frozen
class TableOutline:
    schema: str
    name: str
    sql_name: str
    """Its schema and name as a statement or another inspection takes them, with quotes where they are needed."""
    kind: str
    columns: tuple[ColumnOutline, ...]
    primary_key: tuple[str, ...]
    indexes: tuple[IndexOutline, ...]
    foreign_keys: tuple[Reference, ...]


@frozen
class Tables:
    tables: tuple[TableOutline, ...]


def inspect_tables(session: Session) -> Tables:
    names = session.names(as_query=False)
    return Tables(tuple(_outline(table, names) for table in names.tables() if may_read(table, names)))


def may_read(table: Table, names: Namespace) -> bool:
    try:
        Guard.installed.require(table, names, "SELECT")
    except SqlError:
        return False
    return True


def declared_type(column: TableColumn, names: Namespace) -> str:
    """Return the name of a column's type. For a domain that is its own name, and not its base type's."""
    return type_text(column.type, names) if column.type.catalog_oid else str(column.type)


def _outline(table: Table, names: Namespace) -> TableOutline:
    column_names = [column.name for column in table.columns]
    indexes = [
        IndexOutline(each.name, quote_path(table.schema, each.name), tuple(each.key_names(column_names)), each.unique)
        for each in table.indexes
    ]
    return TableOutline(
        schema=table.schema,
        name=table.name,
        sql_name=quote_path(table.schema, table.name),
        kind=table.kind,
        columns=tuple(ColumnOutline(each.name, declared_type(each, names), each.not_null) for each in table.columns),
        primary_key=tuple(table.primary_key.key_names(column_names)) if table.primary_key else (),
        indexes=tuple(indexes),
        foreign_keys=tuple(_reference(table, key, names) for key in table.constraints_of(ForeignKey)),
    )


def _reference(table: Table, key: ForeignKey, names: Namespace) -> Reference:
    parent = names.catalog_of(key.parent_oid).table(key.parent_oid)
    columns = tuple(table.columns[position].name for position in key.columns)
    parent_columns = tuple(parent.columns[position].name for position in key.parent_columns)
    return Reference(key.name, columns, quote_path(parent.schema, parent.name), parent_columns)
