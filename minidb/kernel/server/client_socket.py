"""One client's socket, on which every wait can be cut short.

`write` only adds to a buffer, so a short answer of several messages leaves in one packet. Code that makes a long answer
calls `drain` now and then, which waits while the client is not reading. A query therefore runs no faster than its rows
are taken.

No call on the socket waits longer than `TICK_SECONDS`. Between two calls we check for a cancel, a timeout or a
shutdown. An interrupted `flush` keeps what it could not send, so the statement can fail and release its locks at once,
and the client still gets whole messages.
"""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.server.admission import AdmissionControl
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus

RECEIVE_BYTES = 2**16
BUFFER_BYTES = 2**15
TICK_SECONDS = 0.2  # how long a wait lasts before it looks for a reason to stop

# A machine that is switched off says nothing, so the kernel asks: after 30 quiet seconds, 3 times, 10 seconds apart.
KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPCNT": 3, "TCP_KEEPINTVL": 10}
HUNG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)


Trace = Callable[[str, object], None]
"""It is told of each message, and of its direction: `>` from the client, or `<` to it."""


class ClientSocket:
    def __init__(self, connection: socket.socket, trace: Trace | None = None) -> None:
        self.socket = connection
        self.is_admitted = False
        self.trace = trace
        self.session: Session | None = None
        """None until the client has logged in, and for one whose statements run elsewhere."""
        self.ending: SqlError | None = None
        """Why the connection has to end, once it has to."""
        self._admission: AdmissionControl | None = None
        self._turn: Lock | None = None
        self.deadline: tuple[float, SqlError] | None = None
        """When the connection is to end if the client has stayed silent, and with what error."""
        self._unsent: list[bytes | memoryview] = []
        self._unsent_bytes = 0
        connection.settimeout(TICK_SECONDS)
        with suppress(OSError):  # the client may be gone already
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # we decide when to send
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            for name in KEEPALIVE.keys() & vars(socket).keys():
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEPALIVE[name])

    def begin(self, session: Session, admission: AdmissionControl) -> None:
        """The client has logged in. From now on, it waits for its turn before it handles what it receives."""
        self.session, self._admission = session, admission
        session.on_wait(self.end_turn)

    def end_turn(self) -> None:
        if self._turn:
            self._turn.release()
            self._turn = None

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
        milliseconds = self.session.state.settings.idle_in_transaction_session_timeout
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
            self.session.state.interrupts.check()

    def receive(self, in_statement: bool = False) -> bytes:
        """Wait for some bytes, and then for the turn to handle them."""
        self.end_turn()
        data = b""
        while not data:
            self.check(in_statement)
            try:
                data = self.socket.recv(RECEIVE_BYTES)
            except OSError as error:
                if _is_tick(error):
                    continue
            if not data:
                self.end(lost())
        if self.deadline:  # it may have passed during the last tick
            self.check()
        if self._admission and len(data) < RECEIVE_BYTES:  # a long message does not queue for each of its pieces
            self._turn = self._admission.wait_for_turn()
        return data

    def write(self, data: bytes | memoryview) -> None:
        self._unsent.append(data)
        self._unsent_bytes += len(data)

    def drain(self, in_statement: bool = False) -> None:
        """Flush if the buffer is full."""
        if self._unsent_bytes >= BUFFER_BYTES:
            self.flush(in_statement)

    def flush(self, in_statement: bool = False) -> None:
        """Send all that has been written. This waits while the client is not reading."""
        while self._unsent_bytes:
            data = self._unsent[0] if len(self._unsent) == 1 else b"".join(self._unsent)
            sent = 0
            try:
                sent = self.socket.send(data)
            except OSError as error:
                if not _is_tick(error):
                    self.end(lost())
            self._unsent_bytes -= sent
            self._unsent.clear()
            if self._unsent_bytes:
                self._unsent.append(memoryview(data)[sent:])
                self.check(in_statement)


def lost() -> SqlError:
    return SqlError(SqlState.CONNECTION_FAILURE, "connection to client lost")


def _is_tick(error: OSError) -> bool:
    """Our own timeout has no error number. A timeout with a number is the kernel's, which found the client dead."""
    return error.errno is None
