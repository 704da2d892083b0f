"""PostgreSQL's two forms of a value, text and binary, a column at a time (idea 4).

Text for a client has to be in the client's character set. The general way is to make a string of each value and
convert that. But the text of a number or a date is ASCII, which every character set of this protocol spells alike,
and stored text needs converting only if the client's set is not UTF-8. A writer knows which case it has from the
method that the type called, and never has to look at the values.
"""

from collections.abc import Callable
from struct import Struct
from typing import Any

import numpy as np
from attrs import evolve, frozen

from minidb.features.dates.zones import Clock
from minidb.features.numeric.binary import encode_decimal, encode_scaled
from minidb.kernel.protocol.rows import Cells
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch, Columns, RowBatch
from minidb.kernel.types.column import Column
from minidb.kernel.types.encodings import UTF8, Encoding

_BINARY_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "bool": Struct(">?").pack,
    "int2": Struct(">h").pack,
    **dict.fromkeys(["int4", "date"], Struct(">i").pack),
    **dict.fromkeys(["int8", "time", "timestamp", "timestamptz"], Struct(">q").pack),
    "float4": Struct(">f").pack,
    "float8": Struct(">d").pack,
    "numeric": encode_decimal,
    "bytea": bytes,
}


@frozen
class TextWriter:
    direct: bool = True
    """The setting `enable_direct_send`."""
    encoding: Encoding = UTF8
    """The client's."""

    def write_text(self, column: Column) -> Cells:
        if not self.direct:
            return self._converted(column)
        texts = column.type.format_all(column)
        if column.nulls is not None and self.encoding is not UTF8:  # what stands under a NULL may not convert
            texts = np.where(column.nulls, b"", texts)
        return Cells.of_strings(self.encoding.all_from_utf8(texts))

    def _write_ascii(self, column: Column) -> Cells:
        return self._as_formatted(column) if self.direct else self._converted(column)

    write_boolean = write_integer = write_float = write_numeric = write_bytea = _write_ascii
    write_date = write_time = write_timestamp = write_timestamptz = write_interval = write_tid = _write_ascii

    def value_encoder(self, sql_type: SqlType) -> Callable[[Any], bytes]:
        spell, convert = sql_type.format, self.encoding.from_utf8
        return lambda value: convert(spell(value).encode())

    def _as_formatted(self, column: Column) -> Cells:
        return Cells.of_strings(column.type.format_all(column))

    def _converted(self, column: Column) -> Cells:
        """The general way, which suits any type and any character set."""
        encode = self.value_encoder(column.type)
        return Cells.of_items([b"" if value is None else encode(value) for value in column.to_list()])


@frozen
class BinaryWriter:
    text: TextWriter = TextWriter()
    """A string is the same in both forms."""

    def _write_packed(self, column: Column) -> Cells:
        """minidb packs these types as PostgreSQL sends them, but for the order of the bytes."""
        return Cells.of_fixed(column.values.astype(column.type.dtype.newbyteorder(">")))

    write_boolean = write_integer = write_float = _write_packed
    write_date = write_time = write_timestamp = write_timestamptz = write_interval = _write_packed

    def write_numeric(self, column: Column) -> Cells:
        if not column.is_packed:
            return Cells.of_items([encode_decimal(value) for value in column.type.decode(column)])
        words, counts = encode_scaled(column.values, column.scale)
        return Cells(words.view(np.dtype((np.void, words.shape[1] * words.itemsize)))[:, 0], counts * words.itemsize)

    def write_text(self, column: Column) -> Cells:
        return self.text.write_text(column)

    def write_tid(self, column: Column) -> Cells:
        return Cells.of_items([(value + 1).to_bytes(6) for value in column.values.tolist()])

    def write_bytea(self, column: Column) -> Cells:
        return Cells.of_items(column.type.decode(column))

    def value_encoder(self, sql_type: SqlType) -> Callable[[Any], bytes] | None:
        if sql_type.short_name in ("text", "varchar", "bpchar"):
            return self.text.value_encoder(sql_type)
        return _BINARY_ENCODERS.get(sql_type.short_name)


def localized(batch: Batch, timezone: str) -> Batch:
    """The same rows, with types that send themselves in the session's time zone."""
    if timezone == "UTC":
        return batch
    clock = Clock(timezone)
    if isinstance(batch, RowBatch):
        return RowBatch(batch.rows, [sql_type.localized(clock) for sql_type in batch.types])
    return Columns([evolve(column, type=column.type.localized(clock)) for column in batch.columns], len(batch))
