"""interval: months, days and microseconds, kept apart because none is a fixed number of the next.

A month after January 31 is 28 or 29 days later, and a month after March 1 is 31. Only where there is no date to
ask, as in comparing two intervals or in reading `1.5 months`, is a month taken as 30 days and a day as 24 hours.
"""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np
from attrs import evolve

from minidb.features.dates.calendar import DAY, HOUR, MINUTE, SECOND, out_of_range, toward_zero
from minidb.features.dates.parsing import LONGEST_TEXT, malformed, split_clock
from minidb.features.dates.types import MAX_PRECISION, PreciseType, format_clock
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array, Category, Column
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.keys import integer_bytes, value_bytes
from minidb.kernel.types.wire import FixedWidthType


class Interval(NamedTuple):
    microseconds: int = 0
    days: int = 0
    months: int = 0

    @property
    def fits(self) -> bool:
        """Whether each field is within its packed form."""
        return all(-(2**bits) <= field < 2**bits for field, bits in zip(self, (63, 31, 31), strict=True))

    @property
    def length(self) -> int:
        """In microseconds, at 30 days a month."""
        return (self.months * 30 + self.days) * DAY + self.microseconds

    def checked(self) -> Self:
        if not self.fits:
            raise out_of_range("interval")
        return self


FIELD_BITS = {"year": 1 << 2, "month": 1 << 1, "day": 1 << 3, "hour": 1 << 10, "minute": 1 << 11, "second": 1 << 12}
"""A qualifier such as DAY TO MINUTE names a range of fields. As in PostgreSQL, it is kept as the sum of their bits."""
ALL_FIELDS = 0x7FFF
QUALIFIERS = {
    sum(list(FIELD_BITS.values())[first : last + 1]): " to ".join(dict.fromkeys([start, end]))
    for (first, start), (last, end) in combinations_with_replacement(enumerate(FIELD_BITS), 2)
    if (first < 2) == (last < 2)  # no range has both months and days
}
UNITS = {
    "microsecond": Interval(1),
    "millisecond": Interval(1000),
    "second": Interval(SECOND),
    "minute": Interval(MINUTE),
    "hour": Interval(HOUR),
    "day": Interval(days=1),
    "week": Interval(days=7),
    "month": Interval(months=1),
    "year": Interval(months=12),
    "decade": Interval(months=120),
    "century": Interval(months=1200),
    "millennium": Interval(months=12_000),
}
_SPELLINGS = {
    "microsecond": "us usec usecs usecond useconds",
    "millisecond": "ms msec msecs msecond mseconds",
    "second": "s sec secs seconds",
    "minute": "m min mins minutes",
    "hour": "h hr hrs hours",
    "day": "d days",
    "week": "w weeks",
    "month": "mon mons months",
    "quarter": "qtr",
    "year": "y yr yrs years",
    "decade": "dec decs decades",
    "century": "c cent centuries",
    "millennium": "mil mils millennia",
}
# Only the first ten letters of a unit count, which is how `microseconds` and `millenniums` are known.
_UNIT_NAMES = {word[:10]: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}

_TERM = r"(?a)[\s,@]*([-+]?)\s*(\d+:[\d:.]+|\d+-\d+|\d+\.?\d*|\.\d+)(?![-.\d])\s*([a-z]*)(?![-.a-z])[\s,]*"
_ISO_DESIGNATED = "P(?=.)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", r"(-?\d*\.?\d+)")
_ISO_POSITIONAL = r"P(\d{1,4})-(\d+)-()(\d+)(?:T(\d\d?):(\d+):(\d+\.?\d*))?"
_ISO_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")


def unit_named(word: str) -> str | None:
    """The standard name of a unit, from any of its spellings."""
    return _UNIT_NAMES.get(word.lower()[:10])


class IntervalType(PreciseType, FixedWidthType):
    """Its modifiers are a precision and perhaps a qualifier, as in `interval day to second(2)`."""

    category = Category.TIMESPAN
    zero = Interval()
    equal_means_identical = False  # '1 day' equals '24 hours'

    @property
    def qualifier(self) -> str:
        return QUALIFIERS[self.modifiers[1]] if len(self.modifiers) > 1 else ""

    @property
    def last_field(self) -> str:
        """A number without a unit counts this field, and the smaller fields are dropped."""
        return self.qualifier.rpartition(" ")[2] or "second"

    def __str__(self) -> str:
        if not self.qualifier:
            return super().__str__()
        return f"interval {self.qualifier}" + f"({self.modifiers[0]})" * (self.modifiers[0] < MAX_PRECISION)

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        if len(modifiers) == 2 and modifiers[1] in QUALIFIERS:
            return evolve(self, modifiers=(*super().modified(modifiers[:1]).modifiers, modifiers[1]))
        return super().modified(modifiers)

    @property
    def literal_type(self) -> Self:
        """It keeps the qualifier. It has a precision that no column has, so a cast must still fit the value."""
        return evolve(self, modifiers=(MAX_PRECISION + 1, self.modifiers[1]) if self.qualifier else ())

    def parse(self, text: str) -> Interval:
        if len(text) > LONGEST_TEXT or not text.isascii():
            raise malformed(text, self.name)
        words, ago = re.subn(r"(?<=[a-z\s])ago\s*$", "", text.lower())
        if self.qualifier == "minute to second":  # elsewhere 1:30 means hours and minutes
            words = re.sub(r"(?<![\d:])\d+:\d+(?![\d:.])", r"0:\g<0>", words)
        terms = list(_iso_terms(text)) or _verbose_terms(text, words, self.last_field)
        total = Interval(*(-sum(field) if ago else sum(field) for field in zip(*terms, strict=True)))
        if not total.fits:
            raise _field_overflow(text)
        return total

    def format(self, value: Interval) -> str:
        """A field after a negative one shows its `+`, lest the `-` seem to cover both."""
        years = toward_zero(value.months, 12)
        words, plus = [], ""
        for count, unit in (years, "year"), (value.months - years * 12, "mon"), (value.days, "day"):
            if count:
                words.append(f"{plus if count > 0 else ''}{count} {unit}{'' if count == 1 else 's'}")
                plus = "+" if count < 0 else ""
        if value.microseconds or not words:
            words.append(("-" if value.microseconds < 0 else plus) + format_clock(abs(value.microseconds)))
        return " ".join(words)

    def encode(self, values: Sequence[Interval]) -> Column:
        return Column(self, np.fromiter(values, self.dtype, len(values)))

    def decode(self, column: Column) -> list[Interval]:
        return list(map(Interval._make, column.values.tolist()))

    def from_fields(self, microseconds: Array, days: Array | int = 0, months: Array | int = 0) -> Column:
        values = np.empty(len(microseconds), self.dtype)
        values["microseconds"], values["days"], values["months"] = microseconds, days, months
        return Column(self, values)

    def comparable(self, *columns: Column) -> list[Array]:
        """Each interval's length. Past some 290,000 years that needs Python's unbounded integers."""
        parts = [
            (column.values["months"].astype(np.int64) * 30 + column.values["days"], column.values["microseconds"])
            for column in columns
        ]
        is_small = all((abs(days * float(DAY)) + abs(rest.astype(float)) < 9e18).all() for days, rest in parts)
        kind = np.int64 if is_small else object
        return [days.astype(kind) * DAY + rest.astype(kind) for days, rest in parts]

    def fit(self, column: Column, explicit: bool) -> Column:
        if self.last_field != "second":
            return self.truncated(column, UNITS[self.last_field])
        microseconds = self.rounded(column.values["microseconds"])
        if (np.sign(microseconds) * np.sign(column.values["microseconds"]) < 0).any():  # it wrapped around
            raise out_of_range("interval")
        return self.from_fields(microseconds, column.values["days"], column.values["months"])

    def truncated(self, column: Column, unit: Interval) -> Column:
        """Drop what is smaller than the unit, which has only one of the three fields."""
        microseconds, days, months = (column.values[name] for name in Interval._fields)
        if unit.microseconds:
            return self.from_fields(microseconds - np.fmod(microseconds, unit.microseconds), days, months)
        months = months - np.fmod(months, unit.months or 1)
        return self.from_fields(np.zeros_like(microseconds), days * unit.days, months)

    @property
    def typmod(self) -> int:
        """The upper half has the fields. The lower half has the precision, or all ones if none is shown."""
        if self.qualifier:
            return self.modifiers[1] << 16 | (self.modifiers[0] if self.modifiers[0] < MAX_PRECISION else 0xFFFF)
        return ALL_FIELDS << 16 | self.modifiers[0] if self.modifiers else -1

    def send(self, value: Interval, encoding: Encoding) -> bytes:
        return struct.pack(">qii", *value)


@value_bytes.register
def _interval_bytes(sql_type: IntervalType, column: Column) -> Array:
    """An index key is the length in whole days, followed by the rest."""
    values = column.values
    days, microseconds = np.divmod(values["microseconds"], DAY)
    return integer_bytes(days + values["days"] + values["months"].astype(np.int64) * 30, microseconds)


INTERVAL = IntervalType(
    "interval", "interval", 1186, np.dtype([("microseconds", np.int64), ("days", np.int32), ("months", np.int32)])
)


def _iso_terms(text: str) -> Iterator[Interval]:
    """The terms of `P1Y2M3DT4H` or `P0001-02-03T04:00:00`. Other text has none."""
    if text.startswith("P") and (parts := re.fullmatch(_ISO_DESIGNATED, text) or re.fullmatch(_ISO_POSITIONAL, text)):
        for number, unit in zip(parts.groups(), _ISO_UNITS, strict=True):
            fraction, whole = math.modf(float(number or 0))
            if abs(whole) > 1e15:  # a float would lose digits
                raise _field_overflow(text)
            yield _amount(int(whole), fraction, unit)


def _verbose_terms(text: str, words: str, bare_unit: str) -> list[Interval]:
    """The terms of `1 year 2 mons`, `1-2` or `3 04:05:06`. They are read from the right, where the units are."""
    found = list(re.finditer(_TERM, words))
    if not found or sum(len(term[0]) for term in found) != len(words):
        raise malformed(text, "interval")
    terms: list[Interval] = []
    used: list[str] = []
    for sign, number, word in (term.groups() for term in reversed(found)):
        unit = unit_named(word) if word else bare_unit
        if unit not in UNITS:
            raise malformed(text, "interval")
        term, units = _term(text, number, unit)
        if ":" in number and any(earlier.microseconds for earlier in terms):
            raise malformed(text, "interval")  # `1:00 1.5 days`, for which PostgreSQL drops the half day
        terms.append(Interval(*(-field for field in term)) if sign == "-" else term)
        used += units
        if len(set(used)) < len(used):
            raise malformed(text, "interval")
        bare_unit = "day" if "hour" in units else units[0]
    return terms


def _term(text: str, number: str, unit: str) -> tuple[Interval, list[str]]:
    """What an unsigned `number` is worth, and the units that it uses up."""
    if ":" in number:
        if not (fields := split_clock(number)):
            raise malformed(text, "interval")
        hours, minutes, seconds, fraction = fields
        if minutes > 59 or seconds > 60:
            raise _field_overflow(text)
        return Interval(hours * HOUR + minutes * MINUTE + seconds * SECOND + fraction), list(UNITS)[:5]
    if "-" in number:
        years, months = map(int, number.split("-"))
        if months > 11:
            raise _field_overflow(text)
        return Interval(months=years * 12 + months), ["month"]
    whole, _, decimals = number.partition(".")
    units = list(UNITS)[:3] if unit == "second" and decimals.strip("0") else [unit]
    return _amount(int(whole or 0), float("0." + decimals), unit), units


def _amount(whole: int, fraction: float, unit: str) -> Interval:
    """So many of a unit. The fraction cascades into smaller fields, but that of a year stops at months.

    >>> INTERVAL.format(_amount(1, 0.75, "month"))
    '1 mon 22 days 12:00:00'
    """
    size = UNITS[unit]
    if size.months > 1:
        return Interval(months=whole * size.months + round(fraction * (size.months // 12) * 12))
    fraction_of_day, days = math.modf(fraction * (size.months * 30 + size.days))
    rest, microseconds = math.modf(fraction * size.microseconds + fraction_of_day * DAY)
    spilled = int(microseconds) + round(rest)
    return Interval(whole * size.microseconds + spilled, whole * size.days + int(days), whole * size.months)


def _field_overflow(text: str) -> SqlError:
    return SqlError(SqlState.INTERVAL_FIELD_OVERFLOW, f'interval field value out of range: "{text}"')
