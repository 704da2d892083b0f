"""Integers to decimal digits and back, a whole column at a time (idea 4).

Both directions treat an array of strings as a grid of bytes, with a row for each value. Python loops over the few
decimal places, and NumPy loops over the many rows. To print, fill the grid and then drop the leading zeros:

      42         0 0 4 2         4 2
    1250   ->    1 2 5 0   ->    1 2 5 0
      -7         0 0 0 7         - 7

A `scale` puts a decimal point before the last digits, which the type numeric needs.
"""

from functools import cache

import numpy as np

from minidb.kernel.types.column import Array

SAFE_DIGITS = 18
"""Every number of this many digits fits an int64."""
FEW_VALUES = 16
"""For so few values, a loop in Python takes less time than NumPy's calls."""
INT64_MAX = 2**63 - 1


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
