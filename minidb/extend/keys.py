"""A Python sort key as bytes in the same order, so that minidb can sort, group and index without calling its author.

Each part begins with a tag for its kind, and ends with a byte that is lower than any inside it. No byte is 0 or 1.
"""

import re
from decimal import Decimal
from typing import Any

from minidb.extend.blame import wrong_result

_END = b"\2"
_NEGATIVE, _ZERO, _POSITIVE, _NAN, _STRING, _TUPLE = (bytes([tag]) for tag in range(4, 10))
_REVERSED_DIGITS = bytes.maketrans(b"0123456789", b"9876543210")
_LARGEST_EXPONENT = 499_999


def key_bytes(key: Any, author: Any) -> bytes:
    """
    >>> keys = [-10, -9.5, -9, 0, 0.25, 2, 10, "", "a", "ab", (), ("a", 2), ("a", 10), ("ab",)]
    >>> sorted(reversed(keys), key=lambda key: key_bytes(key, None)) == keys
    True
    """
    match key:
        case tuple() | list():
            return _TUPLE + b"".join([key_bytes(part, author) for part in key]) + _END
        case str():
            return key_bytes(key.encode(errors="surrogatepass"), author)
        case bytes():
            return _STRING + re.sub(b"[\0-\3]", lambda low: bytes([3, low[0][0] + 4]), key) + _END
        case int() | float() | Decimal():
            return _number(Decimal(key))
    raise wrong_result(author, key, "numbers or strings, or tuples of them")


def _number(number: Decimal) -> bytes:
    """The exponent, and then the digits. For a negative number both count downward."""
    if number.is_nan() or not number:
        return _NAN if number.is_nan() else _ZERO
    exponent = _LARGEST_EXPONENT if number.is_infinite() else number.adjusted()
    digits = b"%06d" % (exponent + _LARGEST_EXPONENT) + "".join(map(str, number.as_tuple().digits)).rstrip("0").encode()
    return _NEGATIVE + digits.translate(_REVERSED_DIGITS) + b"~" if number.is_signed() else _POSITIVE + digits + _END
