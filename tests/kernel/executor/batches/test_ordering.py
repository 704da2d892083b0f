"""The array algorithms against their plain Python twins."""

from functools import cmp_to_key

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.gather_merge import merge
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.batches.sort import SortKey, sort_order
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

TYPES = BIGINT, TEXT, DOUBLE
PREFIXES = st.sampled_from(["", "abcdefg", "abcdefgh", "abcdefghijklmnop", "z" * 300])
ROWS = st.lists(
    st.tuples(
        st.none() | st.sampled_from([-(2**63), -1, 0, 1, 2**63 - 1]),
        st.none() | st.builds(str.__add__, PREFIXES, st.text("a é\x01", max_size=2)),
        st.none() | st.sampled_from([-np.inf, -1.5, -0.0, 0.0, 2.0, np.inf]),
    ),
    min_size=1,
    max_size=60,
)
KEYS = st.lists(st.builds(SortKey, st.integers(0, 2), st.booleans(), st.booleans(), st.none()), min_size=1, max_size=3)


def batch_of(rows):
    return Columns([sql_type.column([row[index] for row in rows]) for index, sql_type in enumerate(TYPES)], len(rows))


def plainly_sorted(rows, keys):
    def compare(left, right):
        for column, descending, nulls_first, _ in keys:
            a, b = left[column], right[column]
            if a != b and None in (a, b):
                return -1 if (a is None) == nulls_first else 1
            if a != b:
                return -1 if (a < b) != descending else 1
        return 0

    return sorted(rows, key=cmp_to_key(compare))


@given(ROWS, KEYS)
def test_sorting_word_by_word_is_a_stable_sort(rows, keys):
    order = sort_order(batch_of(rows), keys)
    assert [rows[index] for index in order] == plainly_sorted(rows, keys)


@given(st.lists(ROWS, max_size=4), KEYS, st.integers(1, 20))
def test_merging_sorted_streams_sorts_them_all(streams, keys, size):
    merged = merge([batch_of(plainly_sorted(rows, keys)).split(size) for rows in streams], keys)
    got = [row for batch in merged for row in zip(*(column.to_list() for column in batch.columns), strict=True)]
    everything = [row for rows in streams for row in rows]
    assert plainly_sorted(got, keys) == got
    assert sorted(map(repr, got)) == sorted(map(repr, everything))


@given(ROWS)
def test_grouping_agrees_with_a_dictionary(rows):
    numbers = {}
    expected = [numbers.setdefault(row, len(numbers)) for row in rows]
    groups, firsts = group_rows(batch_of(rows).columns, len(rows))
    assert groups.of_row.tolist() == expected
    assert [rows[index] for index in firsts] == list(numbers)


def test_grouping_survives_many_collisions():
    values = np.random.default_rng(1).integers(0, 2**20, 200_000) << 40
    groups, firsts = group_rows([BIGINT.encode(values)], len(values))
    assert groups.count == len(np.unique(values))
    assert (values[firsts][groups.of_row] == values).all()
