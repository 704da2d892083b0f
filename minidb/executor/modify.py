"""Insert, Update and Delete. Each passes on the rows that it wrote or removed, to be counted or returned."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.catalog.table import Table
from minidb.executor.operator import Context, Operator
from minidb.executor.upsert import OnConflict
from minidb.executor.writing import Writer
from minidb.types.batch import Batch, Beside, Picked


@frozen(eq=False)
class Modify(Operator):
    """Its input has the table's columns, then the id of the version to delete if it `deletes`, then any others.

    Deleting and inserting is an UPDATE: the old version stays for older snapshots, and the new one goes to the end
    of the heap. Keys are checked after the last batch, so this operator must be run to its end.
    """

    child: Operator
    table: Table
    deletes: bool
    inserts: bool
    on_conflict: OnConflict | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        writer, width = Writer(self.table, context), len(self.table.columns)
        for batch in self.child.batches(context):
            if self.deletes and not len(batch := self._each_row_once(batch, context)):
                continue
            if self.on_conflict:
                for positions, written in self.on_conflict.write(self.table, _part(batch, 0, width), writer, context):
                    yield Beside(written, _part(batch, width, batch.width)[positions])
            else:
                old = batch.column(width).values.copy() if self.deletes else None
                writer.write(old, _part(batch, 0, width) if self.inserts else None)
                yield batch
        writer.finish()

    def _each_row_once(self, batch: Batch, context: Context) -> Batch:
        """The join of an UPDATE ... FROM may find a row several times, and only the first counts."""
        ids = batch.column(len(self.table.columns)).values
        first = self.table.heap.alive(ids, context.snapshot)
        if not (ids[1:] > ids[:-1]).all():
            order = ids.argsort(kind="stable")
            first[order[1:][np.diff(ids[order]) == 0]] = False
        return batch if first.all() else batch[first.nonzero()[0]]

    def explain(self) -> list[str]:
        verb = "Update" if self.deletes and self.inserts else "Delete" if self.deletes else "Insert"
        lines = [f"{verb} on {self.table.name}"]
        if conflict := self.on_conflict:
            lines.append(f"Conflict Resolution: {'NOTHING' if conflict.new_row is None else 'UPDATE'}")
            if conflict.arbiters:
                lines.append(f"Conflict Arbiter Indexes: {', '.join(index.name for index in conflict.arbiters)}")
        return lines


def _part(batch: Batch, start: int, stop: int) -> Batch:
    return Picked(batch, range(start, stop))
