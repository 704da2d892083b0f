"""EXPLAIN: a plan as text. With ANALYZE, each operator is first wrapped in one that counts and times it."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

from attrs import evolve, frozen

from minidb.kernel.executor.batches.subqueries import SubPlan
from minidb.kernel.executor.operator import Context, Measurement, Observations, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch

Item = TypeVar("Item")


@frozen(eq=False)
class Measured(Operator):
    child: Operator
    number: int
    """Names the operator in every process."""

    def batches(self, context: Context) -> Iterator[Batch]:
        return measure(self.child.batches(context), len, self.number, context)


def measure(items: Iterator[Item], rows_in: Callable[[Item], int], number: int, context: Context) -> Iterator[Item]:
    """Pass on the batches or rows of one operator, while counting the rows and timing the operator."""
    measurement = context.observations.measurements.setdefault(number, Measurement())
    measurement.loops += 1
    resumed = time.perf_counter()
    for item in items:
        measurement.seconds += time.perf_counter() - resumed
        measurement.rows += rows_in(item)
        measurement.seconds_to_first_row = measurement.seconds_to_first_row or measurement.seconds
        yield item
        resumed = time.perf_counter()
    measurement.seconds += time.perf_counter() - resumed


def measured(plan: Operator) -> Operator:
    numbers = count()

    def wrap(operator: Operator) -> Operator:
        return Measured(operator.map_children(wrap).map_expressions(wrap_subplans), next(numbers))

    def wrap_subplans(expression: Expression) -> Expression:
        expression = expression.map_arguments(wrap_subplans)
        return evolve(expression, plan=wrap(expression.plan)) if isinstance(expression, SubPlan) else expression

    return wrap(plan)


def explain(plan: Operator, observed: Observations, timing: bool) -> list[str]:
    """The lines of a plan. Actual rows and times are totals over all loops and processes."""
    operator = plan.child if isinstance(plan, Measured) else plan
    title, *details = operator.explain()
    if operator.estimated_rows is not None:
        title += f"  (estimated rows={operator.estimated_rows:.0f})"
    if isinstance(plan, Measured):
        parts = measurements(plan, observed)
        title += f"  ({_actual(list(parts.values()), timing)})"
        details += observed.notes.get(operator, [])
        if parts.keys() - {"Leader"}:
            details += [f"{name}: {_actual([part], timing)}" for name, part in parts.items()]
    for child in operator.children:
        details += _below(explain(child, observed, timing))
    for subplan in subplans(operator):
        details.append(subplan.title + subplan.runner.note)
        details += [f"  {line}" for line in _below(explain(subplan.plan, observed, timing))]
    return [title, *(f"  {detail}" for detail in details)]


def measurements(plan: Measured, observed: Observations) -> dict[str, Measurement]:
    """By the name of each process that ran the operator."""
    processes = {"Leader": observed.measurements} | {f"Worker {n}": own for n, own in enumerate(observed.workers)}
    return {name: own[plan.number] for name, own in processes.items() if plan.number in own}


def subplans(operator: Operator) -> list[SubPlan]:
    return [node for item in operator.expressions for node in item.walk() if isinstance(node, SubPlan)]


def _below(lines: list[str]) -> list[str]:
    return [f"->  {lines[0]}", *(f"    {line}" for line in lines[1:])]


def _actual(parts: list[Measurement], timing: bool) -> str:
    if not parts:
        return "never executed"
    first = min(part.seconds_to_first_row or part.seconds for part in parts)
    times = f" time={first * 1000:.3f}..{max(part.seconds for part in parts) * 1000:.3f}" if timing else ""
    loops = max(part.loops for part in parts)
    return f"actual{times} rows={sum(part.rows for part in parts)}" + (f" loops={loops}" if loops > 1 else "")
