"""System views: relations whose rows Python code makes each time that they are read.

A view is a function that lists its subjects, and a type and a value for each column:

    system_view("pg_pages", 12_100, every(Table), name=(TEXT, lambda it: it.name), bytes=(INTEGER, 8192))

This feature has the mechanism. Most of the views are in pg_catalog, and a feature that adds a kind of object declares
the view that lists it. This is also a small example of a new kind of relation, with its own plan node and operator. It
uses `Relation`, `SYSTEM_RELATIONS` and `bind_relation`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import singledispatch
from typing import Any, TypeAlias

from attrs import evolve, frozen

from minidb.kernel.binder import scope as scopes
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.catalog.namespace import INFORMATION_SCHEMA, PG_CATALOG, SYSTEM_RELATIONS
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.catalog.table import Relation, TableColumn
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.registry import SessionAccess, session_of
from minidb.kernel.interrupts import interruptible
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Source, Variable
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import prune
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Category, Column, SqlType
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.collation import DEFAULT, C
from minidb.kernel.types.names import find_type

# Declaring a view.

Recipe: TypeAlias = tuple[SqlType, Callable[..., object] | str | float | None]
"""The value is a function of the row's subject, and of the session if it needs that. Or it is the same in every row."""


def system_view(name: str, number: int, subjects: Callable[[Access], Iterable[object]], /, **columns: Recipe) -> None:
    """Extension point: add a view to pg_catalog, or to the schema that `name` has. `number` is the view's own oid."""

    def read(session: SessionAccess, positions: Sequence[int]) -> Batch:
        assert isinstance(session, Access)
        recipes = [*columns.values(), (find_type("oid"), number)]  # the last is the hidden column `tableoid`
        rows = list(subjects(session))
        return Columns([_column(*recipes[position], rows, session) for position in positions], len(rows))

    described = tuple(
        TableColumn(at, column, sql_type, C if sql_type.category is Category.STRING else DEFAULT)
        for at, (column, (sql_type, _)) in enumerate(columns.items(), 1)
    )
    schema, _, name = name.rpartition(".")
    SYSTEM_RELATIONS[number] = SystemView(number, schema or PG_CATALOG, name, described, read)


def _column(sql_type: SqlType, value: Any, rows: list[Any], session: Access) -> Column:
    if not callable(value):
        return sql_type.column([value]).repeat(len(rows))
    more = [session] * (value.__code__.co_argcount - 1)
    return sql_type.column([value(row, *more) for row in interruptible(rows)])


# What the views of several features have in common.

LISTED_IN: dict[str, int] = {}
"""Extension point: the oid of the view that lists each kind of object or part, as in `{"function": 1255}`.

With that, pg_depend shows what such an object depends on, and pg_description shows its comment.
"""

SYSTEM_SCHEMA_OIDS = {PG_CATALOG: 11, INFORMATION_SCHEMA: 13_000}
ADMINISTRATOR_OID = 10


def every(kind: type[CatalogObject]) -> Callable[[Access], Iterable[object]]:
    """Return the `subjects` of a view that has a row for each object of a class."""
    return lambda session: session.names.catalog.every(kind)


def schema_oid(name: str, session: Access) -> int:
    return SYSTEM_SCHEMA_OIDS.get(name) or session.names.schema(name).oid


@singledispatch
def owner_oid(subject: Address, session: Access) -> int:
    """Extension point: return the role that owns an object. Unless a feature adds roles, that is the administrator."""
    return ADMINISTRATOR_OID


@singledispatch
def access_list(subject: Address, session: Access) -> tuple[str, ...] | None:
    """Extension point: return the privileges on an object or a column, such as `ada=r/bob`. None means the default."""
    return None


# A system view, and the operator that reads one. The view is in no catalog, and every database has it.


@frozen(eq=False)
class SystemView(Relation):
    """Its oid is below 16,384, where those of other objects begin."""

    kind = "view"

    read: Callable[[SessionAccess, Sequence[int]], Batch]
    """Returns all its rows, with only the columns at the given positions."""


@frozen(eq=False)
class SystemViewScan(Operator):
    """Makes the rows now, from the catalog that the statement sees."""

    view: SystemView
    positions: tuple[int, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        if len(rows := self.view.read(session_of(context), self.positions)):
            yield from rows.split()

    def explain(self) -> list[str]:
        return [f"System Scan on {self.view.name}"]


# The logical node SystemScan: how the binder makes one, and what the planner does with it.


@frozen(eq=False, slots=False)
class SystemScan(Source):
    view: SystemView
    positions: tuple[int, ...]
    """Which of the view's columns the scan gives."""

    def describe(self) -> str:
        return f"Scan {self.view.name}: {', '.join(map(str, self.columns))}".removesuffix(": ")


@bind_relation.register
def bind_system_view(
    view: SystemView, item: ast.FromTable, scope: scopes.Scope, qualified: bool
) -> tuple[Plan, scopes.Source]:
    columns = scopes.table_columns(view)
    hidden = scopes.Named("tableoid", Variable(find_type("oid"), "tableoid"))
    variables = tuple(column.variable for column in (*columns, hidden))
    plan = SystemScan(variables, view, tuple(range(len(variables))))
    return plan, scopes.Source(view.name, columns, view.schema, system=[hidden], plan=plan)


@make_operator.register
def _make_system_scan(plan: SystemScan, planner: Planner) -> Planned:
    return Planned(SystemViewScan(plan.view, plan.positions), plan.outputs)


@prune.register
def _prune_system_scan(plan: SystemScan, needed: Set[Variable]) -> Plan:
    """A system view computes its columns when it is read, so it is asked only for those that are needed."""
    read = {column: at for column, at in zip(plan.columns, plan.positions, strict=True) if column in needed}
    return evolve(plan, columns=tuple(read), positions=tuple(read.values()))
