"""Finding a replica that is up, and making its session like the one on the primary.

The proxy knows no passwords: those that it relays to the primary cannot be used twice. So it uses a replica only if
that lets the same user into the same database without one.
"""

import itertools
import logging
import re
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from minidb.kernel.errors import SqlState
from minidb.kernel.protocol.framing import message
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.server.startup import Login
from minidb.tools.proxy import positions
from minidb.tools.proxy.ledger import Ledger
from minidb.tools.proxy.link import CONNECT_SECONDS, ERROR, READY, STATUS, Address, Link, LinkError, wants_password
from minidb.tools.proxy.pieces import HEADER_BYTES, LONG, REST, Piece
from minidb.tools.proxy.requests import DESCRIBE, QUERY, SYNC_MESSAGE, UNNAMED, Request, closing_message, name_of

RETRY_SECONDS = 2
PARAMETERS, COLUMNS = b"t", b"T"
SHARED_STATUS = (b"client_encoding", b"DateStyle", b"IntervalStyle", b"TimeZone", b"session_authorization")
"""Where the primary reports other values for these than a replica does, the two would give different answers."""

log = logging.getLogger("minidb.proxy")


class Replica(Link):
    def __init__(self, address: Address, client: ClientSocket, login: Login) -> None:
        super().__init__(address, client, login)
        self._settings_run = self._replayed = 0
        self._statements: dict[bytes, Piece] = {}

    def log_in(self) -> None:
        self.set_deadline(CONNECT_SECONDS, LinkError(self.address, "does not answer"))
        while (piece := self.answer()).kind != READY:
            if piece.kind == ERROR:
                raise LinkError(self.address, f"refused the login: {piece.report(b'M').decode(errors='replace')!r}")
            if wants_password(piece):
                raise LinkError(self.address, "wants a password")
        self.deadline = None

    def has_replayed(self, position: int) -> bool:
        """A replica never goes back in the log, so it is asked only while its last answer is too low."""
        if self._replayed < position:
            self._replayed = positions.replayed(self.ask)
        return self._replayed >= position

    def catch_up(self, ledger: Ledger, primary: Link) -> bool:
        """Run the settings that it has missed, and say whether it is now like the primary."""
        for sql in ledger.settings[self._settings_run :]:
            if any(piece.kind == ERROR for piece in self.ask(message(QUERY, sql + b"\0"))):
                return False
            self._settings_run += 1
        return all(self.status.get(name) == primary.status.get(name) for name in SHARED_STATUS)

    def prepare(self, request: Request, ledger: Ledger, ask_primary: Callable[[bytes], list[Piece]]) -> bool:
        """Give it the statement that `request` uses, and drop those that the client is done with.

        The client goes by the types that the primary described. Around an ALTER TABLE, the replica's may be others.
        """
        name = name_of(request.source)
        if not request.is_prepared or self._statements.get(name) is request.source:
            return True
        stale = [each for each, parse in self._statements.items() if ledger.statements.get(each) is not parse]
        for each in stale:
            del self._statements[each]
        describing = message(DESCRIBE, b"S" + name + b"\0") + SYNC_MESSAGE
        types = _described(self.ask(b"".join([*map(closing_message, stale), request.source.data, describing])))
        if not types or types != _described(ask_primary(describing)):
            self.ask(closing_message(name) + SYNC_MESSAGE)
            return False
        if name != UNNAMED:  # which any other request may replace
            self._statements[name] = request.source
        return True

    def start(self, request: Request) -> list[Piece]:
        """The answer, or its first `LONG` bytes. Nothing if it is an error, which the primary might not have.

        The read may use a view that writes, or name a table that the replica lacks.
        """
        self.write(request.data)
        pieces: list[Piece] = []
        size = 0
        while size < LONG and not (pieces and pieces[-1].kind == READY):
            pieces.append(piece := self.next_for_client())
            size += len(piece.data)
            if piece.kind == ERROR and piece.report(b"C") != SqlState.QUERY_CANCELED.encode():
                self.ask(b"")
                return []
        return pieces

    def next_for_client(self) -> Piece:
        """The client's session is the primary's, so it is not told of the settings or the end of this one."""
        while (piece := self.answer()).kind == STATUS:
            pass
        if piece.kind == ERROR and piece.report(b"V") in (b"FATAL", b"PANIC"):
            raise LinkError(self.address, f"was lost: {piece.report(b'M').decode(errors='replace')}")
        return piece


def _described(answer: list[Piece]) -> list[bytes]:
    """The types of the parameters, and each column's name and type. Nothing after an error.

    Which table a column is from is left out, since each server may number its tables in its own way.
    """
    messages = {piece.kind: piece.data for piece in answer}
    if ERROR in messages or REST in messages:
        return []
    columns = re.findall(rb"(?s)([^\0]*\0).{6}(.{4}).{8}", messages.get(COLUMNS, b"")[HEADER_BYTES + 2 :])
    return [messages[PARAMETERS], *map(b"".join, columns)]


class Replicas:
    """Shared by all clients, who take turns. A replica that fails a login is left alone for a while."""

    def __init__(self, addresses: Sequence[Address]) -> None:
        self._addresses = list(addresses)
        self._turns = itertools.count()
        self._retry_at: dict[tuple[Address, str, str], float] = {}  # one user's refusal must not keep others out

    def __len__(self) -> int:
        return len(self._addresses)

    def connect(self, client: ClientSocket, login: Login) -> Replica | None:
        first = next(self._turns) % max(len(self._addresses), 1)
        for address in self._addresses[first:] + self._addresses[:first]:
            attempt = address, login.user, login.database
            if time.monotonic() < self._retry_at.get(attempt, 0):
                continue
            try:
                with ExitStack() as on_failure:
                    replica = Replica(address, client, login)
                    on_failure.callback(replica.close)
                    replica.log_in()
                    on_failure.pop_all()
            except LinkError as error:
                if attempt not in self._retry_at:
                    log.warning("no reads of user %r go to a replica while %s", login.user, error)
                self._retry_at[attempt] = time.monotonic() + RETRY_SECONDS
                continue
            if self._retry_at.pop(attempt, None):
                log.warning("reads of user %r go to %s again", login.user, address)
            return replica
        return None
