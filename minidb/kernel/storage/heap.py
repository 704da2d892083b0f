"""A heap: the pages of one table, in no order but that of arrival.

Rows go into the holes that VACUUM has left, and then onto the end of the newest page, if they fit its layout. A row
that does not opens a new page with a wider one.
"""

import threading
import weakref
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from minidb.kernel.guard import unguarded
from minidb.kernel.storage.directory import Directory, by_page, row_ids
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Header, Page
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.transactions.locks import BlockedError, Latch
from minidb.kernel.transactions.snapshots import ALWAYS, NEVER, STATEMENT_BITS, Snapshot, stamp_of
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns
from minidb.kernel.types.column import Array

SMALLEST_PAGE_ROWS = 32
LARGEST_PAGE_BYTES = 4 * 2**20


class PointsAtRows(Protocol):
    """An index, as VACUUM sees it."""

    def remove(self, ids: Array) -> None: ...


class Leftover(NamedTuple):
    """How the last VACUUM left a heap."""

    dead_count: int = 0
    size: int = 0
    horizon: int = 0


class Heap:
    def __init__(self, memory: SharedMemory) -> None:
        self.pages: list[Page] = []
        """Replaced as a whole and never changed, so readers need no lock."""
        self.latch = Latch()
        """Writers hold it while they change the heap or its indexes, and never while they wait for a transaction."""
        self.indexes: weakref.WeakSet[PointsAtRows] = weakref.WeakSet()
        """All of them, whichever version of the catalog they are in."""
        self.size = self.version_count = self.dead_count = 0
        self.change_count = 0
        """Grows with each row inserted or deleted, which tells the planner when its `statistics` are stale."""
        self.statistics: object = None
        self.vacuuming = threading.Lock()
        self.leftover = Leftover()
        self.memory = memory
        self._directory: Directory | None = None
        self._all_visible_after = ALWAYS
        self._newest: int | None = None
        self._with_holes: list[int] = []
        self._written: dict[Transaction, set[Page]] = {}

    # Reading

    @property
    def directory(self) -> Directory:
        directory, pages = self._directory, self.pages
        if directory is None or directory.pages is not pages:
            directory = self._directory = Directory(pages, self.memory)
        return directory

    def read(self, snapshot: Snapshot) -> Iterator[tuple[Array, Batch]]:
        """The versions that `snapshot` sees, a page at a time, after their ids."""
        for number, page in enumerate(self.pages):
            if len(tuples := page.read(snapshot)):
                yield row_ids(number, tuples.positions), tuples

    def every_version(self) -> Array:
        """The ids of all that are stored, whoever sees them. The caller holds the latch."""
        stored = [np.flatnonzero(page.created[: page.used] != NEVER) for page in self.pages]
        return np.concatenate([np.empty(0, np.int64), *(row_ids(number, rows) for number, rows in enumerate(stored))])

    def fetch(self, ids: Array, snapshot: Snapshot) -> tuple[Array, Batch]:
        """The positions of the ids that `snapshot` sees, and those rows."""
        directory = self.directory
        if self._all_visible_after < snapshot.oldest and directory.pages:
            return np.arange(len(ids)), directory.rows(ids)
        positions = directory.visible(ids, snapshot).nonzero()[0]
        return positions, directory.rows(ids[positions]) if directory.pages else Columns((), 0)

    def alive(self, ids: Array, transaction: Transaction) -> Array:
        """Whether each version counts for a unique key. Where that hangs on how another transaction ends, it blocks."""
        now, others = transaction.present()
        deleted, created = (self.directory.header(field, ids) for field in (Header.DELETED, Header.CREATED))
        is_there = ~now.includes(deleted)
        if others:
            writers = set((np.concatenate([created[is_there], deleted[is_there]]) >> STATEMENT_BITS).tolist())
            if holders := [other for other in others if other.id in writers]:
                raise BlockedError(holders)
        return is_there

    # Writing

    def insert(self, batch: Batch, transaction: Transaction) -> Array:
        """Store at least one row, and return the ids."""
        needed, stamp, ids = Layout.of(batch), transaction.stamp, []
        with self.latch:
            self._all_visible_after = max(self._all_visible_after, stamp)
            self.change_count += len(batch)
            while len(batch):
                number = self._page_for(needed, len(batch))
                page = self.pages[number]
                self._enlist(page, transaction)
                room, used, size = page.room, page.used, page.size
                ids.append(row_ids(number, page.add(batch if len(batch) <= room else batch[:room], stamp)))
                self.version_count += page.used - used
                self.size += page.size - size
                if len(batch) <= room:
                    break
                batch = batch[room:]
        return np.concatenate(ids)

    def delete(self, ids: Array, transaction: Transaction, successors: Array | None = None) -> None:
        """Stamp locked versions as deleted. They stay where they are, for the snapshots that still see them."""
        with self.latch:
            self._all_visible_after = NEVER
            self.change_count += len(ids)
            self.dead_count += len(ids)
            for page, places, rows in by_page(self.pages, ids):
                self._enlist(page, transaction)
                page.delete(rows, transaction.stamp)
                if successors is not None:
                    page.successors[rows] = successors[places]

    def undo(self, transaction: Transaction, statement: int) -> None:
        first, last = stamp_of(transaction.ensure_id(), statement), transaction.stamp
        with unguarded(), self.latch:
            self._all_visible_after = NEVER
            for page in self._written.get(transaction, ()):
                self.dead_count -= page.dead_count
                page.undo(first, last)
                self.dead_count += page.dead_count

    def conclude(self, transaction: Transaction) -> None:
        self._written.pop(transaction, None)

    def clear(self, ids: Array) -> None:
        """For VACUUM. A page that is left empty gives its memory back, and keeps its number for a later one."""
        with self.latch:
            for page, _, rows in by_page(self.pages, ids):
                page.clear(rows)
            if emptied := {page for page in self.pages if page.capacity and len(page.holes) == page.used}:
                pages = [page.stub() if page in emptied else page for page in self.pages]
                while pages and not pages[-1].capacity:
                    pages.pop()
                if self._newest is not None and self.pages[self._newest] in emptied:
                    self._newest = None
                self.pages, self._directory = pages, None
                for written in list(self._written.values()):
                    written -= emptied
            self._with_holes = [number for number, page in enumerate(self.pages) if len(page.holes)]
            self.size = sum(page.size for page in self.pages)
            self.version_count = sum(page.used for page in self.pages)
            self.dead_count = sum(page.dead_count for page in self.pages)

    def _enlist(self, page: Page, transaction: Transaction) -> None:
        """Called before the change, so that no interruption can hide one from the rollback."""
        transaction.participants.add(self)
        self._written.setdefault(transaction, set()).add(page)

    def _page_for(self, layout: Layout, incoming: int) -> int:
        """The number of a page with room for rows of that layout. It is a new one if need be."""
        while self._with_holes and not len(self.pages[self._with_holes[0]].holes):
            del self._with_holes[0]
        too_narrow = set()
        for number in self._with_holes if self._newest is None else [*self._with_holes, self._newest]:
            if (page := self.pages[number]).room and page.layout not in too_narrow:
                if page.layout.widened(layout) == page.layout:
                    return number
                too_narrow.add(page.layout)
        return self._open_page(layout, max(incoming, SMALLEST_PAGE_ROWS))

    def _open_page(self, layout: Layout, capacity: int) -> int:
        if self._newest is not None:
            last = self.pages[self._newest]
            # Widths carry over, or ragged rows would open page after page. References are slow to read, so a
            # page that has filled up does not pass them on.
            if last.room or not last.layout.has_references:
                layout = last.layout.widened(layout)
            capacity = max(capacity, last.capacity if last.room else 2 * last.capacity)
        capacity = min(capacity, BATCH_ROWS, max(LARGEST_PAGE_BYTES // layout.dtype.itemsize, 1))
        number = next((number for number, page in enumerate(self.pages) if not page.capacity), len(self.pages))
        self.pages = [*self.pages[:number], Page.allocate(self.memory, layout, capacity), *self.pages[number + 1 :]]
        self._newest = number
        return number
