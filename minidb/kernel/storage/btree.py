"""A B+tree: entries of (key, row id) in key order, found in a few steps however many there are.

                       Inner [2 | 17 | 40]                 the first key under each child
                        /        |         \\
      Leaf [2 5 5 11]    Leaf [17 23 40]    Leaf [40 41 96]        each key has a row id beside it

A leaf is two arrays with thousands of entries, so the tree is two or three levels deep, and every operation takes
a whole sorted batch: a node deals the batch out among its children. A node that overflows splits into as many as it
takes, and when the root does, a new root goes on top. So all leaves stay at one depth, and a bulk load is just a
large insert. Keys may repeat, even across leaves, as 40 does above.

Nodes never change. An insert copies the nodes on its path, shares all others, and ends by swapping in a new root.
A reader walks whichever root it picked up, with no lock. DELETE and ROLLBACK leave the tree alone, since the heap
says who sees a row. VACUUM removes entries later. As in PostgreSQL, a node goes when it is empty, and none are merged.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minidb.kernel.guard import check_interrupts
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.types.column import Array

NO_IDS = np.empty(0, np.int64)
_OBJECT_BYTES = 128  # copying a reference to an object takes about as long as copying this many bytes


class Leaf(NamedTuple):
    keys: Array
    ids: Array


class Inner(NamedTuple):
    keys: Array
    """Child i has keys from `keys[i]` to `keys[i + 1]`. The first child also takes any that are smaller."""
    children: list[Leaf | Inner]


class BTree:
    """Keys are anything that NumPy can sort. Each insert copies a leaf, which is what limits `leaf_bytes`."""

    def __init__(self, leaf_bytes: int = 2**18, fanout: int = 64, memory: SharedMemory | None = None) -> None:
        self._memory = memory  # only to count the leaves toward its limit
        self.root: Leaf | Inner | None = None
        self._leaf_bytes = leaf_bytes
        self._fanout = fanout

    def insert(self, keys: Array, ids: Array) -> None:
        """Add entries, given in key order. Each goes after those that already have its key."""
        nodes = self._insert(self.root, keys, ids) if self.root else self._as_leaves(keys, ids)
        while len(nodes) > 1:
            nodes = self._as_parents(nodes)
        self.root = nodes[0] if nodes else None

    def remove(self, keys: Array, ids: Array) -> None:
        """Take out those of the entries that are there. They are given in key order."""
        nodes = self._remove(self.root, keys, ids) if self.root else []
        while nodes and isinstance(nodes[0], Inner) and len(nodes[0].children) == 1:
            nodes = nodes[0].children
        self.root = nodes[0] if nodes else None

    def scan(self, low: Array, high: Array, with_low: bool = True, with_high: bool = True) -> Iterator[Array]:
        """The ids between two keys, in key order, a leaf at a time. Each key is an array of one."""
        for leaf in _leaves_between(self.root, low, high):
            start = leaf.keys.searchsorted(low, "left" if with_low else "right").item()
            stop = leaf.keys.searchsorted(high, "right" if with_high else "left").item()
            if start < stop:
                yield leaf.ids[start:stop]

    def find(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        """Many scans at once, each from a low key to a high one, inclusive. Both arrays must be sorted.

        For each entry found, it gives the position of the probe that found it, and its id.

        >>> tree = BTree()
        >>> tree.insert(np.array([2, 5, 5, 11]), np.array([100, 101, 102, 103]))
        >>> tree.find(np.array([3, 5, 11]), np.array([3, 5, 11]))
        (array([1, 1, 2]), array([101, 102, 103]))
        """
        if len(lows) == 1:  # what follows pays only when there are many
            found = np.concatenate([NO_IDS, *self.scan(lows, highs)])
            return np.zeros(len(found), np.int64), found
        visits = list(_descend(self.root, lows, highs))
        if not visits:
            return NO_IDS, NO_IDS
        starts = np.concatenate([leaf.keys.searchsorted(lows[share], "left") for leaf, share in visits])
        stops = np.concatenate([leaf.keys.searchsorted(highs[share], "right") for leaf, share in visits])
        counts = stops - starts
        if not counts.any():
            return NO_IDS, NO_IDS
        probes = np.concatenate([np.arange(share.start, share.stop) for _, share in visits])
        places = ranges(starts, counts)
        last_probes = np.cumsum([share.stop - share.start for _, share in visits]) - 1
        cuts = pairwise([0, *counts.cumsum()[last_probes].tolist()])  # each leaf's stretch of `places`
        ids = [leaf.ids[places[start:stop]] for (leaf, _), (start, stop) in zip(visits, cuts, strict=True)]
        return probes.repeat(counts), np.concatenate(ids)

    def _insert(self, node: Leaf | Inner, keys: Array, ids: Array) -> list[Leaf | Inner]:
        """The nodes that take this one's place: one, or more if it had to split."""
        if isinstance(node, Leaf):
            places = node.keys.searchsorted(keys, "right")
            return self._as_leaves(_merged(node.keys, places, keys), _merged(node.ids, places, ids))
        cuts = pairwise([0, *keys.searchsorted(node.keys[1:], "left").tolist(), len(keys)])
        children: list[Leaf | Inner] = []
        for child, (start, stop) in zip(node.children, cuts, strict=True):
            children += self._insert(child, keys[start:stop], ids[start:stop]) if start < stop else [child]
        return [Inner(node.keys, children)] if len(children) == len(node.children) else self._as_parents(children)

    def _remove(self, node: Leaf | Inner, keys: Array, ids: Array) -> list[Leaf | Inner]:
        """The node that takes this one's place, or none if it is left empty."""
        if isinstance(node, Leaf):
            stays = ~np.isin(node.ids, ids)
            return self._as_leaves(node.keys[stays], node.ids[stays])
        children: list[Leaf | Inner] = []
        for child, start, stop in _shares(node, keys, keys):
            children += self._remove(child, keys[start:stop], ids[start:stop]) if start < stop else [child]
        return self._as_parents(children) if children else []

    def _as_leaves(self, keys: Array, ids: Array) -> list[Leaf | Inner]:
        entry_bytes = ids.itemsize + (_OBJECT_BYTES if keys.dtype.hasobject else keys.itemsize)
        check_interrupts()
        if self._memory:
            self._memory.count_with_tables(ids, entry_bytes * len(ids))
        return [Leaf(keys[part], ids[part]) for part in _split(len(keys), max(self._leaf_bytes // entry_bytes, 2))]

    def _as_parents(self, nodes: list[Leaf | Inner]) -> list[Leaf | Inner]:
        first_keys = np.concatenate([node.keys[:1] for node in nodes])
        return [Inner(first_keys[part], nodes[part]) for part in _split(len(nodes), self._fanout)]


def _leaves_between(node: Leaf | Inner | None, low: Array, high: Array) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    elif node:
        borders = node.keys[1:]
        for child in node.children[borders.searchsorted(low).item() : borders.searchsorted(high, "right").item() + 1]:
            yield from _leaves_between(child, low, high)


def _descend(node: Leaf | Inner | None, lows: Array, highs: Array, first: int = 0) -> Iterator[tuple[Leaf, slice]]:
    """The leaves that some probes reach, from left to right, each with its share of the probes."""
    if isinstance(node, Leaf):
        yield node, slice(first, first + len(lows))
    elif node:
        for child, start, stop in _shares(node, lows, highs):
            if start < stop:
                yield from _descend(child, lows[start:stop], highs[start:stop], first + start)


def _shares(node: Inner, lows: Array, highs: Array) -> Iterator[tuple[Leaf | Inner, int, int]]:
    """Each child, with the stretch of the probes that may find something in it."""
    starts = [0, *highs.searchsorted(node.keys[1:], "left").tolist()]
    stops = [*lows.searchsorted(node.keys[1:], "right").tolist(), len(lows)]
    return zip(node.children, starts, stops, strict=True)


def _split(count: int, capacity: int) -> list[slice]:
    """Cut `count` items into the fewest parts that fit. The parts are even, so none is less than half full.

    >>> _split(5, capacity=4)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    parts = -(-count // capacity)
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def _merged(old: Array, places: Array, new: Array) -> Array:
    """A copy of `old` with each new item before its place, and wide enough for the longest string.

    >>> _merged(np.array([b"a", b"c"]), np.array([1, 2]), np.array([b"bb", b"dd"]))
    array([b'a', b'bb', b'c', b'dd'], dtype='|S2')
    """
    if len(new) == 1:
        return np.concatenate([old[: places[0]], new, old[places[0] :]])
    return np.insert(old.astype(np.result_type(old, new), copy=False), places, new)


def ranges(starts: Array, counts: Array) -> Array:
    """Several ranges, end to end.

    >>> ranges(np.array([10, 50, 70]), np.array([3, 0, 2]))
    array([10, 11, 12, 70, 71])
    """
    shifts: Array = (starts + counts - counts.cumsum()).repeat(counts)
    return shifts + np.arange(len(shifts))
