"""Insert, Update and Delete. Each passes on the rows that it wrote or removed, to be counted or returned."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.features.upsert.operator import OnConflict
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.executor.writing import Writer
from minidb.kernel.types.batch import Batch, Beside, Picked
from minidb.kernel.types.column import Array


@frozen(eq=False)
class Modify(Operator):
    """Its input has the table's columns, then the id of a locked version if it `deletes`, then any others.

    Deleting and inserting is an UPDATE: the old version stays for older snapshots, and the new one goes wherever the
    heap has room. Keys are checked after the last batch, so this operator must be run to its end.
    """

    child: Operator
    table: Table
    deletes: bool
    inserts: bool
    on_conflict: OnConflict | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        """The system columns of each version come last."""
        writer = Writer(self.table, context)
        for batch in self.child.batches(context):
            for written, ids in self._write(batch, writer, context):
                yield with_system_columns(written, self.table.heap, ids, context)
        writer.finish()

    def _write(self, batch: Batch, writer: Writer, context: Context) -> Iterator[tuple[Batch, Array]]:
        width = len(self.table.columns)
        if self.on_conflict:
            for positions, ids in self.on_conflict.write(self.table, _part(batch, 0, width), writer, context):
                yield Beside(self.table.heap.page_table.rows(ids), _part(batch, width, batch.width)[positions]), ids
        elif not self.deletes:
            yield batch, writer.insert(_part(batch, 0, width))
        else:
            batch = _each_row_once(batch, batch.column(width).values)
            old = batch.column(width).values.copy()
            yield batch, writer.update(old, _part(batch, 0, width)) if self.inserts else writer.delete(old)

    def explain(self) -> list[str]:
        verb = "Update" if self.deletes and self.inserts else "Delete" if self.deletes else "Insert"
        lines = [f"{verb} on {self.table.name}"]
        if conflict := self.on_conflict:
            lines.append(f"Conflict Resolution: {'NOTHING' if conflict.new_row is None else 'UPDATE'}")
            if conflict.arbiters:
                lines.append(f"Conflict Arbiter Indexes: {', '.join(index.name for index in conflict.arbiters)}")
        return lines


def _each_row_once(batch: Batch, ids: Array) -> Batch:
    """The join of an UPDATE ... FROM may find a row several times. LockRows drops those of earlier batches."""
    if (ids[1:] > ids[:-1]).all():
        return batch
    return batch[np.sort(np.unique(ids, return_index=True)[1])]


def _part(batch: Batch, start: int, stop: int) -> Batch:
    return Picked(batch, range(start, stop))
