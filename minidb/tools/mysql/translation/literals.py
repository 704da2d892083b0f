"""How MariaDB reads numbers and dates from text, and how it writes floating-point numbers."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal

from minidb.kernel.errors import SqlError, SqlState

NUMBER = re.compile(r"(?a)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
INTEGER = re.compile(r"(?a)\s*([-+]?\d+)")

_CLOCK = r"(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,6}))?)?"
_DELIMITED = re.compile(rf"(?a)(\d{{4}}|\d\d)[-/.](\d\d?)[-/.](\d\d?)(?:[ T]{_CLOCK})?")
_DIGITS_ONLY = re.compile(r"(?a)(\d{4}|\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(?:\.(\d{1,6}))?)?")
_PLAIN_EXPONENTS = range(-15, 15)


def leading_number(pattern: re.Pattern[str], text: str, is_strict: bool) -> str:
    """The number that a text starts with, or else 0. In a statement that writes, nothing may be left over.

    >>> leading_number(NUMBER, " 1.5 kg", False), leading_number(INTEGER, "1.5", False)
    ('1.5', '1')
    """
    found = pattern.match(text)
    if is_strict and (not found or text[found.end() :].strip()):
        raise SqlError(SqlState.INVALID_DATETIME_FORMAT, f'"{text}" is not a number')  # MariaDB's 1292 covers both
    return found[1] if found else "0"


def parse_moment(text: str) -> date | datetime:
    """The year always comes first. One with two digits lies between 1970 and 2069.

    >>> parse_moment("03-04-05"), parse_moment("19991231235959")
    (datetime.date(2003, 4, 5), datetime.datetime(1999, 12, 31, 23, 59, 59))
    """
    if found := _DELIMITED.fullmatch(text.strip(" ")) or _DIGITS_ONLY.fullmatch(text.strip(" ")):
        year, month, day = map(int, found.groups()[:3])
        if len(found[1]) == 2:
            year += 2000 if year < 70 else 1900
        with suppress(ValueError):
            calendar_day = date(year, month, day)
            return datetime.combine(calendar_day, _clock(*found.groups()[3:])) if found[4] else calendar_day
    hint = "Write a date as '2024-12-31', or with a time as '2024-12-31 23:59:59'."
    raise SqlError(SqlState.INVALID_DATETIME_FORMAT, f'"{text}" is not a valid date', hint=hint)


def parse_time(text: str) -> time:
    """A time of day, which may follow a date."""
    with suppress(ValueError, SqlError):
        if found := re.fullmatch(_CLOCK, text.strip(" "), re.ASCII):
            return _clock(*found.groups())
        if isinstance(moment := parse_moment(text), datetime):
            return moment.time()
    raise SqlError(SqlState.INVALID_DATETIME_FORMAT, f'"{text}" is not a time between 00:00:00 and 23:59:59')


def _clock(hour: str, minute: str, second: str | None, fraction: str | None) -> time:
    return time(int(hour), int(minute), int(second or 0), int((fraction or "").ljust(6, "0")))


def float_text(value: float, is_single: bool = False) -> str:
    """A DOUBLE has as many digits as it needs, and a FLOAT has six.

    >>> float_text(2.0), float_text(1e-7), float_text(1.5e20), float_text(1234567.0, is_single=True)
    ('2', '0.0000001', '1.5e20', '1234570')
    """
    text = f"{value:.6g}" if is_single else repr(value)
    if 0 < abs(value) < 1e15 and "e" not in text:  # most values need nothing more
        return text.removesuffix(".0")
    number = Decimal(text)
    if not number.is_finite():
        return str(number)
    has_fraction = number != number.to_integral_value()
    if not number or number.adjusted() in _PLAIN_EXPONENTS or (has_fraction and number.adjusted() > 0):
        plain = f"{number if number else 0:f}"
        return plain.rstrip("0").rstrip(".") if "." in plain else plain
    digits, exponent = f"{number:e}".split("e")
    return f"{digits.rstrip('0').rstrip('.') if '.' in digits else digits}e{int(exponent)}"
