"""COPY's binary format: a header, then each row as the body of a DataRow, then a row of -1 values.

Only walking from one length to the next takes a Python step for each value. The values are read a column at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from struct import Struct

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import interruptible
from minidb.kernel.protocol.framing import INT32, LARGE_LIMIT
from minidb.kernel.protocol.rows import data_rows
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, decode_binary
from minidb.kernel.types.base import Column, Field, SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.wire import NULL_LENGTH, FixedWidthType

SIGNATURE = b"PGCOPY\n\xff\r\n\0"
"""Whatever takes the data for text, and changes its line ends or its high bits, is sure to spoil this."""
END = -1
CHUNK_BYTES = 2**20

_HEADER = Struct(">11sIi")  # the signature, flags, and the length of an extension
_COUNT = Struct(">h")


def write_binary(batches: Iterable[Batch], encoding: Encoding) -> Iterator[bytes]:
    """A piece for each row. Drivers expect the header in the same piece as what follows it."""
    header, writer = _HEADER.pack(SIGNATURE, 0, 0), BinaryWriter(TextWriter(encoding=encoding))
    for batch in batches:
        for row in row_bodies(batch, [writer] * batch.width):
            yield header + row
            header = b""
    yield header + _COUNT.pack(END)


def read_binary(
    pieces: Iterable[bytes], encoding: Encoding, table_name: str, fields: Sequence[Field]
) -> Iterator[Batch]:
    """The rows in the data, which may arrive in pieces of any size."""
    source, line, context = _Source(pieces), 1, f"COPY {table_name}"

    def batch(rows: list[list[bytes | None]], first_line: int) -> Batch:
        columns = []
        for field, items in zip(fields, zip(*rows, strict=True), strict=True):
            try:
                column = _binary_column(field.type, items, encoding)
            except SqlError as error:
                if len(rows) == 1:
                    error.context = f"{context}, line {first_line}, column {field.name}"
                else:  # find the row that is to blame
                    for number, row in enumerate(rows, first_line):
                        batch([row], number)
                raise
            columns.append(column)
        return Columns(columns, len(rows))

    source.skip_header()
    while rows := source.rows(len(fields)):
        yield batch(rows, line)
        line += len(rows)


class _Source:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)
        self._data, self._position = b"", 0

    def skip_header(self) -> None:
        if not self._has(_HEADER.size) or not self._data.startswith(SIGNATURE):
            raise _bad("COPY file signature not recognized")
        _, flags, extension = _HEADER.unpack(self._take(_HEADER.size))
        if flags >> 16:
            raise _bad("unrecognized critical flags in COPY file header")
        self._take(extension)

    def rows(self, width: int) -> list[list[bytes | None]]:
        """The next batch of them. The data may end without its marker, but not inside a row."""
        rows: list[list[bytes | None]] = []
        size = 0
        while len(rows) < BATCH_ROWS and size < CHUNK_BYTES and self._has(1):
            (count,) = _COUNT.unpack(self._take(_COUNT.size))
            if count == END:
                if self._has(1):
                    raise _bad("received copy data after EOF marker")
                break
            if count != width:
                raise _bad(f"row field count is {count}, expected {width}")
            rows.append(row := [])
            for _ in range(width):
                (length,) = INT32.unpack(self._take(INT32.size))
                row.append(None if length == NULL_LENGTH else self._take(length))
                size += length
        return rows

    def _take(self, size: int) -> bytes:
        if not 0 <= size <= LARGE_LIMIT:
            raise _bad("invalid field size")
        if self._position + size > len(self._data) and not self._has(size):
            raise _bad("unexpected EOF in COPY data")
        self._position += size
        return self._data[self._position - size : self._position]

    def _has(self, size: int) -> bool:
        """Whether so many more bytes come, which it waits for."""
        if (missing := size - (len(self._data) - self._position)) > 0:
            parts = [self._data[self._position :]]
            while missing > 0 and (piece := next(self._pieces, None)) is not None:
                parts.append(piece)
                missing -= len(piece)
            self._data, self._position = b"".join(parts), 0
        return missing <= 0


def _bad(message: str) -> SqlError:
    return SqlError(SqlState.BAD_COPY_FILE_FORMAT, message)


def _binary_column(sql_type: SqlType, items: Sequence[bytes | None], encoding: Encoding) -> Column:
    """Read many values at once, and make them fit the type's modifiers."""
    given = [item for item in items if item is not None]
    if not given:
        return sql_type.column([None]).repeat(len(items))
    if isinstance(sql_type, FixedWidthType) and set(map(len, given)) == {sql_type.dtype.itemsize}:
        column = sql_type.receive_all(b"".join(given))
    else:
        column = sql_type.encode([decode_binary(sql_type, item, encoding) for item in interruptible(given)])
    if sql_type.modifiers:
        column = sql_type.fit(column, explicit=False)
    return column if len(given) == len(items) else column.spread(np.array([item is not None for item in items]))


def row_bodies(batch: Batch, writers: Sequence[BinaryWriter]) -> Iterator[bytes]:
    """Yield each row's DataRow message without its kind and length."""
    for piece in data_rows(batch, writers):
        messages, start = bytes(piece), 0
        while start < len(messages):
            end = start + 1 + INT32.unpack_from(messages, start + 1)[0]
            yield messages[start + 1 + INT32.size : end]
            start = end
