"""Putting rows in order, one machine word at a time.

NumPy sorts integers many times faster than it sorts strings. So rows are sorted by the first word of their key,
which for text is its first eight bytes, and only the rows that tie go on to the second word. Several keys are
simply more words.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from minidb.kernel.guard import Hold, check_interrupts
from minidb.kernel.types.column import Array
from minidb.kernel.types.keys import array_words
from minidb.kernel.types.steps import argsort, taken

WORKING_BYTES = 64  # for each row


class Word(NamedTuple):
    """One word of every row's key."""

    values: Array
    descending: bool = False
    weights: bytes | None = None
    """What each of its bytes counts as, if not as itself."""

    def of(self, rows: Array | slice) -> Array:
        """These rows' words, such that the smaller comes first."""
        values = taken(self.values, rows)
        if self.weights:
            values = np.frombuffer(np.ascontiguousarray(values).tobytes().translate(self.weights), values.dtype)
        values = values.astype(np.uint64, copy=False)
        return ~values if self.descending else values


def words_of(values: Array) -> list[Word]:
    return [Word(word) for word in array_words(values)]


def stable_order(values: Array) -> Array:
    """A stable `argsort` that can be cancelled.

    >>> stable_order(np.array([b"pear", b"fig", b"pear", b"apple"]))
    array([3, 1, 0, 2])
    """
    return order_by_words(words_of(values), len(values))


def order_by_words(words: Iterable[Word], count: int) -> Array:
    """The positions of the rows, in sorted order. Equal rows stay in the order that they came in."""
    # In the c-locale lab, students write the rest of this block, in place of a sort that reads every word.
    _working = Hold(WORKING_BYTES * count)
    words = _then_position(words, count)
    values = next(words).of(slice(None))
    order = np.arange(count) if (values[1:] >= values[:-1]).all() else argsort(values)
    values = taken(values, order)
    tied, runs = _ties(values[1:] == values[:-1])  # the places in `order` that are not settled, and the run of each
    while len(tied):
        check_interrupts()
        rows = taken(order, tied)
        values = next(words).of(rows)
        same_run = runs[1:] == runs[:-1]
        if (same_run & (values[1:] < values[:-1])).any():
            moves = _order_within_runs(runs, values)
            order[tied], values = taken(rows, moves), taken(values, moves)
            check_interrupts()
        still_tied, runs = _ties(same_run & (values[1:] == values[:-1]))
        tied = tied[still_tied]
    return order


def _then_position(words: Iterable[Word], count: int) -> Iterator[Word]:
    yield from words
    yield Word(np.arange(count, dtype=np.uint64))


def _order_within_runs(runs: Array, values: Array) -> Array:
    """Sort by value, and then bring each run back together by sorting (run, rank) as a single number.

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
    """Which places equal a neighbour, and a number for the run that each of those is in.

    >>> _ties(np.array([True, False, False, True]))
    (array([0, 1, 3, 4]), array([1, 1, 2, 2], dtype=uint64))
    """
    if not equals_next.any():
        return np.empty(0, np.int64), np.empty(0, np.uint64)
    equals_previous = np.concatenate([[False], equals_next])
    places = np.flatnonzero(equals_previous | np.concatenate([equals_next, [False]]))
    return places, np.cumsum(~equals_previous[places], dtype=np.uint64)
