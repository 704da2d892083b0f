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
from typing import TypeAlias

import numpy as np
from attrs import field, frozen

from minidb.kernel.catalog.index import has_null
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.hashing import HashTable, group_rows
from minidb.kernel.executor.operator import Context, Operator, TableParameter
from minidb.kernel.expressions import registry
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.records import Record
from minidb.kernel.types.base import Array, Column, concatenate
from minidb.kernel.types.batch import ONE_ROW, Batch, Columns, stacked
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import relabelled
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

    def evaluate(self, batch: Batch, context: registry.Context) -> Column:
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
    test: Expression | None
    """For IN, the test of equality. Its input is the operands, followed by a row of the subquery."""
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

    def evaluate(self, batch: Batch, context: registry.Context) -> Column:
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
class InPlan(SubPlan):
    """`x IN (query)`. The query's rows go into a hash table, in which each `x` is looked up.

    If x is not found, the result is false. But a NULL on either side might stand for an equal value, and the result is
    then NULL. This is why `x NOT IN (query)` is never true once the query gives a NULL.
    """

    def answer(self, pieces: Iterator[Piece], case_count: int, context: Context) -> Answer:
        all_pieces = list(pieces)
        if not all_pieces:
            return lambda case_of_row, _: Column(BOOLEAN, np.zeros(len(case_of_row), bool))
        cases = np.concatenate([cases for cases, _ in all_pieces])
        return self.search_among(stacked([batch for _, batch in all_pieces]), cases, case_count, context)

    def search_among(self, rows: Batch, cases: Array, case_count: int, context: Context) -> Answer:
        """The case is a part of the key, so that one hash table serves all the cases."""
        keys = self._keys(cases, rows.columns, case_count)
        _, distinct = group_rows(keys, len(rows))
        table = HashTable([key[distinct] for key in keys])
        case_has_rows = np.bincount(cases, minlength=case_count) > 0
        case_has_null = np.bincount(cases[has_null(rows.columns)], minlength=case_count) > 0

        def search(case_of_row: Array, operands: Sequence[Column]) -> Column:
            found = np.zeros(len(case_of_row), bool)
            for matched, _ in table.matches(self._keys(case_of_row, operands, case_count)):
                found[matched] = True
            is_null = has_null(operands)
            if not (is_null.any() or case_has_null.any()):
                return Column(BOOLEAN, found)
            meets_null = np.where(is_null, case_has_rows[case_of_row], case_has_null[case_of_row])
            return Column(BOOLEAN, found, meets_null & ~found)

        return search

    def _keys(self, cases: Array, columns: Sequence[Column], case_count: int) -> list[Column]:
        """Give each column the type as which the test compares it. For text, that type has the collation."""
        assert self.test is not None
        equalities = self.test.arguments if self.operand_count > 1 else [self.test]
        keys = [relabelled(column, each.arguments[0].type) for column, each in zip(columns, equalities, strict=True)]
        return [Column(BIGINT, cases.astype(np.int64)), *keys] if case_count > 1 else keys

    def __str__(self) -> str:
        return f"({self.test} for ANY row of {self.title})"
