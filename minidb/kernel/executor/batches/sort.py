"""Sort: read every row, and then give the rows out in order.

Sort does not call a comparison function for each pair of rows. It turns each row's sort keys into a *normalized key*:
a few 64-bit words, which are in the right order when they are compared as plain numbers. `types/keys.py` sorts
those. The result is a list of positions, and the rows themselves do not move:

    name              pear   fig    apple
    normalized key    7065…  6669…  6170…      ->      positions 2, 1, 0

In the C collation, the words of a text are simply its stored bytes (idea 2). In any other collation they are made from
the weights of its letters (idea 3).

Under a LIMIT only the first few rows matter, so the others are thrown away as they arrive. This is a *top-N* sort.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine
from minidb.kernel.types.collated import CollatedText, relabelled
from minidb.kernel.types.keys import KeyPart, normalized_values, prefix_sort


class SortKey(NamedTuple):
    column: int
    descending: bool = False
    nulls_first: bool = False
    collated: CollatedText | None = None
    """The order of a text column, if it is not the order of its bytes."""


@frozen(eq=False)
class Sort(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]
    """The lines about the keys that EXPLAIN shows."""
    limit: int | None = None

    keeps_input_rows = True

    def batches(self, context: Context) -> Iterator[Batch]:
        rows = self.child.collect(context) if self.limit is None else self._top_candidates(self.limit, context)
        if rows is not None:
            yield from self._sorted(rows).split()

    def _sorted(self, rows: Batch) -> Batch:
        return rows[sort_order(rows, self.keys)[: self.limit]]

    def _top_candidates(self, limit: int, context: Context) -> Batch | None:
        """Return some rows that include the first `limit`. The textbook keeps a heap, but that goes row by row."""
        saved: list[Batch] = []
        for batch in self.child.batches(context):
            if len(batch) > limit:
                first_words = next(sort_key_parts(batch, self.keys)).of(slice(None))
                batch = batch[_may_be_among_first(first_words, limit)]
            saved.append(batch.copy())
            if sum(map(len, saved)) > 2 * limit + BATCH_ROWS or len(saved) > max(limit, 64):
                saved = [self._sorted(combine(saved)).copy()]  # this cuts them down to `limit` rows again
        return combine(saved) if saved else None

    def explain(self) -> list[str]:
        method = "prefix sort" if self.limit is None else f"top-N, keeping {self.limit}"
        return ["Sort", *self.description, f"Sort Method: {method}"]


def _may_be_among_first(first_words: Array, limit: int) -> Array:
    """Drop rows that lose to more than `limit` others on the first word of the key. `partition` takes linear time.

    >>> _may_be_among_first(np.array([9, 2, 7, 4, 4]), limit=1)
    array([1, 3, 4])
    """
    threshold = np.partition(first_words, limit)[limit]
    return np.flatnonzero(first_words <= threshold)


def sort_order(batch: Batch, keys: Sequence[SortKey]) -> Array:
    """Return the positions of the rows, in sorted order. Rows with equal keys stay in the order that they came in.

    >>> from minidb.kernel.types.batch import Columns
    >>> from minidb.kernel.types.text import TEXT
    >>> sort_order(Columns([TEXT.column(["pear", None, "fig"])], 3), [SortKey(0)])
    array([2, 0, 1])
    """
    return prefix_sort(sort_key_parts(batch, keys), len(batch))


def sort_key_parts(batch: Batch, keys: Sequence[SortKey]) -> Iterator[KeyPart]:
    """Yield the words of the normalized key, one at a time. The sort stops asking once no rows are tied."""
    for key in keys:
        column = batch.column(key.column)
        if column.nulls is not None and column.nulls.any():  # one extra word puts the NULLs first or last
            yield KeyPart(column.nulls, descending=key.nulls_first)
        if key.collated:
            parts = _collated_parts(column, key.collated)
            _reservation = Reservation(sum(part.values.nbytes for part in parts if not part.weights))
        else:
            parts = [KeyPart(words) for words in normalized_values(column)]
        for part in parts:
            yield part._replace(descending=True) if key.descending else part


def _collated_parts(column: Column, collated: CollatedText) -> list[KeyPart]:
    """Take the weights from a table if the collation has one (idea 3). Otherwise ask the collator for each text."""
    weights = collated.weights
    if not weights or column.is_constant:
        return [KeyPart(words) for words in normalized_values(relabelled(column, collated))]
    (texts,) = collated.texts(column)
    return weights.key_parts(texts if column.nulls is None else np.where(column.nulls, b"", texts))
