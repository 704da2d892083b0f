"""Index keys for numerics. A key must not depend on its column's scale, so it is the whole part and 18 decimals."""

from decimal import ROUND_FLOOR, Decimal

import numpy as np

from minidb.features.numeric.type import EXACT, NumericType
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.types.column import Array, Column, bytes_array
from minidb.kernel.types.keys import END_MARK, VALUE_TAG, integer_bytes, value_bytes

_MINUS_INFINITY, _HUGE_NEGATIVE, _HUGE, _INFINITY, _NAN = (bytes([tag]) for tag in (1, 2, 4, 5, 6))
"""These tags sort before and after the kernel's `VALUE_TAG`, which is 3."""
_FRACTION_DIGITS = 18


@value_bytes.register
def _numeric_bytes(sql_type: NumericType, column: Column) -> Array:
    if column.is_packed and column.scale <= _FRACTION_DIGITS:
        whole, fraction = np.divmod(column.values.astype(np.int64), 10**column.scale)
        return integer_bytes(whole, fraction * 10 ** (_FRACTION_DIGITS - column.scale))
    return bytes_array(interruptible_list(map(_decimal_bytes, sql_type.decode(column))))


def _decimal_bytes(value: Decimal) -> bytes:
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
