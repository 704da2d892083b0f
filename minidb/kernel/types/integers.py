"""The types smallint, integer and bigint, which have 16, 32 and 64 bits.

A single value is a Python `int`, which has no limit. So each type checks its own range.

>>> SMALLINT.high, SMALLINT.holds(40_000), INTEGER.holds(40_000)
(32767, False, True)
"""

import re
from functools import cache, cached_property

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Array, Category, Column
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.wire import FixedWidthType, check_width

SAFE_DIGITS = 18
"""Every number of this many digits fits an int64."""
FEW_VALUES = 16
"""For so few values, a loop in Python takes less time than NumPy's calls."""
INT64_MAX = 2**63 - 1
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


# Integers to decimal digits and back, a whole column at a time (idea 4).
#
# Both directions treat an array of strings as a grid of bytes, with a row for each value. Python loops over the few
# decimal places, and NumPy loops over the many rows. To print, fill the grid and then drop the leading zeros:
#
#       42         0 0 4 2         4 2
#     1250   ->    1 2 5 0   ->    1 2 5 0
#       -7         0 0 0 7         - 7
#
# A `scale` puts a decimal point before the last digits, which the type numeric needs.


def bounds(values: Array) -> tuple[int, int]:
    """Return the least and the greatest value. They are Python integers, so arithmetic on them cannot overflow."""
    if not len(values):
        return 0, 0
    if values.strides == (0,) or len(values) == 1:
        return int(values[0]), int(values[0])
    return int(values.min()), int(values.max())


def magnitude(values: Array) -> int:
    """Return the greatest absolute value."""
    least, greatest = bounds(values)
    return max(-least, greatest)


def format_digits(values: Array, scale: int = 0) -> Array:
    """Return each integer as text.

    >>> format_digits(np.array([7, -1250, 30]), scale=2).tolist()
    [b'0.07', b'-12.50', b'0.30']
    """
    # In the direct-send lab, students write the rest of this block, in place of a string for each value.
    if not len(values):
        return np.empty(0, "S1")
    if len(values) <= FEW_VALUES and not scale:
        return np.array([b"%d" % value for value in values.tolist()])
    values = values.astype(np.int64)
    negative = values < 0
    signed = bool(negative.any())
    sizes = (np.abs(values) if signed else values).view(np.uint64)  # only an unsigned type can hold 2**63
    fewest, most = (max(len(str(size)), scale + 1) for size in bounds(sizes))
    grid = _digit_grid(sizes, most + signed)
    if scale:
        grid = np.insert(grid, -scale, ord("."), axis=1)
    if fewest == most and not signed:
        return _as_strings(grid).copy()
    leading_zeros = np.full(len(values), signed, np.uint8)
    for digits in range(fewest, most):
        leading_zeros += sizes < 10**digits
    return _shift_left(grid, leading_zeros - negative, negative if signed else None)


def _as_strings(grid: Array) -> Array:
    """View each row of a grid of bytes as one string."""
    return grid.view(f"S{grid.shape[1]}")[:, 0]


@cache
def _four_digits() -> Array:
    """Return the texts 0000 to 9999, each as one 32-bit word."""
    digits: Array = np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")
    return digits.astype(np.uint8).view(np.uint32).ravel()


def _digit_grid(sizes: Array, width: int) -> Array:
    """Return `width` digits for each number. A table gives four at a time, which saves three divisions in four.

    >>> _as_strings(_digit_grid(np.array([42, 123456], np.uint64), 6)).tolist()
    [b'000042', b'123456']
    """
    words = np.empty((len(sizes), (width + 3) // 4), np.uint32)
    for place in range(words.shape[1] - 1, 0, -1):
        higher = sizes // 10_000
        words[:, place] = _four_digits().take((sizes - higher * 10_000).view(np.int64))
        sizes = higher
    words[:, 0] = _four_digits().take(sizes.view(np.int64))
    return words.view(np.uint8)[:, -width:]


def _shift_left(grid: Array, distances: Array, negative: Array | None) -> Array:
    """Drop the first bytes of each row, and make the next a minus sign in the `negative` ones.

    The rows go into one buffer with padding between them. A view in which a string starts at *every* byte then
    turns the shift into plain indexing.

    >>> _shift_left(_digit_grid(np.array([42, 7], np.uint64), 4), np.array([2, 2]), np.array([False, True])).tolist()
    [b'42', b'-7']
    """
    count, width = grid.shape
    padded = np.zeros((count, 2 * width), np.uint8)
    _as_strings(padded[:, :width])[:] = _as_strings(grid)
    starts = np.arange(0, padded.size, 2 * width) + distances
    if negative is not None:
        padded.ravel()[starts[np.flatnonzero(negative)]] = ord("-")
    from_every_byte = np.ndarray(padded.size - width, f"S{width}", padded, strides=(1,))
    shifted: Array = from_every_byte[starts]
    return shifted


def parse_digits(texts: Array) -> tuple[Array, Array] | None:
    """Return each text's digits as an integer, and how many of them follow its point.

    The result is None unless every text is short, and is only digits with perhaps a minus sign and a point.

    >>> parse_digits(np.array([b"12", b"-0.25"]))
    (array([ 12, -25]), array([0, 2], dtype=uint8))
    >>> parse_digits(np.array([b"12", b"1e3"]))
    """
    if texts.dtype.kind != "S":
        if max(map(len, texts.tolist()), default=0) > SAFE_DIGITS + 2:
            return None
        texts = texts.astype("S")
    lengths = np.strings.str_len(texts)
    width = int(lengths.max(initial=0))
    if not 0 < width <= SAFE_DIGITS + 2:  # with a sign and a point
        return None
    # Transpose the grid, so that the first characters of all texts lie side by side, then the second, and so on.
    places = texts.astype(f"S{width}").view(np.uint8).reshape(-1, width).T.copy()
    values = np.zeros(len(texts), np.int64)
    digit_counts, point_counts, scales = np.zeros((3, len(texts)), np.uint8)
    for characters in places:
        digits = characters - ord("0")  # other characters wrap around to 10 or more
        is_digit = digits < 10
        values *= is_digit * np.uint8(9) + 1  # by 10 where there is a digit, and otherwise by 1
        values += digits * is_digit
        digit_counts += is_digit
        scales += is_digit * point_counts
        point_counts += characters == ord(".")
    negative = places[0] == ord("-")
    plain = (digit_counts + point_counts + negative == lengths) & (digit_counts > 0) & (digit_counts <= SAFE_DIGITS)
    # A point with no digit after it is left out, so that a scale of zero means an integer.
    if not (plain & (point_counts == (scales > 0))).all():
        return None
    return np.where(negative, -values, values), scales
