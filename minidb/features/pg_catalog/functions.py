"""The functions that go with the system views. An oid that stands for nothing gives NULL."""

import re
from contextlib import suppress
from typing import Annotated

from minidb.features.arrays.spelled import Items
from minidb.features.arrays.types import TEXTS
from minidb.features.characters import VarcharType
from minidb.features.checks import Check
from minidb.features.comments import DATABASE, comment_text
from minidb.features.dates.intervals import ALL_FIELDS, INTERVAL
from minidb.features.deparser.definitions import constraint_definition, create_index_text, index_keys
from minidb.features.deparser.printer import quote_path, type_name, type_text
from minidb.features.domains.domain import Domain
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.deparse import (
    default_text,
    expression_text,
    key_texts,
    keys_and_predicate,
    view_query_text,
)
from minidb.features.pg_catalog.inventory import collation_oid, inventory
from minidb.features.pg_catalog.references import RelationName, is_visible
from minidb.features.pg_catalog.server import ENCODING_NUMBERS
from minidb.features.roles.views import role_name
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.features.session_functions.names import named_by
from minidb.features.system_types.types import LETTER, NAMES, Name, Oid
from minidb.features.user_types.objects import type_with
from minidb.kernel.catalog.namespace import PG_TEMP
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import SqlType

# Names


@scalar_function
def pg_table_is_visible(oid: Oid, *, session: Access) -> bool | None:
    relation = inventory(session).relations.get(oid)
    return is_visible(relation, session) if relation else None


@scalar_function
def pg_type_is_visible(oid: Oid, *, session: Access) -> bool | None:
    sql_type = type_with(oid, session.names)
    return type_name(sql_type, session.names).schema is None if sql_type else None


@scalar_function
def pg_collation_is_visible(oid: Oid, *, session: Access) -> bool | None:
    return True if oid in map(collation_oid, inventory(session).collations) else None


@scalar_function
def current_schemas(with_implicit: bool, *, session: Access) -> Annotated[Items, NAMES]:
    names = session.names
    path = names.whole_path if with_implicit else names.search_path
    path = (PG_TEMP, *path) if with_implicit and PG_TEMP not in path else path
    path = tuple(names.temporary_schema if name == PG_TEMP else name for name in path)
    return tuple(name for name in dict.fromkeys(path) if name in inventory(session).schemas)


@scalar_function
def pg_get_userbyid(oid: Oid, *, session: Access) -> Name:
    return role_name(oid, session)


@scalar_function
def pg_encoding_to_char(number: Integer) -> Name:
    return next((name for name, own in ENCODING_NUMBERS.items() if own == number), "")


@scalar_function
def quote_ident(name: str) -> str:
    return quote_identifier(name)


@scalar_function
def format_type(oid: Oid | None, typmod: Integer | None, *, session: Access) -> str | None:
    sql_type = type_with(oid, session.names) if oid else None
    if sql_type is None:
        return {None: None, 0: "-"}.get(oid, "???")
    if sql_type.catalog_oid or (typmod is not None and typmod < 0):
        return type_text(sql_type, session.names)
    return sql_type.name if typmod is None else _modified_name(sql_type, typmod)


def _modified_name(sql_type: SqlType, typmod: int) -> str:
    """
    >>> _modified_name(NUMERIC, 655366)
    'numeric(10,2)'
    """
    if sql_type.element:
        return f"{_modified_name(sql_type.element, typmod)}[]"
    if sql_type == NUMERIC:
        precision, scale = divmod(typmod - 4, 2**16)
        return f"numeric({precision},{(scale ^ 1024) - 1024})"  # the scale has 11 bits, and a sign
    if sql_type == INTERVAL:
        fields, precision = divmod(typmod, 2**16)
        if fields != ALL_FIELDS:
            return str(INTERVAL.modified((precision, fields)))
        return "interval" if precision == 0xFFFF else f"interval({precision})"
    with suppress(SqlError):  # most types take no modifier
        return str(sql_type.modified((typmod - 4 if isinstance(sql_type, VarcharType) else typmod,)))
    return sql_type.name


# Definitions


@scalar_function
def pg_get_expr(tree: str, oid: Oid, pretty: bool = False, *, session: Access) -> str | None:
    """PostgreSQL's views hold whole trees. Here they only say which tree is meant, as in `predicate 16400`."""
    kind, _, number = tree.partition(" ")
    held, names = inventory(session), session.names
    own = int(number) if re.fullmatch("[0-9]{1,10}", number) else 0
    if kind == "domain" and isinstance(domain := held.items.get(own), Domain):
        return default_text(domain, domain.value, names, pretty)
    if kind == "default" and (table := held.relations.get(oid)):
        columns = [column for column in table.columns if column.number == own]
        return default_text(table.item, columns[0], names, pretty) if columns else None
    if not (index := held.relations.get(own)):
        return None
    computed = [key for key in index.key_trees if not isinstance(key, ast.ColumnName)]
    trees = filter(None, [index.predicate] if kind == "predicate" else computed)
    return ", ".join(expression_text(index.item, each, names, pretty) for each in trees)


@scalar_function
def pg_get_constraintdef(oid: Oid, pretty: bool = False, *, session: Access) -> str | None:
    if not (constraint := inventory(session).constraints.get(oid)):
        return None
    if isinstance(constraint.rule, Check):
        return f"CHECK ({expression_text(constraint.owner, constraint.rule.source, session.names, pretty)})"
    assert isinstance(constraint.owner, Table)
    return constraint_definition(constraint.rule, constraint.owner, session.names, pretty)


@scalar_function_named("pg_get_indexdef")
def index_text(oid: Oid, column: Integer = 0, pretty: bool = False, *, session: Access) -> str | None:
    """The whole CREATE INDEX, or with a number, only that column."""
    relation = inventory(session).relations.get(oid)
    if not (relation and (index := relation.index) and isinstance(table := relation.item, Table)):
        return None
    if column:
        return dict(enumerate(key_texts(relation, session.names, pretty), 1)).get(column, "")
    is_bare = pretty and is_visible(inventory(session).relations[table.oid], session)
    owner = quote_path(None if is_bare else table.schema, table.name)
    if index.is_plain:
        return create_index_text(index, owner, index_keys(table, index, session.names))
    return create_index_text(index, owner, keys_and_predicate(relation, session.names, pretty))


@scalar_function_named("pg_get_viewdef")
def view_text(oid: Oid, pretty: bool = False, *, session: Access) -> str | None:
    relation = inventory(session).relations.get(oid)
    return f" {view_query_text(relation.view, session.names)};" if relation and relation.view else None


@scalar_function_named("pg_get_viewdef")
def named_view_text(name: str, pretty: bool = False, *, session: Access) -> str | None:
    return view_text(named_by(name, session.names).oid, session=session)


# Comments


@scalar_function
def shobj_description(oid: Oid, view: Name, *, session: Access) -> str | None:
    catalogs = {each.oid: each.at() for each in list(session.state.database.catalogs.values())}
    return comment_text(DATABASE, catalogs[oid]) if view == "pg_database" and oid in catalogs else None


# Privileges

_ALL_PRIVILEGES = {"r": "arwdDxt", "s": "rwU", "n": "UC", "d": "CTc", "f": "X", "L": "rw"} | dict.fromkeys("TlFS", "U")
_PUBLIC_PRIVILEGES = {"d": "Tc", "f": "X", "T": "U", "l": "U"}


@scalar_function
def acldefault(kind: Annotated[str, LETTER], owner: Oid, *, session: Access) -> Annotated[Items, TEXTS]:
    """The privileges that a new object of a kind has. pg_dump prints only the differences from these."""
    if kind != "c" and kind not in _ALL_PRIVILEGES:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"unrecognized object type abbreviation: {kind}")
    name = role_name(owner, session)
    name = name if re.fullmatch(r"\w+", name, re.ASCII) else '"' + name.replace('"', '""') + '"'
    grants = ("", _PUBLIC_PRIVILEGES.get(kind)), (name, _ALL_PRIVILEGES.get(kind))
    return tuple(f"{grantee}={letters}/{name}" for grantee, letters in grants if letters)


# Sizes


def _indexes_size(table: Table) -> int:
    return sum(index.size for index in table.indexes)


@scalar_function_named("pg_relation_size", "pg_table_size")
def relation_size(name: RelationName, *, session: Access) -> int | None:
    relation = inventory(session).relations.get(name.oid)
    if relation is None:
        return None
    if relation.index:
        return relation.index.size
    return relation.table.heap.allocated if relation.table else 0


@scalar_function
def pg_indexes_size(name: RelationName, *, session: Access) -> int | None:
    relation = inventory(session).relations.get(name.oid)
    if relation is None:
        return None
    return _indexes_size(relation.table) if relation.table else 0


@scalar_function
def pg_total_relation_size(name: RelationName, *, session: Access) -> int | None:
    relation = inventory(session).relations.get(name.oid)
    if relation is None:
        return None
    if relation.table:
        return relation.table.heap.allocated + _indexes_size(relation.table)
    return relation.index.size if relation.index else 0


@scalar_function
def pg_database_size(name: Name, *, session: Access) -> int:
    tables = session.state.database.versions_of(name).at().every(Table)
    return sum(table.heap.allocated + _indexes_size(table) for table in tables)


@scalar_function
def pg_size_pretty(size: int) -> str:
    """
    >>> [pg_size_pretty(size) for size in (10_239, 10_240, 15_000_000)]
    ['10239 bytes', '10 kB', '14 MB']
    """
    if abs(size) < 10_240:
        return f"{size} bytes"
    halves, units = abs(size) >> 9, ["kB", "MB", "GB", "TB", "PB"]
    while halves >= 20_479 and len(units) > 1:
        halves, units = halves >> 10, units[1:]
    return f"{'-' * (size < 0)}{(halves + 1) // 2} {units[0]}"
