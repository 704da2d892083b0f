"""Every type, found by the name that SQL gives it or the number that a client does."""

from minidb.features.bytea.type import BYTEA
from minidb.features.dates.dates import DATE
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.times import TIME
from minidb.features.dates.timestamps import TIMESTAMP, TIMESTAMPTZ
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.identifiers import TID, XID
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import CHAR, TEXT, UNKNOWN, VARCHAR

ALL_TYPES: tuple[SqlType, ...] = (
    *(BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, NUMERIC),
    *(TEXT, VARCHAR, CHAR, BYTEA),
    *(DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL),
    *(XID, TID),
)

TYPES_BY_NAME = {sql_type.short_name: sql_type for sql_type in ALL_TYPES}
TYPES_BY_OID = {0: UNKNOWN, UNKNOWN.oid: UNKNOWN} | {sql_type.oid: sql_type for sql_type in ALL_TYPES}
_LACKING = """
    bigserial bit box cidr circle daterange inet int4range int8range jsonb jsonpath line lseg macaddr money
    numrange path point polygon regoper regproc regprocedure regrole serial serial2 serial4 serial8 smallserial timetz
    tsquery tsrange tstzrange tsvector uuid varbit xml
"""


def register_type(sql_type: SqlType) -> None:
    TYPES_BY_NAME[sql_type.short_name] = TYPES_BY_OID[sql_type.oid] = sql_type


def find_type(name: str, modifiers: tuple[int, ...] = ()) -> SqlType:
    if name not in TYPES_BY_NAME:
        load_extensions()
    if sql_type := TYPES_BY_NAME.get(name):
        return sql_type.modified(modifiers) if modifiers else sql_type
    if name in _LACKING.split():
        raise unsupported(f'the type "{name}"')
    hint = did_you_mean(name, [*(sql_type.name for sql_type in ALL_TYPES), *TYPES_BY_NAME])
    raise SqlError(SqlState.UNDEFINED_OBJECT, f'type "{name}" does not exist', hint=hint)


def array_of(element: SqlType) -> SqlType:
    """As in PostgreSQL, it has the element's name after an underscore."""
    load_extensions()
    if array := TYPES_BY_NAME.get(f"_{element.short_name}"):
        return array
    raise unsupported(f"arrays of {element.name}")


def type_with_oid(oid: int) -> SqlType:
    if oid not in TYPES_BY_OID:
        load_extensions()
    if oid not in TYPES_BY_OID:
        raise unsupported(f"the type with OID {oid}")
    return TYPES_BY_OID[oid]
