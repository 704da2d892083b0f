"""The prepared statements of a connection. A client knows each by a number, and may send long values ahead."""

import itertools
from collections import defaultdict

from attrs import Factory, define

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser.lexer import MAX_PARAMETERS
from minidb.kernel.protocol.framing import violation
from minidb.kernel.server.connection import MOST_STATEMENTS
from minidb.kernel.session.portals import MOST_BYTES, check_room
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.encodings import Encoding
from minidb.tools.mysql.dialect import Statement
from minidb.tools.mysql.packets import Reader
from minidb.tools.mysql.requests import ParameterType, decode_types, decode_values


@define
class Entry:
    statement: Statement
    size: int
    count: int
    """Of its parameters."""
    types: list[ParameterType] | None = None
    long_data: dict[int, bytearray] = Factory(lambda: defaultdict(bytearray))
    fault: SqlError | None = None
    """Long data gets no answer, so what was wrong with it is said when the statement is to run."""


class PreparedStatements:
    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}
        self._numbers = itertools.count(1)
        self._long_bytes = 0

    def add(self, statement: Statement, size: int) -> int:
        check_room([entry.size for entry in self._entries.values()], size, MOST_STATEMENTS, "prepared statements")
        if (count := statement.placeholders.count("?")) > MAX_PARAMETERS:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"a statement can have only {MAX_PARAMETERS} parameters")
        self._entries[number := next(self._numbers)] = Entry(statement, size, count)
        return number

    def add_long_data(self, number: int, data: bytes) -> None:
        if entry := self._entries.get(number):
            position, piece = int.from_bytes(data[:2], "little"), data[2:]
            if len(data) < 2 or position >= entry.count:
                entry.fault = violation("long data was sent for a parameter that does not exist")
            elif self._long_bytes + len(piece) > MOST_BYTES:
                entry.fault = SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"more than {MOST_BYTES >> 20} MB of long data")
            else:
                entry.long_data[position] += piece
                self._long_bytes += len(piece)

    def bind(self, number: int, data: bytes, encoding: Encoding) -> tuple[Statement, list[TypedValue]]:
        entry, reader = self._entry(number), Reader(data)
        try:
            nulls, types = decode_types(reader, entry.count)
            entry.types = entry.types if types is None else types
            if entry.fault:
                raise entry.fault
            return entry.statement, decode_values(reader, nulls, entry.types, entry.long_data, encoding)
        finally:
            self.reset(number)

    def reset(self, number: int) -> None:
        entry = self._entry(number)
        self._long_bytes -= sum(map(len, entry.long_data.values()))
        entry.long_data.clear()
        entry.fault = None

    def close(self, number: int) -> None:
        if number in self._entries:
            self.reset(number)
            del self._entries[number]

    def _entry(self, number: int) -> Entry:
        if number not in self._entries:
            raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f"prepared statement {number} does not exist")
        return self._entries[number]
