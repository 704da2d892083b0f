"""Who may connect: only the operating-system user who started the server, or else whoever knows its password.

Both ends of a loopback connection are sockets of this machine, so the kernel knows which user made the client's end.
Linux answers that question through the interface that `ss` uses, which `man 7 sock_diag` describes. The same fact is
in /proc/net/tcp, but reading that file takes longer with every socket on the machine.
"""

import os
import secrets
import socket
import struct
import sys

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol import responses
from minidb.kernel.server.channel import Channel

# Linux's own names and numbers.
NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
NLM_F_REQUEST = 1
TCP_ESTABLISHED = 1
NO_COOKIE = b"\xff" * 8

_HEADER = struct.Struct("=IHH8x")  # nlmsghdr: length, kind and flags
_REQUEST = struct.Struct("!BB6xHH16s16s4x8s")  # inet_diag_req_v2: family, protocol, two ports, two hosts and a cookie
_REPLY = struct.Struct("=xB62xI")  # inet_diag_msg: the socket's state and its owner


class Authenticator:
    def __init__(self, password: str | None = None) -> None:
        """If no password is given and this platform cannot tell who a client is, a random one is made."""
        needs_one = password is None and not _can_identify_clients()
        self.password = secrets.token_hex(12) if needs_one else password

    def authenticate(self, channel: Channel, user: str) -> None:
        """Raise unless the client may connect."""
        if self.password is None:
            require_same_user(channel.peer.socket)
        elif not self.knows_password(channel, self.password):
            raise SqlError(SqlState.INVALID_PASSWORD, f'password authentication failed for user "{user}"')

    def knows_password(self, channel: Channel, password: str) -> bool:
        """The client sends the password as it is. That is safe only on loopback, where no other user can read it."""
        return secrets.compare_digest(channel.ask(responses.AUTHENTICATION_CLEARTEXT), password.encode() + b"\0")


def require_same_user(connection: socket.socket) -> None:
    """Raise unless the client runs as the same operating-system user as this process."""
    if client_user_id(connection) != os.geteuid():
        message = "only the operating-system user who started this server may connect"
        hint = "To let other users in, start it with --password or --password-file."
        raise SqlError(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, message, hint=hint)


def client_user_id(connection: socket.socket) -> int | None:
    """The user who owns the other end of a loopback connection, or None if the kernel does not say."""
    if sys.platform != "linux":
        return None
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_request_for_other_end(connection))
            reply = kernel.recv(4096)
    except OSError:
        return None
    _, kind, _ = _HEADER.unpack_from(reply)
    if kind != SOCK_DIAG_BY_FAMILY:  # there is no such socket
        return None
    state, user_id = _REPLY.unpack_from(reply, _HEADER.size)
    # A socket that its program has closed lingers in another state, and may then be reported as root's.
    return int(user_id) if state == TCP_ESTABLISHED else None


def _request_for_other_end(connection: socket.socket) -> bytes:
    """A socket is identified by its own address and its peer's, so the client's has our two addresses swapped."""
    client_host, client_port, *_ = connection.getpeername()
    server_host, server_port, *_ = connection.getsockname()
    hosts = [socket.inet_pton(connection.family, host) for host in (client_host, server_host)]
    body = _REQUEST.pack(connection.family, socket.IPPROTO_TCP, client_port, server_port, *hosts, NO_COOKIE)
    return _HEADER.pack(_HEADER.size + len(body), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST) + body


def _can_identify_clients() -> bool:
    """Try it on a connection to ourselves, because some kernels and sandboxes leave the interface out."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            return client_user_id(connection) == os.geteuid()
