"""Out-of-line values: the values that are stored outside their tuple.

All tuples in a page have the same width, so a long or irregular value cannot be stored inside one. Such a value is
stored elsewhere in shared memory, and the tuple holds a reference to it: an address and a size. PostgreSQL's TOAST
has the same purpose.

Each page has its own store of out-of-line values. New values are appended to it, and single values are never freed.
When much of a store belongs to removed tuples, the feature `compaction` copies the page and drops the old store.

>>> memory = SharedMemory()
>>> store = OutOfLineStore(memory)
>>> references = store.append([b"first", b"second"])
>>> [memory.read(address, size) for address, size in references.tolist()]
[b'first', b'second']
"""

import numpy as np

from minidb.kernel.memory_tracker import check_room
from minidb.kernel.storage.memory import Chunk, SharedMemory
from minidb.kernel.types.base import Array

REFERENCE = np.dtype([("address", np.int64), ("size", np.int64)])
LARGEST_SPARE_BYTES = 2**18


class OutOfLineStore:
    def __init__(self, memory: SharedMemory) -> None:
        self.allocated = 0
        self.written = 0
        """The bytes of all the values that were appended, including those whose tuples have been removed."""
        self.longest = 0
        """The size of the longest of those values."""
        self._memory = memory
        self._chunks: list[Chunk] = []
        self._free_bytes = 0  # at the end of the last chunk

    def append(self, values: list[bytes]) -> Array:
        """Store the values side by side, and return a reference to each."""
        sizes = np.fromiter(map(len, values), np.int64, len(values))
        total = int(sizes.sum())
        references = np.zeros(len(values), REFERENCE)
        if not total:
            return references
        if total > self._free_bytes:
            # Take some spare room, so that rows that arrive one by one do not each need a chunk.
            self.add_chunk(max(total, min(self.allocated // 4, LARGEST_SPARE_BYTES)))
        check_room(total)
        chunk = self._chunks[-1]
        start = len(chunk.data) - self._free_bytes
        chunk.data[start : start + total] = np.frombuffer(b"".join(values), np.uint8)
        self._free_bytes -= total
        self.written += total
        self.longest = max(self.longest, int(sizes.max()))
        references["address"] = chunk.address + start + np.cumsum(sizes) - sizes
        references["size"] = sizes
        return references

    def add_chunk(self, size: int, use_reserve: bool = False) -> None:
        """Make room for the next `size` bytes of values."""
        chunk = self._memory.allocate(size, use_reserve)
        self._chunks.append(chunk)
        self._free_bytes = size
        self.allocated += chunk.allocated

    def free(self) -> None:
        self._chunks.clear()
