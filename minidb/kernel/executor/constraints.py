"""Checking new rows against the constraints of their table, and the errors for rows that fail.

NOT NULL and a feature's `RowConstraint`, such as CHECK, look at one row alone. They are checked before the row is
stored. A unique key compares rows with each other, so its index checks it when the row's entry is added.

A batch is checked one constraint at a time, but the error must be the one that the row executor would raise. So each
constraint reports the first row that breaks it, and the earliest of those rows wins:

    row   a NOT NULL   CHECK (b > 0)
    0     1            5
    1     2            -1              <- this is reported
    2     NULL         5
"""

from collections.abc import Iterable, Mapping

from minidb.kernel.catalog.index import Index, first_values
from minidb.kernel.catalog.table import RowConstraint, Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Columns, Row, RowBatch, in_session

Violation = tuple[int, SqlError]
"""The position of a row in its batch, and the error for that row."""

SHOWN_BYTES = 64
"""An error shows only this much of each value."""


def with_generated(table: Table, rows: Batch, context: Context) -> Batch:
    """Return new rows with the values of the table's generated columns. Any further columns are kept."""
    if not table.generated:
        return rows
    columns = list(rows.columns)
    for position, value in table.generated.items():
        columns[position] = value.evaluate(rows, context)
    return Columns(columns, len(rows))


def first_bad_row(table: Table, rows: Batch, context: Context) -> Violation | None:
    """Find the first row that breaks a NOT NULL or a row constraint."""
    violations = []
    for position, column in enumerate(table.columns):
        nulls = rows.column(position).nulls if column.not_null else None
        if nulls is not None and nulls.any():
            at = int(nulls.argmax())
            violations.append((at, not_null_violation(table, column, row_at(rows, at), context)))
    for constraint in table.row_constraints:
        verdicts = constraint.condition.evaluate(rows, context)
        passes = verdicts.values | verdicts.null_mask()  # unlike WHERE, a constraint lets NULL pass
        if not passes.all():
            at = int(passes.argmin())
            violations.append((at, constraint_violation(table, constraint, row_at(rows, at), context)))
    return min(violations, key=lambda violation: violation[0], default=None)


def raise_first(violations: Iterable[Violation | None]) -> None:
    """Raise the error of the earliest row, if there is any."""
    if found := [violation for violation in violations if violation]:
        raise min(found, key=lambda violation: violation[0])[1]


def index_rows(table: Table, new_ids: Mapping[Index, Array], context: Context) -> None:
    """Add new versions to indexes, and fail if one of them has a duplicate key."""
    violations = []
    for index, ids in new_ids.items():
        check_interrupts()
        rows = table.heap.page_table.rows(ids)
        duplicate = index.add(index.key_columns(rows), ids, context.transaction)
        if duplicate is not None:
            violations.append((duplicate, unique_violation(table, index, row_at(rows, duplicate), context)))
        if duplicate == 0:  # no error can come before this one, so do not wait for a key in another index
            break
    raise_first(violations)


# The errors. The row executor raises these too.


def not_null_violation(table: Table, column: TableColumn, row: Row, context: Context) -> SqlError:
    message = f'null value in column "{column.name}" of relation "{table.name}" violates not-null constraint'
    detail = failing_row(table, row, context)
    return SqlError(SqlState.NOT_NULL_VIOLATION, message, detail=detail, violated=table.violating(column=column.name))


def constraint_violation(table: Table, constraint: RowConstraint, row: Row, context: Context) -> SqlError:
    message = f'new row for relation "{table.name}" violates {constraint.kind} constraint "{constraint.name}"'
    detail = failing_row(table, row, context)
    return SqlError(constraint.state, message, detail=detail, violated=table.violating(constraint.name))


def unique_violation(table: Table, index: Index, row: Row, context: Context) -> SqlError:
    if context.transaction and context.transaction.read_set:
        context.transaction.read_set.note_duplicate(table, index, row, context)
    message = f'duplicate key value violates unique constraint "{index.name}"'
    detail = f"Key {table.describe_key(index, _printable(table, row, context))} already exists."
    return SqlError(SqlState.UNIQUE_VIOLATION, message, detail=detail, violated=table.violating(index.name))


def row_at(rows: Batch, position: int) -> Row:
    return tuple(column.to_list()[0] for column in rows[position : position + 1].columns)


def _printable(table: Table, row: Row, context: Context) -> Batch:
    """Return the row as a batch whose values print as the session wants them, for example in its time zone."""
    return in_session(RowBatch([row], [column.type for column in table.columns]), context.settings)


def failing_row(table: Table, row: Row, context: Context) -> str:
    values = first_values(_printable(table, row, context).columns)
    return f"Failing row contains ({', '.join(map(_shortened, values))})."


def _shortened(text: str) -> str:
    data = text.encode()
    return text if len(data) <= SHOWN_BYTES else data[:SHOWN_BYTES].decode(errors="ignore") + "..."
