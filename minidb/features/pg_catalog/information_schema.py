"""information_schema: the standard's views of the catalog. They have the columns that say something about minidb."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from minidb.features.characters import VARCHAR, VarcharType
from minidb.features.defaults import default_definition
from minidb.features.deferred_constraints.grammar import Timing
from minidb.features.domains.domain import Domain
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.deparse import default_text
from minidb.features.pg_catalog.functions import view_text
from minidb.features.pg_catalog.inventory import (
    Attribute,
    Constraint,
    Relation,
    inventory,
    relations,
    schema_owner,
)
from minidb.features.roles.rights import ANY_COLUMN, TABLE_PRIVILEGES, may
from minidb.features.roles.views import role_name
from minidb.features.routines.routine import Routine
from minidb.features.sequences.sequence import identity_of
from minidb.features.system_types.types import NAME
from minidb.features.system_views import Recipe, system_view
from minidb.features.triggers.trigger import Trigger, triggers_of
from minidb.kernel.catalog.namespace import PG_CATALOG, Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.integers import INTEGER, IntegerType

YES_OR_NO = VARCHAR.modified((3,))
DATABASE = NAME, lambda _, session: session.state.database_name
BITS = {"int2": 16, "int4": 32, "int8": 64, "float4": 24, "float8": 53}
FRACTION_DIGITS = {"date": 0, "time": 6, "timestamp": 6, "timestamptz": 6, "interval": 6}
KINDS = {"p": "PRIMARY KEY", "u": "UNIQUE", "f": "FOREIGN KEY", "c": "CHECK"}


def _yes_or_no(answer: object) -> str:
    return "YES" if answer else "NO"


def _data_type(sql_type: SqlType) -> str:
    return "ARRAY" if sql_type.element else "USER-DEFINED" if sql_type.unmodified.catalog_oid else sql_type.name


def _has_required_domain(column: TableColumn) -> bool:
    return bool(column.type.domain and column.type.domain.value.not_null)


def _modifier(sql_type: SqlType, place: int, applies: bool, otherwise: int | None = None) -> int | None:
    return (*sql_type.modifiers, 0)[place] if applies and sql_type.modifiers else otherwise


def _length(sql_type: SqlType) -> int | None:
    return _modifier(sql_type, 0, isinstance(sql_type, VarcharType))


def _precision(sql_type: SqlType) -> int | None:
    return _modifier(sql_type, 0, sql_type.unmodified == NUMERIC, BITS.get(sql_type.short_name))


def _radix(sql_type: SqlType) -> int | None:
    return 10 if sql_type.unmodified == NUMERIC else 2 if sql_type.short_name in BITS else None


def _scale(sql_type: SqlType) -> int | None:
    return _modifier(sql_type, 1, sql_type.unmodified == NUMERIC, 0 if isinstance(sql_type, IntegerType) else None)


def _fraction_digits(it: Attribute) -> int | None:
    name = it.column.type.short_name
    return _modifier(it.column.type, 0, name in FRACTION_DIGITS, FRACTION_DIGITS.get(name))


def _expression(it: Attribute, session: Access) -> str | None:
    return default_text(it.relation.item, it.column, session.names, pretty=False)


def _shown(*kinds: str) -> Callable[[Access], list[Relation]]:
    """Unlike pg_catalog, these views leave out the relations that the session cannot use at all."""

    def is_usable(it: Relation, names: Namespace) -> bool:
        return not names.is_private(it.schema) and may(names, it.item, *TABLE_PRIVILEGES, column=ANY_COLUMN)

    return lambda session: [it for it in relations(*kinds)(session) if is_usable(it, session.names)]


def _columns(session: Access) -> list[Attribute]:
    return [Attribute(it, column) for it in _shown("r", "v")(session) for column in it.columns]


def _constraints(session: Access) -> list[Constraint]:
    tables = {it.oid for it in _shown("r")(session)}
    return [it for it in inventory(session).constraints.values() if it.owner.oid in tables]


def _base_type_schema(it: Attribute, session: Access) -> str:
    oid = it.column.type.unmodified.catalog_oid
    return session.names.by_oid(oid).schema if oid else PG_CATALOG


def _collation(it: Attribute) -> str | None:
    return it.collation.name if it.collation and it.collation != DEFAULT else None


system_view(
    "information_schema.schemata",
    13_001,
    lambda session: inventory(session).schemas,
    catalog_name=DATABASE,
    schema_name=(NAME, lambda name: name),
    schema_owner=(
        NAME,
        lambda name, session: role_name(schema_owner(inventory(session).schemas[name], session), session),
    ),
)
system_view(
    "information_schema.tables",
    13_002,
    _shown("r", "v"),
    table_catalog=DATABASE,
    table_schema=(NAME, lambda it: it.schema),
    table_name=(NAME, lambda it: it.name),
    table_type=(
        VARCHAR,
        lambda it: "LOCAL TEMPORARY" if it.item.is_temporary else "BASE TABLE" if it.table else "VIEW",
    ),
)
system_view(
    "information_schema.views",
    13_003,
    _shown("v"),
    table_catalog=DATABASE,
    table_schema=(NAME, lambda it: it.schema),
    table_name=(NAME, lambda it: it.name),
    view_definition=(VARCHAR, lambda it, session: view_text(it.oid, session=session)),
    check_option=(VARCHAR, lambda it: ((it.view and it.view.check_option) or "none").upper()),
)
system_view(
    "information_schema.columns",
    13_004,
    _columns,
    table_catalog=DATABASE,
    table_schema=(NAME, lambda it: it.relation.schema),
    table_name=(NAME, lambda it: it.relation.name),
    column_name=(NAME, lambda it: it.column.name),
    ordinal_position=(INTEGER, lambda it: it.column.number),
    column_default=(VARCHAR, lambda it, session: None if it.column.generated else _expression(it, session)),
    is_nullable=(YES_OR_NO, lambda it: _yes_or_no(not (it.column.not_null or _has_required_domain(it.column)))),
    data_type=(VARCHAR, lambda it: _data_type(it.column.type)),
    character_maximum_length=(INTEGER, lambda it: _length(it.column.type)),
    numeric_precision=(INTEGER, lambda it: _precision(it.column.type)),
    numeric_precision_radix=(INTEGER, lambda it: _radix(it.column.type)),
    numeric_scale=(INTEGER, lambda it: _scale(it.column.type)),
    datetime_precision=(INTEGER, _fraction_digits),
    collation_name=(NAME, _collation),
    domain_name=(NAME, lambda it: it.column.type.domain and it.column.type.domain.name),
    udt_catalog=DATABASE,
    udt_schema=(NAME, _base_type_schema),
    udt_name=(NAME, lambda it: it.column.type.short_name),
    is_identity=(YES_OR_NO, lambda it: _yes_or_no(identity_of(it.column))),
    identity_generation=(VARCHAR, lambda it: (identity_of(it.column) or "").upper() or None),
    is_generated=(VARCHAR, lambda it: "ALWAYS" if it.column.generated else "NEVER"),
    generation_expression=(VARCHAR, lambda it, session: _expression(it, session) if it.column.generated else None),
)


class Rule(NamedTuple):
    """To the standard, NOT NULL is a check too."""

    table: CatalogObject
    name: str
    kind: str
    timing: Timing = Timing.NOT_DEFERRABLE


def _rules(session: Access) -> Iterator[Rule]:
    yield from (Rule(it.owner, it.rule.name, KINDS[it.kind], it.timing) for it in _constraints(session))
    for it in _columns(session):
        if it.relation.table and it.column.not_null:
            name = f"{it.relation.namespace}_{it.relation.oid}_{it.column.number}_not_null"
            yield Rule(it.relation.table, name, "CHECK")


class Use(NamedTuple):
    """A column that a constraint names."""

    constraint: Constraint
    table: CatalogObject
    column: TableColumn
    position: int


def _key_columns(session: Access) -> Iterator[Use]:
    for it in _constraints(session):
        yield from (Use(it, it.owner, column, at) for at, column in enumerate(it.columns, 1) if it.kind != "c")


def _needed_columns(session: Access) -> Iterator[Use]:
    for it in _constraints(session):
        yield from (Use(it, it.parent or it.owner, column, 0) for column in it.parent_columns or it.columns)


def _place_in_parent_key(use: Use) -> int | None:
    if not ((key := use.constraint.foreign_key) and (index := use.constraint.index)):
        return None
    return [each.position for each in index.keys].index(key.parent_columns[use.position - 1]) + 1


TABLE: dict[str, Recipe] = {
    "table_catalog": DATABASE,
    "table_schema": (NAME, lambda it: it.table.schema),
    "table_name": (NAME, lambda it: it.table.name),
}
USING_CONSTRAINT: dict[str, Recipe] = {
    "constraint_catalog": DATABASE,
    "constraint_schema": (NAME, lambda use: use.constraint.owner.schema),
    "constraint_name": (NAME, lambda use: use.constraint.rule.name),
}

system_view(
    "information_schema.table_constraints",
    13_005,
    _rules,
    constraint_catalog=DATABASE,
    constraint_schema=(NAME, lambda rule: rule.table.schema),
    constraint_name=(NAME, lambda rule: rule.name),
    **TABLE,
    constraint_type=(VARCHAR, lambda rule: rule.kind),
    is_deferrable=(YES_OR_NO, lambda rule: _yes_or_no(rule.timing != Timing.NOT_DEFERRABLE)),
    initially_deferred=(YES_OR_NO, lambda rule: _yes_or_no(rule.timing == Timing.DEFERRED)),
    enforced=(YES_OR_NO, "YES"),
    nulls_distinct=(YES_OR_NO, lambda rule: "YES" if rule.kind == "UNIQUE" else None),
)
system_view(
    "information_schema.key_column_usage",
    13_006,
    _key_columns,
    **USING_CONSTRAINT,
    **TABLE,
    column_name=(NAME, lambda use: use.column.name),
    ordinal_position=(INTEGER, lambda use: use.position),
    position_in_unique_constraint=(INTEGER, _place_in_parent_key),
)
system_view(
    "information_schema.constraint_column_usage",
    13_007,
    _needed_columns,
    **TABLE,
    column_name=(NAME, lambda use: use.column.name),
    **USING_CONSTRAINT,
)
system_view(
    "information_schema.referential_constraints",
    13_010,
    lambda session: [it for it in _constraints(session) if it.foreign_key],
    constraint_catalog=DATABASE,
    constraint_schema=(NAME, lambda it: it.owner.schema),
    constraint_name=(NAME, lambda it: it.rule.name),
    unique_constraint_catalog=DATABASE,
    unique_constraint_schema=(NAME, lambda it: it.parent.schema),
    unique_constraint_name=(NAME, lambda it: it.index.name if it.index.constraint else None),
    match_option=(VARCHAR, lambda it: "FULL" if it.rule.match_full else "NONE"),
    update_rule=(VARCHAR, lambda it: it.rule.on_update.upper()),
    delete_rule=(VARCHAR, lambda it: it.rule.on_delete.upper()),
)
system_view(
    "information_schema.domains",
    13_011,
    lambda session: session.names.catalog.every(Domain),
    domain_catalog=DATABASE,
    domain_schema=(NAME, lambda it: it.schema),
    domain_name=(NAME, lambda it: it.name),
    data_type=(VARCHAR, lambda it: _data_type(it.value.type)),
    character_maximum_length=(INTEGER, lambda it: _length(it.value.type)),
    numeric_precision=(INTEGER, lambda it: _precision(it.value.type)),
    numeric_scale=(INTEGER, lambda it: _scale(it.value.type)),
    domain_default=(VARCHAR, lambda it, session: default_definition(it.value, session.names)),
    udt_name=(NAME, lambda it: it.value.type.short_name),
)
system_view(
    "information_schema.routines",
    13_008,
    lambda session: [it for it in session.names.catalog.every(Routine) if it.kind != "aggregate"],
    specific_name=(NAME, lambda it: f"{it.name}_{it.oid}"),
    routine_catalog=DATABASE,
    routine_schema=(NAME, lambda it: it.schema),
    routine_name=(NAME, lambda it: it.name),
    routine_type=(VARCHAR, lambda it: it.kind.upper()),
    data_type=(VARCHAR, lambda it: _data_type(it.returns) if it.kind == "function" else None),
    routine_definition=(VARCHAR, lambda it: it.source),
    external_language=(VARCHAR, lambda it: it.language.upper()),
)


class Event(NamedTuple):
    """The standard has a trigger for each verb, and none for TRUNCATE."""

    relation: Relation
    trigger: Trigger
    verb: str


def _events(session: Access) -> Iterator[Event]:
    for it in _shown("r", "v")(session):
        for trigger in triggers_of(it.item, session.names):
            yield from (Event(it, trigger, verb) for verb in trigger.verbs if verb != "TRUNCATE")


system_view(
    "information_schema.triggers",
    13_009,
    _events,
    trigger_catalog=DATABASE,
    trigger_schema=(NAME, lambda it: it.relation.schema),
    trigger_name=(NAME, lambda it: it.trigger.name),
    event_manipulation=(VARCHAR, lambda it: it.verb),
    event_object_schema=(NAME, lambda it: it.relation.schema),
    event_object_table=(NAME, lambda it: it.relation.name),
    action_orientation=(VARCHAR, lambda it: it.trigger.level),
    action_timing=(VARCHAR, lambda it: it.trigger.timing),
)
