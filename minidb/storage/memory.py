"""Shared memory: one vast, sparse file that the server and all its workers map.

An address is an offset into the file, so it means the same in every process. Only the parts that have been written
take up memory. The file has no name: nobody else can open it, a container's small /dev/shm does not limit it, and
it is gone when its last process is, however that process ends.
"""

import mmap
import os
import threading
import weakref
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from minidb.errors import SqlError, SqlState
from minidb.types.column import Array

_PHYSICAL_MEMORY = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
_ADDRESS_SPACE = 4 * _PHYSICAL_MEMORY  # a freed address is reused only for a block of the same size


class Block(NamedTuple):
    """A stretch of shared memory. It is freed when `data` and all views of it are gone."""

    address: int
    data: Array


class SharedMemory:
    """The server creates it and allocates. A worker attaches by the file's descriptor, and only looks."""

    def __init__(self, descriptor: int | None = None, limit: int = _PHYSICAL_MEMORY) -> None:
        self.descriptor = _create_file() if descriptor is None else descriptor
        weakref.finalize(self, os.close, self.descriptor)
        self.allocated = 0
        self._limit = limit
        self._map = mmap.mmap(self.descriptor, _ADDRESS_SPACE)
        self._end = 0
        self._free: defaultdict[int, list[int]] = defaultdict(list)
        self._lock = threading.RLock()  # the garbage collector may free a block in the middle of `allocate`

    def view(self, address: int, size: int) -> Array:
        return np.frombuffer(self._map, np.uint8, size, address)

    def everywhere(self, dtype: np.dtype[Any]) -> Array:
        """An array whose item i is what lies at address i. Its items overlap, so it is only for picking from."""
        return np.ndarray((_ADDRESS_SPACE - dtype.itemsize,), dtype, self._map, strides=(1,))

    def read(self, address: int, size: int) -> bytes:
        return self._map[address : address + size]

    def allocate(self, size: int) -> Block:
        """A block of `size` bytes, which hold anything at first."""
        rounded = _size_class(size)
        with self._lock:
            if self.allocated + rounded > self._limit:
                raise SqlError(SqlState.OUT_OF_MEMORY, "out of shared memory")
            address = self._free[rounded].pop() if self._free[rounded] else self._extend(rounded)
            self.allocated += rounded
        data = self.view(address, size)
        weakref.finalize(data, self._release, address, rounded).atexit = False
        return Block(address, data)

    def _extend(self, size: int) -> int:
        address = _round_up(self._end, mmap.PAGESIZE if size >= mmap.PAGESIZE else 16)
        if address + size > _ADDRESS_SPACE:
            raise SqlError(SqlState.OUT_OF_MEMORY, "out of shared memory")
        self._end = address + size
        return address

    def _release(self, address: int, size: int) -> None:
        if size >= mmap.PAGESIZE and hasattr(mmap, "MADV_REMOVE"):
            self._map.madvise(mmap.MADV_REMOVE, address, size)  # give the memory back to the system
        with self._lock:
            self._free[size].append(address)
            self.allocated -= size


def _create_file() -> int:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("minidb")
    else:
        import tempfile  # macOS only

        descriptor, path = tempfile.mkstemp()
        os.unlink(path)
    os.ftruncate(descriptor, _ADDRESS_SPACE)
    return descriptor


def _size_class(size: int) -> int:
    """Round up by at most an eighth or so, so that freed blocks come in few sizes and are soon reused.

    >>> _size_class(1), _size_class(1000), _size_class(1_000_000)
    (16, 1024, 1048576)
    """
    step = max(1 << size.bit_length() >> 4, 16 if size < mmap.PAGESIZE else mmap.PAGESIZE)
    return _round_up(max(size, 1), step)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
