"""The bridge between the planner and `search.py`.

That search decides which tables are joined to which. The kernel still chooses a method for each join, and which of
its two sides is kept in memory.
"""

from functools import partial

from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.conditions import bare, equated
from minidb.kernel.planner.join_order import JOIN_SEARCHES, MOST_ROWS, Input, Joined, Search
from minidb.kernel.settings import SWITCH, add_setting

from .search import Column, Condition, Graph, Tree, best_tree, cardinality

add_setting("enable_bushy_joins", False, SWITCH, "Inner joins are ordered by a search of all bushy trees.")

MOST_TABLES = 10
"""The search takes exponential time, so larger joins are left to the kernel."""


def bushy_order(search: Search) -> Input | Joined | None:
    """Return None, and so leave the order to the kernel, if there is a semi join, an anti join or a cross product."""
    if not search.estimator.settings["enable_bushy_joins"]:
        return None
    if len(search.inputs) > MOST_TABLES or any(item.join for item in search.inputs):
        return None
    inputs = {f"t{number}": item for number, item in enumerate(search.inputs, 1)}
    graph = _graph(inputs, search)
    tree = best_tree(graph, partial(cardinality, graph))
    if tree is None:
        return None
    plan = _plan(tree, inputs, graph, search)
    assert _tables(plan.members, inputs) == set(inputs), f"the tree {tree} lacks a table"
    return plan


def _graph(inputs: dict[str, Input], search: Search) -> Graph:
    """Describe the joins in plain values. An expression such as `a.x + 1` counts as a column of its table."""
    graph = Graph({table: item.rows for table, item in inputs.items()}, [], [])
    names: dict[Expression, str] = {}

    def column(side: Expression) -> Column:
        (table,) = _tables(search.inputs_read(side), inputs)
        name = names.setdefault(bare(side), f"c{len(names) + 1}")
        return Column(table, name, max(search.estimator.distinct(side), 1))

    for edge in search.edges:
        for condition in edge.conditions:
            sides = equated(condition)
            is_between_two = search.inputs_read(condition).bit_count() == 2
            if sides and is_between_two and all(search.inputs_read(side).bit_count() == 1 for side in sides):
                graph.equalities.append((column(sides[0]), column(sides[1])))
            else:
                selectivity = search.estimator.selectivity([condition])
                graph.conditions.append(Condition(_tables(edge.members, inputs), selectivity))
    return graph


def _plan(tree: Tree, inputs: dict[str, Input], graph: Graph, search: Search) -> Input | Joined:
    """Give each join of the tree its cheapest method, and the conditions that neither of its sides could test alone."""
    if isinstance(tree, str):
        return inputs[tree]
    left, right = (_plan(side, inputs, graph, search) for side in tree)
    assert not left.members & right.members, f"the tree {tree} has a table twice"
    members = left.members | right.members
    within = [edge for edge in search.edges if not edge.members & ~members]
    edges = [edge for edge in within if edge.members & left.members and edge.members & right.members]
    rows = min(max(cardinality(graph, _tables(members, inputs)), 1), MOST_ROWS)
    candidates = [
        *search.methods(left, right, JoinKind.INNER, edges, rows),
        *search.methods(right, left, JoinKind.INNER, edges, rows),
    ]
    return search.estimator.cheapest(members, candidates)


def _tables(members: int, inputs: dict[str, Input]) -> frozenset[str]:
    """The kernel writes a set of inputs as an integer, with a bit for each."""
    return frozenset(table for table, item in inputs.items() if item.members & members)


JOIN_SEARCHES.append(bushy_order)
