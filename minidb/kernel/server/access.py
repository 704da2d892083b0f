"""Who may connect: only the operating-system user who started the server, or else whoever knows its password.

Both ends of a loopback connection are sockets of this machine, so the kernel knows which user made the client's end.
Linux tells us that. Other systems do not, and there the server makes up a password and prints it.
"""

import os
import socket

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import is_own_user
from minidb.kernel.protocol import responses
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.database import Database


class Authenticator:
    def __init__(self, password: str | None = None) -> None:
        """If no password is given and this platform cannot tell who a client is, a random one is made."""
        needs_one = password is None and not _can_identify_clients()
        self.password = os.urandom(12).hex() if needs_one else password

    def authenticate(self, channel: Channel, user: str, database: Database | None = None, name: str = "") -> int:
        """Raise unless the client may connect to the database of this name. Return its role's oid, or else zero."""
        if self.password is None:
            require_same_user(channel.peer.socket)
        elif not self.knows_password(channel, self.password):
            raise wrong_password(user)
        return 0

    def knows_password(self, channel: Channel, password: str) -> bool:
        """The client sends the password as it is. That is safe only on loopback, where no other user can read it."""
        import hmac  # it loads OpenSSL, which a server without passwords has no use for

        return hmac.compare_digest(channel.ask(responses.AUTHENTICATION_CLEARTEXT), password.encode() + b"\0")


def wrong_password(user: str) -> SqlError:
    return SqlError(SqlState.INVALID_PASSWORD, f'password authentication failed for user "{user}"')


def require_same_user(connection: socket.socket) -> None:
    """Raise unless the client runs as the same operating-system user as this process."""
    if not is_own_user(connection):
        message = "only the operating-system user who started this server may connect"
        hint = "To let other users in, start it with --password or --password-file."
        raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, message, hint=hint)


def _can_identify_clients() -> bool:
    """Try it on a connection to ourselves, because some kernels and sandboxes leave the interface out."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            return is_own_user(connection)
