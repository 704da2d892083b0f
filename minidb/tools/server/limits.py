"""A listener that goes on answering when too many clients come, or when some of them are silent.

Only a client that has logged in counts as a connection. The others are *pending*, and when there are too many of those
a new one pushes out the oldest. So neither a full server nor a crowd of silent sockets can keep out a cancel request.
"""

import socket
from contextlib import suppress
from typing import Self
from weakref import WeakSet

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import descriptors_above
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.listener import Converse, Listener
from minidb.kernel.session.session import Session
from minidb.tools.server.thread_pool import PooledSocket, ThreadPool

MOST_PENDING = 200
SPARE_DESCRIPTORS = 8  # no connection gets the last few, which are for pending clients and for imports
STARTUP_SECONDS = 60
THREADLESS_SECONDS = 1
NO_THREAD = "The server cannot start another thread."

# A machine that is switched off says nothing, so the system asks: after 30 quiet seconds, 3 times, 10 seconds apart.
KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPCNT": 3, "TCP_KEEPINTVL": 10}


class LimitedListener(Listener):
    def __init__(self, max_connections: int) -> None:
        super().__init__()
        self._max_connections = max_connections
        self._pool = ThreadPool()
        self._admitted: WeakSet[ClientSocket] = WeakSet()
        self._threadless: ClientSocket | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def admit(self, peer: ClientSocket, session: Session | None = None) -> None:
        """Count a client that has logged in as a connection, if there is room for one."""
        with self._lock:
            if sum(other in self._admitted for other in self._peers) >= self._max_connections:
                raise _too_many(f"The limit is {self._max_connections}, set by --max-connections.")
            if descriptors_above(peer.socket) < SPARE_DESCRIPTORS:
                raise _too_many("The server has run out of file descriptors.")
            if peer is self._threadless:
                raise _too_many(NO_THREAD)
            self._admitted.add(peer)
            super().admit(peer, session)
        peer.deadline = None
        if session and isinstance(peer, PooledSocket):
            session.on_wait, session.stand_aside = peer.on_wait, peer.end_turn

    def _new_peer(self, connection: socket.socket) -> ClientSocket:
        keep_alive(connection)
        peer = PooledSocket(connection, self._pool)
        peer.set_deadline(STARTUP_SECONDS, SqlError(SqlState.QUERY_CANCELED, "the client took too long to log in"))
        with self._lock:
            pending = [other for other in self._peers if other not in self._admitted and not other.ending]
            if pending and (len(pending) >= MOST_PENDING or descriptors_above(connection) < SPARE_DESCRIPTORS):
                pending[0].end(_too_many("Too many are logging in at once."))
        return peer

    def _without_thread(self, peer: ClientSocket, converse: Converse) -> None:
        """Serve the client briefly on the listener's own thread, in case it only wants to cancel."""
        self._threadless = peer
        peer.set_deadline(THREADLESS_SECONDS, _too_many(NO_THREAD))
        self._serve(peer, converse)


def keep_alive(connection: socket.socket) -> None:
    """Have the system notice if the machine at the other end is gone."""
    with suppress(OSError):  # it may be gone already
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        for name in KEEPALIVE.keys() & vars(socket).keys():
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), KEEPALIVE[name])


def _too_many(detail: str) -> SqlError:
    return SqlError(SqlState.TOO_MANY_CONNECTIONS, "sorry, too many clients already", detail=detail)
