"""Two hash tables that work on whole arrays of keys: `group_rows` for GROUP BY, and `HashTable` for joins.

A Python dict takes one key at a time, which is too slow here. Both tables use the textbook's idea: a hash of the key
chooses a *bucket*, and keys in the same bucket are then compared. They differ from the textbook in how they handle
collisions, because following a chain of entries would need a loop for each row.

Both have the same shortcut. Integers that lie close together need no hash, since a key's distance from the smallest
key can be its bucket. This is *direct addressing*. It has no collisions, so the keys need not be compared either:

    keys      1007  1005  1007
    buckets      2     0     2
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from minidb.kernel.catalog.index import has_null
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.storage.btree import ranges
from minidb.kernel.storage.index_keys import IntegerKeys, sorting_order
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column, bytes_array
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.keys import bytes_as_words, normalized_key, ordered_bytes
from minidb.kernel.types.steps import STEP_ROWS, taken
from minidb.kernel.types.text import TextType

WORKING_BYTES = 80
"""The memory that grouping needs for each row, besides its key."""
MOST_BUCKETS_PER_ROW = 8
"""A join uses direct addressing only if it needs no more buckets than this for each row."""
MOST_ROWS_IN_A_ROUND = 2048
"""With more, each row would take so few entries that keeping track of the rows would be most of the work."""
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio


# The hash function


def hash_words(words: Iterable[Array], count: int) -> Array:
    """Combine the 64-bit words of `count` keys into one hash for each key."""
    hashes = np.zeros(count, np.uint64)
    for word in words:
        hashes = mix(hashes ^ word)
    return hashes


def mix(hashes: Array) -> Array:
    """Multiplicative hashing: the top bits of the product depend on all the bits of the input.

    So a bucket is chosen by the top bits. Here, keys that differ by little are spread over a table of 16 buckets:

    >>> (mix(np.array([1, 2, 3, 4], np.uint64)) >> np.uint64(60)).tolist()
    [9, 3, 13, 7]
    """
    check_interrupts()
    mixed: Array = (hashes ^ (hashes >> np.uint64(32))) * _GOLDEN_RATIO
    return mixed


# Grouping


def group_rows(keys: Sequence[Column], count: int) -> tuple[Groups, Array]:
    """Put `count` rows into groups of equal keys. Return the groups, and the position of the first row of each.

    All NULLs fall into one group. If there are no keys, then so do all the rows.

    >>> from minidb.kernel.types.text import TEXT
    >>> group_rows([TEXT.column(["b", None, "b", "a", None])], 5)
    (Groups(of_row=array([0, 1, 0, 2, 1]), count=3), array([0, 1, 3]))
    """
    words = [word for key in keys for word in normalized_key(key) if not count or _varies(word)]
    if not words:
        return Groups(np.zeros(count, np.intp), 1), np.zeros(1, np.intp)
    if len(words) == 1 and 0 < count <= STEP_ROWS:
        least, greatest = words[0].min(), words[0].max()
        if int(greatest) - int(least) < count:
            return _group_directly((words[0] - least).view(np.int64))

    first_equal = _first_equal_rows(words, count)
    firsts = np.flatnonzero(first_equal == np.arange(count))
    group_numbers = np.empty(count, np.intp)
    group_numbers[firsts] = np.arange(len(firsts))
    return Groups(taken(group_numbers, first_equal), len(firsts)), firsts


def _varies(word: Array) -> bool:
    """A word that is the same in all rows, such as the padding of a wide column, can be left out of the key."""
    check_interrupts()
    return bool(word[0] != word[-1] or (word.view(np.uint64) != word[:1].view(np.uint64)).any())


def _group_directly(buckets: Array) -> tuple[Groups, Array]:
    """Group by direct addressing. Each bucket first holds its first row, and then the number of its group.

    >>> _group_directly(np.array([2, 0, 2]))
    (Groups(of_row=array([0, 1, 0]), count=2), array([0, 1]))
    """
    no_row = len(buckets)
    table = np.full(buckets.max() + 1, no_row)
    np.minimum.at(table, buckets, np.arange(len(buckets)))
    firsts = np.sort(table[table < no_row])
    table[buckets[firsts]] = np.arange(len(firsts))
    return Groups(table.take(buckets), len(firsts)), firsts


def _first_equal_rows(words: list[Array], count: int) -> Array:
    """For each row, find the first row that has the same key.

    Every row writes its own number into its bucket, and then reads the bucket back to see which row has won it. If the
    winner has an equal key, the row is done. Otherwise it has collided, and it tries again with a new hash. The table
    is at least half empty, so most rows are done in the first round.

    >>> _first_equal_rows([np.array([70, 50, 70, 60, 50], np.uint64)], 5)
    array([0, 1, 0, 3, 1])
    """
    _reservation = Reservation((WORKING_BYTES + 8 * len(words)) * count)
    words = [np.ascontiguousarray(word.view(np.uint64)) for word in interruptible(words, 1)]
    hashes = hash_words(words, count)
    first_equal = np.empty(count, np.intp)
    rows = np.arange(count)  # the rows that are not done yet
    while len(rows):
        bits = len(rows).bit_length() + 1
        buckets = (hashes >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(1 << bits, np.intp)
        table[buckets[::-1]] = np.arange(len(rows) - 1, -1, -1)  # backwards, so that the first row writes last and wins
        winners = taken(table, buckets)
        first_equal[rows] = taken(rows, winners)

        collided = np.flatnonzero(np.logical_or.reduce([word != taken(word, winners) for word in words]))
        rows = rows[collided]
        words = [taken(word, collided) for word in words]
        hashes = mix(hashes[collided])
    return first_equal


# Joining


class HashTable:
    """A hash table that is built once, and then probed with a batch of keys at a time.

    The rows are sorted by bucket. So the rows of one bucket lie side by side in an array, and there are no chains:

        bucket    0  1  2  3
        starts    0  2  2  3  5          bucket 3 has rows[3:5], and bucket 1 is empty
        rows      2  4  1  0  3

    A key that can match nothing, such as NULL, goes to one extra bucket at the end. That bucket counts as empty.
    """

    def __init__(self, keys: Sequence[Column]) -> None:
        count = len(keys[0])
        self._keys = keys
        self._bucket_count = 2 << count.bit_length()
        self._least: int | None = None
        """The smallest key, if the table uses direct addressing."""
        if len(keys) == 1 and _is_integer(keys[0]):
            least, greatest = int(keys[0].values.min()), int(keys[0].values.max())
            if greatest - least < MOST_BUCKETS_PER_ROW * count + BATCH_ROWS:
                self._least, self._bucket_count = least, greatest - least + 1

        self._reservation = Reservation(17 * self._bucket_count + 24 * count)  # the arrays below, at their peak
        buckets = self._buckets(keys)
        self._rows = sorting_order(buckets)
        sizes = np.bincount(taken(buckets, self._rows), minlength=self._bucket_count + 1)
        sizes[-1] = 0
        check_interrupts()
        self._starts = np.zeros(len(sizes) + 1, np.intp)
        sizes.cumsum(out=self._starts[1:])
        check_interrupts()
        self._is_used = sizes > 0
        self._reservation.resize(self._rows.nbytes + self._starts.nbytes + self._is_used.nbytes)

    def longest_bucket(self) -> int:
        return int(np.diff(self._starts).max())

    def matches(self, keys: Sequence[Column], settled: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """Yield pairs of a row of `keys` and a row of the table that equals it. See `in_rounds` for `settled`.

        >>> from minidb.kernel.types.text import TEXT
        >>> list(HashTable([TEXT.column(["a", None, "b", "a"])]).matches([TEXT.column([None, "a", "c"])]))
        [(array([1, 1]), array([0, 3]))]
        """
        buckets = self._buckets(keys)
        (hits,) = self._is_used[buckets].nonzero()
        starts = self._starts[buckets[hits]]
        sizes = self._starts[buckets[hits] + 1] - starts
        for probes, entries in in_rounds(hits, starts, sizes, settled):
            rows = self._rows[entries]
            if self._least is None:  # different keys may share a bucket, so compare them
                for probe_key, table_key in zip(keys, self._keys, strict=True):
                    left, right = probe_key.type.comparable(probe_key[probes], table_key[rows])
                    equal = np.flatnonzero(left == right)
                    probes, rows = probes[equal], rows[equal]
            if len(rows):
                yield probes, rows

    def _buckets(self, keys: Sequence[Column]) -> Array:
        extra_bucket = self._bucket_count
        if self._least is not None:
            # As an unsigned number, a negative distance is huge. So one `minimum` catches both ends of the range.
            distances = np.subtract(keys[0].values, self._least, dtype=np.int64).view(np.uint64)
            buckets = np.minimum(distances, extra_bucket).view(np.int64)
        else:
            bits = self._bucket_count.bit_length() - 1
            hashes = hash_words(map(_as_one_word, keys), len(keys[0]))
            buckets = (hashes >> np.uint64(64 - bits)).view(np.int64)
        return buckets if all(key.nulls is None for key in keys) else np.where(has_null(keys), extra_bucket, buckets)


def in_rounds(rows: Array, starts: Array, sizes: Array, settled: Array | None = None) -> Iterator[tuple[Array, Array]]:
    """Pair each of the rows with every entry in its own range, such as its bucket.

    There may be very many pairs. So in each round, every row takes only its next few entries, and together they make
    about a batch. The caller may mark rows in `settled` between the rounds, and those rows take no more.

    >>> list(in_rounds(np.array([4, 9]), starts=np.array([10, 50]), sizes=np.array([3, 1])))
    [(array([4, 4, 4, 9]), array([10, 11, 12, 50]))]
    """
    if len(rows) and (sizes == 1).all():  # this is usual with a unique key
        yield rows, starts
    elif len(rows) > MOST_ROWS_IN_A_ROUND and sizes.sum() > 2 * BATCH_ROWS:
        for half in slice(len(rows) // 2), slice(len(rows) // 2, None):
            yield from in_rounds(rows[half], starts[half], sizes[half], settled)
    else:
        while True:
            check_interrupts()
            waiting = np.flatnonzero(sizes > 0 if settled is None else (sizes > 0) & ~settled[rows])
            if not len(waiting):
                return
            rows, starts, sizes = rows[waiting], starts[waiting], sizes[waiting]
            taken_now = np.minimum(sizes, 2 * BATCH_ROWS // len(rows) + 1)
            yield rows.repeat(taken_now), ranges(starts, taken_now)
            starts, sizes = starts + taken_now, sizes - taken_now


def _is_integer(column: Column) -> bool:
    return IntegerKeys.fitting([column.type]) is not None


def _as_one_word(column: Column) -> Array:
    """Reduce each value to 64 bits. Equal values give equal words, even if their columns are stored differently.

    >>> from minidb.kernel.types.text import TEXT
    >>> narrow, wide = TEXT.column(["a"]), TEXT.column(["a", "a much longer text"])
    >>> bool(_as_one_word(narrow)[0] == _as_one_word(wide)[0])
    True
    """
    if _is_integer(column):
        return column.values.astype(np.int64).view(np.uint64)
    (strings,) = column.type.comparable(column) if isinstance(column.type, TextType) else [ordered_bytes([column])]
    if strings.dtype.hasobject or strings.itemsize > MAX_PACKED_BYTES:  # replace each long string by a short digest
        short = [item if len(item) <= MAX_PACKED_BYTES else b"%d" % hash(item) for item in interruptible(strings)]
        strings = bytes_array(short)
    # Start from the end. The padding of a wide column then comes first, and it leaves the hash at zero.
    return hash_words(reversed(bytes_as_words(strings)), len(strings))
