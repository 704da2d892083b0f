"""The extended protocol, which takes a statement through its steps one message at a time.

    > Parse    "find" is SELECT name FROM student WHERE id = $1     < ParseComplete
    > Bind     "find" with 3                                        < BindComplete
    > Execute                                                       < DataRow, CommandComplete
    > Sync                                                          < ReadyForQuery

Parse makes a *prepared statement* from SQL. Bind fills in its parameters, which makes a *portal*. Execute runs a
portal, perhaps for only some of its rows. A prepared statement lasts until it is closed, and a portal until its
transaction ends. The unnamed statement and the unnamed portal are each replaced by the next one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result, command_tag
from minidb.kernel.parser import ast
from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import Format, violation
from minidb.kernel.protocol.requests import Bind, Close, Describe, Execute, Parse
from minidb.kernel.protocol.writers import decode_parameter
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.portals import Portal, check_room
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Field, SqlType, TypedValue
from minidb.kernel.types.names import type_with_oid

MOST_STATEMENTS = 10_000


class Parsed(NamedTuple):
    prepared: Prepared | None
    """None if the text held no statement."""
    parameter_types: Sequence[SqlType]
    fields: tuple[Field, ...] | None
    size: int


class ExtendedProtocol:
    def __init__(self, channel: Channel, session: Session) -> None:
        self._channel = channel
        self._session = session
        self._block = session.block
        self._portals = session.block.portals
        self._statements: dict[str, Parsed] = {}

    def parse(self, request: Parse) -> None:
        if not request.statement:
            self._statements.pop("", None)
        if request.statement in self._statements:
            message = f'prepared statement "{request.statement}" already exists'
            raise SqlError(SqlState.DUPLICATE_PREPARED_STATEMENT, message)
        size = len(request.statement) + len(request.sql)
        if request.statement:
            check_room(self._statements.values(), size, MOST_STATEMENTS, "prepared statements")
        types = [type_with_oid(oid) for oid in request.type_oids]
        match self._session.parse(request.sql):
            case []:
                parsed = Parsed(None, types, None, size)
            case [statement]:
                prepared = self._session.prepare(statement, types)
                parsed = Parsed(prepared, prepared.parameter_types, prepared.fields, size)
            case _:
                raise SqlError(SqlState.SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement")
        self._statements[request.statement] = parsed
        self._channel.send(responses.PARSE_COMPLETE)

    def bind(self, request: Bind) -> None:
        prepared, types, fields, _ = self._parsed(request.statement)
        statement = prepared.tree if prepared else None
        self._block.check_not_failed(statement)
        formats = () if fields is None else _one_each(request.result_formats, len(fields), "columns")
        size = len(request.portal) + sum(map(len, filter(None, request.parameters)))
        portal = Portal(prepared, fields, self._parameters(request, types), formats, size)
        self._portals.add(request.portal, portal)
        if isinstance(statement, ast.Query):  # it sees the data as of now, but reads none before Execute
            self._start(portal)
        self._channel.send(responses.BIND_COMPLETE)

    def describe(self, request: Describe) -> None:
        if request.is_portal:
            portal = self._portals[request.name]
            fields, formats = portal.fields, portal.formats
        else:
            _, types, fields, _ = self._parsed(request.name)
            self._channel.send(responses.parameter_description(types))
            formats = (Format.TEXT,) * len(fields or ())
        self._channel.send(responses.NO_DATA if fields is None else self._channel.shape(fields, formats).description)

    def execute(self, request: Execute) -> None:
        portal = self._portals[request.portal]
        if portal.prepared is None:
            self._channel.send(responses.EMPTY_QUERY)
            return
        self._block.check_not_failed(portal.prepared.tree)
        if portal.result and portal.fields is None:
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{request.portal}" cannot be run')
        if portal.result:  # Bind or an earlier Execute has started it
            self._session.state.restart_timeout()
        result = portal.result or self._start(portal)
        if portal.fields is None:
            self._channel.send(responses.command_complete(result.tag))
            return

        limit = request.row_limit if request.row_limit > 0 else None
        try:
            sent = self._channel.send_rows(portal.take(limit), self._channel.shape(portal.fields, portal.formats))
        except Exception:
            result.abandon()
            raise
        if sent == limit:
            self._channel.send(responses.PORTAL_SUSPENDED)
        else:  # the tag counts only the rows of this Execute
            count = None if result.row_count is None else sent
            self._channel.send(responses.command_complete(command_tag(result.command, count)))

    def close(self, request: Close) -> None:
        if request.is_portal:
            self._portals.close(request.name)
        else:
            self._statements.pop(request.name, None)
        self._channel.send(responses.CLOSE_COMPLETE)

    def deallocate(self, name: str | None) -> None:
        if name is None:
            self._statements = {key: parsed for key, parsed in self._statements.items() if not key}
        else:
            self._parsed(name)
            del self._statements[name]

    def forget_unnamed(self) -> None:
        self._statements.pop("", None)
        self._portals.close("")

    def _start(self, portal: Portal) -> Result:
        assert portal.prepared is not None
        (result,) = self._session.run(portal.prepared, portal.parameters, commit=False)  # Sync will commit
        portal.result = result
        # A table may have been replaced since Parse, and the client would read the new bytes as the old types.
        if result.fields != portal.fields:
            raise responses.ResultChangedError
        return result

    def _parsed(self, name: str) -> Parsed:
        if name not in self._statements:
            raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f'prepared statement "{name}" does not exist')
        return self._statements[name]

    def _parameters(self, request: Bind, types: Sequence[SqlType]) -> list[TypedValue]:
        if (given := len(request.parameters)) != len(types):
            wanted = f'prepared statement "{request.statement}" requires {len(types)}'
            raise violation(f"bind message supplies {given} parameters, but {wanted}")
        formats = _one_each(request.parameter_formats, given, "parameters")
        settings, encoding = self._channel.settings, self._channel.encoding
        parameters: list[TypedValue] = []
        try:
            for sql_type, data, format in zip(types, request.parameters, formats, strict=True):
                parameters.append(decode_parameter(sql_type, data, format, settings, encoding))
        except SqlError as error:
            error.context = f"parameter ${len(parameters) + 1}"
            raise
        return parameters


def _one_each(formats: tuple[Format, ...], count: int, things: str) -> tuple[Format, ...]:
    """A client gives a format for each value, or one for them all, or none to mean text."""
    if len(formats) <= 1:
        return (formats or (Format.TEXT,)) * count
    if len(formats) != count:
        raise violation(f"bind message has {len(formats)} formats for {count} {things}")
    return formats
