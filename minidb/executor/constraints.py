"""The rules of a single table: NOT NULL and CHECK for each row, and UNIQUE between rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from minidb.catalog.index import Index, first_values
from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState
from minidb.executor.operator import Context
from minidb.executor.references import Reference
from minidb.protocol.writers import localized
from minidb.types.batch import Batch
from minidb.types.column import Array

_SHOWN_BYTES = 64


def first_bad_row(table: Table, rows: Batch, context: Context, altering: bool = False) -> tuple[int, SqlError] | None:
    """The position of the first row that breaks a NOT NULL or a CHECK, and what to say of it."""
    faults = list(_row_faults(table, rows, context))
    if not faults:
        return None
    row, state, of_new_row, of_old_row = min(faults, key=lambda fault: fault[0])
    if altering:
        return row, SqlError(state, of_old_row)
    shown = ", ".join(map(_shortened, first_values(_shown_row(rows, row, context).columns)))
    return row, SqlError(state, of_new_row, detail=f"Failing row contains ({shown}).")


def index_rows(table: Table, ids: Array, context: Context) -> None:
    """Enter new versions in all the table's indexes, which is when UNIQUE is checked."""
    if not table.indexes:
        return
    rows, clashes = table.heap.directory.rows(ids), dict[int, Index]()
    for index in table.indexes:
        context.check_interrupts()
        row = index.add(index.key_columns(rows), ids, table.heap, context.snapshot, context.transaction)
        if row is not None:
            clashes.setdefault(row, index)
    if clashes:
        index = clashes[row := min(clashes)]
        message = f'duplicate key value violates unique constraint "{index.name}"'
        detail = f"Key {index.describe_key(table, _shown_row(rows, row, context))} already exists."
        raise SqlError(SqlState.UNIQUE_VIOLATION, message, detail=detail)


def raise_first(faults: Iterable[tuple[int, SqlError] | None]) -> None:
    """Raise the error of the earliest row, as an engine that takes a row at a time would."""
    if found := [fault for fault in faults if fault]:
        raise min(found, key=lambda fault: fault[0])[1]


def validate(table: Table, context: Context) -> None:
    """For ALTER TABLE: check the rows that are there against NOT NULLs, checks and foreign keys."""
    pages = [rows for _, rows in table.heap.read(context.snapshot.with_own_writes)]
    for rows in pages:
        context.check_interrupts()
        raise_first([first_bad_row(table, rows, context, altering=True)])
    for key in table.foreign_keys:
        reference = Reference.of(table, key, context)
        for rows in pages:
            context.check_interrupts()
            raise_first([reference.first_orphan(rows)])


def _row_faults(table: Table, rows: Batch, context: Context) -> Iterator[tuple[int, SqlState, str, str]]:
    """For each broken rule: its first bad row, the SQLSTATE, and the messages for a write and for ALTER TABLE."""
    relation = f'relation "{table.name}"'
    for position, column in enumerate(table.columns):
        if column.not_null and (nulls := rows.column(position).nulls) is not None and nulls.any():
            subject = f'column "{column.name}" of {relation}'
            messages = f"null value in {subject} violates not-null constraint", f"{subject} contains null values"
            yield int(nulls.argmax()), SqlState.NOT_NULL_VIOLATION, *messages
    for check in sorted(table.checks, key=lambda check: check.name):
        verdicts = check.condition.evaluate(rows, context)
        if not (passes := np.logical_or(verdicts.values, verdicts.null_mask())).all():
            rule = f'check constraint "{check.name}"'
            messages = f"new row for {relation} violates {rule}", f"{rule} of {relation} is violated by some row"
            yield int(passes.argmin()), SqlState.CHECK_VIOLATION, *messages


def _shown_row(rows: Batch, row: int, context: Context) -> Batch:
    return localized(rows[row : row + 1], context.settings.timezone)


def _shortened(text: str) -> str:
    data = text.encode()
    return text if len(data) <= _SHOWN_BYTES else data[:_SHOWN_BYTES].decode(errors="ignore") + "..."
