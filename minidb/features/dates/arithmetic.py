"""Operators, casts, series and sums of dates, times and intervals.

Two things make this more than adding integers. An infinity stays infinite whatever is added to it. And NumPy wraps
around on overflow, so a sum that might not fit is done in Python's integers and checked before it is packed.
"""

import operator
from collections.abc import Callable, Iterator
from datetime import UTC, tzinfo
from functools import partial, reduce
from itertools import islice
from typing import Annotated

import numpy as np

from minidb.features.dates.calendar import DAY, day_number, month_length, out_of_range, toward_zero, year_month_day
from minidb.features.dates.intervals import INTERVAL, Interval
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ, CalendarType
from minidb.features.dates.zones import Clock, ClockType, clock_of, offset_at, offset_of_local, offsets
from minidb.features.scalar_functions import scalar_function
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions import add_type
from minidb.kernel.expressions.functions.aggregates import add_up_exactly, only_totals, register_sum
from minidb.kernel.expressions.functions.comparisons import register_value_comparisons
from minidb.kernel.expressions.functions.integers import division_by_zero, zero_step
from minidb.kernel.expressions.registry import (
    Coercion,
    Context,
    Groups,
    cast,
    column_function,
    table_function,
    value_cast,
)
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import INT64_MAX, INTEGER, bounds, magnitude
from minidb.kernel.types.names import PREFERRED
from minidb.kernel.types.text import TEXT

IntervalValue = Annotated[Interval, INTERVAL]
TIMESTAMPS = (TIMESTAMP, TIMESTAMPTZ)

for _type in DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL:
    add_type(_type)
register_value_comparisons(DATE, TIME, TIMESTAMP, TIMESTAMPTZ)
PREFERRED.update([TIMESTAMPTZ, INTERVAL])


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
    results = np.where(moments.values > 0, *np.array([target.infinity, target.minus_infinity], target.dtype))
    results[rows] = map_finite(target, compute, moments[rows], *(other[rows] for other in others)).values
    return Column(target, results)


def _intervals(*fields: Array) -> Column:
    """Pack microseconds, days and months, if they fit."""
    for extremes in zip(*map(bounds, fields), strict=True):
        Interval(*extremes).checked()
    return INTERVAL.from_fields(*fields)


def _fields(intervals: Column) -> list[Array]:
    return [intervals.values[name] for name in Interval._fields]


def to_local(instants: Column, zone: tzinfo) -> Column:
    """What the zone's clocks show. At the very ends of the range that may be no valid timestamp, but it has fields."""
    values = instants.values
    return Column(TIMESTAMP, values + offsets(offset_at, values, zone) * TIMESTAMP.is_finite(values))


def to_instants(local: Column, zone: tzinfo) -> Column:
    return map_finite(TIMESTAMPTZ, lambda values: values - offsets(offset_of_local, values, zone), local)


def _zone(column: Column) -> tzinfo:
    assert isinstance(column.type, ClockType)
    return column.type.clock.zone if column.type.clock else UTC


# Casts


@cast(DATE, TIMESTAMP, Coercion.IMPLICIT)
def midnight(dates: Column) -> Column:
    return map_finite(TIMESTAMP, lambda days: exact_sum((days, DAY)), dates)


@cast(DATE, TIMESTAMPTZ, Coercion.IMPLICIT)
def midnight_in_zone(dates: Column) -> Column:
    return to_instants(midnight(dates), _zone(dates))


@cast(TIMESTAMP, TIMESTAMPTZ, Coercion.IMPLICIT)
def with_zone(timestamps: Column) -> Column:
    return to_instants(timestamps, _zone(timestamps))


@cast(TIMESTAMPTZ, TIMESTAMP, Coercion.ASSIGNMENT)
def without_zone(instants: Column) -> Column:
    return map_finite(TIMESTAMP, np.asarray, to_local(instants, _zone(instants)))


@value_cast(TIMESTAMPTZ, TIMESTAMP)
def value_without_zone(instant: int, *, context: Context) -> int:
    if instant in (TIMESTAMP.minus_infinity, TIMESTAMP.infinity):
        return instant
    local = instant + offset_at(instant, clock_of(context).zone)
    if local not in TIMESTAMP.finite:
        raise out_of_range(TIMESTAMP.noun)
    return local


@cast(TIMESTAMP, DATE, Coercion.ASSIGNMENT)
def date_of(timestamps: Column) -> Column:
    return map_finite(DATE, lambda values: values // DAY, timestamps)


@cast(TIMESTAMP, TIME, Coercion.ASSIGNMENT)
def time_of(timestamps: Column) -> Column:
    infinite = ~TIMESTAMP.is_finite(timestamps.values)
    return Column(TIME, timestamps.values % DAY, infinite if infinite.any() else None)


cast(TIMESTAMPTZ, DATE, Coercion.ASSIGNMENT)(lambda instants: date_of(to_local(instants, _zone(instants))))
cast(TIMESTAMPTZ, TIME, Coercion.ASSIGNMENT)(lambda instants: time_of(to_local(instants, _zone(instants))))


@cast(TIME, INTERVAL, Coercion.IMPLICIT)
def since_midnight(times: Column) -> Column:
    return INTERVAL.from_fields(times.values)


@cast(INTERVAL, TIME, Coercion.ASSIGNMENT)
def after_midnight(intervals: Column) -> Column:
    return Column(TIME, intervals.values["microseconds"] % DAY)


# Comparing dates with timestamps, which do not reach as far


def for_comparison(dates: Column, target: SqlType) -> Column:
    """A cast that cannot fail. A date past every timestamp becomes a value between those and infinity."""
    beyond = (dates.values >= TIMESTAMP.finite.stop // DAY) & (dates.values != DATE.infinity)
    local = midnight(Column(DATE, dates.values * ~beyond)).values
    east = offsets(offset_of_local, local, _zone(dates)) * TIMESTAMP.is_finite(local) if target == TIMESTAMPTZ else 0
    return Column(target, np.where(beyond, TIMESTAMP.finite.stop + DAY, local - east))


def next_date(timestamps: Column, target: SqlType) -> Column:
    """The first date that does not begin before each timestamp."""
    return map_finite(DATE, lambda values: -(-values // DAY), timestamps)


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


@column_function("+", (DATE, TIMESTAMP), INTERVAL, returns=TIMESTAMP)
def add_interval(moments: Column, intervals: Column) -> Column:
    return map_finite(TIMESTAMP, _advance, midnight(moments) if moments.type == DATE else moments, intervals)


@column_function("-", (DATE, TIMESTAMP), INTERVAL, returns=TIMESTAMP)
def subtract_interval(moments: Column, intervals: Column) -> Column:
    return add_interval(moments, negate(intervals))


@column_function("+", TIMESTAMPTZ, INTERVAL, returns=TIMESTAMPTZ)
def add_in_zone(instants: Column, intervals: Column, *, clock: Clock) -> Column:
    return map_finite(TIMESTAMPTZ, partial(_advance, zone=clock.zone), instants, intervals)


@column_function("-", TIMESTAMPTZ, INTERVAL, returns=TIMESTAMPTZ)
def subtract_in_zone(instants: Column, intervals: Column, *, clock: Clock) -> Column:
    return add_in_zone(instants, negate(intervals), clock=clock)


def _advance(timestamps: Array, intervals: Array, zone: tzinfo = UTC) -> Array:
    """Add the months, then the days, then the rest. A day that the new month lacks becomes its last.

    Months and days keep the local time of day, so a day is 23 or 25 hours when the clocks change.
    """
    for unit in "months", "days":
        if (steps := intervals[unit]).any():
            local = timestamps + offsets(offset_at, timestamps, zone)
            if unit == "months":
                year, month, day = year_month_day(local // DAY)
                day = np.minimum(day, month_length(year, month + steps))
                steps = day_number(year, month + steps, day) - local // DAY
            local = exact_sum((local, 1), (steps, DAY))
            moved = TIMESTAMP.check(local - offsets(offset_of_local, local, zone)).astype(np.int64)
            timestamps = np.where(steps, moved, timestamps)
    return exact_sum((timestamps, 1), (intervals["microseconds"], 1))


@column_function("-", TIMESTAMPS, TIMESTAMPS, returns=INTERVAL)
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
        raise division_by_zero()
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
column_function("+", INTERVAL, (DATE, TIMESTAMP), returns=TIMESTAMP)(_swapped(add_interval))
column_function("+", INTERVAL, TIMESTAMPTZ, returns=TIMESTAMPTZ)(lambda a, b, *, clock: add_in_zone(b, a, clock=clock))
column_function("*", DOUBLE, INTERVAL, returns=INTERVAL)(_swapped(multiply))


# Series and aggregates


@table_function("generate_series", TIMESTAMP, TIMESTAMP, INTERVAL, returns=TIMESTAMP)
@table_function("generate_series", TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL, returns=TIMESTAMPTZ)
@table_function("generate_series", TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL, TEXT, returns=TIMESTAMPTZ)
def series(start: int, stop: int, step: Interval, zone: str | None = None) -> Iterator[Column]:
    """A series of timestamptz always has a `zone`. If the call names none, the binder adds the session's."""
    if not step.length:
        raise zero_step()
    timestamps = _steps(start, stop + (1 if step.length > 0 else -1), step, Clock(zone or "UTC").zone)
    while batch := list(islice(timestamps, BATCH_ROWS)):
        if batch[0] not in TIMESTAMP.finite or batch[-1] not in TIMESTAMP.finite:
            raise out_of_range("timestamp")
        yield (TIMESTAMP if zone is None else TIMESTAMPTZ).encode(batch)


def _steps(current: int, end: int, step: Interval, zone: tzinfo) -> Iterator[int]:
    """Each step starts from the last, so a monthly series from January 31 stays on the 28th or 29th ever after."""
    if not step.months and (not step.days or zone.utcoffset(None) is not None):
        yield from range(current, end, step.length)
        return
    packed_step = INTERVAL.encode([step]).values
    while (end - current) * step.length > 0:
        yield current
        current = int(TIMESTAMP.check(_advance(TIMESTAMP.check(np.array([current], np.int64)), packed_step, zone))[0])


def _add_up(groups: Groups, intervals: Column) -> Column:
    return _intervals(*(add_up_exactly(groups, field) for field in _fields(intervals)))


register_sum("sum", INTERVAL, INTERVAL, _add_up, only_totals)
register_sum("avg", INTERVAL, INTERVAL, _add_up, lambda counts, totals: divide(totals, counts))
