"""A B+tree: entries of (key, tuple id) in key order, which can be found in a few steps however many there are.

                       Inner [2 | 17 | 40]                         17 and 40 are the separator keys
                        /        |         \\
      Leaf [2 5 5 11]    Leaf [17 23 40]    Leaf [40 41 96]        each key has a tuple id beside it

A search starts at the root. In each inner node, a binary search of the separator keys chooses the child. Keys may
repeat, even across leaves, as 40 does above, so a search may have to visit several children. A node that overflows is
split. When the root is split, a new root is put above the parts, so all leaves stay at the same depth.

>>> tree = BTree()
>>> for tuple_id, key in enumerate([5, 11, 2, 5]):
...     tree.insert_one(key, tuple_id)
>>> tree.find_one(5)
[0, 3]

Read `find_one`, `walk` and `insert_one` first. The other methods do the same for a sorted array of keys: each inner
node divides the array among its children. A leaf can hold thousands of entries, so the tree is two or three levels
deep, and building an index is just one large insert.

Nodes are never changed. An insert copies the nodes on its path, shares all the others, and finally replaces the root.
So a reader needs no lock: it keeps the root that it started with. DELETE and ROLLBACK do not touch the tree, because
visibility is checked in the heap. VACUUM removes the entries later, and drops the nodes that are left empty.
"""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.types.base import Array, bytes_array

NO_IDS = np.empty(0, np.int64)
Key: TypeAlias = int | bytes
Side: TypeAlias = Literal["left", "right"]

_OBJECT_COPY_BYTES = 128
"""Copying a reference to a Python object takes about as long as copying this many bytes."""
OBJECT_OVERHEAD_BYTES = 41
"""A key that is a Python object needs a pointer and an object header, besides its own bytes."""
_BUSY_LEAF_BYTES = 2**13
"""`insert_one` splits leaves to this size, so that the next insert has little to copy."""
_INTEGER = struct.Struct("q")


class Leaf(NamedTuple):
    keys: Array
    ids: Array

    @property
    def size(self) -> int:
        """The bytes of memory that its entries take."""
        if self.keys.dtype.hasobject:
            return self.ids.nbytes + OBJECT_OVERHEAD_BYTES * len(self.keys) + sum(map(len, self.keys.tolist()))
        return self.ids.nbytes + self.keys.nbytes


class Inner(NamedTuple):
    keys: Array
    """Child i holds keys from `keys[i]` to `keys[i + 1]`. The first child also holds any smaller keys."""
    children: list[Leaf | Inner]


class Boundary(NamedTuple):
    """One end of a range: the place just before, or just after, all the entries that have a key.

    `5 < key <= 9` starts after 5 and stops after 9. Boundaries compare as the places that they stand for do.
    """

    key: Any
    is_after: bool

    def position_in(self, keys: Array, first: int = 0) -> int:
        search = bisect_right if self.is_after else bisect_left
        return search(_searchable(keys), self.key, lo=first)


class TooManyError(Exception):
    """A call of `BTree.find` would take more memory than its caller allows."""


class BTree:
    """The keys of one tree are either all integers or all byte strings."""

    def __init__(
        self, leaf_bytes: int = 2**18, fanout: int = 64, memory: SharedMemory | None = None, leaf_entries: int = 0
    ) -> None:
        """A leaf holds `leaf_entries` entries if that is given, and otherwise as many as fit in `leaf_bytes`."""
        self.root: Leaf | Inner | None = None
        self._leaf_bytes = leaf_bytes  # each insert copies a leaf, so this must not be too large
        self.leaf_entries = leaf_entries
        self.fanout = fanout
        self._memory = memory  # the leaves count toward its limit, although they are in private memory

    @property
    def size(self) -> int:
        """The bytes of memory that its entries take."""
        return sum(leaf.size for leaf in leaves(self.root))

    # One key at a time

    def find_one(self, key: Key) -> list[int]:
        """Return the tuple ids of the entries that have this key."""
        root = self.root
        return _search(root, key) if root else []

    def walk(self, start: Boundary, stop: Boundary, backward: bool = False) -> Iterator[Leaf]:
        """Yield the entries of a range in key order, or in reverse. A leaf is visited only when it is asked for.

        >>> tree = BTree()
        >>> tree.insert(np.array([2, 5, 5, 11]), np.array([100, 101, 102, 103]))
        >>> list(tree.walk(Boundary(2, is_after=True), Boundary(11, is_after=True), backward=True))
        [Leaf(keys=array([11,  5,  5]), ids=array([103, 102, 101]))]
        """
        for keys, ids in _leaves_between(self.root, start, stop, backward):
            first, end = start.position_in(keys), stop.position_in(keys)
            if first < end:
                keys, ids = keys[first:end], ids[first:end]
                yield Leaf(keys[::-1], ids[::-1]) if backward else Leaf(keys, ids)

    def insert_one(self, key: Key, tuple_id: int) -> None:
        """Add an entry, after any that already have its key."""
        if self.root:
            nodes = self._insert_one(self.root, key, tuple_id)
        else:
            keys = bytes_array([key]) if isinstance(key, bytes) else np.array([key], np.int64)
            nodes = self._as_leaves(keys, np.array([tuple_id], np.int64))
        self.root = self._root_above(nodes)

    def _insert_one(self, node: Leaf | Inner, key: Key, tuple_id: int) -> list[Leaf | Inner]:
        """Return the nodes that replace `node`: one node, or several if it had to be split."""
        if isinstance(node, Leaf):
            position = bisect_right(_searchable(node.keys), key)
            keys = _with_item(node.keys, position, key)
            ids = _with_item(node.ids, position, tuple_id)
            return self._as_leaves(keys, ids, min(self._leaf_bytes, _BUSY_LEAF_BYTES))
        # In the btree lab, students write the rest of this block.
        child = bisect_right(_searchable(node.keys), key, lo=1) - 1
        replacements = self._insert_one(node.children[child], key, tuple_id)
        children = node.children.copy()
        children[child : child + 1] = replacements
        if len(replacements) == 1:
            return [Inner(node.keys, children)]
        return self._as_parents(children)

    # Many keys at a time

    def insert(self, keys: Array, ids: Array) -> None:
        """Add entries, which must be in key order. Each goes after any that already have its key."""
        nodes = self._insert(self.root, keys, ids) if self.root else self._as_leaves(keys, ids)
        self.root = self._root_above(nodes)

    def remove(self, keys: Array, ids: Array) -> None:
        """Remove entries, which must be in key order. An entry that is not in the tree is ignored."""
        nodes = self._remove(self.root, keys, ids) if self.root else []
        while nodes and isinstance(nodes[0], Inner) and len(nodes[0].children) == 1:
            nodes = nodes[0].children
        self.root = nodes[0] if nodes else None

    def rebuild(self, parts: list[Leaf]) -> None:
        """Make these sorted runs of entries the whole tree. One that is a leaf of the tree already is shared."""
        old = set(map(id, leaves(self.root)))
        nodes: list[Leaf | Inner] = []
        for part in parts:
            nodes += [part] if id(part) in old else self._as_leaves(*part)
        self.root = self._root_above(nodes)

    def find(
        self, lows: Array, highs: Array, with_low: bool = True, with_high: bool = True, most: float = inf
    ) -> tuple[Array, Array]:
        """Do many searches at once. Probe i looks for the keys from `lows[i]` to `highs[i]`. `lows` must be sorted.

        For each entry found, return the number of the probe and the entry's tuple id. If several probes would find
        more than `most` entries, raise TooManyError.

        >>> tree = BTree()
        >>> tree.insert(np.array([2, 5, 5, 11]), np.array([100, 101, 102, 103]))
        >>> tree.find(np.array([3, 5, 11]), np.array([3, 5, 11]))
        (array([1, 1, 2]), array([101, 102, 103]))
        """
        if len(lows) == 1:  # the array code below is only faster for many probes
            parts = self.walk(Boundary(lows.item(), not with_low), Boundary(highs.item(), with_high))
            found = np.concatenate([NO_IDS, *(part.ids for part in parts)])
            return np.zeros(len(found), np.int64), found
        visits = list(_descend(self.root, lows, _running_maximum(highs)))
        if not visits:
            return NO_IDS, NO_IDS
        visit_sizes = [share.stop - share.start for _, share in visits]
        if sum(visit_sizes) > most:
            raise TooManyError

        # Find the range of positions that each probe matches in each leaf that it visits.
        low_side: Side = "left" if with_low else "right"
        high_side: Side = "right" if with_high else "left"
        starts = np.concatenate([leaf.keys.searchsorted(lows[share], low_side) for leaf, share in visits])
        stops = np.concatenate([leaf.keys.searchsorted(highs[share], high_side) for leaf, share in visits])
        counts = np.maximum(stops - starts, 0)
        if not counts.any():
            return NO_IDS, NO_IDS
        if counts.sum() > most:
            raise TooManyError
        positions = ranges(starts, counts)

        # Divide those positions among the leaves, and read the tuple ids.
        last_probe_of_leaf = np.cumsum(visit_sizes) - 1
        end_of_leaf = counts.cumsum()[last_probe_of_leaf].tolist()
        ids = []
        for (leaf, _), (start, stop) in zip(visits, pairwise([0, *end_of_leaf]), strict=True):
            ids.append(leaf.ids[positions[start:stop]])
        probes = np.concatenate([np.arange(share.start, share.stop) for _, share in visits])
        return probes.repeat(counts), np.concatenate(ids)

    def _insert(self, node: Leaf | Inner, keys: Array, ids: Array) -> list[Leaf | Inner]:
        """Return the nodes that replace `node`: one node, or several if it had to be split."""
        if isinstance(node, Leaf):
            positions = node.keys.searchsorted(keys, "right")
            return self._as_leaves(_merged(node.keys, positions, keys), _merged(node.ids, positions, ids))
        check_interrupts()
        boundaries = keys.searchsorted(node.keys[1:], "left").tolist()
        children: list[Leaf | Inner] = []
        for child, (start, stop) in zip(node.children, pairwise([0, *boundaries, len(keys)]), strict=True):
            if start < stop:
                children += self._insert(child, keys[start:stop], ids[start:stop])
            else:
                children.append(child)
        if len(children) == len(node.children):
            return [Inner(node.keys, children)]
        return self._as_parents(children)

    def _remove(self, node: Leaf | Inner, keys: Array, ids: Array) -> list[Leaf | Inner]:
        """Return the node that replaces `node`, or no node if it is left empty."""
        if isinstance(node, Leaf):
            stays = _not_among(node.ids, ids)
            return self._as_leaves(node.keys[stays], node.ids[stays])
        check_interrupts()
        children: list[Leaf | Inner] = []
        for child, start, stop in _shares(node, keys, keys):
            if start < stop:
                children += self._remove(child, keys[start:stop], ids[start:stop])
            else:
                children.append(child)
        if len(children) == len(node.children):  # a separator key need not be in the tree, so the old ones still serve
            return [Inner(node.keys, children)]
        return self._as_parents(children) if children else []

    # Making nodes

    def _as_leaves(self, keys: Array, ids: Array, leaf_bytes: int | None = None) -> list[Leaf | Inner]:
        """Put sorted entries into as few leaves as possible."""
        if len(keys) == 0:
            return []
        entry_bytes = ids.itemsize + (_OBJECT_COPY_BYTES if keys.dtype.hasobject else keys.itemsize)
        capacity = self.leaf_entries or max((leaf_bytes or self._leaf_bytes) // entry_bytes, 2)
        if len(keys) <= capacity:
            return [self._new_leaf(keys, ids)]
        check_interrupts()
        # In the btree lab, students write the rest of this block.
        # Copy each part. A view would keep the whole array allocated for as long as any one leaf remained.
        return [self._new_leaf(keys[part].copy(), ids[part].copy()) for part in _split(len(keys), capacity)]

    def _new_leaf(self, keys: Array, ids: Array) -> Leaf:
        leaf = Leaf(keys, ids)
        if self._memory:
            self._memory.count_with_tables(keys, leaf.size)
        return leaf

    def _as_parents(self, nodes: list[Leaf | Inner]) -> list[Leaf | Inner]:
        """Put nodes under as few inner nodes as possible."""
        # In the btree lab, students write the rest of this block.
        first_keys = np.concatenate([node.keys[:1] for node in nodes])
        return [Inner(first_keys[part], nodes[part]) for part in _split(len(nodes), self.fanout)]

    def _root_above(self, nodes: list[Leaf | Inner]) -> Leaf | Inner | None:
        """Add levels above the nodes until there is a single root."""
        while len(nodes) > 1:
            # In the btree lab, students write the rest of this block.
            nodes = self._as_parents(nodes)
        return nodes[0] if nodes else None


def _search(node: Leaf | Inner, key: Key) -> list[int]:
    """Return the tuple ids under `node` that have this key."""
    USAGE.index_nodes += 1
    keys = _searchable(node.keys)
    if isinstance(node, Leaf):
        start = bisect_left(keys, key)
        stop = bisect_right(keys, key, lo=start)
        return node.ids.data[start:stop].tolist()
    # In the btree lab, students write the rest of this block.
    first_child = bisect_left(keys, key, lo=1) - 1
    last_child = bisect_right(keys, key, lo=1) - 1
    ids = []
    for child in node.children[first_child : last_child + 1]:
        ids += _search(child, key)
    return ids


def _running_maximum(keys: Array) -> Array:
    """Raise each key to the greatest one so far. The result is sorted, which `_descend` needs.

    >>> _running_maximum(np.array([3, 9, 4, 12]))
    array([ 3,  9,  9, 12])
    """
    if (keys[:-1] <= keys[1:]).all():
        return keys
    return np.maximum.accumulate(keys.astype(object)).astype(keys.dtype)  # NumPy has no maximum of packed strings


def _not_among(ids: Array, removed: Array) -> Array:
    """Return whether each id is absent from `removed`. `np.isin` has a large fixed cost, so it is only for many."""
    if not 0 < len(removed) <= 1024:
        return ~np.isin(ids, removed)
    nearest = removed
    if len(removed) > 1:
        removed = np.sort(removed)
        nearest = removed.take(removed.searchsorted(ids), mode="clip")
    return np.asarray(ids != nearest)


def _searchable(keys: Array) -> Any:
    """Return a sequence for `bisect`. A memoryview gives Python integers much faster than an array does."""
    return keys.data if keys.dtype.kind == "i" else keys


def _with_item(items: Array, position: int, item: Key) -> Array:
    """Return a copy of `items` with one more item, at `position`."""
    if isinstance(item, bytes):
        return np.concatenate([items[:position], bytes_array([item]), items[position:]])
    view = items.data
    joined = b"".join([view[:position], _INTEGER.pack(item), view[position:]])
    return np.frombuffer(joined, np.int64)


def leaves(node: Leaf | Inner | None) -> Iterator[Leaf]:
    """Yield all the leaves under a node, from left to right."""
    if isinstance(node, Leaf):
        yield node
    elif node:
        for child in node.children:
            yield from leaves(child)


def _leaves_between(node: Leaf | Inner | None, start: Boundary, stop: Boundary, backward: bool) -> Iterator[Leaf]:
    """Yield the leaves that may hold an entry between the boundaries, from left to right or from right to left."""
    USAGE.index_nodes += bool(node)
    if isinstance(node, Leaf):
        yield node
    elif node:
        # In the btree lab, students write the rest of this block.
        first_child = start.position_in(node.keys, first=1) - 1
        last_child = stop.position_in(node.keys, first=1) - 1
        children = node.children[first_child : last_child + 1]
        for child in reversed(children) if backward else children:
            yield from _leaves_between(child, start, stop, backward)


def _descend(node: Leaf | Inner | None, lows: Array, highs: Array, first: int = 0) -> Iterator[tuple[Leaf, slice]]:
    """Yield the leaves that the probes reach, from left to right, each with the slice of the probes that reach it."""
    USAGE.index_nodes += bool(node)
    if isinstance(node, Leaf):
        yield node, slice(first, first + len(lows))
    elif node:
        for child, start, stop in _shares(node, lows, highs):
            if start < stop:
                yield from _descend(child, lows[start:stop], highs[start:stop], first + start)


def _shares(node: Inner, lows: Array, highs: Array) -> Iterator[tuple[Leaf | Inner, int, int]]:
    """Give each child with the start and stop of the probes that may find an entry under it."""
    starts = [0, *highs.searchsorted(node.keys[1:], "left").tolist()]
    stops = [*lows.searchsorted(node.keys[1:], "right").tolist(), len(lows)]
    return zip(node.children, starts, stops, strict=True)


def _split(count: int, capacity: int) -> list[slice]:
    """Cut `count` items into the fewest parts that fit. The parts are even, so none is less than half full.

    >>> _split(5, capacity=4)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    parts = (count + capacity - 1) // capacity
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def _merged(old: Array, positions: Array, new: Array) -> Array:
    """Return a copy of `old` with each new item inserted at its position. It is wide enough for the longest string.

    >>> _merged(np.array([b"a", b"c"]), np.array([1, 2]), np.array([b"bb", b"dd"]))
    array([b'a', b'bb', b'c', b'dd'], dtype='|S2')
    """
    if len(new) == 1:
        return np.concatenate([old[: positions[0]], new, old[positions[0] :]])
    return np.insert(old.astype(np.result_type(old, new), copy=False), positions, new)


def ranges(starts: Array, counts: Array) -> Array:
    """Join several ranges of integers into one array.

    >>> ranges(np.array([10, 50, 70]), np.array([3, 0, 2]))
    array([10, 11, 12, 70, 71])
    """
    starts_in_result = counts.cumsum() - counts
    shifts: Array = (starts - starts_in_result).repeat(counts)
    return shifts + np.arange(len(shifts))
