"""Nested items add their sets up, and a CUBE takes or leaves each of its items."""

from collections.abc import Iterator
from itertools import chain, product

from minidb.features.rollup import sets_of
from minidb.kernel.errors import SqlError, SqlState

from .grammar import Cube, GroupingSets

MOST_CUBE_ITEMS = 12


@sets_of.register
def _listed_sets(item: GroupingSets, numbers: Iterator[int]) -> list[list[int]]:
    return [chosen for inner in item.items for chosen in sets_of(inner, numbers)]


@sets_of.register
def _all_subsets(item: Cube, numbers: Iterator[int]) -> list[list[int]]:
    if len(item.items) > MOST_CUBE_ITEMS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"CUBE is limited to {MOST_CUBE_ITEMS} elements", item.span)
    taken_or_left = [[*sets_of(part, numbers), []] for part in item.items]
    return [list(chain(*parts)) for parts in product(*taken_or_left)]
