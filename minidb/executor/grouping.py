"""Finding the rows that have equal keys, with a hash table that takes a whole batch at once.

Every row writes its own number into its key's slot, and then reads the slot back. A row that finds there a row with
an equal key has found its group. The others lost the slot to another key, and go again with a new hash.
"""

from collections.abc import Sequence

import numpy as np

from minidb.expressions.registry import Groups
from minidb.types.column import Array, Column
from minidb.types.keys import key_words

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: multiplying by it stirs the top bits


def group_rows(keys: Sequence[Column], count: int) -> tuple[Groups, Array]:
    """The groups of `count` rows, and the first row of each. NULLs are one group. With no keys, so is everything.

    >>> from minidb.types.text import TEXT
    >>> group_rows([TEXT.column(["b", None, "b", "a", None])], 5)
    (Groups(of_row=array([0, 1, 0, 2, 1]), count=3), array([0, 1, 3]))
    """
    if not keys:
        return Groups(np.zeros(count, np.intp), 1), np.zeros(1, np.intp)
    first_alike = _first_alike([word for key in keys for word in key_words(key)], count)
    firsts = np.flatnonzero(first_alike == np.arange(count))
    numbers = np.empty(count, np.intp)
    numbers[firsts] = np.arange(len(firsts))
    return Groups(numbers[first_alike], len(firsts)), firsts


def _first_alike(words: list[Array], count: int) -> Array:
    """For each row, the first one with the same words."""
    first_alike = np.empty(count, np.intp)
    rows = np.arange(count)
    words = [np.ascontiguousarray(word.view(np.uint64)) for word in words]  # equality does not care for byte order
    hashes = np.zeros(count, np.uint64)
    for word in words:
        hashes = stir(hashes ^ word)
    while len(rows):
        bits = len(rows).bit_length() + 1
        slots = (hashes >> np.uint64(64 - bits)).view(np.intp)
        table = np.empty(1 << bits, np.intp)
        table[slots[::-1]] = np.arange(len(rows) - 1, -1, -1)  # backwards, so that the first row writes last
        winners = table[slots]
        first_alike[rows] = rows[winners]
        lost = np.flatnonzero(np.logical_or.reduce([word != word[winners] for word in words]))
        rows, words, hashes = rows[lost], [word[lost] for word in words], stir(hashes[lost])
    return first_alike


def stir(hashes: Array) -> Array:
    stirred: Array = (hashes ^ (hashes >> np.uint64(32))) * _SCRAMBLE
    return stirred
