"""to_char: a timestamp as text, by a template such as `FMDay, DD Mon YYYY`."""

import re
from functools import lru_cache

from minidb.errors import unsupported
from minidb.expressions.functions.datetime_fields import Timestamp, Timestamptz
from minidb.expressions.registry import scalar_function, scalar_function_named
from minidb.types import calendar
from minidb.types.timestamps import TIMESTAMP

_DIGITS = {"YYYY": 4, "IYYY": 4, "YY": 2, "Q": 1, "MM": 2, "WW": 2, "IW": 2, "DDD": 3, "DD": 2, "D": 1, "ID": 1} | {
    "HH24": 2,
    "HH12": 2,
    "HH": 2,
    "MI": 2,
    "SS": 2,
    "MS": 3,
    "US": 6,
}
_WORDS = ("Month", "Mon", "Day", "Dy", "AM", "PM", "BC", "AD", "TZ")
_LACKING = ("Y,YYY", "YYY", "IDDD", "SSSS", "TZM")  # patterns that would otherwise be misread as shorter ones


@scalar_function
def to_char(timestamp: Timestamp, template: str) -> str | None:
    return _fill_in(template, timestamp, zone="")


@scalar_function_named("to_char")
def to_char_in_zone(timestamp: Timestamptz, template: str) -> str | None:
    return _fill_in(template, timestamp, zone="UTC")


def _fill_in(template: str, timestamp: int, zone: str) -> str | None:
    if not template or timestamp not in TIMESTAMP.finite:
        return None
    fields = _fields(timestamp) | {"TZ": zone}
    pieces = []
    for literal, fill_mode, pattern in _split(template):
        text = str(fields[pattern.upper()]) if pattern else literal
        if pattern.upper() in _DIGITS:
            is_fraction = pattern.upper() in ("MS", "US")
            text = text if fill_mode and not is_fraction else text.zfill(_DIGITS[pattern.upper()])
        elif pattern:  # a word takes the case of its pattern
            text = text.upper() if pattern.isupper() else text.lower() if pattern.islower() else text.title()
            text = text.ljust(len("wednesday")) if pattern.upper() in ("MONTH", "DAY") and not fill_mode else text
        pieces.append(text)
    return "".join(pieces)


@lru_cache(maxsize=64)
def _split(template: str) -> list[tuple[str, str, str]]:
    """The pieces of a template. Each is literal text, or a pattern with or without `FM`, which turns padding off.

    >>> _split('FMDD "of" Mon')
    [('', 'FM', 'DD'), (' ', '', ''), ('of', '', ''), (' ', '', ''), ('', '', 'Mon')]
    """
    spellings = {case for name in (*_DIGITS, *_WORDS, *_LACKING) for case in (name, name.upper(), name.lower())}
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    pieces = []
    for piece in re.finditer(rf'(?s)"([^"\\]*)"|([^A-Za-z"\\]+)|(FM|fm)?({longest_first})|.', template):
        quoted, plain, fill_mode, pattern = piece.groups("")
        if not piece.lastindex or pattern.upper() in _LACKING:
            hint = f"It knows FM, {', '.join([*_DIGITS, *_WORDS])}. Put other letters in double quotes."
            raise unsupported(f'the to_char pattern at "{template[piece.start() :]}"', hint=hint)
        pieces.append((quoted or plain, fill_mode, pattern))
    return pieces


def _fields(timestamp: int) -> dict[str, int | str]:
    days, microseconds = divmod(timestamp, calendar.DAY)
    year, month, day = calendar.year_month_day(days)
    hour, minute, second, fraction = calendar.clock_fields(microseconds)
    iso_year, iso_week = calendar.iso_year_and_week(days)
    day_of_year, weekday = days - calendar.day_number(year, 1, 0), calendar.days_since_monday(days + 1)
    month_name, day_name = calendar.MONTH_NAMES[month - 1], calendar.DAY_NAMES[weekday]
    era, half, hour12 = "AD" if year > 0 else "BC", "AM" if hour < 12 else "PM", hour % 12 or 12
    year, iso_year = max(year, 1 - year), max(iso_year, 1 - iso_year)
    fields: dict[str, int | str] = {"YYYY": year, "YY": year % 100, "IYYY": iso_year, "BC": era, "AD": era}
    fields |= {"Q": (month + 2) // 3, "MM": month, "MONTH": month_name, "MON": month_name[:3]}
    fields |= {"WW": (day_of_year + 6) // 7, "IW": iso_week, "DDD": day_of_year, "DD": day}
    fields |= {"D": weekday + 1, "ID": weekday or 7, "DAY": day_name, "DY": day_name[:3]}
    fields |= {"HH24": hour, "HH12": hour12, "HH": hour12, "AM": half, "PM": half}
    return fields | {"MI": minute, "SS": second, "MS": fraction // 1000, "US": fraction}
