"""ORDER BY's keys as machine words, which `types.sorting` puts in order. For text they are the stored bytes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minidb.kernel.guard import Hold
from minidb.kernel.types.batch import Batch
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
        _made = Hold(sum(word.values.nbytes for word in words if not word.weights) if key.collated else 0)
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
