"""Checking the rows that a table has already, when ALTER TABLE gives it a new constraint or new values."""

from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.constraints import first_bad_row
from minidb.kernel.executor.operator import Context
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.batch import Batch


def validate(table: Table, context: Context) -> None:
    """Check every row against the table's NOT NULL columns and its row constraints."""
    for _, rows in table.heap.read(context.snapshot):
        check_interrupts()
        validate_rows(table, rows, context)


def validate_rows(table: Table, rows: Batch, context: Context) -> None:
    """The check is the same as for an INSERT, but the message does not speak of a new row."""
    violation = first_bad_row(table, rows, context)
    if violation is None:
        return
    _, error = violation
    assert error.violated is not None
    if error.violated.column is not None:
        message = f'column "{error.violated.column}" of relation "{table.name}" contains null values'
    else:
        broken = next(each for each in table.row_constraints if each.name == error.violated.constraint)
        message = f'{broken.kind} constraint "{broken.name}" of relation "{table.name}" is violated by some row'
    raise SqlError(error.state, message, violated=error.violated)
