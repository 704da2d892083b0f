"""The setting `timezone`, and the zones that it can name."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.settings import Kind, add_setting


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
