"""Connections take turns, so that a short statement runs from start to end with no other thread in its way.

Python runs one thread at a time, and NumPy lets another in at almost every call. Among thirty busy connections, a
statement of a hundred short calls is put to sleep and woken a hundred times, which takes longer than its work.

Turns are only good manners, and nothing is safe because of them. A turn that is not over after `TURN_SECONDS` is no
longer waited for. So a slow statement delays the others once, and then runs beside them.
"""

import threading

from minidb.kernel.transactions.locks import Signal

TURN_SECONDS = 0.005


class Turns:
    def __init__(self) -> None:
        self._line = threading.Lock()  # whoever is first in line holds it, and the others sleep
        self._current: Signal | None = None

    def take(self) -> Signal:
        """Wait for a turn. The caller ends it by setting the signal."""
        with self._line:
            if self._current:
                self._current.wait(TURN_SECONDS)
            self._current = turn = Signal()
        return turn
