"""Choosing the order of joins, and a method for each.

Inner joins can be done in any order, and the best may be a million times as fast as the worst. This is dynamic
programming: find the cheapest way to join each pair of inputs, from those the cheapest for each three, and so on.
There are 2**n sets of n inputs, so each round keeps only the most promising. For a few tables that is all of them.

A set of inputs is an integer with a bit for each.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from heapq import nsmallest
from math import prod
from typing import NamedTuple

from minidb.kernel.executor.joins.join import JoinKind
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.guard import check_interrupts
from minidb.kernel.planner import costs, logical
from minidb.kernel.planner.access import IndexPath, best_path, comparisons, index_paths, table_read
from minidb.kernel.planner.conditions import equated, is_correlated, is_volatile
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, variables_in
from minidb.kernel.settings import Settings

EFFORT = 5000
"""About how many joins are costed for one query."""
_HUGE = 1e100


class Method(Enum):
    HASH = auto()
    NESTED_LOOP = auto()
    INDEX = auto()


class Input(NamedTuple):
    members: int
    rows: float
    cost: float
    plan: Plan


class Joined(NamedTuple):
    members: int
    rows: float
    cost: float
    left: Input | Joined
    right: Input | Joined
    kind: JoinKind
    conditions: list[Expression]
    method: Method
    path: IndexPath | None = None
    fetched: float = 0
    """How many rows the index finds for each left row."""


class Link(NamedTuple):
    """The conditions that need just these inputs."""

    members: int
    conditions: list[Expression]
    selectivity: float
    keys: list[tuple[int, int]]
    """For each equality, the inputs that its two sides read."""


def plan_joins(join: logical.Join, estimator: Estimator, settings: Settings) -> Input | Joined:
    if not _may_reorder(join):
        search = _Search([join.left, join.right], join.conditions, estimator, settings)
        return search.join_as_written(join.kind, estimator.rows(join))
    plans: list[Plan] = []
    conditions: list[Expression] = []

    def flatten(plan: Plan) -> None:
        if isinstance(plan, logical.Join) and _may_reorder(plan):
            flatten(plan.left)
            flatten(plan.right)
            conditions.extend(plan.conditions)
        else:
            plans.append(plan)

    flatten(join)
    return _Search(plans, conditions, estimator, settings).best_order()


def _may_reorder(join: logical.Join) -> bool:
    return join.kind is JoinKind.INNER and not any(map(is_volatile, join.conditions))


class _Search:
    def __init__(
        self, plans: Sequence[Plan], conditions: Sequence[Expression], estimator: Estimator, settings: Settings
    ) -> None:
        self._estimator, self._settings = estimator, settings
        self._inputs = [
            Input(1 << at, estimator.rows(plan), self._cost_alone(plan), plan) for at, plan in enumerate(plans)
        ]
        self._owners = {variable: item.members for item in self._inputs for variable in item.plan.outputs}
        everything, grouped = 2 ** len(plans) - 1, dict[int, list[Expression]]()
        for condition in conditions:
            members = self._members([condition])
            grouped.setdefault(members if members.bit_count() > 1 else everything, []).append(condition)
        links = [self._link(members, items) for members, items in grouped.items()]
        self._links = {item.members: [link for link in links if link.members & item.members] for item in self._inputs}
        self._paths: dict[tuple[int, ...], list[tuple[IndexPath, float]]] = {}

    def best_order(self) -> Input | Joined:
        width = max(EFFORT // len(self._inputs) ** 2, 2)
        trees: list[Input | Joined] = list(self._inputs)
        for _ in self._inputs[1:]:
            best: dict[int, Joined] = {}
            for tree in nsmallest(width, trees, key=lambda tree: tree.cost + costs.still_to_pay(tree.rows)):
                for joined in self._extensions(tree):
                    if joined.members not in best or joined.cost < best[joined.members].cost:
                        best[joined.members] = joined
            trees = list(best.values())
        return trees[0]

    def join_as_written(self, kind: JoinKind, rows: float) -> Joined:
        left, right = self._inputs
        return min(self._methods(left, right, kind, self._links[right.members], rows), key=lambda tree: tree.cost)

    def _extensions(self, tree: Input | Joined) -> Iterator[Joined]:
        """The ways to add one input. One that no condition links to the tree is added only if all are like that."""
        options = [
            (item, [link for link in self._links[item.members] if not link.members & ~(tree.members | item.members)])
            for item in self._inputs
            if not item.members & tree.members
        ]
        for item, links in [option for option in options if option[1]] or options:
            rows = min(max(tree.rows * item.rows * prod(link.selectivity for link in links), 1), _HUGE)
            yield from self._methods(tree, item, JoinKind.INNER, links, rows)

    def _methods(
        self, tree: Input | Joined, item: Input, kind: JoinKind, links: list[Link], rows: float
    ) -> Iterator[Joined]:
        check_interrupts()
        members, settings = tree.members | item.members, self._settings
        conditions = [condition for link in links for condition in link.conditions]
        has_keys = any(item.members in sides and not sides[0] & sides[1] for link in links for sides in link.keys)
        # The smaller side is the one to keep in memory. A tie streams the new input, so an EXISTS can stop reading it.
        left, right, turned = (tree, item, kind) if tree.rows > item.rows else (item, tree, kind.mirrored)
        cost = costs.nested_loop(left.rows, right.rows, rows, has_keys, settings)
        yield Joined(members, rows, tree.cost + item.cost + cost, left, right, turned, conditions, Method.NESTED_LOOP)
        if not has_keys:
            return
        cost = costs.hash_join(left.rows, right.rows, rows, settings)
        yield Joined(members, rows, tree.cost + item.cost + cost, left, right, turned, conditions, Method.HASH)
        if settings.enable_indexscan and not kind.keeps_right:
            for path, fetched in self._index_paths(item, links):
                cost = tree.cost + costs.index_join(tree.rows, tree.rows * fetched, rows, settings)
                yield Joined(members, rows, cost, tree, item, kind, conditions, Method.INDEX, path, fetched)

    def _index_paths(self, item: Input, links: list[Link]) -> list[tuple[IndexPath, float]]:
        """The indexes that these links can probe, and how many rows a probe finds."""
        key = item.members, *(link.members for link in links)
        if key not in self._paths:
            self._paths[key] = []
            read = table_read(item.plan)
            if read and not any(is_volatile(test) or is_correlated(test) for test in read.conditions):
                conditions = [condition for link in links for condition in link.conditions]
                equalities = [found for found in comparisons(read.scan, conditions) if found.operator == "="]
                for path in index_paths(read.scan, equalities, self._estimator.collator):
                    values = prod(self._estimator.distinct(found.column) for found in path.equal)
                    self._paths[key].append((path, max(self._estimator.rows(read.scan) / values, 1)))
        return self._paths[key]

    def _link(self, members: int, conditions: list[Expression]) -> Link:
        sides = [(self._members([pair[0]]), self._members([pair[1]])) for pair in map(equated, conditions) if pair]
        return Link(members, conditions, self._estimator.selectivity(conditions), [pair for pair in sides if all(pair)])

    def _members(self, expressions: Iterable[Expression]) -> int:
        return sum({self._owners.get(variable, 0) for variable in variables_in(expressions)})

    def _cost_alone(self, plan: Plan) -> float:
        """Only a table can be left unread, by going through its index. Any other input costs every order the same."""
        read = table_read(plan)
        return best_path(read, self._estimator, self._settings)[0] if read else 0
