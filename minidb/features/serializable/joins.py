"""What an index nested loop reads: not its whole table, but only the keys that it looks up.

Those keys come from the rows of the other side, so they are known only while the plan runs. At SERIALIZABLE, the
planner therefore puts an operator under the join, which notes the keys of each row that passes through it:

    Index Nested Loop on t.id = s.n   <-   Note Keys of t   <-   Scan s
"""

from collections.abc import Callable, Iterator, Sequence

from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.scans import KeyRange
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.operators import RowOperator
from minidb.kernel.executor.rows.planning import row_operator
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.batch import Batch, Row, RowBatch


@frozen(eq=False)
class NoteKeys(Operator):
    child: Operator
    types: Sequence[SqlType]
    """The types of the child's columns."""
    table: Table
    ranges: tuple[KeyRange, ...]
    note_keys: Callable[[Table, Index, Sequence[Column], Context], None]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            self.note(batch, context)
            yield batch

    def note(self, batch: Batch, context: Context) -> None:
        """Only the equalities of a range are noted. If it has none, the whole table counts as read."""
        for each in self.ranges:
            equal = each.arguments[: each.operators.count("=")]
            self.note_keys(self.table, each.index, [value.evaluate(batch, context) for value in equal], context)

    def explain(self) -> list[str]:
        return [f"Note Keys of {self.table.name}"]


@frozen(eq=False)
class NoteKeysOfRows(RowOperator):
    child: RowOperator
    note: Callable[[Batch, Context], None]
    types: Sequence[SqlType]

    def rows(self, context: Context) -> Iterator[Row]:
        for row in self.child.rows(context):
            self.note(RowBatch([row], self.types), context)
            yield row


@row_operator.register
def _note_keys_of_rows(plan: NoteKeys) -> RowOperator:
    return NoteKeysOfRows(row_operator(plan.child), plan.note, plan.types)
