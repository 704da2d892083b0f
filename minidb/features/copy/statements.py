"""COPY: rows in and out as text, CSV or binary. The client has the bytes, and `protocol` knows the formats."""

from collections.abc import Iterator, Sequence

from minidb.features.copy.binary import read_binary, write_binary
from minidb.features.copy.clients import CopyShape
from minidb.features.copy.grammar import CopyFrom, CopyTo, select_from
from minidb.features.copy.options import CopyOptions, copy_options
from minidb.features.copy.reader import read_rows
from minidb.features.copy.sockets import copy_client
from minidb.features.copy.writer import write_rows
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.binder.writes import named_columns
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import need_row_order
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.executor.writing import open_writer
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch, Columns, in_session


@run_command.register
def copy_from(statement: CopyFrom, execution: Execution) -> Result:
    execution.state.check_writable()
    context, client = execution.new_context(), copy_client(execution.state.client)
    scope = execution.scope(context)
    if not isinstance(table := scope.relation(statement.table), Table) or table.kind != "table":
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'cannot copy to {table.kind} "{table.name}"', statement.table.span)
    columns = _copied_columns(table, statement.columns)
    names = [column.name for column in columns]
    options = _options(statement, names, context, reading=True)
    fields = [Field(column.name, column.type) for column in columns]
    count, writer = 0, open_writer(table, context, "INSERT")
    pieces = client.copy_in(statement.path, CopyShape(len(fields), options.binary))
    if options.binary:
        batches = read_binary(pieces, options.encoding, table.name, fields)
    else:
        batches = read_rows(pieces, options, table.name, fields, context.settings, context.transaction_start)
    row_by_row = need_row_order([column.fallback for column in table.columns if column.name not in names])
    if row_by_row:
        batches = (row for batch in batches for row in batch.split(1))
    for batch in batches:
        check_interrupts()
        given = dict(zip(names, batch.columns, strict=True))
        whole = [given.get(column.name) or column.fallback.evaluate(batch, context) for column in table.columns]
        for _, rows in writer.admit("INSERT", Columns(whole, len(batch))):
            count += len(writer.insert(rows))
        if row_by_row:  # the next row's default may look this row up
            writer.update_indexes()
    writer.finish()
    return Result("COPY", count)


@run_command.register
def copy_to(statement: CopyTo, execution: Execution) -> Result:
    context, client = execution.new_context(), copy_client(execution.state.client)
    scope = execution.scope(context)
    tree = statement.query
    if statement.table:
        columns = _copied_columns(scope.relation(statement.table), statement.columns)
        tree = select_from(statement.table, [column.name for column in columns], statement.span)
    elif ast.is_write(tree):
        execution.state.check_writable()
    query = bind_statement(tree, scope)
    names = [column.name for column in query.columns]
    options = _options(statement, names, context, reading=False)
    operator = optimize(query.plan, context, parallel=False)  # so that an export keeps the table's order
    count = 0

    def counted() -> Iterator[Batch]:
        nonlocal count
        for batch in operator.batches(context):
            count += len(batch)
            yield in_session(batch, context.settings)

    pieces = write_binary(counted(), options.encoding) if options.binary else write_rows(counted(), options, names)
    client.copy_out(statement.path, CopyShape(len(names), options.binary), pieces)
    return Result("COPY", count)


def _copied_columns(relation: Relation, names: Sequence[ast.Name]) -> list[TableColumn]:
    """A generated column is left out, in both directions."""
    columns = named_columns(relation, names, twice=SqlState.DUPLICATE_COLUMN)
    for name, column in zip(names, columns, strict=False):
        if column.generated:
            raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, f'column "{name.text}" is a generated column', name.span)
    return [column for column in columns if not column.generated]


def _options(statement: CopyFrom | CopyTo, names: Sequence[str], context: Context, reading: bool) -> CopyOptions:
    pairs = [
        (option.name, tuple(name.text for name in option.value) if isinstance(option.value, tuple) else option.value)
        for option in statement.options
    ]
    try:
        return copy_options(pairs, names, reading, context.settings.client_encoding)
    except SqlError as error:
        named = [option for option in statement.options if option.name in error.message.lower()] or statement.options
        raise error.at(named[0].span if named else None) from None
