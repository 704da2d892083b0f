"""The types smallint, integer and bigint, which have 16, 32 and 64 bits.

A single value is a Python `int`, which has no limit. So each type checks its own range.

>>> SMALLINT.high, SMALLINT.holds(40_000), INTEGER.holds(40_000)
(32767, False, True)
"""

import re
from functools import cached_property

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Category
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.digits import SAFE_DIGITS, bounds, format_digits, parse_digits
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.wire import FixedWidthType, check_width

BLANKS = " \t\n\r\f\v"
"""The characters that may stand before and after a number."""


class IntegerType(FixedWidthType):
    category = Category.NUMBER
    family = "integer"

    @cached_property
    def high(self) -> int:
        return (1 << (8 * self.dtype.itemsize - 1)) - 1

    @cached_property
    def low(self) -> int:
        return -1 << (8 * self.dtype.itemsize - 1)

    def holds(self, *values: int) -> bool:
        return self.low <= min(values) and max(values) <= self.high

    def out_of_range(self) -> SqlError:
        return SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f"{self.name} out of range")

    def checked(self, value: int) -> int:
        """Return a single integer, if it fits this type."""
        if not self.low <= value <= self.high:
            raise self.out_of_range()
        return value

    def narrow(self, values: Array) -> Column:
        """Make a column of integers that were computed in a wider type. It is an error unless they all fit."""
        if not self.holds(*bounds(values)):
            raise self.out_of_range()
        return Column(self, values.astype(self.dtype, copy=False))

    def parse(self, text: str) -> int:
        """This is stricter than `int`, which also takes underscores and the digits of other scripts."""
        if len(text) <= SAFE_DIGITS and text.isascii() and text.removeprefix("-").isdigit():  # the common case
            value = int(text)
            if self.low <= value <= self.high:
                return value
        stripped = text.strip(BLANKS)
        match = re.match(r"([+-]?)0*([0-9]{1,20})", stripped)
        if not match:
            raise self.invalid(text)
        value = int(match[1] + match[2])
        if match.end() < len(stripped) and abs(value) <= -self.low:  # PostgreSQL reports whichever fault comes first
            raise self.invalid(text)
        if not self.holds(value):
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f'value "{text}" is out of range for type {self.name}')
        return value

    def format(self, value: int) -> str:
        return str(value)

    def parse_all(self, texts: Array) -> Column:
        """Plain digits are read as an array. Anything else takes the slow path, which also finds the errors."""
        match parse_digits(texts):
            case values, scales if not scales.any() and self.holds(*bounds(values)):
                return Column(self, values.astype(self.dtype, copy=False))
        return super().parse_all(texts)

    def format_all(self, column: Column) -> Array:
        return format_digits(column.values)

    def receive(self, data: bytes, encoding: Encoding) -> int:
        check_width(data, self.dtype.itemsize)
        return int.from_bytes(data, signed=True)


SMALLINT = IntegerType("smallint", "int2", 21, np.dtype(np.int16))
INTEGER = IntegerType("integer", "int4", 23, np.dtype(np.int32))
BIGINT = IntegerType("bigint", "int8", 20, np.dtype(np.int64))
