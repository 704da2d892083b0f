"""Binding a query. The plan is built in the order in which SQL gives the clauses their meaning:

WITH, FROM, WHERE, GROUP BY, HAVING, windows, the select list, DISTINCT, ORDER BY, LIMIT
"""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from minidb.features.common_tables.binder import with_common_tables
from minidb.features.for_update.binder import bind_locks
from minidb.features.set_operations.binder import bind_set_operation, distinct
from minidb.features.windows.binder import lift_windows, named_windows
from minidb.kernel.binder.coercion import known, unify
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.grouping import bind_grouping_sets, lift_aggregates
from minidb.kernel.binder.lifting import contains, define, lift_sets, stand_in
from minidb.kernel.binder.ordering import bind_limit, check_distinct_on, project_in_order, sort_keys, sorted_by
from minidb.kernel.binder.scope import Bound, Scope, Source
from minidb.kernel.binder.sources import From, bind_from
from minidb.kernel.binder.targets import Target, bind_targets, find_target
from minidb.kernel.binder.values import check_row_lengths
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, Grouping, TableCall
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.literal_rows import each_row
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import derive
from minidb.kernel.types.text import TEXT, UNKNOWN


def bind_query(query: ast.Query, scope: Scope) -> Bound:
    scope = evolve(scope, sources=(), columns=(), bind_query=bind_query)
    return with_common_tables(query.with_, scope, partial(_bind_body, query))


def _bind_body(query: ast.Query, scope: Scope) -> Bound:
    match body := query.body:
        case ast.Select():
            return scope.bind(lambda scope: _bind_select(query, body, bind_from(body.source, scope)))
        case ast.Values():
            bound = _bind_values(body, scope)
        case ast.SetOperation():
            bound = bind_set_operation(body, bind_query(body.left, scope), bind_query(body.right, scope))
    if not (query.order_by or query.limit or query.offset or query.locks):
        return bound
    everything = ast.Select((ast.Target(ast.Star(span=query.span), span=query.span),), span=query.span)
    return _bind_select(query, everything, From(bound.plan, scope.with_sources(Source("*VALUES*", bound.columns))))


def _bind_select(query: ast.Query, select: ast.Select, source: From) -> Bound:
    plan, scope, _ = source
    if select.where:
        plan = logical.Filter(plan, (ExpressionBinder(scope, "WHERE").condition(select.where),))

    binder = ExpressionBinder(scope, "SELECT", True, True, named_windows(select.windows))
    written = bind_targets(select.targets, binder)
    targets = [Target(name, evolve(value, type=TEXT) if value.type == UNKNOWN else value) for name, value in written]

    # What is sorted by but not selected rides along as extra columns, until the sort is done.
    columns = [target.expression for target in targets]
    order = [_column_for(item.expression, "ORDER BY", targets, columns, binder) for item in query.order_by]
    if len(columns) > len(targets):
        _check_extra_order(query, select, query.order_by[order.index(len(targets))])
    distinct_on = [_column_for(node, "DISTINCT ON", targets, columns, binder) for node in select.distinct_on]

    plan, columns = _bind_groups(plan, select, targets, columns, scope)
    plan, columns = lift_windows(plan, columns)
    compared = columns if select.distinct and not distinct_on else [columns[at] for at in order + distinct_on]
    if not order or contains(compared, TableCall):  # otherwise set-returning functions wait until after the sort
        plan, columns = lift_sets(plan, columns)
    labels = [*(None if name == "?column?" else name for name, _ in targets), *[None] * (len(columns) - len(targets))]
    definitions = tuple(map(_output, columns, labels))
    outputs = logical.variables(definitions)
    keys = sort_keys(query.order_by, [outputs[at] for at in order])
    firsts = [outputs[at] for at in distinct_on]
    if firsts:
        check_distinct_on(firsts, keys, select.distinct_on[0])
    if select.distinct and not firsts:
        plan = bind_limit(sorted_by(distinct(logical.Project(plan, definitions)), keys), query, keys, scope)
    else:
        plan = project_in_order(plan, definitions, query, keys, firsts, scope)
    if query.locks:
        plan = bind_locks(plan, query, scope.sources)
    if len(plan.outputs) > len(targets):
        plan = logical.Project(plan, logical.passed_on(outputs[: len(targets)]))
    as_written = {
        output: value if value.type == UNKNOWN else stand_in(logical.Definition(output, value))
        for output, (_, value) in zip(outputs, written, strict=False)
    }
    return Bound(plan, [target.name for target in targets], as_written)


def _output(value: Expression, label: str | None) -> logical.Definition:
    """For EXPLAIN, a column keeps the name that it had, and a computed value takes its label."""
    return define(value, value.name if isinstance(value, logical.Variable) else label)


def _bind_values(values: ast.Values, scope: Scope) -> Bound:
    check_row_lengths(values)
    binder = ExpressionBinder(scope, "VALUES")
    columns = [unify("VALUES", [binder.bind(cell) for cell in cells]) for cells in zip(*each_row(values), strict=True)]
    variables = tuple(
        logical.Variable(sql_type, f"column{number}", derive(cells).collation)
        for number, (sql_type, cells) in enumerate(columns, 1)
    )
    plan = logical.Values(variables, tuple(zip(*(cells for _, cells in columns), strict=True)))
    return Bound(plan, [variable.name for variable in variables])


def _bind_groups(
    plan: logical.Plan, select: ast.Select, targets: Sequence[Target], columns: list[Expression], scope: Scope
) -> tuple[logical.Plan, list[Expression]]:
    binder = ExpressionBinder(scope, "HAVING", allows_aggregates=True)
    having = [binder.condition(select.having)] if select.having else []
    if not (select.group_by or having or contains(columns, AggregateCall) or contains(columns, Grouping)):
        return plan, columns
    sets = bind_grouping_sets(select.group_by, targets, scope)
    plan, rewritten = lift_aggregates(plan, sets, [*columns, *having], scope)
    return logical.filtered(plan, rewritten[len(columns) :]), rewritten[: len(columns)]


def _column_for(
    node: ast.Expression, clause: str, targets: Sequence[Target], columns: list[Expression], binder: ExpressionBinder
) -> int:
    """Which of `columns` an item of ORDER BY or DISTINCT ON means. It is added to them if need be."""
    if (index := find_target(node, targets, clause)) is not None:
        return index
    if (expression := known(binder.bind(node))) not in columns:
        columns.append(expression)
    return columns.index(expression)


def _check_extra_order(query: ast.Query, select: ast.Select, item: ast.OrderItem) -> None:
    """Where equal rows were merged, a value that is not among their columns has no meaning."""
    if isinstance(query.body, ast.SetOperation):
        message = "ORDER BY after UNION, INTERSECT or EXCEPT can use only the names of result columns"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, item.expression.span)
    if select.distinct and not select.distinct_on:
        message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, item.expression.span)
