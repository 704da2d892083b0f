r"""Rows as bytes. They are stored a column at a time, so that a page of rows is loaded in a few array operations.

The bytes do not depend on how a page holds its tuples, on the platform or on any library. Numbers and times are in
PostgreSQL's binary format. Other values are their text, in UTF-8. NULLs take only a bit each.

>>> from minidb.kernel.types.integers import SMALLINT
>>> data = encode_column(SMALLINT.column([1, None, 258]))
>>> data.hex(" ")  # there are NULLs, the second row is one, the form is FIXED, and the values are 1 and 258
'01 40 00 00 01 01 02'
>>> decode_column(Fields(data), SMALLINT, 3).to_list()
[1, None, 258]

A row is known in the log by its tuple id. Rows that were inserted together have consecutive ids, so ids are stored as
runs:

>>> runs_of(np.array([4, 5, 6, 9])).tolist()
[[4, 3], [9, 1]]
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from minidb.features.durability.records import Fields, pack
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.storage.row_codec import Row
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column, SqlType, bytes_array, object_array
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.encodings import UTF8
from minidb.kernel.types.wire import FixedWidthType

MOST_ROWS = 2**16
"""The limit for one INSERT or DELETE record. A page never has more."""
MOST_SCALE = 2**14 - 1
_NUMBER = np.dtype(">i8")
_LENGTH = np.dtype(">u4")


class Form(IntEnum):
    FIXED = 0
    """Each value in PostgreSQL's binary format."""
    SCALED = 1
    """A scale, and then the digits of each numeric as one integer."""
    PADDED = 2
    """A width, and then each value's text with zero bytes up to that width."""
    COUNTED = 3
    """The length of each value, and then their bytes end to end."""


_ONE_NULL = b"\1\x80"
_NO_NULLS_FIXED = bytes([0, Form.FIXED])
_NO_NULLS_COUNTED = bytes([0, Form.COUNTED])


# Tuple ids


def runs_of(ids: Array) -> Array:
    """Return the first id and the length of each run of consecutive ids."""
    if ids.item(-1) - ids.item(0) == len(ids) - 1:  # the ids are sorted, so they are one run
        return np.array([[ids.item(0), len(ids)]])
    starts = np.flatnonzero(np.diff(ids, prepend=-2) != 1)
    return np.column_stack([ids[starts], np.diff(starts, append=len(ids))])


def encode_runs(runs: Array) -> bytes:
    return pack(runs.astype(_NUMBER).tobytes())


def decode_ids(fields: Fields, most: int = MOST_ROWS) -> Array:
    runs = np.frombuffer(fields.take(fields.number()), _NUMBER).astype(np.int64).reshape(-1, 2)
    firsts, lengths = runs.T
    if not 0 < lengths.min() <= lengths.max() <= most or lengths.sum() > most:
        raise ValueError("it has too many rows")
    rows_before = lengths.cumsum() - lengths
    ids: Array = (firsts - rows_before).repeat(lengths) + np.arange(lengths.sum())
    return ids


# Writing values


def encode_row(row: Row, layout: Layout) -> bytes:
    """The form of `encode_rows` for one row of Python values."""
    pieces = []
    for value, attribute in zip(row, layout.attributes, strict=True):
        sql_type = attribute.type
        if value is None:
            pieces.append(_ONE_NULL)
        elif isinstance(sql_type, FixedWidthType):
            pieces += [_NO_NULLS_FIXED, sql_type.send(value, UTF8)]
        else:
            data = value if _holds_bytes(sql_type) else sql_type.format(value).encode()
            pieces += [_NO_NULLS_COUNTED, len(data).to_bytes(_LENGTH.itemsize), data]
    return b"".join(pieces)


def encode_rows(rows: Batch) -> bytes:
    return b"".join(map(encode_column, rows.columns))


def encode_column(column: Column) -> bytes:
    if column.nulls is None or not column.nulls.any():
        return b"\0" + _encode_values(column)
    present = column[np.flatnonzero(~column.nulls)]
    values = _encode_values(present) if len(present) else b""
    return b"\1" + np.packbits(column.nulls).tobytes() + values


def _encode_values(column: Column) -> bytes:
    sql_type = column.type
    if isinstance(sql_type, FixedWidthType):
        return bytes([Form.FIXED]) + column.values.astype(sql_type.dtype.newbyteorder(">")).tobytes()
    if sql_type.has_scale and column.is_packed:
        return bytes([Form.SCALED]) + column.scale.to_bytes(2) + column.values.astype(_NUMBER).tobytes()
    texts = column.values if _holds_bytes(sql_type) else sql_type.format_all(column)
    if texts.dtype.kind == "S" and texts.itemsize <= MAX_PACKED_BYTES:
        return bytes([Form.PADDED]) + texts.itemsize.to_bytes(2) + texts.tobytes()
    items = texts.tolist()
    return b"".join([bytes([Form.COUNTED]), np.array(list(map(len, items)), _LENGTH).tobytes(), *items])


def _holds_bytes(sql_type: SqlType) -> bool:
    """True for bytea, whose text would be twice as long as its bytes."""
    return sql_type.dtype.hasobject


# Reading values. The file may hold anything, so every value is checked, as one from a client would be.


def decode_rows(fields: Fields, types: Sequence[SqlType], count: int) -> Batch:
    columns = []
    with Reservation() as reservation:  # a NULL takes a bit in the file, but a whole value's room in a column
        for sql_type in types:
            columns.append(decode_column(fields, sql_type, count))
            reservation.add(0 if columns[-1].is_constant else columns[-1].values.nbytes)
    if fields.has_more:
        raise ValueError("it has more columns than its table")
    return Columns(columns, count)


def decode_column(fields: Fields, sql_type: SqlType, count: int) -> Column:
    if fields.take(1) == b"\0":
        return _decode_values(fields, sql_type, count)
    bitmap = np.frombuffer(fields.take((count + 7) // 8), np.uint8)
    is_present = np.unpackbits(bitmap, count=count) == 0
    if not is_present.any():
        return sql_type.column([None]).repeat(count)
    return _decode_values(fields, sql_type, int(is_present.sum())).spread(is_present)


def _decode_values(fields: Fields, sql_type: SqlType, count: int) -> Column:
    (form,) = fields.take(1)
    if form == Form.FIXED and isinstance(sql_type, FixedWidthType):
        return sql_type.receive_all(fields.take(count * sql_type.dtype.itemsize))
    if form == Form.SCALED and sql_type.has_scale:
        scale = int.from_bytes(fields.take(2))
        digits = np.frombuffer(fields.take(count * _NUMBER.itemsize), _NUMBER).astype(np.int64)
        if scale > MOST_SCALE:
            raise ValueError(f"a numeric cannot have a scale of {scale}")
        return Column(sql_type, digits, scale=scale)
    if form == Form.COUNTED and _holds_bytes(sql_type):
        return Column(sql_type, object_array(_counted_items(fields, count)))
    if form == Form.COUNTED and not isinstance(sql_type, FixedWidthType):
        return sql_type.parse_all(bytes_array(list(map(UTF8.to_utf8, _counted_items(fields, count)))))
    if form == Form.PADDED and not isinstance(sql_type, FixedWidthType):
        return sql_type.parse_all(_padded_texts(fields, count))
    raise ValueError(f"a column of type {sql_type} has no form {form}")


def _counted_items(fields: Fields, count: int) -> list[bytes]:
    lengths = np.frombuffer(fields.take(count * _LENGTH.itemsize), _LENGTH)
    return list(map(fields.take, lengths.tolist()))


def _padded_texts(fields: Fields, count: int) -> Array:
    width = int.from_bytes(fields.take(2))
    if not 0 < width <= MAX_PACKED_BYTES:
        raise ValueError(f"text cannot have a width of {width}")
    data = fields.take(count * width)
    texts = np.frombuffer(data, f"S{width}")
    codes = np.frombuffer(data, np.uint8)
    if np.count_nonzero(codes) != np.strings.str_len(texts).sum():
        raise ValueError("a text has a zero byte")
    if not data.isascii():
        data.decode()  # this raises a ValueError unless it is UTF-8
        if (codes[::width] >> 6 == 0b10).any():
            raise ValueError("a text starts in the middle of a character")
    return texts
