"""Binding INSERT, UPDATE and DELETE.

A write is planned as an ordinary query with a Modify node on top. The query finds the rows and computes their new
values, so scans, joins and expressions work as they do in a SELECT. Modify only has to store what it is given.

    INSERT INTO t (b) VALUES (1), (2)       UPDATE t SET b = b + 1 WHERE a = 7      DELETE FROM t WHERE a = 7

    Modify                                  Modify                                  Modify
      Project: NULL, b                        LockRows                                LockRows
        Values: (1), (2)                        Project: a, b + 1, ctid                 Filter: a = 7
                                                  Filter: a = 7                           Scan t
                                                    Scan t

The Project makes a whole row of the table. A column that the statement does not mention gets its default in an INSERT,
and keeps its old value in an UPDATE. The system column `ctid` is the tuple id, which says which version to lock.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch

from attrs import Factory, define, field, frozen

from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Bound, Named, Scope, Source, aliased, system_columns, table_columns
from minidb.kernel.binder.sources import From, bind_from, side_by_side
from minidb.kernel.binder.values import assigned, bind_insert_values, check_row_lengths
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Modify, Plan, Variable
from minidb.kernel.records import Record
from minidb.kernel.transactions.locks import RowLock


@frozen(eq=False)
class WriteTarget(Record):
    """The table that a statement writes to. A feature subclasses this to write through something else, like a view."""

    item: ast.FromTable
    relation: Relation
    """What the statement names."""
    table: Table
    """Where the rows are stored."""
    readable: Callable[[Source], Source] = field(default=lambda source: source, kw_only=True)
    """Hides the columns that the role may not read."""

    def stored_columns(self, columns: Sequence[TableColumn]) -> list[TableColumn]:
        """Return the table's columns that hold the given columns of the relation."""
        return list(columns)

    def read_from(self, plan: Plan, filtering: bool) -> tuple[Plan, Source]:
        """Name the outputs of a plan that gives the table's columns first, and its system columns last.

        If `filtering` is true, the plan that is returned keeps only the rows that belong to the relation.
        """
        return plan, self.readable(self.source(plan.outputs)._replace(system=system_columns(plan.outputs)))

    def source(self, variables: Sequence[Variable]) -> Source:
        """Return the relation as an item of FROM, whose columns are the first of the `variables`."""
        columns = [Named(column.name, value) for column, value in zip(self.relation.columns, variables, strict=False)]
        schema = self.item.table.schema or self.relation.schema
        return self.readable(aliased(Source(self.relation.name, columns, schema), self.item.alias))

    def plan(self, write: "Write") -> Plan:
        return write_plan(write)


@define(eq=False)
class Write(Record):
    """What the binder has found out about a write. Its plan is built from this."""

    statement: ast.Write
    target: WriteTarget
    scope: Scope
    """The names around the statement."""
    joined: From
    """The other tables of UPDATE ... FROM or DELETE ... USING."""
    rows: Plan = logical.ONE_ROW
    """It gives one row for each row to write."""
    scan: logical.Scan | None = None
    """The scan in `rows` that finds the old versions. An INSERT has none."""
    old: dict[str, Variable] = Factory(dict)
    """The columns of the old version, by name."""
    new: dict[str, Expression] = Factory(dict)
    """The values that the statement gives, by the name of their column, in the order in which they were written."""


ASSIGNMENT_HOOKS: list[Callable[[Write], None]] = []
"""Extension point: functions that may refuse or change `Write.new`, as soon as it is bound."""

WRITE_HOOKS: list[Callable[[Write, Bound], Bound]] = []
"""Extension point: functions that may refuse a write or change its plan, once all its clauses are bound."""

TARGET_FINDERS: list[Callable[[ast.Write, Relation, Scope], WriteTarget | None]] = []
"""Extension point: functions that may choose the target of a statement, before `write_target` is asked."""


@singledispatch
def bind_write_clause(clause: ast.Clause, write: Write, bound: Bound) -> Bound:
    """Extension point: add a feature's clause, such as RETURNING, to the plan of a write."""
    return bound


@singledispatch
def write_target(relation: Relation, item: ast.FromTable, scope: Scope) -> WriteTarget:
    """Extension point: a feature registers a function here for a kind of relation that can be written through."""
    if not isinstance(relation, Table):
        message = f'cannot write to "{relation.name}", which is not a table'
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, item.span)
    return WriteTarget(item, relation, relation)


def bind_write(statement: ast.Write, scope: Scope) -> Bound:
    relation = scope.relation(statement.table.table)
    found = (find(statement, relation, scope) for find in TARGET_FINDERS)
    target = next(filter(None, found), None) or write_target(relation, statement.table, scope)
    target = Guard.installed.writing(target, statement, scope)
    if isinstance(statement, ast.Insert):
        write = Write(statement, target, scope, bind_from(None, scope))
        _bind_new_rows(statement, write)
    else:
        write = Write(statement, target, scope, bind_from(statement.source, scope, qualified=True))
        _bind_old_rows(statement, write)
    bound = Bound(target.plan(write), None)
    for clause in statement.clauses:
        bound = bind_write_clause(clause, write, bound)
    for hook in WRITE_HOOKS:
        bound = hook(write, bound)
    return bound


def _bind_new_rows(statement: ast.Insert, write: Write) -> None:
    """Bind the VALUES or the query of an INSERT."""
    columns = named_columns(write.target.relation, statement.columns, twice=SqlState.DUPLICATE_COLUMN)
    match statement.source:
        case ast.Query(body=ast.Values() as body, order_by=(), limit=None, offset=None, clauses=()):
            columns = write.target.stored_columns(_columns_given(statement, columns, check_row_lengths(body)))
            write.rows, values = bind_insert_values(body, columns, write.scope)
        case query:
            bound = write.scope.query(query)
            write.rows, values = bound.plan, bound.values
            columns = write.target.stored_columns(_columns_given(statement, columns, len(values)))
    _assign(write, columns, values)


def _columns_given(statement: ast.Insert, columns: list[TableColumn], count: int) -> list[TableColumn]:
    """Return the columns that `count` values go into. Without a column list, the last columns may be left out."""
    if count > len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, "INSERT has more expressions than target columns", statement.table.span)
    if unfilled := statement.columns[count:]:
        raise SqlError(SqlState.SYNTAX_ERROR, "INSERT has more target columns than expressions", unfilled[0].span)
    return columns[:count]


def _bind_old_rows(statement: ast.Update | ast.Delete, write: Write) -> None:
    """Bind the search for the rows to update or delete, and the SET clause."""
    table = write.target.table
    name = statement.table.alias.name if statement.table.alias else table.name
    write.old = dict(table_columns(table, f"{name}." if statement.source else ""))
    write.scan = logical.Scan(tuple(write.old.values()), table, name).with_system_columns()
    write.rows, source = write.target.read_from(write.scan, filtering=True)
    scope = side_by_side(write.scope.with_sources(source), write.joined.scope, statement)
    if statement.source:
        write.rows = logical.Join(write.rows, write.joined.plan)
    if statement.where:
        write.rows = logical.Filter(write.rows, (ExpressionBinder(scope, "WHERE").condition(statement.where),))
    if isinstance(statement, ast.Update):
        bind_assignments(statement.assignments, write, scope)


def bind_assignments(assignments: Sequence[ast.Assignment], write: Write, scope: Scope) -> None:
    """Bind a SET clause, and put its values into `write.new`."""
    binder = ExpressionBinder(scope, "UPDATE")
    columns = named_columns(write.target.relation, [item.column for item in assignments], twice=SqlState.SYNTAX_ERROR)
    values = [
        column.fallback if isinstance(item.value, ast.Default) else binder.bind(item.value)
        for column, item in zip(columns, assignments, strict=True)
    ]
    _assign(write, write.target.stored_columns(columns), values)


def _assign(write: Write, columns: Sequence[TableColumn], values: Sequence[Expression]) -> None:
    pairs = zip(columns, values, strict=True)
    write.new = {column.name: assigned(value, column, write.scope) for column, value in pairs}
    for hook in ASSIGNMENT_HOOKS:
        hook(write)


def named_columns(relation: Relation, names: Sequence[ast.Name], twice: SqlState) -> list[TableColumn]:
    """Return the columns of a column list, or all columns if it is empty. `twice` is the error for a repeated name."""
    for position, name in enumerate(names):
        if name in names[:position]:
            raise SqlError(twice, f'column "{name.text}" specified more than once', name.span)
    return [relation.columns[relation.position_of(name.text, name.span)] for name in names] or list(relation.columns)


def write_plan(write: Write) -> Modify:
    """Build one of the three plans that are drawn at the top of this file."""
    table = write.target.table
    if write.scan is None:
        return insert_plan(table, write.new, write.rows)
    if isinstance(write.statement, ast.Delete):
        locked = logical.LockRows(write.rows, (write.scan.locked(RowLock.UPDATE),))
        return Modify(locked, table, deletes=True, inserts=False)

    # The new values are computed below LockRows, so that its recheck computes them again from the newest version.
    tuple_id = write.scan.columns[len(table.columns)]
    columns = _whole_row(table, write.old | write.new) + logical.passed_on((tuple_id, *write.joined.plan.outputs))
    locked = logical.LockRows(logical.Project(write.rows, columns), (write.scan.locked(RowLock.NO_KEY_UPDATE),))
    return Modify(locked, table, deletes=True, inserts=True)


def insert_plan(table: Table, given: Mapping[str, Expression], rows: Plan) -> Modify:
    """Return a plan that inserts a row for each of `rows`, with defaults in the columns that are not `given`."""
    return Modify(logical.Project(rows, _whole_row(table, given)), table, deletes=False, inserts=True)


def _whole_row(table: Table, given: Mapping[str, Expression]) -> tuple[logical.Definition, ...]:
    pairs = zip(table_columns(table), table.columns, strict=True)
    return tuple(logical.Definition(variable, given.get(name) or column.fallback) for (name, variable), column in pairs)
