"""Choosing the order of joins, and a method for each.

Inner joins can be done in any order, and the best order may be a million times as fast as the worst. The search uses
dynamic programming, as System R did. For three inputs, it takes two rounds:

    round 1   find the cheapest way to join {a, b}, {a, c} and {b, c}
    round 2   find the cheapest way to join {a, b, c}, by adding the missing input to each of those

There are 2**n sets of n inputs, so each round extends only its most promising sets. For a few tables that is all of
them. A set of inputs is an integer with a bit for each input, so 0b101 is {a, c}.

The right side of a semi or an anti join is an input like the others. It only filters, so it may be added as soon as the
tree has the inputs that its conditions read. An outer join cannot move, and is a search of its own with two inputs.

There are three methods. A nested loop tries every pair of rows, and always works. A hash join needs an equality between
the two sides. An index nested loop needs an index of the right table in which each left row gives some key ranges.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from heapq import nsmallest
from math import prod
from typing import NamedTuple, TypeAlias

from minidb.kernel.executor.batches.joins import HashJoin, Join, JoinKind
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.planner import access, costs, logical
from minidb.kernel.planner.access import IndexPath, TableRead
from minidb.kernel.planner.conditions import avoids, equated, is_correlated, is_risky, is_volatile
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Plan, Variable, variables_in
from minidb.kernel.settings import Settings

EFFORT = 5000
"""About how many joins are costed for one query."""
MOST_ROWS = 1e100
"""An estimate is capped, so that the product of many tables cannot overflow."""


class JoinMethod(NamedTuple):
    """A way to join two inputs on equal keys."""

    cost: Callable[[float, float, float, Settings], float]
    """This takes the same arguments as `hash_join_cost`. A method whose cost is infinite is never chosen."""
    make: Callable[..., Join]
    """This takes the same arguments as `HashJoin`, and returns the operator."""


JOIN_METHODS = [JoinMethod(costs.hash_join_cost, HashJoin)]
"""Extension point: the methods that are tried for each join that has an equality between its two sides."""


Leaf: TypeAlias = tuple[Plan, logical.Join | None]
"""The `plan` and the `join` of an input."""


class Input(NamedTuple):
    """A leaf of a tree of joins."""

    members: int
    rows: float
    cost: float
    plan: Plan
    join: logical.Join | None = None
    """The join whose right side it is, unless that is an inner join. The input can be added only by that join."""


class Probe(NamedTuple):
    """How an index nested loop searches its right table."""

    read: TableRead
    path: IndexPath
    rows_found: float
    """How many rows the index is expected to find for each left row."""


class Joined(NamedTuple):
    """A tree of joins. If it has neither a `method` nor a `probe`, its top join is a nested loop."""

    members: int
    """The set of inputs that it joins."""
    rows: float
    cost: float
    left: Input | Joined
    right: Input | Joined
    kind: JoinKind
    conditions: list[Expression]
    method: JoinMethod | None = None
    probe: Probe | None = None

    @property
    def own_cost(self) -> float:
        """The cost of the top join alone. An index nested loop does not read its right input."""
        return self.cost - self.left.cost - (0 if self.probe else self.right.cost)


class Edge(NamedTuple):
    """An edge of the join graph: the conditions that can be tested as soon as this set of inputs has been joined."""

    members: int
    conditions: list[Expression]
    selectivity: float
    key_selectivity: float
    """The selectivity of its equalities alone."""
    keys: list[tuple[int, int]]
    """For each equality, the sets of inputs that its two sides read. Each pair is here in both orders."""


JOIN_SEARCHES: list[Callable[[Search], Input | Joined | None]] = []
"""Extension point: other searches for an order of joins. One that returns None leaves the choice to the next."""


def best_join(join: logical.Join, estimator: Estimator) -> Input | Joined:
    """Return the cheapest tree for this join, together with the joins below it that may be reordered with it."""
    if not _may_reorder(join):
        return Search([(join.left, None), (join.right, join)], [], estimator).best_order()
    search = Search(*_flattened(join), estimator)
    for other_search in JOIN_SEARCHES:
        if tree := other_search(search):
            return tree
    return search.best_order()


def _may_reorder(join: logical.Join) -> bool:
    return (join.kind is JoinKind.INNER or join.kind.filters_left) and not any(map(is_volatile, join.conditions))


def _flattened(plan: Plan) -> tuple[list[Leaf], list[Expression]]:
    """Return the inputs of a tree of joins that may be reordered, and the conditions of its inner joins."""
    if not (isinstance(plan, logical.Join) and _may_reorder(plan)):
        return [(plan, None)], []
    left_leaves, left_conditions = _flattened(plan.left)
    if plan.kind.filters_left:
        return [*left_leaves, (plan.right, plan)], left_conditions
    right_leaves, right_conditions = _flattened(plan.right)
    return left_leaves + right_leaves, [*left_conditions, *right_conditions, *plan.conditions]


class Search:
    """The join graph of some inputs, and the search for the cheapest tree that joins them."""

    def __init__(self, leaves: Sequence[Leaf], conditions: Sequence[Expression], estimator: Estimator) -> None:
        self.estimator = estimator
        self.inputs = [self._input(1 << number, *leaf) for number, leaf in enumerate(leaves)]
        self._input_of = {variable: item.members for item in self.inputs for variable in item.plan.outputs}
        self._probes: dict[tuple[int, ...], list[Probe]] = {}

        # A condition that does not link two inputs waits for the last inner join.
        everything = sum(item.members for item in self.inputs if not item.join)
        grouped: dict[int, list[Expression]] = {}
        for condition in conditions:
            members = self.inputs_read(condition)
            grouped.setdefault(members if members.bit_count() > 1 else everything, []).append(condition)
        for item in self.inputs:
            if item.join:  # its conditions must all be tested together
                others = self.inputs_read(*item.join.conditions) & ~item.members
                grouped[item.members | (others or everything)] = list(item.join.conditions)
        self.edges = [self._edge(members, group) for members, group in grouped.items()]
        self._edges_at = {bit: [edge for edge in self.edges if edge.members & bit] for bit, *_ in self.inputs}

    def best_order(self) -> Input | Joined:
        """Each round adds one input to each promising tree, and keeps the cheapest tree for each set of inputs."""
        width = max(EFFORT // len(self.inputs) ** 2, 2)
        trees: list[Input | Joined] = list(self._first_inputs())
        for _ in self.inputs[1:]:
            by_inputs: dict[int, list[Joined]] = {}
            # A tree's rows count against it, because the next join will have to pay for them.
            for tree in nsmallest(width, trees, key=lambda tree: tree.cost + tree.rows * costs.STORED_ROW_COST):
                for joined in self._with_one_more(tree):
                    by_inputs.setdefault(joined.members, []).append(joined)
            trees = [self.estimator.cheapest(members, candidates) for members, candidates in by_inputs.items()]
        return trees[0]

    def _first_inputs(self) -> Iterator[Input]:
        """Yield the inputs with which a tree may start. The right side of a semi join may, without its duplicates."""
        for item in self.inputs:
            if not item.join:
                yield item
            elif distinct := item.join.distinct_right():
                rows = self.estimator.rows(distinct)
                yield Input(item.members, rows, item.cost + costs.aggregate_cost(item.rows, rows), distinct)

    def _with_one_more(self, tree: Input | Joined) -> Iterator[Joined]:
        """Yield the ways to add one input. A cross product is considered only if there is no other way."""
        options = []
        for item in self.inputs:
            if not item.members & tree.members:
                missing = ~(tree.members | item.members)
                options.append((item, [edge for edge in self._edges_at[item.members] if not edge.members & missing]))
        linked = [(item, edges) for item, edges in options if edges]
        for item, edges in linked or options:
            if not item.join:
                rows = tree.rows * item.rows * prod(edge.selectivity for edge in edges)
                yield from self.methods(tree, item, JoinKind.INNER, edges, min(max(rows, 1), MOST_ROWS))
            elif edges:
                rows = self.estimator.join_rows(item.join, tree.rows)
                yield from self.methods(tree, item, item.join.kind, edges, min(max(rows, 1), MOST_ROWS))

    def methods(
        self, tree: Input | Joined, item: Input | Joined, kind: JoinKind, edges: list[Edge], rows: float
    ) -> Iterator[Joined]:
        """Yield a candidate for each method that can join `item` to `tree`, on these edges, and give so many rows."""
        check_interrupts()
        settings = self.estimator.settings
        members, input_cost = tree.members | item.members, tree.cost + item.cost
        conditions = [condition for edge in edges for condition in edge.conditions]
        keys = (sides for edge in edges for sides in edge.keys)
        has_keys = any(not one & tree.members and not other & item.members for one, other in keys)

        # The right side is kept in memory, so it should be the smaller one. On a tie, the new input is streamed, so
        # that a subquery can stop reading it. A semi join stays as it is, since only its left rows can stop early.
        stays = tree.rows > item.rows or (kind.filters_left and tree.rows == item.rows)
        left, right, turned_kind = (tree, item, kind) if stays else (item, tree, kind.mirrored)
        sizes = left.rows, right.rows, rows

        # An estimate of one row is often wrong, and a nested loop would then be quadratic. So prefer the keys.
        cost = costs.nested_loop_cost(*sizes, settings) + (costs.DISABLED / 2 if has_keys else 0)
        sides = (tree, item, kind) if kind.filters_left else (left, right, turned_kind)
        yield Joined(members, rows, input_cost + cost, *sides, conditions)
        for method in JOIN_METHODS if has_keys else ():
            # An inner join pays for each pair of rows with equal keys, even if another condition then rejects it.
            pairs = left.rows * right.rows * prod(edge.key_selectivity for edge in edges)
            cost = method.cost(left.rows, right.rows, max(rows, pairs) if kind is JoinKind.INNER else rows, settings)
            yield Joined(members, rows, input_cost + cost, left, right, turned_kind, conditions, method)
        if isinstance(item, Input) and not kind.keeps_right:
            key = item.members, *(edge.members for edge in edges)
            if key not in self._probes:
                self._probes[key] = list(self._find_probes(item.plan, conditions))
            for probe in self._probes[key]:  # the table is not scanned, so its own cost is left out
                searches = tree.rows * len(probe.path.ranges)
                cost = tree.cost + costs.index_join_cost(searches, tree.rows * probe.rows_found, rows, settings)
                yield Joined(members, rows, cost, tree, item, kind, conditions, probe=probe)

    def _find_probes(self, plan: Plan, conditions: list[Expression]) -> Iterator[Probe]:
        """If the input is a table, yield each path through its indexes that depends on the left row."""
        read = access.table_read(plan)
        if read is None or any(is_volatile(own) or is_correlated(own) for own in read.conditions):
            return
        indexes = read.scan.table.indexes
        # A limit such as `a.x / a.y` would be computed before the condition that guards it.
        with_ranges = self.estimator.settings.enable_range_joins
        usable = tuple(each for each in conditions if equated(each) or (with_ranges and not is_risky(each)))
        # The table's own conditions may narrow the ranges of an index on several columns, or allow a partial index.
        wide = [index for index in indexes if len(index.keys) > 1 or not index.is_plain]
        keys = [read.scan.columns[position] for index in wide for position in index.positions]
        own = tuple(each for each in read.conditions if not avoids(each, keys))
        for chosen in [usable, own + usable] if own else [usable]:
            for path in access.index_paths(TableRead(read.scan, chosen), indexes, self.estimator):
                if variables_in(path.ranges):
                    yield Probe(read, path, max(path.rows(read.scan, self.estimator), 1))

    def _input(self, bit: int, plan: Plan, join: logical.Join | None) -> Input:
        """Only a table needs a cost, since an index join can avoid it. Other inputs cost the same in every order."""
        read = access.table_read(plan)
        cost = access.best_path(read, self.estimator).cost if read else 0
        return Input(bit, self.estimator.rows(plan), cost, plan, join)

    def _edge(self, members: int, conditions: list[Expression]) -> Edge:
        equalities = filter(None, map(equated, conditions))
        sides = [(self.inputs_read(one), self.inputs_read(other)) for one, other in equalities]
        keys = [pair for one, other in sides if one and other for pair in ((one, other), (other, one))]
        selectivity = self.estimator.selectivity
        return Edge(members, conditions, selectivity(conditions), selectivity(list(filter(equated, conditions))), keys)

    def inputs_read(self, *expressions: Expression) -> int:
        """Return the set of inputs whose columns these expressions read."""
        return sum({self._input_of.get(variable, 0) for variable in variables_in(expressions)})


def join_keys(
    conditions: Sequence[Expression], left: Collection[Variable], right: Collection[Variable]
) -> dict[Expression, tuple[Expression, Expression]]:
    """Find the equalities between the two inputs of a join. For each, give its left input's side and then the other."""
    left, right = set(left), set(right)
    keys = {}
    for condition in conditions:
        if sides := equated(condition):
            for one, other in sides, sides[::-1]:
                if avoids(one, right) and avoids(other, left) and not avoids(one, left) and not avoids(other, right):
                    keys[condition] = one, other
    return keys
