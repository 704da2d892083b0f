"""Estimates: how many rows a plan will give.

ANALYZE draws a random sample of each table's rows. The *selectivity* of a condition is the fraction of rows that pass
it. To find it, the planner simply runs the condition on the sample. If 41 of 4,096 rows pass, it expects 1% of the
table to pass. This needs no histograms, works for any condition, and sees how columns depend on each other.

A condition that cannot be tried, such as one that reads two tables, gets the textbook's rules of thumb:

    a = b        1 / the larger of the numbers of distinct values in a and in b
    p AND q      the product of the two selectivities, as if they were independent
    x BETWEEN    1 / 200, as in PostgreSQL, because a range that has both its ends is usually narrow
    NOT p        1 - the selectivity of p
    the rest     1 / 3
"""

import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, singledispatch
from math import prod
from operator import attrgetter
from typing import TypeVar

import numpy as np
from attrs import Factory, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.operator import Context, TableParameter
from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import bare, equated, may_repeat, split
from minidb.kernel.planner.logical import Plan, Scan, Subquery, SubqueryKind, Variable, by_position, variables_in
from minidb.kernel.records import Record
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch

Candidate = TypeVar("Candidate")

SAMPLE_ROWS = 4096
STALE_FRACTION = 0.1

GUESSED_SELECTIVITY = 1 / 3
GUESSED_RANGE_SELECTIVITY = 1 / 200
GUESSED_DISTINCT = 200
GUESSED_ROWS = 100
GUESSED_WIDTH = 32
LEAST_UNMATCHED = 0.1
"""An anti join is expected to keep at least this fraction of its rows. Otherwise nobody would have asked."""


@frozen
class Statistics(Record):
    """What ANALYZE has learned about a table."""

    sample: Array
    """Tuple ids. Each statement fetches the rows with its own snapshot, so it learns nothing that it may not see."""
    change_count: int
    """How many changes the table had had when the sample was drawn."""
    distinct: dict[int, float] = Factory(dict)
    """The number of distinct values in each column, by position. An entry is added when it is first needed."""


def analyze(heap: Heap) -> Statistics:
    """Draw a new sample. The versions of all pages are numbered in one sequence, and some numbers are chosen."""
    page_table = heap.page_table
    page_starts = np.cumsum([0, *(page.used for page in page_table.pages)])
    total = int(page_starts[-1])
    chosen = np.arange(total) if total <= SAMPLE_ROWS else np.sort(random.Random(0).sample(range(total), SAMPLE_ROWS))
    pages = page_starts.searchsorted(chosen, "right") - 1
    statistics = Statistics(page_table.ids_at(pages, chosen - page_starts[pages]), heap.change_count)
    heap.statistics = statistics
    return statistics


def statistics_of(heap: Heap) -> Statistics:
    """Like PostgreSQL's autovacuum, this runs ANALYZE when a tenth of the table has changed."""
    known = heap.statistics
    if isinstance(known, Statistics) and heap.change_count - known.change_count <= STALE_FRACTION * heap.version_count:
        return known
    return analyze(heap)


def distinct_values(sample: Column, rows: float) -> float:
    """Haas and Stokes's estimate: the more values the sample has just once, the more values it must have missed.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> distinct_values(INTEGER.column([1, 1, 2, 2]), rows=1000), distinct_values(INTEGER.column([1, 2, 3, 4]), 1000)
    (2.0, 1000.0)
    """
    size = len(sample)
    groups, _ = group_rows([sample], size)
    seen_once = int((groups.sizes() == 1).sum())
    return size * groups.count / (size - seen_once + seen_once * size / max(rows, size))


def row_width(columns: Iterable[Expression]) -> int:
    """Estimate the bytes of a row. A stored column is as wide as it is in the table's newest page."""
    total = 0
    for column in columns:
        match column:
            case Variable(origin=(Table(heap=heap), int(position))) if heap.pages:
                total += heap.pages[-1].layout.attributes[position].width
            case Variable(origin=Variable() as source):
                total += row_width([source])
            case _:
                total += column.type.dtype.itemsize if column.type.dtype.kind in "bif" else GUESSED_WIDTH
    return total


class Estimator:
    """The estimates for one statement. Nothing is computed until it is asked for, so a lookup by key pays nothing."""

    def __init__(self, root: Plan, context: Context) -> None:
        self.settings = context.settings
        self.collator = Collator.of(context)
        self.table_parameters: dict[TableParameter, Plan] = {}
        """For each table parameter, a plan that gives about as many rows as the table parameter will hold."""
        self._root = root
        self.context = context
        self._rows: dict[Plan, float] = {}
        self._samples: dict[Scan, Batch] = {}

    def cheapest(self, goal: object, candidates: Sequence[Candidate]) -> Candidate:
        """Extension point: every choice by cost is made here, so a subclass can see them all. The first wins a tie."""
        return min(candidates, key=attrgetter("cost"))

    def rows(self, plan: Plan) -> float:
        """Estimate how many rows a plan gives. The answer is at least 1."""
        if plan not in self._rows:
            self._rows[plan] = GUESSED_ROWS  # this ends the recursion, if an estimate leads back to this plan
            self._rows[plan] = max(estimate_rows(plan, self), 1)
        return self._rows[plan]

    def join_rows(self, join: logical.Join, left: float) -> float:
        """Estimate how many rows a join gives, if its left input has `left` rows."""
        right, selectivity = self.rows(join.right), self.selectivity(join.conditions)
        if join.kind.filters_left:  # right rows that are alike find the same partners, so they count as one
            compared = [variable for variable in variables_in(join.conditions) if variable in join.right.outputs]
            matched = min(min(right, prod(map(self.distinct, compared))) * selectivity, 1)
            return left * (max(1 - matched, LEAST_UNMATCHED) if join.kind.keeps_left else matched)
        # An outer join gives each row of a side that it keeps at least once.
        return max(left * right * selectivity, left * join.kind.keeps_left, right * join.kind.keeps_right)

    def sample(self, scan: Scan) -> Batch:
        """Return the rows of the table's sample that this statement can see."""
        if scan not in self._samples:
            heap = scan.table.heap
            _, self._samples[scan] = heap.fetch(statistics_of(heap).sample, self.context.snapshot)
        return self._samples[scan]

    def scan_selectivity(self, scan: Scan, conditions: Sequence[Expression]) -> float:
        """Estimate the fraction of a table's rows that pass, by trying the conditions on its sample."""
        tried, guessed = split(conditions, lambda condition: can_try(condition, scan))
        if tried and len(sample := self.sample(scan)):
            with suppress(SqlError):  # the query itself may never reach the row that fails
                tests = [by_position(self.collator.apply(condition), scan.columns) for condition in tried]
                _, passed = passing(sample, tests, self.context)
                if len(passed) > 1:
                    return len(passed) / len(sample) * self.selectivity(guessed)
                # Such rows are rare, and the rules of thumb may know that they are rarer than a sample can show.
                return min(1 / len(sample), self.selectivity(tried)) * self.selectivity(guessed)
        return self.selectivity(conditions)

    def selectivity(self, conditions: Sequence[Expression]) -> float:
        """Estimate the fraction of rows that pass all the conditions, by the rules of thumb."""
        by_tables: dict[frozenset[Plan], list[float]] = {}
        for condition in conditions:
            origins = map(self._origins.get, variables_in(equated(condition) or ()))
            scans = frozenset(origin for origin in origins if isinstance(origin, Scan | logical.ParameterScan))
            by_tables.setdefault(scans, []).append(self._rule_of_thumb(condition))

        # The two ends of a range were each taken to pass a third of the rows.
        ranges = _compared_by(conditions, ">", ">=") & _compared_by(conditions, "<", "<=")
        result = (GUESSED_RANGE_SELECTIVITY / GUESSED_SELECTIVITY**2) ** len(ranges)
        for tables, fractions in by_tables.items():
            fraction = prod(fractions)
            if len(tables) == 2 and len(fractions) > 1:
                # Several equalities between two tables are probably one composite key, and so are not independent.
                fraction = max(fraction, 1 / min(map(self.rows, tables)))
            result *= fraction
        return result

    def _rule_of_thumb(self, condition: Expression) -> float:
        if sides := equated(condition):
            return 1 / max(map(self.distinct, sides))
        match condition:
            case Constant():
                return float(condition.value is True)
            case InConstants():
                return min(len(condition.candidates) / self.distinct(condition.arguments[0]), 1)
            case Subquery(kind=SubqueryKind.IN, parameters=()):
                return min(self.rows(condition.plan) / prod(map(self.distinct, condition.arguments)), 0.5)
            case Logical(is_or=True):
                return 1 - prod(1 - self._rule_of_thumb(argument) for argument in condition.arguments)
            case Logical():
                return self.selectivity(condition.arguments)
            case FunctionCall(arguments=(negated,)) if condition.function.name == "NOT {}":
                return 1 - self._rule_of_thumb(negated)
            case FunctionCall() if condition.function.name == "<>":
                return 1 - 1 / max(2, *map(self.distinct, condition.arguments))
        return GUESSED_SELECTIVITY

    def distinct(self, expression: Expression) -> float:
        """Estimate how many distinct values an expression has, before any filter."""
        expression = bare(expression)
        if not isinstance(expression, Variable):
            return prod(map(self.distinct, variables_in([expression])))
        match self._origins.get(expression):
            case Scan() as scan:
                return self._distinct_in_table(scan, scan.columns.index(expression))
            case Variable() | Constant() as value:
                return self.distinct(value)
            case Plan() as source:
                return self.rows(source)
        return GUESSED_DISTINCT

    def _distinct_in_table(self, scan: Scan, position: int) -> float:
        is_tuple_id = position == len(scan.table.columns)
        if is_tuple_id or scan.table.unique_indexes([position]) or not len(self.sample(scan)):
            return self.rows(scan)
        if not scan.table.columns[position].type.is_comparable:
            return self.rows(scan)
        known = statistics_of(scan.table.heap).distinct
        if position not in known:
            known[position] = distinct_values(self.sample(scan).column(position), self.rows(scan))
        return known[position]

    @cached_property
    def _origins(self) -> dict[Variable, Plan | Expression]:
        """Where each variable gets its values: from a leaf of the plan, or from an expression."""
        origins: dict[Variable, Plan | Expression] = {}
        for node in self._root.walk_with_subqueries():
            match node:
                case logical.Project(columns=definitions) | logical.Aggregate(keys=definitions):
                    origins |= {variable: value for variable, value in definitions if value != variable}
                case Scan():
                    origins |= dict.fromkeys(node.columns, node)
                case logical.Source() if not node.children:
                    origins |= {variable: node for variable in node.columns if variable not in origins}
        return origins


@singledispatch
def estimate_rows(plan: Plan, estimator: Estimator) -> float:
    """Extension point: estimate how many rows a node gives. By default, it gives as many as its input has."""
    match plan:
        case Scan():  # some of the table's versions are dead, and the sample shows how many
            heap = plan.table.heap
            return heap.version_count * len(estimator.sample(plan)) / max(len(statistics_of(heap).sample), 1)
        case logical.Values():
            return plan.row_count
        case logical.ParameterScan() if plan.table_parameter in estimator.table_parameters:
            return estimator.rows(estimator.table_parameters[plan.table_parameter])
        case logical.Filter(child=Scan() as scan):
            return estimator.rows(scan) * estimator.scan_selectivity(scan, plan.conditions)
        case logical.Filter():
            return estimator.rows(plan.child) * estimator.selectivity(plan.conditions)
        case logical.Join():
            return estimator.join_rows(plan, estimator.rows(plan.left))
        case logical.Aggregate():
            groups = prod(estimator.distinct(key.expression) for key in plan.keys)
            return min(estimator.rows(plan.child), groups)
        case logical.Limit(count=Constant(value=int(count))):
            return min(estimator.rows(plan.child), count)
        case logical.ProjectSet():
            return estimator.rows(plan.child) * GUESSED_ROWS
        case logical.Unary():
            return estimator.rows(plan.child)
    return GUESSED_ROWS


def can_try(condition: Expression, scan: Scan) -> bool:
    """The sample has only the table's own columns, and trying a condition must have no side effect."""
    own = scan.columns[: len(scan.table.columns)]
    return all(variable in own for variable in variables_in([condition])) and may_repeat(condition)


def _compared_by(conditions: Sequence[Expression], *operators: str) -> set[Expression]:
    """Return what stands to the left of these operators."""
    return {
        each.arguments[0] for each in conditions if isinstance(each, FunctionCall) and each.function.name in operators
    }
