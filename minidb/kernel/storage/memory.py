"""Shared memory: one vast, sparse file that the server and all its workers map.

An address is an offset into the file, so it means the same in every process. Only the parts that have been written
take up memory. The file has no name: nobody else can open it, a container's small /dev/shm does not limit it, and
it is gone when its last process is, however that process ends.

The server's total of memory is kept here too. Tables may take three quarters of the limit, so that a DELETE still
has room to work. Large statements are refused at seven eighths, so that small ones and new rows still have room.
"""

import gc
import mmap
import os
import resource
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.guard import trim_heap
from minidb.kernel.settings import BYTES
from minidb.kernel.types.column import Array

_PHYSICAL_MEMORY = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
SMALL_STATEMENT = 4 * 2**20
"""A statement that holds no more than this is never refused for what others hold."""


class Block(NamedTuple):
    """A stretch of shared memory. It is freed when `data` and all views of it are gone."""

    address: int
    data: Array


class SharedMemory:
    """The server creates it and allocates. A worker attaches by the file's descriptor, and only looks."""

    def __init__(self, descriptor: int | None = None, limit: int | None = None) -> None:
        self.descriptor = _create_file() if descriptor is None else descriptor
        weakref.finalize(self, os.close, self.descriptor)
        self.allocated = 0
        self.kept_elsewhere = 0
        """By indexes, which live in the server's private memory."""
        self.held_by_statements = 0
        self.limit = limit or _machine_memory() * 3 // 5 >> 20 << 20
        self._map = mmap.mmap(self.descriptor, 0)
        self._given_back = 0
        self._end = 0
        self._free: defaultdict[int, list[int]] = defaultdict(list)
        self._lock = threading.RLock()  # the garbage collector may free a block in the middle of `allocate`

    def view(self, address: int, size: int) -> Array:
        return np.frombuffer(self._map, np.uint8, size, address)

    def everywhere(self, dtype: np.dtype[Any]) -> Array:
        """An array whose item i is what lies at address i. Its items overlap, so it is only for picking from."""
        return np.ndarray((len(self._map) - dtype.itemsize,), dtype, self._map, strides=(1,))

    def read(self, address: int, size: int) -> bytes:
        return self._map[address : address + size]

    def allocate(self, size: int) -> Block:
        """A block of `size` bytes, which hold anything at first."""
        rounded = _size_class(size)
        with self._lock:
            self._check_room_to_store(rounded)
            address = self._free[rounded].pop() if self._free[rounded] else self._extend(rounded)
            self.allocated += rounded
        data = self.view(address, size)
        weakref.finalize(data, self._release, address, rounded).atexit = False
        return Block(address, data)

    def count_with_tables(self, owner: object, size: int) -> None:
        """Count some private memory for as long as `owner` lives. It is the next `allocate` that may be refused."""
        self._keep_elsewhere(size)
        weakref.finalize(owner, self._keep_elsewhere, -size).atexit = False

    def charge(self, change: int, held: int) -> None:
        """A statement takes or gives back memory, after which it holds `held`."""
        with self._lock:
            if change > 0 and held > SMALL_STATEMENT:
                self._check_room(lambda: self._stored + self.held_by_statements + change <= self.limit * 7 // 8)
            self.held_by_statements += change
            self._given_back -= min(change, 0)
        if self._given_back > self.limit // 4:
            self._given_back = 0
            trim_heap()

    @property
    def _stored(self) -> int:
        return self.allocated + self.kept_elsewhere

    def _keep_elsewhere(self, change: int) -> None:
        with self._lock:
            self.kept_elsewhere += change

    def _check_room_to_store(self, size: int) -> None:
        self._check_room(lambda: self._stored + size <= self.limit - max(self.limit // 4, self.held_by_statements))

    def _check_room(self, fits: Callable[[], bool]) -> None:
        if not fits():
            gc.collect()  # some of what is counted may be garbage
        if not fits():
            detail = (
                f"Of the server's {BYTES.show(self.limit)}, tables take {self._stored >> 20}MB "
                f"and running statements {self.held_by_statements >> 20}MB."
            )
            hint = "Try again later, or make room with DROP TABLE, or with DELETE and VACUUM."
            raise SqlError(SqlState.OUT_OF_MEMORY, "out of memory", detail=detail, hint=hint)

    def _extend(self, size: int) -> int:
        address = _round_up(self._end, mmap.PAGESIZE if size >= mmap.PAGESIZE else 16)
        if address + size > len(self._map):
            raise SqlError(SqlState.OUT_OF_MEMORY, "out of shared memory")
        self._end = address + size
        return address

    def _release(self, address: int, size: int) -> None:
        if size >= mmap.PAGESIZE and hasattr(mmap, "MADV_REMOVE"):
            self._map.madvise(mmap.MADV_REMOVE, address, size)  # give the memory back to the system
        with self._lock:
            self._free[size].append(address)
            self.allocated -= size


def _machine_memory(root: Path = Path("/")) -> int:
    """The physical memory, or less if a control group of this process says so, as a container's does."""
    limits = [_PHYSICAL_MEMORY]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            if file := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller):
                for group in Path(name[1:]), *Path(name[1:]).parents:
                    with suppress(OSError, ValueError):  # no limit is spelled "max"
                        limits.append(int((root / "sys/fs/cgroup" / controller / group / file).read_text()))
    return min(limits)


def _create_file() -> int:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("minidb")
    else:
        import tempfile  # macOS only

        descriptor, path = tempfile.mkstemp()
        os.unlink(path)
    os.fchmod(descriptor, 0o600)
    sizes = [4 * _PHYSICAL_MEMORY]  # a freed address is reused only for a block of the same size
    for kind, share in (resource.RLIMIT_AS, 4), (resource.RLIMIT_FSIZE, 1):
        if (most := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            sizes.append(most // share)
    os.ftruncate(descriptor, min(sizes))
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
