"""Cardinalities by equivalence classes, and a search that builds each connected set from two smaller ones.

The search is known as DPsize. For the chain a - b - c - d it fills in its table in this order:

    size 2   ab, bc, cd
    size 3   abc, from a + bc or ab + c, and bcd likewise
    size 4   abcd, from a + bcd, ab + cd or abc + d

Only sets that are in the table are ever combined, so a set that is not connected never comes up.
"""

from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias

Tree: TypeAlias = "str | tuple[Tree, Tree]"
"""A table's name, or the join of two trees. `(("a", "b"), ("c", "d"))` is bushy."""
Size: TypeAlias = Callable[[frozenset[str]], float]
"""A function that says how many rows the join of some tables has."""


class Column(NamedTuple):
    table: str
    name: str
    distinct: float
    """How many distinct values it has in the whole table, before any filter."""


class Condition(NamedTuple):
    """A condition on two or more tables that is not an equality of two columns, such as `a.x < b.y`."""

    tables: frozenset[str]
    selectivity: float


class Graph(NamedTuple):
    """A join graph: the tables of a query, and the conditions between them."""

    rows: dict[str, float]
    """For each table, how many of its rows pass its own filter. This is at least 1."""
    equalities: list[tuple[Column, Column]]
    """The two columns of an equality are of different tables."""
    conditions: list[Condition]


def cardinality(graph: Graph, tables: frozenset[str]) -> float:
    """Estimate how many rows the join of these tables has."""
    rows = prod(graph.rows[table] for table in tables)
    for columns in _equivalence_classes(graph, tables):
        counts = sorted(min(column.distinct, graph.rows[column.table]) for column in columns)
        rows /= prod(counts[1:])
    return rows * prod(condition.selectivity for condition in graph.conditions if condition.tables <= tables)


def _equivalence_classes(graph: Graph, tables: frozenset[str]) -> list[set[Column]]:
    """Group the columns that the equalities among these tables make equal."""
    classes: list[set[Column]] = []
    for one, other in graph.equalities:
        if one.table in tables and other.table in tables:
            touched = [columns for columns in classes if one in columns or other in columns]
            classes = [columns for columns in classes if columns not in touched]
            classes.append({one, other}.union(*touched))
    return classes


def cost(tree: Tree, size: Size) -> float:
    """Return the number of rows that all the joins of a tree give, added up."""
    if isinstance(tree, str):
        return 0
    left, right = tree
    return cost(left, size) + cost(right, size) + size(_tables_of(tree))


def _tables_of(tree: Tree) -> frozenset[str]:
    if isinstance(tree, str):
        return frozenset([tree])
    left, right = tree
    return _tables_of(left) | _tables_of(right)


class _Best(NamedTuple):
    """The cheapest tree for one set of tables."""

    tables: frozenset[str]
    tree: Tree
    cost: float
    neighbours: frozenset[str]
    """The tables that have an edge to one of these."""


def best_tree(graph: Graph, size: Size) -> "Tree | None":
    """Return the cheapest tree that joins all the tables without a cross product, or None if there is no such tree."""
    by_count = {1: [_Best(frozenset([table]), table, 0, _neighbours(graph, table)) for table in graph.rows]}
    for count in range(2, len(graph.rows) + 1):
        splits: dict[frozenset[str], list[tuple[_Best, _Best]]] = {}
        for left, right in _joinable_pairs(by_count, count):
            splits.setdefault(left.tables | right.tables, []).append((left, right))
        by_count[count] = []
        for tables, pairs in splits.items():
            # The last join gives the same rows however the set is split, so only the two sides decide.
            left, right = min(pairs, key=lambda pair: pair[0].cost + pair[1].cost)
            total = left.cost + right.cost + size(tables)
            by_count[count].append(_Best(tables, (left.tree, right.tree), total, left.neighbours | right.neighbours))
    whole = by_count[len(graph.rows)]
    return whole[0].tree if whole else None


def _joinable_pairs(by_count: dict[int, list[_Best]], count: int) -> Iterator[tuple[_Best, _Best]]:
    """Yield the pairs of sets that have `count` tables together, no table in common, and an edge between them."""
    for left_count in range(1, count // 2 + 1):
        for left, right in product(by_count[left_count], by_count[count - left_count]):
            if left.tables.isdisjoint(right.tables) and not left.neighbours.isdisjoint(right.tables):
                yield left, right


def _neighbours(graph: Graph, table: str) -> frozenset[str]:
    edges = [frozenset([one.table, other.table]) for one, other in graph.equalities]
    edges += [condition.tables for condition in graph.conditions if len(condition.tables) == 2]
    return frozenset(other for edge in edges if table in edge for other in edge - {table})
