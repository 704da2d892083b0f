"""Sort keys for printable ASCII from a table, without a call of the collator for each value (idea 3).

A collator compares in levels: first all the letters, then, if those tie, their accents, and then their case. In most
languages each ASCII character has a weight of its own at each level, whatever stands beside it. So one call of
`bytes.translate` weighs a whole column at one level, and a key is its levels end to end:

    text    letters     case
    "aB"    a b 0       lower upper 0
    "Ab"    a b 0       upper lower 0
    "abc"   a b c       lower lower lower

A sort does not even build whole keys. It weighs the first eight bytes, and goes on only with the rows that tie.

A value with any other character is *uncovered*. The table's keys cannot be compared with ICU's, so there are three ways
to deal with such values:

1. If the collation ignores accents, the table weighs "cafe" in the place of "café".
2. If a few values are left, a binary search with the collator places each among the others.
3. If many are uncovered, all values get ICU's keys.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any
from unicodedata import normalize

import numpy as np
from attrs import frozen

from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation, check_room
from minidb.kernel.records import Record
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, bytes_array
from minidb.kernel.types.collation import Collation, collator
from minidb.kernel.types.keys import KeyPart, bytes_as_words, key_parts_of, prefix_sort

PRINTABLE = [chr(code) for code in range(0x20, 0x7F)]
UNCOVERED = 0xFF
"""The weight of every byte that is not printable ASCII, except for the zeros that pad a packed value."""
_STEP_ROWS = 4096  # few enough to stay in the processor's cache
_MERGE_COST = 64  # the fixed cost of `_merge`, counted in calls of the collator
_LEVEL_END = b"\1"  # the byte between two levels of one of ICU's keys


@frozen
class AsciiWeights(Record):
    collation: Collation
    levels: tuple[bytes, ...]
    """For each level, a table of the weight of each byte."""

    def comparable(self, texts: Array) -> Array:
        """Return an array whose `<` and `==` are the collation's. The arrays of two calls cannot be compared.

        >>> from minidb.kernel.types.collation import find_collation
        >>> ascii_weights(find_collation("en_US")).comparable(np.array([b"B", b"a", b"b"])).argsort()
        array([1, 2, 0])
        """
        # In the ascii-weights lab, students write the rest of this block.
        texts, uncovered = self._cover(texts)
        if len(uncovered):
            return self._with_others(texts, uncovered)
        return self._translate(_packed(texts))

    def key_parts(self, texts: Array) -> list[KeyPart]:
        """Return the same keys in the form that a sort takes. It weighs only as much of each as it needs."""
        # In the ascii-weights lab, students write the rest of this block, in place of making whole keys.
        texts, uncovered = self._cover(texts)
        if len(uncovered):
            return key_parts_of(self._with_others(texts, uncovered))
        return self._weighed(texts)

    def _cover(self, texts: Array) -> tuple[Array, Array]:
        """Strip the accents where the collator ignores them. Return the texts, and the positions still uncovered.

        Unicode's form NFD writes a letter and its accent as two characters, so the accent is easy to drop.

        >>> from minidb.kernel.types.collation import find_collation
        >>> texts = np.array(["café".encode(), "Ω".encode()] + [b"tea"] * 100)
        >>> texts, uncovered = ascii_weights(find_collation("utf8mb4_general_ci"))._cover(texts)
        >>> texts.item(0), uncovered
        (b'cafe', array([1]))
        """
        uncovered = _uncovered(texts)
        if self.collation.is_deterministic or not len(uncovered) or not _are_few(uncovered, texts):
            return texts, uncovered
        check_room(texts.nbytes)
        texts, key_of, remaining = texts.copy(), self.collation.key_function(), []
        for row in interruptible(uncovered.tolist(), 256):
            text = texts.item(row).decode()
            plain = normalize("NFD", text[:MAX_PACKED_BYTES]).encode("ascii", "ignore").decode()
            if plain.isprintable() and key_of(plain) == key_of(text):  # in Swedish, for example, å is not an a
                texts[row] = plain.encode()
            else:
                remaining.append(row)
        return texts, np.array(remaining, np.int64)

    def _translate(self, texts: Array) -> Array:
        """Build whole keys. Each level is a column of a grid, and a row of the grid is then viewed as one string."""
        _working = Reservation(len(self.levels) * texts.nbytes)
        keys = np.empty((len(texts), len(self.levels)), texts.dtype)
        for rows in _steps(len(texts)):
            data = texts[rows].tobytes()
            for level, table in enumerate(self.levels):
                keys[rows, level] = np.frombuffer(data.translate(table), texts.dtype)
        return keys.view(f"S{len(self.levels) * texts.itemsize}")[:, 0]

    def _weighed(self, texts: Array) -> list[KeyPart]:
        stored = bytes_as_words(_packed(texts))
        return [KeyPart(words, weights=table) for table in self.levels for words in stored]

    def _with_others(self, texts: Array, uncovered: Array) -> Array:
        return self._merge(texts, uncovered) if _are_few(uncovered, texts) else self.collation.sort_keys(texts)

    def _merge(self, texts: Array, uncovered: Array) -> Array:
        """Number the covered values 1, 3, 5 and so on. An uncovered one equals one of them, or gets the gap's number.

        >>> from minidb.kernel.types.collation import find_collation
        >>> texts = np.array([b"tea", "café".encode(), b"ale"])
        >>> ascii_weights(find_collation("en_US"))._merge(texts, np.array([1]))
        array([3, 2, 1])
        """
        _working = Reservation(40 * len(texts))
        parts = self._weighed(texts)
        numbers = np.ones(len(texts), np.int64)
        numbers[uncovered] = 0
        order = prefix_sort(parts, len(texts))
        covered_in_order = order[numbers[order] > 0]
        if self.collation.is_deterministic:  # equal texts then have equal bytes, so they need no weighing
            parts = [KeyPart(part.values) for part in parts[: len(parts) // len(self.levels)]]
        is_new = _starts_run(parts, covered_in_order)
        numbers[covered_in_order] = 2 * np.cumsum(is_new) - 1

        keys = self.collation.sort_keys(texts[uncovered])
        places = list(self._places(keys, texts, covered_in_order[is_new]))
        numbers[uncovered] = places
        if len(set(places)) < len(places):  # values that share a gap also need an order among themselves
            is_in_gap = numbers[uncovered] % 2 == 0
            numbers <<= 32
            numbers[uncovered] += _ranks(keys) * is_in_gap
        return numbers

    def _places(self, keys: Array, texts: Array, separators: Array) -> Iterator[int]:
        """Find the number of each uncovered key. `separators` has a row for each distinct covered value, in order."""
        key_of = self.collation.key_function()

        @lru_cache(_STEP_ROWS)  # all searches begin with the same few separators
        def key_at(place: int) -> bytes:
            return key_of(texts.item(separators.item(place)).decode())

        for key in interruptible(keys, 256):
            place = bisect_left(range(len(separators)), key, key=key_at)
            is_equal = place < len(separators) and key_at(place) == key
            yield 2 * place + is_equal


def ascii_weights(collation: Collation) -> AsciiWeights | None:
    """Return the collation's table, or None if no table can give its order.

    >>> from minidb.kernel.types.collation import find_collation
    >>> [ascii_weights(find_collation(name)) is not None for name in ("en_US", "cs_CZ", "en-u-kn-x-icu")]
    [True, False, False]
    """
    if collation.own_key or not collation.locale:
        return None
    return _derived(collation.locale, collation.is_deterministic)


@cache
def _derived(locale: str, is_deterministic: bool) -> AsciiWeights | None:
    """Ask the collator about each character, and then test whether that predicts its order for every two characters.

    The test fails where punctuation is ignored, where digits count as numbers, and where letters join, as "ch" does in
    Czech. Three letters may join where no two do, so the collator is also asked which strings it has rules for.
    """
    # In the ascii-weights lab, students write the rest of this block.
    tailored: Sequence[str] = collator(locale).getTailoredSet(None)
    if any(len(text) > 1 and text.isascii() for text in tailored):
        return None

    keys = [[*collator(locale).getSortKey(character).split(_LEVEL_END), character] for character in PRINTABLE]
    depths = range(1, len(keys[0]) + is_deterministic)  # the last is the character itself, which breaks ties
    tables = [_table([tuple(key[:depth]) for key in keys]) for depth in depths]
    levels = tuple(dict.fromkeys(tables))  # a level that repeats an earlier one would decide nothing
    weights = AsciiWeights(Collation(locale, locale, is_deterministic), levels)

    pairs = bytes_array(["".join(pair).encode() for pair in product(["", *PRINTABLE], repeat=2)])
    predicted = _ranks(weights.comparable(pairs))
    actual = _ranks(weights.collation.sort_keys(pairs))
    return weights if (predicted == actual).all() else None


def _are_few(uncovered: Array, texts: Array) -> bool:
    """Whether a search for each uncovered text takes fewer calls of the collator than a key for every text."""
    return _MERGE_COST + len(uncovered) * len(texts).bit_length() <= len(texts)


def _table(keys: Sequence[Any]) -> bytes:
    """Make a table for `bytes.translate`, in which the weight of each printable character is the rank of its key."""
    distinct = sorted(set(keys))
    weights = {0: 0} | {ord(character): distinct.index(key) + 1 for character, key in zip(PRINTABLE, keys, strict=True)}
    return bytes(weights.get(byte, UNCOVERED) for byte in range(256))


def _packed(texts: Array) -> Array:
    """Pack a column of objects. A value that is too long for that is replaced by one that counts as uncovered."""
    if not texts.dtype.hasobject:
        return texts
    return bytes_array([text if len(text) <= MAX_PACKED_BYTES else bytes([UNCOVERED]) for text in interruptible(texts)])


def _steps(count: int) -> Iterator[slice]:
    for start in range(0, count, _STEP_ROWS):
        check_interrupts()
        yield slice(start, start + _STEP_ROWS)


def _uncovered(texts: Array) -> Array:
    r"""Return the positions of the texts that are not all printable ASCII.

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
    """Number the distinct keys 1, 2, 3 and so on, in their order.

    >>> _ranks(np.array([b"pear", b"fig", b"pear"]))
    array([2, 1, 2])
    """
    parts = key_parts_of(keys)
    order = prefix_sort(parts, len(keys))
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.cumsum(_starts_run(parts, order))
    return ranks


def _starts_run(parts: Sequence[KeyPart], order: Array) -> Array:
    """Say which keys, taken in that order, differ from the one before. Most differ in their first word already.

    >>> _starts_run(key_parts_of(np.array([b"fig", b"pear", b"fig"])), np.array([0, 2, 1]))
    array([ True, False,  True])
    """
    first = parts[0].of(order)
    repeats = (first[1:] == first[:-1]).nonzero()[0] + 1
    for part in interruptible(parts[1:], 1):
        if not len(repeats):
            break
        repeats = repeats[part.of(order[repeats]) == part.of(order[repeats - 1])]
    is_new = np.ones(len(order), bool)
    is_new[repeats] = False
    return is_new
