"""The types of PostgreSQL that no feature adds. Naming one gives 0A000, and not the error for a misspelt name."""

from minidb.kernel.types.names import MISSING_TYPES

_NAMES = """
    bigserial bit box cidr circle daterange inet int4range int8range jsonb jsonpath line lseg macaddr money
    numrange path point polygon regoper regproc regprocedure regrole serial serial2 serial4 serial8 smallserial timetz
    tsquery tsrange tstzrange tsvector uuid varbit xml
"""

MISSING_TYPES.update(dict.fromkeys(_NAMES.split()))
