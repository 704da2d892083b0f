"""pg_trigger and pg_get_triggerdef. The triggers with which PostgreSQL enforces foreign keys have no match here."""

from minidb.features.scalar_functions import scalar_function_named
from minidb.features.system_types.types import LETTER, NAME, OID, Oid
from minidb.features.system_views import LISTED_IN, every, system_view
from minidb.features.triggers.ddl import trigger_definition
from minidb.features.triggers.trigger import Trigger
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import SMALLINT

TYPE_BITS = {"ROW": 1, "BEFORE": 2, "INSERT": 4, "DELETE": 8, "UPDATE": 16, "TRUNCATE": 32, "INSTEAD OF": 64}

LISTED_IN[Trigger.kind] = 2620

system_view(
    "pg_trigger",
    LISTED_IN[Trigger.kind],
    every(Trigger),
    oid=(OID, lambda it: it.oid),
    tgrelid=(OID, lambda it: it.table),
    tgparentid=(OID, 0),
    tgname=(NAME, lambda it: it.name),
    tgfoid=(OID, lambda it: it.function),
    tgtype=(SMALLINT, lambda it: sum(TYPE_BITS.get(word, 0) for word in (it.level, it.timing, *it.verbs))),
    tgenabled=(LETTER, lambda it: "O" if it.is_enabled else "D"),
    tgisinternal=(BOOLEAN, False),
    **dict.fromkeys(["tgconstrrelid", "tgconstrindid", "tgconstraint"], (OID, 0)),
    **dict.fromkeys(["tgdeferrable", "tginitdeferred"], (BOOLEAN, False)),
    tgnargs=(SMALLINT, lambda it: len(it.arguments)),
)


@scalar_function_named("pg_get_triggerdef")
def get_triggerdef(oid: Oid, pretty: bool = False, *, session: Access) -> str | None:
    trigger = session.names.catalog.objects.get(oid)
    return trigger_definition(trigger, session.names, pretty) if isinstance(trigger, Trigger) else None
