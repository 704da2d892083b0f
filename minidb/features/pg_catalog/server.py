"""The views of pg_catalog that describe the server: its databases, access methods, collations and settings."""

from collections.abc import Iterator

from minidb.features.arrays.types import TEXTS
from minidb.features.comments import DATABASE
from minidb.features.expression_indexes.ddl import OPERATOR_CLASSES
from minidb.features.locales.options import system_locale
from minidb.features.pg_catalog.inventory import PG_COLLATION, collation_oid, inventory
from minidb.features.system_types.types import LETTER, NAME, OID
from minidb.features.system_views import ADMINISTRATOR_OID, SYSTEM_SCHEMA_OIDS, access_list, owner_oid, system_view
from minidb.kernel.catalog.namespace import PG_CATALOG
from minidb.kernel.catalog.objects import Address
from minidb.kernel.session.state import Access
from minidb.kernel.settings import spelled
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import DEFAULT, Collation
from minidb.kernel.types.identifiers import XID
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.names import TYPES_BY_NAME
from minidb.kernel.types.text import TEXT

HEAP, BTREE = 2, 403
TABLESPACE = 1663
_FROM_EIGHT = """
    LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R
    WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U
"""
ENCODING_NUMBERS = {"SQL_ASCII": 0, "UTF8": 6} | {name: number for number, name in enumerate(_FROM_EIGHT.split(), 8)}


def operator_class_oid(name: str | None, sql_type: SqlType) -> int:
    """A type's default class has the oid of the type. The classes with names of their own are numbered from 1."""
    return list(OPERATOR_CLASSES).index(name) + 1 if name else sql_type.oid


def _operator_classes(session: Access) -> Iterator[tuple[str | None, SqlType]]:
    yield from ((None, sql_type) for sql_type in TYPES_BY_NAME.values() if sql_type.can_be_stored)
    yield from ((name, TYPES_BY_NAME[types[0]]) for name, types in OPERATOR_CLASSES.items())


def _system_locale(collation: Collation) -> str | None:
    return system_locale(collation) if collation.is_c and collation != DEFAULT else None


system_view(
    "pg_database",
    1262,
    lambda session: [
        (name, history.oid, history.at()) for name, history in list(session.state.database.catalogs.items())
    ],
    oid=(OID, lambda it: it[1]),
    datname=(NAME, lambda it: it[0]),
    datdba=(OID, ADMINISTRATOR_OID),
    encoding=(INTEGER, lambda it: ENCODING_NUMBERS[it[2].collation.encoding.name]),
    datlocprovider=(LETTER, lambda it: "c" if it[2].collation.is_c else "i"),
    datistemplate=(BOOLEAN, False),
    datallowconn=(BOOLEAN, True),
    datconnlimit=(INTEGER, -1),
    datfrozenxid=(XID, 0),
    datminmxid=(XID, 0),
    dattablespace=(OID, TABLESPACE),
    datcollate=(TEXT, lambda it: system_locale(it[2].collation)),
    datctype=(TEXT, lambda it: system_locale(it[2].collation)),
    daticulocale=(TEXT, lambda it: it[2].collation.locale),
    datcollversion=(TEXT, None),
    datacl=(
        TEXTS,
        lambda it, session: access_list(DATABASE, session) if it[0] == session.state.database_name else None,
    ),
)
system_view("pg_tablespace", 1213, lambda _: [None], oid=(OID, TABLESPACE), spcname=(NAME, "pg_default"))
system_view(
    "pg_am",
    2601,
    lambda _: [HEAP, BTREE],
    oid=(OID, lambda oid: oid),
    amname=(NAME, lambda oid: "heap" if oid == HEAP else "btree"),
    amhandler=(OID, 0),
    amtype=(LETTER, lambda oid: "t" if oid == HEAP else "i"),
)
system_view(
    "pg_opclass",
    2616,
    _operator_classes,
    oid=(OID, lambda it: operator_class_oid(*it)),
    opcmethod=(OID, BTREE),
    opcname=(NAME, lambda it: it[0] or f"{it[1].short_name}_ops"),
    opcnamespace=(OID, SYSTEM_SCHEMA_OIDS[PG_CATALOG]),
    opcowner=(OID, ADMINISTRATOR_OID),
    opcintype=(OID, lambda it: it[1].oid),
    opcdefault=(BOOLEAN, lambda it: it[0] is None),
)
system_view(
    "pg_collation",
    PG_COLLATION,
    lambda session: inventory(session).collations,
    oid=(OID, collation_oid),
    collname=(NAME, lambda it: it.name),
    collnamespace=(OID, lambda it, session: inventory(session).schema_of(it)),
    collowner=(OID, lambda it, session: owner_oid(Address(it.oid), session) if it.oid else ADMINISTRATOR_OID),
    collprovider=(LETTER, lambda it: "d" if it == DEFAULT else "c" if it.is_c else "i"),
    collisdeterministic=(BOOLEAN, lambda it: it.is_deterministic),
    collencoding=(INTEGER, -1),
    collcollate=(TEXT, _system_locale),
    collctype=(TEXT, _system_locale),
    colliculocale=(TEXT, lambda it: it.locale),
    collversion=(TEXT, None),
)
system_view(
    "pg_settings",
    12_004,
    lambda session: session.state.settings.listing(),
    name=(TEXT, lambda it: spelled(it[0])),
    setting=(TEXT, lambda it: it[1]),
    short_desc=(TEXT, lambda it: it[2]),
)
