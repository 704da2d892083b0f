"""A heap: the pages of one table, in no order but that of arrival.

Rows go into the last page while they fit its layout. A row that does not opens a new page with a wider one.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from minidb.storage.directory import Directory, pages_and_rows, row_ids
from minidb.storage.memory import SharedMemory
from minidb.storage.page import Page
from minidb.storage.transactions import NEVER, Snapshot, Transaction
from minidb.storage.tuples import Layout
from minidb.types.batch import BATCH_ROWS, Batch, Columns
from minidb.types.column import Array

SMALLEST_PAGE_ROWS = 32
LARGEST_PAGE_BYTES = 4 * 2**20


class Heap:
    """Only the one writer changes a heap. It replaces the list of `pages` as a whole, so readers need no lock."""

    def __init__(self, memory: SharedMemory) -> None:
        self.pages: list[Page] = []
        self.size = 0
        self.version_count = 0
        self.change_count = 0
        """Grows with each row inserted or deleted, which tells the planner when its `statistics` are stale."""
        self.statistics: object = None
        self._memory = memory
        self._directory: Directory | None = None
        self._all_visible_after = 0  # a later horizon sees every version, and need not read their stamps

    @property
    def directory(self) -> Directory:
        directory, pages = self._directory, self.pages
        if directory is None or directory.pages is not pages:
            directory = self._directory = Directory(pages, self._memory)
        return directory

    def read(self, snapshot: Snapshot) -> Iterator[tuple[Array, Batch]]:
        """The versions that `snapshot` sees, a page at a time, after their ids."""
        for number, page in enumerate(self.pages):
            if len(tuples := page.read(snapshot)):
                yield row_ids(number, tuples.positions), tuples

    def fetch(self, ids: Array, snapshot: Snapshot) -> tuple[Array, Batch]:
        """The positions of the ids that `snapshot` sees, and those rows."""
        directory = self.directory
        if snapshot.horizon > self._all_visible_after and directory.pages:
            return np.arange(len(ids)), directory.rows(ids)
        positions = directory.visible(ids, snapshot).nonzero()[0]
        return positions, directory.rows(ids[positions]) if directory.pages else Columns((), 0)

    def alive(self, ids: Array, snapshot: Snapshot) -> Array:
        """Whether each version counts for a unique or a foreign key, in the statement that writes under `snapshot`."""
        return self.directory.visible(ids, snapshot.with_own_writes)

    def insert(self, batch: Batch, transaction: Transaction) -> Array:
        """Store at least one row, and return the ids."""
        last_mark = self.pages[-1].mark() if self.pages else (0, 0, 0)
        transaction.on_rollback(partial(self._truncate, len(self.pages), last_mark, self.size, self.version_count))
        self._all_visible_after = max(self._all_visible_after, transaction.stamp)
        self.version_count += len(batch)
        self.change_count += len(batch)
        needed, ids = Layout.of(batch), []
        while len(batch):
            page = self._page_for(needed, len(batch))
            room, first, size = page.room, page.used, page.size
            page.append(batch[:room], transaction.stamp)
            self.size += page.size - size
            ids.append(row_ids(len(self.pages) - 1, np.arange(first, page.used)))
            batch = batch[room:]
        return np.concatenate(ids)

    def delete(self, ids: Array, transaction: Transaction) -> None:
        """Stamp versions as deleted. They stay where they are, for the snapshots that still see them."""
        self._all_visible_after = NEVER
        self.change_count += len(ids)
        page_numbers, rows = pages_and_rows(ids)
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
        self.pages = [*self.pages, Page.allocate(self._memory, layout, capacity)]
        return self.pages[-1]

    def _truncate(self, page_count: int, last_mark: tuple[int, int, int], size: int, version_count: int) -> None:
        """Undo an insert. With one writer at a time, its rows are the last ones."""
        self.size, self.version_count = size, version_count
        if page_count < len(self.pages):
            self.pages, self._directory = self.pages[:page_count], None
        if self.pages:
            self.pages[-1].truncate(last_mark)
