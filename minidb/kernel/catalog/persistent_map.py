"""A persistent map: a dictionary that never changes. Setting a key returns a new map, and leaves the old one as it was.

Copying a whole dictionary for each change would make the creation of n tables take quadratic time. So the map is a
*hash trie*. A leaf is a small dictionary. A branch is a list of 32 nodes, and five bits of a key's hash choose one of
them. A change copies only the nodes on the path to its key, and shares all the others with the old map:

    old -> [ a | b | c ]        new -> [ a | b'| c ]        Both maps point at the same nodes a and c.

Comparing two versions is quick too, because a node that they share need not be looked at.

>>> old = PersistentMap().set(1, "same").set(2, "old")
>>> new = old.set(2, "new").set(3, "added")
>>> dict(old), changed_keys(old, new)
({1: 'same', 2: 'old'}, [2, 3])
"""

from collections.abc import Iterator, Mapping
from typing import Any, Self, TypeAlias, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
Node: TypeAlias = dict[Any, Any] | list["Node"]

FANOUT = 32
DEEPEST = 12
"""By this depth a hash has no bits left, so a leaf there may have any size."""


class PersistentMap(Mapping[Key, Value]):
    def __init__(self, root: Node | None = None) -> None:
        self.root = root or {}

    def get(self, key: Key, default: Any = None) -> Any:
        node, bits = self.root, hash(key)
        while isinstance(node, list):
            node, bits = node[bits % FANOUT], bits // FANOUT
        return node.get(key, default)

    def __getitem__(self, key: Key) -> Value:
        value: Value | None = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[Key]:
        """The keys come sorted, because the order of their hashes would differ from run to run."""
        return iter(sorted(key for key, _ in _items(self.root)))

    def __len__(self) -> int:
        return sum(1 for _ in _items(self.root))

    def values(self) -> list[Value]:  # type: ignore[override]  # a view would look each key up again
        return [value for _, value in sorted(_items(self.root))]

    def set(self, key: Key, value: Value | None) -> Self:
        """Return a map in which the key has this value. None removes the key."""
        return type(self)(_set(self.root, key, value, depth=0))


def _set(node: Node, key: object, value: object, depth: int) -> Node:
    if isinstance(node, list):
        place = hash(key) // FANOUT**depth % FANOUT
        branch = node.copy()
        branch[place] = _set(node[place], key, value, depth + 1)
        return branch if any(branch) else {}
    leaf = {**node, key: value}
    if value is None:
        del leaf[key]
    if len(leaf) <= FANOUT or depth == DEEPEST:
        return leaf
    split: Node = [{}] * FANOUT
    for item in leaf.items():
        split = _set(split, *item, depth)
    return split


def _items(node: Node, other: Node | None = None) -> Iterator[tuple[Any, Any]]:
    """Yield the keys and values under a node, but skip the nodes that it shares with the `other` one."""
    if isinstance(node, dict):
        yield from node.items()
        return
    for place, child in enumerate(node):
        other_child = other[place] if isinstance(other, list) else None
        if child is not other_child:
            yield from _items(child, other_child)


def changed_keys(before: PersistentMap[Key, Value], after: PersistentMap[Key, Value]) -> list[Key]:
    """Return the keys that were added, removed or given another value."""
    changed = set(_items(before.root, after.root)) ^ set(_items(after.root, before.root))
    return sorted({key for key, _ in changed})
