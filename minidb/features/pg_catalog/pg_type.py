"""pg_type, the view of all the types. It has the built-in ones, and each enum and domain."""

from collections.abc import Iterator

from minidb.features.arrays.types import TEXTS, array_of
from minidb.features.defaults import default_definition, default_tree
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.inventory import collation_oid
from minidb.features.pg_catalog.references import ARRAY_IN, REGPROC, Reference
from minidb.features.routines.values import TRIGGER, VOID
from minidb.features.system_types.types import LETTER, NAME, OID, VectorType
from minidb.features.system_views import ADMINISTRATOR_OID, owner_oid, schema_oid, system_view
from minidb.features.user_types.objects import PG_TYPE, UserType, declared_oid
from minidb.kernel.catalog.namespace import PG_CATALOG
from minidb.kernel.catalog.objects import Address
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import DEFAULT, C
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.names import TYPES_BY_NAME
from minidb.kernel.types.text import TEXT

_LENGTHS = {"char": 1, "tid": 6, "interval": 16, "uuid": 16, "name": 64}
_CATEGORIES = {Category.BINARY: "U", Category.OTHER: "U"}
"""PostgreSQL's letter for any other category is the first letter of its name here."""


def storage_of(sql_type: SqlType) -> str:
    """How PostgreSQL would keep it: plain, in the main tuple, or extended to another place if it is long."""
    is_plain = length_of(sql_type) > 0 or isinstance(sql_type, VectorType)
    return "m" if sql_type.unmodified == NUMERIC else "p" if is_plain else "x"


def length_of(sql_type: SqlType) -> int:
    """The bytes of a value in PostgreSQL, or -1 if they vary."""
    if sql_type.is_reference or sql_type.category is Category.ENUM or sql_type in (TRIGGER, VOID):
        return 4
    is_alike = sql_type.dtype.kind in "biuf" and not sql_type.has_scale
    return _LENGTHS.get(sql_type.short_name, sql_type.dtype.itemsize if is_alike else -1)


def alignment_of(sql_type: SqlType) -> str:
    return {1: "c", 2: "s", 8: "d"}.get(length_of(sql_type), "i")


def _kind_of(sql_type: SqlType) -> str:
    """A domain, an enum, a pseudo-type or a base type."""
    if sql_type.domain:
        return "d"
    return "e" if sql_type.category is Category.ENUM else "p" if sql_type in (TRIGGER, VOID) else "b"


def _collation_of(sql_type: SqlType) -> int:
    element = sql_type.element or sql_type
    return collation_oid(C if element == NAME else DEFAULT if element.category is Category.STRING else None)


def _array_of(sql_type: SqlType) -> SqlType | None:
    if sql_type.catalog_oid:
        return None if sql_type.domain or sql_type.element else array_of(sql_type)
    return TYPES_BY_NAME.get(f"_{sql_type.short_name}")


def _is_array(sql_type: SqlType) -> bool:
    return sql_type.short_name.startswith("_") and sql_type.element is not None and not sql_type.domain


def _all_types(session: Access) -> Iterator[SqlType]:
    yield from TYPES_BY_NAME.values()
    for item in session.names.catalog.every(UserType):
        yield from filter(None, [item.sql_type, _array_of(item.sql_type)])


def _namespace(sql_type: SqlType, session: Access) -> int:
    oid = sql_type.catalog_oid
    return schema_oid(session.names.by_oid(oid).schema if oid else PG_CATALOG, session)


def _owner(sql_type: SqlType, session: Access) -> int:
    return owner_oid(Address(sql_type.catalog_oid), session) if sql_type.catalog_oid else ADMINISTRATOR_OID


system_view(
    "pg_type",
    PG_TYPE,
    _all_types,
    oid=(OID, lambda it: declared_oid(it)),
    typname=(NAME, lambda it: it.domain.name if it.domain else it.short_name),
    typnamespace=(OID, _namespace),
    typowner=(OID, _owner),
    typlen=(SMALLINT, length_of),
    typbyval=(BOOLEAN, lambda it: length_of(it) in (1, 2, 4, 8)),
    typtype=(LETTER, _kind_of),
    typcategory=(LETTER, lambda it: _CATEGORIES.get(it.category, it.category.name[0])),
    typisdefined=(BOOLEAN, True),
    typdelim=(LETTER, ","),
    typrelid=(OID, 0),
    typelem=(OID, lambda it: it.element.oid if it.element and not it.domain else 0),
    typarray=(OID, lambda it: getattr(_array_of(it), "oid", 0)),
    typinput=(REGPROC, lambda it: Reference(ARRAY_IN, "array_in") if _is_array(it) else REGPROC.zero),
    typalign=(LETTER, alignment_of),
    typstorage=(LETTER, storage_of),
    typnotnull=(BOOLEAN, lambda it: bool(it.domain and it.domain.value.not_null)),
    typbasetype=(OID, lambda it: declared_oid(it.domain.value.type) if it.domain else 0),
    typtypmod=(INTEGER, lambda it: it.typmod if it.domain and not it.domain.value.type.domain else -1),
    typndims=(INTEGER, lambda it: int(bool(it.domain and it.element))),
    typcollation=(OID, _collation_of),
    typdefaultbin=(TEXT, lambda it: f"domain {it.domain.oid}" if it.domain and default_tree(it.domain.value) else None),
    typdefault=(TEXT, lambda it, session: it.domain and default_definition(it.domain.value, session.names)),
    typacl=(TEXTS, None),
)
