"""A hash table that grows one bucket at a time."""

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

    def add(self, value: Hashable, row_id: int) -> None:
        raise NotImplementedError("Hash.add in minidb/features/hash_index/index.py is yours to write: see LAB.md")

    def search(self, operator: str, value: Hashable) -> Iterable[int]:
        raise NotImplementedError("Hash.search in minidb/features/hash_index/index.py is yours to write: see LAB.md")

    def remove(self, value: Hashable, row_id: int) -> None:
        raise NotImplementedError("Hash.remove in minidb/features/hash_index/index.py is yours to write: see LAB.md")
