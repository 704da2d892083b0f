"""Generic plans, which let a statement that runs many times skip the binder and the planner.

A statement first runs with its parameters as constants, which gives the best plan for those values. When it comes
again it gets a *generic plan*, in which `$1` stays open, and from then on that plan is reused.

Nobody has to tell the cache about a change. Catalogs and settings are immutable, so a plan is valid for any statement
that has the very same catalog and settings that the plan was made with. That also covers DDL which is not committed
yet, and DDL which is rolled back. When a generic plan cannot be used, the statement is planned afresh.
"""

from __future__ import annotations

import weakref
from contextlib import suppress

from minidb.features.plan_cache.parameters import OpenParameters
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows.expressions import compile_all
from minidb.kernel.executor.rows.planning import with_row_executor
from minidb.kernel.expressions.nodes import Cast, Placeholder
from minidb.kernel.on_demand import registry_version
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import choose_operators
from minidb.kernel.session.prepared import COMMANDS, MakeScope, Plan
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.base import SqlType, TypedValue

MOST_VARIANTS = 16
"""How many plans one statement keeps, each for other types of parameters."""
LONG_SCAN_ROWS = 50_000
"""Scanning this many rows takes about as long as planning does."""
SLACK_ROWS = 100


class GenericPlan:
    def __init__(self, tree: ast.Statement, make_scope: MakeScope, context: Context) -> None:
        """The planner's estimates go by the values that the parameters have now."""
        self._parameters = OpenParameters([TypedValue(given.type, None) for given in context.parameters])
        self.types = [given.type for given in context.parameters]
        bound = bind_statement(tree, make_scope(context, self._parameters))
        operator, self.relations = choose_operators(bound.plan, context, parallel=False)
        self.plan = Plan(COMMANDS[type(tree)], with_row_executor(operator, bound.fields, context), bound.fields)
        heaps = [read.scan.table.heap for read in self.relations.read]
        self._limits = [(heap, 2 * heap.version_count + SLACK_ROWS) for heap in heaps]

        # With constants, `SET name = $1` fails if the value is too long, even if it changes no row. So must this plan.
        expressions = (expression for node in operator.walk() for expression in node.expressions)
        casts = [node for expression in expressions for node in expression.walk() if isinstance(node, Cast)]
        of_parameters = [cast for cast in casts if isinstance(cast.arguments[0], Placeholder)]
        self._casts = () if isinstance(tree, ast.Insert) else compile_all(of_parameters)
        self.may_refuse = bool(self._casts or self._parameters.conversions)

    def accepts(self, context: Context) -> bool:
        """Whether the parameters fit the types that the plan needs. If not, a fresh plan will raise the error."""
        try:
            self._parameters.check(context.parameters)
            for cast in self._casts:
                cast((), context)
        except SqlError:
            return False
        return True

    def is_worth_keeping(self, settings: Settings) -> bool:
        """A plan with a long scan is not: it may need workers, and with other values an index might serve."""
        return not any(_is_long(table.heap, settings) for table in self.relations.scanned)

    def is_outgrown(self) -> bool:
        """Whether a table has grown so much that another plan may now be better."""
        for heap, limit in self._limits:  # noqa: SIM110 - every statement runs this, and a generator is slower
            if heap.version_count > limit:
                return True
        return False


class GenericPlans:
    """The generic plans of one statement. Each is for other types of parameters."""

    def __init__(self, tree: ast.Statement) -> None:
        self._tree = tree
        self._plans: list[GenericPlan] = []
        self._assumptions: object = None
        """What the plans were made with."""
        self._watchers: list[object] = []
        self._misses = 0
        self._next_try = 2

    def find(self, context: Context, make_scope: MakeScope) -> Plan | None:
        """Return a generic plan that is ready to run, or None if the statement must be planned afresh."""
        self._check_assumptions(context)
        types = [given.type for given in context.parameters]
        generic: GenericPlan | None
        for generic in self._plans:  # there is usually one, and comparing types is quicker than hashing them
            if generic.types == types and not generic.is_outgrown():
                break
        else:
            generic = self._make_generic(types, context, make_scope)
        if generic is None or (generic.may_refuse and not generic.accepts(context)):
            return None
        generic.relations.declare(context)
        return generic.plan

    def _check_assumptions(self, context: Context) -> None:
        """Drop the plans if the settings, the extensions or a catalog are not those that they were made with."""
        assert context.names is not None
        catalogs = context.names.catalogs()
        assumptions = context.settings, registry_version(), *catalogs, *map(weakref.ref, catalogs.values())
        if assumptions != self._assumptions:
            self._assumptions, self._misses, self._next_try = assumptions, 0, 2
            plans = self._plans = []
            # The plans must go when a catalog does, or an idle session would keep the pages of dropped tables.
            self._watchers = [weakref.ref(catalog, lambda _: plans.clear()) for catalog in catalogs.values()]

    def _make_generic(self, types: list[SqlType], context: Context, make_scope: MakeScope) -> GenericPlan | None:
        """An attempt that comes to nothing has cost a planning, so the wait for the next attempt doubles."""
        self._plans[:] = [generic for generic in self._plans if generic.types != types]
        self._misses += 1
        if self._misses < self._next_try or len(self._plans) >= MOST_VARIANTS:
            return None
        with suppress(SqlError):
            generic = GenericPlan(self._tree, make_scope, context)
            if generic.is_worth_keeping(context.settings):
                self._plans.append(generic)
                return generic
        self._next_try *= 2
        return None


def _is_long(heap: Heap, settings: Settings) -> bool:
    is_parallel = settings.debug_parallel_query or heap.size >= settings.min_parallel_table_scan_size
    return is_parallel or heap.version_count >= LONG_SCAN_ROWS
