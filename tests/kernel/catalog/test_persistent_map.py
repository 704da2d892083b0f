"""The hash trie against a dictionary."""

from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.catalog.persistent_map import PersistentMap, changed_keys

STEPS = st.sampled_from([1, 64, 64**2])
"""Keys that are this far apart share only the root, or a branch, or a leaf."""
RUNS = st.lists(st.tuples(st.integers(-40, 40), st.integers(1, 50), st.sampled_from([None, "a", "b"])), max_size=6)


@given(STEPS, RUNS)
def test_every_version_stays_as_it_was_and_their_differences_are_found(step, runs):
    versions = [(PersistentMap(), {})]
    for first, count, value in runs:
        trie, plain = versions[-1]
        for key in range(first * step, (first + count) * step, step):
            trie, plain = trie.set(key, value), {**plain, key: value}
        versions.append((trie, {key: value for key, value in plain.items() if value}))

    newest, newest_plain = versions[-1]
    for trie, plain in versions:
        assert list(trie.items()) == list(zip(trie, trie.values(), strict=True)) == sorted(plain.items())
        assert len(trie) == len(plain) and 10**30 not in trie
        assert changed_keys(trie, newest) == sorted({key for key, _ in plain.items() ^ newest_plain.items()})
