"""A heap: the pages that hold the row versions of one table, in no particular order.

A new version goes into a hole that VACUUM has left, or else onto the end of the newest page. If it does not fit the
layout of any page that has room, a new page with a wider layout is opened. Deleting a version only sets its xmax,
because older snapshots must still see it.

Readers take no lock. The list of pages is replaced rather than changed, so a reader keeps the list that it started
with. Writers hold the heap's latch.

Each operation has two forms. The methods whose names end in `_one` handle one row of Python values, and are the ones
to read first. The others do the same for a batch of rows in NumPy arrays.

>>> from minidb.kernel.transactions.transactions import TransactionManager
>>> from minidb.kernel.types.text import TEXT
>>> manager, heap = TransactionManager(), Heap(SharedMemory())
>>> before = manager.snapshot()
>>> writer = Transaction(manager)
>>> tuple_id = heap.insert_one(["Ada"], [TEXT], writer)
>>> writer.commit()
>>> heap.fetch_one(tuple_id, manager.snapshot()), heap.fetch_one(tuple_id, before)
(('Ada',), None)
"""

import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from minidb.kernel.memory_tracker import uninterruptible
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import SLOT_MASK, Header, Page, rows_per_page, version_bytes
from minidb.kernel.storage.page_table import PageTable, by_page
from minidb.kernel.storage.row_codec import Row
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.transactions.locks import BlockedError, Latch
from minidb.kernel.transactions.snapshots import ALWAYS, COMMAND_BITS, NEVER, Snapshot, combined_id
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, SqlType
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.identifiers import SLOT_BITS

SMALLEST_PAGE_ROWS = 32
FEW_WRITES = 4


class VacuumedIndex(Protocol):
    """What VACUUM needs from an index."""

    def remove(self, ids: Array) -> None: ...


class Heap:
    is_temporary = False

    def __init__(self, memory: SharedMemory) -> None:
        self.memory = memory
        self.pages: list[Page] = []
        self.latch = Latch()
        """A writer holds this while it changes the heap or its indexes, but never while it waits for a transaction."""
        self.indexes: weakref.WeakSet[VacuumedIndex] = weakref.WeakSet()
        """The table's indexes, from every version of the catalog that is still in use."""

        self.size = 0
        """The bytes that a scan has to read."""
        self.version_count = 0
        """The positions that a scan has to check, including holes."""
        self.dead_count = 0
        self.longest_value = 0
        """The size in bytes of the longest out-of-line value that was ever stored."""
        self.change_count = 0
        """The number of versions ever inserted or deleted. It tells the planner when its `statistics` are stale."""
        self.statistics: object = None
        self.last_commit: dict[int, int] = {}
        """For each page number, how many commits there had been when the page's last writer ended."""

        self.vacuuming = threading.Lock()
        self.removed_count = 0
        """The number of versions that VACUUM has ever removed."""
        self.removed_at_last_compaction = 0

        self._page_table: PageTable | None = None
        self._all_visible_after = ALWAYS  # as for a page
        self._newest: int | None = None  # the number of the page that is being filled
        self._with_holes: list[int] = []
        self._written: dict[Transaction, set[int]] = {}  # the numbers of the pages that a rollback must visit
        self.few_written: dict[Transaction, list[int] | None] = {}
        """The tuple ids that each open transaction has written, or None if it has written more than a few."""

    def emptied(self) -> "Heap":
        """Return a new heap of the same kind, with no rows."""
        return Heap(self.memory)

    @property
    def allocated(self) -> int:
        """The bytes of memory that the pages take."""
        return sum(page.allocated for page in self.pages)

    # One row at a time

    def find(self, tuple_id: int) -> tuple[Page, int] | None:
        """Return the page and the position of a version. There are none if VACUUM has just freed its place."""
        pages = self.pages
        number = tuple_id >> SLOT_BITS
        position = pages[number].position_of(tuple_id & SLOT_MASK) if number < len(pages) else None
        return None if position is None else (pages[number], position)

    def fetch_one(self, tuple_id: int, snapshot: Snapshot) -> Row | None:
        """Return a version if `snapshot` sees it. The id may be stale, if VACUUM has just removed its version."""
        place = self.find(tuple_id)
        if place is None:
            return None
        page, position = place
        return page.read_one(position) if page.is_visible(position, snapshot) else None

    def tuple_ids(self) -> Iterator[int]:
        """Yield the tuple id of every slot that has been used, page by page."""
        for page in self.pages:
            for position in range(page.used):
                yield page.id_at(position)

    def read_one(self, tuple_id: int) -> Row:
        """Return a version that is known to exist, without checking its visibility."""
        page, position = self._locate(tuple_id)
        return page.read_one(position)

    def header_one(self, field: Header, tuple_id: int) -> int:
        """Return the xmin, the xmax or the next version of a version that is known to exist."""
        page, position = self._locate(tuple_id)
        value: int = page.headers.item(field, position)
        return value

    def insert_one(self, row: Sequence[Any], types: Sequence[SqlType], transaction: Transaction) -> int:
        """Store a row, with its text in UTF-8, and return its tuple id."""
        xmin = transaction.combined_id
        with self.latch:
            for page in self._pages_with_room():
                record = page.codec.encode(row)
                if record is not None:
                    return self._add_record(page, record, xmin, transaction)
        # The row needs a new page, or has out-of-line values. The batch code handles both.
        tuple_id: int = self.insert(batch_of_one(row, types), transaction).item()
        return tuple_id

    def delete_one(self, tuple_id: int, transaction: Transaction) -> None:
        """Set the xmax of a version that the transaction has locked."""
        with self.latch:
            page, position = self._locate(tuple_id)
            self._note_write(page, transaction, tuple_id)
            self._all_visible_after = NEVER
            self.change_count += 1
            self.dead_count += 1
            page.delete_one(position, transaction.combined_id)

    def set_next_version(self, old: int, new: int) -> None:
        """Record that an UPDATE has replaced a deleted version by a new one. The caller must hold the latch."""
        page, position = self._locate(old)
        page.next_version[position] = new

    def _add_record(self, page: Page, record: tuple[Any, ...], xmin: int, transaction: Transaction) -> int:
        position = page.next_position
        tuple_id = page.id_at(position)
        self._note_write(page, transaction, tuple_id)
        self._all_visible_after = max(self._all_visible_after, xmin)
        self.change_count += 1
        if position == page.used:
            self.version_count += 1
            self.size += version_bytes(page.layout)
        page.add_one(position, record, xmin)
        return tuple_id

    def _locate(self, tuple_id: int) -> tuple[Page, int]:
        page = self.pages[tuple_id >> SLOT_BITS]
        position = page.position_of(tuple_id & SLOT_MASK)
        assert position is not None
        return page, position

    # Reading batches

    @property
    def page_table(self) -> PageTable:
        """The page table for the current list of pages."""
        pages = self.pages
        page_table = self._page_table
        if page_table is None or page_table.pages is not pages:
            page_table = self._page_table = PageTable(pages, self.memory)
        return page_table

    def read(self, snapshot: Snapshot) -> Iterator[tuple[Array, Batch]]:
        """For each page, yield the tuple ids and the values of the versions that `snapshot` sees."""
        for page in self.pages:
            tuples = page.read(snapshot)
            if len(tuples):
                yield page.ids_at(tuples.positions), tuples

    def every_version(self) -> Array:
        """Return the tuple ids of all stored versions, visible or not. The caller must hold the latch."""
        ids = [page.ids_at(page.stored_positions()) for page in self.pages]
        return np.concatenate([np.empty(0, np.int64), *ids])

    def fetch(self, ids: Array, snapshot: Snapshot) -> tuple[Array, Batch]:
        """Return the indices in `ids` of the versions that `snapshot` sees, and those versions."""
        page_table = self.page_table
        if not page_table.pages:
            return np.empty(0, np.int64), Columns((), 0)
        USAGE.pages += 1 + int(np.count_nonzero((ids[1:] ^ ids[:-1]) >> SLOT_BITS))  # each move to another page
        if self._all_visible_after < snapshot.all_finished_before:
            return np.arange(len(ids)), page_table.rows(ids)
        indices = page_table.visible(ids, snapshot).nonzero()[0]
        return indices, page_table.rows(ids[indices])

    def alive(self, ids: Array, transaction: Transaction) -> Array:
        """Return whether each version counts for a unique constraint, which ignores snapshots.

        If the answer depends on whether another transaction commits, raise BlockedError, so that the caller waits.
        """
        now, others = transaction.current_state()
        xmax = self.page_table.header(Header.XMAX, ids)
        xmin = self.page_table.header(Header.XMIN, ids)
        is_alive = ~now.includes(xmax)
        if others:
            writers = np.concatenate([xmin[is_alive], xmax[is_alive]]) >> COMMAND_BITS
            writer_ids = set(writers.tolist())
            if undecided := [other for other in others if other.transaction_id in writer_ids]:
                raise BlockedError(undecided)
        return is_alive

    # Writing batches

    def insert(self, batch: Batch, transaction: Transaction) -> Array:
        """Store one or more rows, and return their tuple ids."""
        layout = Layout.of(batch)
        xmin = transaction.combined_id
        out_of_line_per_row = _out_of_line_per_row(batch) if layout.has_references else 0
        ids = []
        with self.latch:
            self._all_visible_after = max(self._all_visible_after, xmin)
            self.change_count += len(batch)
            while True:
                page = self._page_that_fits(layout) or self._open_page(layout, len(batch), out_of_line_per_row)
                count = min(page.room, rows_per_page(out_of_line_per_row))
                if len(batch) <= count:
                    ids.append(self._add_batch(page, batch, xmin, transaction))
                    return np.concatenate(ids)
                ids.append(self._add_batch(page, batch[:count], xmin, transaction))
                batch = batch[count:]

    def delete(self, ids: Array, transaction: Transaction, next_versions: Array | None = None) -> None:
        """Set the xmax of versions that the transaction has locked. An UPDATE also gives their next versions."""
        with self.latch:
            self._all_visible_after = NEVER
            self.change_count += len(ids)
            self.dead_count += len(ids)
            for page, indices, slots in by_page(self.pages, ids):
                self._note_write(page, transaction)
                positions = page.positions_of(slots)
                page.delete(positions, transaction.combined_id)
                if next_versions is not None:
                    page.next_version[positions] = next_versions[indices]

    def _add_batch(self, page: Page, batch: Batch, xmin: int, transaction: Transaction) -> Array:
        self._note_write(page, transaction)
        used_before, size_before = page.used, page.size
        positions = page.add(batch, xmin)
        self.version_count += page.used - used_before
        self.size += page.size - size_before
        self.longest_value = max(self.longest_value, page.out_of_line.longest)
        return page.ids_at(positions)

    # Commit and rollback

    def undo(self, transaction: Transaction, command_id: int) -> None:
        """Roll back the transaction's writes, from that command on."""
        first = combined_id(transaction.ensure_id(), command_id)
        last = transaction.combined_id
        with uninterruptible(), self.latch:
            self._all_visible_after = NEVER
            for page in self.pages_written(transaction):
                self.dead_count -= page.dead_count
                page.undo(first, last)
                self.dead_count += page.dead_count

    def pages_written(self, transaction: Transaction) -> list[Page]:
        """Return the pages that an open transaction has changed, except any that VACUUM has dropped since."""
        pages = self.pages
        return [pages[number] for number in sorted(self._written.get(transaction, ())) if number < len(pages)]

    def lasts(self, transaction: Transaction) -> bool:
        return not self.is_temporary

    def conclude(self, transaction: Transaction) -> None:
        self.few_written.pop(transaction, None)
        for number in self._written.pop(transaction, ()):
            self.last_commit[number] = transaction.manager.commits

    def _note_write(self, page: Page, transaction: Transaction, tuple_id: int | None = None) -> None:
        """Call this before changing the page, so that a rollback finds the change even after an interrupt."""
        transaction.participants.add(self)
        transaction.recently_changed.add(self)
        self._written.setdefault(transaction, set()).add(page.number)
        few = self.few_written.setdefault(transaction, [])
        if few is None or tuple_id is None or len(few) == FEW_WRITES:
            self.few_written[transaction] = None
        else:
            few.append(tuple_id)

    # VACUUM

    def clear(self, ids: Array) -> None:
        """Turn dead versions into holes, and free each page that is left empty."""
        with self.latch:
            emptied = []
            for page, _, slots in by_page(self.pages, ids):
                page.clear(page.positions_of(slots))
                if len(page.holes) == page.used:
                    emptied.append(page.placeholder())
            self.removed_count += len(ids)
            self.replace_pages(emptied)

    def replace_pages(self, replacements: list[Page]) -> None:
        """Put each page in the place of the one with the same number. The caller must hold the latch."""
        if replacements:
            pages = self.pages.copy()
            for page in replacements:
                pages[page.number] = page
                if page.number == self._newest and not page.room:
                    self._newest = None
            while pages and not pages[-1].capacity:
                pages.pop()
            self.pages = pages
            self._page_table = None
        self._with_holes = [page.number for page in self.pages if len(page.holes)]
        self.size = sum(page.size for page in self.pages)
        self.version_count = sum(page.used for page in self.pages)
        self.dead_count = sum(page.dead_count for page in self.pages)

    # Finding room

    def _pages_with_room(self) -> Iterator[Page]:
        """Yield the pages that have holes, and then the newest page."""
        at = 0
        while at < len(self._with_holes):
            page = self.pages[self._with_holes[at]]
            if page.room:
                yield page
                at += 1
            else:
                del self._with_holes[at]
        if self._newest is not None and self.pages[self._newest].room:
            yield self.pages[self._newest]

    def _page_that_fits(self, layout: Layout) -> Page | None:
        too_narrow = set()
        for page in self._pages_with_room():
            if page.layout not in too_narrow:
                if page.layout.widened(layout) == page.layout:
                    return page
                too_narrow.add(page.layout)
        return None

    def _open_page(self, layout: Layout, incoming_rows: int, out_of_line_per_row: int) -> Page:
        """Make a page for rows of that layout. Each page is twice as large as the last, up to a limit."""
        capacity = max(incoming_rows, SMALLEST_PAGE_ROWS)
        if self._newest is not None:
            last = self.pages[self._newest]
            # Keep the last page's widths, or rows of varying length would open page after page. But out-of-line
            # values are slow to read, so after a full page of them, try storing the values inline again.
            if last.room or not last.layout.has_references:
                layout = last.layout.widened(layout)
            capacity = max(capacity, last.capacity if last.room else 2 * last.capacity)
        capacity = min(capacity, rows_per_page(layout.dtype.itemsize + out_of_line_per_row))

        for old_page in self.pages:  # reuse a page number if possible, so that the list of pages stays short
            page = old_page.reopened(layout, capacity)
            if page:
                self.replace_pages([page])
                break
        else:
            page = Page.allocate(self.memory, layout, capacity, number=len(self.pages))
            self.pages = [*self.pages, page]
        self._newest = page.number
        return page


def batch_of_one(row: Sequence[Any], types: Sequence[SqlType]) -> Batch:
    return Columns([sql_type.column([value]) for sql_type, value in zip(types, row, strict=True)], 1)


def _out_of_line_per_row(batch: Batch) -> int:
    """Estimate the average size of a row's out-of-line values."""
    return sum(column.size for column in batch.columns if not column.is_packed) // len(batch)
