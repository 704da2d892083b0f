"""The collation and encoding of a database in a dump, and the collations that PostgreSQL must be taught."""

from collections.abc import Iterator

from minidb.features.checks import Check
from minidb.features.defaults import default_tree
from minidb.features.deparser.collations import encoding_clause
from minidb.features.deparser.printer import quote_literal
from minidb.features.deparser.stored import ObjectReference
from minidb.features.encodings import mysql_name
from minidb.features.locales.options import system_locale
from minidb.features.mysql_collations import MYSQL_LOCALES
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.table import Table
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.types.collation import C_UTF8_NAMES, Collation, find_collation
from minidb.kernel.types.encodings import UTF8


def database_options(catalog: Catalog, for_postgres: bool) -> str:
    """PostgreSQL gets UTF8 unless it has the one encoding that all the text is in, and no locale needs UTF8."""
    default = catalog.collation
    encoding = default.encoding or UTF8
    used = {column.collation.encoding for table in catalog.every(Table) for column in table.columns} - {None}
    needs_utf8 = default.is_c_utf8 or not C_UTF8_NAMES.isdisjoint(_built_in_names(catalog))
    if for_postgres and (mysql_name(encoding) or needs_utf8 or used - {encoding}):
        encoding = UTF8
    start = f"TEMPLATE template0 {encoding_clause(encoding)}"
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
