"""The simplest operators: Filter, Project, Limit and Values. Compare each with its twin in `../rows/operators.py`.

The loops are the same as there, but each turn handles a whole batch. This is what the first three do to one batch:

    input        Filter: a > 1      Project: a * 10      Limit: 1
    a = 1 2 3    rows 1 and 2       20 30                20
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from attrs import frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Rows
from minidb.kernel.types.batch import ONE_ROW, Batch, Columns, Picked, stacked


@frozen(eq=False)
class Filter(Operator):
    """Pass on the rows for which every condition is true.

    What it passes on is a *selection*: the positions of those rows. Nothing is copied until somebody reads a column.
    """

    child: Operator
    conditions: tuple[Expression, ...]

    @cached_property
    def _with_effects(self) -> tuple[Expression, ...]:
        return tuple(condition for condition in self.conditions if need_row_order([condition]))

    def batches(self, context: Context) -> Iterator[Batch]:
        batches, conditions = self.child.batches(context), self.conditions
        if self._with_effects:  # these come last, and are tested for one row at a time
            others = tuple(each for each in conditions if each not in self._with_effects)
            batches, conditions = _one_by_one(Filter(self.child, others).batches(context)), self._with_effects
        for batch in batches:
            _, passed = passing(batch, conditions, context)
            if len(passed):
                yield passed

    def explain(self) -> list[str]:
        return [f"Filter: {' AND '.join(map(str, self.conditions))}"]


def passing(batch: Batch, conditions: Sequence[Expression], context: Context) -> tuple[Rows, Batch]:
    """Return the positions of the rows that pass all the conditions, and a batch of those rows.

    A condition sees only the rows that passed the earlier ones. So `a <> 0 AND 1 / a > 2` never divides by zero.
    """
    positions: Rows = slice(None)  # this stands for all the rows
    for condition in conditions:
        if not len(batch):
            break
        (rows,) = is_true(condition.evaluate(batch, context)).nonzero()
        if len(rows) < len(batch):
            positions = rows if isinstance(positions, slice) else positions[rows]
            batch = batch[rows]
    return positions, batch


@frozen(eq=False)
class Project(Operator):
    """Compute the output columns. If it only picks some of its input's columns, it does not even read them."""

    child: Operator
    columns: tuple[Expression, ...]

    @cached_property
    def picks(self) -> list[int] | None:
        """The positions of the input columns that it passes on, or None if it computes anything."""
        positions = [column.index for column in self.columns if isinstance(column, InputColumn)]
        return positions if len(positions) == len(self.columns) else None

    @cached_property
    def _goes_row_by_row(self) -> bool:
        return self.picks is None and need_row_order(self.columns)

    def batches(self, context: Context) -> Iterator[Batch]:
        batches = self.child.batches(context)
        for batch in _one_by_one(batches) if self._goes_row_by_row else batches:
            if self.picks is None:
                yield Columns([column.evaluate(batch, context) for column in self.columns], len(batch))
            else:
                yield Picked(batch, self.picks)

    def explain(self) -> list[str]:
        return [f"Project: {', '.join(map(str, self.columns)) or 'no columns'}"]


ROW_ORDER_TESTS: list[Callable[[Sequence[Expression]], bool]] = []
"""Extension point: functions that say whether some expressions have effects on each other, through shared state."""


def need_row_order(expressions: Sequence[Expression]) -> bool:
    """Say whether all these expressions must be computed for one row before any is computed for the next.

    A batch is normally computed a column at a time. That would be wrong for `SELECT nextval('s'), currval('s')`.
    """
    return any(test(expressions) for test in ROW_ORDER_TESTS)


def _one_by_one(batches: Iterator[Batch]) -> Iterator[Batch]:
    return (row for batch in batches for row in batch.split(1))


@frozen(eq=False)
class Limit(Operator):
    """Skip `offset` rows, pass on `count`, then stop pulling.

    Stopping is what makes `LIMIT 10` cheap: an operator only works when its parent asks for a batch.
    """

    child: Operator
    offset: Expression | None
    count: Expression | None

    def batches(self, context: Context) -> Iterator[Batch]:
        offset = single_value(self.offset, context) if self.offset else None
        count = single_value(self.count, context) if self.count else None
        start, stop = checked_bounds(offset, count)  # both are counted from the start of the current batch
        if start == stop:
            return
        for batch in self.child.batches(context):
            if start < len(batch):
                yield batch[max(start, 0) : min(stop, len(batch))]
            start, stop = start - len(batch), stop - len(batch)
            if stop <= 0:
                return

    def explain(self) -> list[str]:
        return [f"Limit: {self.count or 'all'}" + (f" offset {self.offset}" if self.offset else "")]


def checked_bounds(offset: int | None, count: int | None) -> tuple[int, int]:
    """Return the positions at which the wanted rows start and stop. NULL means no offset, or no limit.

    >>> checked_bounds(20, 10)
    (20, 30)
    """
    if offset is not None and offset < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, "OFFSET must not be negative")
    if count is not None and count < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, "LIMIT must not be negative")
    start = offset or 0
    return start, sys.maxsize if count is None else start + count


@frozen(eq=False)
class Values(Operator):
    """Give the rows that are written out in the statement. A SELECT without FROM reads one row of no columns here."""

    rows: tuple[tuple[Expression, ...] | Batch, ...]
    """A tuple is one row. A batch is a run of literal rows, which the parser has already put into columns (idea 5)."""

    def batches(self, context: Context) -> Iterator[Batch]:
        parts: list[Any] = []
        for kind, alike in groupby(self.rows, type):
            run = list(alike)
            parts += [_evaluate_rows(run, context)] if kind is tuple else run
        yield from stacked(parts).split()

    def explain(self) -> list[str]:
        if in_columns := sum(len(part) for part in self.rows if isinstance(part, Batch)):
            return ["Values Scan", f"Rows Read As Columns: {in_columns}"]
        return ["Result" if len(self.rows) == 1 else "Values Scan"]


def _evaluate_rows(rows: Sequence[Any], context: Context) -> Batch:
    """Compute each cell of some rows of expressions, and turn the rows into columns."""
    by_row = [[single_value(cell, context) for cell in row] for row in interruptible(rows, 64)]
    by_column = zip(*by_row, strict=True)
    return Columns([cell.type.column(values) for cell, values in zip(rows[0], by_column, strict=True)], len(rows))


def single_value(expression: Expression, context: Context) -> Any:
    """Return the value of an expression that reads no columns."""
    return expression.value if isinstance(expression, Constant) else expression.evaluate(ONE_ROW, context).to_list()[0]
