"""A heap: the pages of one table, in no order but that of arrival.

Rows go into the last page while they fit its layout. A row that does not opens a new page with a wider one.
"""

from functools import partial

import numpy as np

from minidb.storage.memory import SharedMemory
from minidb.storage.page import Page
from minidb.storage.transactions import NEVER, Transaction
from minidb.storage.tuples import Layout
from minidb.types.batch import BATCH_ROWS, Batch
from minidb.types.column import Array

SMALLEST_PAGE_ROWS = 32
LARGEST_PAGE_BYTES = 4 * 2**20


def row_ids(page_number: int, rows: Array) -> Array:
    """One number for each version, which says where it is."""
    return page_number * BATCH_ROWS + rows.astype(np.int64)


class Heap:
    """Only the one writer changes a heap. A reader works from a copy of `pages`, so it needs no lock."""

    def __init__(self, memory: SharedMemory) -> None:
        self.pages: list[Page] = []
        self._memory = memory

    @property
    def size(self) -> int:
        return sum(page.size for page in self.pages)

    def insert(self, batch: Batch, transaction: Transaction) -> None:
        last_mark = self.pages[-1].mark() if self.pages else (0, 0)
        transaction.on_rollback(partial(self._truncate, len(self.pages), last_mark))
        needed = Layout.of(batch)
        while len(batch):
            page = self._page_for(needed, len(batch))
            room = page.room
            page.append(batch[:room], transaction.stamp)
            batch = batch[room:]

    def delete(self, ids: Array, transaction: Transaction) -> None:
        """Stamp versions as deleted. They stay where they are, for the snapshots that still see them."""
        page_numbers, rows = np.divmod(ids, BATCH_ROWS)
        for number in np.flatnonzero(np.bincount(page_numbers)).tolist():
            deleted, chosen = self.pages[number].deleted, rows[page_numbers == number]
            transaction.on_rollback(partial(deleted.put, chosen, NEVER))
            deleted[chosen] = transaction.stamp

    def _page_for(self, layout: Layout, incoming: int) -> Page:
        """The last page, or a new one if it is full or too narrow."""
        capacity = max(incoming, SMALLEST_PAGE_ROWS)
        if self.pages:
            last = self.pages[-1]
            widened = last.layout.widened(layout)
            if last.room and widened == last.layout:
                return last
            # Widths carry over, or ragged rows would open page after page. References are slow to read, so a
            # page that has filled up does not pass them on.
            if last.room or not last.layout.has_references:
                layout = widened
            capacity = max(capacity, last.capacity if last.room else 2 * last.capacity)
        capacity = min(capacity, BATCH_ROWS, max(LARGEST_PAGE_BYTES // layout.dtype.itemsize, 1))
        self.pages.append(Page.allocate(self._memory, layout, capacity))
        return self.pages[-1]

    def _truncate(self, page_count: int, last_mark: tuple[int, int]) -> None:
        """Undo an insert. With one writer at a time, its rows are the last ones."""
        del self.pages[page_count:]
        if self.pages:
            self.pages[-1].truncate(last_mark)
