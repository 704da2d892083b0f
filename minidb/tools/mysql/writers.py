"""MySQL's two forms of a value, text and binary, a column at a time (idea 4).

Text goes out in the character set of the results. The general way is to make a string of each value and convert
that. But numbers and dates are ASCII, so they need converting only for UCS-2, UTF-16 and UTF-32, and then it is
enough to widen each byte. A writer knows which case it has from the column's type.
"""

import numpy as np
from attrs import evolve, frozen

from minidb.features.bytea import ByteaType
from minidb.features.characters import CHAR
from minidb.features.dates.calendar import DAY, clock_fields, day_number, year_month_day
from minidb.features.dates.intervals import IntervalType
from minidb.features.dates.parsing import write_layout
from minidb.features.dates.types import (
    DATE,
    MAX_PRECISION,
    TIMESTAMP,
    CalendarType,
    DateType,
    TimestampType,
    TimestamptzType,
    TimeType,
)
from minidb.features.dates.zones import offset_at, offsets
from minidb.features.encodings import is_ascii_compatible, mysql_name
from minidb.features.numeric.type import NumericType
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array, Column, Field, SqlType, bytes_array
from minidb.kernel.types.boolean import BooleanType
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.text import TextType
from minidb.kernel.types.wire import Cells, FixedWidthType
from minidb.tools.mysql.charsets import collation_id
from minidb.tools.mysql.responses import Definition, FieldType, Flag
from minidb.tools.mysql.translation.literals import float_text

LONGEST = 2**32 - 1
ANY_DECIMALS = 31


@frozen
class TextWriter:
    encoding: Encoding = UTF8
    direct: bool = True
    """The setting `enable_direct_send`."""

    def write(self, column: Column) -> Cells:
        match column.type:
            case TextType():
                return self._text(column)
            case BooleanType():
                return self._ascii(np.where(column.values, b"1", b"0"))
            case FloatType():
                is_single = column.type.dtype.itemsize == 4
                texts = [float_text(value, is_single).encode() for value in column.values.tolist()]
                return self._ascii(bytes_array(texts))
            case ByteaType():
                return Cells.of_items(column.type.decode(column))
            case DateType():
                return self._ascii(write_layout(b"0000-00-00", year_month_day(_moments(column) // DAY)))
            case TimeType():
                return self._with_fraction(write_layout(b"00:00:00.000000", clock_fields(column.values)), column)
            case TimestampType():
                texts_in_full = write_layout(b"0000-00-00 00:00:00.000000", _fields(_moments(column)))
                return self._with_fraction(texts_in_full, column)
        return self._ascii(column.type.format_all(column)) if column.type.is_ascii else self._text(column)

    def _text(self, column: Column) -> Cells:
        texts = column.type.cast_to_text(column)  # MySQL sends a char without its padding
        if column.nulls is not None and self.encoding is not UTF8:
            texts = np.where(column.nulls, b"", texts)  # what stands under a NULL might not convert
        return Cells.of_strings(self.encoding.all_from_utf8(texts)) if self.direct else self._converted(texts)

    def _with_fraction(self, texts: Array, column: Column) -> Cells:
        """As many decimal places as the type declares, or else as many as each value needs."""
        if column.type.modifiers:
            texts = texts.astype(f"S{texts.itemsize - MAX_PRECISION + column.type.modifiers[0]}")
        return self._ascii(np.strings.rstrip(texts if column.type.modifiers else np.strings.rstrip(texts, b"0"), b"."))

    def _ascii(self, texts: Array) -> Cells:
        if self.direct and is_ascii_compatible(self.encoding):
            return Cells.of_strings(texts)
        if self.direct and not texts.dtype.hasobject:
            return _widened(texts, len(self.encoding.from_utf8(b"0")))
        return self._converted(texts)

    def _converted(self, texts: Array) -> Cells:
        """The general way, which suits any type and any character set."""
        strings = [text.decode() for text in texts.tolist()]
        return Cells.of_items([self.encoding.from_utf8(string.encode()) for string in strings])


@frozen
class BinaryWriter:
    text: TextWriter = TextWriter()

    def write(self, column: Column) -> Cells:
        match column.type:
            case CalendarType():
                return _binary_moments(column)
            case TimeType():
                return _binary_times(column)
            case FixedWidthType() if not isinstance(column.type, IntervalType):
                return Cells.of_fixed(column.values.astype(column.type.dtype.newbyteorder("<"), copy=False))
        return self.text.write(column)


def _binary_moments(column: Column) -> Cells:
    """The parts that are zero at its end are left out, so a date takes four bytes."""
    *_, fraction = fields = _fields(moments := _moments(column))
    lengths = np.where(fraction, 11, np.where(moments % DAY, 7, 4))
    return Cells(_records("<u2, u1, u1, u1, u1, u1, <u4", fields), lengths)


def _binary_times(column: Column) -> Cells:
    """A sign, days, and the rest. Only 24:00:00 has a day."""
    days, rest = np.divmod(column.values, DAY)
    *_, fraction = fields = (np.zeros_like(days), days, *clock_fields(rest))
    lengths = np.where(fraction, 12, np.where(column.values, 8, 0))
    return Cells(_records("u1, <u4, u1, u1, u1, <u4", fields), lengths)


def _definition(sql_type: SqlType, encoding: Encoding) -> Definition:
    """Say what the two writers will send for this type."""
    match sql_type:
        case BooleanType():
            return Definition(FieldType.TINY, 1)
        case FloatType():
            kind, length = (FieldType.FLOAT, 12) if sql_type.dtype.itemsize == 4 else (FieldType.DOUBLE, 22)
            return Definition(kind, length, ANY_DECIMALS)
        case NumericType():
            digits, scale, *_ = (*(sql_type.modifiers or (65, 30)), 0)
            return Definition(FieldType.NEWDECIMAL, digits + 1 + (scale > 0), min(max(scale, 0), ANY_DECIMALS))
        case ByteaType():
            return Definition(FieldType.BLOB, LONGEST, flags=Flag.BLOB | Flag.BINARY)
        case DateType():
            return Definition(FieldType.DATE, 10, flags=Flag.BINARY)
        case TimeType() | TimestampType():
            kind, length = (FieldType.TIME, 10) if isinstance(sql_type, TimeType) else (FieldType.DATETIME, 19)
            (places,) = sql_type.modifiers or (MAX_PRECISION,)
            return Definition(kind, length + bool(places) + places, places, flags=Flag.BINARY)
        case FixedWidthType(dtype=dtype) if dtype.kind in "iu":
            kind = {2: FieldType.SHORT, 4: FieldType.LONG, 8: FieldType.LONGLONG}[dtype.itemsize]
            return Definition(kind, len(str(-(256**dtype.itemsize // 2))), flags=Flag.UNSIGNED * (dtype.kind == "u"))
    if sql_type.is_ascii:
        return Definition(FieldType.VAR_STRING, 256, collation=collation_id(encoding))
    widest = {"latin1": 1, "ucs2": 2}.get(str(mysql_name(encoding)), 4)
    length = sql_type.modifiers[0] * widest if sql_type.modifiers else 2**24
    kind = FieldType.STRING if sql_type.unmodified == CHAR else FieldType.VAR_STRING
    return Definition(kind, length, collation=collation_id(encoding))


def describe(field: Field, encoding: Encoding) -> Definition:
    return evolve(_definition(field.type, encoding), name=field.name)


def _moments(column: Column) -> Array:
    """Dates or timestamps as microseconds on the session's clock. MySQL's years have four digits."""
    sql_type = column.type
    assert isinstance(sql_type, CalendarType)
    first, end = (day_number(year, 1, 1) * sql_type.per_day for year in (1, 10_000))
    stored = values = np.where(column.null_mask(), 0, column.values).astype(np.int64)
    if isinstance(sql_type, TimestamptzType):
        values = values.clip(first - DAY, end + DAY)
        values = values + offsets(offset_at, values, sql_type.zone)
    if len(outside := stored[(values < first) | (values >= end)]):
        message = f'"{sql_type.format(int(outside[0]))}" is out of range for MySQL\'s clients'
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, message, hint="Cast the value to text.")
    return values * (TIMESTAMP.per_day if sql_type == DATE else 1)


def _fields(moments: Array) -> tuple[Array, ...]:
    return *year_month_day(moments // DAY), *clock_fields(moments % DAY)


def _records(layout: str, fields: tuple[Array, ...]) -> Array:
    records = np.empty(len(fields[0]), layout)
    for name, values in zip(records.dtype.names or (), fields, strict=True):
        records[name] = values
    return records.view(f"V{records.itemsize}")


def _widened(texts: Array, unit: int) -> Cells:
    r"""ASCII in a character set whose units have several bytes.

    >>> _widened(np.array([b"42", b"7"]), unit=2).to_list()
    [b'\x004\x002', b'\x007']
    """
    units = np.ascontiguousarray(texts).view(np.uint8).astype(f">u{unit}")
    return Cells(units.view(f"V{texts.itemsize * unit}"), np.strings.str_len(texts) * unit)
