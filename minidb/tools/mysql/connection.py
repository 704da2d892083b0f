"""One client's connection: read a command, answer it, and go on until the client leaves.

Unlike PostgreSQL's, this protocol has no Sync. Each command is whole in itself, and the last packet of its answer says
whether a transaction is open.
"""

from collections.abc import Sequence
from functools import lru_cache

from attrs import evolve

from minidb.features.encodings import mysql_name
from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.protocol.framing import LARGE_LIMIT
from minidb.kernel.types.base import Field, TypedValue
from minidb.kernel.types.batch import in_session
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.channel import Channel
from minidb.tools.mysql.charsets import decoded
from minidb.tools.mysql.dialect import Statement
from minidb.tools.mysql.dialect.lexer import folded
from minidb.tools.mysql.dialect.nodes import Kill, Use
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.tools.mysql.packets import NULL, Reader
from minidb.tools.mysql.prepared import PreparedStatements
from minidb.tools.mysql.requests import Command, Request, decode
from minidb.tools.mysql.responses import ColumnCount, Definition, Eof, Error, Ok, PrepareOk, Response, Status
from minidb.tools.mysql.rows import RowFormat
from minidb.tools.mysql.session import MysqlSession
from minidb.tools.mysql.writers import BinaryWriter, TextWriter, describe

NO_STATUS = 0


class Connection:
    def __init__(self, channel: Channel, session: MysqlSession, allows_several: bool) -> None:
        self._channel, self._peer = channel, channel.peer
        self._allows_several = allows_several
        self.session = session
        self._prepared = PreparedStatements()

    def serve(self) -> None:
        self._channel.decoder.limit = LARGE_LIMIT
        self._send_ok()
        self._await_request()
        self._peer.serve(self._answer_requests)

    def _await_request(self) -> None:
        self._channel.encoding = self.session.variables.names_encoding
        self._channel.sequence = 0
        self._peer.limit_idleness()
        self._peer.flush()

    def _answer_requests(self) -> bool:
        """Wait for a request, and answer it and all that came with it. Return False if the client has left."""
        while True:
            payload = self._channel.receive()
            self._peer.deadline = None
            try:
                self._channel.trace_received(request := decode(payload))
                if request.command is Command.QUIT:
                    return False
                self._handle(request)
            except Exception as failure:
                self._peer.check()  # the statement may have been stopped because the connection is ending
                self.session.note_error(error := as_sql_error(failure))
                self._channel.send(Error.of(error))
            self._await_request()
            if self._channel.decoder.is_empty:
                return True

    def _handle(self, request: Request) -> None:
        encoding = self.session.variables.client_encoding
        match request.command:
            case Command.QUERY:
                self._query(request.data)
            case Command.STMT_PREPARE:
                self._prepare(request.data)
            case Command.STMT_EXECUTE:
                statement, values = self._prepared.bind(request.id, request.data, encoding)
                if self._channel.trace and values:
                    self._channel.trace(">", "with " + ", ".join(map(_traced, values)))
                self._answer(statement, values, is_binary=True)
            case Command.STMT_SEND_LONG_DATA:  # this one and the next get no answer
                self._prepared.add_long_data(request.id, request.data)
            case Command.STMT_CLOSE:
                self._prepared.close(request.id)
            case Command.STMT_RESET:
                self._prepared.reset(request.id)
                self._send_ok()
            case Command.INIT_DB:
                self._answer(Statement(Use(folded(decoded(request.data, encoding)), span=NOWHERE)))
            case Command.PROCESS_KILL:
                self._answer(Statement(Kill(request.id, only_query=False, span=NOWHERE)))
            case Command.FIELD_LIST:
                self._list_fields(folded(decoded(Reader(request.data).terminated(), encoding)))
            case Command.SET_OPTION:
                self._allows_several = Reader(request.data).integer(2) == 0
                self._channel.send(Eof(self._status()))
            case Command.RESET_CONNECTION:
                self.session.reset()
                self._prepared = PreparedStatements()
                self._send_ok()
            case Command.PING:
                self._send_ok()

    def _parse(self, text: bytes, allows_several: bool) -> list[Statement]:
        if not (statements := self.session.parse(text)) and not text.strip(b"; \t\r\n"):
            raise MysqlError(Number.EMPTY_QUERY, "the query is empty")
        if len(statements) > 1 and not allows_several:
            hint = "A query may hold several only if the client connects with CLIENT_MULTI_STATEMENTS."
            raise SqlError(SqlState.SYNTAX_ERROR, "syntax error at the second statement", hint=hint)
        return statements

    def _query(self, text: bytes) -> None:
        if not (statements := self._parse(text, self._allows_several)):
            self._send_ok()  # it was all comments
        for number, statement in enumerate(statements, 1):
            self._peer.check()
            self._peer.drain()
            self._answer(statement, more=Status.MORE_RESULTS if number < len(statements) else NO_STATUS)

    def _prepare(self, text: bytes) -> None:
        if not (statements := self._parse(text, allows_several=False)):
            raise MysqlError(Number.EMPTY_QUERY, "the query is empty")
        statement = self.session.prepare(statements[0])
        fields, count = self.session.fields_of(statement), statement.placeholders.count("?")
        self._channel.send(PrepareOk(self._prepared.add(statement, len(text)), len(fields), count))
        for described in filter(None, [[Field("?", TEXT)] * count, fields]):
            self._channel.send(*map(self._definition, described), Eof(self._status()))

    def _list_fields(self, table: str) -> None:
        """The mariadb client asks this to complete names."""
        columns = self.session.engine.names(as_query=False).relation(table).columns
        definitions = [self._definition(Field(column.name, column.type)) for column in columns]
        self._channel.send(*(evolve(each, default=bytes([NULL])) for each in definitions), Eof(self._status()))

    def _answer(
        self, statement: Statement, values: Sequence[TypedValue] = (), is_binary: bool = False, more: int = NO_STATUS
    ) -> None:
        session, channel = self.session, self._channel
        channel.encoding = session.variables.names_encoding
        with session.running(statement, values) as result:
            if result.fields is not None:
                row_format = self._describe(result.fields, is_binary, more)
                for batch in result:
                    channel.send_rows(in_session(batch, session.engine.settings), row_format)
        status, warnings = self._status() | more, len(session.messages)
        channel.send(
            Eof(status, warnings) if result.fields else Ok(status, warnings, session.row_count, session.insert_id)
        )

    def _describe(self, fields: tuple[Field, ...], is_binary: bool, more: int) -> RowFormat:
        if not fields:  # a count of zero would be taken for an Ok
            raise SqlError(SqlState.SYNTAX_ERROR, "a result needs at least one column")
        encoding, direct = self.session.variables.results_encoding, self.session.engine.settings.enable_direct_send
        description, row_format = _result_format(fields, encoding, is_binary, direct, self._status() | more)
        self._channel.send(*description)
        return row_format

    def _definition(self, field: Field) -> Definition:
        return describe(field, _encoding(field, self.session.variables.results_encoding))

    def _send_ok(self) -> None:
        self._channel.send(Ok(self._status()))

    def _status(self) -> int:
        is_open, autocommit = self.session.transactions.is_open, self.session.variables.autocommit
        return Status.IN_TRANSACTION * is_open + Status.AUTOCOMMIT * autocommit


@lru_cache(256)
def _result_format(
    fields: tuple[Field, ...], results_encoding: Encoding | None, is_binary: bool, direct: bool, status: int
) -> tuple[list[Response], RowFormat]:
    """Return the messages that come before the rows, and the form of the rows. A repeated query needs them again."""
    encodings = [_encoding(field, results_encoding) for field in fields]
    definitions = [*map(describe, fields, encodings)]
    texts = [TextWriter(encoding, direct) for encoding in encodings]
    writers = [*map(BinaryWriter, texts)] if is_binary else texts
    description: list[Response] = [ColumnCount(len(fields)), *definitions, Eof(status)]
    return description, RowFormat(writers, [definition.type for definition in definitions], is_binary)


def _encoding(field: Field, results_encoding: Encoding | None) -> Encoding:
    """With `character_set_results = NULL`, each column goes as it is stored."""
    own = field.stored_as if field.stored_as and mysql_name(field.stored_as) else UTF8
    return results_encoding or own


def _traced(parameter: TypedValue) -> str:
    return "NULL" if parameter.value is None else repr(parameter.type.format(parameter.value)[:1000])
