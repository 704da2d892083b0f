"""A connection to a server, made for one client. To the server, the proxy is that client."""

import socket
from contextlib import suppress
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import TIMED_OUT
from minidb.kernel.protocol.framing import INT32, UINT16, message
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.startup import CANCEL_REQUEST, Login
from minidb.tools.proxy.pieces import HEADER_BYTES, Cutter, Piece
from minidb.tools.server.limits import keep_alive

CONNECT_SECONDS = 2
ANSWER_LIMITS = {bytes([kind]): 2**31 - 1 for kind in b"123ACDEGHIKNRSTVWZcdnstv"}
AUTHENTICATION, COMPLETE, ERROR, KEY, NOTIFICATION, READY, STATUS = b"R", b"C", b"E", b"K", b"A", b"Z", b"S"


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class LinkError(SqlError):
    """It is the server that failed, and not the client."""

    def __init__(self, address: Address, cause: str) -> None:
        super().__init__(SqlState.CONNECTION_FAILURE, f"the server at {address} {cause}")


class Link(ClientSocket):
    """Every wait on it is cut short when the client's connection has to end."""

    def __init__(self, address: Address, client: ClientSocket, login: Login) -> None:
        try:
            super().__init__(socket.create_connection(address, CONNECT_SECONDS))
        except (OSError, UnicodeError) as error:
            raise LinkError(address, f"cannot be reached: {error}") from None
        keep_alive(self.socket)
        self.address, self._client = address, client
        self.cutter = Cutter(ANSWER_LIMITS, row_kinds=b"Dd")
        self.key = b""
        self.status: dict[bytes, bytes] = {}
        """The settings that the server reports."""
        parameters = {**login.settings, "user": login.user, "database": login.database}
        fields = "".join(f"{name}\0{value}\0" for name, value in parameters.items())
        self.write(message(b"", INT32.pack(3 << 16) + fields.encode() + b"\0"))

    def close(self) -> None:
        self.socket.close()

    def end(self, reason: SqlError) -> None:
        super().end(reason if isinstance(reason, LinkError) else LinkError(self.address, "was lost"))

    def check(self, in_statement: bool = False) -> None:
        self._client.check()
        super().check()

    def send_some(self, data: bytearray) -> int:
        """Send what there is room for, and say how many bytes are dealt with."""
        try:
            return self.socket.send(data, getattr(socket, "MSG_DONTWAIT", 0))  # on Windows this may wait for a tick
        except TIMED_OUT:
            return 0
        except OSError:  # the server has hung up, and what it said last is still to be read
            return len(data)

    def arrived(self) -> Piece | None:
        """The next piece of the answer, if it needs no waiting."""
        try:
            piece = self.cutter.next_piece()
        except SqlError:
            raise LinkError(self.address, "does not speak PostgreSQL's protocol") from None
        if piece and piece.kind == STATUS:
            name, value = piece.strings(2)
            self.status[name] = value
        elif piece and piece.kind == KEY:
            self.key = piece.data[HEADER_BYTES:]
        return piece

    def answer(self) -> Piece:
        self.flush()
        while not (piece := self.arrived()):
            self.cutter.feed(self.receive())
        return piece

    def ask(self, request: bytes) -> list[Piece]:
        """The whole answer to a request of the proxy's own."""
        self.write(request)
        pieces = [self.answer()]
        while pieces[-1].kind != READY:
            pieces.append(self.answer())
        return pieces

    def cancel(self) -> None:
        """The server hangs up once it has acted. Waiting for that keeps the cancel from hitting a later statement."""
        with suppress(OSError), socket.create_connection(self.address, CONNECT_SECONDS) as connection:
            connection.sendall(message(b"", b"".join(map(UINT16.pack, CANCEL_REQUEST)) + self.key))
            connection.recv(1)


def wants_password(piece: Piece) -> bool:
    """Two authentication messages need no answer: the one that lets the client in, and the last of SCRAM."""
    return piece.kind == AUTHENTICATION and INT32.unpack_from(piece.data, HEADER_BYTES)[0] not in (0, 12)
