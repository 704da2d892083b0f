"""The B+tree against a sorted list, with nodes so small that a few dozen entries make a deep tree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.compaction import compact_tree
from minidb.kernel.storage.btree import Boundary, BTree, Leaf, TooManyError
from minidb.kernel.storage.index_keys import sorting_order
from minidb.kernel.types.base import bytes_array

FANOUT = 4
INTEGERS = st.integers(0, 20) | st.sampled_from([-(2**63), 2**63 - 1])
STRINGS = st.builds(lambda head, tail: head + b"z" * tail, st.binary(max_size=2), st.sampled_from([1, 2, 300]))


class Model:
    def __init__(self, as_array):
        self.tree, self.entries, self.as_array = BTree(leaf_bytes=64, fanout=FANOUT), [], as_array
        self.count = 0

    def insert(self, keys):
        first, self.count = self.count, self.count + len(keys)
        self.entries = sorted(self.entries + [(key, first + place) for place, key in enumerate(keys)])
        order = sorting_order(self.as_array(keys))
        self.tree.insert(self.as_array(keys)[order], first + order)

    def remove(self, entries):
        self.entries = [entry for entry in self.entries if entry not in entries]
        self.tree.remove(self.as_array([key for key, _ in entries]), integer_array([row for _, row in entries]))


def integer_array(keys):
    return np.array(keys, np.int64)


def leaves(node, depth=0):
    if isinstance(node, Leaf):
        return [(depth, node)]
    assert (1 if depth else 2) <= len(node.children) == len(node.keys) <= FANOUT
    return [leaf for child in node.children for leaf in leaves(child, depth + 1)]


def contents(root):
    found = leaves(root) if root else []
    assert len({depth for depth, _ in found}) <= 1
    assert all(1 <= len(leaf.keys) <= 7 for _, leaf in found)
    return [entry for _, leaf in found for entry in zip(leaf.keys.tolist(), leaf.ids.tolist(), strict=True)]


@pytest.mark.parametrize(("keys", "as_array"), [(INTEGERS, integer_array), (STRINGS, bytes_array)], ids=["int", "str"])
@given(data=st.data())
def test_the_tree_is_a_sorted_list(keys, as_array, data):
    model = Model(as_array)
    for batch in data.draw(st.lists(st.lists(keys, max_size=30), max_size=10)):
        model.insert(batch)
        assert contents(model.tree.root) == model.entries
        start, stop, step = (data.draw(st.integers(low, high)) for low, high in [(0, 30), (0, 60), (1, 3)])
        model.remove(sorted(model.entries[start:stop:step] + [(key, -1) for key in batch[:1]]))
        assert contents(model.tree.root) == model.entries

    low, high, with_low, with_high = data.draw(st.tuples(keys, keys, st.booleans(), st.booleans()))

    def between(low, high):
        excluded = [low] * (not with_low) + [high] * (not with_high)
        return [row for key, row in model.entries if low <= key <= high and key not in excluded]

    ends = Boundary(low, not with_low), Boundary(high, with_high)
    assert [row for part in model.tree.walk(*ends) for row in part.ids] == between(low, high)
    assert [row for part in model.tree.walk(*ends, backward=True) for row in part.ids] == between(low, high)[::-1]

    pairs = sorted(data.draw(st.lists(st.tuples(keys, keys) | keys.map(lambda key: (key, key)))))
    probes = as_array([low for low, _ in pairs]), as_array([high for _, high in pairs]), with_low, with_high
    expected = [(n, row) for n, pair in enumerate(pairs) for row in between(*pair)]
    assert sorted(zip(*model.tree.find(*probes), strict=True)) == sorted(expected)
    if len(pairs) > 1 and expected:
        with pytest.raises(TooManyError):
            model.tree.find(*probes, most=len(expected) - 1)


@pytest.mark.parametrize(("keys", "as_array"), [(INTEGERS, integer_array), (STRINGS, bytes_array)], ids=["int", "str"])
@given(data=st.data())
def test_the_one_key_methods_agree_with_the_array_methods(keys, as_array, data):
    model, tree = Model(as_array), BTree(leaf_bytes=64, fanout=FANOUT)
    for tuple_id, key in enumerate(data.draw(st.lists(keys, max_size=60))):
        model.insert([key])
        tree.insert_one(key, tuple_id)
    assert contents(tree.root) == contents(model.tree.root)

    if data.draw(st.booleans()):
        compact_tree(tree)
        assert contents(tree.root) == model.entries
    low = data.draw(keys)
    assert tree.find_one(low) == model.tree.find_one(low) == [row for key, row in model.entries if key == low]


@pytest.mark.parametrize("keys", [range(300), range(300, 0, -1), [7] * 300], ids=["rising", "falling", "equal"])
def test_single_inserts_keep_the_tree_balanced(keys):
    model = Model(integer_array)
    for key in keys:
        model.insert([key])
    assert contents(model.tree.root) == model.entries


def test_a_scan_in_progress_keeps_the_tree_that_it_began_with():
    model = Model(integer_array)
    model.insert(list(range(100)))
    scan = (part.ids for part in model.tree.walk(Boundary(0, False), Boundary(100, True)))
    seen = next(scan).tolist()
    model.insert(list(range(100)))
    assert seen + np.concatenate(list(scan)).tolist() == list(range(100))


def test_a_queue_leaves_no_empty_nodes_behind():
    model = Model(integer_array)
    for key in range(300):
        model.insert([key])
        model.remove(model.entries[:-10])
    assert len(leaves(model.tree.root)) <= 5
