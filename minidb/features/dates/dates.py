"""date, and what it shares with the timestamps: each counts from 2000-01-01, with an infinity at either end."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from minidb.features.dates.calendar import UNIX_EPOCH, day_number, month_length, out_of_range, year_month_day
from minidb.features.dates.parsing import Reading, read_layout, write_layout
from minidb.features.dates.zones import ClockType
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.column import Array, Column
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
