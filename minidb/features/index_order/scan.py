"""An index scan that gives its rows in the order of the index.

The kernel's scan promises no order, for two reasons. Its ranges come as the query wrote them, and an index keeps the
keys that contain a NULL in a second tree. So this scan sorts its ranges, and combines the two trees. With an index on
(a, b):

    first tree     (1, 1)   (1, 2)               (2, 1)
    second tree                      (1, NULL)            (NULL, 1)

Such trees must be merged. But if only the last column varies, as it does under `a = 1`, one tree follows the other.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index, Range, locate_all
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.batches.scans import IndexScan
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows import scans
from minidb.kernel.executor.rows.expressions import RowFunction, compile_all
from minidb.kernel.executor.rows.operators import RowOperator
from minidb.kernel.executor.rows.planning import MOST_RANGES, NeedsBatchesError, row_operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.storage.btree import NO_IDS, Boundary, BTree, Leaf
from minidb.kernel.storage.index_keys import ByteKeys, IntegerKeys
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.keys import ordered_bytes

FIRST_BATCH_ROWS = 64
GROWTH = 8
"""A LIMIT may want only a few rows, so the first batch is small. Each batch is this many times as large as the last."""


class Traversal(NamedTuple):
    """How to go through an index."""

    backward: bool
    nulls_first: bool
    """Whether the second tree comes first, if the trees are not merged."""
    merges: bool

    def tuple_ids(self, ranges: Sequence[Range]) -> Iterator[Array]:
        """Yield the tuple ids in some ranges of one index, in order and each just once."""
        index = ranges[0][0]
        parts = locate_all(ranges)
        walks = [self._leaves(tree, parts[tree]) for _, tree in index.trees if tree in parts]
        if self.merges and len(walks) == 2:
            return self._merged(index, *walks)
        return (leaf.ids for walk in (reversed(walks) if self.nulls_first else walks) for leaf in walk)

    def _leaves(self, tree: BTree, parts: list[tuple[Boundary, Boundary]]) -> Iterator[Leaf]:
        parts = without_overlaps(parts)
        for start, stop in reversed(parts) if self.backward else parts:
            yield from tree.walk(start, stop, self.backward)

    def _merged(self, index: Index, plain: Iterator[Leaf], with_nulls: Iterator[Leaf]) -> Iterator[Array]:
        """This goes entry by entry, which is slow. So it first makes sure that the ranges have a key with a NULL."""
        first = next(with_nulls, None)
        if first is None:
            yield from (leaf.ids for leaf in plain)
            return
        (plain_encoding, _), (null_encoding, _) = index.trees
        streams = _entries(plain, plain_encoding, index), _entries(chain([first], with_nulls), null_encoding, index)
        entries = heapq.merge(*streams, reverse=self.backward)
        while tuple_ids := [tuple_id for _, tuple_id in islice(entries, FIRST_BATCH_ROWS)]:
            yield np.array(tuple_ids, np.int64)


def without_overlaps(parts: list[tuple[Boundary, Boundary]]) -> list[tuple[Boundary, Boundary]]:
    """Cut from each of some sorted ranges what an earlier one has covered. Numbers stand for boundaries here.

    >>> without_overlaps([(1, 6), (2, 3), (5, 9)])
    [(1, 6), (6, 9)]
    """
    result: list[tuple[Boundary, Boundary]] = []
    for start, stop in parts:
        if result:
            start = max(start, result[-1][1])
        if start < stop:
            result.append((start, stop))
    return result


def _entries(leaves: Iterable[Leaf], encoding: IntegerKeys | ByteKeys, index: Index) -> Iterator[tuple[bytes, int]]:
    """Yield entries whose keys are all bytes. They are converted a few at a time, since few may be asked for."""
    step = 4 * FIRST_BATCH_ROWS
    for leaf in leaves:
        for start in range(0, len(leaf.ids), step):
            keys, ids = leaf.keys[start : start + step], leaf.ids[start : start + step]
            if isinstance(encoding, IntegerKeys):
                keys = ordered_bytes(_unpacked(keys, encoding, index))
            yield from zip(keys.tolist(), ids.tolist(), strict=True)


def _unpacked(keys: Array, encoding: IntegerKeys, index: Index) -> list[Column]:
    """Undo `IntegerKeys.span`, from the last column to the first."""
    values: list[Array] = []
    for bits in reversed(encoding.bits[1:]):
        values.insert(0, (keys & (2**bits - 1)) - 2 ** (bits - 1))
        keys = keys >> bits
    pairs = zip(index.types, [keys, *values], strict=True)
    return [Column(sql_type, numbers.astype(sql_type.dtype)) for sql_type, numbers in pairs]


@frozen(eq=False)
class OrderedIndexScan(IndexScan):
    """All its ranges are in one B+tree index.

    If it has a row mark, the Filter above it tests all the conditions again. So a recheck need not search the index.
    """

    traversal: Traversal
    limit: tuple[Expression, ...]
    """If a LIMIT counts the scan's own rows, its offset and its count."""

    def search(self, context: Context) -> Iterator[Array]:
        if self.row_mark and self.row_mark in context.recheck:
            yield context.recheck[self.row_mark]
            return
        ranges = [
            (each.index, each.operators, [single_value(value, context) for value in each.arguments])
            for each in self.ranges
        ]
        waiting, size = NO_IDS, FIRST_BATCH_ROWS
        for ids in self.traversal.tuple_ids(ranges):
            waiting = np.concatenate([waiting, ids])
            while len(waiting) >= size:
                yield waiting[:size]
                waiting, size = waiting[size:], min(size * GROWTH, BATCH_ROWS)
        yield waiting

    def explain(self) -> list[str]:
        title, condition = super().explain()
        if self.traversal.backward:
            title = title.replace("Index Scan", "Index Scan Backward", 1)
        return [title, condition] if self.ranges[0].operators else [title]


@frozen(eq=False)
class OrderedRowScan(scans.IndexScan):
    """The same scan, for the row executor."""

    traversal: Traversal
    limit: tuple[RowFunction, ...]

    def search(self, context: Context) -> Iterator[int]:
        if self.row_mark and self.row_mark in context.recheck:
            yield from context.recheck[self.row_mark].tolist()
            return
        for ids in self.traversal.tuple_ids([compute((), context) for compute in self.ranges]):
            yield from ids.data

    def most_rows(self, context: Context) -> int:
        """Under a LIMIT, count the entries up to the last row that is wanted. Dead versions may be among them."""
        bounds = [compute((), context) for compute in self.limit]
        if bounds and None not in bounds and sum(bounds) <= scans.FEW_ROWS:
            missing, weight = sum(bounds), self.weight()
            for count, tuple_id in enumerate(islice(self.search(context), scans.FEW_ROWS // weight), 1):
                if self.table.heap.fetch_one(tuple_id, context.snapshot) is not None:
                    missing -= 1
                if missing <= 0:
                    return count * weight
        return super().most_rows(context)


@row_operator.register
def _in_rows(plan: OrderedIndexScan) -> RowOperator:
    if len(plan.ranges) > MOST_RANGES:
        raise NeedsBatchesError
    return OrderedRowScan(plan.table, plan.row_mark, compile_all(plan.ranges), plan.traversal, compile_all(plan.limit))
