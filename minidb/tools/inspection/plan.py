"""A statement's plan: the logical plan after each rewrite rule, and then the operators, with their rows.

`inspect_plan` only looks. To get both the result of a statement and its measured plan, EXPLAIN ANALYZE would have to
run the statement a second time. A `PlanRecorder` instead measures the one real run:

>>> from minidb.kernel.session.database import Database
>>> recorder = PlanRecorder()
>>> for result in Session(Database()).run("VALUES (1), (2), (3) LIMIT 2", execution_class=recorder):
...     print(sum(map(len, result)), recorder.plan().root.actual_rows)
2 2
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from minidb.features.explain_formats.rule_trace import RuleTrace, rule_trace
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.executor.explain import Measured, measured, measurements, subplans
from minidb.kernel.executor.operator import Context, Observations, Operator
from minidb.kernel.executor.result import Result
from minidb.kernel.executor.rows.planning import executor_name, with_row_executor
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session import prepared
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.explain import make_report
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.types.base import TypedValue
from minidb.tools.inspection.trial import one_statement, trial


@frozen
class PlanNode:
    title: str
    children: tuple[PlanNode, ...]
    details: tuple[str, ...] = ()
    estimated_rows: int | None = None
    actual_rows: int | None = None
    """The total over all its loops and processes."""
    loops: int | None = None
    milliseconds: float | None = None
    is_changed: bool = False
    """In a logical plan, whether the step's rule made, changed or moved it."""


@frozen
class Step:
    rule: str
    root: PlanNode


@frozen
class Plan:
    root: PlanNode
    executor: str
    steps: tuple[Step, ...]
    """The first is what the binder made. Each of the others follows a rule that changed the plan."""
    idle_rules: tuple[str, ...]


def inspect_plan(session: Session, sql: str, runs: bool = False) -> Plan:
    """With `runs`, the statement is run and measured, and then rolled back."""
    with trial(session):
        statement = one_statement(session, sql)
        explain = prepared.Prepared(ast.Explain(statement, (), span=statement.span))
        with Execution(session.block, explain, ()) as execution:
            report = make_report(statement, {"analyze": runs}, execution)
            trace = rule_trace(report.logical_plan, report.context)
    return _plan(report.operator, report.context.observations, report.executor, trace)


class PlanRecorder:
    """Give it to `Session.run` as the `execution_class`."""

    _latest: _MeasuredExecution | None = None

    def __call__(
        self, block: TransactionBlock, statement: prepared.Prepared, parameters: Sequence[TypedValue]
    ) -> Execution:
        self._latest = _MeasuredExecution(block, statement, parameters)
        return self._latest

    def plan(self) -> Plan | None:
        """Return the plan of the latest statement, if it has one. The actual rows count what has been read so far."""
        found = self._latest and self._latest.found
        return _plan(*found) if found else None


class _MeasuredExecution(Execution):
    found: tuple[Operator, Observations, str, RuleTrace] | None = None

    def start(self, plan: prepared.Plan, context: Context) -> Result:
        """An ordinary plan keeps no estimates, and may come from a cache. So plan again, and run the new plan."""
        bound = bind_statement(self.statement.tree, self.scope(context))
        trace = rule_trace(bound.plan, context)
        operator = measured(optimize(bound.plan, context, parallel=not self.statement.is_write, estimates=True))
        runnable = with_row_executor(operator, bound.fields, context)
        self.found = operator, context.observations, executor_name(runnable, context), trace
        return super().start(prepared.Plan(plan.command, runnable, bound.fields), context)


def _plan(operator: Operator, observed: Observations, executor: str, trace: RuleTrace) -> Plan:
    steps = [Step(step.rule, _logical_node(step.lines, step.changed, 0)) for step in trace.steps]
    return Plan(_operator_node(operator, observed), executor, tuple(steps), tuple(trace.idle_rules))


def _operator_node(plan: Operator, observed: Observations) -> PlanNode:
    operator = plan.child if isinstance(plan, Measured) else plan
    title, *details = *operator.explain(), *observed.notes.get(operator, [])
    children = [_operator_node(child, observed) for child in operator.children]
    for subplan in subplans(operator):
        children.append(PlanNode(subplan.title + subplan.runner.note, (_operator_node(subplan.plan, observed),)))
    estimate = round(operator.estimate.rows) if operator.estimate else None
    if not isinstance(plan, Measured):
        return PlanNode(title, tuple(children), tuple(details), estimate)
    parts = measurements(plan, observed).values()  # one for each process. They ran at the same time.
    rows = sum(part.rows for part in parts)
    loops = max((part.loops for part in parts), default=0)
    seconds = max((part.seconds for part in parts), default=0)
    return PlanNode(title, tuple(children), tuple(details), estimate, rows, loops, round(seconds * 1000, 3))


def _logical_node(lines: list[str], changed: set[int], number: int) -> PlanNode:
    """Return the tree whose root is on one line. Its children are on the following lines that are one step deeper."""
    children = []
    for below in range(number + 1, len(lines)):
        steps_deeper = _depth(lines[below]) - _depth(lines[number])
        if steps_deeper <= 0:
            break
        if steps_deeper == 1:
            children.append(_logical_node(lines, changed, below))
    return PlanNode(lines[number].lstrip(), tuple(children), is_changed=number in changed)


def _depth(line: str) -> int:
    return (len(line) - len(line.lstrip())) // 2
