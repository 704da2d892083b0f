"""Normalized keys: values of any type, rewritten so that a plain comparison of the result gives SQL's order.

Sorting, grouping, joining and indexing all work on normalized keys, so none of them has a case for each type. There are
two forms.

*Words* are the fast form. A value becomes one or more unsigned 64-bit words. Two values compare as their first words
do, then as their second words do, and so on. The words of text are simply its stored bytes, read eight at a time:

    -1             7fffffffffffffff
     1             8000000000000001
    'ABCDEFGHIJ'   4142434445464748  494a000000000000

A type may choose its words to suit the column at hand, so words from two calls cannot be compared with each other.

*Ordered bytes* are the lasting form. A whole row becomes one byte string, which depends on nothing but the values. So
an index can keep these, and compare them with others that are made later. Each value is a tag, a body and an end mark:

    ('ab', NULL)   03 'a' 'b' 00 01   fe

No value's bytes are a prefix of another's, so the values of a row are simply joined. No string ends in a zero byte,
which NumPy would take for padding.
"""

from bisect import bisect
from collections.abc import Sequence
from functools import reduce, singledispatch
from itertools import chain
from typing import Any

import numpy as np

from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation, interruptible_list
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Array, Column, bytes_array
from minidb.kernel.types.steps import joined

_SIGN_BIT = np.uint64(1 << 63)
_BUCKET_ITEMS = 1000
_BYTES_TO_RANK = 120  # the memory for each object: an entry in a dict, and its number

VALUE_TAG = b"\3"
END_MARK = b"\1"
_NULL = b"\xfe"
AFTER_VALUES, AFTER_NULL = b"\xfd", b"\xff"
"""No value has one of these two tags, so they can mark the ends of a range."""


# Words


def normalized_key(column: Column) -> list[Array]:
    """Return an array for each word of the key. NULLs equal each other, and come after every value.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> [[hex(word) for word in words] for words in normalized_key(INTEGER.column([1, None]))]
    [['0x0', '0x1'], ['0x8000000000000001', '0x0']]
    """
    if column.nulls is None or not column.nulls.any():
        return normalized_values(column)
    return [column.nulls.astype(np.uint64), *normalized_values(column)]


def normalized_values(column: Column) -> list[Array]:
    """Return the key without the first word that sets the NULLs apart. All the words of a NULL are zero."""
    check_interrupts()
    (values,) = column.type.comparable(column)
    words = normalized_array(values)
    if column.nulls is None or not column.nulls.any():
        return words
    return [word * ~column.nulls for word in interruptible(words, 1)]


def normalized_array(values: Array) -> list[Array]:
    """Return the words of an array from `SqlType.comparable`. Flipping the sign bit puts negative integers first.

    >>> normalized_array(np.array([5, -5, 0]))[0].argsort()
    array([1, 2, 0])
    """
    match values.dtype.kind:
        case "S":
            return bytes_as_words(values)
        case "O":
            return [_ranks(values)]
    return [values.astype(np.int64).view(np.uint64) ^ _SIGN_BIT]


def bytes_as_words(strings: Array) -> list[Array]:
    """Read packed strings as big-endian words. The first byte then weighs most, and the padding puts a prefix first.

    >>> [hex(word[0]) for word in bytes_as_words(np.array([b"ABCDEFGHIJ"]))]
    ['0x4142434445464748', '0x494a000000000000']
    """
    # In the c-locale lab, students write the rest of this block, in place of a loop over the strings.
    count = -(-strings.itemsize // 8)
    padded = joined([strings], np.dtype(f"S{count * 8}")) if strings.itemsize % 8 else strings
    return list(padded[:, np.newaxis].view(">u8").T)


def _ranks(objects: Array) -> Array:
    """Python objects have no words of their own, so the word of each is its rank among the distinct ones.

    One long call of `sorted` would stop every other thread. So this is a sample sort: a sorted sample gives separator
    keys, the objects are dealt into the small buckets between those, and each bucket is sorted by itself.

    >>> _ranks(np.array([b"pear", b"fig", b"pear"], object))
    array([1, 0, 1], dtype=uint64)
    """
    _working = Reservation(_BYTES_TO_RANK * len(objects))
    distinct = list({item for item in interruptible(objects)})  # noqa: C416 - `set` would let no other thread run
    separators = sorted(distinct[_BUCKET_ITEMS::_BUCKET_ITEMS])
    buckets: list[list[Any]] = [[] for _ in range(len(separators) + 1)]
    for item in interruptible(distinct):
        buckets[bisect(separators, item)].append(item)
    in_order = chain.from_iterable(map(sorted, buckets))
    rank_of = {item: rank for rank, item in enumerate(interruptible(in_order))}
    return np.array([rank_of[item] for item in interruptible(objects)], np.uint64)


# Ordered bytes


def ordered_bytes(columns: Sequence[Column]) -> Array:
    """Return a byte string for each row. NULLs equal each other and come last.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> from minidb.kernel.types.text import TEXT
    >>> ordered_bytes([TEXT.column(["ab", None, "a", "a"]), INTEGER.column([0, 0, 7, -7])]).argsort()
    array([3, 2, 0, 1])
    """
    return reduce(np.add, map(_column_bytes, columns))


def _column_bytes(column: Column) -> Array:
    strings = value_bytes(column.type, column)
    return strings if column.nulls is None else np.where(column.nulls, _NULL, strings)


@singledispatch
def value_bytes(sql_type: SqlType, column: Column) -> Array:
    """Extension point: a type registers here if what its `comparable` gives for a value depends on the other rows."""
    (values,) = sql_type.comparable(column)
    return string_bytes(values) if values.dtype.kind in "SO" else integer_bytes(values)


def string_bytes(strings: Array) -> Array:
    r"""The body of a string ends in a zero byte. A zero inside it is escaped, so that it sorts after that end.

    >>> string_bytes(np.array([b"a", b"a\0"], object)).tolist()
    [b'\x03a\x00\x01', b'\x03a\x00\x02\x00\x01']
    """
    end = b"\0" + END_MARK
    if strings.dtype.kind == "S":
        return np.strings.add(np.strings.add(VALUE_TAG, strings), end)
    return bytes_array(interruptible_list(VALUE_TAG + item.replace(b"\0", b"\0\2") + end for item in strings))


def integer_bytes(*integers: Array) -> Array:
    """The body is one or more big-endian integers, each with its sign bit flipped.

    >>> [string.hex(" ") for string in integer_bytes(np.array([-1, 258]))]
    ['03 7f ff ff ff ff ff ff ff 01', '03 80 00 00 00 00 00 01 02 01']
    """
    records = np.empty(len(integers[0]), [("tag", "S1"), ("body", ">i8", (len(integers),)), ("end", "S1")])
    records["tag"] = VALUE_TAG
    records["end"] = END_MARK
    for position, values in enumerate(integers):
        records["body"][:, position] = values.astype(np.int64) ^ -(2**63)
    return records.view(f"S{records.itemsize}")
