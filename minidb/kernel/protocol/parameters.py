"""Values of parameters and of binary COPY, from the text or binary that the client sent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minidb.features.dates.calendar import DAY, out_of_range
from minidb.features.dates.dates import CalendarType
from minidb.features.dates.times import TIME
from minidb.features.dates.zones import Clock
from minidb.features.numeric.binary import read_decimal
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.guard import paced
from minidb.kernel.protocol.framing import Reader
from minidb.kernel.protocol.requests import Format
from minidb.kernel.types.base import Category, SqlType, TypedValue
from minidb.kernel.types.column import Column
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.integers import IntegerType


def decode_parameter(
    sql_type: SqlType, data: bytes | None, format: Format, clock: Clock, encoding: Encoding = UTF8
) -> TypedValue:
    if data is None:
        return TypedValue(sql_type, None)
    if format is Format.TEXT:
        return TypedValue(sql_type, sql_type.localized(clock).parse(encoding.read(data)))
    return TypedValue(sql_type, _binary_value(sql_type, data, encoding))


def binary_column(sql_type: SqlType, items: Sequence[bytes | None], encoding: Encoding) -> Column:
    """Many values at once, made to fit the type's modifiers."""
    given = [item for item in items if item is not None]
    if not given:
        return sql_type.column([None]).repeat(len(items))
    if _is_sent_as_packed(sql_type) and set(map(len, given)) == {sql_type.dtype.itemsize}:
        column = _packed(sql_type, b"".join(given))
    else:
        column = sql_type.encode([_binary_value(sql_type, item, encoding) for item in paced(given)])
    if sql_type.modifiers:
        column = sql_type.fit(column, explicit=False)
    return column if len(given) == len(items) else column.spread(np.array([item is not None for item in items]))


def _binary_value(sql_type: SqlType, data: bytes, encoding: Encoding) -> Any:
    if sql_type.category in (Category.STRING, Category.UNKNOWN):
        return sql_type.parse(encoding.read(data))
    reader = Reader(data)
    value = _read_binary(sql_type, reader, encoding)
    if reader.remaining:
        raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format")
    return value


def _read_binary(sql_type: SqlType, reader: Reader, encoding: Encoding) -> Any:
    match sql_type.short_name:
        case "int2" | "int4" | "int8":
            return reader.signed(sql_type.dtype.itemsize)
        case "bool":
            return reader.unsigned(1) != 0
        case "bytea":
            return reader.take(reader.remaining)
        case "tid":
            return reader.unsigned(6) - 1
        case "numeric":
            return read_decimal(reader)
    if sql_type.dtype.kind == "S":
        return sql_type.receive(reader.take(reader.remaining), encoding)
    return sql_type.decode(_packed(sql_type, reader.take(sql_type.dtype.itemsize)))[0]


def _is_sent_as_packed(sql_type: SqlType) -> bool:
    return isinstance(sql_type, IntegerType | FloatType) or sql_type.category in (Category.DATETIME, Category.TIMESPAN)


def _packed(sql_type: SqlType, data: bytes) -> Column:
    """Not every pattern of bits is a value, so they are checked."""
    values = np.frombuffer(data, sql_type.dtype.newbyteorder(">")).astype(sql_type.dtype)
    if isinstance(sql_type, FloatType):
        with np.errstate(invalid="ignore"):  # a signalling NaN is just a NaN
            values[np.isnan(values)] = np.nan
    if isinstance(sql_type, CalendarType) and len(finite := values[sql_type.is_finite(values)]):
        sql_type.check(finite)
    if sql_type.unmodified == TIME and not 0 <= values.min() <= values.max() <= DAY:
        raise out_of_range("time")
    return Column(sql_type, values)
