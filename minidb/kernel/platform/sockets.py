"""What the server asks the system about a client's socket: whether the client is still there, and whose it is."""

import os
import select
import selectors
import socket
import struct
import sys
from contextlib import suppress

from minidb.kernel.platform import IS_BROWSER

if sys.platform == "win32":
    from minidb.kernel.platform import win32
elif not IS_BROWSER:
    import resource

# macOS's own names and numbers.
TCP_CONNECTION_INFO = 0x106
TCPS_ESTABLISHED = 4

# Linux's own names and numbers.
NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
NLM_F_REQUEST = 1
TCP_ESTABLISHED = 1
NO_COOKIE = b"\xff" * 8

_HEADER = struct.Struct("=IHH8x")  # nlmsghdr: length, kind and flags
_REQUEST = struct.Struct("!BB6xHH16s16s4x8s")  # inet_diag_req_v2: family, protocol, two ports, two hosts and a cookie
_REPLY = struct.Struct("=xB62xI")  # inet_diag_msg: the socket's state and its owner

TIMED_OUT = BlockingIOError, TimeoutError
Selector: type[selectors.BaseSelector] = getattr(selectors, "PollSelector", selectors.SelectSelector)
"""The default selector takes a file descriptor of its own, and a busy server may have none to spare."""


def limit_waits(connection: socket.socket, seconds: float) -> None:
    """Make a `recv` or a `send` raise one of `TIMED_OUT` if it has moved no byte after a fraction of a second."""
    if sys.platform == "win32":
        connection.settimeout(seconds)  # Windows' own timeouts leave a socket unusable
    else:
        connection.setblocking(True)
        for timeout in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:  # `settimeout` would add a system call to each call
            connection.setsockopt(socket.SOL_SOCKET, timeout, struct.pack("ll", 0, int(seconds * 1e6)))


def hung_up(connections: list[socket.socket]) -> set[socket.socket]:
    """Return those whose other end has been closed, even if what it sent last has not been read yet."""
    if sys.platform == "win32":
        requests = (win32.PollRequest * len(connections))(*[win32.PollRequest(each.fileno()) for each in connections])
        win32.WSAPoll(requests, len(requests), 0)
        pairs = zip(connections, requests, strict=True)
        return {each for each, request in pairs if request.returned_events & win32.POLLERR_AND_POLLHUP}
    if not hasattr(select, "POLLRDHUP"):
        return {each for each in connections if not _is_established(each)}
    poller = select.poll()
    for each in connections:
        poller.register(each, select.POLLRDHUP)
    closed = dict(poller.poll(0))
    return {each for each in connections if each.fileno() in closed}


def _is_established(connection: socket.socket) -> bool:
    """macOS's `poll` does not report a hang-up, so ask for the state of the TCP connection."""
    with suppress(OSError):
        return connection.getsockopt(socket.IPPROTO_TCP, TCP_CONNECTION_INFO, 256)[0] == TCPS_ESTABLISHED
    return False


def descriptors_above(connection: socket.socket) -> int:
    """Unix gives out the lowest free descriptor, so for a new socket this says how many more can be opened."""
    if sys.platform != "win32":
        limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if limit != resource.RLIM_INFINITY:
            return limit - connection.fileno() - 1
    return sys.maxsize


def is_own_user(connection: socket.socket) -> bool:
    """Whether the system confirms that the other end of a loopback connection belongs to the user of this process.

    Only Linux does, through the interface that `ss` uses, which `man 7 sock_diag` describes. The same fact is in
    /proc/net/tcp, but reading that file takes longer with every socket on the machine.
    """
    if sys.platform == "linux" and hasattr(socket, "AF_NETLINK"):
        with suppress(OSError), socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(_request_for_other_end(connection))
            reply = kernel.recv(4096)
            _, kind, _ = _HEADER.unpack_from(reply)
            # A socket that its program has closed lingers in another state, and may then be reported as root's.
            wanted = TCP_ESTABLISHED, os.geteuid()
            return bool(kind == SOCK_DIAG_BY_FAMILY and _REPLY.unpack_from(reply, _HEADER.size) == wanted)
    return False


def _request_for_other_end(connection: socket.socket) -> bytes:
    """A socket is identified by its own address and its peer's, so the client's has our two addresses swapped."""
    client_host, client_port, *_ = connection.getpeername()
    server_host, server_port, *_ = connection.getsockname()
    hosts = [socket.inet_pton(connection.family, host) for host in (client_host, server_host)]
    body = _REQUEST.pack(connection.family, socket.IPPROTO_TCP, client_port, server_port, *hosts, NO_COOKIE)
    return _HEADER.pack(_HEADER.size + len(body), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST) + body
