"""The rules that rows must obey before they are stored."""

from minidb.catalog.table import Table
from minidb.errors import SqlError, SqlState
from minidb.storage.transactions import Transaction
from minidb.types.batch import Batch


def insert(table: Table, rows: Batch, transaction: Transaction) -> None:
    """Check rows that already have the columns' types, and store them."""
    for index, column in enumerate(table.columns):
        if column.not_null and (nulls := rows.column(index).null_mask()).any():
            raise SqlError(
                SqlState.NOT_NULL_VIOLATION,
                f'null value in column "{column.name}" of relation "{table.name}" violates not-null constraint',
                detail=f"Failing row contains ({_describe_row(rows, int(nulls.argmax()))}).",
            )
    table.heap.insert(rows, transaction)


def _describe_row(rows: Batch, index: int) -> str:
    cells = [(column.type, column.to_list()[0]) for column in rows[index : index + 1].columns]
    texts = ["null" if value is None else sql_type.format(value) for sql_type, value in cells]
    return ", ".join(text if len(text) <= 64 else text[:64] + "..." for text in texts)
