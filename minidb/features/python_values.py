"""Values as Python objects, for the Python API and for users' extensions. They are the objects that psycopg uses.

A type whose objects differ from the engine's own values registers with `objects_of`. Any other type gives its text.
"""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import singledispatch
from typing import Any

import numpy as np

from minidb.features.bytea import BYTEA
from minidb.features.dates.intervals import INTERVAL, Interval, IntervalType
from minidb.features.dates.types import (
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    DateType,
    TimestampType,
    TimestamptzType,
    TimeType,
)
from minidb.features.dates.zones import MICROSECOND
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.on_demand import load_offered
from minidb.kernel.types.base import Array, Column, SqlType, TypedValue
from minidb.kernel.types.batch import Batch, RowBatch
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL, FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT, UNKNOWN, TextType
from minidb.kernel.types.wire import FixedWidthType

NEEDS = ("bytea", "dates", "numeric")


EPOCH = datetime(2000, 1, 1)
_PLAIN_TYPES = {"bool", "int2", "int4", "int8", "float8", "numeric", "text", "varchar", "bpchar", "bytea"}
"""The engine's values of these types are already the objects that a program expects."""


@singledispatch
def objects_of(sql_type: SqlType, column: Column) -> list[Any]:
    """Extension point: return a Python object for each row, with None for NULL. By default it is the value's text."""
    if sql_type.short_name in _PLAIN_TYPES or isinstance(sql_type, TextType | FixedWidthType):
        return column.to_list()
    return Column(TEXT, sql_type.format_all(column), column.nulls).to_list()


@objects_of.register
def _floats(sql_type: FloatType, column: Column) -> list[Any]:
    if sql_type != REAL:
        return column.to_list()
    # By way of its digits, so that 0.1 does not widen to 0.10000000149011612.
    return column.with_none([float(text) for text in REAL.format_all(column).tolist()])


@objects_of.register
def _dates(sql_type: DateType, column: Column) -> list[Any]:
    return _moments(column, "D", datetime.min, datetime.max)


@objects_of.register
def _times(sql_type: TimeType, column: Column) -> list[Any]:
    moments = _moments(column, "us", EPOCH, datetime.combine(EPOCH, time.max))
    return [moment and moment.time() for moment in moments]


@objects_of.register
def _timestamps(sql_type: TimestampType, column: Column) -> list[Any]:
    return _moments(column, "us", datetime.min, datetime.max)


@objects_of.register
def _instants(sql_type: TimestamptzType, column: Column) -> list[Any]:
    zone, moments = sql_type.zone, _timestamps(sql_type, column)
    try:
        return [moment and moment.replace(tzinfo=UTC).astimezone(zone) for moment in moments]
    except OverflowError:
        raise _beyond_python(sql_type.format(max(filter(None, column.to_list()), key=abs))) from None


@objects_of.register
def _intervals(sql_type: IntervalType, column: Column) -> list[Any]:
    return [None if interval is None else _timedelta(interval) for interval in column.to_list()]


def python_rows(batch: Batch) -> list[tuple[Any, ...]]:
    if isinstance(batch, RowBatch) and all(sql_type.short_name in _PLAIN_TYPES for sql_type in batch.types):
        return batch.rows
    columns = [objects_of(column.type, column) for column in batch.columns]
    return list(zip(*columns, strict=True)) if columns else [()] * len(batch)


def _moments(column: Column, unit: str, first: datetime, last: datetime) -> list[Any]:
    """Counts of days or microseconds as dates or datetimes, which must lie from `first` to `last`."""
    epoch, lowest, highest = np.array([EPOCH, first, last], f"datetime64[{unit}]").astype(np.int64)
    counts: Array = np.where(column.null_mask(), 0, column.values).astype(np.int64)
    outside = counts[(counts < lowest - epoch) | (counts > highest - epoch)]
    if len(outside):
        raise _beyond_python(column.type.format(int(outside[0])))
    return column.with_none((counts + epoch).astype(f"datetime64[{unit}]").tolist())


def _timedelta(interval: Interval) -> timedelta:
    """A timedelta has no months, so a year counts as 365 days and each further month as 30."""
    years = int(interval.months / 12)
    try:
        return timedelta(interval.days + 365 * years + 30 * (interval.months - 12 * years), 0, interval.microseconds)
    except OverflowError:
        raise _beyond_python(INTERVAL.format(interval)) from None


def _beyond_python(text: str) -> SqlError:
    message = f'"{text}" is out of range for Python\'s datetime module'
    return SqlError(SqlState.DATETIME_FIELD_OVERFLOW, message, hint="Cast the value to text.")


def python_parameter(value: object) -> TypedValue:
    """A Python object as a parameter. A string is like a quoted literal: the place where it is used types it."""
    match value:
        case None | str():
            return TypedValue(UNKNOWN, value)
        case bool():
            return TypedValue(BOOLEAN, value)
        case int() if -(2**63) <= value < 2**63:
            return TypedValue(INTEGER if -(2**31) <= value < 2**31 else BIGINT, int(value))
        case int() | Decimal():
            return TypedValue(NUMERIC, NUMERIC.parse(str(Decimal(value))))
        case float():
            return TypedValue(DOUBLE, float(value))
        case bytes() | bytearray() | memoryview():
            return TypedValue(BYTEA, bytes(value))
        case date() | time() | timedelta():
            return _datetime_parameter(value)
        case np.generic():
            return _numpy_parameter(value)
    load_offered()
    return other_parameter(value)


@singledispatch
def other_parameter(value: object) -> TypedValue:
    """Extension point: a feature registers a function here for a class that stands for its type, such as `list`."""
    raise unsupported(f"parameters of type {type(value).__name__}")


def _datetime_parameter(value: date | time | timedelta) -> TypedValue:
    match value:
        case datetime() if value != value:  # pandas' NaT
            return python_parameter(None)
        case datetime() if value.utcoffset() is None:
            return TypedValue(TIMESTAMP, (value - EPOCH) // MICROSECOND)
        case datetime():
            return TypedValue(TIMESTAMPTZ, (value - EPOCH.replace(tzinfo=UTC)) // MICROSECOND)
        case date():
            return TypedValue(DATE, (value - EPOCH.date()).days)
        case time(tzinfo=None):
            return TypedValue(TIME, (datetime.combine(EPOCH, value) - EPOCH) // MICROSECOND)
        case timedelta():
            return TypedValue(INTERVAL, Interval(value.seconds * 10**6 + value.microseconds, value.days, 0))
    raise unsupported("the type time with time zone")


def _numpy_parameter(value: np.generic) -> TypedValue:
    if isinstance(value, np.floating):
        return TypedValue(REAL if value.itemsize <= 4 else DOUBLE, float(value))
    if isinstance(value, np.datetime64 | np.timedelta64):
        # Nanoseconds are too fine for Python's classes, and whatever these cannot hold comes out as a bare count.
        item = (value.astype(f"{value.dtype.kind}8[us]") if isinstance(value.item(), int) else value).item()
        if isinstance(item, int):
            raise _beyond_python(str(value))
        return python_parameter(item)
    if value.dtype.kind in "biu":
        return python_parameter(value.item())
    raise unsupported(f"parameters of type {type(value).__name__}")
