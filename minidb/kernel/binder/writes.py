"""Binding INSERT, UPDATE and DELETE. Each is a query that gives whole rows of the table, with a Modify on top."""

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import evolve

from minidb.kernel.binder.coercion import known
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.queries import bind_inside, bind_query
from minidb.kernel.binder.rows import stored
from minidb.kernel.binder.scope import Bound, Enclosing, Scope, Source, table_columns
from minidb.kernel.binder.sources import bind_from, side_by_side
from minidb.kernel.binder.targets import bind_targets
from minidb.kernel.binder.values import bind_rows, check_row_lengths
from minidb.kernel.binder.written import Written
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Relation, position_of
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression, calls_to
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Modify, Plan, Variable
from minidb.kernel.transactions.locks import RowLock


def bind_statement(statement: ast.Statement, scope: Scope) -> Bound:
    if isinstance(statement, ast.Query):
        return bind_query(statement, scope)
    assert isinstance(statement, ast.Insert | ast.Update | ast.Delete)
    scope, body = evolve(scope, bind_query=bind_query), partial(_bind_write, statement)
    return bind_inside(statement.clauses, lambda inner: inner.bind(body), scope)


def _bind_write(statement: ast.Insert | ast.Update | ast.Delete, scope: Scope) -> Bound:
    written = Written(statement.table, scope.relation(statement.table.table), scope)
    if isinstance(statement, ast.Insert):
        plan, others = _insert(statement, written, scope), scope
    else:
        plan, others = _change(statement, written, scope)
    if not statement.returning:
        return Bound(plan, None)
    plan, source = written.seen_in(plan, filtering=False)
    binder = ExpressionBinder(side_by_side(scope.with_sources(source), others, statement), "RETURNING")
    targets = bind_targets(statement.returning, binder)
    returned = tuple(define(known(target.expression)) for target in targets)
    _check_no_stale_currval(plan, [target.expression for target in targets])
    return Bound(logical.Project(plan, returned), [target.name for target in targets])


def _check_no_stale_currval(write: Plan, returned: Sequence[Expression]) -> None:
    """All the rows draw their numbers before RETURNING sees the first, so each would be given the last one's."""
    if readers := calls_to(returned, "currval", "lastval"):
        steps = list(write.walk())
        is_one_row = all(step is logical.ONE_ROW or isinstance(step, logical.Project | Modify) for step in steps)
        if not is_one_row and any(calls_to(step.expressions, "nextval") for step in steps):
            what = "currval or lastval in the RETURNING of a statement that may draw several numbers"
            raise unsupported(what, readers[0].span, hint="Return the column instead.")


def insert_plan(table: Table, given: Mapping[str, Expression], source: Plan) -> Modify:
    """Insert a row for each of `source`, with defaults in the columns that are not `given`."""
    return Modify(logical.Project(source, _whole_row(table, given)), table, deletes=False, inserts=True)


def named_columns(table: Relation, names: Sequence[ast.Name], twice: SqlState) -> list[TableColumn]:
    """The columns of a column list, or all of them if there is no list."""
    for position, name in enumerate(names):
        if name in names[:position]:
            raise SqlError(twice, f'column "{name.text}" specified more than once', name.span)
    return [table.columns[position_of(table, name.text, name.span)] for name in names] or list(table.columns)


def _insert(statement: ast.Insert, written: Written, scope: Scope) -> Plan:
    table, columns = written.table, named_columns(written.relation, statement.columns, twice=SqlState.DUPLICATE_COLUMN)
    ignored = [column for column in table.columns if column.identity and statement.overriding == "user"]
    source: Plan
    values: Sequence[Expression]
    match statement.source:
        case None:
            source, values, columns, explicit = logical.ONE_ROW, [], [], []
        case ast.Query(body=ast.Values(rows) as body, order_by=(), limit=None, offset=None, clauses=()):
            columns = written.stored_in(_filled(statement, columns, check_row_lengths(body), scope))
            source, values = _values(body, [evolve(c, default=None) if c in ignored else c for c in columns], scope)
            explicit = [column for at, column in enumerate(columns) if not all(_is_default(row, at) for row in rows)]
        case query:
            bound = bind_query(query, scope)
            source, values = bound.plan, bound.values
            explicit = columns = written.stored_in(_filled(statement, columns, len(values), scope))
    given = {column.name: _stored(value, column, scope) for column, value in zip(columns, values, strict=True)}
    for column in ignored:
        given.pop(column.name, None)
    for column in () if statement.overriding else explicit:
        _check_not_generated(column, statement.table, "Use OVERRIDING SYSTEM VALUE to override.")
    row = {each.name: scope.assigner.inserted(given.get(each.name) or each.fallback, each) for each in table.columns}
    plan = insert_plan(table, row, source)
    return _on_conflict(plan, written, statement.on_conflict, scope) if statement.on_conflict else plan


def _values(values: ast.Values, columns: Sequence[TableColumn], scope: Scope) -> tuple[Plan, Sequence[Expression]]:
    bind = partial(_value, binder=ExpressionBinder(scope, "VALUES"))
    rows = tuple(bind_rows(values, columns, scope.assigner, bind))
    match rows:
        case [tuple() as row]:
            # It is computed among the defaults, in the table's order, so currval sees a serial to its left.
            return logical.ONE_ROW, row
    variables = tuple(Variable(column.type, column.name) for column in columns)
    return logical.Values(variables, rows), variables


def _is_default(row: ast.Cells | ast.LiteralRows, position: int) -> bool:
    return isinstance(row, tuple) and isinstance(row[position], ast.Default)


def _filled(statement: ast.Insert, columns: list[TableColumn], count: int, scope: Scope) -> list[TableColumn]:
    """The columns that `count` values go into."""
    if count > len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, "INSERT has more expressions than target columns", statement.table.span)
    if count < len(columns) and (statement.columns or not scope.assigner.fills_short_rows):
        place = statement.columns[count] if statement.columns else statement.table
        raise SqlError(SqlState.SYNTAX_ERROR, "INSERT has more target columns than expressions", place.span)
    return columns[:count]


def _on_conflict(plan: Modify, written: Written, clause: ast.OnConflict, scope: Scope) -> Plan:
    if (table := plan.table) is not written.relation:
        raise unsupported("ON CONFLICT through a view", clause.span)
    plan = evolve(plan, arbiters=tuple(_arbiters(clause, table)))
    if not clause.assignments:
        return plan
    existing, excluded = table_columns(table, f"{table.name}."), table_columns(table, "excluded.")
    variables = tuple(column.variable for column in existing + excluded)
    scope = scope.with_sources(written.source(variables), Source("excluded", excluded))
    row = tuple((dict(existing) | _assigned(clause.assignments, written, scope)).values())
    condition = ExpressionBinder(scope, "WHERE").condition(clause.where) if clause.where else None
    return evolve(plan, conflict_columns=variables, conflict_row=row, conflict_condition=condition)


def _arbiters(clause: ast.OnConflict, table: Table) -> list[Index]:
    """The unique indexes whose conflicts the clause handles."""
    if name := clause.constraint:
        if name.text not in table.constraint_names:
            message = f'constraint "{name.text}" for table "{table.name}" does not exist'
            raise SqlError(SqlState.UNDEFINED_OBJECT, message, name.span)
        if not (key := table.key_named(name.text)):
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, "constraint in ON CONFLICT clause has no associated index")
        return [key]
    if not clause.columns:
        return [index for index in table.indexes if index.unique]
    if indexes := table.unique_indexes(list({position_of(table, name.text, name.span) for name in clause.columns})):
        return indexes
    message = "there is no unique constraint matching the ON CONFLICT specification"
    raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, clause.span)


def _change(statement: ast.Update | ast.Delete, written: Written, scope: Scope) -> tuple[Plan, Scope]:
    """Also the names that FROM or USING brings in."""
    table = written.table
    name = statement.table.alias.name if statement.table.alias else table.name
    old = table_columns(table, f"{name}." if statement.source else "")
    scan = logical.Scan(tuple(column.variable for column in old), table, name).with_system_columns()
    plan, source = written.seen_in(scan, filtering=True)
    joined, others, _ = bind_from(statement.source, scope, qualified=True)
    scope = side_by_side(scope.with_sources(source), others, statement)
    if statement.source:
        plan = logical.Join(plan, joined)
    if statement.where:
        plan = logical.Filter(plan, (ExpressionBinder(scope, "WHERE").condition(statement.where),))
    if isinstance(statement, ast.Delete):
        plan = logical.LockRows(plan, (scan.locked(RowLock.UPDATE),))
        return Modify(plan, table, deletes=True, inserts=False), others
    given = scope.assigner.updated(table, dict(old), _assigned(statement.assignments, written, scope))
    row = _whole_row(table, dict(old) | given)
    new = {each.name: value.variable for each, value in zip(old, row, strict=True) if each.name in given}
    is_written = scope.assigner.is_written(dict(old), new)
    compared = [each.variable for each in old if is_written and each.name in given]
    plan = logical.Project(plan, row + logical.passed_on((scan.columns[len(old)], *joined.outputs, *compared)))
    plan = logical.LockRows(plan, (scan.locked(RowLock.NO_KEY_UPDATE),))
    if is_written:  # the Limit keeps the test from being pushed below the locks
        plan = logical.Filter(logical.Limit(plan, None, None), (is_written,))
    return Modify(plan, table, deletes=True, inserts=True), others


def _assigned(
    items: Sequence[ast.Assignment | ast.RowAssignment], written: Written, scope: Scope
) -> dict[str, Expression]:
    """The values of a SET clause, by the names of their columns."""
    new: dict[str, Expression] = {}
    assignments = [assignment for item in items for assignment in _each_column(item, scope)]
    columns = named_columns(written.relation, [item.column for item in assignments], twice=SqlState.SYNTAX_ERROR)
    for column, assignment in zip(written.stored_in(columns), assignments, strict=True):
        if not isinstance(assignment.value, ast.Default):
            _check_not_generated(column, assignment.column, "It can only be updated to DEFAULT.")
        elif not isinstance(written.relation, Table):  # unlike INSERT, this means the view's own default, which is NULL
            column = evolve(column, default=None)
        new[column.name] = _value(assignment.value, column, ExpressionBinder(scope, "UPDATE"))
    return new


def _each_column(node: ast.Assignment | ast.RowAssignment, scope: Scope) -> list[ast.Assignment]:
    """`(a, b) = (query)` is `a = (SELECT a FROM (query) AS row (a, b))`, and the same for `b`."""
    if isinstance(node, ast.Assignment):
        return [node]
    span = node.query.span
    bound = evolve(scope, outer=Enclosing(scope, lambda aggregate: aggregate)).query(node.query)
    if len(bound.columns) != len(node.columns):
        raise SqlError(SqlState.SYNTAX_ERROR, "number of columns does not match number of values", span)
    if len(node.columns) > 1 and bound.plan.volatility >= Volatility.VOLATILE:  # each column would get another row
        raise unsupported("a volatile subquery that sets several columns", span, hint="Put it in FROM.")
    row = ast.FromQuery(node.query, ast.Alias("row", node.columns, span=span), span=span)

    def column_of_row(name: ast.Name) -> ast.Subquery:
        target = ast.Target(ast.ColumnName(name.text, span=span), span=span)
        return ast.Subquery(ast.Query(ast.Select((target,), row, span=span), span=span), span=span)

    return [ast.Assignment(name, column_of_row(name), span=node.span) for name in node.columns]


def _check_not_generated(column: TableColumn, place: ast.Node, hint: str) -> None:
    if column.identity == "always":
        message = f'column "{column.name}" is an identity column defined as GENERATED ALWAYS'
        raise SqlError(SqlState.GENERATED_ALWAYS, message, place.span, hint=hint)


def _value(node: ast.Expression, column: TableColumn, binder: ExpressionBinder) -> Expression:
    return _stored(column.fallback if isinstance(node, ast.Default) else binder.bind(node), column, binder.scope)


def _stored(value: Expression, column: TableColumn, scope: Scope) -> Expression:
    return stored(scope.assigner.assigned(value, column), column)


def _whole_row(table: Table, given: Mapping[str, Expression]) -> tuple[logical.Definition, ...]:
    pairs = zip(table_columns(table), table.columns, strict=True)
    return tuple(logical.Definition(variable, given.get(name) or column.fallback) for (name, variable), column in pairs)
