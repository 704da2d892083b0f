"""The gate: many commits may be inside at once, or else one checkpoint. It is a readers-writer lock.

A commit is in the log a moment before it is visible. A snapshot that was taken in that moment would lack the commit,
although it lies before the checkpoint's position in the log. Recovery would then find it in neither file. So a
checkpoint closes the gate, waits until the commits inside have left, takes its snapshot, and opens the gate again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self) -> None:
        self._entrance = threading.Lock()
        self._counting = threading.Lock()
        self._left = threading.Condition(self._counting)
        self._inside = 0

    def __enter__(self) -> None:
        with self._entrance, self._counting:
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._counting:
            self._inside -= 1
            if self._entrance.locked():
                self._left.notify()

    @contextmanager
    def closed(self) -> Iterator[None]:
        with self._entrance:
            with self._left:
                self._left.wait_for(lambda: not self._inside)
            yield
