"""A statement's parameters, from the text or binary that the client sent."""

from typing import Any

import numpy as np

from minidb.errors import SqlError, SqlState
from minidb.protocol.framing import Reader
from minidb.protocol.numerics import read_decimal
from minidb.protocol.requests import Format
from minidb.types.base import Category, SqlType, TypedValue
from minidb.types.calendar import DAY, out_of_range
from minidb.types.column import Column
from minidb.types.dates import CalendarType
from minidb.types.text import decode_utf8
from minidb.types.times import TIME
from minidb.types.zones import Clock


def decode_parameter(sql_type: SqlType, data: bytes | None, format: Format, clock: Clock) -> TypedValue:
    if data is None:
        return TypedValue(sql_type, None)
    if format is Format.TEXT or sql_type.category in (Category.STRING, Category.UNKNOWN):
        return TypedValue(sql_type, sql_type.localized(clock).parse(decode_utf8(data)))
    reader = Reader(data)
    value = _read_binary(sql_type, reader)
    if reader.remaining:
        raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format in bind parameter")
    return TypedValue(sql_type, value)


def _read_binary(sql_type: SqlType, reader: Reader) -> Any:
    match sql_type.short_name:
        case "bool":
            return reader.unsigned(1) != 0
        case "bytea":
            return reader.take(reader.remaining)
        case "numeric":
            return read_decimal(reader)
    packed = np.frombuffer(reader.take(sql_type.dtype.itemsize), sql_type.dtype.newbyteorder(">"))
    with np.errstate(invalid="ignore"):  # a signalling NaN is just a NaN
        (value,) = sql_type.decode(Column(sql_type, packed.astype(sql_type.dtype)))
    # Not every pattern of bits is a value.
    if isinstance(sql_type, CalendarType) and sql_type.is_finite(packed).all():
        sql_type.check(packed)
    if sql_type == TIME and not 0 <= value <= DAY:
        raise out_of_range("time")
    return value
