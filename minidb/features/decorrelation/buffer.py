"""Buffer: pass rows on in batches that keep growing.

A decorrelated subquery runs once for each batch that it is asked about, and may scan a whole table each time. Behind
a Buffer it runs only a few times however many rows there are, and yet a LIMIT above can still stop early.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.types.batch import BATCH_ROWS, Batch, stacked

GROWTH = 8
MOST_ROWS = 2**22


@frozen(eq=False)
class Buffer(Operator):
    child: Operator

    keeps_input_rows = True

    @property
    def reuses_memory(self) -> bool:
        return False

    def batches(self, context: Context) -> Iterator[Batch]:
        saved: list[Batch] = []
        count, enough = 0, BATCH_ROWS
        for batch in self.child.materialized_batches(context):
            saved.append(batch)
            if (count := count + len(batch)) >= enough:
                batch, saved, count, enough = stacked(saved), [], 0, min(enough * GROWTH, MOST_ROWS)
                yield batch
        if saved:
            yield stacked(saved)
