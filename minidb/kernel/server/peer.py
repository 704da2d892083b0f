"""One client's socket, on which every wait can be cut short.

Writing only adds to a buffer, so a short answer is one packet. Whoever makes a long one calls `drain`, which waits
while the client is not reading, so a query runs no faster than its rows are taken. An interrupted wait keeps what it
could not send. The statement can thus fail and let go of its locks at once, and the client still gets whole messages.
"""

import select
import socket
import time
from contextlib import suppress

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.server.trace import Trace
from minidb.kernel.server.turns import Turns
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.transactions.locks import Signal

RECEIVE_BYTES = 2**16
BUFFER_BYTES = 2**15
TICK_SECONDS = 0.2  # how long a wait lasts before it looks for a reason to stop

# A machine that is switched off says nothing, so the kernel asks: after 30 quiet seconds, 3 times, 10 seconds apart.
KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPCNT": 3, "TCP_KEEPINTVL": 10}
HUNG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)


class Peer:
    def __init__(self, connection: socket.socket, trace: Trace | None = None) -> None:
        self.socket = connection
        self.is_admitted = False
        self.trace = trace
        self.session: Session | None = None
        """None until the client has logged in, and for one whose statements run elsewhere."""
        self.ending: SqlError | None = None
        """Why the connection has to end, once it has to."""
        self._turns: Turns | None = None
        self._turn: Signal | None = None
        self._deadline: tuple[float, SqlError] | None = None
        self._unsent: list[bytes | memoryview] = []
        self._unsent_bytes = 0
        connection.settimeout(TICK_SECONDS)
        with suppress(OSError):  # the client may be gone already
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # we decide when to send
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            for name in KEEPALIVE.keys() & vars(socket).keys():
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEPALIVE[name])

    def begin(self, session: Session, turns: Turns) -> None:
        """From now on, it handles what it receives in a turn of its own."""
        self.session, self._turns = session, turns
        session.on_wait(self.end_turn)

    def end_turn(self) -> None:
        if self._turn:
            self._turn.set()

    def end(self, reason: SqlError) -> None:
        """Make the connection's thread give up, whether it runs a statement or waits. Any thread may call this."""
        self.ending = self.ending or reason
        if session := self.session:
            session.cancel()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RD)

    def set_deadline(self, seconds: float, reason: SqlError) -> None:
        self._deadline = time.monotonic() + seconds, reason

    def limit_idleness(self) -> None:
        """It is the client's turn, and inside a transaction block its time may be limited."""
        assert self.session is not None
        milliseconds = self.session.settings.idle_in_transaction_session_timeout
        if milliseconds and self.session.status is not TransactionStatus.IDLE:
            message = "terminating connection due to idle-in-transaction timeout"
            self.set_deadline(milliseconds / 1000, SqlError(SqlState.IDLE_IN_TRANSACTION_SESSION_TIMEOUT, message))

    def clear_deadline(self) -> None:
        self._deadline = None

    def check(self, in_statement: bool = False) -> None:
        """Raise if the connection has to end, or if the statement that we wait for has to stop."""
        if self._deadline and time.monotonic() > self._deadline[0]:
            self.end(self._deadline[1])
        if self.ending:
            raise self.ending
        if in_statement and self.session:
            self.session.state.interrupts.check()

    def receive(self, in_statement: bool = False) -> bytes:
        self.end_turn()
        while True:
            self.check(in_statement)
            try:
                if data := self.socket.recv(RECEIVE_BYTES):
                    if self._turns and len(data) < RECEIVE_BYTES:  # a long message does not queue for each piece
                        self._turn = self._turns.take()
                    return data
            except OSError as error:
                if _is_tick(error):
                    continue
            self.end(lost())

    def write(self, data: bytes | memoryview) -> None:
        self._unsent.append(data)
        self._unsent_bytes += len(data)

    def drain(self, in_statement: bool = False) -> None:
        if self._unsent_bytes >= BUFFER_BYTES:
            self.flush(in_statement)

    def flush(self, in_statement: bool = False) -> None:
        while self._unsent_bytes:
            data = self._unsent[0] if len(self._unsent) == 1 else b"".join(self._unsent)
            sent = 0
            try:
                sent = self.socket.send(data)
            except OSError as error:
                if not _is_tick(error):
                    self.end(lost())
            self._unsent_bytes -= sent
            self._unsent = [memoryview(data)[sent:]] if self._unsent_bytes else []
            if self._unsent:
                self.check(in_statement)


def lost() -> SqlError:
    return SqlError(SqlState.CONNECTION_FAILURE, "connection to client lost")


def _is_tick(error: OSError) -> bool:
    """Our own timeout has no number. The one that has is the kernel's, which found the client dead."""
    return error.errno is None
