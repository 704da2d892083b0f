"""Plans, and the cache that lets a prepared statement skip the binder and the planner.

A statement first runs with its parameters as constants, which gives the best plan for those values. When it comes
again it gets a generic plan, which it keeps. The cache never has to hear of a change: catalogs and settings are values,
so a plan is good for whoever has the very ones that it was made with. That covers DDL that is not committed, and DDL
that is rolled back. Whatever a generic plan cannot do, a fresh one does, and that includes raising the error.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from attrs import Factory, frozen

from minidb.kernel.binder.parameters import OpenParameters, Parameters
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.writes import bind_statement
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.planning import with_row_executor
from minidb.kernel.on_demand import change_count
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import choose_operators, optimize
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.base import Field, SqlType, TypedValue

Scoping: TypeAlias = Callable[[Parameters], Scope]
"""It makes the scope for one binding."""

MOST_VARIANTS = 16
"""How many plans one statement keeps, each for other types of parameters."""
LONG_SCAN_ROWS = 50_000
"""Scanning so many takes about as long as planning does."""
SLACK_ROWS = 100


class Plan(NamedTuple):
    operator: Operator
    fields: tuple[Field, ...] | None


def fresh_plan(statement: ast.Plannable, scope: Scoping, context: Context) -> Plan:
    bound = bind_statement(statement, scope(Parameters(context.parameters)))
    operator = optimize(bound.plan, context, parallel=isinstance(statement, ast.Query))
    return Plan(with_row_executor(operator, bound.fields, context), bound.fields)


class GenericPlan:
    def __init__(self, statement: ast.Plannable, scope: Scoping, context: Context) -> None:
        """The planner's estimates go by the values that are in the context now."""
        self.parameters = OpenParameters([TypedValue(given.type, None) for given in context.parameters])
        bound = bind_statement(statement, scope(self.parameters))
        operator, self.footprint = choose_operators(bound.plan, context, parallel=False)
        self.plan = Plan(with_row_executor(operator, bound.fields, context), bound.fields)
        self._limits = [(table.heap, 2 * table.heap.version_count + SLACK_ROWS) for table in self.footprint.read]

    def is_worth_keeping(self, settings: Settings) -> bool:
        """A long scan is not: it may want workers, and with other values an index might serve."""
        return not any(_is_long(table.heap, settings) for table in self.footprint.scanned)

    def is_outgrown(self) -> bool:
        return any(heap.version_count > limit for heap, limit in self._limits)


class PlanCache:
    """The generic plans of one statement, by the types of its parameters."""

    def __init__(self) -> None:
        self._plans: dict[tuple[SqlType, ...], GenericPlan] = {}
        self._catalogs: list[weakref.ref[Catalog]] = []
        self._surroundings: object = None
        self._misses, self._next_try = 0, 2

    def plan(self, statement: ast.Plannable, scope: Scoping, context: Context) -> Plan:
        assert context.transaction is not None
        self._check_assumptions(context)
        types = tuple([given.type for given in context.parameters])
        generic = self._plans.get(types)
        if generic is None or generic.is_outgrown():
            self._plans.pop(types, None)
            if generic := self._generalize(statement, scope, context):
                self._plans[types] = generic
        if generic is None or not generic.parameters.accepts(context.parameters):
            return fresh_plan(statement, scope, context)
        generic.footprint.declare(context.transaction)
        return generic.plan

    def _check_assumptions(self, context: Context) -> None:
        assert context.names is not None
        spaces = [context.names, *context.names.neighbours()]
        surroundings = context.settings, change_count(), [space.alias for space in spaces]
        if surroundings != self._surroundings or [space.catalog for space in spaces] != [r() for r in self._catalogs]:
            self._surroundings, self._misses, self._next_try = surroundings, 0, 2
            plans = self._plans = {}
            # The plans go when a catalog does, or an idle session would keep the pages of dropped tables.
            self._catalogs = [weakref.ref(space.catalog, lambda _: plans.clear()) for space in spaces]

    def _generalize(self, statement: ast.Plannable, scope: Scoping, context: Context) -> GenericPlan | None:
        """A try that comes to nothing has cost a planning, so the wait for the next one doubles."""
        self._misses += 1
        if self._misses < self._next_try or len(self._plans) >= MOST_VARIANTS:
            return None
        with suppress(SqlError):
            if (generic := GenericPlan(statement, scope, context)).is_worth_keeping(context.settings):
                return generic
        self._next_try *= 2
        return None


@frozen(eq=False)
class Prepared:
    """A statement that one session expects to run many times."""

    statement: ast.Statement
    parameter_types: tuple[SqlType, ...] = ()
    fields: tuple[Field, ...] | None = None
    """These two are what `Session.prepare` found. A run may be given other types, and have other fields."""
    cache: PlanCache = Factory(PlanCache)


def _is_long(heap: Heap, settings: Settings) -> bool:
    is_parallel = settings.debug_parallel_query or heap.size >= settings.min_parallel_table_scan_size
    return is_parallel or heap.version_count >= LONG_SCAN_ROWS
