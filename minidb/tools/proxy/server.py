"""The proxy's port, and who gets in through it.

If the primary asks for a password, the login passes between it and the client unchanged. If it asks for none, then it
is trusting the proxy and knows nothing of the client. So the proxy checks the client itself, as `minidb serve` does.
"""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import lru_cache, partial

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.framing import LIMITS, message
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.startup import CancelRequest, greet
from minidb.tools.proxy.link import ERROR, READY, Address, Link, wants_password
from minidb.tools.proxy.pieces import Cutter
from minidb.tools.proxy.relay import Relay
from minidb.tools.proxy.replicas import Replicas
from minidb.tools.routing import pins, route
from minidb.tools.server.limits import LimitedListener
from minidb.tools.server.scram import ScramAuthenticator

HOST = "127.0.0.1"
REMEMBERED_ROUTES = 256


class Proxy(LimitedListener):
    """Listens from the moment that it is made."""

    def __init__(
        self,
        port: int,
        primary: Address,
        replicas: Sequence[Address] = (),
        max_connections: int = 100,
        writing_functions: Collection[str] = (),
        primary_patterns: Collection[str] = (),
        password: str | None = None,
    ) -> None:
        super().__init__(max_connections)
        self._authenticator = ScramAuthenticator(password)
        self.password = self._authenticator.password

        @lru_cache(REMEMBERED_ROUTES)  # so that a prepared statement is parsed once
        def is_read(sql: str) -> bool:
            return (
                route(sql, writing_functions=writing_functions, primary_patterns=primary_patterns).target == "replica"
            )

        self._is_read = is_read if replicas else lambda sql: False
        self._pins = lru_cache(REMEMBERED_ROUTES)(partial(pins, writing_functions=writing_functions))
        self._primary, self._replicas = primary, Replicas(replicas)
        self._relays: dict[bytes, Relay] = {}  # by the primary's key, which is the one that the client was given
        self.port = self.listen(HOST, port, self._converse)
        if any(host in (HOST, "localhost") and number == self.port for host, number in (primary, *replicas)):
            self.close()
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"port {self.port} is the proxy's own, and not a server's")

    def _converse(self, peer: ClientSocket) -> None:
        channel = Channel(peer)
        try:
            self._relay(channel)
        except Exception as error:
            channel.send_fatal(error)

    def _relay(self, channel: Channel) -> None:
        peer = channel.peer
        channel.decoder = requests = Cutter({}, row_kinds=b"d")
        opening = greet(channel)
        if isinstance(opening, CancelRequest):
            if relay := self._relays.get(opening.key):
                relay.cancel()
            return
        with closing(Link(self._primary, peer, opening)) as primary:
            if not (ready := self._log_in(channel, primary, opening.user)):
                return
            self.admit(peer)
            peer.write(ready)
            requests.limits = LIMITS
            relay = Relay(peer, opening, primary, self._replicas, self._is_read, self._pins)
            self._relays[primary.key] = relay
            try:
                relay.serve(requests)
            finally:
                self._relays.pop(primary.key, None)

    def _log_in(self, client: Channel, primary: Link, user: str) -> bytes | None:
        """Relay the login. Return the primary's first ReadyForQuery, or None if it refuses the client."""
        piece = primary.answer()
        if not wants_password(piece):
            self._authenticator.authenticate(client, user)
        while piece.kind != READY:
            client.peer.write(piece.data)
            if piece.kind == ERROR:
                return None
            if wants_password(piece):
                client.peer.flush()
                primary.write(message(*client.receive()))
            piece = primary.answer()
        return piece.data
