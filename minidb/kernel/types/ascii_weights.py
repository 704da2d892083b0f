"""Sort keys for printable ASCII from a table, without calling the collator for each value (idea 3).

A collator compares in levels: first all the letters, then, if those tie, their accents, and then their case. In most
languages each ASCII character has a weight of its own at each level, whatever stands beside it. So a level of a whole
column is one `bytes.translate`, and a key is its levels end to end:

    text    letters     case
    "aB"    a b 0       lower upper 0
    "Ab"    a b 0       upper lower 0
    "abc"   a b c       lower lower lower

A sort does not even make whole keys. It weighs the first eight bytes, and goes on only with the rows that tie.

These keys cannot be compared with ICU's. The few values that the table does not cover are placed among the others by
binary search, with the collator.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, cmp_to_key
from itertools import product
from typing import Any

import numpy as np
from attrs import frozen

from minidb.kernel.guard import Hold, check_interrupts, paced
from minidb.kernel.types.collation import Collation, collator
from minidb.kernel.types.column import MAX_PACKED_BYTES, Array, bytes_array
from minidb.kernel.types.keys import bytes_as_words
from minidb.kernel.types.sorting import Word, order_by_words, words_of

PRINTABLE = [chr(code) for code in range(0x20, 0x7F)]
UNCOVERED = 0xFF
"""The weight of every other byte, but for the zeros that pad a packed value."""
_STEP_ROWS = 4096  # few enough to stay in the processor's cache
_MERGE_COST = 64  # besides its searches, in calls of the collator
_LEVEL_END = b"\1"  # in ICU's keys


@frozen
class AsciiWeights:
    collation: Collation
    levels: tuple[bytes, ...]
    """For each level, the weight of each byte."""

    def comparable(self, texts: Array) -> Array:
        """An array whose `<` and `==` are the collation's. Those of two calls cannot be compared with each other."""
        # In the ascii-weights lab, students write the rest of this block.
        uncovered = _uncovered(texts)
        return self._with_others(texts, uncovered) if len(uncovered) else self._translate(_packed(texts))

    def words(self, texts: Array) -> list[Word]:
        """The same keys for a sort, which reads only as much of each as it needs."""
        # In the ascii-weights lab, students write the rest of this block, in place of making whole keys.
        uncovered = _uncovered(texts)
        return words_of(self._with_others(texts, uncovered)) if len(uncovered) else self._weighed(texts)

    def _translate(self, texts: Array) -> Array:
        _working = Hold(len(self.levels) * texts.nbytes)
        keys = np.empty((len(texts), len(self.levels)), texts.dtype)
        for rows in _steps(len(texts)):
            data = texts[rows].tobytes()
            for level, table in enumerate(self.levels):
                keys[rows, level] = np.frombuffer(data.translate(table), texts.dtype)
        return keys.view(f"S{len(self.levels) * texts.itemsize}")[:, 0]

    def _weighed(self, texts: Array) -> list[Word]:
        stored = bytes_as_words(_packed(texts))
        return [Word(word, weights=table) for table in self.levels for word in stored]

    def _with_others(self, texts: Array, uncovered: Array) -> Array:
        """A search takes a call of the collator for each halving, and a key takes just one."""
        is_few = _MERGE_COST + len(uncovered) * len(texts).bit_length() <= len(texts)
        return self._merge(texts, uncovered) if is_few else self.collation.sort_keys(texts)

    def _merge(self, texts: Array, uncovered: Array) -> Array:
        """Number the covered values 1, 3, 5 and so on. Each other one equals one of them, or falls in a gap."""
        _working, words = Hold(40 * len(texts)), self._weighed(texts)
        numbers = np.ones(len(texts), np.int64)
        numbers[uncovered] = 0
        order = order_by_words(words, len(texts))
        in_order = order[numbers[order] > 0]
        is_new = _starts_run(words, in_order)
        numbers[in_order], fences = 2 * np.cumsum(is_new) - 1, in_order[is_new]
        numbers[uncovered] = places = [self._place(texts[row].decode(), texts, fences) for row in paced(uncovered, 256)]
        if len(set(places)) < len(places):  # those that share a gap need an order among themselves
            in_gaps = uncovered[numbers[uncovered] % 2 == 0]
            numbers <<= 32
            numbers[in_gaps] += _ranks(self.collation.sort_keys(texts[in_gaps]))
        return numbers

    def _place(self, text: str, texts: Array, fences: Array) -> int:
        compare = collator(self.collation.locale).compare

        def side_of(row: int) -> int:
            other = texts[row].decode()
            return int(compare(other, text) or (self.collation.is_deterministic and (other > text) - (other < text)))

        place = bisect_left(fences, 0, key=side_of)
        return int(2 * place + (place < len(fences) and side_of(fences[place]) == 0))


def ascii_weights(collation: Collation) -> AsciiWeights | None:
    """The table, or None if it must stand aside.

    >>> from minidb.kernel.types.collation import find_collation
    >>> [ascii_weights(find_collation(name)) is not None for name in ("en_US", "cs_CZ", "en-u-kn-x-icu")]
    [True, False, False]
    """
    if collation.own_key or not collation.locale:
        return None
    return _derived(collation.locale, collation.is_deterministic)


@cache
def _derived(locale: str, is_deterministic: bool) -> AsciiWeights | None:
    """Ask the collator about each character, and then see whether that predicts its order for every two.

    It does not where punctuation is ignored, or digits count as numbers, or letters join, as the Czech "ch" does.
    Three may join where no two do, so the collator is also asked which strings it has rules for.
    """
    # In the ascii-weights lab, students write the rest of this block.
    tailored: Sequence[str] = collator(locale).getTailoredSet(None)
    if any(len(text) > 1 and text.isascii() for text in tailored):
        return None
    by_comparing = sorted(PRINTABLE, key=cmp_to_key(collator(locale).compare))
    if by_comparing != sorted(PRINTABLE, key=collator(locale).getSortKey):
        return None  # ICU contradicts itself where digits are moved after letters, and `_place` relies on `compare`
    keys = [[*collator(locale).getSortKey(character).split(_LEVEL_END), character] for character in PRINTABLE]
    depths = range(1, len(keys[0]) + is_deterministic)  # the last is the character itself, which breaks ties
    levels = dict.fromkeys(_table([tuple(key[:depth]) for key in keys]) for depth in depths)  # without repeats
    weights = AsciiWeights(Collation(locale, locale, is_deterministic), tuple(levels))
    pairs = bytes_array(["".join(pair).encode() for pair in product(["", *PRINTABLE], repeat=2)])
    return weights if (_ranks(weights.comparable(pairs)) == _ranks(weights.collation.sort_keys(pairs))).all() else None


def _table(keys: Sequence[Any]) -> bytes:
    """For `bytes.translate`: each printable character weighs what its key ranks."""
    distinct = sorted(set(keys))
    weights = {0: 0} | {ord(character): distinct.index(key) + 1 for character, key in zip(PRINTABLE, keys, strict=True)}
    return bytes(weights.get(byte, UNCOVERED) for byte in range(256))


def _packed(texts: Array) -> Array:
    """A value that is too long to pack counts as uncovered."""
    if not texts.dtype.hasobject:
        return texts
    return bytes_array([text if len(text) <= MAX_PACKED_BYTES else bytes([UNCOVERED]) for text in paced(texts)])


def _steps(count: int) -> Iterator[slice]:
    for start in range(0, count, _STEP_ROWS):
        check_interrupts()
        yield slice(start, start + _STEP_ROWS)


def _uncovered(texts: Array) -> Array:
    r"""The positions of the texts that are not all printable ASCII.

    >>> _uncovered(np.array([b"tea", "café".encode(), b"", b"a\tb"]))
    array([1, 3])
    """
    texts = _packed(texts)
    is_uncovered = np.zeros(len(texts), bool)
    for rows in _steps(len(texts)):
        data = np.ascontiguousarray(texts[rows]).view(np.uint8)
        is_other = (data > ord(PRINTABLE[-1])) | (data - 1 < ord(PRINTABLE[0]) - 1)  # the padding wraps round to 255
        is_uncovered[rows.start + is_other.nonzero()[0] // texts.itemsize] = True
    return is_uncovered.nonzero()[0]


def _ranks(keys: Array) -> Array:
    """
    >>> _ranks(np.array([b"pear", b"fig", b"pear"]))
    array([2, 1, 2])
    """
    words, ranks = words_of(keys), np.empty(len(keys), np.int64)
    order = order_by_words(words, len(keys))
    ranks[order] = np.cumsum(_starts_run(words, order))
    return ranks


def _starts_run(words: Sequence[Word], order: Array) -> Array:
    """Which keys, taken in that order, differ from the one before. Most neighbours differ in their first word."""
    first = words[0].of(order)
    repeats = (first[1:] == first[:-1]).nonzero()[0] + 1
    for word in paced(words[1:], 1):
        if not len(repeats):
            break
        repeats = repeats[word.of(order[repeats]) == word.of(order[repeats - 1])]
    is_new = np.ones(len(order), bool)
    is_new[repeats] = False
    return is_new
