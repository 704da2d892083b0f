"""A heap page: up to 16,384 row versions in one chunk of shared memory.

    | xmin, xmin, ... | xmax, xmax, ... | next version, ... | tuple | tuple | tuple | ... unused ... |

Each version has a header of three numbers. `xmin` says who inserted it, and `xmax` says who deleted it. UPDATE never
changes a tuple. It inserts a new version, sets the old version's `xmax`, and stores the new version's tuple id as the
old one's next version. The headers are kept apart from the tuples, so that a tuple in a page has exactly the bytes
that a tuple queue carries.

A *tuple id* is a page number and a *slot* number. Indexes and row locks refer to versions by tuple id, so it must not
change. In a new page, the version with slot 5 is at position 5 of the arrays. The feature `compaction` moves versions
to other positions. Then the page gets a *slot array* that records the slot of each position:

    before:  position  0 1 2 3 4 5 6 7        after:  position  0 1 2
             version   . A . . B . . C                version   A B C
                                                      slot      1 4 7

>>> from minidb.kernel.types.batch import Columns
>>> from minidb.kernel.types.text import TEXT
>>> rows = Columns([TEXT.column(["A", "B", "C"])], 3)
>>> page = Page.allocate(SharedMemory(), Layout.of(rows), capacity=8)
>>> page.add(rows, xmin=1)
array([0, 1, 2])
>>> page.read_one(1)
('B',)
"""

from __future__ import annotations

import weakref
from bisect import bisect_left
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np

from minidb.kernel.storage.memory import Chunk, SharedMemory
from minidb.kernel.storage.out_of_line import OutOfLineStore
from minidb.kernel.storage.row_codec import Row, codec_for
from minidb.kernel.storage.tuples import Layout, TupleBatch
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.transactions.snapshots import ALWAYS, COMBINED_ID, NEVER, Snapshot
from minidb.kernel.types.base import Array, Rows
from minidb.kernel.types.batch import BATCH_ROWS, Batch
from minidb.kernel.types.identifiers import SLOT_BITS


class Header(IntEnum):
    XMIN, XMAX, NEXT_VERSION = range(3)


HEADER_BYTES = len(Header) * COMBINED_ID.itemsize
GONE = -1
"""The next version of a row that was deleted rather than updated."""
SLOT = np.dtype(np.uint16)
SLOT_MASK = 2**SLOT_BITS - 1
LARGEST_PAGE_BYTES = 4 * 2**20
"""The limit for a page's tuples, and also for its out-of-line values. Compaction copies one page at a time."""


class PageAddress(NamedTuple):
    """Everything that a parallel worker needs to find a page and read it."""

    address: int
    layout_number: int
    capacity: int
    used: int
    all_visible_after: int


class Page:
    def __init__(self, memory: SharedMemory, chunk: Chunk, layout: Layout, capacity: int, number: int = 0) -> None:
        self.number = number
        self.address = chunk.address
        self.layout = layout
        self.capacity = capacity
        self.headers = chunk.data[: capacity * HEADER_BYTES].view(COMBINED_ID).reshape(len(Header), capacity)
        self.xmin, self.xmax, self.next_version = self.headers
        self.records = chunk.data[capacity * HEADER_BYTES :].view(layout.dtype)
        self.out_of_line = OutOfLineStore(memory)
        self.slots: Array | None = None
        """The slot of each position, in increasing order. It is None if every slot equals its position."""
        self.used = 0
        """No position from this one on has ever held a version."""
        self.holes = np.empty(0, SLOT)
        """The free positions below `used`."""
        self.dead_count = 0
        """The number of versions that have an xmax."""
        self.live_out_of_line_bytes = 0
        self.all_visible_after = ALWAYS
        """The highest xmin, or NEVER if a version was deleted. It lets most scans skip the headers."""
        self.codec = codec_for(layout)
        self.memory = memory
        self._chunk_bytes = chunk.allocated

    @classmethod
    def allocate(
        cls, memory: SharedMemory, layout: Layout, capacity: int, number: int = 0, use_reserve: bool = False
    ) -> Self:
        chunk = memory.allocate(capacity * version_bytes(layout), use_reserve)
        page = cls(memory, chunk, layout, capacity, number)
        page.xmin[:] = NEVER
        # A batch may outlive this object. Keep the out-of-line values for as long as any view of the tuples exists.
        weakref.finalize(chunk.data, page.out_of_line.free).atexit = False
        return page

    @classmethod
    def attach(cls, memory: SharedMemory, place: PageAddress, layout: Layout) -> Page:
        """Make a worker's read-only view of a page. The leader keeps the page allocated meanwhile."""
        data = memory.view(place.address, place.capacity * version_bytes(layout))
        data.flags.writeable = False
        page = cls(memory, Chunk(place.address, data), layout, place.capacity)
        page.used = place.used
        page.all_visible_after = place.all_visible_after
        return page

    def place(self, layout_number: int) -> PageAddress:
        return PageAddress(self.address, layout_number, self.capacity, self.used, self.all_visible_after)

    # Sizes

    @property
    def room(self) -> int:
        """How many versions one call of `add` can store. Holes are filled first."""
        if self.out_of_line.written >= LARGEST_PAGE_BYTES:
            return 0
        return len(self.holes) or self.capacity - self.used

    @property
    def size(self) -> int:
        """The bytes that a scan has to read."""
        return self.used * version_bytes(self.layout) + self.live_out_of_line_bytes

    @property
    def allocated(self) -> int:
        """The bytes of memory that the page takes, whether they are in use or not."""
        return self._chunk_bytes + self.out_of_line.allocated

    # Slots and positions

    def position_of(self, slot: int) -> int | None:
        """Return None if the page has no such slot."""
        if self.slots is None:
            return slot if slot < self.capacity else None
        slots = self.slots.data
        position = bisect_left(slots, slot)
        return position if position < self.capacity and slots[position] == slot else None

    def positions_of(self, slots: Array) -> Array:
        """The array form of `position_of`. A slot that the page lacks gets a position at or past `capacity`."""
        if self.slots is None:
            return slots
        positions = self.slots.searchsorted(slots.astype(SLOT))
        exists = self.slots.take(positions, mode="clip") == slots
        return np.where(exists, positions, self.capacity)

    def id_at(self, position: int) -> int:
        """The tuple id of the version at a position."""
        slot = position if self.slots is None else self.slots.item(position)
        return (self.number << SLOT_BITS) + slot

    def ids_at(self, positions: Array) -> Array:
        slots = positions if self.slots is None else self.slots[positions]
        return (self.number << SLOT_BITS) + slots.astype(np.int64)

    def stored_positions(self) -> Array:
        """The positions that hold a version, whether it is visible or not."""
        return np.flatnonzero(self.xmin[: self.used] != NEVER)

    # One version at a time

    def is_visible(self, position: int, snapshot: Snapshot) -> bool:
        xmax = self.xmax.item(position)  # `Snapshot.sees_one` explains why xmax is read first
        xmin = self.xmin.item(position)
        return snapshot.sees_one(xmin, xmax)

    def read_one(self, position: int) -> Row:
        return self.codec.read(self.records, position, self.memory)

    @property
    def next_position(self) -> int:
        """Where the next version goes: into a hole, or else at the end. The page must have room."""
        return self.holes.item(0) if len(self.holes) else self.used

    def add_one(self, position: int, record: tuple[Any, ...], xmin: int) -> None:
        """Store a record that this page's `codec` made, at `next_position`."""
        self.all_visible_after = max(self.all_visible_after, xmin)
        self.records[position] = record
        self.xmax[position] = NEVER
        self.xmin[position] = xmin  # after the tuple, so that a reader never sees half a row
        if position < self.used:
            self.holes = self.holes[1:]
        else:
            self.used += 1

    def delete_one(self, position: int, xmax: int) -> None:
        self.all_visible_after = NEVER
        self.dead_count += 1
        self.next_version[position] = GONE
        self.xmax[position] = xmax

    # Many versions at a time

    def read(self, snapshot: Snapshot) -> TupleBatch:
        """Return the versions that `snapshot` sees."""
        USAGE.pages += 1
        used = self.used
        positions = None
        if self.all_visible_after >= snapshot.all_finished_before:
            is_visible = snapshot.sees(self.xmin[:used], self.xmax[:used])
            if not is_visible.all():
                positions = is_visible.nonzero()[0]
        return TupleBatch(self.layout, self.records[:used], self.memory, positions)

    def add(self, batch: Batch, xmin: int) -> Array:
        """Store the rows and return their positions. There must be `room` for them."""
        self.all_visible_after = max(self.all_visible_after, xmin)
        if len(self.holes):
            positions = self.holes[: len(batch)].astype(np.int64)
            self._write(batch, positions, xmin)
            self.holes = self.holes[len(batch) :]
            return positions
        first = self.used
        self._write(batch, slice(first, first + len(batch)), xmin)
        self.used += len(batch)  # after the tuples, so that a reader never sees half a row
        return np.arange(first, self.used)

    def _write(self, batch: Batch, positions: Rows, xmin: int | Array) -> None:
        records = self.records[positions]
        self.layout.write(batch, records, self.out_of_line)
        if self.layout.has_references:
            self.live_out_of_line_bytes += self.layout.referenced_bytes(records)
        if not isinstance(positions, slice):  # indexing by an array made a copy
            self.records[positions] = records
        self.xmax[positions] = NEVER
        self.xmin[positions] = xmin

    def delete(self, positions: Array, xmax: int) -> None:
        self.all_visible_after = NEVER
        self.dead_count += len(positions)
        self.next_version[positions] = GONE
        self.xmax[positions] = xmax

    def undo(self, first: int, last: int) -> None:
        """Roll back the commands from `first` to `last`: restore what they deleted, and delete what they inserted."""
        xmin = self.xmin[: self.used]
        xmax = self.xmax[: self.used]
        xmax[(xmax >= first) & (xmax <= last)] = NEVER
        inserted = np.flatnonzero((xmin >= first) & (xmin <= last))
        if len(inserted):
            self.delete(inserted, ALWAYS)
        self.dead_count = int(np.count_nonzero(xmax != NEVER))

    # VACUUM

    def dead_ids(self) -> Array:
        """Return the tuple ids of the versions that have an xmax."""
        return self.ids_at(np.flatnonzero(self.xmax[: self.used] != NEVER))

    def clear(self, positions: Array) -> None:
        """Turn dead versions into holes. No snapshot may see them, and no index may point at them."""
        self.xmin[positions] = NEVER
        self.xmax[positions] = NEVER
        self.dead_count -= len(positions)
        if self.layout.has_references:
            self.live_out_of_line_bytes -= self.layout.referenced_bytes(self.records[positions])
        self.holes = np.sort(np.concatenate([self.holes, positions.astype(SLOT)]))

    def placeholder(self) -> Page:
        """Return a page that takes no memory. It replaces an empty page, so that later pages keep their numbers."""
        return Page(self.memory, Chunk(0, np.empty(0, np.uint8)), self.layout, 0, self.number)

    def reopened(self, layout: Layout, room: int) -> Page | None:
        """Return a page with room for more rows that can take this one's place, or None. A placeholder has one."""
        return None if self.capacity else Page.allocate(self.memory, layout, room, self.number)


def rows_per_page(row_bytes: int) -> int:
    rows = LARGEST_PAGE_BYTES // max(row_bytes, 1)
    return min(max(rows, 1), BATCH_ROWS)


def version_bytes(layout: Layout) -> int:
    """The size of a header and a tuple."""
    return HEADER_BYTES + layout.dtype.itemsize
