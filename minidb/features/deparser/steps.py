"""The statements that would make a catalog's objects again. A dump prints them, and a database file stores them.

An object is made in one or more *steps*, and each step belongs to a *phase*. All the steps of one phase run before any
step of the next. That breaks every cycle, so two tables may refer to each other:

    TABLES   CREATE TABLE a (...)                            CREATE TABLE b (...)
    INDEXES  ALTER TABLE a ADD PRIMARY KEY (id)              ALTER TABLE b ADD PRIMARY KEY (id)
    RULES    ALTER TABLE a ADD FOREIGN KEY ... REFERENCES b  ALTER TABLE b ADD FOREIGN KEY ... REFERENCES a

A feature that adds a kind of object registers a function with `define`. Its objects are then dumped, logged and
recovered, with no further code.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from enum import IntEnum, auto
from functools import singledispatch
from graphlib import TopologicalSorter
from typing import NamedTuple, Protocol

from minidb.features.deparser.collations import column_clauses
from minidb.features.deparser.definitions import constraint_definition, index_definition
from minidb.features.deparser.printer import quote_path, type_text
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import PUBLIC, Address, CatalogObject, Schema
from minidb.kernel.catalog.table import ColumnProperty, Constraint, Table, TableColumn
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.types.collation import STANDARD, Collation


class Phase(IntEnum):
    ROLES = auto()
    SCHEMAS = auto()
    COLLATIONS = auto()
    SEQUENCES = auto()
    TYPES = auto()
    ROUTINES = auto()
    TABLES = auto()
    """A dump has its rows after this phase, so that each index is built in one go."""
    OPTIONS = auto()
    INDEXES = auto()
    RULES = auto()
    VIEWS = auto()
    UNSTABLE_RULES = auto()
    """Rows that obey these rules today may break them on another day, or in another time zone."""
    TRIGGERS = auto()
    COMMENTS = auto()
    PRIVILEGES = auto()


class Step(NamedTuple):
    phase: int
    sql: str
    makes: Address | None = None
    needs: Collection[Address] = ()
    """What other steps must make first. This matters only if the phases alone do not ensure it."""
    for_postgres: str | None = None
    """What PostgreSQL must be told instead, if it differs. It is empty if PostgreSQL has nothing like it."""


class Target(NamedTuple):
    """Where the steps will run."""

    names: Namespace
    database_name: str
    collation: Collation
    """The default of the database there."""
    is_dump: bool
    """A dump runs in a database that has the schema `public` already, and must itself set each `unversioned_state`."""


@singledispatch
def define(item: CatalogObject, target: Target) -> Iterator[Step]:
    """Extension point: yield the steps that make an object. They may name only the objects that it depends on."""
    raise TypeError(f"nothing defines a {type(item).__name__}")


@singledispatch
def define_property(part: ColumnProperty, column: TableColumn, table: Table, target: Target) -> str | Step | None:
    """Extension point: return the clause that gives a column this property, or else a later step that does."""
    raise TypeError(f"nothing defines a {type(part).__name__}")


@singledispatch
def define_constraint(constraint: Constraint | Index, table: Table, target: Target) -> Step:
    """Extension point: a kind of constraint may change this step, to put it in another phase for example."""
    return constraint_step(constraint, table, target)


@singledispatch
def storage_text(stored: object) -> str:
    """Extension point: return the WITH (...) of a heap or an index. PostgreSQL is not told of it."""
    return ""


class State(Protocol):
    """The part of an object that changes outside transactions, such as the counter of a sequence."""

    on_change: Callable[[], None]
    """The state calls this after each change."""

    def save(self) -> list[int]: ...

    def restore(self, numbers: list[int]) -> None: ...


@singledispatch
def unversioned_state(item: CatalogObject) -> State | None:
    """Extension point: return an object's `State`, if it has one. A transaction that changes it must have an id."""
    return None


def in_order(steps: Mapping[int, list[Step]]) -> Iterator[Step]:
    """Put the steps of many objects, which are given by oid, in an order in which they can run."""
    for phase in sorted({step.phase for own in steps.values() for step in own}):
        in_phase = {oid: [step for step in own if step.phase == phase] for oid, own in steps.items()}
        needs = {oid: {needed.oid for step in own for needed in step.needs} for oid, own in in_phase.items()}
        sorter = TopologicalSorter[int](dict.fromkeys(steps, ()))  # objects that need nothing keep their order
        for oid, needed in needs.items():
            sorter.add(oid, *[other for other in needed if other in steps and other != oid])
        for oid in sorter.static_order():
            yield from in_phase[oid]


def full_name(item: CatalogObject) -> str:
    return quote_path(item.schema, item.name)


def postgres_form(tree: ast.Node) -> str | None:
    """The `for_postgres` of a step that holds this tree. PostgreSQL lacks the functions that MySQL's port calls."""
    calls = [node for node, _ in nodes_in(tree) if isinstance(node, ast.Call)]
    return "" if any(call.name.startswith("mysql_") for call in calls) else None


# The kernel's own kinds of object


@define.register
def _define_schema(schema: Schema, target: Target) -> Iterator[Step]:
    if schema.name != PUBLIC or not target.is_dump:
        yield Step(Phase.SCHEMAS, f"CREATE SCHEMA {full_name(schema)}")


@define.register
def _define_table(table: Table, target: Target) -> Iterator[Step]:
    clauses = []
    for column in table.columns:
        forms = [define_property(each, column, table, target) for each in column.properties]
        clauses.append("".join(f" {form}" for form in forms if isinstance(form, str)))
        yield from (form for form in forms if isinstance(form, Step))
    own, other = (_create_table(table, clauses, target, for_postgres) for for_postgres in (False, True))
    own += storage_text(table.heap)
    yield Step(Phase.TABLES, own, for_postgres=None if other == own else other)
    yield from index_steps(table, target)
    for constraint in table.constraints:
        yield define_constraint(constraint, table, target)


def index_steps(table: Table, target: Target) -> Iterator[Step]:
    for index in table.indexes:
        storage = storage_text(index)
        if index.constraint:
            step = constraint_step(index, table, target)._replace(phase=Phase.INDEXES)
            own = f"){storage}".join(step.sql.rsplit(")", 1))  # the options follow the list of columns
        else:
            step = Step(Phase.INDEXES, index_definition(table, index, target.names))
            own = index_definition(table, index, target.names, storage)
        yield step._replace(sql=own, for_postgres=step.sql if storage else None)


def constraint_step(constraint: Constraint | Index, table: Table, target: Target) -> Step:
    text = constraint_definition(constraint, table, target.names, pretty=True)
    sql = f"ALTER TABLE {full_name(table)} ADD CONSTRAINT {quote_path(constraint.name)} {text}"
    return Step(Phase.RULES, sql, makes=table.address_of(constraint))


def _create_table(table: Table, clauses: list[str], target: Target, for_postgres: bool) -> str:
    default = target.collation
    if for_postgres and not default.is_deterministic:  # none of its databases can have such a default
        default = STANDARD
    lines = []
    for column, properties in zip(table.columns, clauses, strict=True):
        collation = column_clauses(column.collation, default, target.names, for_postgres)
        not_null = " NOT NULL" if column.not_null else ""
        lines.append(
            f"\n    {quote_path(column.name)} {type_text(column.type, target.names)}{collation}{properties}{not_null}"
        )
    return f"CREATE TABLE {full_name(table)} ({','.join(lines)}\n)"
