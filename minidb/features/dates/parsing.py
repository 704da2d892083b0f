"""Reading dates and times.

People write them in many ways, so `Reading` takes the text a token at a time, and each token fills the fields that
its shape and the earlier tokens suggest. Files nearly always use one fixed layout, in which every digit has a known
place, so `read_layout` and `write_layout` handle that for a whole column at once.
"""

import re
from collections.abc import Sequence
from datetime import UTC, timedelta, timezone, tzinfo

import numpy as np

from minidb.features.dates.calendar import (
    DAY,
    DAY_NAMES,
    MONTH_NAMES,
    SECOND,
    clock_fields,
    day_number,
    month_length,
    year_month_day,
)
from minidb.features.dates.zones import Clock, find_zone, offset_at
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.types.base import Array, NeedsSessionError

LONGEST_TEXT = 256

_TOKEN = r"""(?ax) [\s,]+
    | (?P<clock>  \d+:[\d:.]* )
    | (?P<date>   \d+([-/.])(?:\d+|[a-z]+)\3\d+(?!\3|\d) | [a-z]+([-/.])\d+\4\d+ )
    | (?P<number> \d+(?:\.\d*)? )
    | (?P<offset> [-+]\s*\d[\d:.-]* )
    | (?P<word>   t(?=\d) | [a-z]+(?:[-+/_.\d][-+/.:\w]*)? )
    | (?P<junk>   . )
"""
_MONTHS = {word: number for number, name in enumerate(MONTH_NAMES, 1) for word in (name, name[:3])} | {"sept": 9}
_WEEKDAYS = {*DAY_NAMES, *(name[:3] for name in DAY_NAMES), "tues", "weds", "thur", "thurs"}
_DAYS_AHEAD = {"now": 0, "today": 0, "tomorrow": 1, "yesterday": -1}


class Reading:
    """The fields of a date, a time or both.

    >>> reading = Reading("Jan 2, 2000 12:00:01 AM", "timestamp")
    >>> reading.days(), reading.microseconds()
    (1, 1000000)
    """

    def __init__(self, text: str, type_name: str, clock: Clock | None = None) -> None:
        self.text, self.type_name, self._clock = text, type_name, clock
        self.fields: dict[str, int] = {}
        self.zone: tzinfo | None = None
        self.month_is_named = self.year_is_short = False
        if len(text) > LONGEST_TEXT or not text.isascii():
            raise self._malformed()
        for token in re.finditer(_TOKEN, text.lower()):
            match token.lastgroup:
                case "clock":
                    self._read_clock(token[0])
                case "date":
                    self._read_date(re.split("[-/.]", token[0]))
                case "number":
                    self._read_number(token[0], before_dash=text.startswith("-", token.end()))
                case "offset":
                    self._read_offset(token[0])
                case "word":
                    self._read_word(token[0])
                case "junk":
                    raise self._malformed()

    @property
    def clock(self) -> Clock:
        if not self._clock:
            raise NeedsSessionError(SqlState.FEATURE_NOT_SUPPORTED, f'"{self.text}" cannot be read outside a session')
        return self._clock

    def days(self) -> int:
        if not self._has("year", "month", "day"):
            raise self._malformed()
        year, month, day = self.fields["year"], self.fields["month"], self.fields["day"]
        if self.year_is_short and not self.fields.get("bc"):
            year += 2000 if year < 70 else 1900
        if not 0 < year < 2**31:
            raise self._overflow()
        year = 1 - year if self.fields.get("bc") else year
        if not (1 <= month <= 12 and 1 <= day <= month_length(year, month)):
            raise self._overflow()
        return day_number(year, month, day)

    def microseconds(self) -> int:
        """The time of day. There may be a leap second, and 24:00:00 is the end of the day."""
        if self.type_name == "time" and not self._has("hour"):
            raise self._malformed()
        hour, minute, second, fraction = (self.fields.get(name, 0) for name in ("hour", "minute", "second", "fraction"))
        if self._has("pm"):
            if hour > 12:
                raise self._overflow()
            hour = hour % 12 + 12 * self.fields["pm"]
        total = ((hour * 60 + minute) * 60 + second) * SECOND + fraction
        if minute > 59 or second > 60 or total > DAY:
            raise self._overflow()
        return total

    def _read_clock(self, token: str) -> None:
        if not (fields := split_clock(token)):
            raise self._malformed()
        hour, minute, second, fraction = fields
        self._set(hour=hour, minute=minute, second=second, fraction=fraction)

    def _read_date(self, parts: list[str]) -> None:
        if self.fields:
            raise self._malformed()
        for part in sorted(parts, key=str.isdigit):  # a month's name decides what the numbers are, so it goes first
            if part.isdigit():
                self._read_date_part(part)
            elif part in _MONTHS:
                self._read_word(part)
            else:
                raise self._malformed()

    def _read_date_part(self, digits: str) -> None:
        """The order is month, day, year, unless a number is too long to be anything but the year."""
        is_long = len(digits) > 2
        if self._has("year"):
            name = "day" if self._has("month") else "month"
            if name == "month" and len(digits) == 3:
                raise unsupported(f'a day of the year in a date: "{self.text}"')
        elif not self._has("month"):
            name = "year" if is_long else "month"
        else:
            name = "year" if self._has("day") or (is_long and self.month_is_named) else "day"
        self._set(**{name: int(digits)})
        self.year_is_short |= name == "year" and not is_long

    def _read_number(self, token: str, before_dash: bool) -> None:
        digits, point, fraction = token.partition(".")
        if self.type_name == "time" or self._has("year", "month", "day"):  # 0405 or 040506
            if len(digits) not in (4, 6):
                raise self._malformed()
            self._read_clock(f"{digits[:2]}:{digits[2:4]}:{digits[4:] or 0}.{fraction}")
        elif point or before_dash:  # the start of some form of date that we do not read
            raise self._malformed()
        elif len(digits) >= 6 and not self._has("month", "hour"):  # 19990108 or 990108
            self._set(year=int(digits[:-4]), month=int(digits[-4:-2]), day=int(digits[-2:]))
            self.year_is_short = len(digits) == 6
        else:
            self._read_date_part(digits)

    def _read_offset(self, token: str) -> None:
        parts = re.fullmatch(r"(\d+)(\d\d)|(\d+)(?::(\d+))?(?::(\d+))?", token[1:].lstrip())
        if not parts or not (self._has("hour") or self._has("year", "month", "day")):
            raise self._malformed()
        hours, minutes, seconds = int(parts[1] or parts[3]), int(parts[2] or parts[4] or 0), int(parts[5] or 0)
        if hours > 15 or minutes > 59 or seconds > 59:
            message = f'time zone displacement out of range: "{self.text}"'
            raise SqlError(SqlState.INVALID_TIME_ZONE_DISPLACEMENT_VALUE, message)
        self._set(zone=True)
        self.zone = timezone(timedelta(hours=hours, minutes=minutes, seconds=seconds) * int(token[0] + "1"))

    def _read_word(self, word: str) -> None:
        if word in _MONTHS:
            if self._has("month") and not self.month_is_named:  # the 8 of "8 Jan" was not the month after all
                self._set(day=self.fields.pop("month"))
            self._set(month=_MONTHS[word])
            self.month_is_named = True
        elif word in _WEEKDAYS:
            self._set(weekday=True)
        elif word in ("am", "pm"):
            self._set(pm=word == "pm")
        elif word in ("ad", "bc"):
            self._set(bc=word == "bc")
        elif word == "allballs":
            self._set(hour=0, zone=True)
            self.zone = UTC
        elif word == "now" or (word in _DAYS_AHEAD and self.type_name != "time"):
            self._read_present(word)
        elif word == "t" and (self.type_name == "time" or self._has("day")):
            self._set(separator=True)
        elif word not in ("at", "on"):
            self._set(zone=True)
            try:
                self.zone = find_zone(word)
            except SqlError as error:
                raise (error if re.match(r"[a-z]+/|[a-z]{3}[-+]\d", word) else self._malformed()) from None

    def _read_present(self, word: str) -> None:
        offset = offset_at(now := self.clock.now, self.clock.zone)
        year, month, day = year_month_day((now + offset) // DAY + _DAYS_AHEAD[word])
        self._set(year=year, month=month, day=day)
        if word == "now":
            hour, minute, second, fraction = clock_fields((now + offset) % DAY)
            self._set(hour=hour, minute=minute, second=second, fraction=fraction, zone=True)
            self.zone = timezone(timedelta(microseconds=offset))

    def _has(self, *names: str) -> bool:
        return all(name in self.fields for name in names)

    def _set(self, **fields: int) -> None:
        if fields.keys() & self.fields.keys():
            raise self._malformed()
        self.fields |= fields

    def _malformed(self) -> SqlError:
        return malformed(self.text, self.type_name)

    def _overflow(self) -> SqlError:
        return SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f'date/time field value out of range: "{self.text}"')


def malformed(text: str, type_name: str) -> SqlError:
    return SqlError(SqlState.INVALID_DATETIME_FORMAT, f'invalid input syntax for type {type_name}: "{text}"')


def split_clock(text: str) -> tuple[int, int, int, int] | None:
    """Hours, minutes, seconds and microseconds. Two numbers are hours and minutes, unless a fraction follows.

    >>> split_clock("4:05"), split_clock("4:05.25")
    ((4, 5, 0, 0), (0, 4, 5, 250000))
    """
    if not (parts := re.fullmatch(r"(\d+):(\d+)(?::(\d+))?(\.\d*)?", text)):
        return None
    first, second, third, fraction = parts.groups("")
    microseconds = round(float("0" + fraction) * SECOND)
    if fraction and not third:
        return 0, int(first), int(second), microseconds
    return int(first), int(second), int(third or 0), microseconds


def read_layout(layout: bytes, texts: Array, lengths: Array) -> tuple[Array, list[Array]]:
    """Which texts begin like `layout` for their given length, and the number at each of the layout's runs of zeros.

    >>> texts = np.array([b"12:34", b"07", b"noon"])
    >>> fits, (hours, minutes) = read_layout(b"00:00", texts, np.strings.str_len(texts))
    >>> fits, hours[fits], minutes[fits]
    (array([ True,  True, False]), array([12,  7]), array([34,  0]))
    """
    characters = texts.astype(f"S{len(layout)}").view(np.uint8).reshape(len(texts), len(layout))
    fits, digits = lengths <= len(layout), []
    for place, expected in enumerate(layout):
        excess = (characters[:, place] - expected) * (place < lengths)  # unsigned, so a shortfall is a huge excess
        fits &= excess <= (9 if expected == ord("0") else 0)
        digits.append(excess)
    numbers = []
    for run in re.finditer(b"0+", layout):
        numbers.append(np.zeros(len(texts), np.int64))
        for digit in digits[run.start() : run.end()]:
            numbers[-1] = numbers[-1] * 10 + digit
    return fits, numbers


def write_layout(layout: bytes, numbers: Sequence[Array]) -> Array:
    """Copies of `layout`, with a number written over each run of zeros.

    >>> write_layout(b"00:00", [np.array([12, 7]), np.array([34, 0])])
    array([b'12:34', b'07:00'], dtype='|S5')
    """
    texts = np.full(len(numbers[0]), layout)
    characters = texts.view(np.uint8).reshape(len(texts), len(layout))
    for run, number in zip(re.finditer(b"0+", layout), numbers, strict=True):
        rest = number.astype(np.uint32)
        for place in reversed(range(*run.span())):
            tens = rest // 10
            characters[:, place], rest = rest - tens * 10 + ord("0"), tens
    return texts
