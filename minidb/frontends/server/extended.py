"""The extended protocol, which takes a statement through its steps one message at a time.

Parse makes a *prepared statement* from SQL. Bind fills in its parameters, which makes a *portal*. Execute runs a
portal, perhaps for only some of its rows. A prepared statement lasts until it is closed, and a portal until its
transaction ends. The unnamed one of each kind is replaced by the next.
"""

from collections.abc import Sequence

from attrs import define, frozen

from minidb.engine.result import Result
from minidb.engine.session import Session, TransactionStatus
from minidb.errors import SqlError, SqlState
from minidb.frontends.server.channel import Channel
from minidb.frontends.server.sender import RowSender
from minidb.protocol import responses
from minidb.protocol.framing import violation
from minidb.protocol.parameters import decode_parameter
from minidb.protocol.requests import Bind, Close, Describe, Execute, Extended, Format, Parse
from minidb.sql import ast
from minidb.types.base import Field, SqlType, TypedValue
from minidb.types.names import type_with_oid
from minidb.types.zones import Clock


@frozen
class Prepared:
    statement: ast.Statement | None
    """None if the text held no statement."""
    parameter_types: Sequence[SqlType]
    fields: Sequence[Field] | None


@define
class Portal:
    prepared: Prepared
    parameters: Sequence[TypedValue]
    formats: Sequence[Format]
    sender: RowSender | None = None
    """None until the statement has started."""


class ExtendedProtocol:
    def __init__(self, channel: Channel, session: Session) -> None:
        self._channel = channel
        self._session = session
        self._statements: dict[str, Prepared] = {}
        self._portals: dict[str, Portal] = {}

    def handle(self, request: Extended) -> None:
        match request:
            case Parse():
                self._parse(request)
            case Bind():
                self._bind(request)
            case Describe(is_portal=True):
                portal = self._portal(request.name)
                self._describe_rows(portal.prepared.fields, portal.formats)
            case Describe():
                prepared = self._prepared(request.name)
                self._channel.send(responses.parameter_description(prepared.parameter_types))
                self._describe_rows(prepared.fields, [Format.TEXT] * len(prepared.fields or ()))
            case Execute():
                self._execute(request)
            case Close(is_portal=True):
                self._close_portal(request.name)
                self._channel.send(responses.CLOSE_COMPLETE)
            case Close():
                self._statements.pop(request.name, None)
                self._channel.send(responses.CLOSE_COMPLETE)

    def start(self, statement: ast.Statement, parameters: Sequence[TypedValue] = ()) -> Result:
        """Execute a statement of either protocol. No portal may still be reading when its transaction ends."""
        if isinstance(statement, ast.Commit | ast.Rollback):
            self.close_portals()
        return self._session.execute(statement, parameters)

    def deallocate(self, name: str | None) -> None:
        if name is None:
            self._statements = {key: prepared for key, prepared in self._statements.items() if not key}
        else:
            self._prepared(name)
            del self._statements[name]

    def forget_unnamed(self) -> None:
        self._statements.pop("", None)
        self._close_portal("")

    def stop_portals(self) -> None:
        """Free the workers of a failed transaction. Its portals keep their names until it ends."""
        for portal in self._portals.values():
            if portal.sender:
                portal.sender.result.close()

    def close_portals(self) -> None:
        self.stop_portals()
        self._portals.clear()

    def _parse(self, request: Parse) -> None:
        if not request.statement:
            self._statements.pop("", None)
        if request.statement in self._statements:
            message = f'prepared statement "{request.statement}" already exists'
            raise SqlError(SqlState.DUPLICATE_PREPARED_STATEMENT, message)
        types = [type_with_oid(oid) for oid in request.type_oids]
        match self._session.parse(request.sql):
            case []:
                prepared = Prepared(None, types, None)
            case [statement]:
                description = self._session.describe(statement, types)
                prepared = Prepared(statement, description.parameter_types, description.fields)
            case _:
                raise SqlError(SqlState.SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement")
        self._statements[request.statement] = prepared
        self._channel.send(responses.PARSE_COMPLETE)

    def _bind(self, request: Bind) -> None:
        prepared = self._prepared(request.statement)
        self._check_not_failed(prepared)
        if not request.portal:
            self._close_portal("")
        if request.portal in self._portals:
            raise SqlError(SqlState.DUPLICATE_CURSOR, f'cursor "{request.portal}" already exists')
        formats = [] if prepared.fields is None else _one_each(request.result_formats, len(prepared.fields), "columns")
        parameters = _parameters(request, prepared, Clock(self._session.settings.timezone))
        portal = self._portals[request.portal] = Portal(prepared, parameters, formats)
        if isinstance(prepared.statement, ast.Query):  # it sees the data as of now, but reads none before Execute
            self._open(portal, prepared.statement)
        self._channel.send(responses.BIND_COMPLETE)

    def _execute(self, request: Execute) -> None:
        portal = self._portal(request.portal)
        if portal.prepared.statement is None:
            self._channel.send(responses.EMPTY_QUERY)
            return
        self._check_not_failed(portal.prepared)
        if portal.sender and portal.prepared.fields is None:
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f'portal "{request.portal}" cannot be run')
        self._session.resume()
        sender = portal.sender or self._open(portal, portal.prepared.statement)
        sender.send(self._channel, self._session.settings, request.row_limit)

    def _open(self, portal: Portal, statement: ast.Statement) -> RowSender:
        result = self.start(statement, portal.parameters)
        portal.sender = RowSender(result, portal.formats)
        # A table may have been replaced since Parse, and the client would read the new bytes as the old types.
        if tuple(result.fields or ()) != tuple(portal.prepared.fields or ()):
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type")
        return portal.sender

    def _describe_rows(self, fields: Sequence[Field] | None, formats: Sequence[Format]) -> None:
        self._channel.send(responses.NO_DATA if fields is None else responses.row_description(fields, formats))

    def _check_not_failed(self, prepared: Prepared) -> None:
        ends_transaction = isinstance(prepared.statement, ast.Commit | ast.Rollback)
        if self._session.status is TransactionStatus.FAILED and not ends_transaction:
            message = "current transaction is aborted, commands ignored until end of transaction block"
            raise SqlError(SqlState.IN_FAILED_SQL_TRANSACTION, message)

    def _prepared(self, name: str) -> Prepared:
        if name not in self._statements:
            raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f'prepared statement "{name}" does not exist')
        return self._statements[name]

    def _portal(self, name: str) -> Portal:
        if name not in self._portals:
            raise SqlError(SqlState.INVALID_CURSOR_NAME, f'portal "{name}" does not exist')
        return self._portals[name]

    def _close_portal(self, name: str) -> None:
        portal = self._portals.pop(name, None)
        if portal and portal.sender:
            portal.sender.result.close()


def _parameters(request: Bind, prepared: Prepared, clock: Clock) -> list[TypedValue]:
    given, needed = len(request.parameters), len(prepared.parameter_types)
    if given != needed:
        raise violation(
            f'bind message supplies {given} parameters, but prepared statement "{request.statement}" requires {needed}'
        )
    formats = _one_each(request.parameter_formats, given, "parameters")
    parameters: list[TypedValue] = []
    try:
        for sql_type, data, format in zip(prepared.parameter_types, request.parameters, formats, strict=True):
            parameters.append(decode_parameter(sql_type, data, format, clock))
    except SqlError as error:
        error.context = f"parameter ${len(parameters) + 1}"
        raise
    return parameters


def _one_each(formats: Sequence[Format], count: int, things: str) -> Sequence[Format]:
    """A client gives a format for each value, or one for them all, or none to mean text."""
    if len(formats) <= 1:
        return [formats[0] if formats else Format.TEXT] * count
    if len(formats) != count:
        raise violation(f"bind message has {len(formats)} formats for {count} {things}")
    return formats
