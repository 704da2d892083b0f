"""Three ways to join: nested loop, hash join and index nested loop.

They differ only in how they find *pairs*: a row of the left side and a row of the right side that may belong together.
A pair is just two positions. This is `left LEFT JOIN right ON left.a = right.a`:

    left.a     7  8  9            left_rows    0  0  2
    right.a    9  7  7     ->     right_rows   1  2  0         left row 1 has no partner

The class `Join` does the rest for all three. It tests any other conditions on the pairs, and for an outer join it pads
the rows that have no partner with NULLs. A joined batch is two selections side by side, so no column is copied until
it is read.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches.hashing import HashTable
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.batches.scans import fetch_visible
from minidb.kernel.executor.operator import Context, Operator, RowMark
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns
from minidb.kernel.types.column import Array


class JoinKind(Enum):
    """Which sides keep their rows that have no partner. The value is the word that EXPLAIN shows."""

    INNER = ""
    LEFT = "Left "
    RIGHT = "Right "
    FULL = "Full "

    @property
    def keeps_left(self) -> bool:
        return self in (JoinKind.LEFT, JoinKind.FULL)

    @property
    def keeps_right(self) -> bool:
        return self in (JoinKind.RIGHT, JoinKind.FULL)

    @property
    def mirrored(self) -> "JoinKind":
        """The kind that gives the same rows when the two sides are swapped."""
        return {JoinKind.LEFT: JoinKind.RIGHT, JoinKind.RIGHT: JoinKind.LEFT}.get(self, self)


class Pairs(NamedTuple):
    """Row `left_rows[i]` of a left batch is paired with row `right_rows[i]` of the batch `right`."""

    left_rows: Array
    right: Batch
    right_rows: Array


FindPairs: TypeAlias = Callable[[Batch], Iterator[Pairs]]
"""Finds the pairs for one left batch. There may be very many, so it yields about a batch of them at a time."""


@frozen(eq=False)
class Join(Operator):
    """What all joins share. A join streams its left side, so the planner puts the larger input there."""

    left: Operator
    kind: JoinKind
    conditions: tuple[Expression, ...]
    """The conditions that are still to be tested on each pair."""
    left_types: tuple[SqlType, ...]
    right_types: tuple[SqlType, ...]

    @property
    def reuses_memory(self) -> bool:
        return self.left.reuses_memory

    def join(self, find_pairs: FindPairs, context: Context, right_matched: Array | None = None) -> Iterator[Batch]:
        """Join each left batch with its partners. Note in `right_matched` which right rows have found a partner."""
        for left in self.left.batches(context):
            left_matched = np.zeros(len(left), bool)
            for left_rows, right, right_rows in find_pairs(left):
                check_interrupts()
                passed, joined = passing(Beside(left[left_rows], right[right_rows]), self.conditions, context)
                if self.kind.keeps_left:
                    left_matched[left_rows[passed]] = True
                if right_matched is not None:
                    right_matched[right_rows[passed]] = True
                if len(joined):
                    yield joined
            if self.kind.keeps_left and not left_matched.all():
                unmatched = left[np.flatnonzero(~left_matched)]
                yield Beside(unmatched, _nulls(self.right_types, len(unmatched)))

    def join_with_all(
        self, right: Batch | None, build: Callable[[Batch], FindPairs], context: Context
    ) -> Iterator[Batch]:
        """Join with a right side that has been materialized. Only such a join can be a right or a full join.

        A right row is known to have no partner only after the last left batch, so those rows come at the end.
        """
        if right is None:  # there are no pairs, so only a left or a full join has any rows to give
            if self.kind.keeps_left:
                yield from self.join(lambda left: iter(()), context)
            return
        right_matched = np.zeros(len(right), bool) if self.kind.keeps_right else None
        yield from self.join(build(right), context, right_matched)
        if right_matched is not None:
            for unmatched in right[np.flatnonzero(~right_matched)].split():
                yield Beside(_nulls(self.left_types, len(unmatched)), unmatched)

    def explain_conditions(self) -> list[str]:
        return [f"Join Filter: {' AND '.join(map(str, self.conditions))}"] if self.conditions else []


def _nulls(types: Sequence[SqlType], count: int) -> Batch:
    return Columns([sql_type.column([None]).repeat(count) for sql_type in types], count)


@frozen(eq=False)
class NestedLoop(Join):
    """Try every pair of rows. This takes quadratic time, but it is the only join that works for any condition."""

    right: Operator

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join_with_all(self.right.collect(context), lambda right: partial(_all_pairs, right), context)

    def explain(self) -> list[str]:
        return ["Nested Loop" + (self.kind.value and f" {self.kind.value}Join"), *self.explain_conditions()]


def _all_pairs(right: Batch, left: Batch) -> Iterator[Pairs]:
    """Number all the pairs, in place of two loops. With 3 right rows, pair 5 is left row 5 // 3 and right row 5 % 3.

    >>> (pairs,) = _all_pairs(right=Columns([], 3), left=Columns([], 2))
    >>> pairs.left_rows, pairs.right_rows
    (array([0, 0, 0, 1, 1, 1]), array([0, 1, 2, 0, 1, 2]))
    """
    total = len(left) * len(right)
    for start in range(0, total, BATCH_ROWS):
        numbers = np.arange(start, min(start + BATCH_ROWS, total))
        left_rows = numbers // len(right)
        right_rows = numbers - left_rows * len(right)  # this is the remainder, and is faster than NumPy's %
        yield Pairs(left_rows, right, right_rows)


@frozen(eq=False)
class HashJoin(Join):
    """*Build* a hash table of the right side by its keys. Then *probe* the table with the keys of each left batch."""

    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        def build(right: Batch) -> FindPairs:
            table = HashTable([key.evaluate(right, context) for key in self.right_keys])

            def probe(left: Batch) -> Iterator[Pairs]:
                for left_rows, right_rows in table.matches([key.evaluate(left, context) for key in self.left_keys]):
                    yield Pairs(left_rows, right, right_rows)

            return probe

        yield from self.join_with_all(self.right.collect(context), build, context)

    def explain(self) -> list[str]:
        keys = " AND ".join(f"({left} = {right})" for left, right in zip(self.left_keys, self.right_keys, strict=True))
        return [f"Hash {self.kind.value}Join", f"Hash Cond: {keys}", *self.explain_conditions()]


@frozen(eq=False)
class IndexJoin(Join):
    """Index nested loop: look up each left row's key in an index of the right table. That table is never scanned."""

    table: Table
    title: str
    index: Index
    keys: tuple[Expression, ...]
    """The values that the index's first columns must equal."""
    row_mark: RowMark | None
    probes_at_once: int
    """How many keys are looked up in one call. They must be few enough that what they find fits in memory."""

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._look_up, context=context), context)

    def _look_up(self, left: Batch, context: Context) -> Iterator[Pairs]:
        keys = [key.evaluate(left, context) for key in self.keys]
        for first in range(0, len(left), self.probes_at_once):
            # The key in position probes[i] has found the tuple id found[i].
            probes, found = self.index.lookup([key[first : first + self.probes_at_once] for key in keys])
            for visible, rows in fetch_visible(self.table, found, self.row_mark, context):
                yield Pairs(first + probes[visible], rows, np.arange(len(rows)))

    def explain(self) -> list[str]:
        columns = [self.table.columns[key.position].name for key in self.index.keys]
        return [
            "Index Nested Loop" + (self.kind.value and f" {self.kind.value}Join"),
            f"Index Scan using {self.index.name} on {self.title}",
            f"Index Cond: {' AND '.join(f'({name} = {key})' for name, key in zip(columns, self.keys, strict=False))}",
            *self.explain_conditions(),
        ]
