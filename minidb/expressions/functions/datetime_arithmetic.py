"""Operators, casts, series and sums of dates, times and intervals.

Two things make this more than adding integers. An infinity stays infinite whatever is added to it. And NumPy wraps
around on overflow, so a sum that might not fit is done in Python's integers and checked before it is packed.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import islice
from typing import Annotated

import numpy as np

from minidb.errors import SqlError, SqlState
from minidb.expressions.registry import (
    Aggregate,
    Coercion,
    Groups,
    cast,
    column_function,
    register,
    scalar_function,
    table_function,
)
from minidb.types.batch import BATCH_ROWS
from minidb.types.calendar import DAY, day_number, month_length, out_of_range, toward_zero, year_month_day
from minidb.types.column import Array, Column
from minidb.types.dates import DATE, CalendarType
from minidb.types.digits import INT64_MAX, bounds, magnitude
from minidb.types.floats import DOUBLE
from minidb.types.integers import BIGINT, INTEGER
from minidb.types.intervals import INTERVAL, Interval
from minidb.types.times import TIME
from minidb.types.timestamps import TIMESTAMP, TIMESTAMPTZ

IntervalValue = Annotated[Interval, INTERVAL]


def exact_sum(*terms: tuple[Array, int]) -> Array:
    """The sum of each array times its factor: in int64 if the arrays' bounds prove that safe, or else in objects.

    >>> exact_sum((np.array([1, 2]), 10), (np.array([3, 4]), -1)), exact_sum((np.array([2**62]), 2))
    (array([ 7, 16]), array([9223372036854775808], dtype=object))
    """
    is_safe = sum(magnitude(values) * abs(factor) for values, factor in terms) <= INT64_MAX
    kind = np.int64 if is_safe else object
    products: list[Array] = [values.astype(kind, copy=False) * factor for values, factor in terms]
    return reduce(operator.add, products)


def map_finite(target: CalendarType, compute: Callable[..., Array], moments: Column, *others: Column) -> Column:
    """`compute` the finite dates or timestamps with their `others`, check the results, and pass infinities through."""
    assert isinstance(moments.type, CalendarType)
    finite = moments.type.is_finite(moments.values)
    if finite.all():
        results = compute(moments.values.astype(np.int64, copy=False), *(other.values for other in others))
        return Column(target, target.check(results).astype(target.dtype, copy=False))
    rows = np.flatnonzero(finite)
    results = np.where(moments.values > 0, target.infinity, target.minus_infinity).astype(target.dtype)
    results[rows] = map_finite(target, compute, moments[rows], *(other[rows] for other in others)).values
    return Column(target, results)


def _intervals(*fields: Array) -> Column:
    """Pack microseconds, days and months, if they fit."""
    for extremes in zip(*map(bounds, fields), strict=True):
        Interval(*extremes).checked()
    return INTERVAL.from_fields(*fields)


def _fields(intervals: Column) -> list[Array]:
    return [intervals.values[name] for name in Interval._fields]


# Casts. With the session always in UTC, a timestamp and a timestamptz convert without changing their number.


@cast(DATE, TIMESTAMP, Coercion.IMPLICIT)
def midnight(dates: Column) -> Column:
    return map_finite(TIMESTAMP, lambda days: exact_sum((days, DAY)), dates)


@cast(DATE, TIMESTAMPTZ, Coercion.IMPLICIT)
def midnight_in_zone(dates: Column) -> Column:
    return with_zone(midnight(dates))


@cast(TIMESTAMP, TIMESTAMPTZ, Coercion.IMPLICIT)
def with_zone(timestamps: Column) -> Column:
    return Column(TIMESTAMPTZ, timestamps.values)


@cast(TIMESTAMPTZ, TIMESTAMP, Coercion.ASSIGNMENT)
def without_zone(timestamps: Column) -> Column:
    return Column(TIMESTAMP, timestamps.values)


@cast(TIMESTAMP, DATE, Coercion.ASSIGNMENT)
@cast(TIMESTAMPTZ, DATE, Coercion.ASSIGNMENT)
@column_function("date", TIMESTAMP, returns=DATE)
@column_function("date", TIMESTAMPTZ, returns=DATE)
def date_of(timestamps: Column) -> Column:
    return map_finite(DATE, lambda values: values // DAY, timestamps)


@cast(TIMESTAMP, TIME, Coercion.ASSIGNMENT)
@cast(TIMESTAMPTZ, TIME, Coercion.ASSIGNMENT)
def time_of(timestamps: Column) -> Column:
    infinite = ~TIMESTAMP.is_finite(timestamps.values)
    return Column(TIME, timestamps.values % DAY, infinite if infinite.any() else None)


@cast(TIME, INTERVAL, Coercion.IMPLICIT)
def since_midnight(times: Column) -> Column:
    return INTERVAL.from_fields(times.values)


@cast(INTERVAL, TIME, Coercion.ASSIGNMENT)
def after_midnight(intervals: Column) -> Column:
    return Column(TIME, intervals.values["microseconds"] % DAY)


# Dates, times and timestamps


@column_function("+", DATE, INTEGER, returns=DATE)
def add_days(dates: Column, days: Column) -> Column:
    return map_finite(DATE, np.add, dates, days)


@column_function("-", DATE, INTEGER, returns=DATE)
def subtract_days(dates: Column, days: Column) -> Column:
    return map_finite(DATE, np.subtract, dates, days)


@column_function("-", DATE, DATE, returns=INTEGER)
def days_between(left: Column, right: Column) -> Column:
    _require_finite(DATE, left, right)
    return Column(INTEGER, left.values - right.values)


@column_function("+", DATE, TIME, returns=TIMESTAMP)
def date_at_time(dates: Column, times: Column) -> Column:
    return add_interval(dates, since_midnight(times))


@column_function("+", DATE, INTERVAL, returns=TIMESTAMP)
@column_function("+", TIMESTAMP, INTERVAL, returns=TIMESTAMP)
@column_function("+", TIMESTAMPTZ, INTERVAL, returns=TIMESTAMPTZ)
def add_interval(moments: Column, intervals: Column) -> Column:
    target = TIMESTAMPTZ if moments.type.oid == TIMESTAMPTZ.oid else TIMESTAMP
    return map_finite(target, _advance, midnight(moments) if moments.type == DATE else moments, intervals)


@column_function("-", DATE, INTERVAL, returns=TIMESTAMP)
@column_function("-", TIMESTAMP, INTERVAL, returns=TIMESTAMP)
@column_function("-", TIMESTAMPTZ, INTERVAL, returns=TIMESTAMPTZ)
def subtract_interval(moments: Column, intervals: Column) -> Column:
    return add_interval(moments, negate(intervals))


def _advance(timestamps: Array, intervals: Array) -> Array:
    """Add the months, then the days, then the rest. A day that the new month lacks becomes its last."""
    if intervals["months"].any():
        days = timestamps // DAY
        year, month, day = year_month_day(days)
        month = month + intervals["months"]
        moved = day_number(year, month, np.minimum(day, month_length(year, month))) - days
        timestamps = TIMESTAMP.check(exact_sum((timestamps, 1), (moved, DAY)))
    if intervals["days"].any():
        timestamps = TIMESTAMP.check(exact_sum((timestamps, 1), (intervals["days"], DAY)))
    return exact_sum((timestamps, 1), (intervals["microseconds"], 1))


@column_function("-", TIMESTAMP, TIMESTAMP, returns=INTERVAL)
@column_function("-", TIMESTAMPTZ, TIMESTAMPTZ, returns=INTERVAL)
def elapsed(left: Column, right: Column) -> Column:
    _require_finite(TIMESTAMP, left, right)
    microseconds = exact_sum((left.values, 1), (right.values, -1))
    days = toward_zero(microseconds, DAY)
    return INTERVAL.from_fields(microseconds - days * DAY, days)


def _require_finite(sql_type: CalendarType, *columns: Column) -> None:
    if not all(sql_type.is_finite(column.values).all() for column in columns):
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f"cannot subtract infinite {sql_type.noun}s")


@column_function("+", TIME, INTERVAL, returns=TIME)
def time_after(times: Column, intervals: Column) -> Column:
    return Column(TIME, (times.values + after_midnight(intervals).values) % DAY)


@column_function("-", TIME, INTERVAL, returns=TIME)
def time_before(times: Column, intervals: Column) -> Column:
    return Column(TIME, (times.values - after_midnight(intervals).values) % DAY)


@column_function("-", TIME, TIME, returns=INTERVAL)
def time_between(left: Column, right: Column) -> Column:
    return INTERVAL.from_fields(left.values - right.values)


# Intervals


@column_function("-", INTERVAL, returns=INTERVAL)
def negate(intervals: Column) -> Column:
    if intervals.is_constant and len(intervals) > 1:
        return negate(intervals[:1]).repeat(len(intervals))
    return _intervals(*(exact_sum((field, -1)) for field in _fields(intervals)))


@column_function("+", INTERVAL, INTERVAL, returns=INTERVAL)
def add_intervals(left: Column, right: Column, sign: int = 1) -> Column:
    return _intervals(*(exact_sum((a, 1), (b, sign)) for a, b in zip(_fields(left), _fields(right), strict=True)))


@column_function("-", INTERVAL, INTERVAL, returns=INTERVAL)
def subtract_intervals(left: Column, right: Column) -> Column:
    return add_intervals(left, right, -1)


@column_function("*", INTERVAL, DOUBLE, returns=INTERVAL)
def multiply(intervals: Column, factors: Column) -> Column:
    return _scale(intervals, operator.mul, factors.values)


@column_function("/", INTERVAL, DOUBLE, returns=INTERVAL)
def divide(intervals: Column, divisors: Column) -> Column:
    if not divisors.values.all():
        raise SqlError(SqlState.DIVISION_BY_ZERO, "division by zero")
    return _scale(intervals, operator.truediv, divisors.values)


def _scale(intervals: Column, operation: Callable[[Array, Array], Array], numbers: Array) -> Column:
    """Scale each field. The fraction of a month spills into days, and that of a day into seconds, but never back.

    Spills are rounded to six places, so that a third of a month is 10 days and not a hair less.
    """
    with np.errstate(all="ignore"):
        microseconds, days, months = (operation(field, numbers) for field in _fields(intervals))
        spilled_days = np.round((months - np.trunc(months)) * 30, 6)
        seconds = np.round((days - np.trunc(days) + spilled_days - np.trunc(spilled_days)) * 86_400, 6)
        whole_days = np.trunc(seconds / 86_400)
        microseconds = np.rint(microseconds + (seconds - whole_days * 86_400) * 1e6)
        fields = microseconds, np.trunc(days) + np.trunc(spilled_days) + whole_days, np.trunc(months)
    if not np.isfinite(fields).all():
        raise out_of_range("interval")
    return _intervals(*fields)


@scalar_function
def justify_hours(interval: IntervalValue) -> IntervalValue:
    days = toward_zero(total := interval.days * DAY + interval.microseconds, DAY)
    return Interval(total - days * DAY, days, interval.months).checked()


@scalar_function
def justify_days(interval: IntervalValue) -> IntervalValue:
    months = toward_zero(total := interval.months * 30 + interval.days, 30)
    return Interval(interval.microseconds, total - months * 30, months).checked()


@scalar_function
def justify_interval(interval: IntervalValue) -> IntervalValue:
    days = toward_zero(interval.length, DAY)
    return justify_days(Interval(interval.length - days * DAY, days))


def _swapped(body: Callable[[Column, Column], Column]) -> Callable[[Column, Column], Column]:
    return lambda left, right: body(right, left)


column_function("+", INTEGER, DATE, returns=DATE)(_swapped(add_days))
column_function("+", TIME, DATE, returns=TIMESTAMP)(_swapped(date_at_time))
column_function("+", INTERVAL, TIME, returns=TIME)(_swapped(time_after))
column_function("+", INTERVAL, DATE, returns=TIMESTAMP)(_swapped(add_interval))
column_function("+", INTERVAL, TIMESTAMP, returns=TIMESTAMP)(_swapped(add_interval))
column_function("+", INTERVAL, TIMESTAMPTZ, returns=TIMESTAMPTZ)(_swapped(add_interval))
column_function("*", DOUBLE, INTERVAL, returns=INTERVAL)(_swapped(multiply))


# Series and aggregates


def _series(sql_type: CalendarType, start: int, stop: int, step: Interval) -> Iterator[Column]:
    if not step.length:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "step size cannot equal zero")
    timestamps = _steps(start, stop + (1 if step.length > 0 else -1), step)
    while batch := list(islice(timestamps, BATCH_ROWS)):
        if batch[0] not in sql_type.finite or batch[-1] not in sql_type.finite:
            raise out_of_range("timestamp")
        yield sql_type.encode(batch)


def _steps(current: int, end: int, step: Interval) -> Iterator[int]:
    """Each step starts from the last, so a monthly series from January 31 stays on the 28th or 29th ever after."""
    if not step.months:
        yield from range(current, end, step.length)
        return
    packed_step = INTERVAL.encode([step]).values
    while (end - current) * step.length > 0:
        yield current
        current = int(TIMESTAMP.check(_advance(TIMESTAMP.check(np.array([current])), packed_step))[0])


for _type in TIMESTAMP, TIMESTAMPTZ:
    table_function("generate_series", _type, _type, INTERVAL, returns=_type)(partial(_series, _type))


def _start_total(groups: Groups, intervals: Column) -> list[Column]:
    return _merge_totals(groups, intervals, Column(BIGINT, np.ones(len(intervals), np.int64)))


def _merge_totals(groups: Groups, totals: Column, counts: Column) -> list[Column]:
    def add_up(values: Array) -> Array:
        sums = np.zeros(groups.count, np.int64 if magnitude(values) * len(values) <= INT64_MAX else object)
        np.add.at(sums, groups.of_row, values.astype(sums.dtype))
        return sums

    return [_intervals(*map(add_up, _fields(totals))), Column(BIGINT, add_up(counts.values))]


def _finish_sum(totals: Column, counts: Column) -> Column:
    return Column(INTERVAL, totals.values, counts.values == 0)


def _finish_average(totals: Column, counts: Column) -> Column:
    return _finish_sum(_scale(totals, operator.truediv, np.maximum(counts.values, 1)), counts)


register(Aggregate("sum", (INTERVAL,), INTERVAL, _start_total, _merge_totals, _finish_sum))
register(Aggregate("avg", (INTERVAL,), INTERVAL, _start_total, _merge_totals, _finish_average))
