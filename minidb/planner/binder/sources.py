"""Binding FROM: tables, views, functions, derived tables, and joins of them."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState, unsupported
from minidb.executor.joins.join import JoinKind
from minidb.expressions.conditional import Coalesce
from minidb.expressions.nodes import Expression
from minidb.planner import logical
from minidb.planner.binder.coercion import known, unify
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.lifting import define, lift_sets
from minidb.planner.binder.overloads import call
from minidb.planner.binder.scope import Named, Scope, Source, aliased, table_columns
from minidb.planner.collations import derive
from minidb.planner.logical import Definition, Plan, Variable, passed_on, variables_in
from minidb.sql import ast


class From(NamedTuple):
    plan: Plan
    scope: Scope
    """With the names that this part of FROM brings in."""


def bind_from(item: ast.FromItem | None, scope: Scope, qualified: bool = False) -> From:
    """If `qualified`, EXPLAIN will show each column with its table's name."""
    match item:
        case None:
            return From(logical.ONE_ROW, scope.with_sources())
        case ast.Join():
            return _join(item, scope)
        case ast.FromFunction():
            return _function(item, From(logical.ONE_ROW, scope.with_sources()))
        case ast.FromQuery():
            bound = scope.query(item.query)
            plan, source = bound.plan, Source(item.alias.name, bound.columns)
        case ast.FromTable(table=ast.TableName(name, None)) if name in scope.common_tables:
            bound = scope.common_tables[name]()
            plan, source = bound.plan, Source(name, bound.columns)
        case ast.FromTable():
            plan, source = _relation(item, scope, qualified or scope.outer is not None)
    return From(plan, scope.with_sources(aliased(source, item.alias)))


def _relation(item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    """A view knows its tables by their old names and columns, which are matched to today's by number."""
    written = scope.usage.relations[item.table] = scope.pinned.get(item.table) or scope.relation(item.table)
    relation = scope.names.by_oid(written.oid)
    name = item.alias.name if item.alias else relation.name
    if isinstance(relation, Table):
        variables = tuple(column.variable for column in table_columns(relation, f"{name}." * qualified))
        plan: Plan = logical.Scan(variables, relation, name)
        key = [variables[key.position] for key in relation.primary_key.keys] if relation.primary_key else []
    else:
        plan = scope.view_plan(relation)
        variables, key = plan.outputs, []
    by_number = {column.number: variable for column, variable in zip(relation.columns, variables, strict=True)}
    scope.usage.origins.update({variable: (relation.oid, number) for number, variable in by_number.items()})
    columns = [Named(old.name, by_number.get(old.number) or Variable(old.type, old.name)) for old in written.columns]
    return plan, Source(written.name, columns, written.schema, key)


def _function(item: ast.FromFunction, left: From) -> From:
    """A function may read the columns to its left. Its rows then come beside the row that it read."""
    name = item.alias.name if item.alias else item.call.name
    value = ExpressionBinder(left.scope, "functions in FROM", allows_sets=True).bind(item.call)
    is_lateral = not left.scope.variables.isdisjoint(variables_in([value]))
    base = left.plan if is_lateral else logical.ONE_ROW
    plan, (value,) = lift_sets(base, [known(value)])
    plan = logical.Project(plan, (*passed_on(base.outputs), define(value, name)))
    return From(plan, left.scope.with_sources(aliased(Source(name, [Named(name, plan.outputs[-1])]), item.alias)))


def _join(node: ast.Join, scope: Scope) -> From:
    left = bind_from(node.left, scope, qualified=True)
    if isinstance(node.right, ast.FromFunction):
        right = _function(node.right, left)
    else:
        right = bind_from(node.right, scope, qualified=True)
    both = side_by_side(left.scope, right.scope, node)
    merges = [_merge(name, left.scope, right.scope, node) for name in _shared_names(node, left.scope, right.scope)]
    conditions = tuple(merge.condition for merge in merges)
    if node.on:
        conditions = (ExpressionBinder(both, "JOIN conditions").condition(node.on, "JOIN/ON"),)

    if len(right.plan.outputs) > 1 and isinstance(node.right, ast.FromFunction):  # it has the left side within it
        if node.kind != "inner":
            raise unsupported("an outer join with a function that reads the other side", node.right.span)
        plan = logical.filtered(right.plan, conditions)
    elif node.kind == "right":
        plan = logical.Join(right.plan, left.plan, JoinKind.LEFT, conditions)
    else:
        plan = logical.Join(left.plan, right.plan, JoinKind[node.kind.upper()], conditions)

    if computed := tuple(merge.column for merge in merges if merge.column.variable != merge.column.expression):
        plan = logical.Project(plan, passed_on(plan.outputs) + computed)
    merged = {merge.name: merge.column.variable for merge in merges}
    columns = (*map(Named, merged, merged.values()), *(column for column in both.columns if column.name not in merged))
    if node.alias:
        return From(plan, scope.with_sources(aliased(Source(node.alias.name, columns), node.alias)))
    return From(plan, evolve(both, columns=columns))


def side_by_side(left: Scope, right: Scope, place: ast.Node) -> Scope:
    """Two tables of one name may meet only if they are in different schemas."""
    for first, second in ((a, b) for b in right.sources for a in left.sources if a.name == b.name):
        if first.schema == second.schema or None in (first.schema, second.schema):
            raise SqlError(SqlState.DUPLICATE_ALIAS, f'table name "{first.name}" specified more than once', place.span)
    return evolve(left, sources=left.sources + right.sources, columns=left.columns + right.columns)


def _shared_names(node: ast.Join, left: Scope, right: Scope) -> Sequence[ast.Name]:
    if node.natural:
        names = {column.name for column in right.columns}
        return [ast.Name(column.name, span=node.span) for column in left.columns if column.name in names]
    for position, name in enumerate(node.using):
        if name in node.using[:position]:
            message = f'column name "{name.text}" appears more than once in USING clause'
            raise SqlError(SqlState.DUPLICATE_COLUMN, message, name.span)
    return node.using


class _Merge(NamedTuple):
    """A column of USING."""

    name: str
    condition: Expression
    column: Definition


def _merge(name: ast.Name, left: Scope, right: Scope, node: ast.Join) -> _Merge:
    """The merged column takes its value from the side that is sure to have one."""
    sides = [evolve(side, outer=None).column(ast.ColumnName(name.text, span=name.span)) for side in (left, right)]
    common, (first, second) = unify("JOIN/USING", sides)
    if node.kind == "full":
        value: Expression = Coalesce(common, arguments=(first, second))
    elif node.kind == "inner":  # both are, so the one that needs no cast is preferred
        value = second if sides[0].type != common == sides[1].type else first
    else:
        value = first if node.kind == "left" else second
    merged = Variable(common, name.text, derive(sides).collation)
    if isinstance(value, Variable) and (value.type, value.collation) == (merged.type, merged.collation):
        merged = value
    return _Merge(name.text, call("=", *sides), Definition(merged, value))
