"""One client's connection: read a message, answer it, and go on until the client leaves.

The server says ReadyForQuery after each simple Query, and after each Sync of the extended protocol. Whatever ran
since the last one is a single transaction, unless BEGIN opened a longer one. A client need not wait for one answer
before it sends the next message. So after an error the server skips to the next Sync, since the messages in
between counted on a success.
"""

from minidb.kernel.errors import as_sql_error
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import LIMITS, FatalError
from minidb.kernel.protocol.requests import (
    Bind,
    Close,
    Describe,
    Execute,
    Flush,
    Format,
    Parse,
    Query,
    Request,
    Sync,
    decode,
)
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.client import RemoteClient
from minidb.kernel.server.extended import ExtendedProtocol
from minidb.kernel.server.sender import send_rows
from minidb.kernel.server.startup import Login
from minidb.kernel.session.database import Database
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.session import Session
from minidb.kernel.settings import Settings

TERMINATE, SYNC = b"X", b"S"
ANSWERED_WITH_READY = (b"Q", b"F", SYNC)

REPORTED_SETTINGS = (
    "application_name",
    "client_encoding",
    "DateStyle",
    "integer_datetimes",
    "IntervalStyle",
    "server_encoding",
    "server_version",
    "standard_conforming_strings",
    "TimeZone",
)
"""Drivers need these to read values, so they are told at the start and after every change."""


class Connection:
    def __init__(self, channel: Channel, database: Database, login: Login) -> None:
        self._channel = channel
        self._peer = channel.peer
        client = RemoteClient(channel, lambda name: self._extended.deallocate(name))
        name = database.name_for_login(login.database, login.user)
        self.session = Session(database, client, login.user, login.settings, name)
        self._extended: ExtendedProtocol = ExtendedProtocol(channel, self.session)
        self._reported: Settings | None = None

    def close(self) -> None:
        self.session.close()

    def serve(self, cancel_key: bytes) -> None:
        self._channel.decoder.limits = LIMITS
        self._channel.send(responses.AUTHENTICATION_OK)
        self._channel.send(responses.backend_key_data(cancel_key))
        self._ready()
        skipping = False
        while (frame := self._channel.receive()).kind != TERMINATE:
            if skipping and frame.kind != SYNC:
                continue
            self._peer.clear_deadline()
            try:
                self._handle(decode(frame, self._channel.encoding))
            except FatalError:
                raise
            except Exception as error:
                self._peer.check()  # the statement may have been stopped because the connection is ending
                self._fail(error)
                skipping = True
            if frame.kind in ANSWERED_WITH_READY:
                skipping = False
                self._ready()

    def _handle(self, request: Request) -> None:
        """COPY's messages need no work, since here they are the rest of a COPY that failed."""
        match request:
            case Query(sql):
                self._simple_query(sql)
            case Bind():
                self._extended.bind(request)
            case Describe():
                self._extended.describe(request)
            case Execute():
                self._extended.execute(request)
            case Parse():
                self._extended.parse(request)
            case Close():
                self._extended.close(request)
            case Flush():
                self._flush()
            case Sync():
                self.session.commit_implicit()

    def _simple_query(self, sql: str) -> None:
        self._extended.forget_unnamed()
        completion = responses.EMPTY_QUERY
        for result in self.session.run(sql):
            formats = (Format.TEXT,) * len(result.fields or ())
            if result.fields is not None:
                self._channel.send(responses.row_description(result.fields, formats, self._channel.encoding))
            completion = send_rows(Portal(None, formats=formats, result=result), self._channel, self.session.settings)
            if not result.is_last:  # the last one waits for the commit, which can fail
                self._channel.send(completion)
                self._peer.check()
        self._channel.send(completion)

    def _fail(self, error: Exception) -> None:
        self.session.fail()
        self._channel.send(responses.error_response(as_sql_error(error), encoding=self._channel.encoding))
        self._flush()  # the client may be waiting on a Flush, which is about to be skipped

    def _ready(self) -> None:
        settings, reported = self.session.settings, self._reported
        if settings is not reported:
            for name in REPORTED_SETTINGS:
                if reported is None or reported.show(name) != settings.show(name):
                    self._channel.send(responses.parameter_status(name, settings.show(name), self._channel.encoding))
            self._reported = settings
        self._channel.send(responses.ready_for_query(self.session.status))
        self._flush()

    def _flush(self) -> None:
        self._peer.limit_idleness()
        self._peer.flush()
