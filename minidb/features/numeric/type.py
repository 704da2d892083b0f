"""numeric: exact decimals of almost any size, which remember how many digits follow their point (their *scale*).

Money and measurements are short and share one scale, so such a column is packed: 12.50 is the int64 1250 in a
column of scale 2. Any other column holds Decimals, which are about a hundred times slower.
"""

import re
from collections.abc import Callable, Sequence
from decimal import (
    MAX_EMAX,
    MAX_PREC,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_DOWN,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    Context,
    Decimal,
)
from functools import partial
from typing import Self

import numpy as np
from attrs import evolve

from minidb.features.numeric.binary import encode_decimal, encode_scaled, read_decimal
from minidb.features.scalar_functions import PYTHON_TYPES
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions import add_type
from minidb.kernel.expressions.functions.comparisons import nan_last, register_value_comparisons
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import check_room, interruptible_list
from minidb.kernel.protocol.framing import Reader
from minidb.kernel.types.base import Array, Category, Column, bytes_array, object_array
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.integers import BLANKS, INT64_MAX, SAFE_DIGITS, format_digits, magnitude, parse_digits
from minidb.kernel.types.keys import END_MARK, VALUE_TAG, integer_bytes, value_bytes
from minidb.kernel.types.wire import BinaryType, Cells, check_width

MAX_WHOLE_DIGITS = 131_072
MAX_SCALE = 16_383
MAX_DECLARED_DIGITS = 1000

EXACT = Context(MAX_PREC, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX, capitals=1, clamp=0, flags=[], traps=[])
"""Arithmetic that never rounds. Decimal's operators would round as the thread's context says, which is the user's."""

ZERO, ONE, INFINITY, NAN = Decimal(0), Decimal(1), Decimal("Infinity"), Decimal("NaN")
_ABOVE_EVERY_NUMBER = Decimal(f"1e{MAX_WHOLE_DIGITS}")


class NumericType(BinaryType):
    category = Category.NUMBER
    zero = ZERO
    is_ascii = True
    has_scale = True

    @property
    def equal_means_identical(self) -> bool:
        """1.0 equals 1.00, but a declared scale leaves only one of them."""
        return bool(self.modifiers)

    def parse(self, text: str) -> Decimal:
        stripped = text.strip(BLANKS)
        if re.fullmatch(r"(?ai)nan|[+-]?inf(inity)?", stripped):
            return Decimal(stripped)
        match = re.fullmatch(r"(?ai)([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:e\s*([+-]?\d+))?", stripped)
        if not match:
            raise self.invalid(text)
        exponent = Decimal(match[2] or 0)
        if exponent.copy_abs() >= 2**30 - 1:
            raise overflow()
        return canonical(EXACT.scaleb(Decimal(match[1]), exponent))

    def format(self, value: Decimal) -> str:
        return f"{value:f}"

    def encode(self, values: Sequence[Decimal]) -> Column:
        first = values[0] if len(values) else ZERO
        scale = scale_of(first)
        if first.is_finite() and 0 <= scale <= SAFE_DIGITS and all(map(first.same_quantum, values)):
            most = EXACT.scaleb(INT64_MAX, -scale)
            if max(map(Decimal.copy_abs, values), default=ZERO) <= most:
                factor = Decimal(10**scale)
                return self.packed(np.array([int(EXACT.multiply(value, factor)) for value in values], np.int64), scale)
        return Column(self, object_array([canonical(value) for value in interruptible(values, 256)]))

    def packed(self, digits: Array, scale: int) -> Column:
        return Column(self, digits, scale=scale)

    def of_digits(self, digits: Array, scale: int) -> Column:
        """`packed` for digits that may be Python's integers."""
        if digits.dtype != object or magnitude(digits) <= INT64_MAX:
            return self.packed(digits.astype(np.int64, copy=False), scale)
        return self.encode([EXACT.scaleb(item, -scale) for item in digits.tolist()])

    def decode(self, column: Column) -> list[Decimal]:
        items = column.values.tolist()
        if not column.is_packed:
            return list(items)
        check_room(len(items) * ZERO.__sizeof__())
        step = unit(column.scale)
        return [EXACT.multiply(item, step) for item in interruptible(items)]

    def value_decoder(self, scale: int) -> Callable[[int], Decimal]:
        return partial(EXACT.multiply, unit(scale))

    def unpack(self, column: Column) -> Column:
        if not column.is_packed:
            return column
        if column.is_constant and len(column) > 1:
            return self.unpack(column[:1]).repeat(len(column))
        return Column(self, object_array(self.decode(column)), column.nulls)

    def dump_object(self, item: Decimal) -> bytes:
        return EXACT.to_sci_string(item).encode()

    def load_object(self, data: bytes) -> Decimal:
        return Decimal(data.decode() or 0)

    def parse_all(self, texts: Array) -> Column:
        match parse_digits(texts):
            case digits, scales if scales.min() == scales.max():
                return self.packed(digits, int(scales[0]))
            case _, _:
                return self.encode([Decimal(text.decode()) for text in texts.tolist()])
        return super().parse_all(texts)

    def format_all(self, column: Column) -> Array:
        return format_digits(column.values, column.scale) if column.is_packed else super().format_all(column)

    def comparable(self, *columns: Column) -> list[Array]:
        if aligned := at_one_scale(*columns):
            return aligned
        unpacked = (self.unpack(column).values for column in columns)
        return [
            them
            if all(map(Decimal.is_finite, interruptible(them)))
            else object_array([*map(_sort_key, interruptible(them))])
            for them in unpacked
        ]

    def send(self, value: Decimal, encoding: Encoding) -> bytes:
        return encode_decimal(value)

    def send_all(self, column: Column, encoding: Encoding) -> Cells:
        if not column.is_packed:
            return super().send_all(column, encoding)
        words, counts = encode_scaled(column.values, column.scale)
        return Cells(words.view(np.dtype((np.void, words.shape[1] * words.itemsize)))[:, 0], counts * words.itemsize)

    def receive(self, data: bytes, encoding: Encoding) -> Decimal:
        reader = Reader(data)
        value = read_decimal(reader)
        check_width(data, len(data) - reader.remaining)
        return value

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        most = MAX_DECLARED_DIGITS
        match modifiers:
            case (precision,):
                return self.modified((precision, 0))
            case precision, _ if not 1 <= precision <= most:
                message = f"NUMERIC precision {precision} must be between 1 and {most}"
            case _, scale if abs(scale) > most:
                message = f"NUMERIC scale {scale} must be between {-most} and {most}"
            case _, _:
                return evolve(self, modifiers=modifiers)
            case _:
                message = "invalid NUMERIC type modifier"
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message)

    @property
    def typmod(self) -> int:
        return (self.modifiers[0] << 16 | self.modifiers[1] & 0x7FF) + 4 if self.modifiers else -1

    def fit(self, column: Column, explicit: bool) -> Column:
        precision, scale = self.modifiers
        rounded = round_column(column, scale)
        if rounded.is_packed:
            largest = EXACT.scaleb(magnitude(rounded.values), -rounded.scale)
        else:
            largest = max((value.copy_abs() for value in rounded.values if not value.is_nan()), default=ZERO)
        if largest >= unit(scale - precision):
            limit = "1" if precision == scale else f"10^{precision - scale}"
            rule = f"must round to an absolute value less than {limit}"
            rule = rule if largest.is_finite() else "cannot hold an infinite value"
            detail = f"A field with precision {precision}, scale {scale} {rule}."
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow", detail=detail)
        return evolve(rounded, type=self)


NUMERIC = NumericType("numeric", "numeric", 1700, np.dtype(np.int64))
add_type(NUMERIC)
register_value_comparisons(NUMERIC, key=nan_last)
PYTHON_TYPES[Decimal] = NUMERIC


def overflow() -> SqlError:
    return SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")


def unit(scale: int) -> Decimal:
    """The step between numbers of this scale: 0.01 for 2."""
    return EXACT.scaleb(ONE, -scale)


def scale_of(value: Decimal) -> int:
    """Multiplying by zero keeps only the exponent, and is quicker than `as_tuple`, which lists every digit."""
    return -EXACT.multiply(value, ZERO).adjusted()


def canonical(value: Decimal) -> Decimal:
    """A Decimal as SQL has it: within the limits, with one NaN, one zero, and no scale below zero.

    >>> canonical(Decimal("-0.0")), canonical(Decimal("12e3"))
    (Decimal('0.0'), Decimal('12000'))
    """
    if value.is_nan():
        return NAN
    if (value.adjusted() >= MAX_WHOLE_DIGITS and value) or scale_of(value) > MAX_SCALE:
        raise overflow()
    return EXACT.add(value, ZERO)


def _sort_key(value: Decimal) -> Decimal:
    """Decimal's NaN has no place in the order, so it takes infinity's, and infinity moves down."""
    return INFINITY if value.is_nan() else _ABOVE_EVERY_NUMBER if value == INFINITY else value


def at_scale(column: Column, scale: int) -> Array | None:
    """A column's packed digits at a scale no less than its own, or None if they do not fit."""
    if not column.is_packed or scale > SAFE_DIGITS:
        return None
    if scale == column.scale:
        return column.values
    factor: int = 10 ** (scale - column.scale)
    if magnitude(column.values) * factor > INT64_MAX:
        return None
    return np.broadcast_to(column.values[:1] * factor, len(column)) if column.is_constant else column.values * factor


def at_one_scale(*columns: Column) -> list[Array] | None:
    """Each column's packed digits at the greatest of their scales, or None if some do not fit."""
    scale = max(column.scale for column in columns)
    aligned = [digits for column in columns if (digits := at_scale(column, scale)) is not None]
    return aligned if len(aligned) == len(columns) else None


def round_value(value: Decimal, scale: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return value.quantize(unit(scale), rounding, EXACT) if value.is_finite() else value


def round_column(column: Column, scale: int, rounding: str = ROUND_HALF_UP) -> Column:
    """Keep `scale` digits after the point. A negative scale rounds to tens, hundreds and so on.

    >>> round_column(NUMERIC.packed(np.array([125, -125, 124]), 2), 1).values
    array([ 13, -13,  12])
    """
    dropped = column.scale - scale
    if dropped <= 0 and (digits := at_scale(column, scale)) is not None:
        return NUMERIC.packed(digits, scale)
    if column.is_packed and 0 < dropped <= SAFE_DIGITS and magnitude(column.values) + 10**dropped <= INT64_MAX:
        # NumPy's division rounds down. Every other rounding adds something first, which may depend on the sign.
        step = np.int64(10**dropped)  # with a plain int, a browser's NumPy would compute in 32 bits
        negative = column.values < 0
        if rounding == ROUND_HALF_UP:
            nudge = step // 2 - negative
        else:
            nudge = (step - 1) * np.asarray(negative if rounding == ROUND_DOWN else rounding == ROUND_CEILING)
        return NUMERIC.packed((column.values + nudge) // step * 10 ** max(-scale, 0), max(scale, 0))
    return NUMERIC.encode(interruptible_list(round_value(value, scale, rounding) for value in NUMERIC.decode(column)))


# Index keys for numerics. A key must not depend on its column's scale, so it is the whole part and 18 decimals.


_MINUS_INFINITY, _HUGE_NEGATIVE, _HUGE, _INFINITY, _NAN = (bytes([tag]) for tag in (1, 2, 4, 5, 6))
"""These tags sort before and after the kernel's `VALUE_TAG`, which is 3."""
_FRACTION_DIGITS = 18


@value_bytes.register
def _numeric_bytes(sql_type: NumericType, column: Column) -> Array:
    if column.is_packed and column.scale <= _FRACTION_DIGITS:
        whole, fraction = np.divmod(column.values.astype(np.int64), 10**column.scale)
        return integer_bytes(whole, fraction * 10 ** (_FRACTION_DIGITS - column.scale))
    return bytes_array(interruptible_list(map(decimal_bytes, sql_type.decode(column))))


def decimal_bytes(value: Decimal) -> bytes:
    """The same two words as for a packed numeric, when they suffice. Further decimals follow as text."""
    if not value.is_finite():
        return _NAN if value.is_nan() else _MINUS_INFINITY if value.is_signed() else _INFINITY
    floor = value.to_integral_value(ROUND_FLOOR, EXACT)
    whole = int(floor)
    if -(2**63) <= whole < 2**63:
        head = VALUE_TAG + (whole + 2**63).to_bytes(8)
    else:  # the longer a number, the further it is from zero
        size = whole.bit_length() // 8 + 1
        tag, rank = (_HUGE, size) if whole > 0 else (_HUGE_NEGATIVE, -size)
        head = tag + rank.to_bytes(4, signed=True) + whole.to_bytes(size, signed=True)
    decimals = f"{EXACT.subtract(value, floor):f}".partition(".")[2].rstrip("0").ljust(_FRACTION_DIGITS, "0")
    return (
        head + (int(decimals[:_FRACTION_DIGITS]) + 2**63).to_bytes(8) + decimals[_FRACTION_DIGITS:].encode() + END_MARK
    )
