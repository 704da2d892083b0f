"""Binding INSERT, UPDATE and DELETE. Each is a query that gives whole rows of the table, with a Modify on top."""

from collections.abc import Mapping, Sequence

from minidb.catalog.table import Table, TableColumn
from minidb.errors import SqlError, SqlState, did_you_mean
from minidb.expressions.nodes import Expression
from minidb.expressions.registry import Coercion
from minidb.planner import logical
from minidb.planner.binder.coercion import can_coerce, coerce, known
from minidb.planner.binder.expressions import ExpressionBinder
from minidb.planner.binder.lifting import define
from minidb.planner.binder.queries import Bound, bind_query, check_row_lengths
from minidb.planner.binder.scope import Named, Scope, aliased, table_columns
from minidb.planner.binder.targets import bind_targets
from minidb.sql import ast
from minidb.types.integers import BIGINT


def bind_statement(statement: ast.Plannable, scope: Scope) -> Bound:
    if isinstance(statement, ast.Query):
        return bind_query(statement, scope)
    table = scope.table(statement.table.table)
    plan = _insert(statement, table, scope) if isinstance(statement, ast.Insert) else _change(statement, table, scope)
    if not statement.returning:
        return Bound(plan, None)
    written = [Named(column.name, variable) for column, variable in zip(table.columns, plan.outputs, strict=True)]
    binder = ExpressionBinder(scope.with_sources(aliased(table.name, written, statement.table.alias)), "RETURNING")
    targets = bind_targets(statement.returning, binder)
    returned = tuple(define(known(target.expression)) for target in targets)
    return Bound(logical.Project(plan, returned), [target.name for target in targets])


def insert_plan(table: Table, columns: Sequence[TableColumn], source: logical.Plan) -> logical.Plan:
    """Insert the rows of `source` into these columns, and defaults into the others."""
    given = {column.name: stored(value, column) for column, value in zip(columns, source.outputs, strict=True)}
    return logical.Modify(logical.Project(source, _whole_row(table, given)), table, deletes=False, inserts=True)


def named_columns(table: Table, names: Sequence[ast.Name], twice: SqlState) -> list[TableColumn]:
    """The columns of a column list, or all of them if there is no list."""
    by_name = {column.name: column for column in table.columns}
    chosen: dict[str, TableColumn] = {}
    for name in names:
        if name.text not in by_name:
            message = f'column "{name.text}" of relation "{table.name}" does not exist'
            raise SqlError(SqlState.UNDEFINED_COLUMN, message, name.span, hint=did_you_mean(name.text, by_name))
        if name.text in chosen:
            raise SqlError(twice, f'column "{name.text}" specified more than once', name.span)
        chosen[name.text] = by_name[name.text]
    return list((chosen or by_name).values())


def stored(value: Expression, column: TableColumn) -> Expression:
    """`value` as the column's type."""
    if not can_coerce(value.type, column.type, Coercion.ASSIGNMENT):
        message = f'column "{column.name}" is of type {column.type.name} but expression is of type {value.type.name}'
        hint = "You will need to rewrite or cast the expression."
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, value.span, hint=hint)
    return coerce(value, column.type)


def _insert(statement: ast.Insert, table: Table, scope: Scope) -> logical.Plan:
    columns = named_columns(table, statement.columns, twice=SqlState.DUPLICATE_COLUMN)
    source: logical.Plan
    match statement.source:
        case None:
            return insert_plan(table, [], logical.Values())
        case ast.Query(body=ast.Values() as values, order_by=(), limit=None, offset=None):
            # Each value is cast to its column on its own, and need not agree with the values above it.
            check_row_lengths(values)
            columns = _filled(statement, columns, len(values.rows[0]))
            binder = ExpressionBinder(scope, "VALUES")
            rows = tuple(tuple(_value(*pair, binder) for pair in zip(row, columns, strict=True)) for row in values.rows)
            source = logical.Values(tuple(logical.Variable(column.type, column.name) for column in columns), rows)
        case query:
            source = bind_query(query, scope, [column.type for column in columns]).plan
            columns = _filled(statement, columns, len(source.outputs))
    return insert_plan(table, columns, source)


def _filled(statement: ast.Insert, columns: list[TableColumn], count: int) -> list[TableColumn]:
    """The columns that `count` values go into."""
    if count > len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, "INSERT has more expressions than target columns", statement.table.span)
    if count < len(statement.columns):
        message = "INSERT has more target columns than expressions"
        raise SqlError(SqlState.SYNTAX_ERROR, message, statement.columns[count].span)
    return columns[:count]


def _change(statement: ast.Update | ast.Delete, table: Table, scope: Scope) -> logical.Plan:
    old = table_columns(table)
    scope = scope.with_sources(aliased(table.name, old, statement.table.alias))
    row_id = logical.Variable(BIGINT, "ctid")
    plan: logical.Plan = logical.Scan(table, tuple(column.variable for column in old), row_id)
    if statement.where:
        plan = logical.Filter(plan, ExpressionBinder(scope, "WHERE").condition(statement.where))
    if isinstance(statement, ast.Update):
        columns = named_columns(table, [item.column for item in statement.assignments], twice=SqlState.SYNTAX_ERROR)
        new: dict[str, Expression] = dict(old)
        for column, assignment in zip(columns, statement.assignments, strict=True):
            new[column.name] = _value(assignment.value, column, ExpressionBinder(scope, "UPDATE"))
        plan = logical.Project(plan, _whole_row(table, new) + logical.passed_on((row_id,)))
    return logical.Modify(plan, table, deletes=True, inserts=isinstance(statement, ast.Update))


def _value(node: ast.Expression, column: TableColumn, binder: ExpressionBinder) -> Expression:
    return column.fallback if isinstance(node, ast.Default) else stored(binder.bind(node), column)


def _whole_row(table: Table, given: Mapping[str, Expression]) -> tuple[logical.Definition, ...]:
    pairs = zip(table_columns(table), table.columns, strict=True)
    return tuple(logical.Definition(variable, given.get(name) or column.fallback) for (name, variable), column in pairs)
