"""The proxy's port. The primary alone decides who gets in: the login passes between it and the client unchanged."""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import lru_cache

from minidb.errors import SqlError, SqlState
from minidb.extras.proxy.link import ERROR, READY, Address, Link, wants_password
from minidb.extras.proxy.pieces import Cutter
from minidb.extras.proxy.relay import Relay
from minidb.extras.proxy.replicas import Replicas
from minidb.frontends.server.channel import Channel
from minidb.frontends.server.listener import Listener
from minidb.frontends.server.peer import Peer
from minidb.frontends.server.startup import greet
from minidb.protocol import responses
from minidb.protocol.framing import LIMITS, LOGIN_LIMITS
from minidb.protocol.requests import CancelRequest
from minidb.sql.routing import route

HOST = "127.0.0.1"
REMEMBERED_ROUTES = 256


class Proxy(Listener):
    """Listens from the moment that it is made."""

    def __init__(
        self,
        port: int,
        primary: Address,
        replicas: Sequence[Address] = (),
        max_connections: int = 100,
        writing_functions: Collection[str] = (),
        primary_patterns: Collection[str] = (),
    ) -> None:
        super().__init__(max_connections)

        @lru_cache(REMEMBERED_ROUTES)  # so that a prepared statement is parsed once
        def is_read(sql: str) -> bool:
            return (
                route(sql, writing_functions=writing_functions, primary_patterns=primary_patterns).target == "replica"
            )

        self._is_read = is_read if replicas else lambda sql: False
        self._primary, self._replicas = primary, Replicas(replicas)
        self._relays: dict[bytes, Relay] = {}  # by the primary's key, which is the one that the client was given
        self.port = self.listen(HOST, port, self)
        if any(host in (HOST, "localhost") and number == self.port for host, number in (primary, *replicas)):
            self.close()
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"port {self.port} is the proxy's own, and not a server's")

    def converse(self, peer: Peer) -> None:
        channel = Channel(peer)
        channel.decoder = requests = Cutter(LOGIN_LIMITS, row_kinds=b"d")
        opening = greet(channel)
        if isinstance(opening, CancelRequest):
            if relay := self._relays.get(opening.key):
                relay.cancel()
            return
        with closing(Link(self._primary, peer, opening)) as primary:
            if not (ready := _relay_login(channel, primary)):
                return
            self.admit(peer)
            peer.write(ready)
            requests.limits = LIMITS
            self._relays[primary.key] = relay = Relay(peer, opening, primary, self._replicas, self._is_read)
            try:
                relay.serve(requests)
            finally:
                self._relays.pop(primary.key, None)

    def farewell(self, error: SqlError) -> bytes:
        return responses.error_response(error, "FATAL").encode()


def _relay_login(client: Channel, primary: Link) -> bytes | None:
    """The primary's first ReadyForQuery, or None if it refuses the client."""
    while (piece := primary.answer()).kind != READY:
        client.peer.write(piece.data)
        if piece.kind == ERROR:
            return None
        if wants_password(piece):
            client.peer.flush()
            primary.write(client.receive().encode())
    return piece.data
