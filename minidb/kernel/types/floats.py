"""The types real and double precision, which are IEEE floats of 32 and 64 bits.

SQL needs every two values to have an order, so that it can sort and group them. So unlike in Python, NaN equals itself,
and it is greater than every other number. Most of this file is about reading and printing the same digits as
PostgreSQL.

>>> DOUBLE.format(DOUBLE.parse("1e15")), REAL.format(REAL.parse("0.1"))
('1e+15', '0.1')
"""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array, Category, Column
from minidb.kernel.types.integers import BLANKS, INT64_MAX
from minidb.kernel.types.wire import FixedWidthType

_WORD = r"(?ai)[+-]?(inf|infinity|nan)"
_DECIMAL = r"(?ai)[+-]?(\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_HEXADECIMAL = r"(?ai)[+-]?0x([\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)(?:p[+-]?\d+)?"
_SPELLINGS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class FloatType(FixedWidthType):
    category = Category.NUMBER
    family = "float"
    equal_means_identical = False
    zero = 0.0

    @property
    def digits(self) -> int:
        """How many decimal digits always survive being stored."""
        return 15 if self.dtype.itemsize == 8 else 6

    def parse(self, text: str) -> float:
        stripped = text.strip(BLANKS)
        if re.fullmatch(_WORD, stripped):
            return float(stripped)
        value = math.inf
        if match := re.match(_HEXADECIMAL, stripped):
            with suppress(OverflowError):
                value = float.fromhex(match[0])
        elif match := re.match(_DECIMAL, stripped):
            value = float(match[0]) if self.dtype.itemsize == 8 else _round_to_odd(match[0])
        else:
            raise self.invalid(text)
        with np.errstate(over="ignore"):
            value = float(self.dtype.type(value))
        if math.isinf(value) or (value == 0 and match[1].strip("0.")):
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f'"{text}" is out of range for type {self.name}')
        if match.end() < len(stripped):
            raise self.invalid(text)
        return value

    def as_stored(self, value: Any) -> Any:
        return value if type(value) is float and self.dtype.itemsize == 8 else super().as_stored(value)

    def parse_all(self, texts: Array) -> Column:
        """Python's `float` reads plain decimal numbers. Anything else takes the slow path."""
        items = texts.tolist()
        if b"".join(items).translate(None, b"0123456789+-.eE"):
            return super().parse_all(texts)
        try:
            doubles = np.fromiter(map(float, items), np.float64, len(items))
        except ValueError:
            return super().parse_all(texts)
        with np.errstate(over="ignore"):
            values = doubles.astype(self.dtype)
        # Ask `parse` about the values near the ends of the range, and about those halfway between two reals.
        doubtful = np.isinf(values) | (np.abs(values) <= np.finfo(self.dtype).tiny)
        doubtful |= (values != doubles) & (doubles.view(np.int64) % 2**29 == 2**28)
        asked = texts[doubtful].tolist()
        answers = {text: self.parse(text.decode()) for text in dict.fromkeys(asked)}
        values[doubtful] = [answers[text] for text in asked]
        return Column(self, values)

    def format(self, value: float) -> str:
        """Return the fewest digits that can stand for no other float.

        >>> DOUBLE.format(0.1), DOUBLE.format(1e6), REAL.format(1e6), REAL.format(-0.0)
        ('0.1', '1000000', '1e+06', '-0')
        """
        if not math.isfinite(value):
            return _SPELLINGS[str(value)]
        if self.dtype.itemsize == 8 and abs(value) < 1e15:
            return str(value).removesuffix(".0")
        number = self.dtype.type(value)
        text = np.format_float_scientific(number, trim="-")
        exponent = int(text.partition("e")[2])
        if -4 <= exponent < self.digits:
            return np.format_float_positional(number, trim="-")
        # The shortest digits of a large float may lie just halfway to its neighbour. PostgreSQL then prints more.
        while exponent > 0 and _is_halfway(text, number):
            digits = text.partition("e")[0].lstrip("-").replace(".", "")
            text = f"{value:.{len(digits)}e}"  # one digit more
        return text

    def comparable(self, *columns: Column) -> list[Array]:
        return [_ordered_bits(column.values) for column in columns]

    def receive_all(self, data: bytes) -> Column:
        """Many bit patterns mean NaN, and some of them make NumPy warn. They all become the usual one."""
        values = super().receive_all(data).values
        with np.errstate(invalid="ignore"):
            return Column(self, np.where(np.isnan(values), np.nan, values))


REAL = FloatType("real", "float4", 700, np.dtype(np.float32))
DOUBLE = FloatType("double precision", "float8", 701, np.dtype(np.float64))


def _round_to_odd(text: str) -> float:
    """Return a double that rounds to the same real as `text` does.

    The nearest double may lie exactly halfway between two reals, and then round the wrong way. An odd one never does.
    """
    value = float(text)
    if value == 0 or math.isinf(value) or value / math.ulp(value) % 2:
        return value
    exact, nearest = Decimal(text), Decimal.from_float(value)
    return value if exact == nearest else math.nextafter(value, math.inf if exact > nearest else -math.inf)


def _is_halfway(text: str, number: np.floating) -> bool:
    """Whether the text lies exactly halfway between the number and the next float."""
    mantissa, exponent = math.frexp(number)
    gap: float = 2.0 ** (exponent - 1 - np.finfo(number.dtype).nmant)
    error = abs(int(Decimal(text))) - abs(int(number))
    if error < 0 and abs(mantissa) == 0.5:
        gap /= 2  # floats are twice as dense below a power of two
    return gap >= 2 and 2 * abs(error) == gap


def _ordered_bits(values: Array) -> Array:
    """Return integers that are in SQL's order of the floats.

    A float is a sign and a magnitude. The bits of the magnitude, read as an integer, are in order already.

    >>> _ordered_bits(np.array([np.nan, 0.0, -np.inf, -0.0, np.inf, -1.5])).argsort(kind="stable")
    array([2, 5, 1, 3, 4, 0])
    """
    with np.errstate(invalid="ignore"):  # widening a signalling NaN would warn
        bits = values.astype(np.float64).view(np.int64)
    signs = bits >> 63 | 1  # 1 or -1
    keys = (bits & INT64_MAX) * signs
    keys[np.isnan(values)] = INT64_MAX
    return keys
