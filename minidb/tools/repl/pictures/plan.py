r"""`\plan`: a statement's plan at each step, from the binder to the operators. It reads as `EXPLAIN (RULES)` does."""

import re
from textwrap import wrap

from minidb.tools.inspection.plan import Plan, PlanNode, inspect_plan
from minidb.tools.repl.output import Output
from minidb.tools.repl.pictures.drawing import WIDTH, legend
from minidb.tools.repl.shell import Shell


def draw(shell: Shell, line: str) -> None:
    sql = re.sub(r"(?i)^\s*analyze\b", lambda word: " " * len(word[0]), line)  # blanks, so that errors keep places
    shell.output.picture(inspect_plan(shell.session, sql, runs=sql != line), as_text)


def as_text(output: Output, plan: Plan) -> None:
    for step in plan.steps:
        _say(output, f"After {step.rule}", "bold")
        _logical(output, step.root, " ")
    if plan.idle_rules:
        _say(output, f"No change from {', '.join(plan.idle_rules)}", "bold")
    _say(output, "After choosing operators", "bold")
    _operators(output, plan.root, "  ")
    _say(output, f"Executor: {plan.executor}", "bold")
    ending = "Nothing was run." if plan.root.loops is None else "It is undone."
    legend(output, f"Rows flow upward. * marks what a rule made, changed or moved. {ending}")


def _logical(output: Output, node: PlanNode, indent: str) -> None:
    mark, style = ("*", "green") if node.is_changed else (" ", "none")
    _say(output, mark + indent + node.title, style)
    for child in node.children:
        _logical(output, child, indent + "  ")


def _operators(output: Output, node: PlanNode, start: str) -> None:
    rows = "" if node.actual_rows is None else f"  ({row_counts(node)})"
    _say(output, start + node.title + rows)
    indent = " " * (len(start) + 2)
    for detail in node.details:
        _say(output, indent + detail)
    for child in node.children:
        _operators(output, child, indent + "->  ")


def row_counts(node: PlanNode) -> str:
    counts = {"estimated": node.estimated_rows, "actual": node.actual_rows}
    known = ", ".join(f"{word} {count}" for word, count in counts.items() if count is not None)
    return known and f"rows: {known}"


def _say(output: Output, line: str, style: str = "none") -> None:
    indent = len(line) - len(line.lstrip("* ->")) + 4
    # Deep in a plan there is no room to wrap in, and a long line is easier to read than a broken tree.
    for part in wrap(line, WIDTH, subsequent_indent=" " * indent) if indent <= WIDTH // 2 else [line]:
        output.say(part, style)
