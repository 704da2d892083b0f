"""Prefix sort: putting rows in order by their normalized keys, one 64-bit word at a time.

NumPy sorts integers many times faster than it sorts strings. So all rows are sorted by the first word of their key,
which for text is its first eight bytes. Only the rows that tie go on to the second word:

    first word   second word
    "apple"                      settled by the first word
    "applesau"   "ce"            } a run of ties, which the
    "applesau"   "ce cake"       } second word puts in order
    "fig"                        settled by the first word

A sort by several columns is the same, with more words. This is a radix sort that starts from the most significant
digit, where a digit has 64 bits.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.column import Array
from minidb.kernel.types.keys import normalized_array
from minidb.kernel.types.steps import argsort, taken

WORKING_BYTES = 64
"""The memory that the sort needs for each row."""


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
    _working = Reservation(WORKING_BYTES * count)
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
