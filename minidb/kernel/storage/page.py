"""A heap page: thousands of row versions, in one block of shared memory.

    | created stamps ... | deleted stamps ... | successors ... | tuple | tuple | tuple | ... unused ... |

The first three are a version's header. They are kept apart from the tuples, so a tuple in a page is, byte for byte,
what a tuple queue carries. A tuple never changes while anybody can see it: UPDATE writes a new version, and notes
its id as the successor of the old one.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from minidb.kernel.storage.memory import Block, SharedMemory
from minidb.kernel.storage.tuples import Layout, TupleBatch
from minidb.kernel.transactions.snapshots import ALWAYS, NEVER, STAMP, Snapshot
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.column import Array, Rows, object_array


class Header(IntEnum):
    CREATED, DELETED, SUCCESSOR = range(3)


HEADER_BYTES = len(Header) * STAMP.itemsize
GONE = -1
"""The successor of a row that was deleted outright."""


class PageAddress(NamedTuple):
    """All that a worker needs to find a page and read it."""

    address: int
    layout: Layout
    capacity: int
    used: int
    all_visible_after: int


class Page:
    def __init__(self, memory: SharedMemory, block: Block, layout: Layout, capacity: int) -> None:
        headers, tuples = block.data[: capacity * HEADER_BYTES], block.data[capacity * HEADER_BYTES :]
        self.created, self.deleted, self.successors = headers.view(STAMP).reshape(len(Header), capacity)
        self.records = tuples.view(layout.dtype)
        self.address = block.address
        self.layout = layout
        self.capacity = capacity
        self.used = 0
        self.all_visible_after = ALWAYS
        """A snapshot that includes this stamp and all before it sees every row, and need not read their headers."""
        self.holes = np.empty(0, np.int64)
        """The places that VACUUM has emptied."""
        self.dead_count = 0
        self._memory = memory
        self._long_bytes = 0
        self._long_values = np.empty(capacity if layout.has_references else 0, object)  # the blocks that each row needs

    @classmethod
    def allocate(cls, memory: SharedMemory, layout: Layout, capacity: int) -> "Page":
        page = cls(memory, memory.allocate(capacity * _row_bytes(layout)), layout, capacity)
        page.created[:] = NEVER
        return page

    @classmethod
    def attach(cls, memory: SharedMemory, place: PageAddress) -> "Page":
        """A worker's read-only view of a page, which its leader keeps alive."""
        data = memory.view(place.address, place.capacity * _row_bytes(place.layout))
        data.flags.writeable = False
        page = cls(memory, Block(place.address, data), place.layout, place.capacity)
        page.used, page.all_visible_after = place.used, place.all_visible_after
        return page

    def stub(self) -> "Page":
        """A page with no room and no memory, to stand in this one's place."""
        return Page(self._memory, Block(0, np.empty(0, np.uint8)), self.layout, 0)

    @property
    def place(self) -> PageAddress:
        return PageAddress(self.address, self.layout, self.capacity, self.used, self.all_visible_after)

    @property
    def room(self) -> int:
        return len(self.holes) or self.capacity - self.used

    @property
    def size(self) -> int:
        """The bytes in use, long values included."""
        return self.used * _row_bytes(self.layout) + self._long_bytes

    def read(self, snapshot: Snapshot) -> TupleBatch:
        """The versions that `snapshot` sees."""
        used, rows = self.used, None
        if self.all_visible_after >= snapshot.oldest:
            seen = snapshot.sees(self.created[:used], self.deleted[:used])
            rows = None if seen.all() else seen.nonzero()[0]
        return TupleBatch(self.layout, self.records[:used], self._memory, rows)

    def add(self, batch: Batch, stamp: int) -> Array:
        """Store no more rows than there is `room` for, and return their places."""
        self.all_visible_after = max(self.all_visible_after, stamp)
        if len(self.holes):
            places, self.holes = self.holes[: len(batch)], self.holes[len(batch) :]
            self._write(batch, places, stamp)
            return places
        self._write(batch, slice(first := self.used, first + len(batch)), stamp)
        self.used += len(batch)  # last, so that a reader never meets half a row
        return np.arange(first, self.used)

    def _write(self, batch: Batch, places: Rows, stamp: int) -> None:
        records = self.records[places]
        if blocks := self.layout.write(batch, records, self._memory):
            self._long_values[places] = object_array([blocks])
            self._long_bytes += self.layout.referenced_bytes(records)
        if not isinstance(places, slice):  # `records` was a copy
            self.records[places] = records
        self.deleted[places] = NEVER
        self.created[places] = stamp

    def delete(self, rows: Array, stamp: int) -> None:
        self.all_visible_after = NEVER
        self.dead_count += len(rows)
        self.successors[rows] = GONE
        self.deleted[rows] = stamp

    def undo(self, first: int, last: int) -> None:
        """Revive what those stamps deleted, and kill what they created."""
        created, deleted = self.created[: self.used], self.deleted[: self.used]
        deleted[(deleted >= first) & (deleted <= last)] = NEVER
        if len(rows := np.flatnonzero((created >= first) & (created <= last))):
            self.delete(rows, ALWAYS)
        self.dead_count = int(np.count_nonzero(deleted != NEVER))

    def clear(self, rows: Array) -> None:
        """Make holes of versions that nobody can see or find any more."""
        self.created[rows] = NEVER
        self.deleted[rows] = NEVER
        self.dead_count -= len(rows)
        if self.layout.has_references:
            self._long_bytes -= self.layout.referenced_bytes(self.records[rows])
            self._long_values[rows] = None
        self.holes = np.sort(np.concatenate([self.holes, rows]))


def _row_bytes(layout: Layout) -> int:
    return HEADER_BYTES + layout.dtype.itemsize
