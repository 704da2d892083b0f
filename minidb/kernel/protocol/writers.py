"""Values on the wire, in text format or in binary format: writing results, and reading parameters (idea 4).

Text must reach a client in the client's encoding. The slow path makes a string of each value and converts that string.
But a type knows more than its strings show. The text of a number is ASCII, which all encodings of this protocol spell
alike, and its binary format is already in the column. So a writer asks the type once, for the whole column.

>>> from minidb.kernel.types.integers import SMALLINT
>>> column = SMALLINT.column([7, 258])
>>> TextWriter().write(column).to_list(), BinaryWriter().write(column).to_list()
([b'7', b'258'], [b'\\x00\\x07', b'\\x01\\x02'])
"""

from typing import Any, Protocol, TypeAlias

import numpy as np
from attrs import frozen

from minidb.kernel.protocol.framing import Format
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Column, SqlType, TypedValue
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.wire import BinaryType, Cells


class ColumnWriter(Protocol):
    def write(self, column: Column) -> Cells:
        """Encode a column. The cells of NULL rows may hold anything."""


@frozen
class TextWriter(Record):
    direct: bool = True
    """The setting `enable_direct_send`."""
    encoding: Encoding = UTF8
    """The client's encoding."""

    def write(self, column: Column) -> Cells:
        if not self.direct:
            return self._write_each_value(column)
        # In the direct-send lab, students write the rest of this block.
        texts = column.type.format_all(column)
        if column.type.is_ascii:
            return Cells.of_strings(texts)
        if column.nulls is not None and self.encoding is not UTF8:  # the filler under a NULL might not convert
            texts = np.where(column.nulls, b"", texts)
        return Cells.of_strings(self.encoding.all_from_utf8(texts))

    def write_value(self, sql_type: SqlType, value: Any) -> bytes:
        return self.encoding.from_utf8(sql_type.format(value).encode())

    def _write_each_value(self, column: Column) -> Cells:
        """The slow path, which suits any type and any encoding."""
        values = column.to_list()
        return Cells.of_items([b"" if value is None else self.write_value(column.type, value) for value in values])


@frozen
class BinaryWriter(Record):
    text: TextWriter = TextWriter()
    """The writer for types that have no binary format of their own, such as text."""

    def write(self, column: Column) -> Cells:
        if isinstance(column.type, BinaryType):
            return column.type.send_all(column, self.text.encoding)
        return self.text.write(column)

    def write_value(self, sql_type: SqlType, value: Any) -> bytes:
        if isinstance(sql_type, BinaryType):
            return sql_type.send(value, self.text.encoding)
        return self.text.write_value(sql_type, value)


Writer: TypeAlias = TextWriter | BinaryWriter


def decode_parameter(
    sql_type: SqlType, data: bytes | None, format: Format, settings: Settings, encoding: Encoding = UTF8
) -> TypedValue:
    """Read the value that a client sent for one of a statement's parameters."""
    if data is None:
        return TypedValue(sql_type, None)
    if format is Format.TEXT:
        return TypedValue(sql_type, sql_type.in_session(settings).parse(encoding.read(data)))
    return TypedValue(sql_type, decode_binary(sql_type, data, encoding))


def decode_binary(sql_type: SqlType, data: bytes, encoding: Encoding) -> Any:
    if isinstance(sql_type, BinaryType):
        return sql_type.receive(data, encoding)
    return sql_type.parse(encoding.read(data))
