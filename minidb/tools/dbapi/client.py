"""What a running statement asks of the program that it runs in."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from minidb.features.copy.clients import CopyShape
from minidb.kernel.errors import Notice, unsupported
from minidb.kernel.session.state import Client
from minidb.tools.files import read_file, write_file


class LocalClient(Client):
    """The program is the user, so COPY may reach any file that the program can."""

    def __init__(self, notices: deque[Notice]) -> None:
        self._notices = notices

    def notify(self, notice: Notice) -> None:
        self._notices.append(notice)

    def copy_in(self, path: str | None, shape: CopyShape) -> Iterable[bytes]:
        if path is None:
            raise unsupported("COPY FROM STDIN in the Python API", hint="Name a file instead.")
        return read_file(path)

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        if path is None:
            raise unsupported("COPY TO STDOUT in the Python API", hint="Name a file instead.")
        write_file(path, pieces)
