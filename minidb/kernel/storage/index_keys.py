"""Index keys: turning the values of several columns into one key that a B+tree can compare.

Such a key is called a *normalized key*: comparing two keys gives the same order as comparing their columns one by one.
`IntegerKeys` packs small fixed-width columns into one 64-bit integer. `ByteKeys` makes a byte string, which is slower
but works for every type.

All the keys that begin with the same values are adjacent in this order, so they form a range. That is why an index on
(a, b) can serve a search for a alone, but not a search for b alone. Here is the range for a = 7, with 16 bits each:

>>> from minidb.kernel.types.integers import SMALLINT
>>> [hex(key[0]) for key in IntegerKeys((16, 16)).span([SMALLINT.column([7])])]
['0x70000', '0x7ffff']
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from minidb.kernel.memory_tracker import check_room
from minidb.kernel.records import Record
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.keys import AFTER_NULL, ordered_bytes, stable_order

FEW_KEYS = 2**17
"""Sorting this many keys is so quick that it need not check for interrupts or count its memory."""


@frozen
class ByteKeys(Record):
    """Keys for columns of any type, including NULLs."""

    width: int
    """The number of columns in the index."""

    def span(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        """For each row, return the lowest and the highest key that begin with its values."""
        lows = ordered_bytes(columns) if columns else np.array([b""])
        if len(columns) == self.width:
            return lows, lows
        return lows, lows + AFTER_NULL


@frozen
class IntegerKeys(Record):
    """Keys for integers, dates and similar columns that fit in 64 bits together. They cannot hold a NULL."""

    bits: tuple[int, ...]
    """The width of each column."""

    @classmethod
    def fitting(cls, types: Sequence[SqlType]) -> "IntegerKeys | None":
        """Return None if columns of these types need `ByteKeys`."""
        bits = tuple(8 * item.dtype.itemsize for item in types)
        are_integers = all(item.dtype.kind in "ib" and not item.has_scale for item in types)
        return cls(bits) if are_integers and sum(bits) <= 64 else None

    def span_one(self, values: Sequence[int]) -> tuple[int, int]:
        """Return the lowest and the highest key that begin with these values."""
        if not values:
            return -(2**63), 2**63 - 1
        key = int(values[0])
        if len(self.bits) == 1:
            return key, key
        for position in range(1, len(values)):
            bits = self.bits[position]
            bias = 2 ** (bits - 1)  # this makes the value non-negative, so it cannot disturb the columns before it
            key = (key << bits) + values[position] + bias
        if len(values) == len(self.bits):
            return key, key
        missing_bits = sum(self.bits[len(values) :])
        low = key << missing_bits
        return low, low + (1 << missing_bits) - 1

    def span(self, columns: Sequence[Column]) -> tuple[Array, Array]:
        """The array form of `span_one`."""
        if not columns:
            return np.array([-(2**63)]), np.array([2**63 - 1])
        keys = columns[0].values.astype(np.int64)
        for column, bits in zip(columns[1:], self.bits[1:], strict=False):
            keys = (keys << bits) + column.values + 2 ** (bits - 1)
        missing_bits = sum(self.bits[len(columns) :])
        if not missing_bits:
            return keys, keys
        lows = keys << missing_bits
        return lows, lows + (2**missing_bits - 1)


def sorting_order(keys: Array) -> Array:
    """Return the positions of the keys in sorted order. Equal keys keep their original order.

    NumPy sorts integers much faster than it computes a stable `argsort`. So if the keys leave enough bits free, this
    appends each key's position to it, sorts those numbers, and reads the positions back.

    >>> sorting_order(np.array([30, -10, 30, 20]))
    array([1, 3, 0, 2])
    """
    is_few = len(keys) <= FEW_KEYS
    position_bits = len(keys).bit_length()
    if keys.dtype.kind == "i" and len(keys) > 1:
        smallest = keys.min()
        key_bits = (int(keys.max()) - int(smallest)).bit_length()
        if key_bits + position_bits <= 63:
            check_room(0 if is_few else 24 * len(keys))
            tagged: Array = (keys - smallest) << position_bits | np.arange(len(keys))
            tagged.sort()
            tagged &= 2**position_bits - 1
            return tagged
    return keys.argsort(kind="stable") if is_few else stable_order(keys)
