"""A table: its columns, and the heap that holds its rows."""

from attrs import frozen

from minidb.errors import SqlError, SqlState
from minidb.expressions.nodes import Constant, Expression
from minidb.storage.heap import Heap
from minidb.storage.transactions import Transaction
from minidb.types.base import SqlType
from minidb.types.batch import Batch
from minidb.types.collation import DEFAULT, Collation


@frozen
class TableColumn:
    name: str
    type: SqlType
    collation: Collation = DEFAULT
    not_null: bool = False
    default: Expression | None = None

    @property
    def fallback(self) -> Expression:
        """What a row gets when it gives no value."""
        return self.default or Constant(self.type, None)

    @property
    def default_text(self) -> str | None:
        return None if self.default is None else str(self.default)


@frozen(eq=False)
class Table:
    name: str
    columns: tuple[TableColumn, ...]
    heap: Heap

    @property
    def size(self) -> int:
        return self.heap.size

    def insert(self, rows: Batch, transaction: Transaction) -> None:
        """Check rows that already have the columns' types, and store them."""
        for index, column in enumerate(self.columns):
            if column.not_null and (nulls := rows.column(index).null_mask()).any():
                raise SqlError(
                    SqlState.NOT_NULL_VIOLATION,
                    f'null value in column "{column.name}" of relation "{self.name}" violates not-null constraint',
                    detail=f"Failing row contains ({_describe_row(rows, int(nulls.argmax()))}).",
                )
        self.heap.insert(rows, transaction)


def _describe_row(rows: Batch, index: int) -> str:
    cells = [(column.type, column.to_list()[0]) for column in rows[index : index + 1].columns]
    texts = ["null" if value is None else sql_type.format(value) for sql_type, value in cells]
    return ", ".join(text if len(text) <= 64 else text[:64] + "..." for text in texts)
