"""Features that minidb lacks and clients ask about. The true answer is a view with no rows."""

from collections.abc import Iterator

from minidb.features.pg_catalog.arrays import LETTERS, OIDS, SMALLINTS
from minidb.features.pg_catalog.references import REGCLASS, RelationName
from minidb.features.pg_catalog.types import LETTER, NAME, OID, Oid
from minidb.features.scalar_functions import scalar_function_named
from minidb.features.system_views import system_view
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS
from minidb.kernel.expressions.registry import table_function
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column
from minidb.kernel.types.floats import REAL
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


def empty_view(name: str, number: int, /, **columns: SqlType) -> None:
    if number not in SYSTEM_RELATIONS:
        system_view(name, number, lambda _: [], **{column: (sql_type, None) for column, sql_type in columns.items()})


empty_view("pg_enum", 3501, oid=OID, enumtypid=OID, enumsortorder=REAL, enumlabel=NAME)
empty_view("pg_inherits", 2611, inhrelid=OID, inhparent=OID, inhseqno=INTEGER, inhdetachpending=BOOLEAN)
empty_view("pg_partitioned_table", 3350, partrelid=OID, partstrat=LETTER)
empty_view("pg_range", 3541, rngtypid=OID, rngsubtype=OID, rngmultitypid=OID)
empty_view("pg_rewrite", 2618, oid=OID, rulename=NAME, ev_class=OID, ev_enabled=LETTER)
empty_view(
    "pg_trigger", 2620, oid=OID, tgrelid=OID, tgparentid=OID, tgname=NAME, tgenabled=LETTER, tgisinternal=BOOLEAN
)
empty_view(
    "pg_policy", 3256, oid=OID, polname=NAME, polrelid=OID, polcmd=LETTER, polpermissive=BOOLEAN, polroles=OIDS,
    polqual=TEXT, polwithcheck=TEXT,
)  # fmt: skip
empty_view(
    "pg_statistic_ext", 3381, oid=OID, stxrelid=OID, stxname=NAME, stxnamespace=OID, stxstattarget=INTEGER,
    stxkind=LETTERS,
)  # fmt: skip
empty_view("pg_publication", 6104, oid=OID, pubname=NAME, puballtables=BOOLEAN)
empty_view("pg_publication_namespace", 6237, oid=OID, pnpubid=OID, pnnspid=OID)
empty_view("pg_publication_rel", 6106, oid=OID, prpubid=OID, prrelid=OID, prqual=TEXT, prattrs=SMALLINTS)


@scalar_function_named("pg_get_triggerdef", "pg_get_ruledef", "pg_get_statisticsobjdef_columns")
def no_definition(oid: Oid, pretty: bool = False) -> str | None:
    """As in PostgreSQL, an oid that is not one of theirs gives NULL."""
    return None


@scalar_function_named("pg_relation_is_publishable")
def is_publishable(relation: RelationName) -> bool:
    return False


@table_function("pg_partition_ancestors", REGCLASS, returns=REGCLASS)
def partition_ancestors(relation: object) -> Iterator[Column]:
    return iter(())
