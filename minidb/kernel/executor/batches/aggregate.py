"""HashAggregate: GROUP BY, aggregates without GROUP BY, and DISTINCT, which is GROUP BY without aggregates.

The operator does not keep its input. For each group it keeps a *state*: the group's keys, and a partial result for each
aggregate. The state of `avg`, for example, is a sum and a count. There are three steps:

    batches        start: reduce        merge: combine      finish: compute
    (key, x)       each batch           the states          the results

    a 1, a 3  ->   a: sum 4, count 2    a: sum 12, count 3  ->  a: avg 4
    a 8, b 5  ->   a: sum 8, count 1    b: sum 5, count 1   ->  b: avg 5
                   b: sum 5, count 1

A parallel plan cuts this in two. Each worker runs a *partial* aggregate, which stops before the last step and sends its
states. The leader *finalizes*: it merges the states of all the workers, and finishes them.
"""

from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Columns, combine
from minidb.kernel.types.collated import uncollated
from minidb.kernel.types.integers import BIGINT

MOST_UNMERGED = 64
"""How many small batches of states may wait before they are merged."""


class Stage(Enum):
    """Which of the steps an operator does. The value is the word that EXPLAIN shows."""

    WHOLE = ""
    PARTIAL = "Partial "
    FINALIZE = "Finalize "


@frozen(eq=False)
class HashAggregate(Operator):
    child: Operator
    keys: tuple[Expression, ...]
    calls: tuple[AggregateCall, ...]
    stage: Stage = Stage.WHOLE

    reuses_memory = False

    @property
    def can_merge(self) -> bool:
        return all(call.can_merge for call in self.calls)

    def batches(self, context: Context) -> Iterator[Batch]:
        saved: list[Batch] = []  # the states that have been merged so far, followed by the newer ones
        for states in self._input_states(context):
            saved.append(states.copy())
            if _is_worth_merging(saved):
                saved = [self._merge(combine(saved))]
        if not saved:
            if self.keys:
                return
            # Without GROUP BY there is always one group. Even no rows have a count.
            saved = [Columns([column for call in self.calls for column in call.empty_state], 1)]
        states = self._merge(combine(saved)) if len(saved) > 1 else saved[0]
        results = states if self.stage is Stage.PARTIAL else self._finish(states)
        yield from results.split()

    def _input_states(self, context: Context) -> Iterator[Batch]:
        if self.stage is Stage.FINALIZE:  # the workers send states, not rows
            yield from self.child.batches(context)
        elif self.can_merge:
            for batch in self.child.batches(context):
                yield self._start(batch, context)
        elif all_rows := self.child.collect(context):  # one large batch has no need of merging
            yield self._start(all_rows, context)

    def _start(self, batch: Batch, context: Context) -> Batch:
        keys = [key.evaluate(batch, context) for key in self.keys]
        groups, firsts = group_rows(keys, len(batch))
        states = [column for call in self.calls for column in _start_call(call, groups, batch, context)]
        return Columns([key[firsts] for key in keys] + states, groups.count)

    def _merge(self, states: Batch) -> Batch:
        keys, by_call = self._take_apart(states)
        groups, firsts = group_rows(keys, len(states))
        merged = [column for call, state in by_call for column in call.function.merge(groups, *state)]
        return Columns([key[firsts] for key in keys] + merged, groups.count)

    def _finish(self, states: Batch) -> Batch:
        keys, by_call = self._take_apart(states)
        results = [call.function.finish(*state) for call, state in by_call]
        return Columns(list(map(uncollated, keys + results)), len(states))

    def _take_apart(self, states: Batch) -> tuple[list[Column], list[tuple[AggregateCall, list[Column]]]]:
        """Return the key columns, and each call with the columns of its state."""
        columns = iter(states.columns)
        keys = list(islice(columns, len(self.keys)))
        return keys, [(call, list(islice(columns, len(call.empty_state)))) for call in self.calls]

    def explain(self) -> list[str]:
        lines = [self.stage.value + ("HashAggregate" if self.keys else "Aggregate")]
        for label, items in ("Group Key", self.keys), ("Aggregates", self.calls):
            if items:
                lines.append(f"{label}: {', '.join(map(str, items))}")
        return lines


def _is_worth_merging(saved: list[Batch]) -> bool:
    """Wait until the states have doubled. Merging after every batch would be quadratic if every row is a new group."""
    slack = BATCH_ROWS if len(saved) < MOST_UNMERGED else 0
    return sum(map(len, saved)) > 2 * len(saved[0]) + slack


def _start_call(call: AggregateCall, groups: Groups, batch: Batch, context: Context) -> Sequence[Column]:
    """Reduce a batch to the states of one call. Each `if` below first drops or reorders some of the rows."""
    group_of_row = groups.of_row
    rows = call.rows_used(batch, context)
    if rows is not None:
        batch, group_of_row = batch[rows], group_of_row[rows]

    inputs = [item.evaluate(batch, context) if len(batch) else item.type.column([]) for item in call.inputs]
    if call.function.strict and inputs and inputs[0].nulls is not None:  # most aggregates ignore NULLs
        rows = np.flatnonzero(~inputs[0].nulls)
        inputs[0] = Column(inputs[0].type, inputs[0].values, None, inputs[0].scale)
        inputs, group_of_row = [column[rows] for column in inputs], group_of_row[rows]

    if call.distinct and len(group_of_row):  # count(DISTINCT x) keeps the first row for each group and value
        _, rows = group_rows([Column(BIGINT, group_of_row.astype(np.int64)), *inputs], len(group_of_row))
        inputs, group_of_row = [column[rows] for column in inputs], group_of_row[rows]

    return call.function.start(Groups(group_of_row, groups.count), *inputs)
