"""Subqueries as expressions: `(SELECT ...)`, `EXISTS (...)` and `x = ANY (...)`.

A correlated subquery is a function of some outer values. Each distinct set of those in a batch is a *case*, and the
subquery must give its rows for every case. It runs once for each of them. An uncorrelated subquery has one
case, whose answer is kept for the whole statement.

`x IN (query)` and `x < ANY (query)`: true if the test holds for some row, else NULL if it might have, else false.

That middle value is why `x NOT IN (query)` is never true once the query gives a NULL.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from minidb.kernel.catalog.index import has_null
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.hashing import HashTable, group_rows
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.expressions import context as expressions
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.btree import ranges
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Beside, Columns, stacked
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.column import Array, Column, concatenate
from minidb.kernel.types.integers import BIGINT

Piece: TypeAlias = tuple[Array, Batch]
"""Some rows of a subquery, after the number of the case that each belongs to."""
Answer: TypeAlias = Callable[[Array, Sequence[Column]], Column]
"""Gives the value for some outer rows, from their cases and their operands."""


@frozen(slots=False)
class OuterValue(Expression):
    """A value of the one case that the plan is running for."""

    table_parameter: TableParameter
    position: int
    name: str

    def evaluate(self, batch: Batch, context: expressions.Context) -> Column:
        assert isinstance(context, Context)
        (case,) = context.table_parameters[self.table_parameter]
        return case.column(self.position).repeat(len(batch))

    def __str__(self) -> str:
        return self.name


@frozen
class Runner:
    """A way to run a subquery for some cases. This one runs it for each in turn. Decorrelation has a faster one."""

    note = ""
    """What EXPLAIN adds to the subquery's title."""

    def run(self, subplan: "SubPlan", cases: Batch, context: Context) -> Iterator[Piece]:
        for case in range(len(cases)):
            for batch in subplan.plan.materialized_batches(
                context.with_rows(subplan.table_parameter, [cases[case : case + 1]])
            ):
                yield np.full(len(batch), case), batch


@frozen(slots=False)
class SubPlan(Expression):
    """Its arguments are `operands` values to compare, and then the outer values."""

    plan: Operator
    number: int
    table_parameter: TableParameter
    """Where the plan finds its cases."""
    operands: int
    is_volatile: bool
    reads: tuple[TableParameter, ...]
    """The table parameters that it scans. A kept answer is stale once one of those holds other rows."""
    runner: Runner = field(default=Runner(), kw_only=True)

    @abstractmethod
    def digest(self, pieces: Iterator[Piece], cases: int, context: Context) -> Answer: ...

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY

    @property
    def is_correlated(self) -> bool:
        return len(self.arguments) > self.operands

    @property
    def title(self) -> str:
        return f"{'SubPlan' if self.is_correlated else 'InitPlan'} {self.number}"

    def evaluate(self, batch: Batch, context: expressions.Context) -> Column:
        assert isinstance(context, Context)
        if not len(batch):
            return self.type.column([])
        columns = [argument.evaluate(batch, context) for argument in self.arguments]
        operands, outer = columns[: self.operands], columns[self.operands :]
        if not outer:
            return self._kept_answer(context)(np.zeros(len(batch), np.intp), operands)
        case_of_row, cases = np.arange(len(batch)), Columns(outer, len(batch))
        if not self.is_volatile and all(map(_equal_means_same, outer)):
            groups, firsts = group_rows(outer, len(batch))
            case_of_row, cases = groups.of_row, Columns([column[firsts] for column in outer], groups.count)
        pieces = self.runner.run(self, cases, context)
        return self.digest(pieces, len(cases), context)(case_of_row, operands)

    def _kept_answer(self, context: Context) -> Answer:
        sources = [context.table_parameters.get(table_parameter) for table_parameter in self.reads]
        kept: tuple[object, Answer] | None = context.cache.get(self.plan)
        if kept is None or kept[0] != sources:
            pieces = self.runner.run(self, Columns((), 1), context)
            kept = context.cache[self.plan] = sources, self.digest(pieces, 1, context)
        return kept[1]


@frozen(slots=False)
class ExistsPlan(SubPlan):
    def digest(self, pieces: Iterator[Piece], cases: int, context: Context) -> Answer:
        found = np.zeros(cases, bool)
        for numbers, _ in pieces:
            found[numbers] = True
            if found.all():
                break
        return lambda case_of_row, _: Column(BOOLEAN, found[case_of_row])

    def __str__(self) -> str:
        return f"EXISTS ({self.title})"


@frozen(slots=False)
class ScalarPlan(SubPlan):
    def digest(self, pieces: Iterator[Piece], cases: int, context: Context) -> Answer:
        parts: list[Batch] = [Columns([self.type.column([None])], 1)]
        count = 1
        places = np.zeros(cases, np.intp)  # a case without a row keeps pointing at the NULL
        for numbers, batch in pieces:
            had_one, own = places[numbers].any(), np.arange(count, count := count + len(batch))
            places[numbers] = own
            if had_one or (places[numbers] != own).any():
                message = "more than one row returned by a subquery used as an expression"
                raise SqlError(SqlState.CARDINALITY_VIOLATION, message, self.span)
            parts.append(batch)
        values = concatenate([part.column(0) for part in parts])[places]
        return lambda case_of_row, _: values.repeat(len(case_of_row)) if cases == 1 else values[case_of_row]

    def __str__(self) -> str:
        return f"({self.title})"


@frozen(slots=False)
class AnyPlan(SubPlan):
    test: Expression
    """It reads the operands and then a row of the subquery."""
    key_types: tuple[SqlType, ...]
    """If the test is for equality, the type as which it compares each operand."""

    def digest(self, pieces: Iterator[Piece], cases: int, context: Context) -> Answer:
        if not (found := list(pieces)):
            return lambda case_of_row, _: Column(BOOLEAN, np.zeros(len(case_of_row), bool))
        numbers, rows = np.concatenate([numbers for numbers, _ in found]), stacked([batch for _, batch in found])
        candidates = Candidates(rows, numbers, cases, self.test, self.key_types, context)
        return candidates.any_equal if self.key_types else candidates.any_passes

    def __str__(self) -> str:
        return f"({self.test} for ANY row of {self.title})"


def _equal_means_same(column: Column) -> bool:
    """1.0 equals 1.00 and 0 equals -0, but a subquery could tell them apart."""
    return column.values.dtype.kind in "bi" or (column.values.dtype.kind == "S" and column.type.equal_means_identical)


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
            check_interrupts()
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
