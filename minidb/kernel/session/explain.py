"""EXPLAIN: plan a statement and show the plan. With ANALYZE, also run it and show what each operator did.

EXPLAIN (COSTS OFF) SELECT name FROM student WHERE id = 3

Project: name
  ->  Index Scan using student_pkey on student
        Index Cond: (id = 3)
Executor: row
"""

import time
from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.explain import explain, measured, rows_and_width
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.result import Result, text_result
from minidb.kernel.executor.rows.planning import executor_name, with_row_executor
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.types.base import Field
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TEXT

SWITCHES = ("analyze", "timing", "summary", "costs", "buffers", "verbose")  # the last adds nothing
FIELDS = (Field("QUERY PLAN", TEXT),)


class Report(NamedTuple):
    """All that EXPLAIN has found out."""

    logical_plan: logical.Plan
    operator: Operator
    context: Context
    executor: str
    shows_timing: bool
    milliseconds: dict[str, float]

    def lines(self, expected: Callable[[Operator], str] = rows_and_width) -> list[str]:
        plan = explain(self.operator, self.context.observations, self.shows_timing, expected)
        times = [f"{label}: {value:.3f} ms" for label, value in self.milliseconds.items()]
        return [*plan, f"Executor: {self.executor}", *times]


@run_command.register
def _explain(statement: ast.Explain, execution: Execution) -> Result:
    report = make_report(statement.statement, read_switches(statement.options), execution)
    return text_result("EXPLAIN", FIELDS, [(line,) for line in report.lines()])


@command_fields.register
def _explain_fields(statement: ast.Explain, scope: Scope, block: TransactionBlock) -> tuple[Field, ...]:
    bind_statement(statement.statement, scope)
    return FIELDS


def make_report(statement: ast.Statement, switches: dict[str, bool], execution: Execution) -> Report:
    runs = switches.get("analyze", False)
    is_query = not ast.is_write(statement)
    if runs and not is_query:
        execution.state.check_writable()

    context = execution.new_context()
    context.observations.shows_buffers = switches.get("buffers", False)
    started = time.perf_counter()
    bound = bind_statement(statement, execution.scope(context))
    operator = optimize(bound.plan, context, is_query, switches.get("costs", True))
    planned = time.perf_counter()
    seconds = {"Planning Time": planned - started}

    if runs:
        operator = measured(operator)
    runnable = with_row_executor(operator, bound.fields, context)
    executor = executor_name(runnable, context)
    if runs:
        for _ in runnable.batches(context):
            pass
        seconds["Execution Time"] = time.perf_counter() - planned

    shown = {label: round(time * 1000, 3) for label, time in seconds.items()} if switches.get("summary", runs) else {}
    return Report(bound.plan, operator, context, executor, switches.get("timing", True), shown)


def read_switches(options: Iterable[ast.Option], known: Container[str] = SWITCHES) -> dict[str, bool]:
    switches = {}
    for option in options:
        value = str(option.value or "on").lower()
        if option.name in known:
            if value not in ("on", "off", "true", "false", "1", "0"):
                raise SqlError(SqlState.SYNTAX_ERROR, f"{option.name} requires a Boolean value", option.span)
            switches[option.name] = BOOLEAN.parse(value)
        elif option.name not in ("format", "settings", "wal"):
            raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized EXPLAIN option "{option.name}"', option.span)
        elif (option.name, value) != ("format", "text"):
            raise unsupported("this option of EXPLAIN", option.span)
    return switches
