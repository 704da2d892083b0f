"""Running the statements that have a plan, and EXPLAIN of them."""

import time
from collections.abc import Generator, Sequence

from attrs import evolve

from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.writes import bind_statement
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.explain import explain, measured
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows.planning import executor_name, with_row_executor
from minidb.kernel.parser import ast
from minidb.kernel.planner.physical import optimize
from minidb.kernel.planner.statistics import analyze
from minidb.kernel.session.plans import Plan
from minidb.kernel.session.result import Result
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TEXT

JSON = evolve(TEXT, name="json", short_name="json", oid=114)
"""No SQL can name this type. It tells a driver that the text of a plan is there to be parsed."""
_EXPLAIN_SWITCHES = ("analyze", "timing", "summary", "costs", "rules", "verbose", "buffers")  # the last two add nothing


def run_to_end(operator: Operator, context: Context) -> int:
    """Run a plan for its effect, and count its rows."""
    return sum(map(len, operator.batches(context)))


def run_query(plan: Plan, context: Context) -> Result:
    def counted() -> Generator[Batch, None, None]:
        rows = 0
        for batch in plan.operator.batches(context):
            for part in batch.split_evenly():
                result.row_count = rows = rows + len(part)
                yield part

    result = Result("SELECT", 0, plan.fields, counted())
    return result


def run_write(command: str, plan: Plan, context: Context) -> Result:
    """A write runs to its end at once, whether or not anybody reads what it returns."""
    if plan.fields is None:
        return Result(command, run_to_end(plan.operator, context), lost_rows=bool(context.lost))
    returned = [batch.copy() for batch in plan.operator.batches(context)]
    parts = (part for batch in returned for part in batch.split_evenly())
    return Result(command, sum(map(len, returned)), plan.fields, parts, lost_rows=bool(context.lost))


def run_explain(statement: ast.Explain, scope: Scope, context: Context) -> Result:
    options = explain_options(statement)
    runs = options.get("analyze", False)
    started = time.perf_counter()
    bound = bind_statement(statement.statement, scope)
    plan = bound.plan
    operator = optimize(plan, context, isinstance(statement.statement, ast.Query), options.get("costs", True))
    planned = time.perf_counter()
    times = {"Planning Time": planned - started}
    if runs:
        operator = measured(operator)
    runnable = with_row_executor(operator, bound.fields, context)
    executor = executor_name(runnable, context)
    if runs:
        run_to_end(runnable, context)
        times["Execution Time"] = time.perf_counter() - planned
    milliseconds = {label: round(seconds * 1000, 3) for label, seconds in times.items() if options.get("summary", runs)}
    if options.get("json"):
        from minidb.features.explain_formats.json_plan import (
            plan_as_json,  # these two are imported late, for a quick start
        )

        summary = {"Executor": executor, **milliseconds}
        lines = [plan_as_json(operator, context.observations, options.get("timing", True), summary)]
    else:
        lines = explain(operator, context.observations, options.get("timing", True))
        if options.get("rules"):
            from minidb.features.explain_formats.rule_trace import trace_rules

            lines = [*trace_rules(plan, context), "After choosing operators", *(f"  {line}" for line in lines)]
        lines.append(f"Executor: {executor}")
        lines += [f"{label}: {value:.3f} ms" for label, value in milliseconds.items()]
    return text_result("EXPLAIN", plan_fields(statement), [(line,) for line in lines])


def plan_fields(statement: ast.Explain) -> tuple[Field, ...]:
    return (Field("QUERY PLAN", JSON if explain_options(statement).get("json") else TEXT),)


def run_analyze(statement: ast.Analyze, scope: Scope, context: Context) -> Result:
    for relation in [*map(scope.relation, statement.tables)] or scope.names.tables():
        if isinstance(relation, Table):
            analyze(relation.heap)
    return Result("ANALYZE")


def explain_options(statement: ast.Explain) -> dict[str, bool]:
    switches = {}
    for option in statement.options:
        value = str(option.value or "on").lower()
        if option.name in _EXPLAIN_SWITCHES and value in ("on", "off", "true", "false", "1", "0"):
            switches[option.name] = BOOLEAN.parse(value)
        elif option.name not in (*_EXPLAIN_SWITCHES, "format", "settings", "wal"):
            raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized EXPLAIN option "{option.name}"', option.span)
        elif option.name in _EXPLAIN_SWITCHES:
            raise SqlError(SqlState.SYNTAX_ERROR, f"{option.name} requires a Boolean value", option.span)
        elif option.name == "format" and value in ("text", "json"):
            switches["json"] = value == "json"
        else:
            raise unsupported("this option of EXPLAIN", option.span)
    if switches.get("json") and switches.get("rules"):
        raise unsupported("RULES together with FORMAT JSON", statement.span)
    return switches


def text_result(command: str, fields: tuple[Field, ...], rows: Sequence[Sequence[str]]) -> Result:
    batch = Columns([TEXT.column(column) for column in zip(*rows, strict=True)], len(rows))
    return Result(command, None, fields, (part for part in batch.split()))
