"""EXPLAIN: plan a statement and show the plan. With ANALYZE, also run it and show what each operator did.

EXPLAIN (COSTS OFF) SELECT name FROM student WHERE id = 3

Project: name
  ->  Index Scan using student_pkey on student
        Index Cond: (id = 3)
Executor: row
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.explain import explain, measured
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.result import Result, text_result
from minidb.kernel.executor.rows.planning import executor_name, with_row_executor
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import optimize
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TEXT

SWITCHES = ["analyze", "timing", "summary", "costs", "verbose", "buffers"]  # the last two add nothing


class Report(NamedTuple):
    """All that EXPLAIN has found out."""

    logical_plan: logical.Plan
    operator: Operator
    context: Context
    executor: str
    shows_timing: bool
    milliseconds: dict[str, float]


def report_as_text(report: Report) -> list[str]:
    lines = explain(report.operator, report.context.observations, report.shows_timing)
    times = [f"{label}: {value:.3f} ms" for label, value in report.milliseconds.items()]
    return [*lines, f"Executor: {report.executor}", *times]


class Form(NamedTuple):
    """One way to show a report, and the type of the column that holds its lines."""

    lines: Callable[[Report], list[str]]
    type: SqlType = TEXT


FORMS = {"text": Form(report_as_text)}
"""Extension point: the forms of EXPLAIN. `FORMAT name` chooses one, and so does a switch of the same name."""


@run_command.register
def run_explain(statement: ast.Explain, execution: Execution) -> Result:
    switches, form = _options(statement)
    runs = switches.get("analyze", False)
    is_query = isinstance(statement.statement, ast.Query)
    if runs and not is_query:
        execution.state.check_writable()

    context = execution.new_context()
    started = time.perf_counter()
    bound = bind_statement(statement.statement, execution.scope(context))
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
    report = Report(bound.plan, operator, context, executor, switches.get("timing", True), shown)
    return text_result("EXPLAIN", (Field("QUERY PLAN", form.type),), [(line,) for line in form.lines(report)])


@command_fields.register
def _explain_fields(statement: ast.Explain, scope: Scope, block: TransactionBlock) -> tuple[Field, ...]:
    bind_statement(statement.statement, scope)
    _, form = _options(statement)
    return (Field("QUERY PLAN", form.type),)


def _options(statement: ast.Explain) -> tuple[dict[str, bool], Form]:
    switches, format_name = {}, "text"
    for option in statement.options:
        value = str(option.value or "on").lower()
        if option.name in SWITCHES:
            if value not in ("on", "off", "true", "false", "1", "0"):
                raise SqlError(SqlState.SYNTAX_ERROR, f"{option.name} requires a Boolean value", option.span)
            switches[option.name] = BOOLEAN.parse(value)
        elif option.name == "format" and value in FORMS:
            format_name = value
        elif option.name in ("format", "settings", "wal"):
            raise unsupported("this option of EXPLAIN", option.span)
        else:
            raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized EXPLAIN option "{option.name}"', option.span)

    chosen = {name for name in FORMS if switches.get(name) or name == format_name} - {"text"}
    if len(chosen) > 1:
        raise unsupported(" together with ".join(sorted(chosen)).upper(), statement.span)
    return switches, FORMS[chosen.pop() if chosen else "text"]
