"""The server of `minidb serve`: a listener with limits, which speaks PostgreSQL's protocol on its first port."""

import ipaddress
from collections.abc import Callable

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.connection import converse
from minidb.kernel.server.listener import LOOPBACK
from minidb.kernel.session.database import Database
from minidb.tools.server.limits import LimitedListener
from minidb.tools.server.scram import ScramAuthenticator
from minidb.tools.server.tracing import Trace, TracedChannel


class Server(LimitedListener):
    """Listens from the moment that it is made. The database stays its caller's to close."""

    def __init__(
        self,
        database: Database,
        host: str = LOOPBACK,
        port: int = 5432,
        password: str | None = None,
        max_connections: int = 100,
        new_trace: Callable[[], Trace] | None = None,
    ) -> None:
        """`new_trace` is called for each connection, if the messages are to be traced."""
        super().__init__(max_connections)
        self.address = LOOPBACK if host == "localhost" else host
        if password is None and not _is_loopback(self.address):
            message = f'listening on "{host}" requires a password'
            hint = "Set MINIDB_PASSWORD or give --password-file. Only 127.0.0.1, ::1 and localhost need none."
            raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, message, hint=hint)
        self.database = database
        self.new_trace = new_trace
        self._authenticator = ScramAuthenticator(password)
        self.password = self._authenticator.password
        self.port = self.listen(self.address, port, self._converse)

    def _converse(self, peer: ClientSocket) -> None:
        channel = TracedChannel(peer, self.new_trace()) if self.new_trace else Channel(peer)
        converse(channel, self.database, self._authenticator, self)


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
