"""Collations and character sets in a dump. This is where minidb can say more than PostgreSQL accepts."""

from collections.abc import Iterator

from minidb.features.checks.check import Check
from minidb.features.defaults.default import default_tree
from minidb.features.deparser.definitions import collate_clause
from minidb.features.deparser.printer import quote_literal
from minidb.features.deparser.stored import ObjectReference
from minidb.features.encodings.character_sets import mysql_name
from minidb.features.locales.providers import system_locale
from minidb.features.mysql_collations.collators import BINARY, LATIN1_BINARY
from minidb.features.mysql_collations.names import MYSQL_LOCALES
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Table
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.types.collation import C_UTF8_NAMES, Collation, find_collation
from minidb.kernel.types.encodings import UTF8, Encoding


def column_clauses(collation: Collation, default: Collation, names: Namespace, for_postgres: bool) -> str:
    """What a column must say in a database with that `default`. PostgreSQL's columns have no encodings."""
    if collation.encoding is None:
        return ""
    is_said = collation != default
    implied = (is_said and _implied_encoding(collation)) or default.encoding
    encoding = "" if for_postgres or collation.encoding == implied else f" {_encoding_clause(collation.encoding)}"
    return encoding + collate_clause(collation, names) * is_said


def collation_definition(collation: Collation) -> str:
    """What follows `CREATE COLLATION name`."""
    if collation.is_c_utf8:
        return "(provider = libc, locale = 'C.UTF-8')"
    if collation.locale in (None, BINARY, LATIN1_BINARY):
        return 'FROM pg_catalog."C"'
    last = "" if collation.is_deterministic else ", deterministic = false"
    return f"(provider = icu, locale = {quote_literal(str(collation.locale))}{last})"


def database_options(catalog: Catalog, for_postgres: bool) -> str:
    """PostgreSQL gets UTF8 unless it has the one encoding that all the text is in, and no locale needs UTF8."""
    default = catalog.collation
    encoding = default.encoding or UTF8
    used = {column.collation.encoding for table in catalog.every(Table) for column in table.columns} - {None}
    needs_utf8 = default.is_c_utf8 or not C_UTF8_NAMES.isdisjoint(_built_in_names(catalog))
    if for_postgres and (mysql_name(encoding) or needs_utf8 or used - {encoding}):
        encoding = UTF8
    start = f"TEMPLATE template0 {_encoding_clause(encoding)}"
    if default.name in MYSQL_LOCALES and not for_postgres:
        return f"{start} COLLATE {default.name}"
    provider = f"icu ICU_LOCALE {quote_literal(default.locale)}" if default.locale else "libc"
    return f"{start} LOCALE_PROVIDER {provider} LOCALE {quote_literal(system_locale(default))}"


def mysql_collations(catalog: Catalog) -> list[Collation]:
    """Those that a catalog names, and that PostgreSQL must therefore be taught."""
    return [find_collation(name) for name in sorted(set(_built_in_names(catalog)) & MYSQL_LOCALES.keys())]


def _built_in_names(catalog: Catalog) -> Iterator[str]:
    trees: list[ast.Node | None] = []
    for item in catalog.objects.values():
        if isinstance(item, Table):
            keys = [key.collation for index in item.indexes for key in index.keys]
            yield from (each.name for each in [*(column.collation for column in item.columns), *keys] if not each.oid)
            trees += [default_tree(column) for column in item.columns]
            trees += [check.source for check in item.constraints_of(Check)]
        elif isinstance(item, View):
            trees.append(item.query)
    nodes = (node for tree in trees if tree for node, _ in nodes_in(tree))
    yield from (
        node.text for node in nodes if isinstance(node, ast.CollationName) and not isinstance(node, ObjectReference)
    )


def _implied_encoding(collation: Collation) -> Encoding | None:
    return None if collation.oid else find_collation(collation.name).encoding


def _encoding_clause(encoding: Encoding) -> str:
    is_portable = encoding == UTF8 or not mysql_name(encoding)
    return f"ENCODING {quote_literal(encoding.name)}" if is_portable else f"CHARACTER SET {mysql_name(encoding)}"
