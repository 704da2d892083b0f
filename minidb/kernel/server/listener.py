"""Accepts connections, serves each on a thread of its own, and watches over them.

Threads suit this engine: a connection spends its time in NumPy, in the kernel or waiting for workers, and all of
those let other threads run. But a thread that runs a statement does not look at its socket, so the listener looks
for it, and stops the statement of a client that has gone.

Only a client that has logged in counts as a connection. The others are *pending*, and when there are too many of those
a new one pushes out the oldest. So neither a full server nor a crowd of silent sockets can keep out a cancel request.
"""

import os
import resource
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, Self

from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.server.admission import AdmissionControl
from minidb.kernel.server.client_socket import HUNG_UP, ClientSocket, Trace, lost
from minidb.kernel.session.session import Session

MOST_PENDING = 200
SPARE_DESCRIPTORS = 8  # no connection gets the last few, which are for pending clients and for imports
STARTUP_SECONDS = 60
WATCH_SECONDS = 0.1
CLOSING_SECONDS = 5
THREADLESS_SECONDS = 1
NO_THREAD = "The server cannot start another thread."


class WireProtocol(Protocol):
    def converse(self, peer: ClientSocket) -> None:
        """Serve one client until it leaves, and roll it back however that happens."""

    def farewell(self, error: SqlError) -> bytes:
        """The message that tells a client why its connection ends."""


class Listener:
    def __init__(self, max_connections: int, new_trace: Callable[[], Trace] | None = None) -> None:
        """`new_trace` is called for each connection, if the messages are to be traced."""
        self._new_trace = new_trace
        self._max_connections = max_connections
        self._ports: dict[socket.socket, WireProtocol] = {}
        self._admission = AdmissionControl()
        self._is_stopping = False
        self._accepting = threading.RLock()
        self._lock = threading.Lock()  # guards the list of peers, and keeps their sockets open
        self._peers: list[ClientSocket] = []
        self._hung_up: set[ClientSocket] = set()
        self._threadless: ClientSocket | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def listen(self, address: str, port: int, protocol: WireProtocol) -> int:
        """Open a port, and return its number."""
        if not 0 <= port < 2**16:
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"port {port} is not from 0 to 65535")
        try:
            listening = socket.create_server(
                (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
            )
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
            hint = "Give an address of this machine and a free port. Port 0 takes any free one."
            message = f"could not listen on {address} port {port}: {cause}"
            raise SqlError(SqlState.SYSTEM_ERROR, message, hint=hint) from None
        listening.setblocking(False)
        self._ports[listening] = protocol
        return int(listening.getsockname()[1])

    def serve_forever(self) -> None:
        """Accept clients until `stop` or `close` is called."""
        with self._accepting:
            next_watch = 0.0
            while not self._is_stopping:
                for listening in _ready(list(self._ports), select.POLLIN, WATCH_SECONDS):
                    self._accept(listening)
                if time.monotonic() >= next_watch:
                    self._watch()
                    next_watch = time.monotonic() + WATCH_SECONDS

    def stop(self) -> None:
        """Make `serve_forever` return. This takes no lock, so a signal handler may call it."""
        self._is_stopping = True

    def close(self) -> None:
        """Stop listening, disconnect every client and wait for its transaction to roll back."""
        self.stop()
        with self._accepting:
            for listening in self._ports:
                listening.close()
        deadline = time.monotonic() + CLOSING_SECONDS
        while self._peers and time.monotonic() < deadline:
            with self._lock:
                for peer in self._peers:
                    peer.end(SqlError(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command"))
            time.sleep(WATCH_SECONDS / 20)

    def sessions(self) -> list[Session]:
        """Return the sessions of the clients that have logged in."""
        with self._lock:
            return [peer.session for peer in self._peers if peer.session]

    def admit(self, peer: ClientSocket, session: Session | None = None) -> None:
        """Count a client that has logged in as a connection, if there is room for one."""
        with self._lock:
            if sum(other.is_admitted for other in self._peers) >= self._max_connections:
                raise _too_many(f"The limit is {self._max_connections}, set by --max-connections.")
            if _is_short_of_descriptors(peer):
                raise _too_many("The server has run out of file descriptors.")
            if peer is self._threadless:
                raise _too_many(NO_THREAD)
            peer.is_admitted = True
            if session:
                peer.begin(session, self._admission)
        peer.deadline = None

    def _accept(self, listening: socket.socket) -> None:
        try:
            peer = ClientSocket(listening.accept()[0], self._new_trace() if self._new_trace else None)
        except OSError:  # the client gave up, or there are no file descriptors until another leaves
            time.sleep(WATCH_SECONDS / 10)
            return
        peer.set_deadline(STARTUP_SECONDS, SqlError(SqlState.QUERY_CANCELED, "the client took too long to log in"))
        with self._lock:
            pending = [other for other in self._peers if not other.is_admitted and not other.ending]
            if pending and (len(pending) >= MOST_PENDING or _is_short_of_descriptors(peer)):
                pending[0].end(_too_many("Too many are logging in at once."))
            self._peers.append(peer)
        protocol = self._ports[listening]
        try:
            threading.Thread(target=self._serve, args=(peer, protocol), name="minidb connection", daemon=True).start()
        except (RuntimeError, MemoryError):  # serve it briefly on this thread, in case it only wants to cancel
            self._threadless = peer
            peer.set_deadline(THREADLESS_SECONDS, _too_many(NO_THREAD))
            self._serve(peer, protocol)

    def _serve(self, peer: ClientSocket, protocol: WireProtocol) -> None:
        farewell = b""
        try:
            protocol.converse(peer)
        except Exception as error:
            farewell = protocol.farewell(reason := as_sql_error(error))
            if peer.trace:
                peer.trace("<", f"FATAL {reason.state} {reason.message}")
        finally:
            self._disconnect(peer, farewell)

    def _disconnect(self, peer: ClientSocket, farewell: bytes) -> None:
        peer.end(lost())  # so that the flush does not wait for a client that is not reading
        peer.end_turn()
        peer.write(farewell)
        with suppress(SqlError):
            peer.flush()
        with self._lock:
            self._peers.remove(peer)
            peer.socket.close()

    def _watch(self) -> None:
        """End each client that has hung up, and go on doing so: a cancel is lost if its statement has yet to start.

        It gets one round of grace, because it may have sent a last quick statement and not waited for the answer.
        """
        with self._lock:
            closed = set(_ready([peer.socket for peer in self._peers], HUNG_UP, 0))
            hung_up = {peer for peer in self._peers if peer.socket in closed}
            for peer in hung_up & self._hung_up:
                peer.end(lost())
            self._hung_up = hung_up


def _ready(sockets: list[socket.socket], events: int, seconds: float) -> list[socket.socket]:
    poller = select.poll()
    for each in sockets:
        poller.register(each, events)
    descriptors = dict(poller.poll(seconds * 1000))
    return [each for each in sockets if each.fileno() in descriptors]


def _is_short_of_descriptors(peer: ClientSocket) -> bool:
    """The system gives out the lowest free descriptor, so a high one means that few are left."""
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return limit != resource.RLIM_INFINITY and peer.socket.fileno() >= limit - SPARE_DESCRIPTORS


def _too_many(detail: str) -> SqlError:
    return SqlError(SqlState.TOO_MANY_CONNECTIONS, "sorry, too many clients already", detail=detail)
