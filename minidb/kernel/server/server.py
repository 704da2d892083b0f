"""The server: a listener that speaks PostgreSQL's protocol on its port.

A connection starts with the client's start-up message, and then its password or its user is checked. After that a
`Connection` answers it until it leaves. To cancel a statement, a client opens a second connection, and sends the key
that it was given on the first.
"""

import ipaddress
import os
from collections.abc import Callable
from contextlib import closing

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.requests import CancelRequest
from minidb.kernel.server.access import password_to_require, require_same_user
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.client_socket import ClientSocket, Trace
from minidb.kernel.server.connection import Connection
from minidb.kernel.server.listener import Listener
from minidb.kernel.server.scram import Verifier, authenticate
from minidb.kernel.server.startup import greet
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session


class Server(Listener):
    """Listens from the moment that it is made. The database stays its caller's to close."""

    def __init__(
        self,
        database: Database,
        host: str = "127.0.0.1",
        port: int = 5432,
        password: str | None = None,
        max_connections: int = 100,
        new_trace: Callable[[], Trace] | None = None,
    ) -> None:
        super().__init__(max_connections, new_trace)
        self.address = address = "127.0.0.1" if host == "localhost" else host
        if password is None and not _is_loopback(address):
            message = f'listening on "{host}" requires a password'
            hint = "Set MINIDB_PASSWORD or give --password-file. Only 127.0.0.1, ::1 and localhost need none."
            raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, message, hint=hint)
        self.database = database
        self.password = password_to_require(password)
        self._verifier = None if self.password is None else Verifier.of(self.password)
        self._sessions: dict[bytes, Session] = {}  # by the key that cancels their statements
        self.port = self.listen(address, port, self)

    def converse(self, peer: ClientSocket) -> None:
        """Serve one client from its first byte to its last. The listener calls this on the client's own thread."""
        channel = Channel(peer)
        opening = greet(channel)
        if isinstance(opening, CancelRequest):
            if session := self._sessions.get(opening.key):
                session.cancel()
            return
        if self._verifier:
            authenticate(channel, self._verifier, opening.user)
        else:
            require_same_user(peer.socket)
        with closing(Connection(channel, self.database, opening)) as connection:
            self.admit(peer, connection.session)
            # Clients take the first half for a process id. The second is secret, so that only they can cancel.
            key = connection.session.state.number.to_bytes(4) + os.urandom(4)
            self._sessions[key] = connection.session
            try:
                connection.serve(key)
            finally:
                del self._sessions[key]

    def farewell(self, error: SqlError) -> bytes:
        return responses.error_response(error, "FATAL")


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
