"""Every type, found by the name that SQL gives it or the number that a client does."""

from minidb.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.types.base import SqlType
from minidb.types.boolean import BOOLEAN
from minidb.types.bytea import BYTEA
from minidb.types.dates import DATE
from minidb.types.floats import DOUBLE, REAL
from minidb.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.types.intervals import INTERVAL
from minidb.types.numeric import NUMERIC
from minidb.types.text import CHAR, TEXT, UNKNOWN, VARCHAR
from minidb.types.times import TIME
from minidb.types.timestamps import TIMESTAMP, TIMESTAMPTZ

ALL_TYPES: tuple[SqlType, ...] = (
    *(BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, NUMERIC),
    *(TEXT, VARCHAR, CHAR, BYTEA),
    *(DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL),
)

_BY_NAME = {sql_type.short_name: sql_type for sql_type in ALL_TYPES}
_BY_OID = {0: UNKNOWN, UNKNOWN.oid: UNKNOWN} | {sql_type.oid: sql_type for sql_type in ALL_TYPES}
_LACKING = """
    bigserial bit box char cidr circle daterange inet int4range int8range json jsonb jsonpath line lseg macaddr money
    name numrange oid path point polygon regclass regproc regtype serial serial2 serial4 serial8 smallserial timetz
    tsquery tsrange tstzrange tsvector uuid varbit xml
"""


def find_type(name: str, modifiers: tuple[int, ...] = ()) -> SqlType:
    if name in _BY_NAME:
        return _BY_NAME[name].modified(modifiers) if modifiers else _BY_NAME[name]
    if name in _LACKING.split():
        raise unsupported(f'the type "{name}"')
    hint = did_you_mean(name, [*(sql_type.name for sql_type in ALL_TYPES), *_BY_NAME])
    raise SqlError(SqlState.UNDEFINED_OBJECT, f'type "{name}" does not exist', hint=hint)


def type_with_oid(oid: int) -> SqlType:
    if oid not in _BY_OID:
        raise unsupported(f"the type with OID {oid}")
    return _BY_OID[oid]
