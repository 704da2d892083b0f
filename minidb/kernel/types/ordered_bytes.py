"""A row of any types as one byte string, whose plain order is the row's SQL order.

Unlike the words of `keys`, these bytes depend on nothing but the values: not on their batch, width, scale or packing.
So they can be kept, as an index keeps them, and compared with bytes that are made later.

Each value is a tag byte, a body and an end mark. No value's bytes begin with another's, so the values of a row are
simply joined. None ends in a zero byte, which NumPy would take for padding.
"""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal
from functools import reduce

import numpy as np

from minidb.features.dates.calendar import DAY
from minidb.features.dates.intervals import IntervalType
from minidb.features.numeric.type import EXACT, NumericType
from minidb.kernel.guard import gathered
from minidb.kernel.types.base import bytes_array
from minidb.kernel.types.collated import CollatedText
from minidb.kernel.types.column import Array, Column

_MINUS_INFINITY, _HUGE_NEGATIVE, _ORDINARY, _HUGE, _INFINITY, _NAN = (bytes([tag]) for tag in range(1, 7))
AFTER_VALUES, _NULL, AFTER_NULL = b"\xfd", b"\xfe", b"\xff"
"""No value has the first or last of these tags, so they serve as the ends of ranges."""
_END = b"\1"
_FRACTION_DIGITS = 18


def ordered_bytes(columns: Sequence[Column]) -> Array:
    """A string for each row. NULLs are equal to each other and come last, and text is in the C order.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> from minidb.kernel.types.text import TEXT
    >>> ordered_bytes([TEXT.column(["ab", None, "a", "a"]), INTEGER.column([0, 0, 7, -7])]).argsort()
    array([3, 2, 0, 1])
    """
    return reduce(np.add, map(_column_bytes, columns))


def _column_bytes(column: Column) -> Array:
    strings = _value_bytes(column)
    return strings if column.nulls is None else np.where(column.nulls, _NULL, strings)


def _value_bytes(column: Column) -> Array:
    values = column.values
    match column.type:
        case NumericType() if column.is_packed and column.scale <= _FRACTION_DIGITS:
            whole, fraction = np.divmod(values.astype(np.int64), 10**column.scale)
            return _words(whole, fraction * 10 ** (_FRACTION_DIGITS - column.scale))
        case NumericType():
            return bytes_array(gathered(map(_decimal_bytes, column.type.decode(column))))
        case IntervalType():
            days, microseconds = np.divmod(values["microseconds"], DAY)
            return _words(days + values["days"] + values["months"].astype(np.int64) * 30, microseconds)
    sql_type = column.type
    (values,) = [sql_type.lasting_keys(column)] if isinstance(sql_type, CollatedText) else sql_type.comparable(column)
    if values.dtype.kind == "S":
        return np.strings.add(np.strings.add(_ORDINARY, values), b"\0" + _END)
    if values.dtype.kind == "O":  # a bytea's own zero bytes must sort after the end mark
        return bytes_array(gathered(_ORDINARY + item.replace(b"\0", b"\0\2") + b"\0" + _END for item in values))
    return _words(values)


def _words(*words: Array) -> Array:
    """Integers with the weightiest byte first, and the sign bit flipped to put the negative ones first.

    >>> [string.hex(" ") for string in _words(np.array([-1, 258]))]
    ['03 7f ff ff ff ff ff ff ff 01', '03 80 00 00 00 00 00 01 02 01']
    """
    records = np.empty(len(words[0]), [("tag", "S1"), ("words", ">i8", (len(words),)), ("end", "S1")])
    records["tag"], records["end"] = _ORDINARY, _END
    for index, word in enumerate(words):
        records["words"][:, index] = word.astype(np.int64) ^ -(2**63)
    return records.view(f"S{records.itemsize}")


def _decimal_bytes(value: Decimal) -> bytes:
    """The same two words as for a packed numeric, when they suffice. Further decimals follow as text."""
    if not value.is_finite():
        return _NAN if value.is_nan() else _MINUS_INFINITY if value.is_signed() else _INFINITY
    floor = value.to_integral_value(ROUND_FLOOR, EXACT)
    whole = int(floor)
    if -(2**63) <= whole < 2**63:
        head = _ORDINARY + (whole + 2**63).to_bytes(8)
    else:  # the longer a number, the further it is from zero
        size = whole.bit_length() // 8 + 1
        tag, rank = (_HUGE, size) if whole > 0 else (_HUGE_NEGATIVE, -size)
        head = tag + rank.to_bytes(4, signed=True) + whole.to_bytes(size, signed=True)
    decimals = f"{EXACT.subtract(value, floor):f}".partition(".")[2].rstrip("0").ljust(_FRACTION_DIGITS, "0")
    return head + (int(decimals[:_FRACTION_DIGITS]) + 2**63).to_bytes(8) + decimals[_FRACTION_DIGITS:].encode() + _END
