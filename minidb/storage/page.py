"""A heap page: thousands of row versions, in one block of shared memory.

    | created stamps ... | deleted stamps ... | tuple | tuple | tuple | ... free ... |

The two stamps are a version's visibility header. They are kept apart from the tuples, so a tuple in a page is,
byte for byte, what a tuple queue carries. A tuple never changes once it is visible: UPDATE writes a new version.
"""

from typing import NamedTuple

import numpy as np

from minidb.storage.memory import Block, SharedMemory
from minidb.storage.transactions import NEVER, STAMP, Snapshot
from minidb.storage.tuples import Layout, TupleBatch
from minidb.types.batch import Batch

_HEADER_BYTES = 2 * STAMP.itemsize


class PageAddress(NamedTuple):
    """All that a worker needs to find a page and read it."""

    address: int
    layout: Layout
    capacity: int
    used: int


class Page:
    def __init__(self, memory: SharedMemory, block: Block, layout: Layout, capacity: int, used: int = 0) -> None:
        headers, tuples = block.data[: capacity * _HEADER_BYTES], block.data[capacity * _HEADER_BYTES :]
        self.created, self.deleted = headers.view(STAMP).reshape(2, capacity)
        self.records = tuples.view(layout.dtype)
        self.layout = layout
        self.capacity = capacity
        self.used = used
        self.size = 0
        """The bytes in use, long values included."""
        self._memory = memory
        self._address = block.address
        self._long_values: list[Block] = []

    @classmethod
    def allocate(cls, memory: SharedMemory, layout: Layout, capacity: int) -> "Page":
        page = cls(memory, memory.allocate(capacity * _row_bytes(layout)), layout, capacity)
        page.created[:] = NEVER  # so that no snapshot sees a row in an unused place
        return page

    @classmethod
    def attach(cls, memory: SharedMemory, place: PageAddress) -> "Page":
        """A worker's read-only view of a page, which its leader keeps alive."""
        data = memory.view(place.address, place.capacity * _row_bytes(place.layout))
        data.flags.writeable = False
        return cls(memory, Block(place.address, data), place.layout, place.capacity, place.used)

    @property
    def place(self) -> PageAddress:
        return PageAddress(self._address, self.layout, self.capacity, self.used)

    @property
    def room(self) -> int:
        return self.capacity - self.used

    @property
    def addresses(self) -> tuple[int, int, int]:
        """Where the created stamps, the deleted stamps and the tuples begin."""
        return self._address, self._address + self.created.nbytes, self._address + self.capacity * _HEADER_BYTES

    def append(self, batch: Batch, stamp: int) -> None:
        rows = slice(self.used, self.used + len(batch))
        blocks = self.layout.write(batch, self.records[rows], self._memory)
        self._long_values += blocks
        self.size += len(batch) * _row_bytes(self.layout) + sum(len(block.data) for block in blocks)
        self.created[rows] = stamp
        self.deleted[rows] = NEVER
        self.used = rows.stop  # last, so that a reader never meets half a row

    def mark(self) -> tuple[int, int, int]:
        """A point to `truncate` back to."""
        return self.used, self.size, len(self._long_values)

    def truncate(self, mark: tuple[int, int, int]) -> None:
        self.used, self.size, long_values = mark
        del self._long_values[long_values:]

    def read(self, snapshot: Snapshot) -> TupleBatch:
        """The versions that `snapshot` sees."""
        used = self.used
        created, deleted = self.created[:used], self.deleted[:used]
        sees_all = not used or snapshot.sees(int(created.max()), int(deleted.min()))
        rows = None if sees_all else np.flatnonzero(snapshot.sees(created, deleted))
        return TupleBatch(self.layout, self.records[:used], self._memory, rows)


def _row_bytes(layout: Layout) -> int:
    return _HEADER_BYTES + layout.dtype.itemsize
