"""EXPLAIN (CHOICES): the access paths and the joins that the planner considered, and what each would have cost.

    Ways to read item
    * Index Scan using item_shop_idx: (shop = 7)  cost=76.25, to fetch 20 rows
      Seq Scan  cost=299.00, to read 20000 rows

Every choice goes through `Estimator.cheapest`. So the query is planned once more, with an estimator that keeps a list.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from minidb.features.explain_formats.plan_costs import shown
from minidb.kernel.executor.operator import Context
from minidb.kernel.planner import logical
from minidb.kernel.planner.access import Access
from minidb.kernel.planner.costs import DISABLED
from minidb.kernel.planner.estimates import Candidate, Estimator
from minidb.kernel.planner.join_order import Input, Joined
from minidb.kernel.planner.logical import Plan
from minidb.kernel.planner.physical import Planner
from minidb.kernel.planner.rules import rewrite

MOST_CHOICES = 60
"""Of more choices than this, only those that the chosen order of joins is built from are shown."""


class _Recorder(Estimator):
    def __init__(self, root: Plan, context: Context) -> None:
        super().__init__(root, context)
        self.choices: list[tuple[object, list[Any]]] = []

    def cheapest(self, goal: object, candidates: Sequence[Candidate]) -> Candidate:
        self.choices.append((goal, sorted(candidates, key=attrgetter("cost"))))
        return super().cheapest(goal, candidates)


def trace_choices(plan: Plan, context: Context) -> list[str]:
    plan = rewrite(plan, context)
    recorder = _Recorder(plan, context)
    Planner(recorder, recorder.collator, parallel=False, shows_estimates=False).whole_query(plan)

    used = _joins_used([candidates[0] for _, candidates in recorder.choices])
    blocks: dict[tuple[str, ...], None] = {}  # the planner may ask the same question twice
    left_out = 0
    for goal, candidates in recorder.choices:
        winner = candidates[0]
        if isinstance(winner, Joined):
            if id(winner) in used or len(recorder.choices) <= MOST_CHOICES:
                blocks[_join_lines(candidates, is_used=id(winner) in used)] = None
            else:
                left_out += 1
        elif isinstance(winner, Access):
            assert isinstance(goal, logical.Scan)
            blocks[_access_lines(goal, candidates, recorder)] = None
        else:  # a feature's goal and candidates describe themselves
            blocks[(f"Ways to {goal}", *_marked([f"{each}  {_cost(each.cost)}" for each in candidates]))] = None
    lines = [line for block in blocks for line in block]
    return lines + ([f"Not shown: the ways to join {left_out} other sets of inputs"] if left_out else [])


def _marked(lines: Sequence[str]) -> list[str]:
    """The cheapest comes first, and has a star."""
    return [f"{' ' if position else '*'} {line}" for position, line in enumerate(lines)]


def _cost(cost: float) -> str:
    """The penalties would hide the real cost, so they are named and left out."""
    return f"cost={shown(cost % (DISABLED / 2)):.2f}"


def _penalty(cost: float) -> str:
    if cost >= DISABLED:
        return " (turned off)"
    return " (a last resort, since the join has a key)" if cost >= DISABLED / 2 else ""


# Access paths


def _access_lines(scan: logical.Scan, candidates: Sequence[Access], estimator: Estimator) -> tuple[str, ...]:
    lines = []
    for cost, path in candidates:
        if path is None:
            lines.append(f"Seq Scan  {_cost(cost)}, to read {scan.table.heap.version_count} rows{_penalty(cost)}")
        else:
            names = " and ".join(dict.fromkeys(each.index.name for each in path.ranges))
            rows = f"to fetch {max(path.rows(scan, estimator), 1):.0f} rows"
            lines.append(f"Index Scan using {names}: {' AND '.join(map(str, path.conditions))}  {_cost(cost)}, {rows}")
    if len(candidates) == 1 and candidates[0].path:
        lines[0] += " (a whole unique key needs no comparing)"
    return f"Ways to read {scan.title}", *_marked(lines)


# Joins


def _joins_used(winners: Sequence[object]) -> set[int]:
    """Return the identities of the joins in the final trees. Each search ends with the one tree of all its inputs."""
    used: set[int] = set()
    seen_inputs: set[Plan] = set()
    for winner in reversed(winners):
        if isinstance(winner, Joined):
            parts = list(_parts(winner))
            inputs = {part.plan for part in parts if isinstance(part, Input)}
            if inputs.isdisjoint(seen_inputs):
                used.update(map(id, parts))
            seen_inputs |= inputs
    return used


def _parts(tree: Input | Joined) -> Iterator[Input | Joined]:
    yield tree
    if isinstance(tree, Joined):
        yield from _parts(tree.left)
        yield from _parts(tree.right)


def _join_lines(candidates: Sequence[Joined], is_used: bool) -> tuple[str, ...]:
    winner = candidates[0]
    inputs = sorted((part for part in _parts(winner) if isinstance(part, Input)), key=lambda part: part.members)
    title = f"Ways to join {', '.join(map(_name, inputs))}, giving {winner.rows:.0f} rows"
    lines = list(dict.fromkeys(map(_join_line, candidates)))
    return title + ("" if is_used else " (not in the final order)"), *_marked(lines)


def _join_line(join: Joined) -> str:
    """Say what is joined to what, and how much of the cost is for the last join."""
    right = f"{_name(join.right)} ({join.right.rows:.0f} rows)"
    if join.probe:
        method = "Index Nested Loop "
        indexes = " and ".join(dict.fromkeys(each.index.name for each in join.probe.path.ranges))
        right = f"{indexes} ({join.probe.rows_found:.0f} rows each time)"
    elif join.method:
        method = join.method.cost.__name__.removesuffix("join_cost").replace("_", " ").title()
    else:
        method = "Nested Loop "
    sides = f"{_name(join.left)} ({join.left.rows:.0f} rows) to {right}"
    cost = f"{_cost(join.cost)}, of which {_cost(join.own_cost).removeprefix('cost=')} for this join"
    return f"{method}{join.kind.value}Join of {sides}  {cost}{_penalty(join.cost)}"


def _name(tree: Input | Joined) -> str:
    if isinstance(tree, Joined):
        return f"[{_name(tree.left)}, {_name(tree.right)}]"
    nodes = list(tree.plan.walk())
    tables = [node.title for node in nodes if isinstance(node, logical.Scan)]
    if len(tables) == 1 and all(isinstance(node, logical.Scan | logical.Filter | logical.Project) for node in nodes):
        return tables[0]
    top = next(node for node in nodes if not isinstance(node, logical.Filter | logical.Project))
    return type(top).__name__ + (f" of {' and '.join(tables)}" if tables else "")
