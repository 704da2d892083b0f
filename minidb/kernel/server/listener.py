"""Accepts connections, serves each on a thread of its own, and watches over them.

Threads suit this engine: a connection spends its time in NumPy, in the kernel or waiting for workers, and all of
those let other threads run. But a thread that runs a statement does not look at its socket, so the listener looks
for it, and stops the statement of a client that has gone.
"""

import selectors
import socket
import threading
import time
from collections.abc import Callable
from typing import TypeAlias

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import Selector, hung_up
from minidb.kernel.server.client_socket import ClientSocket, lost
from minidb.kernel.session.session import Session

LOOPBACK = "127.0.0.1"
WATCH_SECONDS = 0.1
CLOSING_SECONDS = 5

Converse: TypeAlias = Callable[[ClientSocket], None]
"""It serves one client from its first byte to its last, and rolls it back however that ends."""


class Listener:
    def __init__(self) -> None:
        self._ports: dict[socket.socket, Converse] = {}
        self._is_stopping = False
        self._accepting = threading.RLock()
        self._lock = threading.Lock()  # guards the list of peers, and keeps their sockets open
        self._peers: list[ClientSocket] = []
        self._hung_up: set[ClientSocket] = set()

    def listen(self, address: str, port: int, converse: Converse) -> int:
        """Open a port, and return its number."""
        if not 0 <= port < 2**16:
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"port {port} is not from 0 to 65535")
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            listening = socket.create_server((address, port), family=family)
        except OSError as error:
            cause = str(error.strerror or error).partition(" (while")[0]  # Python adds the address in its own words
            hint = "Give an address of this machine and a free port. Port 0 takes any free one."
            message = f"could not listen on {address} port {port}: {cause}"
            raise SqlError(SqlState.SYSTEM_ERROR, message, hint=hint) from None
        listening.setblocking(False)
        self._ports[listening] = converse
        return int(listening.getsockname()[1])

    def serve_forever(self) -> None:
        """Accept clients until `stop` or `close` is called."""
        with self._accepting, Selector() as selector:
            for listening in () if self._is_stopping else self._ports:
                selector.register(listening, selectors.EVENT_READ, listening)
            next_watch = 0.0
            while not self._is_stopping:
                for ready, _ in selector.select(WATCH_SECONDS):
                    self._accept(ready.data)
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
        """A client has logged in. It has no session if its statements run on another server."""
        peer.session = session

    def _accept(self, listening: socket.socket) -> None:
        try:
            peer = self._new_peer(listening.accept()[0])
        except OSError:  # the client gave up, or there are no file descriptors until another leaves
            time.sleep(WATCH_SECONDS / 10)
            return
        with self._lock:
            self._peers.append(peer)
        converse = self._ports[listening]
        try:
            threading.Thread(target=self._serve, args=(peer, converse), name="minidb connection", daemon=True).start()
        except (RuntimeError, MemoryError):
            self._without_thread(peer, converse)

    def _new_peer(self, connection: socket.socket) -> ClientSocket:
        return ClientSocket(connection)

    def _without_thread(self, peer: ClientSocket, converse: Converse) -> None:
        peer.end(SqlError(SqlState.TOO_MANY_CONNECTIONS, "the server cannot start another thread"))
        self._serve(peer, converse)  # this only tells the client so

    def _serve(self, peer: ClientSocket, converse: Converse) -> None:
        try:
            converse(peer)
        finally:
            peer.finish()
            with self._lock:
                self._peers.remove(peer)
                peer.socket.close()

    def _watch(self) -> None:
        """End each client that has hung up, and go on doing so: a cancel is lost if its statement has yet to start.

        It gets one round of grace, because it may have sent a last quick statement and not waited for the answer.
        """
        with self._lock:
            closed = hung_up([peer.socket for peer in self._peers])
            gone = {peer for peer in self._peers if peer.socket in closed}
            for peer in gone & self._hung_up:
                peer.end(lost())
            self._hung_up = gone
