"""timestamp and timestamptz: the microseconds since 2000-01-01 00:00.

A timestamp is what a calendar and a clock show, in no particular place. A timestamptz is an instant. It stores no
zone: one given in the input only serves to convert it to UTC, and it is shown in the session's zone.
"""

from datetime import UTC, tzinfo

import numpy as np

from minidb.features.dates.calendar import DAY, HOUR, MINUTE, SECOND, clock_fields, day_number, year_month_day
from minidb.features.dates.dates import DATE, CalendarType, format_date, is_real_date
from minidb.features.dates.parsing import Reading, read_layout, write_layout
from minidb.features.dates.times import PreciseType, format_clock
from minidb.features.dates.zones import format_offset, offset_at, offset_of_local, offsets
from minidb.kernel.types.column import Array, Column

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
