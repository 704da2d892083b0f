"""EXPLAIN: print a plan as text.

Each operator describes itself in a title and some lines of detail, and this module indents them into a tree.

EXPLAIN ANALYZE also runs the plan. Operators have no code for measuring, because an ordinary run should not pay for
it. Instead the plan is first rebuilt with a `Measured` operator above each node, which counts and times the batches:

    Filter                 Measured 1            Filter: (a > 1)  (actual rows=2)
      Seq Scan      ->       Filter        ->      ->  Seq Scan on t  (actual rows=3)
                               Measured 0
                                 Seq Scan
"""

import time
from collections.abc import Callable, Collection, Iterator
from itertools import count
from typing import TypeVar

from attrs import evolve, frozen

from minidb.kernel.executor.batches.subqueries import SubPlan
from minidb.kernel.executor.operator import Context, Measurement, Observations, Operator
from minidb.kernel.expressions.nodes import Expression, find_all
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.types.batch import Batch

Item = TypeVar("Item")


@frozen(eq=False)
class Measured(Operator):
    child: Operator
    number: int
    """Identifies the operator. A parallel worker has its own copy of the plan, but with the same numbers."""

    def batches(self, context: Context) -> Iterator[Batch]:
        return measure(self.child.batches(context), len, self.number, context)


def measure(items: Iterator[Item], rows_in: Callable[[Item], int], number: int, context: Context) -> Iterator[Item]:
    """Pass on the batches or rows of one operator, while counting the rows and timing the operator."""
    measurement = context.observations.measurements.setdefault(number, Measurement())
    measurement.loops += 1
    while True:
        resumed, pages, index_nodes = time.perf_counter(), USAGE.pages, USAGE.index_nodes
        item = next(items, None)
        measurement.seconds += time.perf_counter() - resumed
        measurement.pages += USAGE.pages - pages
        measurement.index_nodes += USAGE.index_nodes - index_nodes
        if item is None:
            return
        measurement.rows += rows_in(item)
        measurement.seconds_to_first_row = measurement.seconds_to_first_row or measurement.seconds
        yield item  # the parent runs now, and its work must not be counted


def measured(plan: Operator) -> Operator:
    """Return the plan with a `Measured` above each operator, including those of its subqueries."""
    numbers = count()

    def wrap(operator: Operator) -> Operator:
        return Measured(operator.map_children(wrap).map_expressions(wrap_subplans), next(numbers))

    def wrap_subplans(expression: Expression) -> Expression:
        expression = expression.map_arguments(wrap_subplans)
        return evolve(expression, plan=wrap(expression.plan)) if isinstance(expression, SubPlan) else expression

    return wrap(plan)


def explain(plan: Operator, observed: Observations, timing: bool, expected: Callable[[Operator], str]) -> list[str]:
    """Return the lines of a plan. `expected` words an estimate. The actual rows and times are totals over all loops."""
    operator = plan.child if isinstance(plan, Measured) else plan
    title, *details = operator.explain()
    if operator.estimate:
        title += f"  ({expected(operator)})"
    if isinstance(plan, Measured):
        by_process = measurements(plan, observed)
        title += f"  ({_actual(list(by_process.values()), timing)})"
        if observed.shows_buffers:
            details.append("Buffers: pages={} index nodes={}".format(*buffers(by_process.values())))
        details += observed.notes.get(operator, [])
        if by_process.keys() - {"Leader"}:  # it ran in a worker, so show what each process did
            details += [f"{name}: {_actual([part], timing)}" for name, part in by_process.items()]

    for child in operator.children:
        details += _with_arrow(explain(child, observed, timing, expected))
    for subplan in subplans(operator):
        details.append(subplan.title + subplan.runner.note)
        details += [f"  {line}" for line in _with_arrow(explain(subplan.plan, observed, timing, expected))]
    return [title, *(f"  {detail}" for detail in details)]


def rows_and_width(operator: Operator) -> str:
    assert operator.estimate is not None
    return f"rows={operator.estimate.rows:.0f} width={operator.estimate.width}"


def measurements(plan: Measured, observed: Observations) -> dict[str, Measurement]:
    """Return an operator's measurements, by the name of each process that ran it."""
    processes = {"Leader": observed.measurements} | {f"Worker {n}": own for n, own in enumerate(observed.workers)}
    return {name: own[plan.number] for name, own in processes.items() if plan.number in own}


def buffers(parts: Collection[Measurement]) -> tuple[int, int]:
    """Return how many pages and how many index nodes some processes have read together."""
    return sum(part.pages for part in parts), sum(part.index_nodes for part in parts)


def subplans(operator: Operator) -> list[SubPlan]:
    """Return the subqueries in the operator's own expressions."""
    return find_all(SubPlan, operator.expressions)


def _with_arrow(lines: list[str]) -> list[str]:
    return [f"->  {lines[0]}", *(f"    {line}" for line in lines[1:])]


def _actual(parts: list[Measurement], timing: bool) -> str:
    """Sum up the measurements of several processes. They ran at the same time, so their times are not added.

    >>> _actual([Measurement(rows=5, loops=1, seconds=0.002), Measurement(rows=7, loops=1, seconds=0.003)], True)
    'actual time=2.000..3.000 rows=12'
    """
    if not parts:
        return "never executed"
    first = min(part.seconds_to_first_row or part.seconds for part in parts)
    last = max(part.seconds for part in parts)
    times = f" time={first * 1000:.3f}..{last * 1000:.3f}" if timing else ""
    loops = max(part.loops for part in parts)
    return f"actual{times} rows={sum(part.rows for part in parts)}" + (f" loops={loops}" if loops > 1 else "")
