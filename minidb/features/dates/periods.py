"""Periods of time: making one, testing whether two overlap, and cutting time into periods of equal length.

A period includes its start and not its end, so two periods that only touch do not overlap:

    (DATE '2024-01-01', DATE '2024-02-01') OVERLAPS (DATE '2024-02-01', INTERVAL '1 day')      is false
"""

import math
from itertools import product, starmap
from typing import Annotated

from minidb.features.dates.arithmetic import TIMESTAMPS, IntervalValue
from minidb.features.dates.calendar import HOUR, MINUTE, SECOND, out_of_range
from minidb.features.dates.intervals import INTERVAL, Interval
from minidb.features.dates.types import TIME, TIMESTAMP
from minidb.features.scalar_functions import Integer, scalar_function
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.base import Column
from minidb.kernel.types.boolean import BOOLEAN

Moment = Annotated[int, TIMESTAMPS]


@scalar_function
def make_interval(
    years: Integer = 0,
    months: Integer = 0,
    weeks: Integer = 0,
    days: Integer = 0,
    hours: Integer = 0,
    mins: Integer = 0,
    secs: float = 0,
) -> IntervalValue:
    if not math.isfinite(secs * SECOND):
        raise out_of_range("interval")
    microseconds = hours * HOUR + mins * MINUTE + round(secs * SECOND)
    return Interval(microseconds, weeks * 7 + days, years * 12 + months).checked()


@scalar_function
def date_bin(stride: IntervalValue, moment: Moment, origin: Moment) -> Moment:
    """The start of the period that holds `moment`, if periods as long as `stride` follow each other from `origin`."""
    if moment not in TIMESTAMP.finite:
        return moment
    if origin not in TIMESTAMP.finite:
        raise out_of_range("origin")
    if stride.months:
        message = "timestamps cannot be binned into intervals containing months or years"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message)
    if stride.length <= 0:
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, "stride must be greater than zero")
    start = moment - (moment - origin) % stride.length
    if start not in TIMESTAMP.finite:
        raise out_of_range("timestamp")
    return start


def overlaps(*bounds: Column) -> Column:
    """The binder has replaced each length by an end."""
    rows = zip(*(column.to_list() for column in bounds), strict=True)
    return BOOLEAN.column(list(starmap(_overlap, rows)))


def _overlap(*bounds: int | None) -> bool | None:
    """The bounds of a period may come in either order. With a NULL among them, the answer may still be known."""
    periods = (sorted(bound for bound in pair if bound is not None) for pair in (bounds[:2], bounds[2:]))
    earlier, later = sorted(periods)
    if len(earlier) < 2 or not later:
        return None
    if earlier[0] < later[0] < earlier[1]:
        return True
    return None if len(later) < 2 else earlier[0] == later[0]


for _type in TIME, *TIMESTAMPS:
    for _left, _right in product((_type, INTERVAL), repeat=2):
        column_function("overlaps", _type, _left, _type, _right, returns=BOOLEAN, strict=False)(overlaps)
