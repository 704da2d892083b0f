"""One client's connection: read a message, answer it, and go on until the client leaves.

In the *simple protocol* a query is one message, and its answer ends with ReadyForQuery:

    > Query    SELECT name FROM student                             < RowDescription, DataRow, CommandComplete
                                                                    < ReadyForQuery

The *extended protocol* takes a statement through its steps one message at a time:

    > Parse    "find" is SELECT name FROM student WHERE id = $1     < ParseComplete
    > Bind     "find" with 3                                        < BindComplete
    > Execute                                                       < DataRow, CommandComplete
    > Sync                                                          < ReadyForQuery

Parse makes a *prepared statement* from SQL. Bind fills in its parameters, which makes a *portal*. Execute runs a
portal, perhaps for only some of its rows. A prepared statement lasts until it is closed, and a portal until its
transaction ends. The statement and the portal whose names are empty are each replaced by the next one.

Whatever has run since the last ReadyForQuery is one transaction, unless BEGIN has opened a longer one. A client need
not wait for one answer before it sends the next message. So after an error the server skips to the next Sync, because
the messages in between counted on a success.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache

from minidb.kernel.errors import Notice, Span, SqlError, SqlState, as_sql_error
from minidb.kernel.executor.result import Result, command_tag
from minidb.kernel.parser import ast
from minidb.kernel.protocol import requests, responses
from minidb.kernel.protocol.framing import LIMITS, FatalError, Format, violation
from minidb.kernel.protocol.requests import SYNC, TERMINATE
from minidb.kernel.protocol.writers import decode_parameter
from minidb.kernel.server.access import Authenticator
from minidb.kernel.server.channel import Channel
from minidb.kernel.server.listener import Listener
from minidb.kernel.server.startup import CancelRequest, Login, greet
from minidb.kernel.session.database import Database
from minidb.kernel.session.portals import Portal, check_room
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Client
from minidb.kernel.settings import REPORTED, Settings, spelled
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.names import type_with_oid

MOST_STATEMENTS = 10_000
ANSWERED_WITH_READY = (requests.QUERY, requests.FUNCTION_CALL, SYNC)
NO_MESSAGE = b"", b""
NO_STATEMENT = ast.SessionCommand(span=Span(0, 0))
"""This stands for a text that holds no statement, which a client may prepare like any other."""

Formats = tuple[Format, ...]


def converse(channel: Channel, database: Database, authenticator: Authenticator, listener: Listener) -> None:
    """Serve one client from its first byte to its last. This runs on the client's own thread."""
    try:
        opening = greet(channel)
        if isinstance(opening, CancelRequest):
            for session in listener.sessions():
                if isinstance(session.client, Connection) and session.client.cancel_key == opening.key:
                    session.cancel()
            return
        login_oid = authenticator.authenticate(channel, opening.user, database, opening.database)
        connection = Connection(channel, database, opening, login_oid)
        with closing(connection.session):
            listener.admit(channel.peer, connection.session)
            connection.serve()
    except Exception as error:
        channel.send_fatal(error)


class Connection(Client):
    transcodes = True

    def __init__(self, channel: Channel, database: Database, login: Login, login_oid: int = 0) -> None:
        self.channel = channel
        name = database.name_for_login(login.database, login.user)
        self.session = Session(database, self, login.user, login.settings, name, login_oid)
        self.statements: dict[str, Prepared] = self.session.prepared_statements
        self.cancel_key = self.session.number.to_bytes(4) + os.urandom(4)
        """Clients take the first half for a process id. The second is secret, so that only this client can cancel."""
        self.current_message = NO_MESSAGE
        """The message that is being answered. A server with a thread pool may put it back, to answer it later."""
        self._block = self.session.block
        self._reported: Settings | None = None
        self._is_skipping = False  # to the next Sync, after an error
        self._handlers: dict[bytes, Callable[..., None]] = {}

    def serve(self) -> None:
        """Tell the client that it is logged in, and then answer its messages until it leaves."""
        self._handlers = {
            requests.QUERY: self._simple_query,
            requests.PARSE: self._parse,
            requests.BIND: self._bind,
            requests.DESCRIBE: self._describe,
            requests.EXECUTE: self._execute,
            requests.CLOSE: self._close,
            requests.FLUSH: self._flush,
            SYNC: self._block.commit_implicit,
        }
        self.channel.decoder.limits = LIMITS
        self.channel.send(responses.AUTHENTICATION_OK + responses.backend_key_data(self.cancel_key))
        self._ready()
        try:
            if self._answer_messages():  # some may have come together with the login
                self.channel.peer.serve(self._answer)
        finally:
            self._handlers = {}  # they refer to this connection, and would keep its statements alive

    def _answer(self) -> bool:
        self.channel.decoder.feed(self.channel.peer.receive())
        return self._answer_messages()

    def _answer_messages(self) -> bool:
        """Answer all the messages that have arrived. Return False if the client has left."""
        channel, peer = self.channel, self.channel.peer
        for message in channel.decoder.frames():
            self.current_message = message
            kind, body = message
            if kind == TERMINATE:
                return False
            if peer.ending:
                raise peer.ending
            if self._is_skipping and kind != SYNC:
                continue
            peer.deadline = None
            try:
                fields = channel.decoders[kind](body)
                if kind in self._handlers:  # COPY's messages have none, and here are the rest of a failed COPY
                    self._handlers[kind](*fields)
            except FatalError:
                raise
            except Exception as error:
                self._fail(error)
            if kind in ANSWERED_WITH_READY:
                self._ready()
        self.current_message = NO_MESSAGE  # it may be large
        return True

    def _fail(self, error: Exception) -> None:
        self.channel.peer.check()  # the statement may have been stopped because the connection is ending
        self._block.fail()
        self._is_skipping = True
        self.channel.send(responses.error_response(as_sql_error(error), encoding=self.channel.encoding))
        self._flush()  # the client may be waiting on a Flush, which is about to be skipped

    def _ready(self) -> None:
        """End the answer with ReadyForQuery."""
        self._is_skipping = False
        if self.session.settings is not self._reported:
            self._report_settings()
        self.channel.send(responses.ready_for_query(self._block.status))
        self.channel.peer.limit_idleness()
        if self.channel.decoder.buffer:  # the next request has arrived already, and this answer must not wait for it
            self.channel.peer.flush()

    def _report_settings(self) -> None:
        """Drivers need some settings in order to read values, so they are told at the start and after each change."""
        old, new = self._reported, self.session.settings
        for name in sorted(REPORTED):
            if old is None or old.show(name) != new.show(name):
                self.channel.send(responses.parameter_status(spelled(name), new.show(name), self.channel.encoding))
        self._reported = new

    def _flush(self) -> None:
        self.channel.peer.limit_idleness()
        self.channel.peer.flush()

    # The simple protocol

    def _simple_query(self, sql: str) -> None:
        """`Session.run` does all the work, the commit included. This sends each result that it yields."""
        channel = self.channel
        self.statements.pop("", None)
        self._block.portals.close("")
        completion = responses.EMPTY_QUERY
        for result in self.session.run(sql):
            if result.fields is not None:
                shape = channel.shape(result.fields, (Format.TEXT,) * len(result.fields))
                channel.send(shape.description)
                channel.send_rows(result, shape)
            completion = responses.command_complete(result.tag)
            if not result.is_last:  # the last statement's completion waits for the commit, which can fail
                channel.send(completion)
                channel.peer.drain(in_statement=True)
                channel.peer.check()
        channel.send(completion)

    # The extended protocol

    def _parse(self, name: str, sql: str, type_oids: Sequence[int]) -> None:
        if not name:
            self.statements.pop("", None)
        elif name in self.statements:
            raise SqlError(SqlState.DUPLICATE_PREPARED_STATEMENT, f'prepared statement "{name}" already exists')
        else:
            sizes = [len(other) + len(each.text) for other, each in self.statements.items()]
            check_room(sizes, len(name) + len(sql), MOST_STATEMENTS, "prepared statements")
        types = tuple(map(type_with_oid, type_oids))
        match self.session.parse(sql):
            case []:
                prepared = Prepared(NO_STATEMENT)
                prepared.parameter_types = types
            case [tree]:
                prepared = self.session.prepare(tree, types)
            case _:
                raise SqlError(SqlState.SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement")
        prepared.text = sql
        self.statements[name] = prepared
        self.channel.send(responses.PARSE_COMPLETE)

    def _bind(
        self, name: str, statement: str, formats: Formats, values: list[bytes | None], result_formats: Formats
    ) -> None:
        prepared = self._statement_named(statement)
        self._block.check_not_failed(prepared.tree)
        prepared.update_types(self._block.state)
        result_formats = () if prepared.fields is None else _one_each(result_formats, len(prepared.fields), "columns")
        if len(values) != len(prepared.parameter_types):
            wanted = f'prepared statement "{statement}" requires {len(prepared.parameter_types)}'
            raise violation(f"bind message supplies {len(values)} parameters, but {wanted}")
        size = len(name) + sum(map(len, filter(None, values)))
        portal = Portal(prepared, self._parameters(prepared, formats, values), result_formats, size)
        self._block.portals.add(name, portal)
        if isinstance(prepared.tree, ast.Query):  # it sees the data as of now, but reads none before Execute
            self._start(portal)
        self.channel.send(responses.BIND_COMPLETE)

    def _parameters(self, prepared: Prepared, formats: Formats, values: list[bytes | None]) -> list[TypedValue]:
        formats = _one_each(formats, len(values), "parameters")
        settings, encoding = self.session.settings, self.channel.encoding
        parameters: list[TypedValue] = []
        try:
            for sql_type, data, format in zip(prepared.parameter_types, values, formats, strict=True):
                parameters.append(decode_parameter(sql_type, data, format, settings, encoding))
        except SqlError as error:
            error.context = f"parameter ${len(parameters) + 1}"
            raise
        return parameters

    def _describe(self, is_portal: bool, name: str) -> None:
        if is_portal:
            portal = self._block.portals[name]
            fields, formats = portal.prepared.fields, portal.formats
        else:
            prepared = self._statement_named(name)
            self.channel.send(responses.parameter_description(prepared.parameter_types))
            fields, formats = prepared.fields, (Format.TEXT,) * len(prepared.fields or ())
        self.channel.send(responses.NO_DATA if fields is None else self.channel.shape(fields, formats).description)
        self.channel.peer.drain()  # a client that asks and never reads must not pile up answers

    def _execute(self, name: str, row_limit: int) -> None:
        """A limit of zero or less means all the rows."""
        channel, portal = self.channel, self._block.portals[name]
        tree, fields = portal.prepared.tree, portal.prepared.fields
        if tree is NO_STATEMENT:
            channel.send(responses.EMPTY_QUERY)
            return
        if result := portal.result:  # Bind or an earlier Execute has started it
            self._block.check_not_failed(tree)
            if fields is None:
                raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{name}" cannot be run')
            self.session.restart_timeout()
        else:
            result = self._start(portal)
        if fields is None:
            channel.send(responses.command_complete(result.tag))
            return

        limit = row_limit if row_limit > 0 else None
        try:
            sent = channel.send_rows(portal.take(limit), channel.shape(fields, portal.formats))
        except Exception:
            result.abandon()
            raise
        if sent == limit:
            channel.send(responses.PORTAL_SUSPENDED)
        else:  # the tag counts only the rows of this Execute
            count = None if result.row_count is None else sent
            channel.send(responses.command_complete(command_tag(result.command, count)))

    def _start(self, portal: Portal) -> Result:
        (result,) = self.session.run(portal.prepared, portal.parameters, commit=False)  # Sync will commit
        portal.result = result
        # A table may have been replaced since Parse, and the client would read the new bytes as the old types.
        if result.fields != portal.prepared.fields:
            raise responses.ResultChangedError
        return result

    def _close(self, is_portal: bool, name: str) -> None:
        if is_portal:
            self._block.portals.close(name)
        else:
            self.statements.pop(name, None)
        self.channel.send(responses.CLOSE_COMPLETE)

    def _statement_named(self, name: str) -> Prepared:
        if name not in self.statements:
            raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f'prepared statement "{name}" does not exist')
        return self.statements[name]

    # What the session asks of its client

    def notify(self, notice: Notice) -> None:
        self.channel.send(responses.notice_response(notice, self.channel.encoding))
        self.channel.peer.drain(in_statement=True)  # or a loop that raises notices would fill the memory

    def settings_changed(self, settings: Settings) -> None:
        self.channel.follow(settings)


@lru_cache(64)
def _one_each(formats: Formats, count: int, things: str) -> Formats:
    """A client gives a format for each value, or one for them all, or none to mean text."""
    if len(formats) <= 1:
        return (formats or (Format.TEXT,)) * count
    if len(formats) != count:
        raise violation(f"bind message has {len(formats)} formats for {count} {things}")
    return formats
