"""Taking dates, times and intervals apart into their fields."""

from collections.abc import Callable
from datetime import tzinfo
from functools import partial

import numpy as np

from minidb.features.dates import calendar
from minidb.features.dates.arithmetic import (
    TIMESTAMPS,
    exact_sum,
    map_finite,
    midnight,
    to_instants,
    to_local,
)
from minidb.features.dates.calendar import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    UNIX_EPOCH,
    day_number,
    toward_zero,
    year_month_day,
)
from minidb.features.dates.intervals import INTERVAL, UNITS, Interval, unit_named
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ, CalendarType
from minidb.features.dates.zones import Clock, find_zone, offset_at, offset_of_local, offsets
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.base import Array, Column, SqlType, concatenate
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import bounds
from minidb.kernel.types.text import TEXT

_CLOCK_SCALES = {"hour": 0, "minute": 0, "second": 6, "millisecond": 3, "microsecond": 0}
"""The fields of a clock. The last three are all the seconds and their fraction, with the point in different places."""
_MONTHS_IN = {"quarter": 3} | {unit: size.months for unit, size in UNITS.items() if size.months}
_ZONE_FIELDS = ("timezone", "timezone_hour", "timezone_minute")
_EVER_GROWING = ("year", "decade", "century", "millennium", "isoyear", "julian", "epoch")
_NOT_UNITS = ("dow", "isodow", "doy", "isoyear", "julian", "epoch", *_ZONE_FIELDS)


def _for_each_name(body: Callable[[str, Column], Column], returns: SqlType, names: Column, values: Column) -> Column:
    """Call `body` once for each unit or zone that `names` has, which is nearly always just one."""
    if names.is_constant:
        return body(names.values[0].decode(), values)
    if not len(names):
        return returns.column([])
    groups = {name: np.flatnonzero(names.values == name) for name in dict.fromkeys(names.values.tolist())}
    results = concatenate([body(name.decode(), values[rows]) for name, rows in groups.items()])
    return results[np.argsort(np.concatenate(list(groups.values())))]


def _unit(name: str, sql_type: SqlType, others: tuple[str, ...] = ()) -> str:
    if unit := name.lower() if name.lower() in others else unit_named(name):
        return unit
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'unit "{name.lower()}" not recognized for type {sql_type.name}')


def _not_supported(field: str, sql_type: SqlType) -> SqlError:
    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, f'unit "{field}" not supported for type {sql_type.name}')


# extract and date_part


@column_function("extract", TEXT, (DATE, TIME, TIMESTAMP, INTERVAL), returns=NUMERIC)
def extract(names: Column, values: Column, zone: tzinfo | None = None) -> Column:
    def as_numeric(name: str, values: Column) -> Column:
        field = _unit(name, values.type, _NOT_UNITS)
        return _with_infinities(field, values, NUMERIC.of_digits(*_field(field, values, zone)))

    return _for_each_name(as_numeric, NUMERIC, names, values)


@column_function("date_part", TEXT, (DATE, TIME, TIMESTAMP, INTERVAL), returns=DOUBLE)
def date_part(names: Column, values: Column, zone: tzinfo | None = None) -> Column:
    """`extract` in floats. Adding the same parts in the same order as PostgreSQL gives the same last digit."""

    def as_float(name: str, values: Column) -> Column:
        field = _unit(name, values.type, _NOT_UNITS)
        digits, scale = _field(field, values, zone)
        if field in ("second", "millisecond"):
            fraction = np.fmod(digits, SECOND)
            numbers = (digits - fraction) / 10**scale + fraction / 10**scale
        elif field == "epoch" and values.type.oid == INTERVAL.oid:
            (microseconds, _), *terms = _epoch_terms(values.values)
            numbers = sum((counts * (size / SECOND) for counts, size in terms), microseconds / SECOND)
        else:
            numbers = digits.astype(float) / 10**scale
        return _with_infinities(field, values, Column(DOUBLE, numbers))

    return _for_each_name(as_float, DOUBLE, names, midnight(values) if values.type == DATE else values)


column_function("extract", TEXT, TIMESTAMPTZ, returns=NUMERIC)(lambda a, b, *, clock: extract(a, b, clock.zone))
column_function("date_part", TEXT, TIMESTAMPTZ, returns=DOUBLE)(lambda a, b, *, clock: date_part(a, b, clock.zone))


def _with_infinities(field: str, moments: Column, results: Column) -> Column:
    """Infinity's year is infinite, but its month, which goes round and round, is NULL."""
    if not isinstance(moments.type, CalendarType) or (finite := moments.type.is_finite(moments.values)).all():
        return results
    if field not in _EVER_GROWING:
        return results[np.flatnonzero(finite)].spread(finite)
    infinities = results.type.encode([results.type.parse("-Infinity"), results.type.parse("Infinity")])
    return concatenate([infinities, results])[np.where(finite, np.arange(len(finite)) + 2, moments.values > 0)]


def _field(field: str, column: Column, zone: tzinfo | None) -> tuple[Array, int]:
    """A field of each value as integers, and how many of their digits follow the point."""
    sql_type, values = column.type.unmodified, (to_local(column, zone) if zone and field != "epoch" else column).values
    digits = None
    if field in _CLOCK_SCALES and sql_type != DATE:
        clock = values["microseconds"] if sql_type == INTERVAL else values if sql_type == TIME else values % DAY
        return _clock_field(field, clock), _CLOCK_SCALES[field]
    if field == "epoch":
        if sql_type == DATE:
            return (values.astype(np.int64) - UNIX_EPOCH) * 86_400, 0
        epoch = np.array([0 if sql_type == TIME else UNIX_EPOCH], np.int64)
        return exact_sum(*(_epoch_terms(values) if sql_type == INTERVAL else [(values, 1), (epoch, -DAY)])), 6
    if field in _ZONE_FIELDS and zone:
        east = values - column.values
        digits = east // SECOND if field == "timezone" else _clock_field(field.removeprefix("timezone_"), east)
    elif sql_type == INTERVAL:
        digits = _interval_field(field, values)
    elif isinstance(sql_type, CalendarType) and (field != "julian" or sql_type == DATE):
        digits = _calendar_field(field, (values // sql_type.per_day).astype(np.int64))
    if digits is None:
        raise _not_supported(field, sql_type)
    return digits, 0


def _clock_field(field: str, microseconds: Array) -> Array:
    if field == "hour":
        return toward_zero(microseconds, HOUR)
    rest: Array = np.fmod(microseconds, HOUR if field == "minute" else MINUTE)
    return toward_zero(rest, MINUTE) if field == "minute" else rest


def _calendar_field(field: str, days: Array) -> Array | None:
    first, last = bounds(days)
    if (last - first + 1) * 2 < len(days):  # days repeat, so work out each one just once
        table = _calendar_field(field, np.arange(first, last + 1, dtype=np.int64))
        return None if table is None else table[days - first]
    year, month, day = year_month_day(days)
    fields: dict[str, Callable[[], Array]] = {
        "day": lambda: day,
        "month": lambda: month,
        "quarter": lambda: (month + 2) // 3,
        "year": lambda: _skip_zero(year),
        "decade": lambda: year // 10,
        "century": lambda: _skip_zero((year + 99) // 100),
        "millennium": lambda: _skip_zero((year + 999) // 1000),
        "doy": lambda: days - day_number(year, 1, 0),
        "dow": lambda: calendar.days_since_monday(days + 1),
        "isodow": lambda: calendar.days_since_monday(days) + 1,
        "week": lambda: calendar.iso_year_and_week(days)[1],
        "isoyear": lambda: _skip_zero(calendar.iso_year_and_week(days)[0]),
        "julian": lambda: days - DATE.finite.start,
    }
    return fields[field]() if field in fields else None


def _skip_zero(years: Array) -> Array:
    """There was no year 0, and no 0th century."""
    return years - (years <= 0)


def _interval_field(field: str, intervals: Array) -> Array | None:
    if field != "day" and field not in _MONTHS_IN:
        return None
    counts: Array = intervals["days" if field == "day" else "months"].astype(np.int64)
    if field in ("month", "quarter"):
        counts = np.fmod(counts, 12)
    counts = toward_zero(counts, _MONTHS_IN.get(field, 1))
    return counts + 1 if field == "quarter" else counts


def _epoch_terms(intervals: Array) -> list[tuple[Array, int]]:
    """The parts of each interval, and the microseconds in one of each. Here a year is 365.25 days."""
    months = intervals["months"].astype(np.int64)
    calendar_terms = [(toward_zero(months, 12), 1461 * DAY // 4), (np.fmod(months, 12), 30 * DAY)]
    return [(intervals["microseconds"], 1), *calendar_terms, (intervals["days"], DAY)]


# Truncating


@column_function("date_trunc", TEXT, TIMESTAMP, returns=TIMESTAMP)
def truncate_timestamps(names: Column, timestamps: Column) -> Column:
    def truncate(name: str, rows: Column) -> Column:
        return map_finite(TIMESTAMP, partial(_start_of, _unit(name, TIMESTAMP)), rows)

    return _for_each_name(truncate, TIMESTAMP, names, timestamps)


@column_function("date_trunc", TEXT, TIMESTAMPTZ, returns=TIMESTAMPTZ)
def truncate_in_zone(names: Column, instants: Column, *, clock: Clock) -> Column:
    def start(unit: str, values: Array) -> Array:
        """A day may have begun at another offset, but an hour that comes twice must remain the same one of the two."""
        east = offsets(offset_at, values, clock.zone)
        local = _start_of(unit, values + east)
        starts: Array = local - (east if unit in _CLOCK_SCALES else offsets(offset_of_local, local, clock.zone))
        return starts

    def truncate(name: str, rows: Column) -> Column:
        return map_finite(TIMESTAMPTZ, partial(start, _unit(name, TIMESTAMPTZ)), rows)

    return _for_each_name(truncate, TIMESTAMPTZ, names, instants)


def _start_of(unit: str, timestamps: Array) -> Array:
    if unit in _CLOCK_SCALES or unit == "day":
        whole_units: Array = timestamps // UNITS[unit].length
        return whole_units * UNITS[unit].length
    days: Array = timestamps // DAY
    if unit == "week":
        monday: Array = days - calendar.days_since_monday(days)
        return monday * DAY
    year, month, _ = year_month_day(days)
    first_year = 0 if unit == "decade" else 1  # the 1990s began in 1990, but the 21st century in 2001
    months = ((year - first_year) * 12 + month - 1) // _MONTHS_IN[unit] * _MONTHS_IN[unit]
    return day_number(np.array([first_year], np.int64), months + 1, 1) * DAY


@column_function("date_trunc", TEXT, INTERVAL, returns=INTERVAL)
def truncate_intervals(names: Column, intervals: Column) -> Column:
    return _for_each_name(_truncate_intervals, INTERVAL, names, intervals)


def _truncate_intervals(name: str, intervals: Column) -> Column:
    unit = _unit(name, INTERVAL)
    if unit == "week":
        raise _not_supported(unit, INTERVAL)
    return INTERVAL.truncated(intervals, Interval(months=3) if unit == "quarter" else UNITS[unit])


@column_function("isfinite", (DATE, *TIMESTAMPS, INTERVAL), returns=BOOLEAN)
def isfinite(column: Column) -> Column:
    if isinstance(column.type, CalendarType):
        return Column(BOOLEAN, column.type.is_finite(column.values))
    return Column(BOOLEAN, np.ones(len(column), bool))


@column_function("timezone", TEXT, TIMESTAMPS, returns=(TIMESTAMPTZ, TIMESTAMP))
def at_time_zone(zones: Column, moments: Column) -> Column:
    """AT TIME ZONE turns either kind of timestamp into the other."""
    target, convert = (TIMESTAMPTZ, to_instants) if moments.type.oid == TIMESTAMP.oid else (TIMESTAMP, to_local)

    def in_zone(name: str, rows: Column) -> Column:
        return map_finite(target, np.asarray, convert(rows, find_zone(name)))

    return _for_each_name(in_zone, target, zones, moments)
