"""Any column as machine words, which is how sorting, grouping, min and max treat every type alike.

A value becomes one or more unsigned 64-bit words. Two values compare as their words do, first word first, the way
two strings compare letter by letter. For text the words are simply the stored bytes, read eight at a time.
"""

from bisect import bisect
from itertools import chain
from typing import Any

import numpy as np

from minidb.kernel.guard import Hold, check_interrupts, paced
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.steps import joined

_SIGN_BIT = np.uint64(1 << 63)
_BUCKET_ITEMS = 1000
_BYTES_TO_RANK = 120  # an entry in a dict, and its number


def key_words(column: Column) -> list[Array]:
    """The words of a column, with NULLs equal to each other and after every value.

    Words from two calls cannot be compared with each other.
    """
    has_nulls = column.nulls is not None and column.nulls.any()
    return [column.null_mask().astype(np.uint64), *value_words(column)] if has_nulls else value_words(column)


def value_words(column: Column) -> list[Array]:
    """The same, without the first word that sets NULLs apart."""
    check_interrupts()
    words = array_words(*column.type.comparable(column))
    if column.nulls is None or not column.nulls.any():
        return words
    return [word * ~column.nulls for word in paced(words, 1)]


def array_words(values: Array) -> list[Array]:
    match values.dtype.kind:
        case "S":
            return bytes_as_words(values)
        case "O":
            return [_ranks(values)]
    return [values.astype(np.int64).view(np.uint64) ^ _SIGN_BIT]  # negative numbers now come first


def bytes_as_words(strings: Array) -> list[Array]:
    """Read in big-endian order, the first byte weighs most, and the zero padding puts a prefix first.

    >>> [hex(word[0]) for word in bytes_as_words(np.array([b"ABCDEFGHIJ"]))]
    ['0x4142434445464748', '0x494a000000000000']
    """
    # In the c-locale lab, students write the rest of this block, in place of a loop over the strings.
    count = -(-strings.itemsize // 8)
    padded = joined([strings], np.dtype(f"S{count * 8}")) if strings.itemsize % 8 else strings
    return list(padded[:, np.newaxis].view(">u8").T)


def _ranks(objects: Array) -> Array:
    """Objects have no words of their own, so each gets its place among the distinct ones.

    One long `sorted` would freeze every thread, so they are first dealt into small buckets, between a sorted sample.

    >>> _ranks(np.array([b"pear", b"fig", b"pear"], object))
    array([1, 0, 1], dtype=uint64)
    """
    _working = Hold(_BYTES_TO_RANK * len(objects))
    distinct = list({item for item in paced(objects)})  # noqa: C416 - `set` would let no other thread run
    fences = sorted(distinct[_BUCKET_ITEMS::_BUCKET_ITEMS])
    buckets: list[list[Any]] = [[] for _ in range(len(fences) + 1)]
    for item in paced(distinct):
        buckets[bisect(fences, item)].append(item)
    places = {item: place for place, item in enumerate(paced(chain.from_iterable(map(sorted, buckets))))}
    return np.array([places[item] for item in paced(objects)], np.uint64)
