"""The thin layer between database files and the operating system. No other module of the feature calls the system.

The rest of the feature counts on these promises, and on no others:

- A write may stay in the system's cache. If the power fails, any part of it may be lost, in any order.
- After `File.sync`, all earlier writes to that file survive.
- A write never harms the bytes around it, even if the power fails.
- A rename is atomic. It survives a power failure only after `Disk.sync_folder`, and so does a removal.
"""

import errno
import fcntl
import os
import stat
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from minidb.kernel.errors import SqlError, SqlState

_STATES: dict[int | None, SqlState] = {
    errno.ENOENT: SqlState.UNDEFINED_FILE,
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], SqlState.INSUFFICIENT_PRIVILEGE),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], SqlState.WRONG_OBJECT_TYPE),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG], SqlState.DISK_FULL),
}


class File:
    def __init__(self, path: str, flags: int, mode: int = 0o666) -> None:
        # Without O_NONBLOCK, opening a named pipe would wait for its other end.
        descriptor = os.open(path, flags | os.O_NONBLOCK, mode)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EISDIR, "It is not an ordinary file")
        self.is_writable = bool(flags & os.O_RDWR)
        self._file = open(descriptor, "rb", buffering=0)  # noqa: SIM115 - it lasts as long as this object
        _OPEN_FILES.add(self)

    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def read(self, position: int, size: int) -> bytes:
        """Return fewer than `size` bytes only at the end of the file."""
        data = os.pread(self._file.fileno(), size, position)
        if 0 < len(data) < size:  # one call reads at most 2 GB
            data += self.read(position + len(data), size - len(data))
        return data

    def write(self, position: int, data: bytes) -> None:
        written = 0
        while written < len(data):
            written += os.pwrite(self._file.fileno(), memoryview(data)[written:], position + written)

    def sync(self) -> None:
        getattr(os, "fdatasync", os.fsync)(self._file.fileno())

    def lock(self) -> bool:
        """Return False if somebody else has the lock. It lasts until the file is closed, or the process dies."""
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def is_at(self, path: str) -> bool:
        """Return whether the path still leads to this file."""
        with suppress(FileNotFoundError):
            return os.path.samestat(os.fstat(self._file.fileno()), os.stat(path))
        return False

    def copy_permissions(self, model: "File") -> None:
        descriptor, wanted = self._file.fileno(), os.fstat(model._file.fileno())
        for owner, group in (-1, wanted.st_gid), (wanted.st_uid, -1):
            with suppress(OSError):  # not everyone may give a file away
                os.fchown(descriptor, owner, group)
        with suppress(PermissionError):  # some file systems have no modes
            os.fchmod(descriptor, stat.S_IMODE(wanted.st_mode))

    def close(self) -> None:
        with suppress(OSError, ValueError):  # it may be closed already
            fcntl.flock(self._file, fcntl.LOCK_UN)  # a child that was forked a moment ago would keep the lock alive
        self._file.close()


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

    def create(self, path: str, model: File) -> File:
        """Make a new file that only the users of `model` can read. This never follows a symbolic link."""
        file = File(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        file.copy_permissions(model)
        return file

    def rename(self, old: str, new: str) -> None:
        os.replace(old, new)

    def remove(self, path: str) -> None:
        if self.exists(path):
            os.unlink(path)

    def sync_folder(self, path: str) -> None:
        """Sync the folder that holds `path`."""
        descriptor = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some file systems have no such call
                raise
        finally:
            os.close(descriptor)


@contextmanager
def reporting(action: str, path: str) -> Iterator[None]:
    """Turn what the system refuses into an SqlError."""
    try:
        yield
    except OSError as error:
        message = f'could not {action} database file "{path}": {error.strerror}'
        raise SqlError(_STATES.get(error.errno, SqlState.IO_ERROR), message) from error


def _close_inherited() -> None:
    """A child of `fork` must not write to its parent's files, or keep them locked when the parent has ended."""
    for file in _OPEN_FILES:
        file._file.close()  # to unlock it would take the lock from the parent too


_OPEN_FILES: weakref.WeakSet[File] = weakref.WeakSet()
os.register_at_fork(after_in_child=_close_inherited)
