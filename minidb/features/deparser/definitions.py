"""Indexes, constraints and names, as SQL text that minidb and PostgreSQL both accept.

A name gets its schema only if the search path of `names` would not find it. So with an empty path, every name does.
"""

from collections.abc import Iterable
from functools import singledispatch

from attrs import evolve

from minidb.features.deparser.printer import quote_names, quote_path
from minidb.features.mysql_collations import MYSQL_LOCALES
from minidb.kernel.binder.expressions import named_collation
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Constraint, Table, TableColumn
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.types.collation import DEFAULT, Collation


class ExactNames(Namespace):
    """For text that only minidb will read. A collation then keeps its name, even if PostgreSQL may not know it."""


def name_of(subject: CatalogObject, names: Namespace) -> str:
    return quote_path(needed_schema(subject, names), subject.name)


def needed_schema(subject: CatalogObject, names: Namespace) -> str | None:
    """Return the schema of a relation, unless the search path leads to it."""
    found = names.find(subject.name)
    return None if found and found.oid == subject.oid else subject.schema


def column_list(table: Table, positions: Iterable[int]) -> str:
    return quote_names(table.columns[position].name for position in positions)


@singledispatch
def constraint_definition(constraint: Index | Constraint, table: Table, names: Namespace, pretty: bool) -> str:
    """Extension point: return the text that follows `CONSTRAINT name`. This default prints a key."""
    if not isinstance(constraint, Index):
        raise TypeError(f"nothing prints a {type(constraint).__name__}")
    return str(constraint.constraint).upper() + column_list(table, (key.position for key in constraint.keys))


def index_definition(table: Table, index: Index, names: Namespace, storage: str = "") -> str:
    return create_index_text(index, quote_path(table.schema, table.name), key_list(index, table, names, storage))


def create_index_text(index: Index, table: str, keys: str) -> str:
    start = f"CREATE {'UNIQUE ' * index.unique}INDEX {quote_identifier(index.name)}"
    return f"{start} ON {table} USING {quote_identifier(index.kind)} {keys}"


def index_keys(table: Table, index: Index, names: Namespace | None = None) -> str:
    """Without `names`, each collation is just as it was written."""
    return key_list(index, table, names, "")


@singledispatch
def key_list(index: Index, table: Table, names: Namespace | None, storage: str) -> str:
    """Extension point: return the end of CREATE INDEX, from the parenthesis on. `storage` is its WITH (...)."""

    def key_text(column: TableColumn, collation: Collation) -> str:
        said = DEFAULT if collation.is_default else collation
        clause = collate_clause(said, names) if names else f" COLLATE {quote_identifier(said.name)}"
        return quote_identifier(column.name) + clause * (collation != column.collation)

    keys = [key_text(table.columns[position], collation) for position, collation in index.keys]
    return f"({', '.join(keys)}){storage}"


def collation_name(collation: Collation, names: Namespace) -> ast.CollationName:
    """PostgreSQL has a name such as `sv_SE` only if its system has that locale. It always has ICU's."""
    name = ast.CollationName(collation.name, span=NOWHERE)
    if collation.oid:
        schema = names.by_oid(collation.oid).schema
        is_found = schema in names.search_path and named_collation(name, names) == collation
        return evolve(name, schema=None if is_found else schema)
    if collation.name in MYSQL_LOCALES or collation.own_key or isinstance(names, ExactNames):
        return name
    if collation.is_c_utf8:
        return evolve(name, text="C.utf8")
    return evolve(name, text=f"{collation.locale}-x-icu" if collation.locale else collation.name)


def collate_clause(collation: Collation, names: Namespace) -> str:
    name = collation_name(collation, names)
    return f" COLLATE {quote_path(name.schema, name.text)}"
