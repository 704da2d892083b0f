"""One client's connection: read a message, answer it, and go on until the client leaves.

In the simple protocol a query is one message, and its answer ends with ReadyForQuery:

    > Query            SELECT name FROM student
    < RowDescription   name text
    < DataRow          Ada
    < CommandComplete  SELECT 1
    < ReadyForQuery    idle

In the extended protocol a statement takes several messages, and the server says ReadyForQuery when it gets a Sync.
Whatever has run since the last ReadyForQuery is one transaction, unless BEGIN has opened a longer one.

A client need not wait for one answer before it sends the next message. So after an error the server skips to the next
Sync, because the messages in between counted on a success.
"""

from collections.abc import Callable
from typing import Any

from minidb.kernel.errors import Notice, as_sql_error
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import LIMITS, FatalError, Format
from minidb.kernel.protocol.requests import Bind, Close, Describe, Execute, Flush, Parse, Query, Sync, decode
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.extended import ExtendedProtocol
from minidb.kernel.server.startup import Login
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.kernel.settings import REPORTED, Settings, spelled

TERMINATE, SYNC = b"X", b"S"
ANSWERED_WITH_READY = (b"Q", b"F", SYNC)


class Connection(Client):
    transcodes = True

    def __init__(self, channel: Channel, database: Database, login: Login) -> None:
        self.channel = channel
        self._peer = channel.peer
        name = database.name_for_login(login.database, login.user)
        self.session = Session(database, self, login.user, login.settings, name)
        self._extended = extended = ExtendedProtocol(channel, self.session)
        self._reported: Settings | None = None
        self._handlers: dict[type, Callable[[Any], None]] = {
            Query: self._simple_query,
            Parse: extended.parse,
            Bind: extended.bind,
            Describe: extended.describe,
            Execute: extended.execute,
            Close: extended.close,
            Flush: lambda _: self._flush(),
            Sync: lambda _: self.session.block.commit_implicit(),
        }

    def serve(self, cancel_key: bytes) -> None:
        """Tell the client that it is logged in, and then answer its messages until it leaves."""
        channel = self.channel
        channel.decoder.limits = LIMITS
        channel.send(responses.AUTHENTICATION_OK)
        channel.send(responses.backend_key_data(cancel_key))
        self._ready()
        skipping = False
        while (frame := channel.receive()).kind != TERMINATE:
            if skipping and frame.kind != SYNC:
                continue
            self._peer.deadline = None
            try:
                request = decode(frame, channel.encoding)
                handler = self._handlers.get(type(request))
                if handler:  # there is none for COPY's messages, which here are the rest of a COPY that has failed
                    handler(request)
            except FatalError:
                raise
            except Exception as error:
                self._peer.check()  # the statement may have been stopped because the connection is ending
                self._fail(error)
                skipping = True
            if frame.kind in ANSWERED_WITH_READY:
                skipping = False
                self._ready()

    def close(self) -> None:
        self.session.close()

    def _simple_query(self, request: Query) -> None:
        """`Session.run` does all the work, the commit included. This sends each result that it yields."""
        channel = self.channel
        self._extended.forget_unnamed()
        completion = responses.EMPTY_QUERY
        for result in self.session.run(request.sql):
            if result.fields is not None:
                shape = channel.shape(result.fields, (Format.TEXT,) * len(result.fields))
                channel.send(shape.description)
                channel.send_rows(result, shape)
            completion = responses.command_complete(result.tag)
            if not result.is_last:  # the last statement's completion waits for the commit, which can fail
                channel.send(completion)
                self._peer.drain(in_statement=True)
                self._peer.check()
        channel.send(completion)

    def _fail(self, error: Exception) -> None:
        self.session.fail()
        self.channel.send(responses.error_response(as_sql_error(error), encoding=self.channel.encoding))
        self._flush()  # the client may be waiting on a Flush, which is about to be skipped

    def _ready(self) -> None:
        """End the answer with ReadyForQuery, and send all of it."""
        if self.session.state.settings is not self._reported:
            self._report_settings()
        self.channel.send(responses.ready_for_query(self.session.block.status))
        self._flush()

    def _report_settings(self) -> None:
        """Drivers need some settings in order to read values, so they are told at the start and after each change."""
        old, new = self._reported, self.session.settings
        for name in sorted(REPORTED):
            if old is None or old.show(name) != new.show(name):
                self.channel.send(responses.parameter_status(spelled(name), new.show(name), self.channel.encoding))
        self._reported = new

    def _flush(self) -> None:
        self._peer.limit_idleness()
        self._peer.flush()

    # What the session asks of its client

    def notify(self, notice: Notice) -> None:
        self.channel.send(responses.notice_response(notice, self.channel.encoding))

    def deallocate(self, name: str | None) -> None:
        self._extended.deallocate(name)

    def settings_changed(self, settings: Settings) -> None:
        self.channel.follow(settings)
