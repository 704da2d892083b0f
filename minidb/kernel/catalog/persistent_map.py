"""A persistent map: a dictionary that never changes. Setting a key returns a new map, and leaves the old one as it was.

Copying a whole dictionary for each change would make the creation of n tables take quadratic time. So the map is a
*hash trie*, a tree of small dictionaries. Six bits of a key's hash choose a child of the root, the next six choose a
leaf, and the leaf has the key. With 4,096 leaves, even a million keys leave each dictionary small.

A change copies only the three dictionaries on the path to its key, and shares all the others with the old map:

    old -> {0: a, 1: b, 2: c}        new -> {0: a, 1: b', 2: c}        Both maps point at the same a and c.

Comparing two versions is quick too, because a dictionary that they share need not be looked at.

>>> old = PersistentMap().set(1, "same").set(2, "old")
>>> new = old.set(2, "new").set(3, "added")
>>> dict(old), changed_keys(old, new)
({1: 'same', 2: 'old'}, [2, 3])
"""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Self, TypeVar, overload

Key = TypeVar("Key")
Value = TypeVar("Value")

FANOUT = 64


class PersistentMap(Mapping[Key, Value]):
    def __init__(self, root: dict[Any, Any] | None = None) -> None:
        self.root = root or {}

    def __getitem__(self, key: Key) -> Value:
        bits = hash(key)
        value: Value = self.root[bits % FANOUT][bits // FANOUT % FANOUT][key]
        return value

    @overload  # type: ignore[override]
    def get(self, key: Key) -> Value | None: ...
    @overload
    def get(self, key: Key, default: Value) -> Value: ...
    def get(self, key: Key, default: Value | None = None) -> Value | None:
        """`Mapping.get` would raise and catch an exception for each key that is missing, which is slow."""
        bits = hash(key)
        leaf: dict[Key, Value] = self.root.get(bits % FANOUT, {}).get(bits // FANOUT % FANOUT, {})
        return leaf.get(key, default)

    def __iter__(self) -> Iterator[Key]:
        """The keys come sorted, because the order of their hashes would differ from run to run."""
        return iter(sorted([key for branch in self.root.values() for leaf in branch.values() for key in leaf]))

    def __len__(self) -> int:
        return sum([len(leaf) for branch in self.root.values() for leaf in branch.values()])

    def set(self, key: Key, value: Value | None) -> Self:
        """Return a map in which the key has this value. None removes the key."""
        bits = hash(key)
        return type(self)(_with(self.root, [bits % FANOUT, bits // FANOUT % FANOUT, key], value))


def _with(node: dict[Any, Any], path: list[Hashable], value: object) -> dict[Any, Any] | None:
    """Return a copy of a node with a value at the end of a path, or None if that leaves the node empty."""
    step, *rest = path
    copy = {**node, step: _with(node.get(step, {}), rest, value) if rest else value}
    if copy[step] is None:
        del copy[step]
    return copy or None


def changed_keys(before: PersistentMap[Key, Value], after: PersistentMap[Key, Value]) -> list[Key]:
    """Return the keys that were added, removed or given another value."""
    pairs = [(before.root, after.root)]
    for _ in "root", "branch":
        children = [(old.get(step, {}), new.get(step, {})) for old, new in pairs for step in old.keys() | new.keys()]
        pairs = [(old, new) for old, new in children if old is not new]
    return sorted({key for old, new in pairs for key, _ in old.items() ^ new.items()})
