"""Admission control: only one connection at a time works on a short request.

Python runs one thread at a time, and NumPy lets another thread in at almost every call. With thirty busy connections, a
statement of a hundred short calls would be put to sleep and woken a hundred times, which takes longer than its work.
So a connection waits for its turn before it handles what it has received.

This is only for speed, and nothing is safe because of it. A turn that is not over after `TURN_SECONDS` is no longer
waited for. A slow statement therefore delays the others once, and then runs beside them.
"""

from threading import Lock

TURN_SECONDS = 0.005


class AdmissionControl:
    def __init__(self) -> None:
        self._queue = Lock()  # the connection that is first in the queue holds this, and the others sleep
        self._turn = Lock()

    def wait_for_turn(self) -> Lock:
        """Return a lock that is held. The caller ends its turn by releasing it."""
        with self._queue:
            if not self._turn.acquire(True, TURN_SECONDS):
                self._turn = Lock()  # leave the old lock to the slow statement
                self._turn.acquire()
            return self._turn
