"""A statement's parameters, from the text or binary that the client sent."""

from typing import Any

import numpy as np

from minidb.errors import SqlError, SqlState
from minidb.protocol.framing import Reader
from minidb.protocol.numerics import read_decimal
from minidb.protocol.requests import Format
from minidb.types.base import Category, SqlType, TypedValue
from minidb.types.column import Column
from minidb.types.text import decode_utf8

_DAY = 86_400_000_000
_FIRST_DAY = -2_451_545  # 24 November 4714 BC, counted from 2000-01-01
_TIMESTAMPS = range(_FIRST_DAY * _DAY, 106_751_983 * _DAY)  # through the year 294276
_INFINITE_TIMESTAMPS = (-(2**63), 2**63 - 1)

# Not every pattern of bits is a value. For each type where that is so: the finite values, and the infinities.
_VALID: dict[str, tuple[range, tuple[int, ...]]] = {
    "date": (range(_FIRST_DAY, 2_145_031_949), (-(2**31), 2**31 - 1)),  # through the year 5874897
    "time": (range(_DAY + 1), ()),
    "timestamp": (_TIMESTAMPS, _INFINITE_TIMESTAMPS),
    "timestamptz": (_TIMESTAMPS, _INFINITE_TIMESTAMPS),
}


def decode_parameter(sql_type: SqlType, data: bytes | None, format: Format) -> TypedValue:
    if data is None:
        return TypedValue(sql_type, None)
    if format is Format.TEXT or sql_type.category in (Category.STRING, Category.UNKNOWN):
        return TypedValue(sql_type, sql_type.parse(decode_utf8(data)))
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
    if sql_type.short_name in _VALID:
        finite, infinities = _VALID[sql_type.short_name]
        if value not in finite and value not in infinities:
            raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f"{sql_type.short_name} out of range")
    return value
