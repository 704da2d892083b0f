"""The views of pg_catalog that describe the server: its databases, users, types and collations."""

from minidb.features.bytea import BYTEA
from minidb.features.locales.options import system_locale
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.arrays import TEXTS, VECTORS
from minidb.features.pg_catalog.inventory import DATABASE_OWNER, SYSTEM_SCHEMA_OIDS, USER, collation_oid, inventory
from minidb.features.pg_catalog.types import LETTER, NAME, OID
from minidb.features.pg_catalog.views import system_view
from minidb.kernel.catalog.namespace import PG_CATALOG
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import DEFAULT, C
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.names import TYPES_BY_NAME
from minidb.kernel.types.text import TEXT

HEAP, BTREE = 2, 403
TABLESPACE = 1663
_FROM_EIGHT = """
    LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R
    WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U
"""
ENCODING_NUMBERS = {"SQL_ASCII": 0, "UTF8": 6} | {name: number for number, name in enumerate(_FROM_EIGHT.split(), 8)}
_LENGTHS = {"char": 1, "regclass": 4, "regtype": 4, "regnamespace": 4, "tid": 6, "interval": 16, "name": 64}
IN_PG_CATALOG = OID, SYSTEM_SCHEMA_OIDS[PG_CATALOG]


def roles(session: Access) -> dict[int, str]:
    return {USER: session.state.settings.session_user, DATABASE_OWNER: "pg_database_owner"}


def storage_of(sql_type: SqlType) -> str:
    """How PostgreSQL would keep it: plain, in the main tuple, or extended to another place if it is long."""
    is_long = sql_type.category in (Category.STRING, Category.ARRAY) or sql_type == BYTEA
    return "m" if sql_type.unmodified == NUMERIC else "x" if is_long and sql_type not in (NAME, *VECTORS) else "p"


def _length_of(sql_type: SqlType) -> int:
    """The bytes of a value in PostgreSQL, or -1 if they vary."""
    is_alike = sql_type.dtype.kind in "biuf" and sql_type != NUMERIC
    return _LENGTHS.get(sql_type.short_name, sql_type.dtype.itemsize if is_alike else -1)


def _collation_of(sql_type: SqlType) -> int:
    element = sql_type.element or sql_type
    return collation_oid(C if element == NAME else DEFAULT if element.category is Category.STRING else None)


def _array_oid(sql_type: SqlType) -> int:
    array = TYPES_BY_NAME.get(f"_{sql_type.short_name}")
    return array.oid if array else 0


system_view(
    "pg_database",
    1262,
    lambda session: [
        (name, history.oid, history.at()) for name, history in list(session.state.database.catalogs.items())
    ],
    oid=(OID, lambda it: it[1]),
    datname=(NAME, lambda it: it[0]),
    datdba=(OID, USER),
    encoding=(INTEGER, lambda it: ENCODING_NUMBERS[it[2].collation.encoding.name]),
    datlocprovider=(LETTER, lambda it: "c" if it[2].collation.is_c else "i"),
    datistemplate=(BOOLEAN, False),
    datallowconn=(BOOLEAN, True),
    datconnlimit=(INTEGER, -1),
    dattablespace=(OID, TABLESPACE),
    datcollate=(TEXT, lambda it: system_locale(it[2].collation)),
    datctype=(TEXT, lambda it: system_locale(it[2].collation)),
    daticulocale=(TEXT, lambda it: it[2].collation.locale),
    datacl=(TEXTS, None),
)
system_view("pg_tablespace", 1213, lambda _: [None], oid=(OID, TABLESPACE), spcname=(NAME, "pg_default"))
system_view(
    "pg_roles",
    12_000,
    roles,
    rolname=(NAME, lambda oid, session: roles(session)[oid]),
    rolsuper=(BOOLEAN, lambda oid: oid == USER),
    rolcanlogin=(BOOLEAN, lambda oid: oid == USER),
    oid=(OID, lambda oid: oid),
)
system_view(
    "pg_am",
    2601,
    lambda _: [HEAP, BTREE],
    oid=(OID, lambda oid: oid),
    amname=(NAME, lambda oid: "heap" if oid == HEAP else "btree"),
    amtype=(LETTER, lambda oid: "t" if oid == HEAP else "i"),
)
system_view(
    "pg_type",
    1247,
    lambda _: TYPES_BY_NAME.values(),
    oid=(OID, lambda it: it.oid),
    typname=(NAME, lambda it: it.short_name),
    typnamespace=IN_PG_CATALOG,
    typowner=(OID, USER),
    typlen=(SMALLINT, _length_of),
    typtype=(LETTER, "b"),
    typdelim=(LETTER, ","),
    typrelid=(OID, 0),
    typelem=(OID, lambda it: it.element.oid if it.element else 0),
    typarray=(OID, _array_oid),
    typstorage=(LETTER, storage_of),
    typnotnull=(BOOLEAN, False),
    typbasetype=(OID, 0),
    typtypmod=(INTEGER, -1),
    typcollation=(OID, _collation_of),
    typdefault=(TEXT, None),
)
system_view(
    "pg_opclass",  # an index has just one way to order each type
    2616,
    lambda _: [sql_type for sql_type in TYPES_BY_NAME.values() if sql_type.can_be_stored],
    oid=(OID, lambda it: it.oid),
    opcmethod=(OID, BTREE),
    opcname=(NAME, lambda it: f"{it.short_name}_ops"),
    opcintype=(OID, lambda it: it.oid),
    opcdefault=(BOOLEAN, True),
)
system_view(
    "pg_collation",
    3456,
    lambda session: inventory(session).collations,
    oid=(OID, collation_oid),
    collname=(NAME, lambda it: it.name),
    collnamespace=(OID, lambda it, session: inventory(session).schema_of(it)),
    collowner=(OID, USER),
    collprovider=(LETTER, lambda it: "d" if it == DEFAULT else "c" if it.is_c else "i"),
    collisdeterministic=(BOOLEAN, lambda it: it.is_deterministic),
    colliculocale=(TEXT, lambda it: it.locale),
)
