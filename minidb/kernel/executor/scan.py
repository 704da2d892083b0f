"""Seq Scan: each page's visible tuples, as one batch that points into the page."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.operator import Context, Operator, Slot
from minidb.kernel.executor.system_columns import with_system_columns
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class SeqScan(Operator):
    table: Table
    title: str
    """The table, and its alias if it has one."""
    row_mark: Slot | None = None
    """A scan with a row mark adds the system columns. In a recheck by LockRows, it reads only certain versions."""

    def batches(self, context: Context) -> Iterator[Batch]:
        heap = self.table.heap
        if self.row_mark and (ids := context.recheck.get(self.row_mark)) is not None:
            yield with_system_columns(heap.page_table.rows(ids), heap, ids, context)
            return
        for page in heap.pages:
            context.check_interrupts()
            if len(rows := page.read(context.snapshot)):
                yield with_system_columns(rows, heap, page.ids_at(rows.positions), context) if self.row_mark else rows

    def explain(self) -> list[str]:
        return [f"Seq Scan on {self.title}"]


@frozen(eq=False)
class ParallelSeqScan(Operator):
    """The same scan in several processes, each over the pages that the Gather above gives it."""

    title: str
    table_name: str

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.pages is not None
        for page in context.pages:
            context.check_interrupts()
            if len(tuples := page.read(context.snapshot)):
                yield tuples

    def explain(self) -> list[str]:
        return [f"Parallel Seq Scan on {self.title}"]
