"""Binding FROM: tables, views, functions, derived tables, and joins of them."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from minidb.kernel.binder.coercion import known, unify
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.lifting import define, lift_sets
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Enclosing, Named, Scope, Source, aliased, system_columns, table_columns
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.joins.join import JoinKind
from minidb.kernel.expressions.calls import ORDINALITY, TableCall
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Definition, Plan, Variable, passed_on, variables_in
from minidb.kernel.types.integers import BIGINT


class From(NamedTuple):
    plan: Plan
    scope: Scope
    """With the names that this part of FROM brings in."""
    includes_left: bool = False
    """Whether it reads the other side of its join, and so has that side within its plan."""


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
            plan, source = bound.plan, Source(item.alias.name, bound.columns, plan=bound.plan)
        case ast.FromTable(table=ast.TableName(name, None)) if name in scope.local_tables:
            bound = scope.local_tables[name]()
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
        scan = logical.Scan(variables, relation, name)
        plan: Plan = scan.with_system_columns() if scope.has_system_columns else scan
        key = [variables[key.position] for key in relation.primary_key.keys] if relation.primary_key else []
    else:
        plan = scope.view_plan(relation)
        variables, key = plan.outputs, []
    by_number = {column.number: variable for column, variable in zip(relation.columns, variables, strict=True)}
    scope.usage.origins.update({variable: (relation.oid, number) for number, variable in by_number.items()})
    columns = [Named(old.name, by_number.get(old.number) or Variable(old.type, old.name)) for old in written.columns]
    system = system_columns(plan.outputs) if len(plan.outputs) > len(variables) else ()
    return plan, Source(written.name, columns, item.table.schema or written.schema, key, system, plan)


def _function(item: ast.FromFunction, left: From) -> From:
    """A function may read the columns to its left. Its rows then come beside the row that it read."""
    if item.call.name == "unnest" and len(item.call.arguments) > 1:  # this is syntax, and valid only in FROM
        raise unsupported("unnest of several arrays", item.call.span)
    name = item.alias.name if item.alias else item.call.name
    value = ExpressionBinder(left.scope, "functions in FROM", allows_sets=True).bind(item.call)
    is_lateral = not left.scope.variables.isdisjoint(variables_in([value]))
    base = left.plan if is_lateral else logical.ONE_ROW
    fields = value.function.fields if isinstance(value, TableCall) else ()
    plan, (value,) = lift_sets(base, [known(value)])
    parts = [define(FunctionCall(field.returns, field, arguments=(value,)), field.name) for field in fields]
    columns = parts or [define(value, name)]
    if item.with_ordinality:
        number: Expression = Constant(BIGINT, 1)
        if isinstance(plan, logical.ProjectSet) and plan is not base:
            counter = define(TableCall(BIGINT, ORDINALITY))
            plan, number = evolve(plan, calls=(*plan.calls, counter)), counter.variable
        columns.append(define(number, "ordinality"))
    source = Source(name, [Named(variable.name, variable) for variable, _ in columns])
    plan = logical.Project(plan, (*passed_on(base.outputs), *columns))
    return From(plan, left.scope.with_sources(aliased(source, item.alias)), is_lateral)


def _lateral(item: ast.FromQuery, left: From) -> From:
    """A subquery without a FROM reads one empty row. Given the left side's rows instead, it sees their columns."""

    def refuse_aggregate(aggregate: Expression) -> Expression:
        raise SqlError(SqlState.GROUPING_ERROR, "aggregate functions are not allowed in FROM of their own query")

    def over_left(plan: Plan) -> Plan:
        match plan:
            case logical.Project():
                return logical.Project(over_left(plan.child), passed_on(left.plan.outputs) + plan.columns)
            case logical.Filter() | logical.ProjectSet():
                return evolve(plan, child=over_left(plan.child))
            case logical.Values(columns=(), rows=[()]):
                return left.plan
        raise unsupported("a LATERAL subquery with more than a select list and WHERE", item.span)

    bound = evolve(left.scope, outer=Enclosing(left.scope, refuse_aggregate)).query(item.query)
    is_lateral = not left.scope.variables.isdisjoint(bound.plan.free_variables())
    source = aliased(Source(item.alias.name, bound.columns, plan=bound.plan), item.alias)
    return From(over_left(bound.plan) if is_lateral else bound.plan, left.scope.with_sources(source), is_lateral)


def _join(node: ast.Join, scope: Scope) -> From:
    left = bind_from(node.left, scope, qualified=True)
    if isinstance(node.right, ast.FromFunction):
        right = _function(node.right, left)
    elif isinstance(node.right, ast.FromQuery) and node.right.lateral:
        right = _lateral(node.right, left)
    else:
        right = bind_from(node.right, scope, qualified=True)
    both = side_by_side(left.scope, right.scope, node)
    merges = [_merge(name, left.scope, right.scope, node) for name in _shared_names(node, left.scope, right.scope)]
    conditions = tuple(merge.condition for merge in merges)
    if node.on:
        conditions = (ExpressionBinder(both, "JOIN conditions").condition(node.on, "JOIN/ON"),)

    if right.includes_left:
        if node.kind != "inner":
            raise unsupported("an outer join whose right side reads its left", node.right.span)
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
        return From(plan, scope.with_sources(aliased(Source(node.alias.name, columns, plan=plan), node.alias)))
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
