"""Finding the rows that have equal keys, with a hash table that takes a whole batch at once.

Every row writes its own number into its key's bucket, and then reads the bucket back. A row that finds there a row with
an equal key has found its group. The others lost the bucket to another key, and go again with a new hash.

A hash table that is built once and then searched a batch at a time.

The rows are sorted by bucket, so a bucket's rows are one stretch of an array, and no chain has to be followed:

    bucket      0  1  2  3
    starts    0  2  2  3  5          bucket 3 has rows[3:5]
    rows      4  7  1  0  9

Integers that lie close together need no hash at all: a key's bucket is its distance from the least.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from minidb.kernel.catalog.index import has_null
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.storage.btree import ranges
from minidb.kernel.storage.index_keys import IntegerKeys, sorting_order
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.column import MAX_PACKED_BYTES, Array, Column, bytes_array
from minidb.kernel.types.keys import bytes_as_words, normalized_key, ordered_bytes
from minidb.kernel.types.steps import STEP_ROWS, taken
from minidb.kernel.types.text import TextType

WORKING_BYTES = 80  # for each row, besides its key
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: multiplying by it stirs the top bits


def group_rows(keys: Sequence[Column], count: int) -> tuple[Groups, Array]:
    """The groups of `count` rows, and the first row of each. NULLs are one group. With no keys, so is everything.

    >>> from minidb.kernel.types.text import TEXT
    >>> group_rows([TEXT.column(["b", None, "b", "a", None])], 5)
    (Groups(of_row=array([0, 1, 0, 2, 1]), count=3), array([0, 1, 3]))
    """
    words = [word for key in keys for word in interruptible(normalized_key(key), 1) if not count or _varies(word)]
    if not words:
        return Groups(np.zeros(count, np.intp), 1), np.zeros(1, np.intp)
    if len(words) == 1 and 0 < count <= STEP_ROWS and int(words[0].max()) - int(least := words[0].min()) < count:
        return _by_value((words[0] - least).view(np.intp))
    first_alike = _first_alike(words, count)
    firsts = np.flatnonzero(first_alike == np.arange(count))
    numbers = np.empty(count, np.intp)
    numbers[firsts] = np.arange(len(firsts))
    return Groups(taken(numbers, first_alike), len(firsts)), firsts


def _varies(word: Array) -> bool:
    """A word that all rows share, such as the padding of a wide column, tells no groups apart."""
    return bool(word[0] != word[-1] or (word.view(np.uint64) != word[:1].view(np.uint64)).any())


def _by_value(buckets: Array) -> tuple[Groups, Array]:
    """Keys that lie close together are their own buckets. None collide, so there is nothing to hash or compare.

    >>> _by_value(np.array([2, 0, 2]))
    (Groups(of_row=array([0, 1, 0]), count=2), array([0, 1]))
    """
    table = np.full(buckets.max() + 1, len(buckets))
    np.minimum.at(table, buckets, np.arange(len(buckets)))
    firsts = np.sort(table[table < len(buckets)])
    table[buckets[firsts]] = np.arange(len(firsts))
    return Groups(table.take(buckets), len(firsts)), firsts


def _first_alike(words: list[Array], count: int) -> Array:
    """For each row, the first one with the same words."""
    _working = Reservation((WORKING_BYTES + 8 * len(words)) * count)
    first_alike = np.empty(count, np.intp)
    rows = np.arange(count)
    words = [
        np.ascontiguousarray(word.view(np.uint64)) for word in interruptible(words, 1)
    ]  # byte order does not matter here
    hashes = np.zeros(count, np.uint64)
    for word in interruptible(words, 1):
        hashes = stir(hashes ^ word)
    while len(rows):
        check_interrupts()
        bits = len(rows).bit_length() + 1
        buckets = (hashes >> np.uint64(64 - bits)).view(np.intp)
        table = np.empty(1 << bits, np.intp)
        table[buckets[::-1]] = np.arange(len(rows) - 1, -1, -1)  # backwards, so that the first row writes last
        winners = taken(table, buckets)
        first_alike[rows] = taken(rows, winners)
        lost = np.flatnonzero(np.logical_or.reduce([word != taken(word, winners) for word in words]))
        rows, words, hashes = rows[lost], [taken(word, lost) for word in words], stir(hashes[lost])
    return first_alike


def stir(hashes: Array) -> Array:
    stirred: Array = (hashes ^ (hashes >> np.uint64(32))) * _SCRAMBLE
    return stirred


SPARSEST = 8
"""The most buckets for each row that it is worth making, to do without a hash."""


class HashTable:
    def __init__(self, keys: Sequence[Column]) -> None:
        self._keys = keys
        self._least: int | None = None
        self._size = 2 << len(keys[0]).bit_length()
        if len(keys) == 1 and _is_integer(keys[0]):
            least, greatest = int(keys[0].values.min()), int(keys[0].values.max())
            if greatest - least < SPARSEST * len(keys[0]) + BATCH_ROWS:
                self._least, self._size = least, greatest - least + 1
        self._reservation = Reservation(17 * self._size + 24 * len(keys[0]))  # the arrays below, at their peak
        buckets = self._buckets(keys)
        check_interrupts()
        self._rows = sorting_order(buckets)
        counts = np.bincount(taken(buckets, self._rows), minlength=self._size + 1)
        counts[-1] = 0
        check_interrupts()
        self._starts = np.zeros(len(counts) + 1, np.intp)
        counts.cumsum(out=self._starts[1:])
        check_interrupts()
        self._is_used = counts > 0
        self._reservation.resize(self._rows.nbytes + self._starts.nbytes + self._is_used.nbytes)

    def matches(self, keys: Sequence[Column]) -> Iterator[tuple[Array, Array]]:
        """Pairs of a row of `keys` and a row of the table that equals it, a batch's worth at a time.

        >>> from minidb.kernel.types.text import TEXT
        >>> list(HashTable([TEXT.column(["a", None, "b", "a"])]).matches([TEXT.column([None, "a", "c"])]))
        [(array([1, 1]), array([0, 3]))]
        """
        buckets = self._buckets(keys)
        hits = self._is_used[buckets].nonzero()[0]
        starts = self._starts[buckets[hits]]
        counts = self._starts[buckets[hits] + 1] - starts
        for probes, places in _stretches(hits, starts, counts):
            check_interrupts()
            rows = self._rows[places]
            for probed, stored in zip(keys, self._keys, strict=True) if self._least is None else ():
                left, right = probed.type.comparable(probed[probes], stored[rows])  # other keys may share the bucket
                equal = np.flatnonzero(left == right)
                probes, rows = probes[equal], rows[equal]
            if len(rows):
                yield probes, rows

    def _buckets(self, keys: Sequence[Column]) -> Array:
        """Keys that can match nothing go to one extra bucket at the end, which counts as empty."""
        if self._least is not None:
            distances = np.subtract(keys[0].values, self._least, dtype=np.int64).view(np.uint64)
            buckets = np.minimum(distances, self._size).view(np.intp)
        else:
            hashes = np.zeros(len(keys[0]), np.uint64)
            for key in interruptible(keys, 1):
                hashes = stir(hashes ^ _hashes(key))
            buckets = (hashes >> np.uint64(65 - self._size.bit_length())).view(np.intp)
        return buckets if all(key.nulls is None for key in keys) else np.where(has_null(keys), self._size, buckets)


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
            [item if len(item) <= MAX_PACKED_BYTES else b"%d" % hash(item) for item in interruptible(strings)]
        )
    hashes = np.zeros(len(strings), np.uint64)
    for word in interruptible(
        reversed(bytes_as_words(strings)), 1
    ):  # from the end, so that padding leaves the hash at zero
        hashes = stir(hashes ^ word)
    return hashes
