"""Shared memory: one large range of addresses, the *arena*, which the server and all its parallel workers map.

An address is an offset in the arena, so it means the same in every process. Only the parts that have been written take
up memory. This module hands out pieces of the arena, and platform/memory.py gets the arena from the system.

>>> memory = SharedMemory()
>>> chunk = memory.allocate(5)
>>> chunk.data[:] = list(b"hello")
>>> memory.read(chunk.address, 5)
b'hello'
>>> del chunk
>>> memory.allocated
0

This module also enforces the server's memory limit. Tables and indexes may take three quarters of it. The last quarter
is a reserve, so that DELETE and VACUUM can still run when the tables are full. A large statement is refused when the
total reaches seven eighths, which leaves room for small statements and new rows.
"""

import gc
import mmap
import sys
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.memory import Arena, machine_memory, trim_heap
from minidb.kernel.settings import BYTES
from minidb.kernel.types.base import Array

SMALL_STATEMENT = 4 * 2**20
"""A statement that holds no more than this is never refused because of what other statements hold."""


class Chunk(NamedTuple):
    """A piece of shared memory. It is freed when `data` and all NumPy views of `data` have been garbage collected."""

    address: int
    data: Array

    @property
    def allocated(self) -> int:
        """The bytes that it takes, which are its size rounded up."""
        return _size_class(len(self.data)) if len(self.data) else 0


class SharedMemory:
    """The server creates the arena and allocates from it. A worker maps it by its handle, and never allocates."""

    def __init__(self, handle: int | None = None, limit: int | None = None) -> None:
        self.arena = Arena(handle)
        self.end = 0
        """No address from here on has been used."""
        self.allocated = 0
        self.index_bytes = 0
        """The bytes of the indexes, which are in the server's private memory."""
        self.held_by_statements = 0
        self.limit = limit or _default_limit()
        self._given_back = 0  # by statements, since the C allocator was last trimmed
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # the freed addresses of each size
        self._counted: dict[int, tuple[weakref.ref[object], int]] = {}  # see `count_with_tables`
        self._lock = threading.RLock()  # the garbage collector may free a chunk in the middle of `allocate`

    def view(self, address: int, size: int) -> Array:
        return np.frombuffer(self.arena.bytes[address : address + size], np.uint8)

    def everywhere(self, dtype: np.dtype[Any]) -> Array:
        """Return an array whose item i is the value at address i. Indexing it reads many addresses in one step.

        With 32-bit pointers, NumPy may find that array too large. The result is then empty.
        """
        count = max(self.end - dtype.itemsize + 1, 0) if self.end * dtype.itemsize <= sys.maxsize + 1 else 0
        return np.ndarray((count,), dtype, self.arena.bytes, strides=(1,))

    def read(self, address: int, size: int) -> bytes:
        return self.arena.bytes[address : address + size].tobytes()

    def allocate(self, size: int, use_reserve: bool = False) -> Chunk:
        """Return `size` uninitialized bytes. Only VACUUM may `use_reserve`, for a page that replaces a larger one."""
        rounded = _size_class(size)
        reserve = 0 if use_reserve else self.limit // 4
        with self._lock:
            self._check_room(lambda: self._stored + rounded + max(reserve, self.held_by_statements) <= self.limit)
            address = self._free[rounded].pop() if self._free[rounded] else self._extend(rounded)
            self.allocated += rounded
        data = self.view(address, size)
        weakref.finalize(data, self._release, address, rounded).atexit = False
        return Chunk(address, data)

    def count_with_tables(self, owner: object, size: int) -> None:
        """Count private memory toward the limit while `owner` exists. This never fails, but a later `allocate` may."""
        reference = weakref.ref(owner, self._stop_counting)  # this costs much less than `weakref.finalize`
        with self._lock:
            self._counted[id(reference)] = reference, size
            self.index_bytes += size

    def charge(self, change: int, held: int) -> None:
        """Record that a statement's memory has grown or shrunk by `change` bytes, to a total of `held`."""
        with self._lock:
            if change > 0 and held > SMALL_STATEMENT:
                self._check_room(lambda: self._stored + self.held_by_statements + change <= self.limit * 7 // 8)
            self.held_by_statements += change
            if change < 0:
                self._given_back += -change
        if self._given_back > self.limit // 4:
            self._given_back = 0
            trim_heap()

    @property
    def _stored(self) -> int:
        return self.allocated + self.index_bytes

    def _stop_counting(self, reference: weakref.ref[object]) -> None:
        with self._lock:
            _, size = self._counted.pop(id(reference))
            self.index_bytes -= size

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
        address = _round_up(self.end, 16 if size % mmap.PAGESIZE else mmap.PAGESIZE)
        if address + size > len(self.arena.bytes):
            raise SqlError(SqlState.OUT_OF_MEMORY, "out of shared memory")
        self.extend_to(address + size)
        return address

    def extend_to(self, end: int) -> None:
        """Make every address below `end` usable in this process."""
        if end > self.end:
            try:
                self.arena.commit(self.end, end)
            except OSError as error:
                raise SqlError(SqlState.OUT_OF_MEMORY, "out of shared memory", detail=error.strerror) from None
            self.end = end

    def _release(self, address: int, size: int) -> None:
        # Give back to the operating system those of its pages that are wholly inside the chunk.
        start = _round_up(address, mmap.PAGESIZE)
        stop = (address + size) // mmap.PAGESIZE * mmap.PAGESIZE
        if start < stop:
            self.arena.release(start, stop)
        with self._lock:
            self._free[size].append(address)
            self.allocated -= size


def _default_limit() -> int:
    """Three fifths of the machine's memory, in whole megabytes."""
    megabytes = machine_memory() * 3 // 5 // 2**20
    return megabytes * 2**20


def _size_class(size: int) -> int:
    """Round up by at most an eighth or so, so that freed chunks come in few sizes and are soon reused.

    >>> _size_class(1), _size_class(1000), _size_class(1_000_000)
    (16, 1024, 1048576)
    """
    next_power_of_two = 1 << size.bit_length()
    step = max(next_power_of_two // 16, 16)
    return _round_up(max(size, 1), step)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
