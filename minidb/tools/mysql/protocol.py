"""A connection in MySQL's protocol, from its first byte to its last.

The server speaks first, and sends a random challenge. The client proves that it knows the password by mixing the two,
so the password itself never crosses the network.
"""

import hmac
import itertools
import secrets
from contextlib import closing
from functools import partial
from hashlib import sha1

from minidb.features.roles.passwords import hash_for_mysql
from minidb.features.roles.role import role_for_login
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
        challenge = bytes(secrets.choice(range(33, 127)) for _ in range(CHALLENGE_BYTES))  # clients take it for text
        channel.send(Greeting(f"5.5.5-{SERVER_VERSION}", number, sum(Capability), challenge))  # MariaDB's own prefix
        channel.trace_received(login := decode_login(channel.receive()))
        encoding = character_set(client_set := name_with_id(login.collation), of_client=True)
        check_characters(user := decoded(login.user, encoding))
        name = folded(decoded(login.database, encoding)) or DEFAULT_DATABASE
        login_oid = self._authenticate(channel, login, challenge, user, name)
        found_rows, kill = Capability.FOUND_ROWS in login.capabilities, partial(self._kill, channel.peer)
        session = MysqlSession(self._database, user, name, client_set, number, kill, found_rows, login_oid)
        with closing(session):
            self._server.admit(channel.peer, session.engine)
            Connection(channel, session, Capability.MULTI_STATEMENTS in login.capabilities).serve()

    def _authenticate(self, channel: Channel, login: Login, challenge: bytes, user: str, database_name: str) -> int:
        """Return the oid of the role whose password the client has proved, or zero for the administrator."""
        role = role_for_login(user, self._database, database_name)
        if role and role.password:
            stored = role.password.mysql_hash
        elif self._password is not None:
            stored = hash_for_mysql(sha1(self._password.encode(errors="surrogateescape")).digest())
        else:  # there is nothing to prove, so the client need not have our plugin
            require_same_user(channel.peer.socket)
            return 0
        proof = login.proof
        if login.plugin not in (PLUGIN, b""):
            channel.send(AuthSwitch(challenge))
            proof = channel.receive()
        if not (stored and _proves(proof, stored, challenge)):
            raise SqlError(SqlState.INVALID_PASSWORD, f"Access denied for user '{user}'")
        return role.oid if role else 0

    def _kill(self, asker: ClientSocket, number: int, only_query: bool) -> None:
        if not (peer := self._peers.get(number)) or not peer.session:
            raise MysqlError(Number.UNKNOWN_CONNECTION, f"there is no connection {number}")
        if asker.session and asker.session.settings.role_oid not in (0, peer.session.settings.session_role_oid):
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f"you are not the owner of connection {number}")
        if only_query:
            peer.session.cancel()
        else:
            peer.end(MysqlError(Number.KILLED, "the connection was killed"))


def _proves(proof: bytes, stored: str, challenge: bytes) -> bool:
    """mysql_native_password sends the password's hash under a mask. The server keeps only the hash of that hash."""
    mask = sha1(challenge + bytes.fromhex(stored.removeprefix("*"))).digest()
    hashed_once = bytes(a ^ b for a, b in zip(proof, mask, strict=False))
    return len(proof) == len(mask) and hmac.compare_digest(hash_for_mysql(hashed_once), stored)
