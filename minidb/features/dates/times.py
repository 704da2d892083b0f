"""time: the microseconds since midnight, up to and including 24:00:00."""

from typing import Self

import numpy as np
from attrs import evolve

from minidb.features.dates.calendar import DAY, clock_fields, out_of_range, toward_zero
from minidb.features.dates.parsing import Reading
from minidb.features.dates.zones import ClockType
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Array, Column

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
