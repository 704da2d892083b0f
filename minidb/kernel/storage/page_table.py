"""The page table: reading many versions by tuple id, without a Python loop over their pages.

An index scan finds thousands of tuple ids that are scattered over the heap. All pages are in one shared memory, so
each header and each tuple has an address there. The page table lists where every page starts. The addresses then
follow by array arithmetic, and one column of all those rows is read by a single NumPy indexing operation:

    tuple id (2, 5)  ->  page 2, position 5  ->  address of page 2's first tuple + 5 * width of its tuples

A page table is built from one list of pages and never changes. The heap builds a new one when its list changes.
`Heap.fetch_one` does the same job for a single tuple id, and is easier to read first.

>>> pages_and_slots(np.array([(2 << SLOT_BITS) + 5]))
(array([2]), array([5]))
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from attrs import field, frozen

from minidb.kernel.storage.index_keys import sorting_order
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import HEADER_BYTES, SLOT_MASK, Header, Page
from minidb.kernel.storage.tuples import TupleBatch
from minidb.kernel.transactions.snapshots import COMBINED_ID, Snapshot
from minidb.kernel.types.base import Array, Column, Rows, concatenate
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.identifiers import SLOT_BITS

# NumPy would convert a Python integer to an array on every use.
_SLOT_BITS = np.array(SLOT_BITS)
_SLOT_MASK = np.array(SLOT_MASK)


def pages_and_slots(ids: Array) -> tuple[Array, Array]:
    """Split tuple ids into page numbers and slot numbers."""
    return ids >> _SLOT_BITS, ids & _SLOT_MASK


def by_page(pages: list[Page], ids: Array) -> Iterator[tuple[Page, Array, Array]]:
    """Group tuple ids by page. Yield each page, the indices in `ids` that belong to it, and their slots."""
    numbers, slots = pages_and_slots(ids)
    for number, indices in _groups(numbers):
        yield pages[number], indices, slots[indices]


def _groups(numbers: Array) -> Iterator[tuple[int, Array]]:
    """Yield each distinct number, with the indices at which it occurs.

    >>> list(_groups(np.array([7, 3, 7])))
    [(3, array([1])), (7, array([0, 2]))]
    """
    if len(numbers) == 1:
        yield numbers.item(), np.zeros(1, np.int64)
    elif len(numbers):
        order = sorting_order(numbers)
        group_starts = np.flatnonzero(np.diff(numbers[order])) + 1
        for indices in np.split(order, group_starts):
            yield numbers.item(indices[0]), indices


class PageTable:
    def __init__(self, pages: list[Page], memory: SharedMemory) -> None:
        self.pages = pages  # this reference also keeps the pages allocated
        layouts = {layout: number for number, layout in enumerate({page.layout for page in pages})}
        self.layouts = list(layouts)
        self._memory = memory
        self._tuple_at = [memory.everywhere(layout.dtype) for layout in layouts]
        self._header_at = memory.everywhere(COMBINED_ID)

        # These arrays have an entry for each page, and a last entry that stands for every page that no longer exists.
        self._capacity = np.array([page.capacity for page in pages] + [0])
        self._tuple_bytes = np.array([page.records.itemsize for page in pages] + [0])
        self._layout = np.array([layouts[page.layout] for page in pages] + [0])
        self._has_slot_array = np.array([page.slots is not None for page in pages] + [False])
        address = np.array([page.address for page in pages] + [0])
        self._first_header = [address + field * self._capacity * COMBINED_ID.itemsize for field in Header]
        self._first_tuple = address + self._capacity * HEADER_BYTES
        self._any_slot_array = bool(self._has_slot_array.any())

    def header(self, field: Header, ids: Array) -> Array:
        """Return one field of each version's header."""
        return self._header(field, *self._locate(ids))

    def visible(self, ids: Array, snapshot: Snapshot) -> Array:
        """Return whether `snapshot` sees each version.

        An id may be stale, if it was read from an index just before VACUUM removed its version. Then its slot no longer
        exists, or is empty, or holds a version that is too new for the snapshot. In each case the answer is False.
        """
        pages, positions = self._locate(ids)
        exists: Array = positions < self._capacity.take(pages, mode="clip")
        if not exists.all():
            exists[exists] = self.visible(ids[exists], snapshot)
            return exists
        xmax = self._header(Header.XMAX, pages, positions)
        xmin = self._header(Header.XMIN, pages, positions)
        return snapshot.sees(xmin, xmax)

    def rows(self, ids: Array) -> Batch:
        """Return these versions, without checking their visibility."""
        pages, positions = self._locate(ids)
        addresses = self._first_tuple[pages] + positions * self._tuple_bytes[pages]
        layouts = self._layout[pages] if len(self.layouts) > 1 else None
        return _Fetched(self, addresses, layouts)

    def tuples_at(self, layout_number: int, addresses: Array) -> TupleBatch:
        layout, tuple_at = self.layouts[layout_number], self._tuple_at[layout_number]
        if len(tuple_at):
            return TupleBatch(layout, tuple_at, self._memory, addresses)
        tuples = [self._memory.read(address, layout.dtype.itemsize) for address in addresses.tolist()]
        return TupleBatch(layout, np.frombuffer(b"".join(tuples), layout.dtype), self._memory)

    def ids_at(self, pages: Array, positions: Array) -> Array:
        """Return the tuple ids of the versions at these page numbers and positions."""
        ids = np.empty(len(pages), np.int64)
        for number, indices in _groups(pages):
            ids[indices] = self.pages[number].ids_at(positions[indices])
        return ids

    def _locate(self, ids: Array) -> tuple[Array, Array]:
        """Return the page number and position of each id. A position differs from its slot only after compaction."""
        pages, positions = pages_and_slots(ids)
        if self._any_slot_array:
            moved = self._has_slot_array.take(pages, mode="clip").nonzero()[0]
            for page, indices, slots in by_page(self.pages, ids[moved]):
                positions[moved[indices]] = page.positions_of(slots)
        return pages, positions

    def _header(self, field: Header, pages: Array, positions: Array) -> Array:
        addresses = self._first_header[field][pages] + positions * COMBINED_ID.itemsize
        return np.asarray(self._header_at[addresses])


@frozen(eq=False)
class _Fetched(Batch):
    """Tuples at scattered addresses. A column is copied out of them only when it is first asked for."""

    page_table: PageTable
    addresses: Array
    layouts: Array | None
    """The number of each row's layout, or None if the heap has only one layout."""
    _read: dict[int, Column] = field(factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.addresses)

    @property
    def width(self) -> int:
        return len(self.page_table.layouts[0].attributes)

    def __getitem__(self, rows: Rows) -> Batch:
        return _Fetched(self.page_table, self.addresses[rows], None if self.layouts is None else self.layouts[rows])

    def column(self, index: int) -> Column:
        if index not in self._read:
            self._read[index] = self._gather(index)
        return self._read[index]

    def _gather(self, index: int) -> Column:
        tuples_at = self.page_table.tuples_at
        if self.layouts is None or not len(self):
            return tuples_at(0, self.addresses).column(index)

        # Read the rows of each layout separately, and then put them back in their original order.
        present = np.bincount(self.layouts).nonzero()[0].tolist()
        groups = {layout: (self.layouts == layout).nonzero()[0] for layout in present}
        parts = [tuples_at(layout, self.addresses[rows]).column(index) for layout, rows in groups.items()]
        if len(parts) == 1:
            return parts[0]
        original_order = np.empty(len(self), np.int64)
        original_order[np.concatenate(list(groups.values()))] = np.arange(len(self))
        return concatenate(parts)[original_order]
