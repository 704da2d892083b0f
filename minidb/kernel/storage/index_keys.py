"""Two ways to make one sortable key of several columns, for a B+tree to hold.

Each can also describe every key that begins with some values, as a range. That is why an index on (a, b) serves a
search for a alone, but not one for b.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from minidb.features.numeric.type import NumericType
from minidb.kernel.guard import require
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.ordered_bytes import AFTER_NULL, AFTER_VALUES, ordered_bytes
from minidb.kernel.types.sorting import stable_order

FEW_KEYS = 2**17
"""So many are sorted in one call, which is too short to need cancelling or counting."""


@frozen
class ByteKeys:
    """The general way, for any values at all."""

    width: int

    def span(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        """For each row, the lowest and the highest key that begin with its values."""
        lows = ordered_bytes(columns) if columns else np.array([b""])
        return lows, lows if len(columns) == self.width else lows + AFTER_NULL

    def before_null(self, columns: Sequence[Column]) -> Array:
        """The highest key that begins with these values and goes on with one that is not NULL."""
        return self.span(columns)[0] + AFTER_VALUES


@frozen
class WordKeys:
    """The fast way: integers, dates and their like, side by side in one machine word. It has no room for NULL.

    >>> from minidb.kernel.types.integers import SMALLINT
    >>> [hex(key[0]) for key in WordKeys((16, 16)).span([SMALLINT.column([7])])]
    ['0x70000', '0x7ffff']
    """

    bits: tuple[int, ...]

    @classmethod
    def fitting(cls, types: Sequence[SqlType]) -> "WordKeys | None":
        bits = tuple(8 * item.dtype.itemsize for item in types)
        are_integers = all(item.dtype.kind in "ib" and not isinstance(item, NumericType) for item in types)
        return cls(bits) if are_integers and sum(bits) <= 64 else None

    def span(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        if not columns:
            return np.array([-(2**63)]), np.array([2**63 - 1])
        words = columns[0].values.astype(np.int64)
        for column, bits in zip(columns[1:], self.bits[1:], strict=False):
            words = (words << bits) + column.values + 2 ** (bits - 1)
        free = sum(self.bits[len(columns) :])
        return (words << free, (words << free) + (2**free - 1)) if free else (words, words)

    def before_null(self, columns: Sequence[Column]) -> Array:
        return self.span(columns)[1]


def sorting_order(keys: Array) -> Array:
    """A stable `argsort`. NumPy's plain sort of integers is far faster, so if it can, each key carries its position.

    >>> sorting_order(np.array([30, -10, 30, 20]))
    array([1, 3, 0, 2])
    """
    bits, is_few = len(keys).bit_length(), len(keys) <= FEW_KEYS
    if keys.dtype.kind != "i" or len(keys) < 2 or (int(keys.max()) - int(least := keys.min())) >> (63 - bits):
        return keys.argsort(kind="stable") if is_few else stable_order(keys)
    require(0 if is_few else 24 * len(keys))
    tagged: Array = (keys - least) << bits | np.arange(len(keys))
    tagged.sort()
    tagged &= 2**bits - 1
    return tagged
