"""Row subplans: a correlated subquery that reads a few rows for each outer row runs in the row executor.

    SELECT (SELECT v FROM t AS b WHERE b.id > a.id ORDER BY id LIMIT 1) FROM t AS a

For each row of `a`, the subquery needs one entry of an index. The batch executor would pay its fixed costs 10,000 times
for 10,000 rows.

A whole statement goes to the row executor only if it is sure to be small. A subquery can simply be tried, because it
changes nothing and nobody has seen its rows yet. Each scan gets a budget of index entries. If a case overruns that, its
rows are thrown away, and the batch executor runs that case again.

Decorrelation would be worse still, because a join on `b.id > a.id` makes half of all pairs of rows. It reads every row
that matches a case, although EXISTS, min, max and LIMIT need only the first. So a rule keeps a subquery from being
decorrelated if an index finds that first row at once, and each case has hundreds of others.

The feature uses `make_subplan`, `compile_node`, `add_rule` and `add_setting`.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from attrs import evolve, fields, frozen

from minidb.features.decorrelation.rule import decorrelate_subqueries
from minidb.features.index_order.extremes import as_searches
from minidb.features.index_order.planning import ReadByPath, without_sort
from minidb.kernel.executor.batches.subqueries import OuterValue, Piece, Runner, SubPlan
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.expressions import RowFunction, compile_node
from minidb.kernel.executor.rows.operators import NestedLoop, RowOperator
from minidb.kernel.executor.rows.planning import NeedsBatchesError, row_plan
from minidb.kernel.executor.rows.scans import FEW_ROWS, IndexScan, Scan
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, variables_in
from minidb.kernel.planner.physical import Planner, make_subplan
from minidb.kernel.planner.rules import Rule, add_rule
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Row, RowBatch
from minidb.kernel.types.integers import BIGINT

NEEDS = ("decorrelation", "index_order")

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


# The rule that keeps a subquery from being decorrelated

MANY_ROWS = 400
"""A join of this many rows takes the batch executor about as long as one case takes the row executor."""


@frozen(slots=False)
class EarlyStopSubquery(Subquery):
    """It is planned as the kernel plans any subquery. Its class only tells decorrelation to leave it alone."""


def keep_early_stops(plan: Plan, context: Context) -> Plan:
    def mark(subquery: Subquery) -> Expression:
        if type(subquery) is Subquery and subquery.parameters and _stops_early(subquery, Estimator(plan, context)):
            return EarlyStopSubquery(**{field.name: getattr(subquery, field.name) for field in fields(Subquery)})
        return subquery

    return logical.map_subqueries(plan, mark) if context.settings.enable_row_executor else plan


def _stops_early(subquery: Subquery, estimator: Estimator) -> bool:
    plan = subquery.plan
    if subquery.kind is SubqueryKind.EXISTS:
        plan = logical.Limit(plan, Constant(BIGINT, 1))
    while isinstance(plan, logical.Project):
        plan = plan.child

    searches: list[Plan] = []
    if isinstance(plan, logical.Aggregate):
        searches = as_searches(plan, estimator)
    elif isinstance(plan, logical.Limit) and (search := without_sort(plan, estimator)):
        searches = [search]
    reads = [node for search in searches for node in search.walk() if isinstance(node, ReadByPath)]
    return bool(reads) and all(_is_quick(read, estimator) for read in reads)


def _is_quick(read: ReadByPath, estimator: Estimator) -> bool:
    """The outer values must lead to the place in the index. If they only filter, a case may find no row for long."""
    return bool(variables_in(read.path.ranges)) and read.entries <= BUDGET / 2 and estimator.rows(read) >= MANY_ROWS


add_rule(Rule(keep_early_stops, "enable_row_subplans", when=Subquery), before=decorrelate_subqueries)
