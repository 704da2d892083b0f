"""Making dates, times and intervals: from their fields, from one another, and from the clock."""

import math
import time
from typing import Annotated

from minidb.features.dates import calendar
from minidb.features.dates.arithmetic import IntervalValue
from minidb.features.dates.calendar import DAY, HOUR, MINUTE, SECOND, UNIX_EPOCH, day_number, year_month_day
from minidb.features.dates.intervals import Interval
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ, CalendarType
from minidb.features.dates.zones import Clock, offset_at
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import Volatility, value_body

Timestamp = Annotated[int, TIMESTAMP]
Timestamptz = Annotated[int, TIMESTAMPTZ]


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
    return _age(_checked(TIMESTAMP, later), _checked(TIMESTAMP, earlier))


@scalar_function_named("age")
def age_in_zone(later: Timestamptz, earlier: Timestamptz, *, clock: Clock) -> IntervalValue:
    return _age(*(_checked(TIMESTAMP, instant) + offset_at(instant, clock.zone) for instant in (later, earlier)))


def _age(later: int, earlier: int) -> Interval:
    """Subtract field by field, as on paper. A borrowed month has as many days as the earlier date's month."""
    if later < earlier:
        return Interval(*(-field for field in _age(earlier, later)))
    (year, month, day), (from_year, from_month, from_day) = year_month_day(later // DAY), year_month_day(earlier // DAY)
    days, microseconds = divmod((day - from_day) * DAY + later % DAY - earlier % DAY, DAY)
    months = (year - from_year) * 12 + month - from_month
    if days < 0:
        months, days = months - 1, days + calendar.month_length(from_year, from_month)
    return Interval(microseconds, days, months)


# The current time stands still for a whole transaction, so that all its statements agree on what "now" is.


@value_body("now")
@value_body("current_timestamp")
@scalar_function_named("now", "current_timestamp", "transaction_timestamp")
def now(*, clock: Clock) -> Timestamptz:
    return clock.now


@scalar_function
def localtimestamp(*, clock: Clock) -> Timestamp:
    return clock.now + offset_at(clock.now, clock.zone)


@scalar_function
def current_date(*, clock: Clock) -> Annotated[int, DATE]:
    return localtimestamp(clock=clock) // DAY


@scalar_function
def localtime(*, clock: Clock) -> Annotated[int, TIME]:
    return localtimestamp(clock=clock) % DAY


@scalar_function_named("clock_timestamp", volatility=Volatility.VOLATILE)
def clock_timestamp() -> Timestamptz:
    return to_timestamp(time.time())


@scalar_function_named("age")
def age_today(birth: Timestamp, *, clock: Clock) -> IntervalValue:
    return age(current_date(clock=clock) * DAY, birth)


@scalar_function_named("age")
def age_today_in_zone(birth: Timestamptz, *, clock: Clock) -> IntervalValue:
    return age_today(_checked(TIMESTAMP, birth) + offset_at(birth, clock.zone), clock=clock)
