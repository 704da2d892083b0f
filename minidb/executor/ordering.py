"""Putting rows in order, one machine word at a time.

NumPy sorts integers many times faster than it sorts strings. So rows are sorted by the first word of their key,
which for text is its first eight bytes, and only the rows that tie go on to the second word. Several keys are
simply more words.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minidb.types.batch import Batch
from minidb.types.column import Array
from minidb.types.keys import key_words


class SortKey(NamedTuple):
    column: int
    descending: bool = False
    nulls_first: bool = False


class Word(NamedTuple):
    """One word of every row's key."""

    values: Array
    descending: bool = False

    def of(self, rows: Array | slice) -> Array:
        """These rows' words, such that the smaller comes first."""
        values = self.values[rows].astype(np.uint64, copy=False)
        return ~values if self.descending else values


def sort_words(batch: Batch, keys: Sequence[SortKey]) -> Iterator[Word]:
    for key in keys:
        column = batch.column(key.column)
        words = key_words(column)
        if column.nulls is not None and column.nulls.any():
            yield Word(words.pop(0), descending=key.nulls_first)
        yield from (Word(word, key.descending) for word in words)


def sort_order(batch: Batch, keys: Sequence[SortKey], between_passes: Callable[[], None]) -> Array:
    """The positions of the rows, in sorted order. Equal rows stay in the order that they came in."""
    order = np.arange(len(batch))
    tied = order.copy()  # the places in `order` that are not settled yet
    runs = np.zeros(len(batch), np.uint64)  # for each of those, which run of ties it is in
    for word in _then_position(sort_words(batch, keys), len(batch)):
        between_passes()
        rows = order[tied]
        values = word.of(rows)
        same_run = runs[1:] == runs[:-1]
        if (same_run & (values[1:] < values[:-1])).any():
            moves = _order_within_runs(runs, values)
            order[tied], values = rows[moves], values[moves]
        still_tied, runs = _ties(same_run & (values[1:] == values[:-1]))
        tied = tied[still_tied]
        if not len(tied):
            break
    return order


def _then_position(words: Iterator[Word], count: int) -> Iterator[Word]:
    yield from words
    yield Word(np.arange(count, dtype=np.uint64))


def _order_within_runs(runs: Array, values: Array) -> Array:
    """Sort by value, and then bring each run back together by sorting (run, rank) as a single number.

    >>> _order_within_runs(np.array([0, 0, 1, 1], np.uint64), np.array([9, 5, 7, 2]))
    array([1, 0, 3, 2])
    """
    by_value = values.argsort()
    if runs[0] == runs[-1]:
        return by_value
    run_and_rank = runs[by_value] << 32 | np.arange(len(runs), dtype=np.uint64)
    run_and_rank.sort()
    return by_value[run_and_rank.astype(np.uint32)]


def _ties(equals_next: Array) -> tuple[Array, Array]:
    """Which places equal a neighbour, and a number for the run that each of those is in.

    >>> _ties(np.array([True, False, False, True]))
    (array([0, 1, 3, 4]), array([1, 1, 2, 2], dtype=uint64))
    """
    equals_previous = np.concatenate([[False], equals_next])
    places = np.flatnonzero(equals_previous | np.concatenate([equals_next, [False]]))
    return places, np.cumsum(~equals_previous[places], dtype=np.uint64)


def whole_keys(batch: Batch, keys: Sequence[SortKey]) -> Array:
    """Each row's words as one byte string, for merging, where every comparison needs the whole key."""
    words = list(sort_words(batch, keys))
    table = np.empty((len(batch), len(words)), ">u8")
    for index, word in enumerate(words):
        table[:, index] = word.of(slice(None))
    return table[:, 0].astype(np.uint64) if len(words) == 1 else table.view(f"S{8 * len(words)}")[:, 0]
