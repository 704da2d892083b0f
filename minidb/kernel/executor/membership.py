"""`x IN (query)` and `x < ANY (query)`: true if the test holds for some row, else NULL if it might have, else false.

That middle value is why `x NOT IN (query)` is never true once the query gives a NULL.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.catalog.index import has_null
from minidb.kernel.executor.grouping import group_rows
from minidb.kernel.executor.joins.hash_table import HashTable
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.storage.btree import ranges
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.integers import BIGINT


@frozen(slots=False, eq=False)
class Candidates:
    """The rows of a subquery. An outer row is compared with those of its own case."""

    rows: Batch
    case_of_row: Array
    cases: int
    test: Expression
    key_types: tuple[SqlType, ...]
    context: Context

    def any_passes(self, cases: Array, operands: Sequence[Column], stops_at_null: bool = False) -> Column:
        """Try the candidates a few at a time, on the rows that are still undecided."""
        found, unknown = np.zeros(len(cases), bool), np.zeros(len(cases), bool)
        order, starts = self._by_case
        next_untried, end = starts[cases], starts[cases + 1]
        undecided = np.flatnonzero(next_untried < end)
        while len(undecided):
            self.context.check_interrupts()
            counts = np.minimum((end - next_untried)[undecided], BATCH_ROWS // len(undecided) + 1)
            outer, inner = undecided.repeat(counts), order[ranges(next_untried[undecided], counts)]
            results = self.test.evaluate(Beside(Columns(operands, len(cases))[outer], self.rows[inner]), self.context)
            found[outer[is_true(results)]] = True
            unknown[outer[results.null_mask()]] = True
            next_untried[undecided] += counts
            undecided = undecided[~(found | (unknown & stops_at_null) | (next_untried == end))[undecided]]
        return Column(BOOLEAN, found, unknown & ~found)

    def any_equal(self, cases: Array, operands: Sequence[Column]) -> Column:
        """A hash table finds the equal rows. Only pairs with a NULL on some side are left to try."""
        found, unknown = np.zeros(len(cases), bool), np.zeros(len(cases), bool)
        for rows, _ in self._table.matches(self._keys(cases, operands)):
            found[rows] = True
        is_partial = has_null(operands)
        for candidates, chosen in (self, is_partial), (self._with_nulls, ~found & ~is_partial):
            if len(candidates.rows) and len(rows := chosen.nonzero()[0]):
                result = candidates.any_passes(cases[rows], [column[rows] for column in operands], stops_at_null=True)
                unknown[rows] = result.null_mask()
        return Column(BOOLEAN, found, unknown if unknown.any() else None)

    def _keys(self, cases: Array, columns: Sequence[Column]) -> list[Column]:
        keys = list(map(relabelled, columns, self.key_types))
        return [Column(BIGINT, cases), *keys] if self.cases > 1 else keys

    @cached_property
    def _table(self) -> HashTable:
        keys = self._keys(self.case_of_row, self.rows.columns)
        _, distinct = group_rows(keys, len(self.rows))
        return HashTable([key[distinct] for key in keys])

    @cached_property
    def _with_nulls(self) -> "Candidates":
        rows = has_null(self.rows.columns).nonzero()[0]
        return evolve(self, rows=self.rows[rows], case_of_row=self.case_of_row[rows])

    @cached_property
    def _by_case(self) -> tuple[Array, Array]:
        """The rows in order of case, and where each case starts among them."""
        order = self.case_of_row.argsort(kind="stable")
        return order, self.case_of_row[order].searchsorted(np.arange(self.cases + 1))
