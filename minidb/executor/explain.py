"""EXPLAIN: a plan as text. With ANALYZE, each operator is first wrapped in one that counts and times it."""

import time
from collections.abc import Iterator
from itertools import count

from attrs import frozen

from minidb.executor.operator import Context, Measurement, Observations, Operator
from minidb.types.batch import Batch


@frozen(eq=False)
class Measured(Operator):
    child: Operator
    number: int
    """Names the operator in every process."""

    def batches(self, context: Context) -> Iterator[Batch]:
        measurement = context.observations.measurements.setdefault(self.number, Measurement())
        resumed = time.perf_counter()
        for batch in self.child.batches(context):
            measurement.seconds += time.perf_counter() - resumed
            measurement.rows += len(batch)
            measurement.seconds_to_first_row = measurement.seconds_to_first_row or measurement.seconds
            yield batch
            resumed = time.perf_counter()
        measurement.seconds += time.perf_counter() - resumed


def measured(plan: Operator) -> Operator:
    numbers = count()

    def wrap(operator: Operator) -> Operator:
        return Measured(operator.map_children(wrap), next(numbers))

    return wrap(plan)


def explain(plan: Operator, observed: Observations, timing: bool) -> list[str]:
    """The lines of a plan. An operator that ran in several processes shows their total, and then each one's part."""
    operator = plan.child if isinstance(plan, Measured) else plan
    title, *details = operator.explain()
    if isinstance(plan, Measured):
        processes = {"Leader": observed.measurements} | {f"Worker {n}": own for n, own in enumerate(observed.workers)}
        parts = {name: own[plan.number] for name, own in processes.items() if plan.number in own}
        title += f"  ({_actual(list(parts.values()), timing)})"
        details += observed.notes.get(operator, [])
        if parts.keys() - {"Leader"}:
            details += [f"{name}: {_actual([part], timing)}" for name, part in parts.items()]
    lines = [title, *(f"  {detail}" for detail in details)]
    for child in operator.children.values():
        first, *rest = explain(child, observed, timing)
        lines += [f"  ->  {first}", *(f"      {line}" for line in rest)]
    return lines


def _actual(parts: list[Measurement], timing: bool) -> str:
    if not parts:
        return "never executed"
    first = min(part.seconds_to_first_row or part.seconds for part in parts)
    times = f" time={first * 1000:.3f}..{max(part.seconds for part in parts) * 1000:.3f}" if timing else ""
    return f"actual{times} rows={sum(part.rows for part in parts)}"
