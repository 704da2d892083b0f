"""Binding a query. The plan is built in the order in which SQL gives the clauses their meaning:

FROM, WHERE, GROUP BY, HAVING, the select list, DISTINCT, ORDER BY, LIMIT
"""

from collections.abc import Sequence
from typing import NamedTuple

from minidb.errors import SqlError, SqlState
from minidb.expressions.calls import AggregateCall
from minidb.expressions.nodes import Expression
from minidb.planner import logical
from minidb.planner.binder.coercion import argument_of, coerce, known, unify
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.lifting import contains, define, lift_aggregates, lift_sets
from minidb.planner.binder.scope import Named, Scope, Source, aliased, table_columns
from minidb.planner.binder.targets import Target, bind_targets, find_target
from minidb.planner.collations import derive
from minidb.sql import ast
from minidb.types.base import Field, SqlType
from minidb.types.integers import BIGINT
from minidb.types.text import UNKNOWN


class Bound(NamedTuple):
    """A plan, and the names of its columns."""

    plan: logical.Plan
    names: Sequence[str] | None
    """None if its rows are only counted, as an INSERT's are without RETURNING."""

    @property
    def columns(self) -> list[Named]:
        return list(map(Named, self.names or (), self.plan.outputs))

    @property
    def fields(self) -> tuple[Field, ...] | None:
        return None if self.names is None else tuple(Field(name, column.type) for name, column in self.columns)


def bind_query(query: ast.Query, scope: Scope, literal_types: Sequence[SqlType] = ()) -> Bound:
    """Quoted literals in the select list are text, unless INSERT ... SELECT gives `literal_types` for them."""
    if isinstance(query.body, ast.Values):
        select = ast.Select((ast.Target(ast.Star(span=query.span), span=query.span),), span=query.span)
        plan, source = _bind_values(query.body, scope)
        inner = scope.with_sources(source)
    else:
        select = query.body
        plan, inner = _bind_from(select.source, scope)
    if select.where:
        plan = logical.Filter(plan, ExpressionBinder(inner, "WHERE").condition(select.where))

    binder = ExpressionBinder(inner, "SELECT", allows_aggregates=True, allows_sets=True)
    targets = bind_targets(select.targets, binder)
    for index, ((name, expression), wanted) in enumerate(zip(targets, literal_types, strict=False)):
        if expression.type == UNKNOWN:
            targets[index] = Target(name, coerce(expression, wanted.unmodified))
    targets = [Target(name, known(expression)) for name, expression in targets]

    # What is sorted by but not selected rides along as extra columns, until the sort is done.
    expressions = [target.expression for target in targets]
    sort_columns = [_sort_column(item, targets, expressions, binder, select.distinct) for item in query.order_by]
    plan, expressions = _bind_grouping(plan, select, targets, expressions, inner)
    plan, expressions = lift_sets(plan, expressions)
    plan = logical.Project(plan, tuple(map(define, expressions)))
    if select.distinct:
        plan = logical.Aggregate(plan, logical.passed_on(plan.outputs))
    if query.order_by:
        plan = logical.Sort(plan, tuple(map(_ordering, query.order_by, [plan.outputs[i] for i in sort_columns])))
    if query.limit or query.offset:
        plan = logical.Limit(plan, _row_count(query.limit, "LIMIT", inner), _row_count(query.offset, "OFFSET", inner))
    plan = logical.Project(plan, logical.passed_on(plan.outputs[: len(targets)]))
    return Bound(plan, [target.name for target in targets])


def _bind_from(item: ast.FromItem | None, scope: Scope) -> tuple[logical.Plan, Scope]:
    plan: logical.Plan
    match item:
        case None:
            return logical.Values(), scope.with_sources()
        case ast.FromTable():
            table = scope.table(item.table)
            name, columns = table.name, table_columns(table)
            plan = logical.Scan(table, tuple(column.variable for column in columns))
        case ast.FromQuery():
            bound = bind_query(item.query, scope)
            name, columns, plan = item.alias.name, bound.columns, bound.plan
        case ast.FromFunction():
            name = item.alias.name if item.alias else item.call.name
            value = ExpressionBinder(scope.with_sources(), "functions in FROM", allows_sets=True).bind(item.call)
            plan, (value,) = lift_sets(logical.Values(), [known(value)])
            plan = logical.Project(plan, (define(value, name),))
            columns = [Named(name, plan.outputs[0])]
    return plan, scope.with_sources(aliased(name, columns, item.alias))


def _bind_values(values: ast.Values, scope: Scope) -> tuple[logical.Plan, Source]:
    check_row_lengths(values)
    binder = ExpressionBinder(scope.with_sources(), "VALUES")
    columns = [unify("VALUES", [binder.bind(cell) for cell in cells]) for cells in zip(*values.rows, strict=True)]
    variables = tuple(
        logical.Variable(sql_type, f"column{number}", derive(cells).collation)
        for number, (sql_type, cells) in enumerate(columns, 1)
    )
    plan = logical.Values(variables, tuple(zip(*(cells for _, cells in columns), strict=True)))
    return plan, Source("*VALUES*", [Named(variable.name, variable) for variable in variables])


def check_row_lengths(values: ast.Values) -> None:
    for row in values.rows:
        if len(row) != len(values.rows[0]):
            raise SqlError(SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length", row[0].span)


def _bind_grouping(
    plan: logical.Plan, select: ast.Select, targets: list[Target], expressions: list[Expression], scope: Scope
) -> tuple[logical.Plan, list[Expression]]:
    having = (
        [ExpressionBinder(scope, "HAVING", allows_aggregates=True).condition(select.having)] if select.having else []
    )
    if not (select.group_by or having or contains(expressions, AggregateCall)):
        return plan, expressions
    keys = [_group_key(node, targets, scope) for node in select.group_by]
    # A set-returning key multiplies the rows before they are grouped, and every mention of it means that key.
    plan, lifted_keys = lift_sets(plan, keys)
    lifted = dict(zip(keys, lifted_keys, strict=True))
    plan, rewritten = lift_aggregates(plan, lifted_keys, [lifted.get(item, item) for item in [*expressions, *having]])
    return logical.Filter(plan, rewritten.pop()) if having else plan, rewritten


def _group_key(node: ast.Expression, targets: list[Target], scope: Scope) -> Expression:
    """Here a bare name means an input column if there is one, and only then an output column."""
    is_input = isinstance(node, ast.ColumnName) and any(column.name == node.name for column in scope.columns(node))
    if is_input or (index := find_target(node, targets, "GROUP BY")) is None:
        return known(ExpressionBinder(scope, "GROUP BY", allows_sets=True).bind(node))
    if contains([targets[index].expression], AggregateCall):
        raise SqlError(SqlState.GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY", node.span)
    return targets[index].expression


def _sort_column(
    item: ast.OrderItem, targets: list[Target], columns: list[Expression], binder: ExpressionBinder, distinct: bool
) -> int:
    """Which of `columns` to sort by. It is added to them if need be."""
    if (index := find_target(item.expression, targets, "ORDER BY")) is not None:
        return index
    expression = known(binder.bind(item.expression))
    if expression not in columns:
        if distinct:
            message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list"
            raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, item.expression.span)
        columns.append(expression)
    return columns.index(expression)


def _ordering(item: ast.OrderItem, column: logical.Variable) -> logical.Ordering:
    """NULL counts as the greatest value, unless the query says where it goes."""
    if column.collation is None:
        message = "collation mismatch between implicit collations"
        raise SqlError(SqlState.COLLATION_MISMATCH, message, item.span, hint="Choose one with a COLLATE clause.")
    return logical.Ordering(column, item.descending, item.descending if item.nulls_first is None else item.nulls_first)


def _row_count(node: ast.Expression | None, clause: str, scope: Scope) -> Expression | None:
    if node is None:
        return None
    count = argument_of(clause, ExpressionBinder(scope, clause).bind(node), BIGINT)
    if contains([count], logical.Variable):
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, f"argument of {clause} must not contain variables", node.span)
    return count
