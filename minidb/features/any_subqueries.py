"""Subqueries whose rows must be tried one by one: `x < ANY (query)`, and `(x, y) IN (query)` where there are NULLs.

The result of ANY is true if the test is true for some row. Otherwise it is NULL if the test is NULL for some row, and
false if not. The kernel's hash table cannot tell that, so these subqueries use a nested loop.

The features `comparisons` and `row_values` have the syntax. This one uses `SUBPLANS`.
"""

from collections.abc import Sequence

import numpy as np

from minidb.kernel.catalog.index import has_null
from minidb.kernel.executor.batches.hashing import in_rounds
from minidb.kernel.executor.batches.subqueries import Answer, InPlan
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.planner.logical import SubqueryKind
from minidb.kernel.planner.physical import SUBPLANS
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch, Beside, Columns
from minidb.kernel.types.boolean import BOOLEAN


class AnyPlan(InPlan):
    """`x < ANY (query)`."""

    def search_among(self, rows: Batch, cases: Array, case_count: int, context: Context) -> Answer:
        return _nested_loop(self, rows, cases, case_count, context, stops_at_null=False)


class RowInPlan(InPlan):
    """`(x, y) IN (query)`. A NULL need not make the result NULL, because (1, NULL) is sure to differ from (2, 3).

    So the rows for which the kernel's search gives NULL are tested again. An outer row with a NULL tries all the rows
    of its case, and any other outer row tries only those that have a NULL.
    """

    def search_among(self, rows: Batch, cases: Array, case_count: int, context: Context) -> Answer:
        by_hash = super().search_among(rows, cases, case_count, context)
        if self.operand_count == 1:
            return by_hash
        with_nulls = np.flatnonzero(has_null(rows.columns))
        try_all = _nested_loop(self, rows, cases, case_count, context, stops_at_null=True)
        try_nulls = _nested_loop(self, rows[with_nulls], cases[with_nulls], case_count, context, stops_at_null=True)

        def search(case_of_row: Array, operands: Sequence[Column]) -> Column:
            result = by_hash(case_of_row, operands)
            if result.nulls is None:
                return result
            unknown, is_null = result.nulls.copy(), has_null(operands)
            for loop, is_wanted in (try_all, is_null), (try_nulls, ~is_null):
                outer = np.flatnonzero(result.nulls & is_wanted)
                unknown[outer] = loop(case_of_row[outer], [column[outer] for column in operands]).null_mask()
            return Column(BOOLEAN, result.values, unknown)

        return search


def _nested_loop(plan: InPlan, rows: Batch, cases: Array, count: int, context: Context, stops_at_null: bool) -> Answer:
    """Each outer row tries the rows of its own case, and stops once its result is settled."""
    order, starts, sizes = sort_by_case(cases, count)

    def search(case_of_row: Array, operands: Sequence[Column]) -> Column:
        assert plan.test is not None
        outer_rows = Columns(operands, len(case_of_row))
        found, unknown, settled = np.zeros((3, len(outer_rows)), bool)
        for outer, entries in in_rounds(np.arange(len(outer_rows)), starts[case_of_row], sizes[case_of_row], settled):
            results = plan.test.evaluate(Beside(outer_rows[outer], rows[order[entries]]), context)
            found[outer[is_true(results)]] = True
            unknown[outer[results.null_mask()]] = True
            settled |= found | (unknown & stops_at_null)
        return Column(BOOLEAN, found, unknown & ~found)

    return search


def sort_by_case(case_of_row: Array, case_count: int) -> tuple[Array, Array, Array]:
    """Return the rows in order of their cases, where each case starts in that order, and how many rows it has.

    >>> sort_by_case(np.array([2, 0, 2]), 3)
    (array([1, 0, 2]), array([0, 1, 1]), array([1, 0, 2]))
    """
    sizes = np.bincount(case_of_row, minlength=case_count)
    return case_of_row.argsort(kind="stable"), sizes.cumsum() - sizes, sizes


SUBPLANS[SubqueryKind.ANY] = AnyPlan
SUBPLANS[SubqueryKind.IN] = RowInPlan
