"""Running the statements that have a plan, and EXPLAIN of them."""

import time
from collections.abc import Generator, Sequence

from minidb.catalog.table import Table
from minidb.engine.result import Result
from minidb.errors import SqlError, SqlState, unsupported
from minidb.executor.explain import explain, measured
from minidb.executor.operator import Context, Operator
from minidb.planner.binder.scope import Scope
from minidb.planner.binder.writes import bind_statement
from minidb.planner.physical import optimize
from minidb.planner.statistics import analyze
from minidb.sql import ast
from minidb.types.base import Field
from minidb.types.batch import Batch, Columns
from minidb.types.boolean import BOOLEAN
from minidb.types.text import TEXT

PLAN_FIELDS = (Field("QUERY PLAN", TEXT),)
_EXPLAIN_SWITCHES = ("analyze", "timing", "summary", "costs", "verbose", "buffers")  # the last two add nothing


def run_to_end(operator: Operator, context: Context) -> int:
    """Run a plan for its effect, and count its rows."""
    return sum(map(len, operator.batches(context)))


def run_query(query: ast.Query, scope: Scope, context: Context) -> Result:
    bound = bind_statement(query, scope)
    operator = optimize(bound.plan, context, parallel=True)

    def counted() -> Generator[Batch, None, None]:
        rows = 0
        for batch in operator.batches(context):
            result.row_count = rows = rows + len(batch)
            yield batch

    result = Result("SELECT", 0, bound.fields, counted())
    return result


def run_write(statement: ast.Insert | ast.Update | ast.Delete, scope: Scope, context: Context) -> Result:
    """A write runs to its end at once, whether or not anybody reads what it returns."""
    bound = bind_statement(statement, scope)
    operator = optimize(bound.plan, context, parallel=False)
    command = type(statement).__name__.upper()
    if bound.fields is None:
        return Result(command, run_to_end(operator, context))
    returned = [batch.copy() for batch in operator.batches(context)]
    return Result(command, sum(map(len, returned)), bound.fields, (batch for batch in returned))


def run_explain(statement: ast.Explain, scope: Scope, context: Context) -> Result:
    options = explain_options(statement)
    runs = options.get("analyze", False)
    started = time.perf_counter()
    plan = bind_statement(statement.statement, scope).plan
    operator = optimize(plan, context, isinstance(statement.statement, ast.Query), options.get("costs", True))
    planned = time.perf_counter()
    summary = [f"Planning Time: {(planned - started) * 1000:.3f} ms"]
    if runs:
        operator = measured(operator)
        run_to_end(operator, context)
        summary.append(f"Execution Time: {(time.perf_counter() - planned) * 1000:.3f} ms")
    lines = explain(operator, context.observations, options.get("timing", True))
    lines += summary if options.get("summary", runs) else []
    return text_result("EXPLAIN", PLAN_FIELDS, [(line,) for line in lines])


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
        elif (option.name, value) != ("format", "text"):
            raise unsupported("this option of EXPLAIN", option.span)
    return switches


def text_result(command: str, fields: tuple[Field, ...], rows: Sequence[Sequence[str]]) -> Result:
    batch = Columns([TEXT.column(column) for column in zip(*rows, strict=True)], len(rows))
    return Result(command, None, fields, (part for part in batch.split()))
