"""Values: rows written out in the statement. A SELECT without FROM reads one row of no columns from here.

Filter: pass on the rows for which every condition is true.

What it passes on is a selection, the positions of those rows. Nothing is copied until somebody reads a column.

Project: compute the output columns. If it only picks among its input's, it does not even read them.

Limit: skip `offset` rows, pass on `count`, then stop pulling.

Stopping is what makes `LIMIT 10` cheap: an operator only works when its parent asks for a batch.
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
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.types.batch import ONE_ROW, Batch, Columns, Picked, stacked
from minidb.kernel.types.column import Rows


@frozen(eq=False)
class Values(Operator):
    rows: tuple[tuple[Expression, ...] | Batch, ...]
    """A batch is a run of literals that are in columns already."""

    def batches(self, context: Context) -> Iterator[Batch]:
        parts: list[Batch] = []
        for _, alike in groupby(self.rows, type):
            run = list(alike)
            parts += [part for part in run if isinstance(part, Batch)]
            if rows := [row for row in run if isinstance(row, tuple)]:
                values = [[single_value(cell, context) for cell in row] for row in interruptible(rows, 64)]
                columns = zip(rows[0], zip(*values, strict=True), strict=True)
                parts.append(Columns([first_cell.type.column(column) for first_cell, column in columns], len(rows)))
        for batch in stacked(parts).split():
            check_interrupts()
            yield batch

    def explain(self) -> list[str]:
        if ready := sum(len(part) for part in self.rows if isinstance(part, Batch)):
            return ["Values Scan", f"Rows Read As Columns: {ready}"]
        return ["Result" if len(self.rows) == 1 else "Values Scan"]


def single_value(expression: Expression, context: Context) -> Any:
    """The value of an expression that reads no columns."""
    return expression.value if isinstance(expression, Constant) else expression.evaluate(ONE_ROW, context).to_list()[0]


@frozen(eq=False)
class Filter(Operator):
    child: Operator
    conditions: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        for batch in self.child.batches(context):
            _, passed = passing(batch, self.conditions, context)
            if len(passed):
                yield passed

    def explain(self) -> list[str]:
        return [f"Filter: {' AND '.join(map(str, self.conditions))}"]


def passing(batch: Batch, conditions: Sequence[Expression], context: Context) -> tuple[Rows, Batch]:
    """Where the rows that pass are, and those rows. A condition sees only the rows that passed those before it."""
    positions: Rows = slice(None)
    for condition in conditions:
        if len(batch) and len(rows := is_true(condition.evaluate(batch, context)).nonzero()[0]) < len(batch):
            positions, batch = rows if isinstance(positions, slice) else positions[rows], batch[rows]
    return positions, batch


ROW_ORDER_TESTS: list[Callable[[Sequence[Expression]], bool]] = []
"""Extension point: functions that say whether some expressions have effects on each other, through shared state."""


def need_row_order(expressions: Sequence[Expression]) -> bool:
    """Say whether all these expressions must be computed for one row before any is computed for the next."""
    return any(test(expressions) for test in ROW_ORDER_TESTS)


@frozen(eq=False)
class Project(Operator):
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
        picks, batches = self.picks, self.child.batches(context)
        if self._goes_row_by_row:
            batches = (row for batch in batches for row in batch.split(1))
        for batch in batches:
            if picks is None:
                yield Columns([column.evaluate(batch, context) for column in self.columns], len(batch))
            else:
                yield Picked(batch, picks)

    def explain(self) -> list[str]:
        return [f"Project: {', '.join(map(str, self.columns)) or 'no columns'}"]


@frozen(eq=False)
class Limit(Operator):
    child: Operator
    offset: Expression | None
    count: Expression | None

    def batches(self, context: Context) -> Iterator[Batch]:
        start, stop = checked_bounds(_amount(self.offset, context), _amount(self.count, context))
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


def _amount(expression: Expression | None, context: Context) -> int | None:
    return single_value(expression, context) if expression else None


def checked_bounds(offset: int | None, count: int | None) -> tuple[int, int]:
    """Return the positions at which the wanted rows start and stop. NULL means no offset, or no limit."""
    if offset is not None and offset < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE, "OFFSET must not be negative")
    if count is not None and count < 0:
        raise SqlError(SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, "LIMIT must not be negative")
    start = offset or 0
    return start, sys.maxsize if count is None else start + count
