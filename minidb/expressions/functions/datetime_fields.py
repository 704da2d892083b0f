"""Taking dates, times and intervals apart into their fields, and putting them together."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated

import numpy as np

from minidb.errors import SqlError, SqlState, unsupported
from minidb.expressions.functions.datetime_arithmetic import IntervalValue, exact_sum, map_finite, midnight
from minidb.expressions.registry import column_function, scalar_function, scalar_function_named
from minidb.types import calendar
from minidb.types.base import SqlType
from minidb.types.boolean import BOOLEAN
from minidb.types.calendar import DAY, HOUR, MINUTE, SECOND, UNIX_EPOCH, day_number, toward_zero, year_month_day
from minidb.types.column import Array, Column, concatenate
from minidb.types.dates import DATE, CalendarType
from minidb.types.floats import DOUBLE
from minidb.types.integers import INTEGER
from minidb.types.intervals import INTERVAL, UNITS, Interval, unit_named
from minidb.types.numeric import NUMERIC
from minidb.types.text import TEXT
from minidb.types.times import TIME
from minidb.types.timestamps import TIMESTAMP, TIMESTAMPTZ

Integer = Annotated[int, INTEGER]
Timestamp = Annotated[int, TIMESTAMP]
Timestamptz = Annotated[int, TIMESTAMPTZ]

_CLOCK_SCALES = {"hour": 0, "minute": 0, "second": 6, "millisecond": 3, "microsecond": 0}
"""The fields of a clock. The last three are all the seconds and their fraction, with the point in different places."""
_MONTHS_IN = {"quarter": 3} | {unit: size.months for unit, size in UNITS.items() if size.months}
_ZONE_FIELDS = ("timezone", "timezone_hour", "timezone_minute")
_EVER_GROWING = ("year", "decade", "century", "millennium", "isoyear", "julian", "epoch")
_NOT_UNITS = ("dow", "isodow", "doy", "isoyear", "julian", "epoch", *_ZONE_FIELDS)


def _for_each_field(
    body: Callable[[str, Column], Column], returns: SqlType, names: Column, values: Column, others: tuple[str, ...]
) -> Column:
    """Call `body` once for each field that `names` has, which is nearly always one: a unit, or one of `others`."""

    def call(name: str, rows: Column) -> Column:
        if field := name.lower() if name.lower() in others else unit_named(name):
            return body(field, rows)
        message = f'unit "{name.lower()}" not recognized for type {values.type.name}'
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)

    if names.is_constant:
        return call(names.values[0].decode(), values)
    if not len(names):
        return returns.column([])
    groups = {name: np.flatnonzero(names.values == name) for name in dict.fromkeys(names.values.tolist())}
    results = concatenate([call(name.decode(), values[rows]) for name, rows in groups.items()])
    return results[np.argsort(np.concatenate(list(groups.values())))]


def _not_supported(field: str, sql_type: SqlType) -> SqlError:
    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, f'unit "{field}" not supported for type {sql_type.name}')


# extract and date_part


@column_function("extract", TEXT, DATE, returns=NUMERIC)
@column_function("extract", TEXT, TIME, returns=NUMERIC)
@column_function("extract", TEXT, TIMESTAMP, returns=NUMERIC)
@column_function("extract", TEXT, TIMESTAMPTZ, returns=NUMERIC)
@column_function("extract", TEXT, INTERVAL, returns=NUMERIC)
def extract(names: Column, values: Column) -> Column:
    def as_numeric(field: str, values: Column) -> Column:
        digits, scale = _field(field, values)
        if digits.dtype == object:
            return _with_infinities(field, values, NUMERIC.encode([Decimal(f"{item}e-{scale}") for item in digits]))
        return _with_infinities(field, values, NUMERIC.packed(digits, scale))

    return _for_each_field(as_numeric, NUMERIC, names, values, _NOT_UNITS)


@column_function("date_part", TEXT, DATE, returns=DOUBLE)
@column_function("date_part", TEXT, TIME, returns=DOUBLE)
@column_function("date_part", TEXT, TIMESTAMP, returns=DOUBLE)
@column_function("date_part", TEXT, TIMESTAMPTZ, returns=DOUBLE)
@column_function("date_part", TEXT, INTERVAL, returns=DOUBLE)
def date_part(names: Column, values: Column) -> Column:
    """`extract` in floats. Adding the same parts in the same order as PostgreSQL gives the same last digit."""

    def as_float(field: str, values: Column) -> Column:
        digits, scale = _field(field, values)
        if field in ("second", "millisecond"):
            fraction = np.fmod(digits, SECOND)
            numbers = (digits - fraction) / 10**scale + fraction / 10**scale
        elif field == "epoch" and values.type.oid == INTERVAL.oid:
            (microseconds, _), *terms = _epoch_terms(values.values)
            numbers = sum((counts * (size / SECOND) for counts, size in terms), microseconds / SECOND)
        else:
            numbers = digits.astype(float) / 10**scale
        return _with_infinities(field, values, Column(DOUBLE, numbers))

    return _for_each_field(as_float, DOUBLE, names, midnight(values) if values.type == DATE else values, _NOT_UNITS)


def _with_infinities(field: str, moments: Column, results: Column) -> Column:
    """Infinity's year is infinite, but its month, which goes round and round, is NULL."""
    if not isinstance(moments.type, CalendarType) or (finite := moments.type.is_finite(moments.values)).all():
        return results
    if field not in _EVER_GROWING:
        return results[np.flatnonzero(finite)].spread(finite)
    infinities = results.type.encode([results.type.parse("-Infinity"), results.type.parse("Infinity")])
    return concatenate([infinities, results])[np.where(finite, np.arange(len(finite)) + 2, moments.values > 0)]


def _field(field: str, column: Column) -> tuple[Array, int]:
    """A field of each value as integers, and how many of their digits follow the point."""
    sql_type, values = column.type.unmodified, column.values
    digits = None
    if field in _CLOCK_SCALES and sql_type != DATE:
        clock = values["microseconds"] if sql_type == INTERVAL else values if sql_type == TIME else values % DAY
        return _clock_field(field, clock), _CLOCK_SCALES[field]
    if field == "epoch":
        if sql_type == DATE:
            return (values.astype(np.int64) - UNIX_EPOCH) * 86_400, 0
        epoch = np.array([0 if sql_type == TIME else UNIX_EPOCH])
        return exact_sum(*(_epoch_terms(values) if sql_type == INTERVAL else [(values, 1), (epoch, -DAY)])), 6
    if field in _ZONE_FIELDS and sql_type == TIMESTAMPTZ:
        digits = np.zeros(len(values), np.int64)
    elif sql_type == INTERVAL:
        digits = _interval_field(field, values)
    elif isinstance(sql_type, CalendarType) and (field != "julian" or sql_type == DATE):
        digits = _calendar_field(field, values.astype(np.int64) // sql_type.per_day)
    if digits is None:
        raise _not_supported(field, sql_type)
    return digits, 0


def _clock_field(field: str, microseconds: Array) -> Array:
    if field == "hour":
        return toward_zero(microseconds, HOUR)
    rest: Array = np.fmod(microseconds, HOUR if field == "minute" else MINUTE)
    return toward_zero(rest, MINUTE) if field == "minute" else rest


def _calendar_field(field: str, days: Array) -> Array | None:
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
@column_function("date_trunc", TEXT, TIMESTAMPTZ, returns=TIMESTAMPTZ)
def truncate_timestamps(names: Column, timestamps: Column) -> Column:
    target = TIMESTAMPTZ if timestamps.type.oid == TIMESTAMPTZ.oid else TIMESTAMP

    def truncate(unit: str, rows: Column) -> Column:
        return map_finite(target, lambda values: _start_of(unit, values), rows)

    return _for_each_field(truncate, target, names, timestamps, ())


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
    return day_number(np.array([first_year]), months + 1, 1) * DAY


@column_function("date_trunc", TEXT, INTERVAL, returns=INTERVAL)
def truncate_intervals(names: Column, intervals: Column) -> Column:
    return _for_each_field(_truncate_intervals, INTERVAL, names, intervals, ())


def _truncate_intervals(unit: str, intervals: Column) -> Column:
    microseconds, days, months = (intervals.values[name] for name in Interval._fields)
    if unit in _CLOCK_SCALES:
        return INTERVAL.from_fields(microseconds - np.fmod(microseconds, UNITS[unit].microseconds), days, months)
    if unit == "week":
        raise _not_supported(unit, INTERVAL)
    months = months - np.fmod(months, _MONTHS_IN.get(unit, 1))
    return INTERVAL.from_fields(np.zeros_like(microseconds), days if unit == "day" else 0, months)


@scalar_function
def interval_field(text: str, field: str) -> IntervalValue:
    """`INTERVAL '90' DAY`: a bare number counts that field, and smaller fields are dropped."""
    if (unit := field.lower()) not in ("year", "month", "day", "hour", "minute", "second"):
        raise unsupported(f'"{field}" as the field of an interval')
    interval = INTERVAL.parse(text, unit)
    return interval if unit == "second" else INTERVAL.decode(_truncate_intervals(unit, INTERVAL.encode([interval])))[0]


# Putting together


@scalar_function
def make_date(year: Integer, month: Integer, day: Integer) -> Annotated[int, DATE]:
    """A negative year is BC."""
    if not (year and 1 <= month <= 12 and 1 <= day <= calendar.month_length(year + (year < 0), month)):
        message = f"date field value out of range: {year}-{month:02}-{day:02}"
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, message)
    return _checked(DATE, day_number(year + (year < 0), month, day))


@scalar_function
def make_time(hour: Integer, minute: Integer, seconds: float) -> Annotated[int, TIME]:
    microseconds = round(seconds * SECOND) if abs(seconds) < 61 else -1
    total = hour * HOUR + minute * MINUTE + microseconds
    if not (hour >= 0 and 0 <= minute < 60 and 0 <= microseconds <= MINUTE and total <= DAY):
        message = f"time field value out of range: {hour}:{minute:02}:{seconds:02g}"
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, message)
    return total


@scalar_function
def make_timestamp(
    year: Integer, month: Integer, day: Integer, hour: Integer, minute: Integer, seconds: float
) -> Timestamp:
    return _checked(TIMESTAMP, make_date(year, month, day) * DAY + make_time(hour, minute, seconds))


@scalar_function
def to_timestamp(seconds_since_1970: float) -> Timestamptz:
    if math.isinf(seconds_since_1970):
        return TIMESTAMP.infinity if seconds_since_1970 > 0 else TIMESTAMP.minus_infinity
    if not abs(seconds_since_1970) < 1e14:  # also true of NaN
        raise calendar.out_of_range("timestamp")
    return _checked(TIMESTAMP, round((seconds_since_1970 + UNIX_EPOCH * 86_400) * SECOND))


def _checked(sql_type: CalendarType, value: int) -> int:
    if value not in sql_type.finite:
        raise calendar.out_of_range(sql_type.noun)
    return value


@scalar_function
def age(later: Timestamp, earlier: Timestamp) -> IntervalValue:
    """Subtract field by field, as on paper. A borrowed month has as many days as the earlier date's month."""
    if later < earlier:
        return Interval(*(-field for field in age(earlier, later)))
    year, month, day = year_month_day(_checked(TIMESTAMP, later) // DAY)
    from_year, from_month, from_day = year_month_day(_checked(TIMESTAMP, earlier) // DAY)
    days, microseconds = divmod((day - from_day) * DAY + later % DAY - earlier % DAY, DAY)
    months = (year - from_year) * 12 + month - from_month
    if days < 0:
        months, days = months - 1, days + calendar.month_length(from_year, from_month)
    return Interval(microseconds, days, months)


@scalar_function_named("age")
def age_in_zone(later: Timestamptz, earlier: Timestamptz) -> IntervalValue:
    return age(later, earlier)


@column_function("isfinite", DATE, returns=BOOLEAN)
@column_function("isfinite", TIMESTAMP, returns=BOOLEAN)
@column_function("isfinite", TIMESTAMPTZ, returns=BOOLEAN)
@column_function("isfinite", INTERVAL, returns=BOOLEAN)
def isfinite(column: Column) -> Column:
    if isinstance(column.type, CalendarType):
        return Column(BOOLEAN, column.type.is_finite(column.values))
    return Column(BOOLEAN, np.ones(len(column), bool))


# AT TIME ZONE, which turns either kind of timestamp into the other


@scalar_function_named("timezone")
def instant_in_zone(zone: str, local: Timestamp) -> Timestamptz:
    if local not in TIMESTAMP.finite:
        return local
    return _checked(TIMESTAMP, calendar.to_utc(local, calendar.find_zone(zone)))


@scalar_function_named("timezone")
def clock_in_zone(zone: str, instant: Timestamptz) -> Timestamp:
    if instant not in TIMESTAMP.finite:
        return instant
    return _checked(TIMESTAMP, calendar.from_utc(instant, calendar.find_zone(zone)))
