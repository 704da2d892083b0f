"""LIMIT in a decorrelated subquery: keep the first few rows of each case.

The rows are sorted by case, and within a case by the keys of ORDER BY. A row's *rank* is then its distance from the
start of its case. This is LIMIT 2:

    case    0  0  0  1  3  3  3
    rank    0  1  2  0  0  1  2
    kept    *  *     *  *  *
"""

from collections.abc import Iterator, Set

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.executor.operator import Context, Estimate, Operator
from minidb.kernel.planner.costs import sort_cost
from minidb.kernel.planner.estimates import Estimator, estimate_rows, row_width
from minidb.kernel.planner.logical import Ordering, Plan, Unary, Variable, variables_in
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.planner.rules import prune, prune_to
from minidb.kernel.types.batch import BATCH_ROWS, Batch, combine


@frozen(eq=False)
class LimitByCase(Operator):
    child: Operator
    keys: tuple[SortKey, ...]
    description: tuple[str, ...]
    start: int
    stop: int

    reuses_memory = False

    def batches(self, context: Context) -> Iterator[Batch]:
        saved: list[Batch] = []
        count = 0
        for batch in self.child.materialized_batches(context):
            saved.append(batch)
            count += len(batch)
            if count > 4 * len(saved[0]) + 16 * BATCH_ROWS:  # drop the rows that have already lost, to save memory
                saved = [self._ranked_between(combine(saved), 0, self.stop).copy()]
                count = len(saved[0])
        if count:
            yield from self._ranked_between(combine(saved), self.start, self.stop).split()

    def _ranked_between(self, rows: Batch, start: int, stop: int) -> Batch:
        order = sort_order(rows, self.keys)
        cases = rows.column(self.keys[0].column).values[order]
        ranks = np.arange(len(rows)) - cases.searchsorted(cases)
        return rows[order[(start <= ranks) & (ranks < stop)]]

    def explain(self) -> list[str]:
        offset = f" offset {self.start}" if self.start else ""
        return [f"Limit By Case: {self.stop - self.start}{offset}", *self.description]


@frozen(eq=False, slots=False)
class FirstOfCase(Unary):
    """The logical node. Its keys are columns, and the first is the number of the case."""

    keys: tuple[Ordering, ...]
    start: int
    stop: int

    combines_rows = True


@make_operator.register
def _make_limit_by_case(plan: FirstOfCase, planner: Planner) -> Planned:
    child, columns = planner.choose(plan.child)
    keys = tuple(
        SortKey(columns.index(key), descending, nulls_first, planner.collator.order_type([key]))
        for key, descending, nulls_first in plan.keys
    )
    operator = LimitByCase(child, keys, planner.collator.describe_order(plan.keys), plan.start, plan.stop)
    if planner.shows_estimates:  # it costs as much as a sort
        rows = planner.estimator.rows
        operator = evolve(operator, estimate=Estimate(rows(plan), row_width(columns), sort_cost(rows(plan.child))))
    return Planned(operator, columns)


@estimate_rows.register
def _estimate_first_of_case(plan: FirstOfCase, estimator: Estimator) -> float:
    return min(estimator.rows(plan.child), estimator.distinct(plan.keys[0].expression) * (plan.stop - plan.start))


@prune.register
def _prune_first_of_case(plan: FirstOfCase, needed: Set[Variable]) -> Plan:
    needed = {*needed, *variables_in(plan.expressions)}
    return evolve(plan, child=prune_to(plan.child, [column for column in plan.child.outputs if column in needed]))
