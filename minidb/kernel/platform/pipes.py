"""Asking whether the pipes between a leader and its workers can be read or written without waiting."""

from __future__ import annotations

import select
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:  # most runs start no worker, so they skip this import
    from minidb.kernel.platform.processes import Connection

if sys.platform == "win32":

    class Pipes:
        def __init__(self, pipes: Iterable[Connection]) -> None:
            self._pipes = list(pipes)

        def readable(self, seconds: float) -> list[Connection]:
            """Wait at most this long until some of the pipes have a message, or have been closed."""
            from multiprocessing.connection import wait

            return cast("list[Connection]", wait(self._pipes, seconds))

        def has_room(self) -> bool:
            """A pipe holds 8 kB, and a leader never has more than 2 kB of short messages under way."""
            return True

else:

    class Pipes:
        """`multiprocessing.connection.wait` would set all this up again for each page, and slow a scan by a tenth."""

        def __init__(self, pipes: Iterable[Connection]) -> None:
            self._pipes = {pipe.fileno(): pipe for pipe in pipes}
            self._reading, self._writing = select.poll(), select.poll()
            for descriptor in self._pipes:
                self._reading.register(descriptor, select.POLLIN)
                self._writing.register(descriptor, select.POLLOUT)

        def readable(self, seconds: float) -> list[Connection]:
            """Wait at most this long until some of the pipes have a message, or have been closed."""
            ready = self._reading.poll(seconds * 1000)
            return [self._pipes[descriptor] for descriptor, _ in ready] if ready else []

        def has_room(self) -> bool:
            """Whether a send of 2 kB would not have to wait."""
            return bool(self._writing.poll(0))
