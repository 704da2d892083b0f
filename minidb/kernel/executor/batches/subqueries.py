"""Subqueries inside expressions: `(SELECT ...)`, `EXISTS (...)` and `x IN (...)`.

A *correlated* subquery uses values of the outer row, so it is a function of those values. The row-at-a-time way is to
run it again for every outer row. Here it runs once for each *case*: each distinct set of outer values in a batch.

    SELECT (SELECT max(mark) FROM exam WHERE exam.year = student.year) FROM student

    student.year    3    1    3    3
    case of row     0    1    0    0         two cases, so the subquery runs twice
    answer          90   75   90   90

An *uncorrelated* subquery has only one case, so it runs once and its answer is cached for the whole statement. As in
PostgreSQL, EXPLAIN calls the first kind a SubPlan and the second an InitPlan.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from minidb.kernel.catalog.index import has_null
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.hashing import HashTable, group_rows, in_rounds
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.expressions import context as expressions
from minidb.kernel.expressions.conditional import is_true
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.records import Record
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import ONE_ROW, Batch, Beside, Columns, stacked
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.column import Array, Column, concatenate
from minidb.kernel.types.integers import BIGINT

Piece: TypeAlias = tuple[Array, Batch]
"""A batch of a subquery's rows. The array says which case each row belongs to."""
Answer: TypeAlias = Callable[[Array, Sequence[Column]], Column]
"""Gives the expression's value for some outer rows. It takes each row's case, and the `x` of `x IN (...)`."""


@frozen
class Runner(Record):
    """A way to run a subquery for some cases. This one runs it for each in turn. Decorrelation has a faster one."""

    note = ""
    """What EXPLAIN adds to the subquery's title."""

    def run(self, subplan: "SubPlan", cases: Batch, context: Context) -> Iterator[Piece]:
        for case in range(len(cases)):
            inner_context = context.with_rows(subplan.table_parameter, [cases[case : case + 1]])
            for batch in subplan.plan.materialized_batches(inner_context):
                yield np.full(len(batch), case), batch


@frozen(slots=False)
class OuterValue(Expression):
    """Inside a subquery, a value of the outer row: `student.year` above. It is read from the current case."""

    table_parameter: TableParameter
    position: int
    name: str

    def evaluate(self, batch: Batch, context: expressions.Context) -> Column:
        assert isinstance(context, Context)
        (case,) = context.table_parameters[self.table_parameter]
        return case.column(self.position).repeat(len(batch))

    def __str__(self) -> str:
        return self.name


@frozen(slots=False)
class SubPlan(Expression):
    """An expression that runs a plan. Its arguments are the operands on the left of IN, and then the outer values."""

    plan: Operator
    number: int
    table_parameter: TableParameter
    """Where the plan finds its cases."""
    operand_count: int
    is_volatile: bool
    """Whether it calls a function such as random(). If so, two outer rows cannot share a case."""
    reads: tuple[TableParameter, ...]
    """The table parameters that the plan scans. A cached answer is stale once any of them has a new value."""
    runner: Runner = field(default=Runner(), kw_only=True)

    def answer(self, pieces: Iterator[Piece], case_count: int, context: Context) -> Answer:
        """Read as many of the subquery's rows as are needed to answer for every case."""
        raise NotImplementedError("the subquery of a lateral join has no value, so the join reads its rows itself")

    @property
    def volatility(self) -> Volatility:
        return Volatility.LEADER_ONLY

    @property
    def is_correlated(self) -> bool:
        return len(self.arguments) > self.operand_count

    @property
    def title(self) -> str:
        return f"{'SubPlan' if self.is_correlated else 'InitPlan'} {self.number}"

    def evaluate(self, batch: Batch, context: expressions.Context) -> Column:
        assert isinstance(context, Context)
        if not len(batch):
            return self.type.column([])
        columns = [argument.evaluate(batch, context) for argument in self.arguments]
        operands, outer_values = columns[: self.operand_count], columns[self.operand_count :]
        if not outer_values:
            return self._cached_answer(context)(np.zeros(len(batch), np.intp), operands)
        case_of_row, cases = self.cases(Columns(outer_values, len(batch)))
        answer = self.answer(self.runner.run(self, cases, context), len(cases), context)
        return answer(case_of_row, operands)

    def cases(self, outer_values: Batch) -> tuple[Array, Batch]:
        """Return the case of each outer row, and the values of each case."""
        if self.is_volatile or not all(map(_equal_means_identical, outer_values.columns)):
            return np.arange(len(outer_values)), outer_values
        groups, firsts = group_rows(outer_values.columns, len(outer_values))
        return groups.of_row, outer_values[firsts]

    def _cached_answer(self, context: Context) -> Answer:
        inputs = [context.table_parameters.get(parameter) for parameter in self.reads]
        cached: tuple[object, Answer] | None = context.cache.get(self.plan)
        if cached is None or cached[0] != inputs:
            cached = inputs, self.answer(self.runner.run(self, ONE_ROW, context), 1, context)
            context.cache[self.plan] = cached
        return cached[1]


def _equal_means_identical(column: Column) -> bool:
    """1.0 equals 1.00, and 0 equals -0. A subquery could tell them apart, so such values must not share a case."""
    return column.values.dtype.kind in "bi" or (column.values.dtype.kind == "S" and column.type.equal_means_identical)


@frozen(slots=False)
class ExistsPlan(SubPlan):
    """`EXISTS (query)`. It stops reading as soon as every case has a row."""

    def answer(self, pieces: Iterator[Piece], case_count: int, context: Context) -> Answer:
        has_row = np.zeros(case_count, bool)
        for cases, _ in pieces:
            has_row[cases] = True
            if has_row.all():
                break
        return lambda case_of_row, _: Column(BOOLEAN, has_row[case_of_row])

    def __str__(self) -> str:
        return f"EXISTS ({self.title})"


@frozen(slots=False)
class ScalarPlan(SubPlan):
    """`(query)` as a value. A case with no row gives NULL, and a case with two rows is an error."""

    def answer(self, pieces: Iterator[Piece], case_count: int, context: Context) -> Answer:
        # The rows are numbered as they come. Row 0 is a NULL, which each case points at until it gets a row of its own.
        parts: list[Batch] = [Columns([self.type.column([None])], 1)]
        row_count = 1
        row_of_case = np.zeros(case_count, np.intp)
        for cases, batch in pieces:
            rows = np.arange(row_count, row_count + len(batch))
            row_count += len(batch)
            had_a_row = row_of_case[cases].any()
            row_of_case[cases] = rows
            if had_a_row or (row_of_case[cases] != rows).any():  # a second row in this batch has overwritten the first
                message = "more than one row returned by a subquery used as an expression"
                raise SqlError(SqlState.CARDINALITY_VIOLATION, message, self.span)
            parts.append(batch)
        values = concatenate([part.column(0) for part in parts])[row_of_case]
        return lambda case_of_row, _: values.repeat(len(case_of_row)) if case_count == 1 else values[case_of_row]

    def __str__(self) -> str:
        return f"({self.title})"


@frozen(slots=False)
class AnyPlan(SubPlan):
    """`x < ANY (query)`, and `x IN (query)`, which means `x = ANY (query)`.

    The result is true if the test is true for some row. Otherwise it is NULL if the test is NULL for some row, and
    false if not. This is why `x NOT IN (query)` is never true once the query gives a NULL.
    """

    test: Expression
    """Its input is the operands, followed by a row of the subquery."""
    key_types: tuple[SqlType, ...]
    """If the test is for equality, the type as which each operand is compared. Otherwise it is empty."""

    def answer(self, pieces: Iterator[Piece], case_count: int, context: Context) -> Answer:
        all_pieces = list(pieces)
        if not all_pieces:
            return lambda case_of_row, _: Column(BOOLEAN, np.zeros(len(case_of_row), bool))
        cases = np.concatenate([cases for cases, _ in all_pieces])
        rows = stacked([batch for _, batch in all_pieces])
        candidates = Candidates(rows, cases, case_count, self.test, self.key_types, context)
        return candidates.any_equal if self.key_types else candidates.any_passes

    def __str__(self) -> str:
        return f"({self.test} for ANY row of {self.title})"


@frozen(slots=False, eq=False)
class Candidates(Record):
    """All the rows of an ANY subquery. An outer row is compared only with the candidates of its own case."""

    rows: Batch
    case_of_row: Array
    case_count: int
    test: Expression
    key_types: tuple[SqlType, ...]
    context: Context

    def any_passes(self, cases: Array, operands: Sequence[Column], stops_at_null: bool = False) -> Column:
        """A nested loop, in which an outer row stops trying its candidates once its result is settled."""
        found, unknown, settled = np.zeros((3, len(cases)), bool)
        order, starts, sizes = self._sorted_by_case
        for outer, entries in in_rounds(np.arange(len(cases)), starts[cases], sizes[cases], settled):
            pairs = Beside(Columns(operands, len(cases))[outer], self.rows[order[entries]])
            results = self.test.evaluate(pairs, self.context)
            found[outer[is_true(results)]] = True
            unknown[outer[results.null_mask()]] = True
            settled |= found | (unknown & stops_at_null)
        return Column(BOOLEAN, found, unknown & ~found)

    def any_equal(self, cases: Array, operands: Sequence[Column]) -> Column:
        """A hash table finds the outer rows that have an equal candidate. For the others, the result is false or NULL.

        It can be NULL only through a NULL on one side. So an outer row with a NULL tries all its candidates, and any
        other outer row tries only the candidates that have a NULL.
        """
        found, unknown = np.zeros(len(cases), bool), np.zeros(len(cases), bool)
        for rows, _ in self._hash_table.matches(self._keys(cases, operands)):
            found[rows] = True
        outer_has_null = has_null(operands)
        for candidates, must_try in (self, outer_has_null), (self._those_with_nulls, ~found & ~outer_has_null):
            if len(candidates.rows) and must_try.any():
                rows = np.flatnonzero(must_try)
                result = candidates.any_passes(cases[rows], [column[rows] for column in operands], stops_at_null=True)
                unknown[rows] = result.null_mask()
        return Column(BOOLEAN, found, unknown if unknown.any() else None)

    def _keys(self, cases: Array, columns: Sequence[Column]) -> list[Column]:
        """The case is a part of the key, so that one hash table serves all the cases."""
        keys = list(map(relabelled, columns, self.key_types))
        return [Column(BIGINT, cases.astype(np.int64)), *keys] if self.case_count > 1 else keys

    @cached_property
    def _hash_table(self) -> HashTable:
        keys = self._keys(self.case_of_row, self.rows.columns)
        _, distinct = group_rows(keys, len(self.rows))
        return HashTable([key[distinct] for key in keys])

    @cached_property
    def _those_with_nulls(self) -> "Candidates":
        rows = np.flatnonzero(has_null(self.rows.columns))
        return evolve(self, rows=self.rows[rows], case_of_row=self.case_of_row[rows])

    @cached_property
    def _sorted_by_case(self) -> tuple[Array, Array, Array]:
        return sort_by_case(self.case_of_row, self.case_count)


def sort_by_case(case_of_row: Array, case_count: int) -> tuple[Array, Array, Array]:
    """Return the rows in order of their cases, where each case starts in that order, and how many rows it has.

    >>> sort_by_case(np.array([2, 0, 2]), 3)
    (array([1, 0, 2]), array([0, 1, 1]), array([1, 0, 2]))
    """
    sizes = np.bincount(case_of_row, minlength=case_count)
    return case_of_row.argsort(kind="stable"), sizes.cumsum() - sizes, sizes
