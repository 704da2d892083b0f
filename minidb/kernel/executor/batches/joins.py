"""Three ways to join: nested loop, hash join and index nested loop.

They differ only in how they find *pairs*: a row of the left side and a row of the right side that may belong together.
A pair is just two positions. This is `left LEFT JOIN right ON left.a = right.a`:

    left.a     7  8  9            left_rows    0  0  2
    right.a    9  7  7     ->     right_rows   1  2  0         left row 1 has no partner

The class `Join` does the rest for all three. It tests any other conditions on the pairs, and for an outer join it pads
the rows that have no partner with NULLs. A joined batch is two selections side by side, so no column is copied until
it is read.

A *semi join* gives no pairs. It gives each left row that has a partner, once, as EXISTS does: rows 0 and 2 above. An
*anti join* gives each left row that has none, as NOT EXISTS does: row 1. One partner *settles* what becomes of a row,
so these joins look for no second one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.hashing import HashTable, in_rounds
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.batches.scans import KeyRange, explain_ranges, fetch_visible, search_ranges
from minidb.kernel.executor.operator import Context, Operator, RowMark
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Array, Rows, SqlType
from minidb.kernel.types.batch import Batch, Beside, Columns

Item = TypeVar("Item")

LONG_BUCKET = 32
"""A bucket of a hash table is long if it has more rows than this."""
_LARGE_PRIME = 2_654_435_761


class JoinKind(Enum):
    """Which rows a join gives. The value is the word that EXPLAIN shows."""

    INNER = ""
    LEFT = "Left "
    RIGHT = "Right "
    FULL = "Full "
    SEMI = "Semi "
    RIGHT_SEMI = "Right Semi "
    ANTI = "Anti "
    RIGHT_ANTI = "Right Anti "

    def __init__(self, word: str) -> None:
        self.keeps_left = word in ("Left ", "Full ", "Anti ")
        """Whether it gives the left rows that have no partner."""
        self.keeps_right = word in ("Right ", "Full ", "Right Anti ")
        self.filters_left = word in ("Semi ", "Anti ")
        """Whether it gives only left rows, and no columns of the right side."""
        self.filters_right = word in ("Right Semi ", "Right Anti ")

    @property
    def mirrored(self) -> "JoinKind":
        """The kind that gives the same rows when the two sides are swapped."""
        return _MIRRORED.get(self, self)

    def columns(self, left: tuple[Item, ...], right: tuple[Item, ...]) -> tuple[Item, ...]:
        """Return the columns of the result, given those of the two sides."""
        return left if self.filters_left else right if self.filters_right else left + right


_MIRRORED = {JoinKind.LEFT: JoinKind.RIGHT, JoinKind.SEMI: JoinKind.RIGHT_SEMI, JoinKind.ANTI: JoinKind.RIGHT_ANTI}
_MIRRORED |= {right: left for left, right in _MIRRORED.items()}


class Pairs(NamedTuple):
    """Row `left_rows[i]` of a left batch is paired with row `right_rows[i]` of the batch `right`."""

    left_rows: Array
    right: Batch
    right_rows: Array


FindPairs: TypeAlias = Callable[[Batch, Array | None], Iterator[Pairs]]
"""Finds the pairs for one left batch. There may be very many, so it yields about a batch of them at a time.

In a semi or an anti join, the second argument marks the rows of the filtered side that are settled. More are marked
after each yield. To skip them saves time, but does not change the result.
"""


@frozen(eq=False)
class Join(Operator):
    """What all joins share. A join streams its left side, so the planner puts the larger input there."""

    left: Operator
    kind: JoinKind
    conditions: tuple[Expression, ...]
    """The conditions that are still to be tested on each pair."""
    left_types: tuple[SqlType, ...]
    right_types: tuple[SqlType, ...]

    keeps_input_rows = True

    @property
    def reuses_memory(self) -> bool:
        return self.left.reuses_memory

    def join(self, find_pairs: FindPairs, context: Context, right_matched: Array | None = None) -> Iterator[Batch]:
        """Join each left batch with its partners. Note in `right_matched` which right rows have found a partner."""
        kind = self.kind
        for left in self.left.batches(context):
            left_matched = np.zeros(len(left), bool)
            settled = left_matched if kind.filters_left else right_matched if kind.filters_right else None
            for left_rows, right, right_rows in find_pairs(left, settled):
                check_interrupts()
                passed, joined = passing(Beside(left[left_rows], right[right_rows]), self.conditions, context)
                if kind.keeps_left or kind.filters_left:
                    left_matched[left_rows[passed]] = True
                if right_matched is not None:
                    right_matched[right_rows[passed]] = True
                if len(joined) and settled is None:
                    yield joined
            for rows in _unpaired(left, left_matched, kind):
                yield rows if kind.filters_left else Beside(rows, _nulls(self.right_types, len(rows)))
            if kind.filters_right and np.all(settled):
                return

    def join_with_all(
        self, right: Batch | None, build: Callable[[Batch], FindPairs], context: Context
    ) -> Iterator[Batch]:
        """Join with a right side that has been materialized. Only such a join can give right rows by themselves.

        A right row is known to have no partner only after the last left batch, so those rows come at the end.
        """
        if right is None:  # there are no pairs, so only the left rows without a partner are left to give
            if self.kind.keeps_left:
                yield from self.join(lambda left, settled: iter(()), context)
            return
        right_matched = np.zeros(len(right), bool) if self.kind.keeps_right or self.kind.filters_right else None
        yield from self.join(build(right), context, right_matched)
        if right_matched is not None:
            for rows in _unpaired(right, right_matched, self.kind.mirrored):
                yield rows if self.kind.filters_right else Beside(_nulls(self.left_types, len(rows)), rows)

    def explain_conditions(self) -> list[str]:
        return [f"Join Filter: {' AND '.join(map(str, self.conditions))}"] if self.conditions else []


def _unpaired(left: Batch, matched: Array, kind: JoinKind) -> Iterator[Batch]:
    """Yield the left rows that this kind of join gives without a partner beside them."""
    if kind.keeps_left or kind.filters_left:
        yield from left[np.flatnonzero(~matched if kind.keeps_left else matched)].split()


def _nulls(types: Sequence[SqlType], count: int) -> Batch:
    return Columns([sql_type.column([None]).repeat(count) for sql_type in types], count)


@frozen(eq=False)
class NestedLoop(Join):
    """Try every pair of rows. This takes quadratic time, but it is the only join that works for any condition."""

    right: Operator

    def batches(self, context: Context) -> Iterator[Batch]:
        def build(right: Batch) -> FindPairs:
            if self.kind.filters_left:
                # In a sorted table, the partners of `b.id > a.id` all come last. Shuffled, one of them comes soon.
                right = right[np.arange(len(right), dtype=np.int64) * _LARGE_PRIME % len(right)]
            return partial(_all_pairs, right)

        yield from self.join_with_all(self.right.collect(context), build, context)

    def explain(self) -> list[str]:
        return ["Nested Loop" + (self.kind.value and f" {self.kind.value}Join"), *self.explain_conditions()]


def _all_pairs(right: Batch, left: Batch, settled: Array | None) -> Iterator[Pairs]:
    """In place of two loops, each left row is given the whole range of the right rows.

    >>> (pairs,) = _all_pairs(right=Columns([], 3), left=Columns([], 2), settled=None)
    >>> pairs.left_rows, pairs.right_rows
    (array([0, 0, 0, 1, 1, 1]), array([0, 1, 2, 0, 1, 2]))
    """
    starts, sizes = np.zeros(len(left), np.intp), np.full(len(left), len(right))
    for left_rows, right_rows in in_rounds(np.arange(len(left)), starts, sizes, settled):
        yield Pairs(left_rows, right, right_rows)


@frozen(eq=False)
class HashJoin(Join):
    """*Build* a hash table of the right side by its keys. Then *probe* the table with the keys of each left batch."""

    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        def build(right: Batch) -> FindPairs:
            right_keys = [key.evaluate(right, context) for key in self.right_keys]
            table = HashTable(right_keys)
            # Only a row that probes can stop at its first partner. If that matters, the filtered side must probe.
            right_probes = self.kind.filters_right and table.longest_bucket() > LONG_BUCKET

            def probe(left: Batch, settled: Array | None) -> Iterator[Pairs]:
                left_keys = [key.evaluate(left, context) for key in self.left_keys]
                if right_probes:
                    for right_rows, left_rows in HashTable(left_keys).matches(right_keys, settled):
                        yield Pairs(left_rows, right, right_rows)
                else:
                    for left_rows, right_rows in table.matches(left_keys, settled if self.kind.filters_left else None):
                        yield Pairs(left_rows, right, right_rows)

            return probe

        yield from self.join_with_all(self.right.collect(context), build, context)

    def explain(self) -> list[str]:
        keys = " AND ".join(f"({left} = {right})" for left, right in zip(self.left_keys, self.right_keys, strict=True))
        return [f"Hash {self.kind.value}Join", f"Hash Cond: {keys}", *self.explain_conditions()]


@frozen(eq=False)
class IndexJoin(Join):
    """Index nested loop: for each left row, search indexes of the right table. That table is never scanned."""

    table: Table
    title: str
    ranges: tuple[KeyRange, ...]
    """Their ends are computed from the left row."""
    row_mark: RowMark | None

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._look_up, context=context), context)

    def _look_up(self, left: Batch, settled: Array | None, context: Context) -> Iterator[Pairs]:
        for probes, found in search_ranges(self.ranges, left, context):  # left row probes[i] has found found[i]
            for left_rows, entries in _until_settled(probes, settled):
                for visible, rows in fetch_visible(self.table, found[entries], self.row_mark, context):
                    yield Pairs(left_rows[visible], rows, np.arange(len(rows)))

    def explain(self) -> list[str]:
        return [
            "Index Nested Loop" + (self.kind.value and f" {self.kind.value}Join"),
            *explain_ranges(self.ranges, [column.name for column in self.table.columns], self.title),
            *self.explain_conditions(),
        ]


def _until_settled(probes: Array, settled: Array | None) -> Iterable[tuple[Array, Rows]]:
    """Treat each run of one left row as that row's range, so that the row can stop fetching at its first partner."""
    if settled is None:  # every partner is wanted, so all are fetched together
        return [(probes, slice(None))]
    starts = np.flatnonzero(np.diff(probes, prepend=-1))
    return in_rounds(probes[starts], starts, np.diff(starts, append=len(probes)), settled)
