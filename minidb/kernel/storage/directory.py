"""Finding versions by their ids, as an index needs, without a Python step for each page.

All pages lie in one shared memory, so a version's stamps and its tuple each have an address in it. A directory lists
where the pages start. That makes the addresses of thousands of scattered rows a little arithmetic, and reading one
of their columns a single gather.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from attrs import field, frozen

from minidb.kernel.storage.index_keys import sorting_order
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import HEADER_BYTES, Header, Page
from minidb.kernel.storage.tuples import TupleBatch
from minidb.kernel.transactions.snapshots import STAMP, Snapshot
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.column import Array, Column, Rows, concatenate
from minidb.kernel.types.identifiers import ROW_BITS

_ROW_BITS, _ROW_MASK = np.array(ROW_BITS), np.array(2**ROW_BITS - 1)  # NumPy would convert Python's integers each time


def row_ids(page_number: int | Array, rows: Array) -> Array:
    """One number for each version, which says where it is."""
    return (page_number << ROW_BITS) + rows.astype(np.int64)


def pages_and_rows(ids: Array) -> tuple[Array, Array]:
    return ids >> _ROW_BITS, ids & _ROW_MASK


def by_page(pages: list[Page], ids: Array) -> Iterator[tuple[Page, Array, Array]]:
    """For each page that has any of the ids: the page, their positions among the ids, and their places in it."""
    numbers, rows = pages_and_rows(ids)
    if len(ids) == 1:
        yield pages[numbers[0]], np.zeros(1, np.int64), rows
    elif len(ids):
        order = sorting_order(numbers)
        for positions in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            yield pages[numbers[positions[0]]], positions, rows[positions]


class Directory:
    def __init__(self, pages: list[Page], memory: SharedMemory) -> None:
        self.pages = pages  # this also keeps them allocated
        self._stamps = memory.everywhere(STAMP)
        layouts = {layout: number for number, layout in enumerate({page.layout for page in pages})}
        self.tuples = [TupleBatch(layout, memory.everywhere(layout.dtype), memory) for layout in layouts]
        facts = [(page.capacity, page.address, page.records.itemsize, layouts[page.layout]) for page in pages]
        table = np.array([*facts, (0,) * 4]).T.copy()  # the last entry stands for every page that is gone
        self._capacity, address, self._tuple_bytes, self._layout = table
        self._headers = [address + field * self._capacity * STAMP.itemsize for field in Header]
        self._first_tuple = address + self._capacity * HEADER_BYTES

    def header(self, field: Header, ids: Array) -> Array:
        pages, rows = pages_and_rows(ids)
        return np.asarray(self._stamps[self._headers[field][pages] + rows * STAMP.itemsize])

    def visible(self, ids: Array, snapshot: Snapshot) -> Array:
        """Whether `snapshot` sees each version.

        An id may be stale: it came from an index just before VACUUM removed its row. Then its place is gone, or
        empty, or holds a row that is too new for the snapshot, and each of those is answered with no.
        """
        pages, rows = pages_and_rows(ids)
        exists: Array = rows < self._capacity.take(pages, mode="clip")
        if not exists.all():
            exists[exists] = self.visible(ids[exists], snapshot)
            return exists
        deleted = self.header(Header.DELETED, ids)
        return snapshot.sees(self.header(Header.CREATED, ids), deleted)

    def rows(self, ids: Array) -> Batch:
        """These versions, whoever may see them."""
        pages, rows = pages_and_rows(ids)
        addresses = self._first_tuple[pages] + rows * self._tuple_bytes[pages]
        return _Fetched(self, addresses, self._layout[pages] if len(self.tuples) > 1 else None)


@frozen(eq=False)
class _Fetched(Batch):
    directory: Directory
    addresses: Array
    layouts: Array | None
    """The number of each row's layout, unless there is only one."""
    _read: dict[int, Column] = field(factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.addresses)

    @property
    def width(self) -> int:
        return self.directory.tuples[0].width

    def __getitem__(self, rows: Rows) -> Batch:
        return _Fetched(self.directory, self.addresses[rows], None if self.layouts is None else self.layouts[rows])

    def column(self, index: int) -> Column:
        if index not in self._read:
            self._read[index] = self._gather(index)
        return self._read[index]

    def _gather(self, index: int) -> Column:
        tuples = self.directory.tuples
        if self.layouts is None or not len(self):
            return tuples[0][self.addresses].column(index)
        groups = {n: (self.layouts == n).nonzero()[0] for n in np.bincount(self.layouts).nonzero()[0].tolist()}
        parts = [tuples[number][self.addresses[rows]].column(index) for number, rows in groups.items()]
        if len(parts) == 1:
            return parts[0]
        places = np.empty(len(self), np.int64)
        places[np.concatenate(list(groups.values()))] = np.arange(len(self))
        return concatenate(parts)[places]
