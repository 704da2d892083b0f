"""The arena, which is the range of addresses that holds all tables. Also the sizes of the machine's memory and stack.

An arena is much larger than the memory, and takes up only what has been used. It has no name, so no other user can
open it, and it disappears with the last process that maps it, however that process ends. A worker inherits its handle.

    Linux      A sparse file that exists only in memory. A container's small /dev/shm does not limit it.
    macOS      A sparse temporary file, which is removed as soon as it is open.
    Windows    A section of the paging file. It is only *reserved*, and each part must be *committed* before its use.
    a browser  There is nobody to share with, so it is a private array.

>>> arena = Arena()
>>> arena.commit(0, 2)
>>> arena.bytes[:2] = b"hi"
"""

import gc
import mmap
import os
import struct
import sys
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np

from minidb.kernel.platform import IS_BROWSER

if sys.platform == "win32":
    import ctypes

    from minidb.kernel.platform import win32
elif not IS_BROWSER:
    import resource

F_PUNCHHOLE = 99  # macOS's own name and number
CGROUP_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # in versions 2 and 1 of control groups
BROWSER_MEMORY = 256 * 2**20
BROWSER_STACK = 2**20


class PrivateArena:
    """The plainest arena. Only one process can use it, and it gives nothing back."""

    handle = -1
    """The number by which a child process knows this arena."""

    def __init__(self, handle: int | None = None) -> None:
        gc.collect()  # the arena of a closed database may still take up its addresses
        self.bytes = np.empty(BROWSER_MEMORY, np.uint8).data

    def commit(self, start: int, stop: int) -> None:
        """Make these addresses usable. Raise OSError if the system has no memory for them."""

    def release(self, start: int, stop: int) -> None:
        """Give the memory of these whole pages back to the system. They stay usable, and their contents are lost."""


if sys.platform == "win32":

    class SharedArena(PrivateArena):
        def __init__(self, handle: int | None = None) -> None:
            size, access = _arena_size(), win32.PAGE_READWRITE | win32.SEC_RESERVE
            high, low = divmod(size, 2**32)
            self.handle = handle or win32.CreateFileMapping(win32.INVALID_HANDLE_VALUE, None, access, high, low, None)
            weakref.finalize(self, win32.CloseHandle, self.handle)
            self._base = win32.MapViewOfFile(self.handle, win32.FILE_MAP_WRITE, 0, 0, size)
            mapped = (ctypes.c_char * size).from_address(self._base)
            weakref.finalize(mapped, win32.UnmapViewOfFile, self._base).atexit = False  # threads may still read it
            self.bytes = memoryview(mapped).cast("B")

        def commit(self, start: int, stop: int) -> None:
            win32.VirtualAlloc(self._base + start, stop - start, win32.MEM_COMMIT, win32.PAGE_READWRITE)

        def release(self, start: int, stop: int) -> None:
            """Windows cannot undo a commit here. It can be told to forget the pages, and to take them out of memory."""
            with suppress(OSError):
                win32.VirtualAlloc(self._base + start, stop - start, win32.MEM_RESET, win32.PAGE_READWRITE)
                win32.VirtualUnlock(self._base + start, stop - start)

else:

    class SharedArena(PrivateArena):
        def __init__(self, handle: int | None = None) -> None:
            self.handle = _sparse_file() if handle is None else handle
            weakref.finalize(self, os.close, self.handle)
            self._map = mmap.mmap(self.handle, 0)
            self.bytes = memoryview(self._map)

        def release(self, start: int, stop: int) -> None:
            with suppress(OSError):  # not every file system can make a hole in a file
                if hasattr(mmap, "MADV_REMOVE"):
                    self._map.madvise(mmap.MADV_REMOVE, start, stop - start)
                else:
                    import fcntl

                    fcntl.fcntl(self.handle, F_PUNCHHOLE, struct.pack("8xqq", start, stop - start))

    def _sparse_file() -> int:
        """The file takes at most a quarter of the addresses that this process is allowed, and obeys `ulimit -f`."""
        if hasattr(os, "memfd_create"):
            descriptor = os.memfd_create("minidb")
        else:
            import tempfile

            descriptor, path = tempfile.mkstemp()
            os.unlink(path)
        os.fchmod(descriptor, 0o600)
        sizes = [_arena_size()]
        for kind, share in (resource.RLIMIT_AS, 4), (resource.RLIMIT_FSIZE, 1):
            most, _ = resource.getrlimit(kind)
            if most != resource.RLIM_INFINITY:
                sizes.append(most // share)
        os.ftruncate(descriptor, min(sizes))
        return descriptor


Arena = PrivateArena if IS_BROWSER else SharedArena


def _arena_size() -> int:
    """A freed address is used again only for a chunk of the same size, so there are more addresses than memory."""
    return min(4 * _physical_memory(), sys.maxsize // 8 + 1)


def _physical_memory() -> int:
    if sys.platform == "win32":
        status = win32.MemoryStatus(ctypes.sizeof(win32.MemoryStatus))
        win32.GlobalMemoryStatusEx(ctypes.byref(status))
        return int(status.total_physical)
    return BROWSER_MEMORY if IS_BROWSER else os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE


def machine_memory(root: Path = Path("/")) -> int:
    """The physical memory, or the limit of Linux's control group if that is lower, as in a container."""
    limits = [_physical_memory()]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            if controller not in CGROUP_LIMIT_FILES:
                continue
            own_group = Path(name.removeprefix("/"))
            for group in own_group, *own_group.parents:  # the limit of each enclosing group applies too
                file = root / "sys/fs/cgroup" / controller / group / CGROUP_LIMIT_FILES[controller]
                with suppress(OSError, ValueError):  # no limit is spelled "max"
                    limits.append(int(file.read_text()))
    return min(limits)


def stack_bytes() -> int:
    """The size of the main thread's C stack."""
    if sys.platform == "win32":
        low, high = ctypes.c_size_t(), ctypes.c_size_t()
        win32.GetCurrentThreadStackLimits(ctypes.byref(low), ctypes.byref(high))
        return high.value - low.value
    if sys.platform != "win32" and not IS_BROWSER:
        size, _ = resource.getrlimit(resource.RLIMIT_STACK)
        return sys.maxsize if size == resource.RLIM_INFINITY else size
    return BROWSER_STACK


def trim_heap() -> None:
    """Give freed memory back to the system. glibc would keep it for this thread, where no other session can use it."""
    if sys.platform == "linux":
        import ctypes  # few sessions need this, so the others do not pay for the import

        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
