"""A hash table that is built once and then searched a batch at a time.

The rows are sorted by slot, so a slot's rows are one stretch of an array, and no chain has to be followed:

    slot      0  1  2  3
    starts    0  2  2  3  5          slot 3 has rows[3:5]
    rows      4  7  1  0  9

Integers that lie close together need no hash at all: a key's slot is its distance from the least.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from minidb.kernel.catalog.index import has_null
from minidb.kernel.executor.grouping import stir
from minidb.kernel.guard import Hold, check_interrupts, paced
from minidb.kernel.storage.btree import ranges
from minidb.kernel.storage.index_keys import IntegerKeys, sorting_order
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.column import MAX_PACKED_BYTES, Array, Column, bytes_array
from minidb.kernel.types.keys import bytes_as_words, ordered_bytes
from minidb.kernel.types.steps import taken
from minidb.kernel.types.text import TextType

SPARSEST = 8
"""The most slots for each row that it is worth making, to do without a hash."""


class HashTable:
    def __init__(self, keys: Sequence[Column]) -> None:
        self._keys = keys
        self._least: int | None = None
        self._size = 2 << len(keys[0]).bit_length()
        if len(keys) == 1 and _is_integer(keys[0]):
            least, greatest = int(keys[0].values.min()), int(keys[0].values.max())
            if greatest - least < SPARSEST * len(keys[0]) + BATCH_ROWS:
                self._least, self._size = least, greatest - least + 1
        self._hold = Hold(17 * self._size + 24 * len(keys[0]))  # the arrays below, at their peak
        slots = self._slots(keys)
        check_interrupts()
        self._rows = sorting_order(slots)
        counts = np.bincount(taken(slots, self._rows), minlength=self._size + 1)
        counts[-1] = 0
        check_interrupts()
        self._starts = np.zeros(len(counts) + 1, np.intp)
        counts.cumsum(out=self._starts[1:])
        check_interrupts()
        self._is_used = counts > 0
        self._hold.resize(self._rows.nbytes + self._starts.nbytes + self._is_used.nbytes)

    def matches(self, keys: Sequence[Column]) -> Iterator[tuple[Array, Array]]:
        """Pairs of a row of `keys` and a row of the table that equals it, a batch's worth at a time.

        >>> from minidb.kernel.types.text import TEXT
        >>> list(HashTable([TEXT.column(["a", None, "b", "a"])]).matches([TEXT.column([None, "a", "c"])]))
        [(array([1, 1]), array([0, 3]))]
        """
        slots = self._slots(keys)
        hits = self._is_used[slots].nonzero()[0]
        starts = self._starts[slots[hits]]
        counts = self._starts[slots[hits] + 1] - starts
        for probes, places in _stretches(hits, starts, counts):
            check_interrupts()
            rows = self._rows[places]
            for probed, stored in zip(keys, self._keys, strict=True) if self._least is None else ():
                left, right = probed.type.comparable(probed[probes], stored[rows])  # other keys may share the slot
                equal = np.flatnonzero(left == right)
                probes, rows = probes[equal], rows[equal]
            if len(rows):
                yield probes, rows

    def _slots(self, keys: Sequence[Column]) -> Array:
        """Keys that can match nothing go to one extra slot at the end, which counts as empty."""
        if self._least is not None:
            distances = np.subtract(keys[0].values, self._least, dtype=np.int64).view(np.uint64)
            slots = np.minimum(distances, self._size).view(np.intp)
        else:
            hashes = np.zeros(len(keys[0]), np.uint64)
            for key in paced(keys, 1):
                hashes = stir(hashes ^ _hashes(key))
            slots = (hashes >> np.uint64(65 - self._size.bit_length())).view(np.intp)
        return slots if all(key.nulls is None for key in keys) else np.where(has_null(keys), self._size, slots)


def _stretches(probes: Array, starts: Array, counts: Array) -> Iterator[tuple[Array, Array]]:
    """Each probe beside each place of its stretch, in parts, since a batch may have any number of matches."""
    if counts.sum() == len(probes):
        yield probes, starts
        return
    ends = counts.cumsum()
    cuts = np.flatnonzero(np.diff(ends // (2 * BATCH_ROWS))) + 1
    for first, last in pairwise([0, *cuts.tolist(), len(probes)]):
        yield probes[first:last].repeat(counts[first:last]), ranges(starts[first:last], counts[first:last])


def _is_integer(column: Column) -> bool:
    return IntegerKeys.fitting([column.type]) is not None


def _hashes(column: Column) -> Array:
    """Equal values get equal numbers, whatever the width, scale or packing of their columns."""
    if _is_integer(column):
        return column.values.astype(np.int64).view(np.uint64)
    (strings,) = column.type.comparable(column) if isinstance(column.type, TextType) else [ordered_bytes([column])]
    if strings.dtype.hasobject or strings.itemsize > MAX_PACKED_BYTES:
        strings = bytes_array(
            [item if len(item) <= MAX_PACKED_BYTES else b"%d" % hash(item) for item in paced(strings)]
        )
    hashes = np.zeros(len(strings), np.uint64)
    for word in paced(reversed(bytes_as_words(strings)), 1):  # from the end, so that padding leaves the hash at zero
        hashes = stir(hashes ^ word)
    return hashes
