"""Several connections may share one database. It is closed when the last of them is."""

import os
import threading
from weakref import WeakSet

from minidb.kernel.platform.files import after_fork
from minidb.tools.files import real_path
from minidb.tools.opening import IN_MEMORY, open_database

_BY_PATH: dict[str, "SharedDatabase"] = {}
_WITH_FILES: "WeakSet[SharedDatabase]" = WeakSet()  # one whose file has been removed may no longer be in `_BY_PATH`
_lock = threading.RLock()  # the garbage collector may close a connection at any time, in any thread


class SharedDatabase:
    def __init__(self, path: str, max_memory: int | None) -> None:
        self.path = path
        self.database = open_database(path, max_memory)
        self._users = 1
        self.is_inherited = False
        """Whether this is the file of a parent process, which a child of `fork` must leave alone."""
        if path != IN_MEMORY:
            _WITH_FILES.add(self)

    @classmethod
    def open(cls, path: str, max_memory: int | None) -> "SharedDatabase":
        """A file that this process has open already is joined, and not opened again."""
        if path == IN_MEMORY:
            return cls(path, max_memory)
        path = real_path(path)
        with _lock:
            shared = _BY_PATH.get(path)
            if not (shared and os.path.exists(path) and shared.join()):
                shared = _BY_PATH[path] = cls(path, max_memory)
            return shared

    def join(self) -> bool:
        """Count another user. Return False if it is too late."""
        with _lock:
            self._users += self._users > 0
            return self._users > 0

    def leave(self) -> None:
        with _lock:
            self._users -= 1
            if not self._users:
                if _BY_PATH.get(self.path) is self:
                    del _BY_PATH[self.path]
                self.database.close()


def _forget_inherited() -> None:
    global _lock
    _lock = threading.RLock()  # another thread may have held it, and does not exist in the child
    _BY_PATH.clear()
    for shared in _WITH_FILES:
        shared.is_inherited = True


after_fork(_forget_inherited)
