"""pg_type, the view of all the types."""

from minidb.features.bytea import BYTEA
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.inventory import USER, collation_oid
from minidb.features.system_types.types import INT2VECTOR, LETTER, NAME, OID, OIDVECTOR
from minidb.features.system_views import SYSTEM_SCHEMA_OIDS, system_view
from minidb.kernel.catalog.namespace import PG_CATALOG
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import DEFAULT, C
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.names import TYPES_BY_NAME
from minidb.kernel.types.text import TEXT

_LENGTHS = {"char": 1, "regclass": 4, "regtype": 4, "regnamespace": 4, "tid": 6, "interval": 16, "name": 64}
IN_PG_CATALOG = OID, SYSTEM_SCHEMA_OIDS[PG_CATALOG]


def storage_of(sql_type: SqlType) -> str:
    """How PostgreSQL would keep it: plain, in the main tuple, or extended to another place if it is long."""
    is_long = sql_type.category in (Category.STRING, Category.ARRAY) or sql_type == BYTEA
    return (
        "m"
        if sql_type.unmodified == NUMERIC
        else "x"
        if is_long and sql_type not in (NAME, INT2VECTOR, OIDVECTOR)
        else "p"
    )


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
