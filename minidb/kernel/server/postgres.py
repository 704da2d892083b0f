"""A connection in PostgreSQL's protocol, from its first byte to its last."""

import os
from collections.abc import Callable
from contextlib import closing

from minidb.kernel.errors import SqlError
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.requests import CancelRequest
from minidb.kernel.server.access import require_same_user
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.connection import Connection
from minidb.kernel.server.peer import Peer
from minidb.kernel.server.scram import Verifier, authenticate
from minidb.kernel.server.startup import greet
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session


class PostgresProtocol:
    def __init__(self, database: Database, password: str | None, admit: Callable[[Peer, Session], None]) -> None:
        self._database = database
        self._verifier = None if password is None else Verifier.of(password)
        self._admit = admit
        self._sessions: dict[bytes, Session] = {}  # by the key that cancels their statements

    def converse(self, peer: Peer) -> None:
        channel = Channel(peer)
        opening = greet(channel)
        if isinstance(opening, CancelRequest):
            if session := self._sessions.get(opening.key):
                session.cancel()
            return
        if self._verifier:
            authenticate(channel, self._verifier, opening.user)
        else:
            require_same_user(peer.socket)
        with closing(Connection(channel, self._database, opening)) as connection:
            self._admit(peer, connection.session)
            # Clients take the first half for a process id. The second is secret, so that only they can cancel.
            key = connection.session.state.number.to_bytes(4) + os.urandom(4)
            self._sessions[key] = connection.session
            try:
                connection.serve(key)
            finally:
                del self._sessions[key]

    def farewell(self, error: SqlError) -> bytes:
        return responses.error_response(error, "FATAL").encode()
