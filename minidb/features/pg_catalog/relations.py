"""The views of pg_catalog that describe one database's relations. The oids and the letters are PostgreSQL's."""

from collections.abc import Iterable

from minidb.features.arrays.types import SMALLINTS, TEXTS
from minidb.features.checks import Check
from minidb.features.deferred_constraints.grammar import Timing
from minidb.features.foreign_keys.key import ForeignKey, referencing
from minidb.features.pg_catalog.functions import index_text, view_text
from minidb.features.pg_catalog.inventory import (
    PG_ATTRDEF,
    PG_CLASS,
    PG_CONSTRAINT,
    PG_NAMESPACE,
    Attribute,
    Relation,
    collation_oid,
    inventory,
    relations,
    schema_owner,
)
from minidb.features.pg_catalog.pg_type import alignment_of, length_of, storage_of
from minidb.features.pg_catalog.server import BTREE, HEAP, operator_class_oid
from minidb.features.roles.views import role_name
from minidb.features.sequences.sequence import identity_of
from minidb.features.system_types.types import INT2VECTOR, LETTER, NAME, OID, OIDVECTOR
from minidb.features.system_views import SYSTEM_SCHEMA_OIDS, access_list, owner_oid, system_view
from minidb.features.triggers.trigger import triggers_of
from minidb.features.user_types.objects import declared_oid
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.parser import ast
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import REAL
from minidb.kernel.types.identifiers import XID
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT

ACTIONS = {"no action": "a", "restrict": "r", "cascade": "c", "set null": "n", "set default": "d"}
NO, YES = (BOOLEAN, False), (BOOLEAN, True)


def _has_triggers(relation: Relation, session: Access) -> bool:
    """PostgreSQL enforces foreign keys with triggers, and psql looks for the keys only where it is told of those."""
    table, names = relation.table, session.names
    has_keys = table and (table.constraints_of(ForeignKey) or referencing(table, names))
    return bool(has_keys or (not relation.index and triggers_of(relation.item, names)))


def _numbers(columns: Iterable[TableColumn]) -> tuple[int, ...] | None:
    return tuple(column.number for column in columns) or None


def _key_numbers(index: Relation) -> tuple[int, ...]:
    """A key that is an expression has 0."""
    numbers = {column.name: column.number for column in index.item.columns}
    return tuple(numbers[key.name] if isinstance(key, ast.ColumnName) else 0 for key in index.key_trees)


def _column_privileges(it: Attribute, session: Access) -> tuple[str, ...] | None:
    return None if it.relation.index else access_list(Address(it.relation.oid, "column", it.column.number), session)


def _owner(relation: Relation, session: Access) -> str:
    return role_name(owner_oid(relation.item.address, session), session)


system_view(
    "pg_namespace",
    PG_NAMESPACE,
    lambda session: inventory(session).schemas.items(),
    oid=(OID, lambda it: it[1]),
    nspname=(NAME, lambda it: it[0]),
    nspowner=(OID, lambda it, session: schema_owner(it[1], session)),
    nspacl=(TEXTS, lambda it, session: None if it[0] in SYSTEM_SCHEMA_OIDS else access_list(Address(it[1]), session)),
)
system_view(
    "pg_class",
    PG_CLASS,
    lambda session: inventory(session).relations.values(),
    oid=(OID, lambda it: it.oid),
    relname=(NAME, lambda it: it.name),
    relnamespace=(OID, lambda it: it.namespace),
    reltype=(OID, 0),
    reloftype=(OID, 0),
    relowner=(OID, lambda it, session: owner_oid(it.item.address, session)),
    relam=(OID, lambda it: {"r": HEAP, "m": HEAP, "i": BTREE}.get(it.kind, 0)),
    reltablespace=(OID, 0),
    relpages=(INTEGER, lambda it: len(it.table.heap.pages) if it.table else 0),
    reltuples=(REAL, lambda it: it.item.heap.version_count if it.kind in "rmi" else -1),
    reltoastrelid=(OID, 0),
    relhasindex=(BOOLEAN, lambda it: bool(it.table and it.table.indexes)),
    relisshared=NO,
    relpersistence=(LETTER, lambda it: "t" if it.item.is_temporary else "p"),
    relkind=(LETTER, lambda it: it.kind),
    relnatts=(SMALLINT, lambda it: max(_numbers(it.columns) or [0])),
    relchecks=(SMALLINT, lambda it: len(it.table.constraints_of(Check)) if it.table else 0),
    relhasrules=(BOOLEAN, lambda it: it.kind in "vm"),
    relhastriggers=(BOOLEAN, _has_triggers),
    relhassubclass=NO,
    relrowsecurity=NO,
    relforcerowsecurity=NO,
    relispopulated=(BOOLEAN, lambda it: it.kind != "m" or it.item.is_populated),
    relreplident=(LETTER, lambda it: "d" if it.table else "n"),
    relispartition=NO,
    relfrozenxid=(XID, 0),
    relminmxid=(XID, 0),
    relacl=(TEXTS, lambda it, session: None if it.index else access_list(it.address, session)),
    reloptions=(
        TEXTS,
        lambda it: (f"check_option={it.view.check_option}",) if it.view and it.view.check_option else None,
    ),
    relpartbound=(TEXT, None),
)
system_view(
    "pg_attribute",
    1249,
    lambda session: inventory(session).attributes,
    attrelid=(OID, lambda it: it.relation.oid),
    attname=(NAME, lambda it: it.column.name),
    atttypid=(OID, lambda it: 0 if it.is_dropped else declared_oid(it.column.type)),
    attstattarget=(INTEGER, -1),
    attlen=(SMALLINT, lambda it: length_of(it.column.type)),
    attnum=(SMALLINT, lambda it: it.column.number),
    atttypmod=(INTEGER, lambda it: -1 if it.column.type.domain else it.column.type.typmod),
    attalign=(LETTER, lambda it: alignment_of(it.column.type)),
    attstorage=(LETTER, lambda it: storage_of(it.column.type)),
    attcompression=(LETTER, ""),
    attnotnull=(BOOLEAN, lambda it: it.column.not_null),
    atthasdef=(BOOLEAN, lambda it: it.has_default),
    atthasmissing=NO,
    attidentity=(LETTER, lambda it: {"always": "a", "by default": "d", None: ""}[identity_of(it.column)]),
    attgenerated=(LETTER, lambda it: "s" if it.column.generated else ""),
    attisdropped=(BOOLEAN, lambda it: it.is_dropped),
    attislocal=YES,
    attcollation=(OID, lambda it: collation_oid(it.collation)),
    attacl=(TEXTS, _column_privileges),
    attoptions=(TEXTS, None),
    attfdwoptions=(TEXTS, None),
    attmissingval=(TEXTS, None),
)
system_view(
    "pg_attrdef",
    PG_ATTRDEF,
    lambda session: [attribute for attribute in inventory(session).attributes if attribute.has_default],
    oid=(OID, lambda it, session: inventory(session).default_oids[it.relation.oid, it.column.number]),
    adrelid=(OID, lambda it: it.relation.oid),
    adnum=(SMALLINT, lambda it: it.column.number),
    adbin=(TEXT, lambda it: f"default {it.column.number}"),  # only pg_get_expr reads it
)
system_view(
    "pg_index",
    2610,
    relations("i"),
    indexrelid=(OID, lambda it: it.oid),
    indrelid=(OID, lambda it: it.item.oid),
    indnatts=(SMALLINT, lambda it: len(it.index.keys)),
    indnkeyatts=(SMALLINT, lambda it: len(it.index.keys)),
    indisunique=(BOOLEAN, lambda it: it.index.unique),
    indnullsnotdistinct=NO,
    indisprimary=(BOOLEAN, lambda it: it.index.constraint == "primary key"),
    indisexclusion=NO,
    indimmediate=(BOOLEAN, lambda it: it.index.is_immediate),
    indisclustered=NO,
    indisvalid=YES,
    indisready=YES,
    indislive=YES,
    indisreplident=NO,
    indkey=(INT2VECTOR, _key_numbers),
    indclass=(OIDVECTOR, lambda it: tuple(map(operator_class_oid, it.operator_classes, it.index.types))),
    indoption=(INT2VECTOR, lambda it: (0,) * len(it.index.keys)),
    indexprs=(TEXT, lambda it: f"expressions {it.oid}" if 0 in _key_numbers(it) else None),
    indpred=(TEXT, lambda it: f"predicate {it.oid}" if it.predicate else None),
)
system_view(
    "pg_constraint",
    PG_CONSTRAINT,
    lambda session: inventory(session).constraints.values(),
    oid=(OID, lambda it: it.rule.oid),
    conname=(NAME, lambda it: it.rule.name),
    connamespace=(OID, lambda it, session: inventory(session).schemas[it.owner.schema]),
    contype=(LETTER, lambda it: it.kind),
    condeferrable=(BOOLEAN, lambda it: it.timing != Timing.NOT_DEFERRABLE),
    condeferred=(BOOLEAN, lambda it: it.timing == Timing.DEFERRED),
    convalidated=YES,
    conrelid=(OID, lambda it: 0 if it.owner.kind == "domain" else it.owner.oid),
    contypid=(OID, lambda it: it.owner.oid if it.owner.kind == "domain" else 0),
    conindid=(OID, lambda it: it.index.oid if it.index else 0),
    conparentid=(OID, 0),
    confrelid=(OID, lambda it: it.parent.oid if it.parent else 0),
    confupdtype=(LETTER, lambda it: ACTIONS[it.rule.on_update] if it.parent else " "),
    confdeltype=(LETTER, lambda it: ACTIONS[it.rule.on_delete] if it.parent else " "),
    confmatchtype=(LETTER, lambda it: ("f" if it.rule.match_full else "s") if it.parent else " "),
    conislocal=YES,
    coninhcount=(INTEGER, 0),
    connoinherit=(BOOLEAN, lambda it: it.kind != "c"),
    conkey=(SMALLINTS, lambda it: _numbers(it.columns)),
    confkey=(SMALLINTS, lambda it: _numbers(it.parent_columns)),
)
system_view(
    "pg_sequence",
    2224,
    relations("S"),
    seqrelid=(OID, lambda it: it.oid),
    seqtypid=(OID, lambda it: it.item.type.oid),
    seqstart=(BIGINT, lambda it: it.item.start),
    seqincrement=(BIGINT, lambda it: it.item.increment),
    seqmax=(BIGINT, lambda it: it.item.high),
    seqmin=(BIGINT, lambda it: it.item.low),
    seqcache=(BIGINT, 1),
    seqcycle=(BOOLEAN, lambda it: it.item.cycles),
)
system_view(
    "pg_tables",
    12_001,
    relations("r"),
    schemaname=(NAME, lambda it: it.schema),
    tablename=(NAME, lambda it: it.name),
    tableowner=(NAME, _owner),
    tablespace=(NAME, None),
    hasindexes=(BOOLEAN, lambda it: bool(it.table.indexes)),
    hasrules=NO,
    hastriggers=(BOOLEAN, _has_triggers),
    rowsecurity=NO,
)
system_view(
    "pg_views",
    12_002,
    relations("v"),
    schemaname=(NAME, lambda it: it.schema),
    viewname=(NAME, lambda it: it.name),
    viewowner=(NAME, _owner),
    definition=(TEXT, lambda it, session: view_text(it.oid, session=session)),
)
system_view(
    "pg_matviews",
    12_005,
    relations("m"),
    schemaname=(NAME, lambda it: it.schema),
    matviewname=(NAME, lambda it: it.name),
    matviewowner=(NAME, _owner),
    hasindexes=(BOOLEAN, lambda it: bool(it.table.indexes)),
    ispopulated=(BOOLEAN, lambda it: it.table.is_populated),
    definition=(TEXT, lambda it, session: view_text(it.oid, session=session)),
)
system_view(
    "pg_indexes",
    12_003,
    relations("i"),
    schemaname=(NAME, lambda it: it.schema),
    tablename=(NAME, lambda it: it.item.name),
    indexname=(NAME, lambda it: it.name),
    tablespace=(NAME, None),
    indexdef=(TEXT, lambda it, session: index_text(it.oid, session=session)),
)
