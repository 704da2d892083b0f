"""Estimating the size of a join, and finding the cheapest tree of joins. LAB.md has the rules."""

from collections.abc import Callable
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
    raise NotImplementedError("cardinality in minidb/features/join_ordering/search.py is yours to write: see LAB.md")


def cost(tree: Tree, size: Size) -> float:
    """Return the number of rows that all the joins of a tree give, added up."""
    raise NotImplementedError("cost in minidb/features/join_ordering/search.py is yours to write: see LAB.md")


def best_tree(graph: Graph, size: Size) -> "Tree | None":
    """Return the cheapest tree that joins all the tables without a cross product, or None if there is no such tree."""
    raise NotImplementedError("best_tree in minidb/features/join_ordering/search.py is yours to write: see LAB.md")
