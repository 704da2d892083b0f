"""Insert, Update and Delete. Each passes on the rows that it wrote or removed, to be counted or returned."""

from collections.abc import Iterator

from attrs import frozen

from minidb.catalog.table import Table
from minidb.executor.constraints import insert
from minidb.executor.operator import Context, Operator
from minidb.types.batch import Batch, Columns


@frozen(eq=False)
class Modify(Operator):
    """Deletes the versions whose ids are in the input's last column, inserts the input's rows, or both.

    Both is an UPDATE: the old version stays for older snapshots, and the new one goes to the end of the heap.
    """

    child: Operator
    table: Table
    deletes: bool
    inserts: bool

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.transaction is not None
        for batch in self.child.batches(context):
            if self.deletes:
                *columns, ids = batch.columns
                self.table.heap.delete(ids.values, context.transaction)
                batch = Columns(columns, len(batch))
            if self.inserts:
                insert(self.table, batch, context.transaction)
            yield batch

    def explain(self) -> list[str]:
        verb = "Update" if self.deletes and self.inserts else "Delete" if self.deletes else "Insert"
        return [f"{verb} on {self.table.name}"]
