"""Making tables, and giving them new heaps."""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.locales.ddl import column_collation, stored_collation
from minidb.features.sequences.ddl import altered, with_sequence
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.binder.queries import bind_query
from minidb.kernel.binder.scope import Bound
from minidb.kernel.binder.writes import insert_plan
from minidb.kernel.catalog.index import build_index
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.constraints import add_constraints, with_default
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import first_bad_row, raise_first
from minidb.kernel.executor.project import Project
from minidb.kernel.executor.scan import SeqScan
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import required_collation
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session.result import Result
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.vacuum import compact
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT

MOST_COLUMNS = 1600
_SERIALS = {
    **dict.fromkeys(["smallserial", "serial2"], SMALLINT),
    **dict.fromkeys(["serial", "serial4"], INTEGER),
    **dict.fromkeys(["bigserial", "serial8"], BIGINT),
}


@edit_catalog.register
def create_table(statement: ast.CreateTable, editor: Editor) -> Result:
    name, schema = statement.table, editor.schema_for(statement.table)
    if editor.is_free(schema, name, statement.if_not_exists):
        table = Table(editor.new_oid(), schema, name.name, (), Heap(editor.context.memory))
        columns = [new_column(node, number, table, editor) for number, node in enumerate(statement.columns, 1)]
        editor.put(evolve(table, columns=checked_columns(columns, name)))
        written = [*(item for node in statement.columns for item in node.constraints), *statement.constraints]
        add_constraints(table.oid, sorted(written, key=lambda item: item.span), editor)
    return Result("CREATE TABLE")


@edit_catalog.register
def create_table_as(statement: ast.CreateTableAs, editor: Editor) -> Result:
    query = bind_query(statement.query, editor.reading_scope())
    name, schema = statement.table, editor.schema_for(statement.table)
    if editor.is_free(schema, name, statement.if_not_exists):
        columns = result_columns(query, statement.columns, name, editor)
        editor.put(table := Table(editor.new_oid(), schema, name.name, columns, Heap(editor.context.memory)))
        if statement.with_data:
            given = {column.name: value for column, value in zip(columns, query.plan.outputs, strict=True)}
            operator = optimize(insert_plan(table, given, query.plan), editor.context, parallel=True)
            return Result("SELECT", sum(map(len, operator.batches(editor.context))))
    return Result("CREATE TABLE AS")


@edit_catalog.register
def truncate(statement: ast.Truncate, editor: Editor) -> Result:
    tables = list(dict.fromkeys(map(editor.table, statement.tables)))
    for table in tables if editor.context.settings.check_foreign_keys else ():
        for child in editor.names.referencing(table):
            if child not in tables:
                if not statement.cascade:
                    raise SqlError(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "cannot truncate a table referenced in a foreign key constraint",
                        detail=f'Table "{child.name}" references "{table.name}".',
                        hint=f'Truncate table "{child.name}" at the same time, or use TRUNCATE ... CASCADE.',
                    )
                editor.state.notify(f'truncate cascades to table "{child.name}"')
                tables.append(child)
    for table in tables:
        _put_with_heap(table, Heap(editor.context.memory), editor)
        for sequence in editor.catalog.owned_sequences(table.oid) if statement.restart_identity else ():
            editor.put(altered(sequence, {"restart": None}, editor))
    return Result("TRUNCATE TABLE")


@edit_catalog.register
def vacuum_full(statement: ast.Vacuum, editor: Editor) -> Result:
    """Copy the live rows into new pages, which leaves no holes."""
    for relation in [*map(editor.scope().relation, statement.tables)] or editor.names.tables():
        if isinstance(relation, Table):
            table = editor.catalog.table(relation.oid)
            rewrite(table, table, [InputColumn(c.type, at, c.name) for at, c in enumerate(table.columns)], editor)
            compact(editor.catalog.table(relation.oid).heap)
    return Result("VACUUM")


def rewrite(old: Table, new: Table, row: Sequence[Expression], editor: Editor) -> None:
    """Save `new` with a heap of its own, filled by computing `row` from each row of `old`."""
    heap = Heap(editor.context.memory)
    editor.transaction.lock_table(old.oid, TableLockMode.EXCLUSIVE)
    for batch in Project(SeqScan(old, old.name), tuple(row)).batches(editor.context):
        raise_first([first_bad_row(new, batch, editor.context, altering=True)])
        heap.insert(new.encoded(batch), editor.transaction)
    _put_with_heap(new, heap, editor)


def new_column(node: ast.ColumnDefinition, number: int, table: Table, editor: Editor) -> TableColumn:
    serial = _SERIALS.get(node.type.name)
    column = TableColumn(number, node.name.text, serial or bind_type(node.type), not_null=node.not_null)
    if serial and node.type.modifiers:
        raise SqlError(SqlState.SYNTAX_ERROR, "a serial column has no size", node.type.span)
    column = evolve(column, collation=column_collation(column.type, node, editor.names))
    if sum(map(bool, [serial, node.identity, node.default])) > 1:
        message = f'multiple default values specified for column "{column.name}" of table "{table.name}"'
        raise SqlError(SqlState.SYNTAX_ERROR, message, node.name.span)
    if serial or node.identity:
        return with_sequence(column, table, node.identity, editor)
    return with_default(column, node.default, editor) if node.default else column


def result_columns(
    query: Bound, names: Sequence[ast.Name], relation: ast.TableName, editor: Editor
) -> tuple[TableColumn, ...]:
    """The columns of a table or view that is defined by a query. `names` renames the first of them."""
    if extra := names[len(query.columns) :]:
        raise SqlError(SqlState.SYNTAX_ERROR, "too many column names were specified", extra[0].span)
    columns = []
    for at, (name, value) in enumerate(query.columns):
        collation = stored_collation(value.type, required_collation([value]), editor.names)
        columns.append(TableColumn(at + 1, names[at].text if at < len(names) else name, value.type, collation))
    return checked_columns(columns, relation)


def checked_columns(columns: Sequence[TableColumn], place: ast.Node) -> tuple[TableColumn, ...]:
    if len(columns) > MOST_COLUMNS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"tables can have at most {MOST_COLUMNS} columns", place.span)
    names = [column.name for column in columns]
    if repeated := [column for index, column in enumerate(names) if column in names[:index]]:
        raise SqlError(SqlState.DUPLICATE_COLUMN, f'column "{repeated[0]}" specified more than once', place.span)
    return tuple(columns)


def _put_with_heap(table: Table, heap: Heap, editor: Editor) -> None:
    """Index entries point into a heap, so another heap needs other indexes."""
    table, snapshot = evolve(table, heap=heap), editor.transaction.with_own_writes(editor.context.snapshot)
    indexes = [
        evolve(build_index(old.name, old.keys, old.unique, old.constraint, table, snapshot, old.kind), oid=old.oid)
        for old in table.indexes
    ]
    editor.put(evolve(table, indexes=tuple(indexes)))
