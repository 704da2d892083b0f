"""What every join does once it has pairs of rows: test the other conditions, and pad the rows left without a partner.

A pair is two positions, and the joined batch is two selections side by side. No column is copied until it is read.

Nested Loop: try every pair of rows. It is the one join that works for any condition.

Hash Join: put the right side in a hash table by its keys, and look up each left row there.

Index Nested Loop: look up each left row's key in an index of the right table, which is never scanned.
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
from minidb.kernel.executor.batches.scans import fetched
from minidb.kernel.executor.operator import Context, Operator, RowMark
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns
from minidb.kernel.types.column import Array


class JoinKind(Enum):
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
        return {JoinKind.LEFT: JoinKind.RIGHT, JoinKind.RIGHT: JoinKind.LEFT}.get(self, self)


class Pairs(NamedTuple):
    """Rows of a left batch, each with a row of `right`."""

    left_rows: Array
    right: Batch
    right_rows: Array


FindPairs: TypeAlias = Callable[[Batch], Iterator[Pairs]]


@frozen(eq=False)
class Join(Operator):
    """It streams its left side, so the planner puts the larger one there."""

    left: Operator
    kind: JoinKind
    conditions: tuple[Expression, ...]
    left_types: tuple[SqlType, ...]
    right_types: tuple[SqlType, ...]

    @property
    def reuses_memory(self) -> bool:
        return self.left.reuses_memory

    def join(self, find_pairs: FindPairs, context: Context, right_matched: Array | None = None) -> Iterator[Batch]:
        for batch in self.left.batches(context):
            alone = np.ones(len(batch), bool)
            for left_rows, right, right_rows in find_pairs(batch):
                check_interrupts()
                passed, joined = passing(Beside(batch[left_rows], right[right_rows]), self.conditions, context)
                if self.kind.keeps_left:
                    alone[left_rows[passed]] = False
                if right_matched is not None:
                    right_matched[right_rows[passed]] = True
                if len(joined):
                    yield joined
            if self.kind.keeps_left and len(rows := alone.nonzero()[0]):
                yield Beside(batch[rows], _nulls(self.right_types, len(rows)))

    def join_with_all(
        self, right: Batch | None, prepare: Callable[[Batch], FindPairs], context: Context
    ) -> Iterator[Batch]:
        """For a join that holds its whole right side, and so can tell which of those rows were never matched."""
        if right is None:
            yield from self.join(lambda _: iter(()), context) if self.kind.keeps_left else ()
            return
        matched = np.zeros(len(right), bool) if self.kind.keeps_right else None
        yield from self.join(prepare(right), context, matched)
        if matched is not None:
            for alone in right[np.flatnonzero(~matched)].split():
                yield Beside(_nulls(self.left_types, len(alone)), alone)

    def explain_conditions(self) -> list[str]:
        return [f"Join Filter: {' AND '.join(map(str, self.conditions))}"] if self.conditions else []


def _nulls(types: Sequence[SqlType], count: int) -> Batch:
    return Columns([sql_type.column([None]).repeat(count) for sql_type in types], count)


@frozen(eq=False)
class NestedLoop(Join):
    right: Operator

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join_with_all(self.right.collect(context), lambda right: partial(_all_pairs, right), context)

    def explain(self) -> list[str]:
        return ["Nested Loop" + (self.kind.value and f" {self.kind.value}Join"), *self.explain_conditions()]


def _all_pairs(right: Batch, left: Batch) -> Iterator[Pairs]:
    """Number the pairs. Pair 7 of a right side with 3 rows is left row 2 with right row 1."""
    total = len(left) * len(right)
    for start in range(0, total, BATCH_ROWS):
        numbers = np.arange(start, min(start + BATCH_ROWS, total))
        left_rows = numbers // len(right)
        yield Pairs(left_rows, right, numbers - left_rows * len(right))


@frozen(eq=False)
class HashJoin(Join):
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
    table: Table
    title: str
    index: Index
    keys: tuple[Expression, ...]
    """What the index's first columns must equal."""
    row_mark: RowMark | None
    probes_at_once: int
    """Few enough that what they find fits in memory."""

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.join(partial(self._look_up, context=context), context)

    def _look_up(self, left: Batch, context: Context) -> Iterator[Pairs]:
        keys = [key.evaluate(left, context) for key in self.keys]
        for first in range(0, len(left), self.probes_at_once):
            probes, found = self.index.lookup([key[first : first + self.probes_at_once] for key in keys])
            for places, rows in fetched(self.table, found, self.row_mark, context):
                yield Pairs(first + probes[places], rows, np.arange(len(rows)))

    def explain(self) -> list[str]:
        columns = [self.table.columns[key.position].name for key in self.index.keys]
        return [
            "Index Nested Loop" + (self.kind.value and f" {self.kind.value}Join"),
            f"Index Scan using {self.index.name} on {self.title}",
            f"Index Cond: {' AND '.join(f'({name} = {key})' for name, key in zip(columns, self.keys, strict=False))}",
            *self.explain_conditions(),
        ]
