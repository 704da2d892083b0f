"""The binary form of a numeric: 16-bit words, of which all but four are digits in base 10,000.

    number of digits | weight | sign | scale | digit | digit ...

The first digit is worth 10,000 to the power of `weight`, so the point always falls between two digits. Zeros at
either end are left out, and `scale` says how many decimal places to show. 12345.60 is the digits 1, 2345 and 6000,
with weight 1 and scale 2.
"""

import struct
from decimal import Decimal

import numpy as np

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.protocol.framing import Reader
from minidb.kernel.types.base import Array

BASE = 10_000
PLACES = 4
"""The decimal digits in one digit of that base."""
INT64_DIGITS = 6
MAX_SCALE = 0x3FFF
HEADER_WORDS = 4

POSITIVE, NEGATIVE = 0x0000, 0x4000
SPECIAL_SIGNS = {"NaN": 0xC000, "Infinity": 0xD000, "-Infinity": 0xF000}
INFINITY_SCALE = 32  # meaningless, but it is what PostgreSQL sends


def encode_decimal(value: Decimal) -> bytes:
    """One value of any size.

    >>> struct.unpack(">7h", encode_decimal(Decimal("12345.60")))
    (3, 1, 0, 2, 1, 2345, 6000)
    """
    if not value.is_finite():
        return struct.pack(">HhHH", 0, 0, SPECIAL_SIGNS[str(value)], 0 if value.is_nan() else INFINITY_SCALE)
    whole, _, fraction = f"{value.copy_abs():f}".partition(".")
    whole = "0" * (-len(whole) % PLACES) + whole
    text = whole + fraction + "0" * (-len(fraction) % PLACES)
    digits = [int(text[start : start + PLACES]) for start in range(0, len(text), PLACES)]
    used = [index for index, digit in enumerate(digits) if digit]
    digits, weight = (digits[used[0] : used[-1] + 1], len(whole) // PLACES - 1 - used[0]) if used else ([], 0)
    sign = NEGATIVE if value < 0 else POSITIVE
    return struct.pack(f">HhHH{len(digits)}H", len(digits), weight, sign, len(fraction), *digits)


def encode_scaled(values: Array, scale: int) -> tuple[Array, Array]:
    """The same for a packed column: a row of words for each value, and how many of them count.

    >>> words, counts = encode_scaled(np.array([1234560]), scale=2)
    >>> words[0, : counts[0]].tolist()
    [3, 1, 0, 2, 1, 2345, 6000]
    """
    shift = -scale % PLACES  # the zeros that complete the last digit; appending them to the whole could overflow
    digits = np.empty((len(values), INT64_DIGITS), np.uint16)
    rest, last = np.divmod(np.abs(values).astype(np.uint64), BASE // 10**shift)
    digits[:, -1] = last * 10**shift
    for place in reversed(range(INT64_DIGITS - 1)):
        rest, digits[:, place] = np.divmod(rest, BASE)
    leading, trailing = (digits != 0).argmax(axis=1), (digits[:, ::-1] != 0).argmax(axis=1)
    counts = np.where(values == 0, 0, INT64_DIGITS - leading - trailing)

    words = np.empty((len(values), HEADER_WORDS + INT64_DIGITS), ">i2")
    words[:, 0] = counts
    words[:, 1] = np.where(values == 0, 0, INT64_DIGITS - 1 - leading - (scale + shift) // PLACES)
    words[:, 2] = np.where(values < 0, NEGATIVE, POSITIVE)
    words[:, 3] = scale
    from_first_used = np.minimum(leading[:, None] + np.arange(INT64_DIGITS), INT64_DIGITS - 1)
    words[:, HEADER_WORDS:] = np.take_along_axis(digits, from_first_used, axis=1)
    return words, HEADER_WORDS + counts


def read_decimal(reader: Reader) -> Decimal:
    """The reverse of `encode_decimal`. Digits beyond the scale are cut off."""
    count, weight, sign, scale = reader.unsigned(2), reader.signed(2), reader.unsigned(2), reader.unsigned(2)
    special = next((name for name, code in SPECIAL_SIGNS.items() if code == sign), None)
    _check(sign in (POSITIVE, NEGATIVE) or special is not None, "sign")
    _check(scale <= MAX_SCALE, "scale")
    digits = [reader.unsigned(2) for _ in range(count)]
    _check(max(digits, default=0) < BASE, "digit")
    if special:
        return Decimal(special)
    shown = max((weight + 1) * PLACES + scale, 0)
    text = "".join(f"{digit:04}" for digit in digits)[:shown].ljust(shown, "0").lstrip("0")
    return Decimal(f"{'-' if text and sign == NEGATIVE else ''}{text or 0}E-{scale}")


def _check(valid: bool, part: str) -> None:
    if not valid:
        raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, f'invalid {part} in external "numeric" value')
