"""The Gregorian calendar as arithmetic.

Dates count days from 2000-01-01 and timestamps count microseconds from its midnight, so comparing and subtracting
them needs no calendar. Only text, months and years do. Python's `datetime` stops at the years 1 and 9999, which
is too soon, so the conversions are here. They have no branches, and so take one `int` or a whole int64 array alike.

Years are numbered as astronomers do: the year 0 is 1 BC, and -1 is 2 BC.
"""

from typing import TypeVar

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array

Integers = TypeVar("Integers", int, Array)

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
UNIX_EPOCH = -10_957
"""1970-01-01."""

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
DAY_NAMES = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")

CYCLE = 146_097  # the days in 400 years, after which dates and weekdays repeat
_MARCH_OF_YEAR_0 = -730_425


def day_number(year: Integers, month: Integers | int, day: Integers | int) -> Integers:
    """Days since 2000-01-01. A month or day past the end runs on into the next year or month.

    Counting from March puts the leap day last, and makes the months repeat every five: 31, 30, 31, 30, 31 is 153.

    >>> day_number(2000, 3, 1), day_number(1999, 13, 1)
    (60, 0)
    """
    years = year + (month - 3) // 12
    leap_days = years // 4 - years // 100 + years // 400
    first_of_month: Integers = _MARCH_OF_YEAR_0 + years * 365 + leap_days + ((month - 3) % 12 * 153 + 2) // 5
    return first_of_month + (day - 1)


def year_month_day(days: Integers) -> tuple[Integers, Integers, Integers]:
    """The reverse of `day_number`. Working in quarter days makes all centuries one length, and all years too.

    >>> year_month_day(59)
    (2000, 2, 29)
    """
    quarter_days = (days - _MARCH_OF_YEAR_0) * 4 + 3
    century = quarter_days // CYCLE
    quarter_days = (quarter_days - century * CYCLE) | 3
    year = quarter_days // 1461
    since_march = (quarter_days - year * 1461) // 4
    month = (since_march * 5 + 2) // 153
    in_next_year = month // 10
    return century * 100 + year + in_next_year, month + 3 - 12 * in_next_year, since_march - (month * 153 + 2) // 5 + 1


def month_length(year: Integers, month: Integers) -> Integers:
    length: Integers = day_number(year, month + 1, 1) - day_number(year, month, 1)
    return length


def days_since_monday(days: Integers) -> Integers:
    since_a_monday: Integers = days + 5  # 2000-01-01 was a Saturday
    return since_a_monday % 7


def iso_year_and_week(days: Integers) -> tuple[Integers, Integers]:
    """A week begins on Monday, and belongs to the year that has its Thursday."""
    thursday: Integers = days - days_since_monday(days) + 3
    year = year_month_day(thursday)[0]
    return year, (thursday - day_number(year, 1, 1)) // 7 + 1


def clock_fields(microseconds: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """Hours, minutes, seconds and microseconds, of a span that is not negative."""
    hours, minutes, seconds = microseconds // HOUR, microseconds // MINUTE, microseconds // SECOND
    return hours, minutes - hours * 60, seconds - minutes * 60, microseconds - seconds * SECOND


def toward_zero(value: Integers, unit: int) -> Integers:
    """How many whole `unit`s there are in `value`. Plain `//` rounds down instead.

    >>> toward_zero(-14, 12)
    -1
    """
    whole: Integers = value // unit + ((value < 0) & (value % unit != 0))
    return whole


def out_of_range(what: str) -> SqlError:
    return SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f"{what} out of range")
