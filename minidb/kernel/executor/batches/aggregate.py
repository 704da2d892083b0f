"""HashAggregate: GROUP BY, aggregates without it, and DISTINCT, which is GROUP BY without aggregates.

Each batch is reduced to *states*, one row for each of its groups: the keys, then a sum, a count and so on. States
are merged as they pile up, and finished at the end. A parallel plan cuts this in two: workers stop before
finishing, and the leader starts from their states.
"""

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns, combine
from minidb.kernel.types.collated import uncollated
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import BIGINT

MOST_UNMERGED = 64


class Stage(Enum):
    WHOLE = ""
    PARTIAL = "Partial "
    FINALIZE = "Finalize "


@frozen(eq=False)
class HashAggregate(Operator):
    child: Operator
    keys: tuple[Expression, ...]
    calls: tuple[AggregateCall, ...]
    stage: Stage = Stage.WHOLE

    @property
    def can_merge(self) -> bool:
        """Two counts of distinct values cannot be added up, and two sorted lists cannot be joined end to end."""
        return not any(call.distinct or call.directions for call in self.calls)

    @property
    def reuses_memory(self) -> bool:
        return False

    def batches(self, context: Context) -> Iterator[Batch]:
        pile: list[Batch] = []
        for states in self._states(context):
            pile.append(states.copy())
            # Waiting until the pile has doubled keeps the merging linear when nearly every row is a group.
            if sum(map(len, pile)) > 2 * len(pile[0]) + (BATCH_ROWS if len(pile) < MOST_UNMERGED else 0):
                pile = [self._merge(combine(pile))]
        if not pile and not self.keys:  # even no rows have a count
            pile = [Columns([column for call in self.calls for column in call.empty_state], 1)]
        if pile:
            states = self._merge(combine(pile)) if len(pile) > 1 else pile[0]
            yield from (states if self.stage is Stage.PARTIAL else self._finish(states)).split()

    def _states(self, context: Context) -> Iterator[Batch]:
        if self.stage is Stage.FINALIZE:
            yield from self.child.batches(context)
        elif self.can_merge:
            yield from (self._start(batch, context) for batch in self.child.batches(context))
        elif everything := self.child.collect(context):
            yield self._start(everything, context)

    def _start(self, batch: Batch, context: Context) -> Batch:
        keys = [key.evaluate(batch, context) for key in self.keys]
        groups, firsts = group_rows(keys, len(batch))
        states = [column for call in self.calls for column in _start_call(call, groups, batch, context)]
        return Columns([key[firsts] for key in keys] + states, groups.count)

    def _merge(self, states: Batch) -> Batch:
        keys, by_call = self._parts(states)
        groups, firsts = group_rows(keys, len(states))
        merged = [column for call, state in by_call for column in call.function.merge(groups, *state)]
        return Columns([key[firsts] for key in keys] + merged, groups.count)

    def _finish(self, states: Batch) -> Batch:
        keys, by_call = self._parts(states)
        results = [call.function.finish(*state) for call, state in by_call]
        return Columns(list(map(uncollated, keys + results)), len(states))

    def _parts(self, states: Batch) -> tuple[list[Column], list[tuple[AggregateCall, list[Column]]]]:
        """The keys, and each call with the columns of its state."""
        columns = iter(states.columns)
        keys = list(islice(columns, len(self.keys)))
        return keys, [(call, list(islice(columns, len(call.empty_state)))) for call in self.calls]

    def explain(self) -> list[str]:
        lines = [self.stage.value + ("HashAggregate" if self.keys else "Aggregate")]
        for label, items in ("Group Key", self.keys), ("Aggregates", self.calls):
            if items:
                lines.append(f"{label}: {', '.join(map(str, items))}")
        return lines


def _start_call(call: AggregateCall, groups: Groups, batch: Batch, context: Context) -> Sequence[Column]:
    """Narrow the batch to the rows that count for this call, and reduce them."""
    of_row = groups.of_row
    if call.condition:
        rows = np.flatnonzero(is_true(call.condition.evaluate(batch, context)))
        batch, of_row = batch[rows], of_row[rows]
    if call.directions and len(batch):
        keys = Columns([key.evaluate(batch, context) for key in call.order_by], len(batch))
        ways = [SortKey(position, *way) for position, way in enumerate(call.directions)]
        rows = sort_order(keys, ways)
        batch, of_row = batch[rows], of_row[rows]
    inputs = [item.evaluate(batch, context) if len(batch) else item.type.column([]) for item in call.inputs]
    if call.function.strict and inputs and inputs[0].nulls is not None:
        rows = np.flatnonzero(~inputs[0].nulls)
        inputs[0] = Column(inputs[0].type, inputs[0].values, None, inputs[0].scale)
        inputs, of_row = [column[rows] for column in inputs], of_row[rows]
    if call.distinct and len(of_row):
        _, rows = group_rows([Column(BIGINT, of_row), *inputs], len(of_row))
        inputs, of_row = [column[rows] for column in inputs], of_row[rows]
    return call.function.start(Groups(of_row, groups.count), *inputs)
