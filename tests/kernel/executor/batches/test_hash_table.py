from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.numeric.type import NUMERIC
from minidb.kernel.executor.batches.hashing import HashTable
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

VALUES = {
    "near integers": (BIGINT, st.integers(-3, 3)),
    "far integers": (BIGINT, st.sampled_from([-(2**63), -1, 0, 2**40, 2**63 - 1])),
    "floats": (DOUBLE, st.sampled_from([0.0, -0.0, 1.5, float("inf")])),
    "numerics": (NUMERIC, st.sampled_from(["1", "1.0", "1.00", "0.5", "1e30", "0"]).map(Decimal)),
    "text": (TEXT, st.sampled_from(["", "a", "å", "a" * 8, "a" * 9, "a" * 300, "a" * 301])),
}


def pairs(table, keys):
    return sorted(pair for left, right in table.matches(keys) for pair in zip(left, right, strict=True))


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("kind", VALUES)
@given(st.data())
def test_it_finds_what_trying_every_pair_does(kind, width, data):
    sql_type, values = VALUES[kind]
    rows = st.lists(st.tuples(*[st.none() | values] * width), min_size=1, max_size=12)
    stored, probes = data.draw(rows), data.draw(rows)
    columns, keys = ([sql_type.column(column) for column in zip(*side, strict=True)] for side in (stored, probes))
    assert pairs(HashTable(columns), keys) == [
        (left, right)
        for left, probe in enumerate(probes)
        for right, row in enumerate(stored)
        if probe == row and None not in row
    ]


def test_a_million_matches_come_in_parts():
    ones = [BIGINT.column([1] * 1000)]
    sizes = [len(rows) for _, rows in HashTable(ones).matches(ones)]
    assert sum(sizes) == 1_000_000
    assert max(sizes) <= 3 * BATCH_ROWS
