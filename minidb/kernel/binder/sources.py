"""Binding FROM: tables, subqueries, functions, and joins of them.

Each item of FROM gives two things: a plan that produces its rows, and a scope that has the names of its columns. A
join combines the plans of its two sides in a Join node, and their scopes by putting the names side by side:

    FROM a JOIN b ON a.x = b.y        plan    Join on x = y         scope    a: x, ...
                                                Scan a                       b: y, ...
                                                Scan b

The two sides of a join usually cannot see each other. The exception is a *lateral* item, such as the function in
`FROM t, generate_series(1, t.n)`, which reads the columns to its left. The feature `lateral` joins such an item.
"""

from collections.abc import Sequence
from functools import singledispatch
from itertools import product
from typing import NamedTuple

from attrs import evolve

from minidb.kernel.binder.coercion import unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.lifting import define, lift_sets
from minidb.kernel.binder.scope import Named, Scope, Source, aliased, system_columns, table_columns
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Plan
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN


class From(NamedTuple):
    """A bound part of FROM."""

    plan: Plan
    scope: Scope
    """It has the names that this part brings in."""


def bind_from(item: ast.FromItem | None, scope: Scope, qualified: bool = False) -> From:
    """A query without FROM reads one row that has no columns.

    If `qualified`, EXPLAIN will show each column with the name of its table.
    """
    scope = scope.with_sources()
    return bind_from_item(item, scope, qualified) if item else From(logical.ONE_ROW, scope)


@singledispatch
def bind_from_item(item: ast.FromItem, scope: Scope, qualified: bool) -> From:
    """Extension point: a feature registers a function here for each subclass of a FROM item that it adds.

    The scope has the items to the left of this one. Only a lateral item may read them.
    """
    match item:
        case ast.Join():
            return _bind_join(item, scope)
        case ast.FromFunction():
            return bind_from_function(item, scope)
        case ast.FromQuery():
            bound = scope.query(item.query)
            plan, source = bound.plan, Source(item.alias.name, bound.columns, plan=bound.plan)
        case ast.FromTable(table=ast.TableName(name, None)) if name in scope.local_tables:
            bound = scope.local_tables[name]()
            plan, source = bound.plan, Source(name, bound.columns)
        case ast.FromTable():
            relation = scope.relation(item.table)
            plan, source = bind_relation(relation, item, scope, qualified or scope.outer is not None)
            if scope.names.role:
                source = Guard.installed.reading(relation, source, scope.names)
    return From(plan, scope.with_sources(aliased(source, item.alias)))


@singledispatch
def bind_relation(relation: Relation, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    """Extension point: return the plan that reads a relation, and the names that it brings into scope."""
    assert isinstance(relation, Table), f"nothing reads a {type(relation).__name__}"
    label = item.alias.name if item.alias else relation.name
    columns = table_columns(relation, f"{label}." if qualified else "")
    scan = logical.Scan(tuple(column.variable for column in columns), relation, label)
    plan = scan.with_system_columns() if scope.has_system_columns else scan
    system = system_columns(plan.outputs) if scope.has_system_columns else ()
    key = [columns[key.position].variable for key in relation.primary_key.keys] if relation.primary_key else []
    return plan, Source(relation.name, columns, item.table.schema or relation.schema, key, system, plan)


def bind_from_function(item: ast.FromFunction, scope: Scope) -> From:
    """The plan is a Project over a ProjectSet, which calls the function for its one input row."""
    name = item.alias.name if item.alias else item.call.name.rpartition(".")[2]
    call = unknown_as_text(ExpressionBinder(scope, "functions in FROM", allows_sets=True).bind(item.call))
    plan, (value,) = lift_sets(logical.ONE_ROW, [call])

    if value is call and call.type.fields:  # the row is computed once, and not once for each of its fields
        row = define(call)
        plan, value = logical.Project(plan, (row,)), row.variable

    # A function that returns rows gives a column for each field. Any other gives one column.
    fields: Sequence[tuple[str, Expression]]
    if isinstance(call, TableCall) and call.function.fields:
        fields = [(each.name, FunctionCall(each.returns, each, arguments=(value,))) for each in call.function.fields]
    elif isinstance(call, TableCall) and call.function.column_name:
        fields = [(call.function.column_name, value)]
    else:
        fields = fields_of(call.type, value) or [(name, value)]
    columns = [define(field, label) for label, field in fields]
    source = Source(name, [Named(variable.name, variable) for variable, _ in columns], is_scalar=not call.type.fields)
    return From(logical.Project(plan, tuple(columns)), scope.with_sources(aliased(source, item.alias)))


@singledispatch
def fields_of(sql_type: SqlType, value: Expression) -> list[tuple[str, Expression]]:
    """Extension point: for a type of rows, return the name and the value of each field."""
    return []


def _bind_join(node: ast.Join, scope: Scope) -> From:
    left, right = bind_sides(node, scope)
    both = side_by_side(left.scope, right.scope, node)
    conditions = (ExpressionBinder(both, "JOIN conditions").condition(node.on, "JOIN/ON"),) if node.on else ()
    return named_join(join_plan(node, left, right, conditions), both, node.alias)


def bind_sides(node: ast.Join, scope: Scope) -> tuple[From, From]:
    """Bind both sides of a join. The right side is given the names of the left, in case it is a lateral item."""
    left = bind_from_item(node.left, scope, True)
    to_the_left = evolve(scope, sources=scope.sources + left.scope.sources, columns=scope.columns + left.scope.columns)
    right = bind_from_item(node.right, to_the_left, True)
    if node.kind in ("right", "full"):
        left = _nullable(left)
    if node.kind in ("left", "full"):
        right = _nullable(right)
    return left, right


def _nullable(side: From) -> From:
    """Mark the side of an outer join that may be padded with NULLs.

    A feature may need to tell such a padded row from a real row of NULLs. It tests a system column, which is never NULL
    in a real row. A source that has no system column gets a marker column, which is always true, in place of one.
    """
    plan, scope = side
    present = []
    if scope.has_system_columns and not all(source.system for source in scope.sources):
        marker = define(Constant(BOOLEAN, True))
        plan = logical.Project(plan, (*logical.passed_on(plan.outputs), marker))
        present = [Named("", marker.variable)]
    sources = [source._replace(is_nullable=True, system=source.system or present) for source in scope.sources]
    return From(plan, evolve(scope, sources=tuple(sources)))


def join_plan(node: ast.Join, left: From, right: From, conditions: tuple[Expression, ...]) -> Plan:
    if not isinstance(right.plan, logical.Scan) and left.scope.is_read_by(right.plan.free_variables()):
        return lateral_join(node, left.plan, right.plan, conditions)
    if node.kind == "right":  # it is a left join with the sides swapped, so later stages have one kind fewer to handle
        return logical.Join(right.plan, left.plan, JoinKind.LEFT, conditions)
    return logical.Join(left.plan, right.plan, JoinKind[node.kind.upper()], conditions)


@singledispatch
def lateral_join(node: ast.Node, left: Plan, right: Plan, conditions: tuple[Expression, ...]) -> Plan:
    """Extension point: return the plan of a join whose right side reads its left side."""
    raise unsupported("a join whose right side reads its left", node.span)


def named_join(plan: Plan, scope: Scope, alias: ast.Alias | None) -> From:
    """In `(a JOIN b ON ...) AS j`, the alias hides the names `a` and `b`."""
    if alias:
        scope = scope.with_sources(aliased(Source(alias.name, scope.columns, plan=plan), alias))
    return From(plan, scope)


def side_by_side(left: Scope, right: Scope, place: ast.Node) -> Scope:
    """Make a scope that has the names of both. Two tables may share a name only if they are in different schemas."""
    for second, first in product(right.sources, left.sources):
        if first.name == second.name and (first.schema == second.schema or None in (first.schema, second.schema)):
            raise SqlError(SqlState.DUPLICATE_ALIAS, f'table name "{first.name}" specified more than once', place.span)
    return evolve(left, sources=left.sources + right.sources, columns=left.columns + right.columns)
