"""Time zones, which turn an instant into what the local clocks show, and back.

Only Python's `zoneinfo` knows when a place changes its offset, and it answers for one moment at a time. But changes
are rare, so a column asks about each of its days rather than each of its rows.
"""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from attrs import field, frozen

from minidb.features.dates.calendar import CYCLE, DAY, SECOND, UNIX_EPOCH, clock_fields
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.registry import CONTEXT_ARGUMENTS, Context
from minidb.kernel.settings import Kind, Settings, add_setting
from minidb.kernel.types.base import Array, Category
from minidb.kernel.types.wire import FixedWidthType

MICROSECOND = timedelta(microseconds=1)

_HOURS_EAST = (
    dict.fromkeys(("z", "zulu", "ut", "utc", "uct", "gmt", "wet"), 0)
    | {"bst": 1, "cet": 1, "met": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
    | {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "hst": -10}
)


class Clock(NamedTuple):
    """Where and when a session is: all that a date or a time can depend on, apart from its own value."""

    setting: str
    """The setting `timezone`."""
    transaction_start: float | None = None
    """In seconds since 1970. Outside a statement, the present stands in for it."""

    @property
    def zone(self) -> tzinfo:
        return named_zone(self.setting)

    @property
    def now(self) -> int:
        return round(((self.transaction_start or time.time()) + UNIX_EPOCH * 86_400) * SECOND)


def clock_of(context: Context) -> Clock:
    return Clock(context.settings.timezone, context.transaction_start)


CONTEXT_ARGUMENTS["clock"] = clock_of


@frozen(cache_hash=True)
class ClockType(FixedWidthType):
    """A type whose text may say 'today' or leave out the zone, and so needs a clock to be read."""

    clock: Clock | None = field(default=None, eq=False, repr=False)
    """Only the result of `in_session` has one."""

    category = Category.DATETIME
    parse_reads_session = True

    def in_session(self, settings: Settings, transaction_start: float | None = None) -> Self:
        if transaction_start is None:
            local: Self = _in_zone(self, settings.timezone)
            return local
        return self.with_clock(Clock(settings.timezone, transaction_start))

    def with_clock(self, clock: Clock) -> Self:
        return type(self)(self.name, self.short_name, self.oid, self.dtype, self.modifiers, clock)


@lru_cache(256)
def _in_zone(sql_type: ClockType, zone: str) -> Any:
    """Every result that is sent asks for this, so the copies are kept."""
    return sql_type.with_clock(Clock(zone))


def find_zone(name: str) -> tzinfo:
    """The zone that a value or AT TIME ZONE names. There `CET` is a fixed offset, and not a place with summers."""
    if name.lower() in _HOURS_EAST:
        return timezone(timedelta(hours=_HOURS_EAST[name.lower()]))
    return named_zone(name)


def format_offset(east: int) -> str:
    text = "{}{:02}:{:02}:{:02}".format("-" if east < 0 else "+", *clock_fields(abs(east)))
    return text.removesuffix(":00").removesuffix(":00")


def offset_at(instant: int, zone: tzinfo) -> int:
    """How many microseconds the zone's clocks are ahead of UTC."""
    if (fixed := zone.utcoffset(None)) is not None:
        return fixed // MICROSECOND
    return _offset(as_datetime(instant).astimezone(zone))


def offset_of_local(local: int, zone: tzinfo) -> int:
    """The same, when those clocks show `local`. If they skip or repeat it, the offset that makes it later."""
    moment = as_datetime(local).replace(tzinfo=zone)
    return min(_offset(moment), _offset(moment.replace(fold=1)))


def offsets(offset_of: Callable[[int, tzinfo], int], moments: Array, zone: tzinfo) -> Array:
    """One of the two functions above for many moments. It looks at a row only if the clocks change on its day.

    >>> offsets(offset_at, np.array([0, 180 * DAY]), find_zone("Europe/Stockholm")) // (3600 * SECOND)
    array([1, 2])
    """
    if (fixed := zone.utcoffset(None)) is not None:
        return np.full(len(moments), fixed // MICROSECOND, np.int64)
    days, day_of_row = np.unique(moments // DAY, return_inverse=True)
    first, last = (np.array([offset_of(day * DAY + at, zone) for day in days.tolist()], np.int64) for at in (0, DAY))
    found, changing = first[day_of_row], (first != last)[day_of_row]
    found[changing] = [offset_of(moment, zone) for moment in moments[changing].tolist()]
    return found


def as_datetime(microseconds: int) -> datetime:
    """A far-off time moves by whole cycles into `datetime`'s range, still before or after all changes of rules."""
    cycles, rest = divmod(microseconds, CYCLE * DAY)
    return datetime(2000 + 400 * min(max(cycles, -2), 2), 1, 1, tzinfo=UTC) + timedelta(microseconds=rest)


def _offset(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // MICROSECOND


# The setting `timezone`, and the zones that it can name.


def _parse_zone(text: str) -> str:
    """A bare number is the hours east of UTC.

    >>> _parse_zone("europe/stockholm"), _parse_zone("5.5")
    ('Europe/Stockholm', '<+05:30>-05:30')
    """
    if re.fullmatch(r"(?a)[-+]?\d{1,4}(\.\d*)?", text):
        minutes, seconds = divmod(int(abs(float(text)) * 3600), 60)
        amount = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}".removesuffix(":00").removesuffix(":00")
        text = f"<-{amount}>+{amount}" if float(text) < 0 else f"<+{amount}>-{amount}"
    zone = named_zone(text)
    return text.upper() if isinstance(zone, timezone) else str(zone)


@lru_cache(256)
def named_zone(name: str) -> tzinfo:
    """A place, or a fixed offset as POSIX writes it, which counts westward: `UTC+3` is three hours *behind*."""
    if name.upper() == "UTC":
        return UTC
    if name.upper() == "GMT":
        return timezone(timedelta(), "GMT")
    if posix := re.fullmatch(r"(?a)(UTC|GMT|<[-+:\d]+>|)([-+]?)([01]?\d|2[0-3])(:[0-5]\d)?(:[0-5]\d)?", name.upper()):
        label, sign, hours, minutes, seconds = posix.groups(":0")
        west = timedelta(hours=int(hours), minutes=int(minutes[1:]), seconds=int(seconds[1:]))
        return timezone(west if sign == "-" else -west, label.strip("<>"))
    from zoneinfo import ZoneInfo  # slow to import, and few sessions name a place

    if name.lower() in _place_names():
        return ZoneInfo(_place_names()[name.lower()])
    hint = "Name a place, such as 'Asia/Kolkata'. Only the commonest abbreviations are known."
    if any(map(str.isdigit, name)):
        raise unsupported(f'POSIX time zones such as "{name}"', hint=hint)
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'time zone "{name}" not recognized', hint=hint)


@cache
def _place_names() -> dict[str, str]:
    from zoneinfo import available_timezones

    return {name.lower(): name for name in available_timezones()}


add_setting("timezone", "UTC", Kind(_parse_zone), "The zone in which a timestamptz is read and shown.")
