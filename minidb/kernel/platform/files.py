"""Syncing, locking and renaming files, which is what makes a write safe from a crash and from other processes.

Unix locks the open file itself, and lets a rename replace a file that is open. Windows cannot replace an open file,
so its owner has to close it for a moment. The lock is therefore a second, hidden file, which nobody else can open.
The system removes it when its process ends.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from minidb.kernel.platform import IS_BROWSER

T = TypeVar("T")

if sys.platform == "win32":
    import ctypes
    import msvcrt

    from minidb.kernel.platform import win32

    LOCK_SUFFIX = ".minidb-lock"
    PATIENCE_SECONDS = 5

    def open_file(path: str, flags: int, mode: int) -> int:
        """Like `os.open`, but the file can still be renamed and removed while it is open."""
        access = win32.GENERIC_READ | (win32.GENERIC_WRITE if flags & os.O_RDWR else 0)
        ways = {0: win32.OPEN_EXISTING, os.O_CREAT: win32.OPEN_ALWAYS, os.O_CREAT | os.O_EXCL: win32.CREATE_NEW}
        way = ways[flags & (os.O_CREAT | os.O_EXCL)]
        handle = win32.CreateFile(path, access, win32.FILE_SHARE_READ_WRITE_AND_DELETE, None, way, 0, None)
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    def sync_file(descriptor: int) -> None:
        os.fsync(descriptor)

    def sync_folder(path: str) -> None:
        """`replace` has waited for the disk already."""

    def replace(old: str, new: str) -> None:
        """Like `os.replace`. A virus scanner or a backup may have either file open for a moment, so wait for that."""
        _retried(lambda: win32.MoveFileEx(old, new, win32.MOVEFILE_REPLACE_EXISTING_AND_WRITE_THROUGH))
        # "Write through" is promised in full only for a move between drives. So sync the file under its new name too.
        with suppress(PermissionError), open(open_file(new, os.O_RDWR, 0), "r+b") as file:
            os.fsync(file)

    def is_same_file(one: os.stat_result, other: os.stat_result) -> bool:
        """The number of the drive is left out, because `stat` and `fstat` do not always agree on it."""
        return one.st_ino == other.st_ino

    def copy_permissions(model: str, path: str, descriptor: int) -> None:
        """Copy the list of who may use a file. Some file systems have no such lists."""
        permissions, size = ctypes.create_string_buffer(2**17), ctypes.c_ulong()
        with suppress(OSError):
            kind = win32.DACL_SECURITY_INFORMATION
            win32.GetFileSecurity(model, kind, permissions, len(permissions), ctypes.byref(size))
            win32.SetFileSecurity(path, kind, permissions)

    def lock(path: str, descriptor: int, held: int | None = None) -> int:
        if held is not None:
            return os.dup(held)
        flags = win32.FILE_ATTRIBUTE_HIDDEN | win32.FILE_FLAG_DELETE_ON_CLOSE
        try:
            handle = win32.CreateFile(path + LOCK_SUFFIX, win32.GENERIC_READ, 0, None, win32.OPEN_ALWAYS, flags, None)
        except PermissionError as error:
            if error.winerror == win32.ERROR_SHARING_VIOLATION or os.path.lexists(path + LOCK_SUFFIX):
                raise BlockingIOError from None
            return os.open(os.devnull, os.O_RDONLY)  # whoever cannot make a file here cannot make a log either
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    def unlock(held: int) -> None:
        os.close(held)

    def _lock_folder(path: str) -> int:
        return _retried(lambda: lock(os.path.join(path, ""), -1))

    def _retried(work: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(PermissionError, BlockingIOError):
                return work()
            time.sleep(0.02)
        return work()

    def is_private(status: os.stat_result, trusted: os.stat_result) -> bool:
        """Windows has no owners here. It keeps other users out of the whole of a user's folder."""
        return True

    def after_fork(work: Callable[[], None]) -> None:
        """Windows has no `fork`."""

else:
    if not IS_BROWSER:
        import fcntl

    def open_file(path: str, flags: int, mode: int) -> int:
        """Like `os.open`, but it does not wait for the other end of a named pipe."""
        return os.open(path, flags | os.O_NONBLOCK, mode)

    def sync_file(descriptor: int) -> None:
        """Wait until the disk has all that was written. macOS's `fsync` would leave it in the disk's own cache."""
        if not IS_BROWSER and hasattr(fcntl, "F_FULLFSYNC"):
            with _if_supported():
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        getattr(os, "fdatasync", os.fsync)(descriptor)

    def sync_folder(path: str) -> None:
        """Wait until the disk has the renames and removals in a folder."""
        if IS_BROWSER:  # its files are in memory
            return
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with _if_supported():
                (sync_file if hasattr(fcntl, "F_FULLFSYNC") else os.fsync)(descriptor)
        finally:
            os.close(descriptor)

    @contextmanager
    def _if_supported() -> Iterator[None]:
        """Some file systems, such as those on a network, lack a call. Any other failure of a sync must be heard."""
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY):
                raise

    replace = os.replace
    is_same_file = os.path.samestat

    def copy_permissions(model: str, path: str, descriptor: int) -> None:
        """Give an open file the owner, group and mode of the file at `model`."""
        wanted = os.stat(model)
        for owner, group in (-1, wanted.st_gid), (wanted.st_uid, -1):
            with suppress(OSError):  # not everyone may give a file away
                os.fchown(descriptor, owner, group)
        with suppress(PermissionError):  # some file systems have no modes
            os.fchmod(descriptor, stat.S_IMODE(wanted.st_mode))

    def lock(path: str, descriptor: int, held: int | None = None) -> int:
        """Lock an open file, or raise BlockingIOError. Return a new descriptor, which holds the lock until `unlock`.

        If the file is about to replace one that we have locked, `held` is the lock of that one.
        """
        if not IS_BROWSER:  # which has no other process
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.dup(descriptor)

    def unlock(held: int) -> None:
        with suppress(OSError):
            if not IS_BROWSER:
                fcntl.flock(held, fcntl.LOCK_UN)  # a child that was forked a moment ago would keep the lock alive
        os.close(held)

    def _lock_folder(path: str) -> int:
        descriptor = os.open(path, os.O_RDONLY)
        with suppress(OSError):
            if not IS_BROWSER:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        return descriptor

    def is_private(status: os.stat_result, trusted: os.stat_result) -> bool:
        """Whether only we, or the owner of a trusted file, can have written a file."""
        return IS_BROWSER or (status.st_uid in (os.geteuid(), trusted.st_uid) and not status.st_mode & 0o022)

    def after_fork(work: Callable[[], None]) -> None:
        """Have `work` done in each child of `fork`."""
        if not IS_BROWSER:
            os.register_at_fork(after_in_child=work)


@contextmanager
def changing_folder(path: str) -> Iterator[None]:
    """Keep other runs of minidb from renaming files in a folder meanwhile, and sync the folder afterwards."""
    with ExitStack() as stack:
        with suppress(OSError):  # not every folder can be opened, locked or synced
            stack.callback(unlock, _lock_folder(path))
        yield
        with suppress(OSError):
            sync_folder(path)
