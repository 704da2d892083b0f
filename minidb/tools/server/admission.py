"""Admission control: only one connection at a time works on a short request.

Python runs one thread at a time, and NumPy lets another thread in at almost every call. With thirty busy connections, a
statement of a hundred short calls would be put to sleep and woken a hundred times, which takes longer than its work.
So a connection waits for its turn before it handles what it has received.

This is only for speed, and nothing is safe because of it. A turn that is not over after `TURN_SECONDS` is no longer
waited for. A slow statement therefore delays the others once, and then runs beside them.
"""

import socket
from threading import Lock

from minidb.kernel.server.client_socket import RECEIVE_BYTES, ClientSocket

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


class QueuedSocket(ClientSocket):
    """The socket of a client that waits for its turn, once it has a session."""

    def __init__(self, connection: socket.socket, admission: AdmissionControl) -> None:
        super().__init__(connection)
        self._admission = admission
        self._turn: Lock | None = None

    def receive(self, in_statement: bool = False) -> bytes:
        """Wait for some bytes, and then for the turn to handle them."""
        self.end_turn()
        data = ClientSocket.receive(self, in_statement)
        if self.session and len(data) < RECEIVE_BYTES:  # a long message does not queue for each of its pieces
            self._turn = self._admission.wait_for_turn()
        return data

    def end_turn(self) -> None:
        if self._turn:
            self._turn.release()
            self._turn = None

    def finish(self) -> None:
        self.end_turn()
        super().finish()
