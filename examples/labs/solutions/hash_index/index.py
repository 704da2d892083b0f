"""Linear hashing. With n buckets, a hash is read to as many bits as n has, or one fewer if that is no bucket yet."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from minidb.extend import index_kind

MOST_LOAD = 4
"""The most entries that a bucket may have on average."""


class Entry(NamedTuple):
    value: Hashable
    row_ids: set[int]


@index_kind
class Hash:
    operators = ("=",)

    def __init__(self) -> None:
        self.buckets: list[list[Entry]] = [[]]
        self._entries = 0

    def add(self, value: Hashable, row_id: int) -> None:
        if entry := self._find(value):
            entry.row_ids.add(row_id)
            return
        self._bucket(value).append(Entry(value, {row_id}))
        self._entries += 1
        if self._entries > MOST_LOAD * len(self.buckets):
            self.buckets.append([])
            splitting = self.buckets[_parent(len(self.buckets) - 1)]
            entries = splitting.copy()
            splitting.clear()
            for entry in entries:
                self._bucket(entry.value).append(entry)

    def search(self, operator: str, value: Hashable) -> Iterable[int]:
        entry = self._find(value)
        return entry.row_ids if entry else ()

    def remove(self, value: Hashable, row_id: int) -> None:
        if entry := self._find(value):
            entry.row_ids.discard(row_id)
            if not entry.row_ids:
                self._bucket(value).remove(entry)
                self._entries -= 1
        # This load is far below the one at which the table grows, so it never grows and shrinks by turns.
        if len(self.buckets) > max(self._entries, 1):
            last = self.buckets.pop()
            self.buckets[_parent(len(self.buckets))] += last

    def _find(self, value: Hashable) -> Entry | None:
        return next((entry for entry in self._bucket(value) if entry.value == value), None)

    def _bucket(self, value: Hashable) -> list[Entry]:
        number: int = _stirred(hash(value)) % 2 ** len(self.buckets).bit_length()
        return self.buckets[number if number < len(self.buckets) else _parent(number)]


def _parent(number: int) -> int:
    """Return the bucket that this one is split from. It has the same number without the top bit."""
    return number - (1 << (number.bit_length() - 1))


def _stirred(number: int) -> int:
    """Mix the bits. An integer is its own hash in Python, so multiples of 1,024 would share their low bits."""
    for _ in range(2):
        number = number * 0x9E3779B97F4A7C15 % 2**64
        number ^= number >> 32
    return number
