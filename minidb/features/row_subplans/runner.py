"""Running a correlated subquery in the row executor, once for each case.

A whole statement goes to the row executor only if it is sure to be small. A subquery can simply be tried, because it
changes nothing and nobody has seen its rows yet. Each scan gets a budget of index entries. If a case overruns that, its
rows are thrown away, and the batch executor runs that case again.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.executor.batches.subqueries import OuterValue, Piece, Runner, SubPlan
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.expressions import RowFunction, compile_node
from minidb.kernel.executor.rows.operators import NestedLoop, RowOperator
from minidb.kernel.executor.rows.planning import NeedsBatchesError, row_plan
from minidb.kernel.executor.rows.scans import FEW_ROWS, IndexScan, Scan
from minidb.kernel.planner.logical import Plan, Subquery
from minidb.kernel.planner.physical import Planner, make_subplan
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Row, RowBatch

BUDGET = 2 * FEW_ROWS
PATIENCE = 8
"""Once this many more cases have overrun the budget than have kept to it, the others are not even tried."""

_kernel_subplan = make_subplan.dispatch(Subquery)


class _OverrunError(Exception):
    """A scan has more entries to read than its budget allows."""


@frozen(eq=False)
class Budgeted(RowOperator):
    scan: IndexScan

    def rows(self, context: Context) -> Iterator[Row]:
        return self.scan.fetch(self._search(context), context)

    def _search(self, context: Context) -> Iterator[int]:
        tuple_ids = self.scan.search(context)
        yield from islice(tuple_ids, BUDGET)
        if next(tuple_ids, None) is not None:
            raise _OverrunError


@frozen(eq=False)
class InRows(Runner):
    plan: Operator
    root: RowOperator
    """The row operators that were made from `plan`."""
    scans: list[Scan]
    types: list[SqlType]

    note = " (row executor)"

    def run(self, subplan: SubPlan, cases: Batch, context: Context) -> Iterator[Piece]:
        # EXPLAIN ANALYZE rebuilds the plan, to measure it.
        root = self.root if subplan.plan is self.plan else _in_rows(subplan.plan, self.types, context).root
        is_narrow = all(scan.weight() <= 2 for scan in self.scans)  # a row scan reads every column, however large
        credit = PATIENCE if is_narrow else 0
        current = RowBatch([], [column.type for column in cases.columns])
        inner_context = context.with_rows(subplan.table_parameter, [current])

        numbers: list[int] = []
        rows: list[Row] = []
        for number, values in enumerate(zip(*[column.to_list() for column in cases.columns], strict=True)):
            current.rows = [values]
            found = _attempt(root, inner_context) if credit > 0 else None
            if found is not None:
                numbers += [number] * len(found)
                rows += found
            if rows and (found is None or len(rows) >= BATCH_ROWS or number == len(cases) - 1):
                yield np.array(numbers), RowBatch(rows, self.types).materialize()
                numbers, rows = [], []
            if found is None:
                for _, batch in super().run(subplan, cases[number : number + 1], context):
                    yield np.full(len(batch), number), batch
            credit += -1 if found is None else 1


def _attempt(root: RowOperator, context: Context) -> list[Row] | None:
    """Return the rows of one case, or None if they are too much work for the row executor."""
    try:
        return list(root.rows(context))
    except _OverrunError:
        return None


def _in_rows(plan: Operator, types: list[SqlType], context: Context) -> InRows:
    def with_budget(operator: RowOperator) -> RowOperator:
        if isinstance(operator, NestedLoop):  # it would multiply the rows of its two sides
            raise NeedsBatchesError
        return Budgeted(operator) if isinstance(operator, IndexScan) else operator.map_children(with_budget)

    compiled = row_plan(plan, types, context)
    scans = [source for source in compiled.sources if isinstance(source, Scan)]
    return InRows(plan, with_budget(compiled.root), scans, types)


@make_subplan.register
def _make_subplan(subquery: Subquery, below: Plan, planner: Planner) -> SubPlan:
    subplan = _kernel_subplan(subquery, below, planner)
    settings = planner.estimator.settings
    if not (settings.enable_row_executor and settings["enable_row_subplans"]):
        return subplan
    if subplan.is_volatile or not subplan.is_correlated:
        return subplan
    types = [variable.type for variable in subquery.plan.outputs]
    try:
        return evolve(subplan, runner=_in_rows(subplan.plan, types, planner.estimator.context))
    except NeedsBatchesError:
        return subplan


@compile_node.register
def _outer_value(node: OuterValue) -> RowFunction:
    def read(row: Row, context: Any) -> object:
        (case,) = context.table_parameters[node.table_parameter]
        if isinstance(case, RowBatch):
            return case.rows[0][node.position]
        return case.column(node.position).to_list()[0]  # a recursive query in the subquery may run in rows too

    return read


add_setting("enable_row_subplans", True, SWITCH, "A correlated subquery that reads few rows runs one row at a time.")
