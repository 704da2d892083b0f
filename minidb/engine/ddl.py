"""CREATE TABLE and DROP TABLE."""

from collections.abc import Sequence

from attrs import evolve

from minidb.catalog.table import Table, TableColumn
from minidb.engine.client import Client
from minidb.engine.queries import optimize, run_to_end
from minidb.engine.result import Result
from minidb.errors import Notice, SqlError, SqlState
from minidb.executor.operator import Context
from minidb.expressions.functions.general import SCHEMA_NAME
from minidb.planner.binder.expressions import ExpressionBinder, bind_collation, bind_type
from minidb.planner.binder.queries import bind_query
from minidb.planner.binder.scope import Scope
from minidb.planner.binder.writes import insert_plan, stored
from minidb.planner.collations import required_collation
from minidb.sql import ast
from minidb.storage.heap import Heap

MOST_COLUMNS = 1600


def create_table(statement: ast.CreateTable, scope: Scope, context: Context, client: Client) -> Result:
    if _is_new(statement, scope, client):
        _create(statement.table, [_column(definition, scope) for definition in statement.columns], scope, context)
    return Result("CREATE TABLE")


def create_table_as(statement: ast.CreateTableAs, scope: Scope, context: Context, client: Client) -> Result:
    query = bind_query(statement.query, scope)
    if not _is_new(statement, scope, client):
        return Result("CREATE TABLE AS")
    if extra := statement.columns[len(query.columns) :]:
        raise SqlError(SqlState.SYNTAX_ERROR, "too many column names were specified", extra[0].span)
    columns = [TableColumn(0, name, value.type, required_collation([value])) for name, value in query.columns]
    for index, name in enumerate(statement.columns):
        columns[index] = evolve(columns[index], name=name.text)
    table = _create(statement.table, columns, scope, context)
    if not statement.with_data:
        return Result("CREATE TABLE AS")
    operator = optimize(insert_plan(table, columns, query.plan), context, parallel=True)
    return Result("SELECT", run_to_end(operator, context))


def drop_table(statement: ast.Drop, scope: Scope, context: Context, client: Client) -> Result:
    assert context.transaction is not None
    for name in statement.names:
        if statement.if_exists and not scope.names.find(name.name, name.schema):
            message = f'table "{name.name}" does not exist, skipping'
            client.notify(Notice("NOTICE", SqlState.SUCCESSFUL_COMPLETION, message))
        else:
            scope.names.catalog.drop(scope.table(name).name, context.transaction)
    return Result("DROP TABLE")


def _is_new(statement: ast.CreateTable | ast.CreateTableAs, scope: Scope, client: Client) -> bool:
    name = statement.table
    if not scope.names.find(name.name, name.schema):
        return True
    message = f'relation "{name.name}" already exists'
    if not statement.if_not_exists:
        raise SqlError(SqlState.DUPLICATE_TABLE, message, name.span)
    client.notify(Notice("NOTICE", SqlState.DUPLICATE_TABLE, f"{message}, skipping"))
    return False


def _create(name: ast.TableName, columns: Sequence[TableColumn], scope: Scope, context: Context) -> Table:
    assert context.transaction is not None
    if name.schema not in (None, SCHEMA_NAME):
        raise SqlError(SqlState.INVALID_SCHEMA_NAME, f'schema "{name.schema}" does not exist', name.span)
    if len(columns) > MOST_COLUMNS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"tables can have at most {MOST_COLUMNS} columns", name.span)
    names = [column.name for column in columns]
    if repeated := [column for index, column in enumerate(names) if column in names[:index]]:
        raise SqlError(SqlState.DUPLICATE_COLUMN, f'column "{repeated[0]}" specified more than once', name.span)
    table = Table(
        scope.names.catalog.new_oid(),
        SCHEMA_NAME,
        name.name,
        tuple(evolve(column, number=number) for number, column in enumerate(columns, 1)),
        Heap(context.memory),
    )
    scope.names.catalog.create(table, context.transaction)
    return table


def _column(definition: ast.ColumnDefinition, scope: Scope) -> TableColumn:
    column = TableColumn(0, definition.name.text, bind_type(definition.type), not_null=definition.not_null)
    if definition.collation:
        column = evolve(column, collation=bind_collation(definition.collation, column.type))
    if definition.default:
        default = ExpressionBinder(scope, "DEFAULT expressions").bind(definition.default)
        column = evolve(column, default=stored(default, column))
    return column
