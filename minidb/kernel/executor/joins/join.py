"""What every join does once it has pairs of rows: test the other conditions, and pad the rows left without a partner.

A pair is two positions, and the joined batch is two selections side by side. No column is copied until it is read.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from minidb.kernel.executor.filter import passing
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import Batch, Beside, Columns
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
                context.check_interrupts()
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
