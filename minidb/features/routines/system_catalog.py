"""pg_proc, pg_aggregate and pg_language, with the functions that psql and pg_dump call to print a routine.

The built-in functions are not listed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from minidb.features.arrays.types import TEXTS
from minidb.features.routines.aggregates import UserAggregate
from minidb.features.routines.binder import is_visible
from minidb.features.routines.calling import LANGUAGES
from minidb.features.routines.definitions import arguments_text, definition_text, result_text
from minidb.features.routines.routine import Routine
from minidb.features.scalar_functions import scalar_function_named
from minidb.features.system_types.types import LETTER, LETTERS, NAME, OID, OIDS, OIDVECTOR, Oid
from minidb.features.system_views import LISTED_IN, access_list, every, owner_oid, schema_oid, system_view
from minidb.features.user_types.objects import declared_oid
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import REAL
from minidb.kernel.types.integers import INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT

PG_PROC = 1255
MODE_LETTERS = {"in": "i", "out": "o", "inout": "b", "table": "t"}

LISTED_IN.update(function=PG_PROC, procedure=PG_PROC, aggregate=PG_PROC)


def _unless_empty(items: Any) -> tuple[Any, ...] | None:
    listed = tuple(items)
    return listed if any(listed) else None


system_view(
    "pg_proc",
    PG_PROC,
    every(Routine),
    oid=(OID, lambda it: it.oid),
    proname=(NAME, lambda it: it.name),
    pronamespace=(OID, lambda it, session: schema_oid(it.schema, session)),
    proowner=(OID, lambda it, session: owner_oid(it.address, session)),
    prolang=(OID, lambda it: LANGUAGES[it.language].oid),
    procost=(REAL, lambda it: float(it.options.get("cost", 1 if it.kind == "aggregate" else 100))),
    prorows=(REAL, lambda it: float(it.options.get("rows", 1000 * it.returns_set))),
    provariadic=(OID, 0),
    prosupport=(TEXT, "-"),
    prokind=(LETTER, lambda it: it.kind[0]),
    prosecdef=(BOOLEAN, lambda it: it.is_security_definer),
    proleakproof=(BOOLEAN, False),
    proisstrict=(BOOLEAN, lambda it: it.is_strict),
    proretset=(BOOLEAN, lambda it: it.returns_set),
    provolatile=(LETTER, lambda it: it.volatility[0]),
    proparallel=(LETTER, lambda it: it.options.get("parallel", "unsafe")[0]),
    pronargs=(SMALLINT, lambda it: len(it.inputs)),
    pronargdefaults=(SMALLINT, lambda it: sum(bool(each.default) for each in it.inputs)),
    prorettype=(OID, lambda it: declared_oid(it.returns)),
    proargtypes=(OIDVECTOR, lambda it: tuple(declared_oid(each.type) for each in it.inputs)),
    proallargtypes=(OIDS, lambda it: tuple(declared_oid(each.type) for each in it.parameters) if it.outputs else None),
    proargmodes=(LETTERS, lambda it: tuple(MODE_LETTERS[each.mode] for each in it.parameters) if it.outputs else None),
    proargnames=(TEXTS, lambda it: _unless_empty(each.name or "" for each in it.parameters)),
    protrftypes=(OIDS, None),
    prosrc=(TEXT, lambda it: "aggregate_dummy" if it.kind == "aggregate" else it.source),
    probin=(TEXT, None),
    prosqlbody=(TEXT, None),
    proconfig=(TEXTS, lambda it: _unless_empty(map("=".join, it.settings.items()))),
    proacl=(TEXTS, lambda it, session: access_list(it.address, session)),
)

system_view(
    "pg_aggregate",
    2600,
    every(UserAggregate),
    aggfnoid=(OID, lambda it: it.oid),
    aggkind=(LETTER, "n"),
    aggtransfn=(TEXT, lambda it, session: it.function_name("sfunc", session.names)),
    aggfinalfn=(TEXT, lambda it, session: it.function_name("finalfunc", session.names) or "-"),
    aggtranstype=(OID, lambda it: declared_oid(it.state_type)),
    agginitval=(TEXT, lambda it: it.initial),
    aggminitval=(TEXT, None),
    **{f"agg{name}fn": (TEXT, "-") for name in ("combine", "serial", "deserial", "mtrans", "minvtrans", "mfinal")},
    **dict.fromkeys(["aggfinalextra", "aggmfinalextra"], (BOOLEAN, False)),
    **dict.fromkeys(["aggfinalmodify", "aggmfinalmodify"], (LETTER, "r")),
    **dict.fromkeys(["aggsortop", "aggmtranstype"], (OID, 0)),
    **dict.fromkeys(["aggtransspace", "aggmtransspace"], (INTEGER, 0)),
)

system_view(
    "pg_language",
    2612,
    lambda session: sorted(LANGUAGES),
    oid=(OID, lambda name: LANGUAGES[name].oid),
    lanname=(NAME, lambda name: name),
    lanowner=(OID, 10),  # the administrator
    lanispl=(BOOLEAN, lambda name: name not in ("internal", "sql")),
    lanpltrusted=(BOOLEAN, lambda name: name != "internal"),
    **dict.fromkeys(["lanplcallfoid", "laninline", "lanvalidator"], (OID, 0)),
    lanacl=(TEXTS, None),
)


def _functiondef(routine: Routine, names: Namespace) -> str:
    if routine.kind == "aggregate":
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{routine.name}" is an aggregate function')
    return f"CREATE OR REPLACE {definition_text(routine, names)}\n"


def _add_describer(name: str, describe: Callable[[Routine, Namespace], str | None]) -> None:
    """As in PostgreSQL, an oid that is not that of a routine gives NULL."""

    @scalar_function_named(name)
    def described(oid: Oid, *, session: Access) -> str | None:
        routine = session.names.catalog.objects.get(oid)
        return describe(routine.as_of(session.names), session.names) if isinstance(routine, Routine) else None


_add_describer("pg_get_functiondef", _functiondef)
_add_describer("pg_get_function_arguments", arguments_text)
_add_describer("pg_get_function_identity_arguments", partial(arguments_text, with_defaults=False))
_add_describer("pg_get_function_result", result_text)
_add_describer("pg_get_function_sqlbody", lambda routine, names: None)


@scalar_function_named("pg_function_is_visible")
def function_is_visible(oid: Oid, *, session: Access) -> bool | None:
    routine = session.names.catalog.objects.get(oid)
    return is_visible(routine, session.names) if isinstance(routine, Routine) else None
