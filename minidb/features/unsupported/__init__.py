"""The error 0A000 for valid SQL that minidb lacks, so that it is not mistaken for a typing error.

    SELECT * FROM t TABLESAMPLE SYSTEM (1)      ERROR 0A000: minidb does not support TABLESAMPLE

The grammar has a rule for the first few tokens of each missing form, and that rule only raises the error. This
file does the same for PostgreSQL's types and functions. This feature needs no other: a rule that continues another
feature's syntax is left out when that feature is absent.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from minidb.kernel.binder.coercion import MISSING_CALL_HOOKS, can_coerce, is_operator, written_call
from minidb.kernel.errors import unsupported
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.names import MISSING_TYPES, TYPES_BY_NAME
from minidb.kernel.types.text import UNKNOWN

# The types of PostgreSQL that no feature adds. Naming one gives 0A000, and not the error for a misspelt name.


_NAMES = """
    bigserial bit box cidr circle daterange inet int4range int8range jsonpath line lseg macaddr numrange path point
    pg_lsn pg_snapshot polygon regoper regprocedure regrole serial serial2 serial4 serial8 smallserial timetz tsquery
    tsrange tstzrange txid_snapshot varbit xid8 xml
"""

MISSING_TYPES.update(dict.fromkeys(_NAMES.split()))


# Which calls PostgreSQL 15 accepts. A call that minidb cannot bind is unsupported if it is one, and a mistake if not.
#
# Each line of `postgres_signatures.txt` has a list of parameters, a colon, and the functions and operators that take
# them. `?` is a type that minidb lacks, so only a literal can be passed there. `...` repeats the parameter before it.
# `python -m tests.kernel.planner.postgres_calls` writes the file from PostgreSQL's catalog.


_POLYMORPHIC = ("anyelement", "anynonarray", "anyarray")


def _refuse_if_valid(name: str, types: tuple[SqlType, ...]) -> None:
    if postgres_accepts(name, types):
        raise unsupported(f"the {'operator' if is_operator(name) else 'function'} {written_call(name, types)}")


MISSING_CALL_HOOKS.append(_refuse_if_valid)


def postgres_accepts(name: str, types: Sequence[SqlType]) -> bool:
    return any(_accepts(parameters, types) for parameters in _signatures().get(name, ()))


@cache
def _signatures() -> dict[str, list[list[str]]]:
    signatures = defaultdict(list)
    for line in Path(__file__).with_name("postgres_signatures.txt").read_text("utf-8").splitlines():
        parameters, _, names = line.partition(":")
        for name in names.split():
            signatures[name].append(parameters.split())
    return signatures


def _accepts(parameters: list[str], types: Sequence[SqlType]) -> bool:
    if parameters[-1:] == ["..."]:
        parameters = parameters[:-1]
        parameters += parameters[-1:] * (len(types) - len(parameters))
    if len(parameters) != len(types):
        return False
    typed = [(given, wanted) for given, wanted in zip(types, parameters, strict=True) if given != UNKNOWN]
    # All the polymorphic parameters of one call stand for the same kind of value.
    categories = {(given.element or given).category for given, wanted in typed if wanted in _POLYMORPHIC}
    return len(categories) <= 1 and all(_fits(given, wanted) for given, wanted in typed)


def _fits(given: SqlType, wanted: str) -> bool:
    match wanted:
        case "any" | "anyelement":
            return True
        case "anyarray":
            return given.element is not None
        case "record":
            return given.category is Category.RECORD
        case "anynonarray":
            return given.element is None
    return wanted in TYPES_BY_NAME and can_coerce(given, TYPES_BY_NAME[wanted])
