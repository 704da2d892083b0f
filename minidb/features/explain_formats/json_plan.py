"""EXPLAIN (FORMAT JSON): a plan under PostgreSQL's keys, for the tools that draw plans.

It is made from the lines that each operator gives for the text form, so a new operator needs nothing here.
"""

import re
from typing import Any, TypeAlias

from minidb.features.explain_formats.plan_costs import PlanCosts, shown
from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.explain import Measured, buffers, measurements, subplans
from minidb.kernel.executor.operator import Measurement, Observations, Operator

Keys: TypeAlias = dict[str, Any]

_NUMBERS = ("Workers", "Tuple Bytes", "Bytes", "Rows")
_LISTS = ("Sort Key", "Group Key", "Conflict Arbiter Indexes", "Output")


def plan_as_json(plan: Operator, observed: Observations, timing: bool, summary: Keys) -> str:
    import json  # few runs need it, so it is left out of start-up

    triggers: Keys = {"Triggers": []} if isinstance(plan, Measured) else {}
    whole = {"Plan": _node(plan, observed, timing, PlanCosts(), {}), **triggers, **summary}
    return json.dumps([whole], indent=2, ensure_ascii=False)


def _node(plan: Operator, observed: Observations, timing: bool, costs: PlanCosts, role: Keys) -> Keys:
    operator = plan.child if isinstance(plan, Measured) else plan
    title, *details = operator.explain()
    identity = _identity(title.removeprefix("Parallel "), operator)
    node: Keys = {"Node Type": None, **role, "Parallel Aware": title.startswith("Parallel "), "Async Capable": False}
    node |= identity
    if operator.estimate:
        node["Startup Cost"], node["Total Cost"] = map(shown, costs.of(operator))
        node["Plan Rows"], node["Plan Width"] = round(operator.estimate.rows), operator.estimate.width
    parts = measurements(plan, observed) if isinstance(plan, Measured) else {}
    if isinstance(plan, Measured):
        node |= _actual(list(parts.values()), timing)
        if observed.shows_buffers:
            pages, index_nodes = buffers(parts.values())
            node |= {"Shared Hit Blocks": pages + index_nodes, "Pages": pages, "Index Nodes": index_nodes}
    for line in [*details, *observed.notes.get(operator, [])]:
        if line.startswith("Index Scan using "):  # the inner side of an index join is no operator of its own
            node = _identity(line, operator) | node
        else:
            label, _, text = line.partition(": ")
            node[label] = f"{node[label]}; {text}" if label in node else _value(label, text)
    if workers := [(int(name.split()[1]), part) for name, part in parts.items() if name != "Leader"]:
        node["Workers"] = [{"Worker Number": number, **_actual([part], timing)} for number, part in workers]

    children = operator.children
    sides = ["Member"] * len(children) if title == "Append" else ["Outer"] + ["Inner"] * len(children)
    below = [(child, {"Parent Relationship": side}) for child, side in zip(children, sides, strict=False)]
    for subplan in subplans(operator):
        below.append((subplan.plan, {"Parent Relationship": subplan.title.split()[0], "Subplan Name": subplan.title}))
    if below:
        node["Plans"] = [_node(child, observed, timing, costs, role) for child, role in below]
    return node


def _identity(title: str, operator: Any) -> Keys:
    """The keys for what a title says."""
    if isinstance(operator, Join) and not title.startswith("Index Scan"):
        kind = operator.kind.value
        method = "Nested Loop" if "Nested Loop" in title else title.replace(f" {kind}Join", " Join")
        return {"Node Type": method, "Join Type": kind.strip() or "Inner"}
    if aggregate := re.fullmatch(r"(?:(Partial|Finalize) )?(Hash)?Aggregate", title):
        strategy = "Hashed" if aggregate[2] else "Plain"
        return {"Node Type": "Aggregate", "Strategy": strategy, "Partial Mode": aggregate[1] or "Simple"}
    if not (scan := re.match(r"(?s)([\w ]+?)(?: using .*)? on (.*)", title)):
        kind, _, text = title.partition(": ")
        label = "Output" if kind.startswith("Project") else kind
        return {"Node Type": kind} | ({label: _value(label, text)} if text else {})
    kind, subject = scan[1], getattr(operator, "title", scan[2])
    name = operator.table.name if hasattr(operator, "table") else getattr(operator, "table_name", subject)
    keys = {"Node Type": kind, "CTE Name" if kind in ("CTE Scan", "WorkTable Scan") else "Relation Name": name}
    if kind in ("Insert", "Update", "Delete"):
        keys |= {"Node Type": "ModifyTable", "Operation": kind}
    if hasattr(operator, "ranges"):
        names = " and ".join(dict.fromkeys(each.index.name for each in operator.ranges))
        direction = "Backward" if kind.endswith("Backward") else "Forward"
        keys |= {"Node Type": "Index Scan", "Scan Direction": direction, "Index Name": names}
    return keys | {"Alias": subject[len(name) + 1 :] or name}


def _actual(parts: list[Measurement], timing: bool) -> Keys:
    """As in PostgreSQL these are averages, and each process counts as a loop. A viewer multiplies them out again."""
    loops = sum(part.loops for part in parts)
    first = sum(part.seconds_to_first_row or part.seconds for part in parts)
    seconds = {"Actual Startup Time": first, "Actual Total Time": sum(part.seconds for part in parts)} if timing else {}
    times = {key: round(total * 1000 / (loops or 1), 3) for key, total in seconds.items()}
    return times | {"Actual Rows": round(sum(part.rows for part in parts) / (loops or 1)), "Actual Loops": loops}


def _value(label: str, text: str) -> int | str | list[str]:
    """
    >>> _value("Sort Key", "f(a, b) DESC, ', ' || c")
    ['f(a, b) DESC', "', ' || c"]
    """
    if label not in _LISTS:
        return int(text) if label.startswith(_NUMBERS) and text.isdecimal() else text
    items, depth = [""], 0
    for piece in re.findall(r"""(?s)'[^']*'|"[^"]*"|, |.""", text):
        depth += (piece in "([") - (piece in ")]")
        if piece == ", " and not depth:
            items.append("")
        else:
            items[-1] += piece
    return items
