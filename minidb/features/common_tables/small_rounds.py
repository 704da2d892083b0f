"""The rounds of a recursive query that have only a few rows, which run in the row executor.

Counting to 100,000 takes 100,000 rounds of one row, and a batch costs about as much for one row as for a thousand. So
such rounds run on Python values, and the rows of many rounds are passed on as one batch:

    rounds     (1) (2) (3) (4) (5) (6) (7)
    batches    [1] [2   3] [4   5   6   7]

This runs ahead of the reader, who may want only ten rows of an endless query. The reader must not be able to tell. So
the batches start small and double, and an error is kept back until its round is really needed.
"""

from collections.abc import Iterator, Sequence
from sys import getsizeof
from typing import cast

from attrs import frozen

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.scans import ParameterScan
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.executor.rows.operators import RowOperator, Source
from minidb.kernel.executor.rows.planning import RowPlan, row_operator, with_row_executor
from minidb.kernel.executor.rows.scans import FEW_ROWS
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.batch import Batch, Row, RowBatch

FIRST_BATCH_BYTES = 2**9
LARGEST_BATCH_BYTES = 2**17


class SmallRounds:
    """The row executor's part in one run of a recursive query."""

    def __init__(self, plan: RowPlan, work_table: TableParameter, may_run_ahead: bool, context: Context) -> None:
        self._plan = plan
        self._last_round = RowBatch([], plan.types)
        self._context = context.with_rows(work_table, [self._last_round])
        self._may_run_ahead = may_run_ahead
        self._batch_bytes = FIRST_BATCH_BYTES

    def run(self, found: list[Batch]) -> tuple[Batch, Batch] | None:
        """Run one or more rounds, starting from the rows that the last one has `found`.

        Return the rows of all these rounds but the last, and then those of the last. Return None if the next round is
        too large for the row executor.
        """
        plan, context, last_round = self._plan, self._context, self._last_round
        if sum(map(len, found)) > FEW_ROWS:
            return None
        last_round.rows = [row for batch in found for row in _as_rows(batch)]
        if not plan.is_small(context):
            return None

        last_round.rows = list(plan.root.rows(context))
        earlier: list[Row] = []
        size = 0
        while self._may_run_ahead and last_round.rows and plan.is_small(context):
            for row in last_round.rows:
                size += sum(map(getsizeof, row), getsizeof(row))
            if size > self._batch_bytes:
                break
            check_interrupts()
            try:
                rows = list(plan.root.rows(context))
            except SqlError:
                break  # if the reader wants more rows, this round runs again, and then the error is raised
            earlier += last_round.rows
            last_round.rows = rows
        self._batch_bytes = min(2 * self._batch_bytes, LARGEST_BATCH_BYTES)
        return RowBatch(earlier, plan.types).materialize(), last_round.materialize()


def _as_rows(batch: Batch) -> list[Row]:
    return list(zip(*(column.to_list() for column in batch.columns), strict=True)) or [()] * len(batch)


def row_plan(step: Operator, work_table: TableParameter, types: Sequence[SqlType], context: Context) -> RowPlan | None:
    """Return the step as the row executor runs it, or None if it cannot."""

    def with_work_table(operator: Operator) -> Operator:
        if isinstance(operator, ParameterScan) and operator.table_parameter is work_table:
            return WorkTableScan(work_table)
        return operator.map_children(with_work_table)

    plan = with_row_executor(with_work_table(step), [Field("", sql_type) for sql_type in types], context)
    return plan if isinstance(plan, RowPlan) else None


class WorkTableScan(ParameterScan):
    """The scan of the last round's rows. Unlike other table parameters, those are kept as Python values."""


@frozen(eq=False)
class WorkTableRows(Source):
    work_table: TableParameter

    def rows(self, context: Context) -> Iterator[Row]:
        return iter(self._last_round(context))

    def most_rows(self, context: Context) -> int:
        return len(self._last_round(context))

    def _last_round(self, context: Context) -> list[Row]:
        (batch,) = context.table_parameters[self.work_table]
        return cast("RowBatch", batch).rows


@row_operator.register
def _work_table_scan(plan: WorkTableScan) -> RowOperator:
    return WorkTableRows(plan.table_parameter)
