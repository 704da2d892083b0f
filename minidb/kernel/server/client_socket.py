"""One client's socket, on which every wait can be cut short.

`write` only adds to a buffer, so a short answer of several messages leaves in one packet. Code that makes a long answer
calls `drain` now and then, which waits while the client is not reading. A query therefore runs no faster than its rows
are taken.

No call on the socket waits longer than `TICK_SECONDS`. Between two calls we check for a cancel, a timeout or a
shutdown. An interrupted `flush` keeps what it could not send, so the statement can fail and release its locks at once,
and the client still gets whole messages.
"""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import TIMED_OUT, limit_waits
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus

RECEIVE_BYTES = 2**16
BUFFER_BYTES = 2**15
TICK_SECONDS = 0.2  # how long a wait lasts before it looks for a reason to stop


class ClientSocket:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.session: Session | None = None
        """None until the client has logged in, and for one whose statements run elsewhere."""
        self.ending: SqlError | None = None
        """Why the connection has to end, once it has to."""
        self.deadline: tuple[float, SqlError] | None = None
        """When the connection is to end if the client has stayed silent, and with what error."""
        self.unsent = bytearray()
        self.write = self.unsent.extend
        """Add some bytes to the buffer."""
        with suppress(OSError):  # the client may be gone already
            limit_waits(connection, TICK_SECONDS)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # we decide when to send

    def serve(self, answer: Callable[[], bool]) -> None:
        """`answer` waits for a request and writes the answer. Call it until it says that the client has left."""
        self.flush()
        while answer():
            self.flush()

    def end(self, reason: SqlError) -> None:
        """Make the connection's thread give up, whether it runs a statement or waits. Any thread may call this."""
        self.ending = self.ending or reason
        if session := self.session:
            session.cancel()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RD)

    def set_deadline(self, seconds: float, reason: SqlError) -> None:
        self.deadline = time.monotonic() + seconds, reason

    def limit_idleness(self) -> None:
        """The server now waits for the client. Inside a transaction block, a setting may limit that wait."""
        assert self.session is not None
        milliseconds = self.session.settings.idle_in_transaction_session_timeout
        if milliseconds and self.session.status is not TransactionStatus.IDLE:
            message = "terminating connection due to idle-in-transaction timeout"
            self.set_deadline(milliseconds / 1000, SqlError(SqlState.IDLE_IN_TRANSACTION_SESSION_TIMEOUT, message))

    def check(self, in_statement: bool = False) -> None:
        """Raise if the connection has to end, or if the statement that we wait for has to stop."""
        if self.deadline and time.monotonic() > self.deadline[0]:
            self.end(self.deadline[1])
        if self.ending:
            raise self.ending
        if in_statement and self.session:
            self.session.interrupts.check()

    def receive(self, in_statement: bool = False) -> bytes:
        """Wait for some bytes."""
        data = b""
        while not data:
            self.check(in_statement)
            try:
                data = self.socket.recv(RECEIVE_BYTES)
            except TIMED_OUT:  # a tick has passed
                continue
            except OSError:
                pass
            if not data:
                self.end(lost())
        if self.deadline:  # it may have passed during the last tick
            self.check()
        return data

    def write_rows(self, piece: bytes | memoryview) -> None:
        """Like `write`, but a large piece starts to leave at once. That saves copying it into the buffer."""
        if len(piece) >= BUFFER_BYTES and not self.unsent:
            piece = memoryview(piece)[self._send(piece) :]
        self.write(piece)

    def drain(self, in_statement: bool = False) -> None:
        """Flush if the buffer is full."""
        if len(self.unsent) >= BUFFER_BYTES:
            self.flush(in_statement)

    def flush(self, in_statement: bool = False) -> None:
        """Send all that has been written. This waits while the client is not reading."""
        while self.unsent:
            sent = self._send(self.unsent)
            del self.unsent[:sent]
            if self.unsent:
                self.check(in_statement)

    def _send(self, data: bytes | bytearray | memoryview) -> int:
        """Send as much as the client takes within one tick, and return its length."""
        try:
            return self.socket.send(data)
        except OSError as error:
            if not isinstance(error, TIMED_OUT):
                self.end(lost())
            return 0

    def finish(self) -> None:
        """Send the last messages, but do not wait for a client that is not reading."""
        self.end(lost())
        with suppress(SqlError):
            self.flush()


def lost() -> SqlError:
    return SqlError(SqlState.CONNECTION_FAILURE, "connection to client lost")
