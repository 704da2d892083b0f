"""Finding the rows that have equal keys, with a hash table that takes a whole batch at once.

Every row writes its own number into its key's slot, and then reads the slot back. A row that finds there a row with
an equal key has found its group. The others lost the slot to another key, and go again with a new hash.
"""

from collections.abc import Sequence

import numpy as np

from minidb.kernel.expressions.registry import Groups
from minidb.kernel.guard import Hold, check_interrupts, paced
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.keys import normalized_key
from minidb.kernel.types.steps import STEP_ROWS, taken

WORKING_BYTES = 80  # for each row, besides its key
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: multiplying by it stirs the top bits


def group_rows(keys: Sequence[Column], count: int) -> tuple[Groups, Array]:
    """The groups of `count` rows, and the first row of each. NULLs are one group. With no keys, so is everything.

    >>> from minidb.kernel.types.text import TEXT
    >>> group_rows([TEXT.column(["b", None, "b", "a", None])], 5)
    (Groups(of_row=array([0, 1, 0, 2, 1]), count=3), array([0, 1, 3]))
    """
    words = [word for key in keys for word in paced(normalized_key(key), 1) if not count or _varies(word)]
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


def _by_value(slots: Array) -> tuple[Groups, Array]:
    """Keys that lie close together are their own slots. None collide, so there is nothing to hash or compare.

    >>> _by_value(np.array([2, 0, 2]))
    (Groups(of_row=array([0, 1, 0]), count=2), array([0, 1]))
    """
    table = np.full(slots.max() + 1, len(slots))
    np.minimum.at(table, slots, np.arange(len(slots)))
    firsts = np.sort(table[table < len(slots)])
    table[slots[firsts]] = np.arange(len(firsts))
    return Groups(table.take(slots), len(firsts)), firsts


def _first_alike(words: list[Array], count: int) -> Array:
    """For each row, the first one with the same words."""
    _working = Hold((WORKING_BYTES + 8 * len(words)) * count)
    first_alike = np.empty(count, np.intp)
    rows = np.arange(count)
    words = [np.ascontiguousarray(word.view(np.uint64)) for word in paced(words, 1)]  # byte order does not matter here
    hashes = np.zeros(count, np.uint64)
    for word in paced(words, 1):
        hashes = stir(hashes ^ word)
    while len(rows):
        check_interrupts()
        bits = len(rows).bit_length() + 1
        slots = (hashes >> np.uint64(64 - bits)).view(np.intp)
        table = np.empty(1 << bits, np.intp)
        table[slots[::-1]] = np.arange(len(rows) - 1, -1, -1)  # backwards, so that the first row writes last
        winners = taken(table, slots)
        first_alike[rows] = taken(rows, winners)
        lost = np.flatnonzero(np.logical_or.reduce([word != taken(word, winners) for word in words]))
        rows, words, hashes = rows[lost], [taken(word, lost) for word in words], stir(hashes[lost])
    return first_alike


def stir(hashes: Array) -> Array:
    stirred: Array = (hashes ^ (hashes >> np.uint64(32))) * _SCRAMBLE
    return stirred
