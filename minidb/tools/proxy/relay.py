"""The loop that serves one client.

Messages flow to and from the primary as they come, and neither direction waits for the other. That is all that
pipelines, COPY and notifications need. Between transactions the loop first holds back the few messages of one request,
to see whether it is a read.

A replica's answer is held back too, up to a point. If the replica fails before then, the primary runs the read and the
client never knows. If it fails later the client gets an error, since running the read again could repeat rows.

A client must see its own writes. So at the first read after a write, the relay asks the primary where its log ends.
The primary then runs the client's reads until the replica has replayed that far.
"""

from collections.abc import Callable
from selectors import EVENT_READ, EVENT_WRITE

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.platform.sockets import Selector
from minidb.kernel.protocol import responses
from minidb.kernel.server.client_socket import TICK_SECONDS, ClientSocket
from minidb.kernel.server.startup import Login
from minidb.tools.proxy import positions
from minidb.tools.proxy.ledger import Ledger
from minidb.tools.proxy.link import NOTIFICATION, READY, STATUS, Link, LinkError
from minidb.tools.proxy.pieces import Cutter, Piece
from minidb.tools.proxy.replicas import Replica, Replicas
from minidb.tools.proxy.requests import (
    EXECUTE,
    PARSE,
    QUERY,
    SYNC_MESSAGE,
    TERMINATE,
    UNNAMED,
    Request,
    closing_message,
    is_unfinished,
    name_of,
    routable,
    text_of,
)


class Relay:
    def __init__(
        self,
        client: ClientSocket,
        login: Login,
        primary: Link,
        replicas: Replicas,
        is_read: Callable[[str], bool],
        pins: Callable[[str], bool],
    ) -> None:
        self._client, self._login, self._primary = client, login, primary
        self._replicas, self._is_read = replicas, is_read
        self._replica: Replica | None = None
        self._busy: Link = primary
        self._ledger = Ledger(login, pins)
        self._ledger.is_pinned |= not replicas  # then no text needs to be looked at
        self._may_have_written = False  # since the primary was last asked for its position
        self._needed_position = 0
        self._held: list[Piece] = []
        self._for_primary = bytearray()
        self._unnamed = b""  # the message that would bring the primary's unnamed statement up to date
        self._is_mid_message = self._has_left = False

    def cancel(self) -> None:
        """Any thread may call this."""
        self._busy.cancel()

    def serve(self, requests: Cutter) -> None:
        try:
            while True:
                for piece in iter(requests.next_piece, None):
                    self._take(piece)
                self._exchange(requests)
        except SqlError:
            if not (self._has_left or self._is_mid_message):  # where a farewell would pass for the rest of a row
                raise
        finally:
            self._drop_replica()

    def _exchange(self, requests: Cutter) -> None:
        """Move what bytes can be moved. The client is not read while the primary is behind, so nothing piles up."""
        for piece in iter(self._primary.arrived, None):
            self._ledger.note_answer(piece)
            self._tell(piece)
        self._client.flush()
        self._client.check()
        with Selector() as selector:
            selector.register(self._primary.socket, EVENT_READ | (EVENT_WRITE if self._for_primary else 0))
            if not self._for_primary:
                selector.register(self._client.socket, EVENT_READ)
            ready = selector.select(TICK_SECONDS)
        for key, events in ready:
            if key.fileobj is self._client.socket:
                requests.feed(self._client.receive())
            elif events & EVENT_READ:
                self._primary.cutter.feed(self._primary.receive())
            else:
                del self._for_primary[: self._primary.send_some(self._for_primary)]

    def _take(self, piece: Piece) -> None:
        self._held.append(piece)
        if self._primary.status.get(b"standard_conforming_strings") == b"off":
            self._ledger.is_pinned = True  # the servers do not end a string where our lexer does, so it may miss a call
        may_write = True
        if self._ledger.allows_replica:
            if is_unfinished(self._held):
                return
            request = routable(self._held, self._ledger.statements)
            if request and self._is_read(request.sql):
                if self._read_on_replica(request):
                    self._held.clear()
                    return
                may_write = False  # or each read would move the position on, and a busy replica would never reach it
            elif request and request.is_setting():
                self._ledger.expect_setting(text_of(request.source))
                may_write = False
        self._may_have_written |= may_write and any(held.kind in (QUERY, EXECUTE) for held in self._held)
        self._send_held_to_primary()

    def _send_held_to_primary(self) -> None:
        first = self._held[0]
        if self._unnamed and not (first.kind in (QUERY, PARSE, TERMINATE) and name_of(first) == UNNAMED):
            self._ask_primary(SYNC_MESSAGE)
        self._unnamed = b""
        for piece in self._held:
            self._ledger.note_request(piece)
            self._for_primary += piece.data
            self._has_left |= piece.kind == TERMINATE
        self._held.clear()

    def _ask_primary(self, request: bytes) -> list[Piece]:
        """A request of the proxy's own. Of the answer, the client gets only what may come at any time."""
        answer = self._primary.ask(bytes(self._for_primary) + self._unnamed + request)
        self._for_primary, self._unnamed = bytearray(), b""
        for piece in answer:
            if piece.kind in (NOTIFICATION, STATUS):
                self._tell(piece)
        return answer

    def _read_on_replica(self, request: Request) -> bool:
        """False if the client has been told nothing, and so the primary can still run it."""
        replica = self._replica = self._replica or self._replicas.connect(self._client, self._login)
        if not replica:
            return False
        self._busy = replica
        try:
            is_ready = self._has_own_writes(replica) and replica.catch_up(self._ledger, self._primary)
            is_ready = is_ready and replica.prepare(request, self._ledger, self._ask_primary)
            opening = replica.start(request) if is_ready else []
            self._may_have_written |= is_ready and not opening  # the replica may have refused it for a hidden write
        except LinkError:
            self._drop_replica()
            opening = []
        if opening:
            self._pass_on(opening, replica)
            self._note_unnamed(request)
        self._busy = self._primary
        return bool(opening)

    def _has_own_writes(self, replica: Replica) -> bool:
        """Whether `replica` has all that this client has written."""
        if self._may_have_written:
            position = positions.end_of_log(self._ask_primary)
            if position is None:
                self._ledger.is_pinned = True
                return False
            self._needed_position, self._may_have_written = position, False
        return replica.has_replayed(self._needed_position)

    def _pass_on(self, opening: list[Piece], replica: Replica) -> None:
        for piece in opening:
            self._tell(piece)
        try:
            while piece.kind != READY:
                self._client.drain()
                self._tell(piece := replica.next_for_client())
        except LinkError as error:
            if self._is_mid_message:
                raise
            self._drop_replica()
            hint = "The rows so far are not the whole answer. Run the statement again."
            failure = responses.error_response(SqlError(SqlState.CONNECTION_FAILURE, error.message, hint=hint))
            self._client.write(failure + responses.ready_for_query("I"))

    def _note_unnamed(self, request: Request) -> None:
        """A Parse replaces the unnamed statement and a Query drops it, and the primary has seen neither."""
        if request.source.kind == QUERY:
            self._ledger.statements.pop(UNNAMED, None)
            self._unnamed = closing_message(UNNAMED)
        elif not request.is_prepared:
            self._ledger.statements[UNNAMED] = request.source
            self._unnamed = request.source.data

    def _tell(self, piece: Piece) -> None:
        self._client.write(piece.data)
        self._is_mid_message = piece.missing > 0

    def _drop_replica(self) -> None:
        if self._replica:
            self._replica.close()
        self._replica = None
