"""Registers `EXPLAIN (FORMAT JSON)` and `EXPLAIN (RULES)`."""

from attrs import evolve

from minidb.features.explain_formats.json_plan import plan_as_json
from minidb.features.explain_formats.rule_trace import trace_rules
from minidb.kernel.session.explain import FORMS, SWITCHES, Form, Report, report_as_text
from minidb.kernel.types.text import TEXT

JSON = evolve(TEXT, name="json", short_name="json", oid=114)
"""No SQL can name this type. It tells a driver that the text of a plan is there to be parsed."""


def report_as_json(report: Report) -> list[str]:
    summary = {"Executor": report.executor, **report.milliseconds}
    return [plan_as_json(report.operator, report.context.observations, report.shows_timing, summary)]


def report_with_rules(report: Report) -> list[str]:
    lines = report_as_text(report)
    plan_length = len(lines) - 1 - len(report.milliseconds)
    operators = [f"  {line}" for line in lines[:plan_length]]
    steps = trace_rules(report.logical_plan, report.context)
    return [*steps, "After choosing operators", *operators, *lines[plan_length:]]


FORMS["json"] = Form(report_as_json, JSON)
FORMS["rules"] = Form(report_with_rules)
SWITCHES.append("rules")
