"""WITH and WITH RECURSIVE. Both put rows in a table parameter, which a `ParameterScan` further down reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np
from attrs import frozen

from minidb.features.common_tables.small_rounds import SmallRounds, row_plan
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.keys import ordered_bytes


class Replay:
    """Batches that are made once, when their first reader gets that far, and kept for all the others."""

    def __init__(self, source: Iterator[Batch]) -> None:
        self._source = source
        self._kept: list[Batch] = []

    def __iter__(self) -> Iterator[Batch]:
        for position in count():
            if position == len(self._kept):
                if (batch := next(self._source, None)) is None:
                    return
                self._kept.append(batch)
            yield self._kept[position]


@frozen(eq=False)
class With(Operator):
    definition: Operator
    child: Operator
    table_parameter: TableParameter

    def batches(self, context: Context) -> Iterator[Batch]:
        yield from self.child.batches(
            context.with_rows(self.table_parameter, Replay(self.definition.materialized_batches(context)))
        )

    def explain(self) -> list[str]:
        return [f"With: first plan feeds {self.table_parameter.title}"]


@frozen(eq=False)
class RecursiveUnion(Operator):
    """Run `start`, and then `step` again and again on the rows of the round before, until a round gives none."""

    start: Operator
    step: Operator
    table_parameter: TableParameter
    distinct_on: tuple[Expression, ...] | None
    """Every column as it is compared, or None for UNION ALL."""
    types: Sequence[SqlType]
    may_run_ahead: bool
    """Whether nobody could tell if the step ran for more rounds than are read, or on rows that UNION will remove."""

    keeps_input_rows = True

    @property
    def reuses_memory(self) -> bool:
        return False

    def batches(self, context: Context) -> Iterator[Batch]:
        if self not in context.cache:  # in a correlated subquery, the operator runs many times
            context.cache[self] = row_plan(self.step, self.table_parameter, self.types, context)
        plan = context.cache[self]
        small_rounds = SmallRounds(plan, self.table_parameter, self.may_run_ahead, context) if plan else None

        seen = Seen()
        this_round: Iterable[Batch] = self.start.batches(context)
        while True:
            found = []
            for batch in self._new_rows(this_round, seen, context):
                found.append(batch)
                yield batch
            if not found:
                return
            if small_rounds and (rounds := small_rounds.run(found)):
                context.observations.notes[self] = ["Small Rounds: row executor"]
                earlier, last = rounds
                yield from self._new_rows([earlier], seen, context)
                this_round = [last]
            else:
                this_round = self.step.batches(context.with_rows(self.table_parameter, found))

    def _new_rows(self, batches: Iterable[Batch], seen: "Seen", context: Context) -> Iterator[Batch]:
        for batch in filter(len, batches):
            if self.distinct_on is not None:
                batch = batch[seen.new_rows([key.evaluate(batch, context) for key in self.distinct_on])]
            if len(batch):
                yield batch.copy()  # a selection would keep every earlier round alive

    def explain(self) -> list[str]:
        return ["Recursive Union All" if self.distinct_on is None else "Recursive Union"]


class Seen:
    """The rows that a recursive UNION has given so far."""

    BYTES_FOR_EACH = 100

    def __init__(self) -> None:
        self._keys: dict[bytes, None] = {}  # millions of keys are freed far sooner from a dict than from a set
        self._reservation = Reservation()

    def new_rows(self, columns: list[Column]) -> Array:
        rows, size = [], 0
        for row, key in enumerate(ordered_bytes(columns).tolist() if columns else [b""]):
            if key not in self._keys:
                self._keys[key] = None
                rows.append(row)
                size += len(key) + self.BYTES_FOR_EACH
        self._reservation.add(size)
        return np.array(rows, np.intp)
