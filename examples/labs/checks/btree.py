"""The B+tree. The first two stages run on trees that are built here, so they need no split."""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from minidb.kernel.storage.btree import Boundary, BTree, Inner, Leaf

from .reports import SHORT, expect_list, given, require
from .tools import Database

LEAF_ENTRIES = FANOUT = 4
SHAPE = f"at most {LEAF_ENTRIES} entries a leaf and {FANOUT} children a node"
LARGE = "a tree of 7 levels and about 1,000 nodes that has the keys 0 to 1,999"
REPEATED = [2, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 11, 17, 17, 23, 40, 40, 41, 96, 97]
Entries = list[tuple[int, int]]
Node = Leaf | Inner

opened: set[int] = set()


class WatchedLeaf(Leaf):
    def __getattribute__(self, name: str) -> Any:
        if name in Leaf._fields:
            opened.add(id(self))
        return super().__getattribute__(name)


class WatchedInner(Inner):
    def __getattribute__(self, name: str) -> Any:
        if name in Inner._fields:
            opened.add(id(self))
        return super().__getattribute__(name)


def empty_tree() -> BTree:
    return BTree(leaf_entries=LEAF_ENTRIES, fanout=FANOUT)


def arrays(entries: Entries) -> tuple[Any, Any]:
    keys, ids = np.array(entries, np.int64).reshape(-1, 2).T
    return keys.copy(), ids.copy()


def tree_of(keys: list[int]) -> BTree:
    """Its nodes have room for one more. A key's id is its position."""
    entries = [(key, place) for place, key in enumerate(keys)]
    nodes: list[Node] = [WatchedLeaf(*arrays(entries[at : at + 3])) for at in range(0, len(entries), 3)]
    while len(nodes) > 1:
        families = [nodes[at : at + 3] for at in range(0, len(nodes), 3)]
        nodes = [WatchedInner(np.array([child.keys[0] for child in family]), family) for family in families]
    tree = empty_tree()
    tree.root = nodes[0]
    opened.clear()
    return tree


def walk(node: Node | None, depth: int = 1) -> Iterator[tuple[Node, int]]:
    if node:
        yield node, depth
        for child in node.children if isinstance(node, Inner) else []:
            yield from walk(child, depth + 1)


def entries_of(root: Node | None) -> Entries:
    leaves = [node for node, _ in walk(root) if isinstance(node, Leaf)]
    return [entry for leaf in leaves for entry in zip(leaf.keys.tolist(), leaf.ids.tolist(), strict=True)]


def drawn(node: Node | None) -> str:
    """A leaf is in square brackets. An inner node is in parentheses, with its separators between its children."""
    if not isinstance(node, Inner):
        return f"[{' '.join(map(str, node.keys.tolist() if node else []))}]"
    parts = [f"{key} {drawn(child)}" for key, child in zip(node.keys[1:].tolist(), node.children[1:], strict=False)]
    return f"({' '.join([*map(drawn, node.children[:1]), *parts])})"


def check_tree(tree: BTree, entries: Entries) -> None:
    """Require a balanced tree with these entries, whose nodes are at least half full and whose separators are right."""
    picture = drawn(tree.root)
    where = f", in {picture}" if len(picture) <= SHORT else ""
    expect_list(entries_of(tree.root), entries, "(key, id) pair")
    depths = {depth for node, depth in walk(tree.root) if isinstance(node, Leaf)}
    require(len(depths) <= 1, "all leaves at one depth", f"leaves at the depths {sorted(depths)}{where}")
    for node, depth in reversed(list(walk(tree.root))):  # children first, so that an empty one is reported as such
        size = len(node.keys)
        if isinstance(node, Leaf):
            least = 1 if node is tree.root else 2
            require(least <= size <= LEAF_ENTRIES, f"{least} to {LEAF_ENTRIES} entries in a leaf", f"{size}{where}")
            continue
        count = len(node.children)
        require(2 <= count <= FANOUT, f"2 to {FANOUT} children in an inner node", f"{count} at depth {depth}{where}")
        require(size == count, f"a key for each of a node's {count} children", f"the keys {node.keys.tolist()}")
        for (left, right), key in zip(pairwise(node.children), node.keys[1:].tolist(), strict=True):
            before, after = entries_of(left)[-1][0], entries_of(right)[0][0]
            wanted = f"a separator from {before} to {after}, between children that end and begin with those"
            require(before <= key <= after, wanted, f"{key}{where}")


def require_few_opened() -> None:
    require(len(opened) <= 100, "a few nodes looked at on each level", f"{len(opened):,} nodes looked at")


def walked(tree: BTree, low: int, high: int, backward: bool = False) -> list[int]:
    parts = tree.walk(Boundary(low, is_after=False), Boundary(high, is_after=True), backward)
    return [number for part in parts for number in part.ids.tolist()]


def check_searches(keys: list[int]) -> None:
    tree = tree_of(keys)
    for key in range(keys[0] - 1, keys[-1] + 2):
        given(f"find_one({key}) in {drawn(tree.root)}. An id is a key's position.")
        expect_list(tree.find_one(key), [at for at, other in enumerate(keys) if other == key], "id")


def stage1_find_one() -> None:
    """A search goes down to the leaf that has its key, and looks at no other part of the tree."""
    check_searches([2, 3, 5, 7, 11, 13])
    check_searches(list(range(0, 36, 2)))
    tree = tree_of(list(range(2000)))
    given(f"find_one(1000) in {LARGE}")
    expect_list(tree.find_one(1000), [1000], "id")
    require_few_opened()


def stage1_repeated_keys() -> None:
    """A search finds every entry of a key that repeats across leaves."""
    check_searches(REPEATED)


def stage1_walk() -> None:
    """A walk finds every entry in its range, in either direction, and visits a leaf only when it is asked for."""
    tree = tree_of(REPEATED)
    where = f"in {drawn(tree.root)}. An id is a key's position."
    for low, high in (11, 23), (5, 5), (17, 17), (40, 40), (0, 2), (0, 1), (24, 39), (97, 200), (98, 99), (0, 99):
        wanted = [at for at, key in enumerate(REPEATED) if low <= key <= high]
        given(f"walk from {low} to {high} {where}")
        expect_list(walked(tree, low, high), wanted, "id")
        given(f"walk backward from {high} to {low} {where}")
        expect_list(walked(tree, low, high, backward=True), wanted[::-1], "id")
    tree = tree_of(list(range(2000)))
    given(f"walk from 1000 to 1004 in {LARGE}")
    expect_list(walked(tree, 1000, 1004), [1000, 1001, 1002, 1003, 1004], "id")
    require_few_opened()
    given(f"a walk over all of {LARGE}, of which only the first leaf is asked for")
    next(tree.walk(Boundary(0, is_after=False), Boundary(1999, is_after=True)))
    require_few_opened()


def check_insert(tree: BTree, key: int) -> None:
    """The new entry has the highest id so far, so it belongs after the others with its key."""
    entries = entries_of(tree.root)
    given(f"insert_one({key}, {len(entries)}) in {drawn(tree.root)}, with {SHAPE}")
    tree.insert_one(key, len(entries))
    check_tree(tree, sorted([*entries, (key, len(entries))]))


def stage2_into_the_right_leaf() -> None:
    """A new entry goes into the leaf where it belongs, after any that have its key."""
    for key in 0, 2, 5, 11, 12, 17, 40, 96, 99:
        check_insert(tree_of(REPEATED[:18]), key)


def stage2_readers_are_undisturbed() -> None:
    """An insert copies its path, shares the rest, and changes no node."""
    tree = tree_of(list(range(2000)))
    old, before = tree.root, entries_of(tree.root)
    shared = {id(node) for node, _ in walk(old)}
    given(f"insert_one(1000, 2000) in {LARGE}")
    opened.clear()
    tree.insert_one(1000, 2000)
    require_few_opened()
    expect_list(entries_of(tree.root), sorted([*before, (1000, 2000)]), "(key, id) pair")
    require(entries_of(old) == before, "the old root to lead to the old entries, for its readers", "changed entries")
    fresh = sum(id(node) not in shared for node, _ in walk(tree.root))
    require(fresh <= 7, "one new node on each level, and all the others shared", f"{fresh:,} new nodes")


def stage3_split_a_leaf() -> None:
    """A full leaf splits in two, and a new root goes above the halves."""
    for key in 5, 25, 30, 45:
        tree = empty_tree()
        tree.root = Leaf(*arrays([(10, 0), (20, 1), (30, 2), (40, 3)]))
        check_insert(tree, key)


def stage3_split_inner_nodes() -> None:
    """A split that overfills the parent splits that too, and the tree grows at the root."""
    for keys in range(60), range(60, 0, -1), [number * 7 % 11 for number in range(60)]:
        tree = empty_tree()
        for key in keys:
            check_insert(tree, key)


def stage4_bulk_loading() -> None:
    """A node that overflows by many entries splits into many, and several levels may be added at once."""
    chance, tree = random.Random(1), empty_tree()
    entries: Entries = []
    for count in 9, 30, 1, 500, 3:
        given(f"one insert of {count} keys from 0 to 99 into a tree of {len(entries)} entries, with {SHAPE}")
        batch = list(zip(sorted(chance.choices(range(100), k=count)), range(len(entries), 1000), strict=False))
        tree.insert(*arrays(batch))
        entries = sorted(entries + batch)
        check_tree(tree, entries)


def stage4_through_sql() -> None:
    """A primary key of text finds rows and refuses duplicates."""
    db = Database("CREATE TABLE t (k text, PRIMARY KEY (k) WITH (fanout = 4))")
    db.run("INSERT INTO t SELECT 'k' || generate_series(1, 400)")
    for key in "a key that is longer than the others", "k2x", "k2y", "k2z, which is long too":
        db.run(f"INSERT INTO t VALUES ('{key}')")
    db.refuses("INSERT INTO t VALUES ('k399')", "23505")
    db.run("DELETE FROM t WHERE k LIKE 'k1%'")
    db.run("VACUUM t")
    expect_list(db.values("SELECT k FROM t WHERE k = 'k2y'", enable_seqscan="off"), ["k2y"], "key")
    found = db.values("SELECT k FROM t WHERE k <= 'k200' ORDER BY k", enable_seqscan="off")
    expect_list(found, ["a key that is longer than the others", "k2", "k20", "k200"], "key")
