"""Seq Scan: each page's visible tuples, as one batch that points into the page."""

from collections.abc import Iterator

from attrs import frozen

from minidb.catalog.table import Table
from minidb.executor.operator import Context, Operator
from minidb.storage.directory import row_ids
from minidb.types.batch import Batch, Beside, Columns
from minidb.types.column import Array, Column
from minidb.types.integers import BIGINT


@frozen(eq=False)
class SeqScan(Operator):
    table: Table
    title: str
    """The table, and its alias if it has one."""
    with_row_ids: bool = False
    """Add a last column that says where each row is, for UPDATE and DELETE."""

    def batches(self, context: Context) -> Iterator[Batch]:
        for number, page in enumerate(self.table.heap.pages):
            context.check_interrupts()
            if len(tuples := page.read(context.snapshot)):
                yield beside_ids(tuples, row_ids(number, tuples.positions)) if self.with_row_ids else tuples

    def explain(self) -> list[str]:
        return [f"Seq Scan on {self.title}"]


@frozen(eq=False)
class ParallelSeqScan(Operator):
    """The same scan in several processes, each over the pages that the Gather above gives it."""

    title: str

    def batches(self, context: Context) -> Iterator[Batch]:
        assert context.pages is not None
        for page in context.pages:
            context.check_interrupts()
            if len(tuples := page.read(context.snapshot)):
                yield tuples

    def explain(self) -> list[str]:
        return [f"Parallel Seq Scan on {self.title}"]


def beside_ids(rows: Batch, ids: Array) -> Batch:
    return Beside(rows, Columns([Column(BIGINT, ids)], len(ids)))
