"""to_char, to_timestamp and to_date: to and from text, by a template such as `FMDay, DD Mon YYYY`."""

import re
from functools import lru_cache
from typing import Annotated, NamedTuple

from minidb.features.dates import calendar
from minidb.features.dates.arithmetic import IntervalValue
from minidb.features.dates.clock import Timestamp, Timestamptz, make_date, make_timestamp
from minidb.features.dates.types import DATE, TIMESTAMP
from minidb.features.dates.zones import Clock, as_datetime, format_offset, offset_at, offset_of_local
from minidb.features.numeric.to_char import check_template
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState, unsupported

_DIGITS = {"YYYY": 4, "YY": 2, "MM": 2, "DD": 2, "HH24": 2, "HH12": 2, "HH": 2, "MI": 2, "SS": 2, "MS": 3, "US": 6}
_CALENDAR_DIGITS = {"IYYY": 4, "Q": 1, "WW": 2, "IW": 2, "DDD": 3, "D": 1, "ID": 1}
"""These can only be printed, and only for a timestamp."""
_WORDS = {
    "Month": calendar.MONTH_NAMES,
    "Mon": [name[:3] for name in calendar.MONTH_NAMES],
    "Day": calendar.DAY_NAMES,
    "Dy": [name[:3] for name in calendar.DAY_NAMES],
} | dict.fromkeys(("AM", "PM"), ("am", "pm")) | dict.fromkeys(("AD", "BC"), ("ad", "bc"))  # fmt: skip
_CHOICES = {pattern.upper(): words for pattern, words in _WORDS.items()}
_WIDTHS = _DIGITS | _CALENDAR_DIGITS
_KNOWN = (*_WIDTHS, *_WORDS, "TZ", "OF")
_LACKING = ("Y,YYY", "YYY", "IDDD", "SSSS", "TZM")  # patterns that would otherwise be misread as shorter ones


class _Piece(NamedTuple):
    """One character of literal text, or a pattern."""

    literal: str
    fill_mode: str = ""
    """`FM`, which turns padding off."""
    pattern: str = ""
    ordinal: str = ""
    """`th` or `TH`."""
    is_quoted: bool = False


@lru_cache(maxsize=64)
def _split(template: str) -> list[_Piece]:
    check_template(template)
    spellings = {case for name in (*_KNOWN, *_LACKING) for case in (name, name.upper(), name.lower())} - {"of"}
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    pieces = []
    for piece in re.finditer(rf'(?s)"([^"\\]*)"|([^A-Za-z"\\])|(FM|fm)?({longest_first})(th|TH)?|.', template):
        quoted, plain, fill_mode, pattern, ordinal = piece.groups("")
        if not piece.lastindex or pattern.upper() in _LACKING:
            hint = f"The patterns are FM, TH, {', '.join(_KNOWN)}. Put other letters in double quotes."
            raise unsupported(f'the template pattern at "{template[piece.start() :]}"', hint=hint)
        literals = [_Piece(character, is_quoted=bool(quoted)) for character in quoted or plain]
        pieces += [_Piece("", fill_mode, pattern, ordinal)] if pattern else literals
    return pieces


# Printing


@scalar_function
def to_char(timestamp: Timestamp, template: str) -> str | None:
    return _fill_in(template, _fields(timestamp) | {"TZ": "", "OF": "+00"}) if timestamp in TIMESTAMP.finite else None


@scalar_function_named("to_char")
def to_char_in_zone(instant: Timestamptz, template: str, *, clock: Clock) -> str | None:
    east, name = offset_at(instant, clock.zone), as_datetime(instant).astimezone(clock.zone).tzname() or ""
    zone_fields = {"TZ": name, "OF": format_offset(calendar.toward_zero(east, calendar.MINUTE) * calendar.MINUTE)}
    return _fill_in(template, _fields(instant + east) | zone_fields) if instant in TIMESTAMP.finite else None


@scalar_function_named("to_char")
def interval_to_char(interval: IntervalValue, template: str) -> str | None:
    years = calendar.toward_zero(interval.months, 12)
    fields = {"YYYY": years, "YY": _remainder(years, 100), "MM": interval.months - 12 * years, "DD": interval.days}
    return _fill_in(template, _clock_fields(interval.microseconds) | fields)


def _fill_in(template: str, fields: dict[str, int | str]) -> str | None:
    texts = []
    for literal, fill_mode, pattern, ordinal, _ in _split(template):
        name = pattern.upper()
        if name not in fields and name in (*_CHOICES, "D", "ID", "TZ", "OF"):
            raise _malformed("invalid format specification for an interval value")
        if pattern and name not in fields:
            raise unsupported(f'the pattern "{pattern}" for an interval')
        text = str(fields[name]) if pattern else literal
        if name in _WIDTHS:
            sign_width = text[0] == "-" and name not in ("DD", "MS", "US")
            text = text if fill_mode and name not in ("MS", "US") else text.zfill(_WIDTHS[name] + sign_width)
            suffix = "th" if text[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1], "th")
            text += ordinal and (suffix.upper() if ordinal.isupper() else suffix)
        elif pattern:  # a word takes the case of its pattern
            text = text.upper() if pattern.isupper() else text.lower() if pattern.islower() else text.title()
            text = text.ljust(len("wednesday")) if name in ("MONTH", "DAY") and not fill_mode else text
        texts.append(text)
    return "".join(texts) if template else None


def _fields(timestamp: int) -> dict[str, int | str]:
    days, microseconds = divmod(timestamp, calendar.DAY)
    year, month, day = calendar.year_month_day(days)
    iso_year, iso_week = calendar.iso_year_and_week(days)
    day_of_year, weekday = days - calendar.day_number(year, 1, 0), calendar.days_since_monday(days + 1)
    month_name, day_name = calendar.MONTH_NAMES[month - 1], calendar.DAY_NAMES[weekday]
    era, year, iso_year = "AD" if year > 0 else "BC", max(year, 1 - year), max(iso_year, 1 - iso_year)
    fields = _clock_fields(microseconds)
    fields |= {"YYYY": year, "YY": year % 100, "IYYY": iso_year, "BC": era, "AD": era}
    fields |= {"Q": (month + 2) // 3, "MM": month, "MONTH": month_name, "MON": month_name[:3]}
    fields |= {"WW": (day_of_year + 6) // 7, "IW": iso_week, "DDD": day_of_year, "DD": day}
    return fields | {"D": weekday + 1, "ID": weekday or 7, "DAY": day_name, "DY": day_name[:3]}


def _clock_fields(microseconds: int) -> dict[str, int | str]:
    hour, minute, second, fraction = (-n if microseconds < 0 else n for n in calendar.clock_fields(abs(microseconds)))
    half, hour12 = "PM" if _remainder(hour, 24) >= 12 else "AM", _remainder(hour, 12) or ("012" if hour < 0 else 12)
    fields: dict[str, int | str] = {"HH24": hour, "HH12": hour12, "HH": hour12, "AM": half, "PM": half}
    return fields | {"MI": minute, "SS": second, "MS": calendar.toward_zero(fraction, 1000), "US": fraction}


def _remainder(value: int, unit: int) -> int:
    return value - calendar.toward_zero(value, unit) * unit


# Reading

_SEPARATOR = r"[\s!-/:-@\[-`{-~]"
_MEANINGS = {"YY": "YYYY", "MONTH": "MM", "MON": "MM", "HH24": "HH", "HH12": "HH", "DY": "DAY", "AM": "PM", "AD": "BC"}


@scalar_function
def to_timestamp(text: str, template: str, *, clock: Clock) -> Timestamptz:
    local = make_timestamp(*_read(text, template))
    return local - offset_of_local(local, clock.zone)


@scalar_function
def to_date(text: str, template: str) -> Annotated[int, DATE]:
    return make_date(*_read(text, template)[:3])


def _read(text: str, template: str) -> tuple[int, int, int, int, int, float]:
    """The year, month, day, hour, minute and seconds. Spaces and separators need not match the template's."""
    pieces, rest = _split(template), text.lstrip()
    fields: dict[str, int] = {}
    spare, twelve_hours = len(text) - len(rest), False  # `spare` counts the spaces that the template did not ask for
    for piece, following in zip(pieces, [*pieces[1:], _Piece(" ")], strict=False):
        if not rest:
            break
        if not piece.pattern:
            is_separator = not piece.is_quoted and re.match(_SEPARATOR, piece.literal)
            skips = bool(re.match(_SEPARATOR, rest)) if is_separator else spare <= 0
            rest, spare = rest[skips:], spare - (not skips)
            continue
        name = piece.pattern.upper()
        value, after = _read_field(piece, rest.lstrip(), following.pattern.upper() in _WIDTHS or following[0].isdigit())
        rest, spare = after.lstrip(), len(after) - len(after.lstrip())
        if (earlier := fields.get(meaning := _MEANINGS.get(name, name))) and earlier != value:
            raise _malformed(f'conflicting values for "{piece.pattern}" field in formatting string')
        fields[meaning], twelve_hours = value, twelve_hours or name in ("HH", "HH12", "AM", "PM")
    year, month, day, hour, minute, second = (fields.get(name, 0) for name in ("YYYY", "MM", "DD", "HH", "MI", "SS"))
    if twelve_hours and not 1 <= hour <= 12:
        raise _malformed(f'hour "{hour}" is invalid for the 12-hour clock')
    hour = hour % 12 + 12 * (fields.get("PM") == 2) if twelve_hours else hour
    fraction = fields.get("MS", 0) * 1000 + fields.get("US", 0)
    if not (0 <= hour < 24 and 0 <= minute < 60 and 0 <= second < 60 and 0 <= fraction < calendar.SECOND):
        raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f'date/time field value out of range: "{text}"')
    year = -year if fields.get("BC") == 2 else year
    return year or -1, month or 1, day or 1, hour, minute, second + fraction / calendar.SECOND


def _read_field(piece: _Piece, text: str, before_digits: bool) -> tuple[int, str]:
    """A field's number, counting words from 1, and the text after it. Only its width can part it from more digits."""
    name = piece.pattern.upper()
    if name not in _DIGITS and name not in _CHOICES:
        raise unsupported(f'reading the pattern "{piece.pattern}"')
    for number, word in enumerate(_CHOICES.get(name, ()), 1):
        if text.lower().startswith(word):
            return number, text[len(word) :]
    is_fixed = before_digits and not piece.fill_mode and not piece.ordinal
    digits = re.match(r"[-+]?[0-9]{1,20}", text[: _DIGITS[name]] if is_fixed else text) if name in _DIGITS else None
    if not digits or (is_fixed and digits.end() < _DIGITS[name]):
        raise _malformed(f'invalid value "{text[: _DIGITS.get(name, 9)]}" for "{piece.pattern}"')
    value, length = int(digits[0]), digits.end()
    if name in ("MS", "US"):
        value *= 10 ** max(_DIGITS[name] - length, 0)
    if name == "YY" and length < 4:  # the year nearest to 2020 that ends so
        value += 2000 if value < 70 or 100 <= value < 520 else 1900 if value < 100 else 1000
    return value, text[length + len(piece.ordinal) :]


def _malformed(message: str) -> SqlError:
    return SqlError(SqlState.INVALID_DATETIME_FORMAT, message)
