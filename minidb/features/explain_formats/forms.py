"""Registers `EXPLAIN` with costs, `EXPLAIN (FORMAT JSON)`, `EXPLAIN (RULES)` and `EXPLAIN (CHOICES)`."""

from attrs import evolve

from minidb.features.explain_formats.choices import trace_choices
from minidb.features.explain_formats.json_plan import plan_as_json
from minidb.features.explain_formats.plan_costs import PlanCosts
from minidb.features.explain_formats.rule_trace import trace_rules
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import unsupported
from minidb.kernel.executor.result import Result, text_result
from minidb.kernel.parser import ast
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.explain import FIELDS, SWITCHES, Report, make_report, read_switches
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.types.base import Field
from minidb.kernel.types.text import TEXT

JSON = evolve(TEXT, name="json", short_name="json", oid=114)
"""No SQL can name this type. It tells a driver that the text of a plan is there to be parsed."""
JSON_FIELDS = (Field("QUERY PLAN", JSON),)
TRACES = {"rules": trace_rules, "choices": trace_choices}


def report_as_json(report: Report) -> list[str]:
    summary = {"Executor": report.executor, **report.milliseconds}
    return [plan_as_json(report.operator, report.context.observations, report.shows_timing, summary)]


def report_as_text(report: Report, switches: dict[str, bool]) -> list[str]:
    """The traces that were asked for come first, in the order in which the planner works."""
    lines = report.lines(PlanCosts().text)
    wanted = [trace for name, trace in TRACES.items() if switches.get(name)]
    if not wanted:
        return lines
    traces = [line for trace in wanted for line in trace(report.logical_plan, report.context)]
    plan_length = len(lines) - 1 - len(report.milliseconds)
    operators = [f"  {line}" for line in lines[:plan_length]]
    return [*traces, "After choosing operators", *operators, *lines[plan_length:]]


@run_command.register
def _explain(statement: ast.Explain, execution: Execution) -> Result:
    switches, is_json = _options(statement)
    report = make_report(statement.statement, switches, execution)
    if is_json:
        return text_result("EXPLAIN", JSON_FIELDS, [(line,) for line in report_as_json(report)])
    return text_result("EXPLAIN", FIELDS, [(line,) for line in report_as_text(report, switches)])


@command_fields.register
def _explain_fields(statement: ast.Explain, scope: Scope, block: TransactionBlock) -> tuple[Field, ...]:
    bind_statement(statement.statement, scope)
    _, is_json = _options(statement)
    return JSON_FIELDS if is_json else FIELDS


def _options(statement: ast.Explain) -> tuple[dict[str, bool], bool]:
    """Return the switches, and whether the last FORMAT asks for JSON."""
    formats = [option for option in statement.options if option.name == "format"]
    json = [option for option in formats if str(option.value).lower() == "json"]
    switches = read_switches([option for option in statement.options if option not in json], (*SWITCHES, *TRACES))
    is_json = bool(formats) and formats[-1] in json
    if is_json and any(map(switches.get, TRACES)):
        raise unsupported("JSON together with RULES or CHOICES", statement.span)
    return switches, is_json
