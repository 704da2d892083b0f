"""The server: a listener, with a protocol on its port."""

import ipaddress
from typing import TextIO

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.server.access import password_to_require
from minidb.kernel.server.listener import Listener
from minidb.kernel.server.postgres import PostgresProtocol
from minidb.kernel.session.database import Database


class Server(Listener):
    """Listens from the moment that it is made. The database stays its caller's to close."""

    def __init__(
        self,
        database: Database,
        host: str = "127.0.0.1",
        port: int = 5432,
        password: str | None = None,
        max_connections: int = 100,
        trace: TextIO | None = None,
    ) -> None:
        super().__init__(max_connections, trace)
        self.address = address = "127.0.0.1" if host == "localhost" else host
        if password is None and not _is_loopback(address):
            message = f'listening on "{host}" requires a password'
            hint = "Set MINIDB_PASSWORD or give --password-file. Only 127.0.0.1, ::1 and localhost need none."
            raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, message, hint=hint)
        self.database, self.password = database, password_to_require(password)
        self.port = self.listen(address, port, PostgresProtocol(database, self.password, self.admit))


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
