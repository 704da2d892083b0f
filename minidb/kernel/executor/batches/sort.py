"""ORDER BY's keys as machine words, which `types.sorting` puts in order. For text they are the stored bytes.

Sort: take in every row, then give them out in order.

Under a LIMIT only the first few rows matter, so the others are thrown away as the input arrives (top-N).

A Sort compares machine words and knows nothing of languages. In the C collation the words are the stored text itself
(idea 2). In any other, the planner gives the key a type that makes them from weights (idea 3).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine
from minidb.kernel.types.collated import CollatedText, relabelled
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.keys import normalized_values
from minidb.kernel.types.sorting import KeyPart, prefix_sort


class SortKey(NamedTuple):
    column: int
    descending: bool = False
    nulls_first: bool = False
    collated: CollatedText | None = None
    """For text that is not ordered by its bytes."""


def sort_key_parts(batch: Batch, keys: Sequence[SortKey]) -> Iterator[KeyPart]:
    for key in keys:
        column = batch.column(key.column)
        if column.nulls is not None and column.nulls.any():
            yield KeyPart(column.nulls, descending=key.nulls_first)
        words = _collated_parts(column, key.collated) if key.collated else [*map(KeyPart, normalized_values(column))]
        _made = Reservation(sum(word.values.nbytes for word in words if not word.weights) if key.collated else 0)
        for word in words:
            yield word._replace(descending=True) if key.descending else word


def _collated_parts(column: Column, collated: CollatedText) -> list[KeyPart]:
    if not (weights := collated.weights) or column.is_constant:
        return [*map(KeyPart, normalized_values(relabelled(column, collated)))]
    (texts,) = collated.texts(column)
    return weights.key_parts(texts if column.nulls is None else np.where(column.nulls, b"", texts))


def sort_order(batch: Batch, keys: Sequence[SortKey]) -> Array:
    """The positions of the rows, in sorted order. Equal rows stay in the order that they came in."""
    return prefix_sort(sort_key_parts(batch, keys), len(batch))


def whole_keys(batch: Batch, keys: Sequence[SortKey]) -> Array:
    """Each row's words as one byte string, for merging, where every comparison needs the whole key."""
    words = list(sort_key_parts(batch, keys))
    table = np.empty((len(batch), len(words)), ">u8")
    for index, word in enumerate(words):
        table[:, index] = word.of(slice(None))
    return table[:, 0].astype(np.uint64) if len(words) == 1 else table.view(f"S{8 * len(words)}")[:, 0]


@frozen(eq=False)
class Sort(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]
    limit: int | None = None

    def batches(self, context: Context) -> Iterator[Batch]:
        rows = self.child.collect(context) if self.limit is None else self._contenders(self.limit, context)
        if rows is not None:
            yield from self._sorted(rows).split()

    def _sorted(self, rows: Batch) -> Batch:
        return rows[sort_order(rows, self.keys)[: self.limit]]

    def _contenders(self, limit: int, context: Context) -> Batch | None:
        """Some rows that include the first `limit`."""
        kept: list[Batch] = []
        for batch in self.child.batches(context):
            kept.append(self._best(batch, limit).copy())
            if sum(map(len, kept)) > 2 * limit + BATCH_ROWS or len(kept) > max(limit, 64):
                kept = [self._sorted(combine(kept)).copy()]
        return combine(kept) if kept else None

    def _best(self, batch: Batch, limit: int) -> Batch:
        """Without sorting, drop the rows that `limit` others already beat on the first word."""
        if len(batch) <= limit:
            return batch
        first = next(sort_key_parts(batch, self.keys)).of(slice(None))
        return batch[np.flatnonzero(first <= np.partition(first, limit)[limit])]

    def explain(self) -> list[str]:
        method = "prefix sort" if self.limit is None else f"top-N, keeping {self.limit}"
        return ["Sort", *self.description, f"Sort Method: {method}"]
