"""The B+tree. Searches run on trees that are built here, so the first stage needs no insert."""

import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from minidb.kernel.storage.btree import Boundary, BTree, Inner, Leaf

from .reports import expect, expect_in_any_order, expect_list, given, require
from .tools import Database

LEAF_ENTRIES = FANOUT = 4
SHAPE = f"a tree with at most {LEAF_ENTRIES} entries a leaf and {FANOUT} children a node"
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
    return BTree(leaf_bytes=16 * LEAF_ENTRIES, fanout=FANOUT)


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


def check_tree(tree: BTree, entries: Entries, half_full: bool) -> None:
    expect_list(entries_of(tree.root), entries, "(key, id) pair")
    depths = {depth for node, depth in walk(tree.root) if isinstance(node, Leaf)}
    require(len(depths) <= 1, "all leaves at one depth", f"leaves at the depths {sorted(depths)}")
    for node, depth in walk(tree.root):
        size, least = len(node.keys), 2 if isinstance(node, Inner) and depth == 1 else 1
        least = 2 if half_full and depth > 1 else least
        require(least <= size <= 4, f"{least} to 4 keys in a node at depth {depth}", f"the keys {node.keys.tolist()}")
        if isinstance(node, Inner):
            expect(size, len(node.children), "as many keys as children, which is")
            for (left, right), key in zip(pairwise(node.children), node.keys[1:].tolist(), strict=True):
                before, after = entries_of(left)[-1][0], entries_of(right)[0][0]
                wanted = f"a key from {before} to {after}, between children that end and begin with those"
                require(before <= key <= after, wanted, str(key))


def require_few_opened() -> None:
    require(len(opened) <= 100, "a few nodes looked at on each level", f"{len(opened):,} nodes looked at")


def walked(tree: BTree, low: int, high: int, backward: bool = False) -> list[int]:
    parts = tree.walk(Boundary(low, is_after=False), Boundary(high, is_after=True), backward)
    return [number for part in parts for number in part.ids.tolist()]


def stage1_walk() -> None:
    """A walk finds every entry in its range, in either direction, even if a key repeats across leaves."""
    keys = [2, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 11, 17, 17, 23, 40, 40, 41, 96, 97]
    tree = tree_of(keys)
    for low, high in (11, 23), (5, 5), (17, 17), (40, 40), (0, 2), (0, 1), (24, 39), (97, 200), (98, 99), (0, 99):
        wanted = [at for at, key in enumerate(keys) if low <= key <= high]
        given(f"walk from {low} to {high}, in leaves of three with the keys {keys}. An id is a key's position.")
        expect_list(walked(tree, low, high), wanted, "id")
        given(f"walk backward from {high} to {low} in that tree")
        expect_list(walked(tree, low, high, backward=True), wanted[::-1], "id")
    tree = tree_of(list(range(2000)))
    given("walk from 1000 to 1004, in a tree of 7 levels and about 1,000 nodes that has the keys 0 to 1,999")
    expect_list(walked(tree, 1000, 1004), [1000, 1001, 1002, 1003, 1004], "id")
    require_few_opened()
    given("a walk over all of that tree, of which only the first leaf is asked for")
    next(tree.walk(Boundary(0, is_after=False), Boundary(1999, is_after=True)))
    require_few_opened()


def stage1_find() -> None:
    """Many probes go down together, each only where it has to."""
    keys, probes = [number // 2 * 10 for number in range(2000)], [0, 15, 40, 40, 5000, 9990]
    tree = tree_of(keys)
    given(f"find for the keys {probes}, in a tree of 7 levels and about 1,000 nodes that has 0, 0, 10, 10, 20...")
    found = zip(*(array.tolist() for array in tree.find(np.array(probes), np.array(probes))), strict=True)
    wanted = [(place, at) for place, probe in enumerate(probes) for at, key in enumerate(keys) if key == probe]
    expect_in_any_order(found, wanted, "(probe, id) pair")
    require_few_opened()
    lows, highs = [0, 35, 4000], [50, 120, 4075]
    given(f"find in that tree for the ranges from {lows} to {highs}")
    found = zip(*(array.tolist() for array in tree.find(np.array(lows), np.array(highs))), strict=True)
    wanted = [(place, at) for place in range(3) for at, key in enumerate(keys) if lows[place] <= key <= highs[place]]
    expect_in_any_order(found, wanted, "(probe, id) pair")


def stage2_one_at_a_time() -> None:
    """Leaves and inner nodes split, and the tree grows at the root."""
    orders = {"rising": list(range(60)), "falling": list(range(60, 0, -1)), "mixed": [n * 7 % 11 for n in range(60)]}
    for name, keys in orders.items():
        tree, entries = empty_tree(), []
        for number, key in enumerate(keys):
            given(f"{SHAPE}, and one insert for each of the {name} keys {keys[: number + 1]}, with ids from 0")
            tree.insert(*arrays([(key, number)]))
            entries.append((key, number))
            check_tree(tree, sorted(entries), half_full=True)


def stage2_in_batches() -> None:
    """One insert may split a node into many, and add several levels."""
    chance, tree = random.Random(1), empty_tree()
    entries: Entries = []
    for count in 200, 1, 30, 500, 3:
        given(f"{SHAPE} that has {len(entries)} entries, and one insert of {count} keys between 0 and 99")
        batch = list(zip(sorted(chance.choices(range(100), k=count)), range(len(entries), 1000), strict=False))
        tree.insert(*arrays(batch))
        check_tree(tree, entries := sorted(entries + batch), half_full=True)


def check_path_copying(tree: BTree, change: str, key: int, number: int) -> None:
    old, before = tree.root, entries_of(tree.root)
    shared = {id(node) for node, _ in walk(old)}
    given(f"{change} for the key {key}, in a tree of 7 levels and {len(shared):,} nodes that has the keys 0 to 1,999")
    opened.clear()
    getattr(tree, change)(*arrays([(key, number)]))
    require_few_opened()
    require(entries_of(old) == before, "the old root to lead to the old entries, for its readers", "changed entries")
    fresh = sum(id(node) not in shared for node, _ in walk(tree.root))
    require(0 < fresh <= 21, "new nodes along one path, and all others shared", f"{fresh:,} new nodes")


def stage3_readers_are_undisturbed() -> None:
    """An insert copies its path, shares the rest, and changes no node."""
    check_path_copying(tree_of(list(range(2000))), "insert", 1000, 2000)


def stage4_remove() -> None:
    """Entries go, empty nodes go, and the tree shrinks at the root."""
    entries = [(number // 5, number) for number in range(90)]
    tree = tree_of([key for key, _ in entries])
    for going in [(3, 17)], [(3, 17), (4, 999)], entries[30:70], entries[:29], entries[70:], entries[29:30]:
        given(f"a tree of {len(entries)} (key, id) pairs, {entries[0]} to {entries[-1]}, and remove for {going}")
        tree.remove(*arrays(going))
        check_tree(tree, entries := [entry for entry in entries if entry not in going], half_full=False)
    expect(tree.root, None, "the root to be")


def stage4_remove_copies_its_path() -> None:
    """A removal copies its path too."""
    check_path_copying(tree_of(list(range(2000))), "remove", 1000, 1000)


def stage5_through_sql() -> None:
    """A large table's primary key finds rows and refuses duplicates."""
    db = Database("CREATE TABLE t (k text PRIMARY KEY)", "INSERT INTO t SELECT 'k' || generate_series(1, 40000)")
    db.run("INSERT INTO t VALUES ('a key that is longer than the others'), ('k2x')")
    db.refuses("INSERT INTO t VALUES ('k39999')", "23505")
    db.run("DELETE FROM t WHERE k LIKE 'k1%'")
    db.run("VACUUM t")
    found = db.values("SELECT k FROM t WHERE k <= 'k200'", enable_seqscan="off")
    expect_list(found, ["a key that is longer than the others", "k2", "k20", "k200"], "key")
