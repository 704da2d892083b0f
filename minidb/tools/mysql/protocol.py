"""A connection in MySQL's protocol, from its first byte to its last.

The server speaks first, and sends a random challenge. The client proves that it knows the password by mixing the two,
so the password itself never crosses the network.
"""

import hmac
import itertools
import secrets
from contextlib import closing
from hashlib import sha1

from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.parser.lexer import check_characters
from minidb.kernel.server.access import require_same_user
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.session.database import DEFAULT_DATABASE
from minidb.tools.mysql.channel import Channel
from minidb.tools.mysql.charsets import character_set, decoded, name_with_id
from minidb.tools.mysql.connection import Connection
from minidb.tools.mysql.dialect import MYSQL
from minidb.tools.mysql.dialect.lexer import folded
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.tools.mysql.requests import Capability, Login, decode_login
from minidb.tools.mysql.responses import PLUGIN, AuthSwitch, Error, Greeting
from minidb.tools.mysql.session import MysqlSession
from minidb.tools.mysql.variables import SERVER_VERSION
from minidb.tools.server.server import Server

CHALLENGE_BYTES = 20


def open_port(server: Server, port: int) -> int:
    """Serve MySQL's clients too, under the server's own password and limits. Return the port's number."""
    return server.listen(server.address, port, MysqlProtocol(server).converse)


class MysqlProtocol:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._database = server.database
        self._password = server.password
        self._numbers = itertools.count(1)
        self._peers: dict[int, ClientSocket] = {}  # by the number that KILL takes
        assert MYSQL.machine  # building the parser's tables takes seconds the first time, and no client should wait

    def converse(self, peer: ClientSocket) -> None:
        new_trace = self._server.new_trace
        channel, number = Channel(peer, new_trace() if new_trace else None), next(self._numbers)
        self._peers[number] = peer
        try:
            self._serve(channel, number)
        except Exception as error:
            channel.send(Error.of(as_sql_error(error)))
        finally:
            del self._peers[number]

    def _serve(self, channel: Channel, number: int) -> None:
        login = self._log_in(channel, number)
        encoding = character_set(client_set := name_with_id(login.collation), of_client=True)
        check_characters(user := decoded(login.user, encoding))
        name = folded(decoded(login.database, encoding)) or DEFAULT_DATABASE
        found_rows = Capability.FOUND_ROWS in login.capabilities
        with closing(MysqlSession(self._database, user, name, client_set, number, self._kill, found_rows)) as session:
            self._server.admit(channel.peer, session.engine)
            Connection(channel, session, Capability.MULTI_STATEMENTS in login.capabilities).serve()

    def _log_in(self, channel: Channel, number: int) -> Login:
        challenge = bytes(secrets.choice(range(33, 127)) for _ in range(CHALLENGE_BYTES))  # clients take it for text
        channel.send(Greeting(f"5.5.5-{SERVER_VERSION}", number, sum(Capability), challenge))  # MariaDB's own prefix
        channel.trace_received(login := decode_login(channel.receive()))
        if self._password is None:  # there is nothing to prove, so the client need not have our plugin
            require_same_user(channel.peer.socket)
            return login
        proof = login.proof
        if login.plugin not in (PLUGIN, b""):
            channel.send(AuthSwitch(challenge))
            proof = channel.receive()
        if not hmac.compare_digest(proof, _proof(self._password, challenge)):
            raise SqlError(SqlState.INVALID_PASSWORD, f"Access denied for user '{login.user.decode(errors='replace')}'")
        return login

    def _kill(self, number: int, only_query: bool) -> None:
        if not (peer := self._peers.get(number)) or not peer.session:
            raise MysqlError(Number.UNKNOWN_CONNECTION, f"there is no connection {number}")
        if only_query:
            peer.session.cancel()
        else:
            peer.end(MysqlError(Number.KILLED, "the connection was killed"))


def _proof(password: str, challenge: bytes) -> bytes:
    """What mysql_native_password sends."""
    once = sha1(password.encode(errors="surrogateescape")).digest()
    mask = sha1(challenge + sha1(once).digest()).digest()
    return bytes(a ^ b for a, b in zip(once, mask, strict=True))
