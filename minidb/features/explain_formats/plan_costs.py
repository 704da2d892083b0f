"""The costs of a whole plan, as EXPLAIN shows them: `(cost=75.25..76.25 rows=20 width=12)`.

As in PostgreSQL, the first number is the cost until an operator gives its first row, and the second until it gives its
last. Both include the operators below it. A Sort must read everything before it gives anything, so its two are alike.

The planner computes only the costs that its choices need. This module uses the same functions, those of
kernel/planner/costs.py, for every operator of the chosen plan, and adds them up from the leaves to the root.
"""

from math import inf
from typing import NamedTuple

from minidb.kernel.executor.batches.aggregate import HashAggregate
from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.batches.operators import Filter, Limit, Project
from minidb.kernel.executor.batches.scans import IndexScan, ParallelSeqScan, ParameterScan, SeqScan
from minidb.kernel.executor.batches.sort import Sort
from minidb.kernel.executor.batches.subqueries import SubPlan
from minidb.kernel.executor.explain import Measured, rows_and_width, subplans
from minidb.kernel.executor.operator import Operator
from minidb.kernel.expressions.nodes import Constant, InputColumn
from minidb.kernel.parallel.gather import Gather
from minidb.kernel.planner import costs

NANOSECONDS_IN_A_UNIT = 1000


class Cost(NamedTuple):
    startup: float
    total: float


class PlanCosts:
    """The cost of each operator of one plan."""

    def __init__(self) -> None:
        self._known: dict[Operator, Cost] = {}

    def text(self, operator: Operator) -> str:
        startup, total = map(shown, self.of(operator))
        return f"cost={startup:.2f}..{total:.2f} {rows_and_width(operator)}"

    def of(self, operator: Operator) -> Cost:
        if isinstance(operator, Measured):
            return self.of(operator.child)
        if operator not in self._known:
            startup, total = _with_inputs(operator, [self.of(child) for child in operator.children])
            for subplan in subplans(operator):
                one_run = self.of(subplan.plan).total
                startup += one_run
                total += one_run * (max(_input_rows(operator), 1) if _runs_for_each_row(subplan) else 1)
            self._known[operator] = Cost(startup, total)
        return self._known[operator]


def shown(cost: float) -> float:
    return round(cost / NANOSECONDS_IN_A_UNIT, 2)


def _with_inputs(operator: Operator, inputs: list[Cost]) -> Cost:
    """Add an operator's own cost to those of its inputs. What must be done before its first row depends on its kind."""
    total = _own_cost(operator) + sum(cost.total for cost in inputs)
    match operator:
        case Sort() | HashAggregate():
            return Cost(total, total)
        case Join() if operator.kind.filters_right:
            return Cost(total, total)
        case Join():  # a right input is read to its end first
            return Cost(inputs[0].startup + sum(cost.total for cost in inputs[1:]), total)
        case SeqScan() | ParallelSeqScan():
            return Cost(costs.seq_scan_cost(0), total)
        case IndexScan():
            return Cost(costs.index_scan_cost(1, 0), total)
        case Limit():
            return _limited(operator, inputs[0])
        case Gather():  # the workers share the work, and the leader then receives the rows
            startup, total = (cost / operator.workers for cost in inputs[0])
            return Cost(startup, total + costs.filter_cost(_rows(operator)))
    return Cost(inputs[0].startup if inputs else 0, total)


def _limited(limit: Limit, whole: Cost) -> Cost:
    """A Limit pays only for the part of its input that it reads."""

    def cost_of_first(rows: float) -> float:
        return whole.startup + (whole.total - whole.startup) * min(rows / _input_rows(limit), 1)

    skipped = max(limit.offset.value or 0, 0) if isinstance(limit.offset, Constant) else 0
    return Cost(cost_of_first(skipped), cost_of_first(skipped + _rows(limit)))


def _own_cost(operator: Operator) -> float:
    """An operator without an estimate was added by the one above it, whose cost includes it."""
    if operator.estimate is None:
        return 0
    if operator.estimate.cost is not None:
        return operator.estimate.cost
    rows = _input_rows(operator)
    match operator:
        case SeqScan():
            return costs.seq_scan_cost(operator.table.heap.version_count)
        case IndexScan():
            return costs.index_scan_cost(len(operator.ranges), _rows(operator))
        case ParallelSeqScan():
            return costs.seq_scan_cost(_rows(operator))
        case Filter():
            return costs.filter_cost(rows)
        case Project():
            return costs.filter_cost(rows) * sum(not isinstance(each, InputColumn) for each in operator.columns)
        case Sort():
            return costs.sort_cost(rows, operator.limit or inf)
        case HashAggregate():
            return costs.aggregate_cost(rows, _rows(operator), len(operator.expressions))
    return costs.filter_cost(max(rows, _rows(operator)))  # any other operator is taken to be as fast as a filter


def _rows(operator: Operator) -> float:
    return operator.estimate.rows if operator.estimate else max(_input_rows(operator), 1)


def _input_rows(operator: Operator) -> float:
    return sum(map(_rows, operator.children))


def _runs_for_each_row(subplan: SubPlan) -> bool:
    """A decorrelated subquery scans all its cases in one run."""
    scanned = [node.table_parameter for node in subplan.plan.walk() if isinstance(node, ParameterScan)]
    return subplan.is_correlated and subplan.table_parameter not in scanned
