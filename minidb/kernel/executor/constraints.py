"""The rules of a single table: NOT NULL and CHECK for each row, and UNIQUE between rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from minidb.features.foreign_keys.checks import Reference
from minidb.kernel.catalog.index import Index, first_values
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, Violated
from minidb.kernel.executor.operator import Context
from minidb.kernel.protocol.writers import localized
from minidb.kernel.types.batch import Batch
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
    row, state, violated, of_new_row, of_old_row = min(faults, key=lambda fault: fault.row)
    if altering:
        return row, SqlError(state, of_old_row, violated=violated)
    shown = ", ".join(map(_shortened, first_values(_shown_row(rows, row, context).columns)))
    return row, SqlError(state, of_new_row, detail=f"Failing row contains ({shown}).", violated=violated)


def index_rows(table: Table, ids: Mapping[Index, Array], context: Context) -> None:
    """Enter new versions in indexes, which is when UNIQUE is checked."""
    assert context.transaction is not None
    clashes = dict[int, Index]()
    for index, new in ids.items():
        context.check_interrupts()
        columns = index.key_columns(table.heap.directory.rows(new))
        if (row := index.add(columns, new, context.transaction)) is not None:
            clashes.setdefault(row, index)
            if row == 0:  # no error can come before this one, so do not wait for a key in another index
                break
    if clashes:
        context.transaction.check_serializable()  # if it looked first and saw no such key, it should run again
        index = clashes[row := min(clashes)]
        message = f'duplicate key value violates unique constraint "{index.name}"'
        shown = _shown_row(table.heap.directory.rows(ids[index]), row, context)
        detail = f"Key {index.describe_key(table, shown)} already exists."
        raise SqlError(SqlState.UNIQUE_VIOLATION, message, detail=detail, violated=table.violating(index.name))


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
    for key in table.foreign_keys:
        reference = Reference.of(table, key, context)
        for rows in pages:
            context.check_interrupts()
            raise_first([reference.first_orphan(rows)])


def _row_faults(table: Table, rows: Batch, context: Context) -> Iterator[_Fault]:
    relation = f'relation "{table.name}"'
    for position, column in enumerate(table.columns):
        if column.not_null and (nulls := rows.column(position).nulls) is not None and nulls.any():
            subject = f'column "{column.name}" of {relation}'
            messages = f"null value in {subject} violates not-null constraint", f"{subject} contains null values"
            violated = table.violating(column=column.name)
            yield _Fault(int(nulls.argmax()), SqlState.NOT_NULL_VIOLATION, violated, *messages)
    for check in sorted(table.checks, key=lambda check: check.name):
        verdicts = check.condition.evaluate(rows, context)
        if not (passes := np.logical_or(verdicts.values, verdicts.null_mask())).all():
            rule = f'check constraint "{check.name}"'
            messages = f"new row for {relation} violates {rule}", f"{rule} of {relation} is violated by some row"
            yield _Fault(int(passes.argmin()), SqlState.CHECK_VIOLATION, table.violating(check.name), *messages)


def _shown_row(rows: Batch, row: int, context: Context) -> Batch:
    return localized(rows[row : row + 1], context.settings.timezone)


def _shortened(text: str) -> str:
    data = text.encode()
    return text if len(data) <= _SHOWN_BYTES else data[:_SHOWN_BYTES].decode(errors="ignore") + "..."
