"""The registry of types. SQL finds a type by its name, and a client finds it by its number.

>>> find_type("int8").name, type_with_oid(25).name
('bigint', 'text')
"""

from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.on_demand import load_offered
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT, UNKNOWN

BUILT_IN_TYPES: list[SqlType] = [BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, TEXT]
"""The types of the kernel and of its features, without those of pg_catalog and of users' extensions."""
TYPES_BY_NAME = {sql_type.short_name: sql_type for sql_type in BUILT_IN_TYPES}
TYPES_BY_OID = {0: UNKNOWN, UNKNOWN.oid: UNKNOWN} | {sql_type.oid: sql_type for sql_type in BUILT_IN_TYPES}

PREFERRED: set[SqlType] = {BOOLEAN, DOUBLE, TEXT}
"""In each category, the type that wins when the binder's rules leave a choice."""

MISSING_TYPES: dict[str, str | None] = {
    "numeric": "numeric",
    "bytea": "bytea",
    **dict.fromkeys(["varchar", "bpchar"], "characters"),
    **dict.fromkeys(["date", "time", "timestamp", "timestamptz", "interval"], "dates"),
}
"""PostgreSQL has these types, so naming one is no mistake. Each comes with the feature that adds it, if any does."""


def register_type(sql_type: SqlType) -> None:
    TYPES_BY_NAME[sql_type.short_name] = sql_type
    TYPES_BY_OID[sql_type.oid] = sql_type


def find_type(name: str, modifiers: tuple[int, ...] = ()) -> SqlType:
    if name not in TYPES_BY_NAME:
        load_offered()
    if name in TYPES_BY_NAME:
        return TYPES_BY_NAME[name].modified(modifiers) if modifiers else TYPES_BY_NAME[name]
    if name in MISSING_TYPES:
        feature = MISSING_TYPES[name]
        raise unsupported(f'the type "{name}"' + (f' without the feature "{feature}"' if feature else ""))
    hint = did_you_mean(name, [*(sql_type.name for sql_type in BUILT_IN_TYPES), *TYPES_BY_NAME])
    raise SqlError(SqlState.UNDEFINED_OBJECT, f'type "{name}" does not exist', hint=hint)


def type_with_oid(oid: int) -> SqlType:
    """A parameter of a type from the catalog, such as an enum, takes that type from the place where it is used."""
    if oid not in TYPES_BY_OID:
        load_offered()
    if oid not in TYPES_BY_OID and oid < 2**14:  # the oids of the catalog's objects start here
        raise unsupported(f"the type with OID {oid}")
    return TYPES_BY_OID.get(oid, UNKNOWN)
