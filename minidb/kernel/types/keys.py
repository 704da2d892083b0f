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

The last part of this file sorts rows by their words.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce, singledispatch
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation, interruptible_list
from minidb.kernel.types.base import Array, Column, SqlType, bytes_array
from minidb.kernel.types.steps import argsort, joined, taken

_SIGN_BIT = np.uint64(1 << 63)
_BYTES_TO_SORT = 64  # the memory that the prefix sort needs for each row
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
    count = (strings.itemsize + 7) // 8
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


# Prefix sort: putting rows in order by their normalized keys, one 64-bit word at a time.
#
# NumPy sorts integers many times faster than it sorts strings. So all rows are sorted by the first word of their key,
# which for text is its first eight bytes. Only the rows that tie go on to the second word:
#
#     first word   second word
#     "apple"                      settled by the first word
#     "applesau"   "ce"            } a run of ties, which the
#     "applesau"   "ce cake"       } second word puts in order
#     "fig"                        settled by the first word
#
# A sort by several columns is the same, with more words. This is a radix sort that starts from the most significant
# digit, where a digit has 64 bits.


class KeyPart(NamedTuple):
    """One word of every row's normalized key."""

    values: Array
    descending: bool = False
    weights: bytes | None = None
    """A table of what each byte counts as (idea 3). It is applied only to the rows that the sort reads."""

    def of(self, rows: Array | slice) -> Array:
        """Return the words of these rows, in a form in which the smaller word comes first.

        >>> KeyPart(np.array([1, 2, 3]), descending=True).of(np.array([0, 2])).argsort()
        array([1, 0])
        """
        values = taken(self.values, rows)
        if self.weights:
            weighed = np.ascontiguousarray(values).tobytes().translate(self.weights)
            values = np.frombuffer(weighed, values.dtype)
        values = values.astype(np.uint64, copy=False)
        return ~values if self.descending else values


def key_parts_of(values: Array) -> list[KeyPart]:
    return [KeyPart(words) for words in normalized_array(values)]


def stable_order(values: Array) -> Array:
    """A stable `argsort` that can be cancelled.

    >>> stable_order(np.array([b"pear", b"fig", b"pear", b"apple"]))
    array([3, 1, 0, 2])
    """
    return prefix_sort(key_parts_of(values), len(values))


def prefix_sort(parts: Iterable[KeyPart], count: int) -> Array:
    """Return the positions of `count` rows in sorted order. Equal rows stay in the order in which they came.

    >>> prefix_sort([KeyPart(np.array([2, 1, 2])), KeyPart(np.array([9, 9, 3]))], 3)
    array([1, 2, 0])
    """
    # In the c-locale lab, students write the rest of this block, in place of a sort that reads every word.
    _working = Reservation(_BYTES_TO_SORT * count)
    parts = _then_position(parts, count)
    values = next(parts).of(slice(None))
    is_sorted = (values[1:] >= values[:-1]).all()
    order = np.arange(count) if is_sorted else argsort(values)
    values = taken(values, order)

    # `tied` has the places in `order` that are not settled yet, and `runs` says which run of ties each is in.
    tied, runs = _ties(values[1:] == values[:-1])
    while len(tied):
        check_interrupts()
        rows = taken(order, tied)
        values = next(parts).of(rows)
        same_run = runs[1:] == runs[:-1]
        if (same_run & (values[1:] < values[:-1])).any():
            moves = _order_within_runs(runs, values)
            order[tied] = taken(rows, moves)
            values = taken(values, moves)
            check_interrupts()
        still_tied, runs = _ties(same_run & (values[1:] == values[:-1]))
        tied = tied[still_tied]
    return order


def _then_position(parts: Iterable[KeyPart], count: int) -> Iterator[KeyPart]:
    """A row's position is the last part of its key. That ends all ties, and makes the sort stable."""
    yield from parts
    yield KeyPart(np.arange(count, dtype=np.uint64))


def _order_within_runs(runs: Array, values: Array) -> Array:
    """Sort all the runs at once, without a loop over them.

    First sort by value alone. Then bring each run back together, by sorting the pair (run, rank) as a single number.

    >>> _order_within_runs(np.array([0, 0, 1, 1], np.uint64), np.array([9, 5, 7, 2]))
    array([1, 0, 3, 2])
    """
    by_value = argsort(values)
    if runs[0] == runs[-1]:
        return by_value
    run_and_rank = taken(runs, by_value) << 32 | np.arange(len(runs), dtype=np.uint64)
    check_interrupts()
    run_and_rank.sort()
    return taken(by_value, run_and_rank.astype(np.uint32))


def _ties(equals_next: Array) -> tuple[Array, Array]:
    """Return the places that equal a neighbour, and for each of them the number of its run.

    >>> _ties(np.array([True, False, False, True]))
    (array([0, 1, 3, 4]), array([1, 1, 2, 2], dtype=uint64))
    """
    if not equals_next.any():
        return np.empty(0, np.int64), np.empty(0, np.uint64)
    equals_previous = np.concatenate([[False], equals_next])
    places = np.flatnonzero(equals_previous | np.concatenate([equals_next, [False]]))
    return places, np.cumsum(~equals_previous[places], dtype=np.uint64)
