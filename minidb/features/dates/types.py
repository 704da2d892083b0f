"""The types date, time, timestamp and timestamptz.

A date counts the days since 2000-01-01, and a timestamp counts the microseconds. Both have an infinity at either end.
"""

from abc import abstractmethod
from datetime import UTC, tzinfo
from typing import ClassVar, Self

import numpy as np
from attrs import evolve

from minidb.features.dates.calendar import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    UNIX_EPOCH,
    clock_fields,
    day_number,
    month_length,
    out_of_range,
    toward_zero,
    year_month_day,
)
from minidb.features.dates.parsing import Reading, read_layout, write_layout
from minidb.features.dates.zones import ClockType, format_offset, offset_at, offset_of_local, offsets
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.integers import BLANKS


class CalendarType(ClockType):
    """A value is *ordinary* if its year has four digits in any zone. Those are printed a column at a time."""

    family = "calendar"

    noun: ClassVar[str]
    per_day: ClassVar[int]
    """How much a value grows in a day."""
    finite: ClassVar[range]
    infinity: ClassVar[int]
    minus_infinity: ClassVar[int]

    @abstractmethod
    def _from_reading(self, reading: Reading) -> int: ...

    @abstractmethod
    def _parse_ordinary(self, texts: Array) -> tuple[Array, Array]:
        """Which texts are ordinary values in ISO's layout, and their values."""

    @abstractmethod
    def _format_ordinary(self, values: Array) -> Array: ...

    def parse(self, text: str) -> int:
        words = {"infinity": self.infinity, "-infinity": self.minus_infinity, "epoch": UNIX_EPOCH * self.per_day}
        if (word := text.strip(BLANKS).lower()) in words:
            return words[word]
        value = self._from_reading(Reading(text, self.name.removesuffix(" without time zone"), self.clock))
        if value not in self.finite:
            raise SqlError(SqlState.DATETIME_FIELD_OVERFLOW, f'{self.noun} out of range: "{text}"')
        return value

    def format(self, value: int) -> str:
        if value in (self.infinity, self.minus_infinity):
            return "infinity" if value > 0 else "-infinity"
        return self._format_finite(value)

    def _format_finite(self, value: int) -> str:
        return format_date(value)

    def parse_all(self, texts: Array) -> Column:
        if texts.dtype.kind != "S" or len(texts) == 1:
            return super().parse_all(texts)
        ordinary, values = self._parse_ordinary(texts)
        values[~ordinary] = super().parse_all(texts[~ordinary]).values
        return Column(self, values.astype(self.dtype, copy=False))

    def format_all(self, column: Column) -> Array:
        values = column.values.astype(np.int64)
        unusual = (values < day_number(2, 1, 1) * self.per_day) | (values >= day_number(9999, 1, 1) * self.per_day)
        texts = self._format_ordinary(values)
        if unusual.any():
            others = super().format_all(Column(self, values[unusual]))
            texts = texts.astype(np.result_type(texts, others))
            texts[unusual] = others
        return texts

    def receive_all(self, data: bytes) -> Column:
        column = super().receive_all(data)
        self.check(column.values[self.is_finite(column.values)])
        return column

    def is_finite(self, values: Array) -> Array:
        return (values > self.minus_infinity) & (values < self.infinity)

    def check(self, values: Array) -> Array:
        """Refuse values that should be finite and are not."""
        if len(values) and not (int(values.min()) in self.finite and int(values.max()) in self.finite):
            raise out_of_range(self.noun)
        return values


class DateType(CalendarType):
    noun = "date"
    per_day = 1
    finite = range(day_number(-4713, 11, 24), day_number(5_874_898, 1, 1))
    infinity, minus_infinity = 2**31 - 1, -(2**31)

    def _from_reading(self, reading: Reading) -> int:
        reading.microseconds()  # a time is ignored, but must be a real one
        return reading.days()

    def _parse_ordinary(self, texts: Array) -> tuple[Array, Array]:
        fits, fields = read_layout(b"0000-00-00", texts, lengths := np.strings.str_len(texts))
        return fits & (lengths == 10) & is_real_date(*fields), day_number(*fields)

    def _format_ordinary(self, values: Array) -> Array:
        return write_layout(b"0000-00-00", year_month_day(values))


DATE = DateType("date", "date", 1082, np.dtype(np.int32))


def format_date(days: int, time: str = "") -> str:
    year, month, day = year_month_day(days)
    return f"{year:04}-{month:02}-{day:02}{time}" if year > 0 else f"{1 - year:04}-{month:02}-{day:02}{time} BC"


def is_real_date(year: Array, month: Array, day: Array) -> Array:
    return (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= month_length(year, month))


# time: the microseconds since midnight, up to and including 24:00:00.


MAX_PRECISION = 6


class PreciseType(SqlType):
    """A type that holds seconds. Its modifier says how many of their decimal places to keep."""

    def __str__(self) -> str:
        noun, space, rest = self.name.partition(" ")
        return f"{noun}({self.modifiers[0]}){space}{rest}" if self.modifiers else self.name

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        if len(modifiers) != 1 or modifiers[0] < 0:
            message = f"precision for type {self.name} must be one number from 0 to {MAX_PRECISION}"
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)
        return evolve(self, modifiers=(min(modifiers[0], MAX_PRECISION),))

    def rounded(self, microseconds: Array) -> Array:
        """To this type's precision, with halves going away from zero."""
        unit: int = 10 ** (MAX_PRECISION - self.modifiers[0])
        nudged: Array = microseconds + np.sign(microseconds) * (unit // 2)
        return toward_zero(nudged, unit) * unit


class TimeType(ClockType, PreciseType):
    def parse(self, text: str) -> int:
        reading = Reading(text, "time", self.clock)
        if "month" in reading.fields:
            reading.days()  # a date is ignored, but must be a real one
        return reading.microseconds()

    def format(self, value: int) -> str:
        return format_clock(value)

    def fit(self, column: Column, explicit: bool) -> Column:
        return Column(self, self.rounded(column.values))

    def receive_all(self, data: bytes) -> Column:
        column = super().receive_all(data)
        if not 0 <= column.values.min() <= column.values.max() <= DAY:
            raise out_of_range("time")
        return column


TIME = TimeType("time without time zone", "time", 1083, np.dtype(np.int64))


def format_clock(microseconds: int) -> str:
    return "{:02}:{:02}:{:02}.{:06}".format(*clock_fields(microseconds)).rstrip("0").rstrip(".")


# timestamp and timestamptz: the microseconds since 2000-01-01 00:00.
#
# A timestamp is what a calendar and a clock show, in no particular place. A timestamptz is an instant. It stores no
# zone: one given in the input only serves to convert it to UTC, and it is shown in the session's zone.


_TO_SECONDS = b"0000-00-00 00:00:00"
_TO_MICROSECONDS = _TO_SECONDS + b".000000"


class TimestampType(CalendarType, PreciseType):
    noun = "timestamp"
    per_day = DAY
    finite = range(DATE.finite.start * DAY, day_number(294_277, 1, 1) * DAY)
    infinity, minus_infinity = 2**63 - 1, -(2**63)

    def _from_reading(self, reading: Reading) -> int:
        return reading.microseconds() + reading.days() * DAY

    def _format_finite(self, value: int, offset: str = "") -> str:
        return format_date(value // DAY, f" {format_clock(value % DAY)}{offset}")

    def _parse_ordinary(self, texts: Array) -> tuple[Array, Array]:
        lengths = np.strings.str_len(texts) - 3 * np.strings.endswith(texts, b"+00")
        fits, (year, month, day, hour, minute, second, fraction) = read_layout(_TO_MICROSECONDS, texts, lengths)
        fits &= (lengths == 10) | (lengths == 16) | (lengths >= 19)  # it ends after the day, minute or second
        fits &= is_real_date(year, month, day) & (hour < 24) & (minute < 60) & (second < 60)
        return fits, day_number(year, month, day) * DAY + hour * HOUR + minute * MINUTE + second * SECOND + fraction

    def _format_ordinary(self, values: Array) -> Array:
        *fields, fraction = *year_month_day(values // DAY), *clock_fields(values % DAY)
        if not fraction.any():
            return write_layout(_TO_SECONDS, fields)
        return np.strings.rstrip(np.strings.rstrip(write_layout(_TO_MICROSECONDS, [*fields, fraction]), b"0"), b".")

    def fit(self, column: Column, explicit: bool) -> Column:
        finite = self.is_finite(column.values)
        return Column(self, np.where(finite, self.check(self.rounded(column.values * finite)), column.values))


class TimestamptzType(TimestampType):
    format_reads_session = True

    @property
    def zone(self) -> tzinfo:
        """The one in which it prints."""
        return self.clock.zone if self.clock else UTC

    def _from_reading(self, reading: Reading) -> int:
        local = super()._from_reading(reading)
        return local - offset_of_local(local, reading.zone or reading.clock.zone)

    def _format_finite(self, value: int, offset: str = "") -> str:
        east = offset_at(value, self.zone)
        return super()._format_finite(value + east, format_offset(east))

    def _parse_ordinary(self, texts: Array) -> tuple[Array, Array]:
        fits, values = super()._parse_ordinary(texts)
        is_local = fits & ~np.strings.endswith(texts, b"+00")
        values[is_local] -= offsets(offset_of_local, values[is_local], self.zone)
        return fits if self.clock else fits & ~is_local, values

    def _format_ordinary(self, values: Array) -> Array:
        east = offsets(offset_at, values, self.zone)
        distinct = np.unique(east)
        suffixes = np.array([format_offset(offset) for offset in distinct.tolist()], "S")
        return np.strings.add(super()._format_ordinary(values + east), suffixes[distinct.searchsorted(east)])


TIMESTAMP = TimestampType("timestamp without time zone", "timestamp", 1114, np.dtype(np.int64))
TIMESTAMPTZ = TimestamptzType("timestamp with time zone", "timestamptz", 1184, np.dtype(np.int64))
