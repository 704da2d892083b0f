"""The thin layer between database files and the operating system. No other module of the feature calls the system.

The rest of the feature counts on these promises, and on no others:

- A write may stay in the system's cache. If the power fails, any part of it may be lost, in any order.
- After `File.sync`, all earlier writes to that file survive.
- A write never harms the bytes around it, even if the power fails.
- A rename is atomic. It survives a power failure only after `Disk.sync_folder`, and so does a removal.
- A rename can replace only a file that is closed, because Windows allows no more.
"""

import errno
import os
import stat
import threading
import weakref
from contextlib import suppress

from attrs import define

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform import files as system

_STATES: dict[int | None, SqlState] = {
    errno.ENOENT: SqlState.UNDEFINED_FILE,
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], SqlState.INSUFFICIENT_PRIVILEGE),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], SqlState.WRONG_OBJECT_TYPE),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], SqlState.DISK_FULL),
}


class File:
    def __init__(self, path: str, flags: int, mode: int = 0o666) -> None:
        descriptor = system.open_file(path, flags, mode)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EISDIR, "It is not an ordinary file")
        self.is_writable = bool(flags & os.O_RDWR)
        self._path = path
        self._file = open(descriptor, "r+b" if self.is_writable else "rb", buffering=0)  # noqa: SIM115
        self._seeking = threading.Lock()  # all threads share the file's position
        self._lock: int | None = None
        _OPEN_FILES.add(self)

    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def read(self, position: int, size: int) -> bytes:
        """Return fewer than `size` bytes only at the end of the file."""
        with self._seeking:
            self._file.seek(position)
            data = self._file.read(size)
        if 0 < len(data) < size:  # one call reads at most 2 GB
            data += self.read(position + len(data), size - len(data))
        return data

    def write(self, position: int, data: bytes) -> None:
        with self._seeking:
            self._file.seek(position)
            written = self._file.write(data)
            while written < len(data):
                written += self._file.write(memoryview(data)[written:])

    def sync(self) -> None:
        system.sync_file(self._file.fileno())

    def lock(self, replaced: "File | None" = None) -> bool:
        """Return False if somebody else has the lock. It lasts until the file is closed, or the process dies."""
        with suppress(BlockingIOError):
            self._lock = system.lock(self._path, self._file.fileno(), replaced._lock if replaced else None)
        return self._lock is not None

    def is_at(self, path: str) -> bool:
        """Return whether the path still leads to this file."""
        with suppress(FileNotFoundError):
            return system.is_same_file(os.fstat(self._file.fileno()), os.stat(path))
        return False

    def close(self, keep_lock: bool = False) -> None:
        self._file.close()
        if self._lock is not None and not keep_lock:
            held, self._lock = self._lock, None
            system.unlock(held)

    def __del__(self) -> None:
        if hasattr(self, "_lock"):
            self.close()


class Disk:
    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def open(self, path: str) -> File:
        """Open a file, after making an empty one if there is none. If it may not be written, open it for reading."""
        try:
            return File(path, os.O_RDWR | os.O_CREAT)
        except OSError as error:
            if _STATES.get(error.errno) is SqlState.INSUFFICIENT_PRIVILEGE and self.exists(path):
                return File(path, os.O_RDONLY)
            raise

    def create(self, path: str, model: str) -> File:
        """Make a new file that only the users of the file `model` can read. This never follows a symbolic link."""
        file = File(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        system.copy_permissions(model, path, file._file.fileno())
        return file

    def rename(self, old: str, new: str) -> None:
        system.replace(old, new)

    def remove(self, path: str) -> None:
        if self.exists(path):
            os.unlink(path)

    def sync_folder(self, path: str) -> None:
        """Sync the folder that holds `path`."""
        system.sync_folder(os.path.dirname(path))


@define
class reporting:  # noqa: N801 - it is used as a function is
    """Turn what the system refuses into an SqlError. Every commit enters this, and a class is quicker to enter."""

    action: str
    path: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            message = f'could not {self.action} database file "{self.path}": {error.strerror}'
            raise SqlError(_STATES.get(error.errno, SqlState.IO_ERROR), message) from error


def _close_inherited() -> None:
    """A child of `fork` must not write to its parent's files, or keep them locked when the parent has ended."""
    for file in _OPEN_FILES:
        file._file.close()
        if file._lock is not None:
            os.close(file._lock)  # to unlock it would take the lock from the parent too
            file._lock = None


_OPEN_FILES: weakref.WeakSet[File] = weakref.WeakSet()
system.after_fork(_close_inherited)
