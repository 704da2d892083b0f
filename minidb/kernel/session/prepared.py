"""The two forms in which a session keeps a statement: parsed, and planned.

A `Prepared` statement holds a syntax tree, and may run any number of times. For each run the binder and the planner
turn the tree into a `Plan`, which holds the operators.

    text --parse--> Prepared --bind and plan--> Plan --execute--> Result

For a lookup by key, the first two arrows take far longer than the last. So `Session.run` asks a `StatementCache` before
each of them. The kernel's own cache remembers nothing. The feature `plan_cache` has one that does.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, singledispatch
from typing import Any, NamedTuple, TypeAlias

from minidb.kernel.binder.scope import Bound, Parameters, Scope
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.errors import Span
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.planning import with_row_executor
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session.state import SessionState
from minidb.kernel.types.base import Field, SqlType, TypedValue

Parse: TypeAlias = Callable[[str], list[ast.Statement]]
MakeScope: TypeAlias = Callable[[Context, Parameters], Scope]

COMMANDS = {ast.Query: "SELECT", ast.Insert: "INSERT", ast.Update: "UPDATE", ast.Delete: "DELETE"}
"""The statements that have a plan."""


@singledispatch
def type_as_of(sql_type: SqlType, catalog: Catalog) -> SqlType:
    """Extension point: for a type that DDL can change, such as an enum, return the version that a catalog has."""
    return sql_type


class Prepared:
    """A statement that has been parsed."""

    parameter_types: tuple[SqlType, ...] = ()
    fields: tuple[Field, ...] | None = None
    """These two are what `Session.prepare` found. A run may be given other types, and then have other fields."""
    text = ""
    """Its text, if a client has asked the server to keep it."""
    literals: Sequence[TypedValue] = ()
    """The values of the parameters, if a cache has put parameters in the place of the text's literals."""
    cached_plans: Any = None
    """A cache may keep the statement's plans here."""

    def __init__(self, tree: ast.Statement) -> None:
        self.tree = tree
        self.has_plan = type(tree) in COMMANDS
        self.is_write = ast.is_write(tree)

    def update_types(self, state: SessionState) -> None:
        """Follow any change to the types of the parameters and the fields. An enum may have gained a label."""
        if self._has_catalog_types:
            catalog = state.names(as_query=False).catalog
            self.parameter_types = tuple(type_as_of(each, catalog) for each in self.parameter_types)
            if self.fields:
                self.fields = tuple(each._replace(type=type_as_of(each.type, catalog)) for each in self.fields)

    @cached_property
    def _has_catalog_types(self) -> bool:
        return any(each.catalog_oid for each in (*self.parameter_types, *(each.type for each in self.fields or ())))

    def span_in_text(self, span: Span) -> Span:
        """Say where a part of the tree stands in the client's text. A cached tree may come from another text."""
        return span


class Plan(NamedTuple):
    command: str
    operator: Operator
    fields: tuple[Field, ...] | None


def make_plan(statement: Prepared, bound: Bound, context: Context) -> Plan:
    """Choose the operators and the executor for one run. Only a query may use parallel workers."""
    operator = optimize(bound.plan, context, parallel=not statement.is_write)
    operator = with_row_executor(operator, bound.fields, context)
    return Plan(COMMANDS[type(statement.tree)], operator, bound.fields)


class StatementCache:
    """Extension point: a subclass, named in `Session.cache_class`, lets repeated statements skip some steps."""

    def __init__(self, state: SessionState) -> None:
        self.state = state

    def statements(self, sql: str, parse: Parse) -> list[Prepared]:
        """Return the statements of a text."""
        return [Prepared(tree) for tree in parse(sql)]

    def plan(self, statement: Prepared, context: Context, make_scope: MakeScope) -> Plan | None:
        """Return a plan that is ready to run, or None if the statement must be bound and planned."""
        return None
