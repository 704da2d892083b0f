"""Join ordering. The checks add up the rows of a tree's joins, and count the sets that a search asks about."""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import cache
from importlib import import_module
from itertools import combinations, pairwise
from math import isclose
from typing import Any, TypeAlias

from .reports import WrongError, brief, expect, expect_in_any_order, given, require
from .tools import database

search = import_module("minidb.features.join_ordering.search")

Size: TypeAlias = Callable[[frozenset[str]], float]

MOST_LINES = 5_000_000


def check_cardinality(
    rows: dict[str, int], distinct: dict[str, int], where: str, wanted: dict[str, float], **selectivities: float
) -> None:
    """A table's name is one letter, so "ab" stands for the set of a and b. `ab=0.5` is a condition on that set."""
    columns = {name: search.Column(*name.split("."), count) for name, count in distinct.items()}
    equalities = [(columns[one], columns[other]) for one, other in re.findall(r"(\S+) = (\S+)", where)]
    conditions = [search.Condition(frozenset(tables), fraction) for tables, fraction in selectivities.items()]
    graph = search.Graph(rows, equalities, conditions)
    before = deepcopy(graph)
    for tables, answer in wanted.items():
        given(
            f"cardinality of {names(tables)}, with the rows {rows}\n"
            f"the equalities {where or '(none)'}, and the distinct values {distinct}\n"
            f"other conditions, by their tables: {selectivities or '(none)'}"
        )
        expect_number(search.cardinality(graph, frozenset(tables)), answer, "rows")
        require(graph == before, "no change to the Graph", "a Graph that the call has changed")


def expect_number(got: object, wanted: float, unit: str) -> None:
    require(isinstance(got, int | float) and isclose(got, wanted), f"{wanted:,.10g} {unit}", brief(got))


def names(tables: Sequence[str] | frozenset[str]) -> str:
    return "{" + ", ".join(sorted(tables)) + "}"


def stage1_selectivities() -> None:
    """A join has the product of its tables' rows, times the selectivities of the conditions among them."""
    rows = {"a": 1000, "b": 200, "c": 30}
    distinct = {"a.x": 50, "b.x": 200, "b.y": 10, "c.y": 5}
    wanted = {"a": 1000.0, "ab": 1000, "bc": 600, "ac": 30_000, "abc": 3000}
    check_cardinality(rows, distinct, "a.x = b.x AND b.y = c.y", wanted)
    check_cardinality(rows, {}, "", {"a": 1000, "ab": 50_000, "bc": 6000, "abc": 150_000}, ab=0.25, abc=0.1)
    distinct = {"a.x": 1000, "b.x": 20, "a.y": 4, "b.y": 150, "a.z": 3, "b.z": 3}
    check_cardinality(rows, distinct, "a.x = b.x AND a.y = b.y AND a.z = b.z", {"ab": 4 / 9})


def stage1_filtered_tables() -> None:
    """A column has no more distinct values than its table has rows left."""
    check_cardinality({"a": 10, "b": 5000}, {"a.x": 1000, "b.x": 20}, "a.x = b.x", {"ab": 2500})
    check_cardinality({"a": 10, "b": 40}, {"a.x": 1000, "b.x": 2000}, "a.x = b.x", {"ab": 10})


def stage1_equivalence_classes() -> None:
    """An equality that follows from the others rejects no more rows."""
    rows = dict.fromkeys("abcd", 1000)
    distinct = {"a.x": 10, "b.x": 100, "c.x": 20, "d.x": 50}
    check_cardinality(rows, distinct, "a.x = b.x AND b.x = a.x", {"ab": 10_000})
    check_cardinality(rows, distinct, "a.x = b.x AND b.x = c.x AND a.x = c.x", {"abc": 500_000, "ac": 50_000})
    distinct |= {"c.x": 50, "d.x": 20}
    wanted = {"abc": 200_000.0, "abd": 10_000_000, "ad": 1_000_000, "abcd": 10_000_000}
    check_cardinality(rows, distinct, "a.x = b.x AND c.x = d.x AND b.x = c.x", wanted)


def stage2_cost() -> None:
    """A tree costs the rows of all its joins. A table alone costs nothing."""
    sizes = {"a": 7, "b": 7, "c": 7, "d": 7, "ab": 1, "cd": 20, "abc": 300, "bcd": 4000, "abcd": 50_000}
    trees = {
        "a": 0,
        ("b", "a"): 1,
        ((("a", "b"), "c"), "d"): 50_301,
        ("a", ("b", ("c", "d"))): 54_020,
        (("a", "b"), ("c", "d")): 50_021,
    }

    def size(tables: frozenset[str]) -> float:
        require(isinstance(tables, frozenset), "a frozenset as the argument of size", brief(tables))
        name = "".join(sorted(tables))
        require(name in sizes, "calls of size for the tables below a join", f"a call for {names(tables)}")
        return sizes[name]

    for tree, wanted in trees.items():
        given(f"cost of {tree!r}, where the sizes are {sizes}")
        expect_number(search.cost(tree, size), wanted, "rows")
    given("cost of ('course', 'exam'), where the size of a set is the number of tables in it")
    expect_number(search.cost(("course", "exam"), len), 2, "rows")


class Shape:
    """A join graph whose sizes are made up, so that the search is checked apart from `cardinality`."""

    def __init__(self, tables: Sequence[str], edges: Sequence[tuple[str, str]]) -> None:
        self.tables, self.edges = tables, edges
        self.graph = search.Graph(dict.fromkeys(tables, 100), [], [])
        for number, edge in enumerate(edges):
            if number % 3 == 2:
                self.graph.conditions.append(search.Condition(frozenset(edge), 0.5))
            else:
                self.graph.equalities.append(tuple(search.Column(table, f"c{number}", 10) for table in edge))

    def __str__(self) -> str:
        edges = ", ".join(f"{one}-{other}" for one, other in self.edges)
        return f"the tables {names(self.tables)}, with the edges {edges or '(none)'}"

    def has_edge(self, left: frozenset[str], right: frozenset[str]) -> bool:
        return any(not left.isdisjoint(edge) and not right.isdisjoint(edge) for edge in self.edges)

    def joins_of(self, tree: object) -> list[frozenset[str]]:
        """Return the set of tables of each join, once the tree is known to be one that the search may give."""
        joins = []

        def tables_of(part: object) -> frozenset[str]:
            if isinstance(part, str):
                return frozenset([part])
            if not (isinstance(part, tuple) and len(part) == 2):
                raise WrongError("a tree: a table's name, or a tuple of two trees", brief(tree))
            left, right = map(tables_of, part)
            require(left.isdisjoint(right), "each table once", brief(tree))
            require(self.has_edge(left, right), "no cross product", f"{names(left)} joined to {names(right)}")
            joins.append(left | right)
            return left | right

        require(tables_of(tree) == set(self.tables), "a tree of all the tables", brief(tree))
        return joins

    def every_tree(self, tables: frozenset[str]) -> Iterator[Any]:
        """Yield the trees without a cross product, one by one. There are far too many for this to be a solution."""
        first, *others = sorted(tables)
        if not others:
            yield first
        for count in range(len(others)):
            for companions in combinations(others, count):
                left = frozenset([first, *companions])
                if self.has_edge(left, tables - left):
                    yield from ((one, two) for one in self.every_tree(left) for two in self.every_tree(tables - left))


def sizes_of(**small: int) -> Size:
    """With `ab=10`, the join of a and b has 10 rows. A set that is not named has 1,000."""
    return lambda tables: small.get("".join(sorted(tables)), 1000)


def made_up_sizes(seed: int) -> Size:
    return cache(lambda tables: random.Random(f"{seed} {names(tables)}").randrange(1, 1000))


def check_cheapest(shape: Shape, size: Size, more: str = "") -> None:
    """Compare the search's tree with every other."""
    given(f"best_tree for {shape}{more}")
    before = deepcopy(shape.graph)
    tree = search.best_tree(shape.graph, size)
    require(shape.graph == before, "no change to the Graph", "a Graph that the call has changed")
    joins = shape.joins_of(tree)
    best = min(shape.every_tree(frozenset(shape.tables)), key=lambda other: sum(map(size, shape.joins_of(other))))

    def described(tree: object) -> str:
        sizes = [size(tables) for tables in shape.joins_of(tree)]
        return f"{tree}, which costs {' + '.join(map(str, sizes))} = {sum(sizes)}"

    is_cheapest = sum(map(size, joins)) == sum(map(size, shape.joins_of(best)))
    require(is_cheapest, f"a tree as cheap as {described(best)}", described(tree))


def numbered(count: int) -> list[str]:
    return [f"t{number}" for number in range(1, count + 1)]


def stage3_bushy() -> None:
    """Both sides of a join may be joins, and the smallest first join need not lead to the cheapest tree."""
    check_cheapest(Shape("a", []), len)
    check_cheapest(Shape("ab", [("b", "a")]), len)
    chain = Shape("abcd", list(pairwise("abcd")))
    check_cheapest(chain, sizes_of(ab=10, cd=10))
    check_cheapest(chain, sizes_of(ab=1, cd=90, bc=20, bcd=5))


def stage3_no_cross_product() -> None:
    """Each join has an edge between its sides, even if a cross product would be cheaper."""
    star = Shape("abc", [("a", "b"), ("a", "c")])
    check_cheapest(star, sizes_of(bc=1))
    a, b, c = (search.Column(table, "x", 10) for table in "abc")
    star.graph.equalities[:] = [(a, b), (a, c)]
    check_cheapest(star, sizes_of(bc=1), ", from a.x = b.x AND a.x = c.x")
    apart = Shape("abcd", [("a", "b"), ("c", "d")])
    of_three = Shape("abc", [("a", "b")])
    of_three.graph.conditions.append(search.Condition(frozenset("abc"), 0.5))
    for shape, more in (Shape("ab", []), ""), (apart, ""), (of_three, ", and a condition on all three tables"):
        given(f"best_tree for {shape}{more}")
        expect(search.best_tree(shape.graph, len), None)


def stage3_cheapest() -> None:
    """In 40 random graphs, no tree is cheaper than the one that the search finds."""
    for seed in range(40):
        chance, tables = random.Random(seed), numbered(4 + seed % 3)
        edges = [(chance.choice(tables[:at]), tables[at]) for at in range(1, len(tables))]
        edges += chance.sample(list(combinations(tables[::-1], 2)), seed % 4)
        check_cheapest(Shape(chance.sample(tables, len(tables)), edges), made_up_sizes(seed))


def stage4_each_set_once() -> None:
    """The search asks for the size of a connected set once at most, and never for that of another set."""
    tables = numbered(7)
    chain = list(pairwise(tables))
    star = [(tables[0], other) for other in tables[1:]]
    for edges in chain, [*chain, (tables[-1], tables[0])], star, list(combinations(tables, 2)):
        shape, asked = Shape(tables, edges), Counter[frozenset[str]]()

        def size(subset: frozenset[str], asked: Counter[frozenset[str]] = asked) -> float:
            asked[frozenset(subset)] += 1
            return len(subset)

        given(f"best_tree for {shape}")
        shape.joins_of(search.best_tree(shape.graph, size))
        for subset, times in asked.items():
            calls = f"among {asked.total():,} calls"
            require(times == 1, "one call of size for a set", f"{times:,} for {names(subset)}, {calls}")
            require(next(shape.every_tree(subset), None), "only connected sets", f"{names(subset)}, {calls}")


def within_lines(action: Callable[[], object]) -> object:
    """Stop the action when it has run too many lines of Python, so that a slow search fails alike on every machine."""
    lines = 0

    def on_line(_frame: object, event: str, _argument: object) -> Any:
        nonlocal lines
        lines += event == "line"
        if lines > MOST_LINES:
            raise WrongError(f"at most {MOST_LINES:,} lines of Python to run", "more, so the search was stopped")
        return on_line

    sys.settrace(on_line)
    try:
        return action()
    finally:
        sys.settrace(None)


def stage4_long_chain() -> None:
    """A chain of 24 tables has 16 million subsets, and the search visits only the 300 that are connected."""
    tables = numbered(24)
    shape = Shape(random.Random(0).sample(tables, 24), list(pairwise(tables)))
    # These are the joins of one balanced tree. Each has one row, and any other join has a thousand.
    small = {frozenset(tables[at : at + width]) for width in (2, 4, 8, 24) for at in range(0, 24, width)}
    small.add(frozenset(tables[:16]))
    given("best_tree for the chain t1-t2, t2-t3 and so on to t24, in which each join of one bushy tree has 1 row")
    tree = within_lines(lambda: search.best_tree(shape.graph, lambda subset: 1 if subset in small else 1000))
    total = sum(1 if subset in small else 1000 for subset in shape.joins_of(tree))
    require(total == 23, "a tree that costs 23", f"{tree}, which costs {total:,}")


TABLES = (
    "CREATE TABLE a AS SELECT i AS id, i % 100 AS kind FROM generate_series(1, 1000) i",
    "CREATE TABLE b AS SELECT i AS id, i % 7 AS colour FROM generate_series(1, 1000) i",
    "CREATE TABLE c AS SELECT i AS id, i % 7 AS colour FROM generate_series(1, 1000) i",
    "CREATE TABLE d AS SELECT i AS id, i % 100 AS kind FROM generate_series(1, 1000) i",
    "CREATE UNIQUE INDEX ON a (id)",
)


def rows_of_joins(sql: str, pattern: str) -> list[int]:
    """Return a number from the line of each join in EXPLAIN ANALYZE, from the top down."""
    plan = database(*TABLES).plan(f"ANALYZE {sql}", enable_bushy_joins="on")
    joins = [line for line in plan.splitlines() if re.search(r"(Join|Nested Loop).*actual", line)]
    return [int(re.findall(pattern, line)[0]) for line in joins]


def stage5_fewer_rows() -> None:
    """The engine runs a bushy plan, whose joins give 33 rows. Those of the best left-deep plan give over 1,400."""
    sql = (
        "SELECT count(*) FROM a, b, c, d "
        "WHERE a.id = b.id AND b.colour = c.colour AND c.id = d.id AND a.kind = 1 AND d.kind = 2"
    )
    expect(rows_of_joins(sql, r"actual.*?rows=(\d+)"), [13, 10, 10], "the rows that the joins gave to be")


def stage5_estimates() -> None:
    """EXPLAIN shows the new estimates, which a redundant equality does not spoil."""
    sql = "SELECT count(*) FROM b, c, d WHERE b.id = c.id AND c.id = d.id AND b.id = d.id"
    expect(rows_of_joins(sql, r"rows=(\d+)"), [1000, 1000], "the estimates of the joins to be")


def stage5_same_answers() -> None:
    """Queries give the same rows as with the kernel's order."""
    db = database(*TABLES)
    for source in (
        "a, b, c, d WHERE a.id = b.id AND b.id = c.id + 1 AND c.id = d.id AND a.kind + d.kind > b.colour + 190",
        "a, b, c WHERE a.id < b.id AND b.id < c.id AND c.id < 6 AND b.id < 6",
        "a, b, c WHERE a.id = b.id AND a.kind = 5 AND c.id < 3",
        "a JOIN b USING (id) LEFT JOIN (c JOIN d USING (id)) ON c.id = a.id * 90 WHERE a.id < 20",
        "a, b, c WHERE a.id = b.id AND b.id = c.id AND a.id IN (SELECT kind * 50 FROM d)",
        "a, b, c WHERE a.id = b.id AND b.id = c.id AND a.kind < 0",
    ):
        sql = f"SELECT a.id, b.id, c.id FROM {source}"
        wanted = db.run(sql)
        expect_in_any_order(db.run(sql, enable_bushy_joins="on"), wanted)
