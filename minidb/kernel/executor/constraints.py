"""The rules of a single table: NOT NULL and CHECK for each row, and UNIQUE between rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from minidb.features.checks.check import Check
from minidb.features.foreign_keys.checks import ForeignKeyCheck
from minidb.features.foreign_keys.key import ForeignKey
from minidb.kernel.catalog.index import Index, first_values
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState, Violated
from minidb.kernel.executor.operator import Context
from minidb.kernel.types.batch import Batch, Row, RowBatch, in_session
from minidb.kernel.types.column import Array

_SHOWN_BYTES = 64


class _Fault(NamedTuple):
    """A broken rule, at the first row that breaks it."""

    row: int
    state: SqlState
    violated: Violated
    of_new_row: str
    of_old_row: str
    """The message for ALTER TABLE."""


def first_bad_row(table: Table, rows: Batch, context: Context, altering: bool = False) -> tuple[int, SqlError] | None:
    """The position of the first row that breaks a NOT NULL or a CHECK, and what to say of it."""
    faults = list(_row_faults(table, rows, context))
    if not faults:
        return None
    fault = min(faults, key=lambda fault: fault.row)
    if altering:
        return fault.row, SqlError(fault.state, fault.of_old_row, violated=fault.violated)
    return fault.row, _new_row_error(fault, rows, context)


def not_null_violation(table: Table, column: TableColumn, row: Row, context: Context) -> SqlError:
    return _new_row_error(_not_null_fault(table, column, 0), _batch_of(table, row), context)


def check_violation(table: Table, check: Check, row: Row, context: Context) -> SqlError:
    return _new_row_error(_check_fault(table, check, 0), _batch_of(table, row), context)


def unique_violation(table: Table, index: Index, row: Row, context: Context) -> SqlError:
    return _duplicate_key_error(table, index, _batch_of(table, row), 0, context)


def index_rows(table: Table, ids: Mapping[Index, Array], context: Context) -> None:
    """Enter new versions in indexes, which is when UNIQUE is checked."""
    assert context.transaction is not None
    clashes = dict[int, Index]()
    for index, new in ids.items():
        context.check_interrupts()
        columns = index.key_columns(table.heap.page_table.rows(new))
        if (row := index.add(columns, new, context.transaction)) is not None:
            clashes.setdefault(row, index)
            if row == 0:  # no error can come before this one, so do not wait for a key in another index
                break
    if clashes:
        index = clashes[row := min(clashes)]
        raise _duplicate_key_error(table, index, table.heap.page_table.rows(ids[index]), row, context)


def _duplicate_key_error(table: Table, index: Index, rows: Batch, row: int, context: Context) -> SqlError:
    assert context.transaction is not None
    context.transaction.check_serializable()  # if it looked first and saw no such key, it should run again
    message = f'duplicate key value violates unique constraint "{index.name}"'
    detail = f"Key {table.describe_key(index, _shown_row(rows, row, context))} already exists."
    return SqlError(SqlState.UNIQUE_VIOLATION, message, detail=detail, violated=table.violating(index.name))


def raise_first(faults: Iterable[tuple[int, SqlError] | None]) -> None:
    """Raise the error of the earliest row, as an engine that takes a row at a time would."""
    if found := [fault for fault in faults if fault]:
        raise min(found, key=lambda fault: fault[0])[1]


def validate(table: Table, context: Context) -> None:
    """For ALTER TABLE: check the rows that are there against NOT NULLs, checks and foreign keys."""
    pages = [rows for _, rows in table.heap.read(context.snapshot)]
    for rows in pages:
        context.check_interrupts()
        raise_first([first_bad_row(table, rows, context, altering=True)])
    for key in table.constraints_of(ForeignKey):
        reference = ForeignKeyCheck.of(table, key, context)
        for rows in pages:
            context.check_interrupts()
            raise_first([reference.first_orphan(rows)])


def _row_faults(table: Table, rows: Batch, context: Context) -> Iterator[_Fault]:
    for position, column in enumerate(table.columns):
        if column.not_null and (nulls := rows.column(position).nulls) is not None and nulls.any():
            yield _not_null_fault(table, column, int(nulls.argmax()))
    for check in sorted(table.constraints_of(Check), key=lambda check: check.name):
        verdicts = check.condition.evaluate(rows, context)
        if not (passes := np.logical_or(verdicts.values, verdicts.null_mask())).all():
            yield _check_fault(table, check, int(passes.argmin()))


def _not_null_fault(table: Table, column: TableColumn, row: int) -> _Fault:
    subject = f'column "{column.name}" of relation "{table.name}"'
    messages = f"null value in {subject} violates not-null constraint", f"{subject} contains null values"
    return _Fault(row, SqlState.NOT_NULL_VIOLATION, table.violating(column=column.name), *messages)


def _check_fault(table: Table, check: Check, row: int) -> _Fault:
    relation, rule = f'relation "{table.name}"', f'check constraint "{check.name}"'
    messages = f"new row for {relation} violates {rule}", f"{rule} of {relation} is violated by some row"
    return _Fault(row, SqlState.CHECK_VIOLATION, table.violating(check.name), *messages)


def _new_row_error(fault: _Fault, rows: Batch, context: Context) -> SqlError:
    shown = ", ".join(map(_shortened, first_values(_shown_row(rows, fault.row, context).columns)))
    return SqlError(fault.state, fault.of_new_row, detail=f"Failing row contains ({shown}).", violated=fault.violated)


def _batch_of(table: Table, row: Row) -> Batch:
    return RowBatch([row], [column.type for column in table.columns])


def _shown_row(rows: Batch, row: int, context: Context) -> Batch:
    return in_session(rows[row : row + 1], context.settings)


def _shortened(text: str) -> str:
    data = text.encode()
    return text if len(data) <= _SHOWN_BYTES else data[:_SHOWN_BYTES].decode(errors="ignore") + "..."
