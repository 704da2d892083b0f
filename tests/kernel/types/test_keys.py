from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.bytea import BYTEA
from minidb.features.characters import CHAR
from minidb.features.dates.intervals import INTERVAL, Interval
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, SMALLINT
from minidb.kernel.types.keys import ordered_bytes
from minidb.kernel.types.text import TEXT


def signed(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) | st.integers(-2, 2)


def nan_last(value):
    return (1, 0) if value != value else (0, value)


TEXTS = st.builds(lambda start, end: start + end, st.sampled_from(["", "a" * 300]), st.text("a \1é", max_size=3))
DECIMALS = st.builds(lambda digits, scale: Decimal(f"{digits}e-{scale}"), signed(64) | signed(90), st.integers(0, 22))
SPECIAL_DECIMALS = st.sampled_from(["NaN", "Infinity", "-Infinity", "1", "1.0", "1." + "0" * 30]).map(Decimal)
KINDS = {
    BOOLEAN: (st.booleans(), bool),
    SMALLINT: (signed(16), int),
    BIGINT: (signed(64), int),
    REAL: (st.floats(width=32), nan_last),
    DOUBLE: (st.floats(), nan_last),
    NUMERIC: (DECIMALS | SPECIAL_DECIMALS, nan_last),
    INTERVAL: (st.builds(Interval, signed(64), signed(32), signed(32)), lambda value: value.length),
    TEXT: (TEXTS, str.encode),
    CHAR: (TEXTS, lambda text: text.rstrip(" ").encode()),
    BYTEA: (st.lists(st.sampled_from([0, 1, 2, 255]), max_size=3).map(bytes), bytes),
}


@pytest.mark.parametrize("first", KINDS, ids=str)
@given(data=st.data())
def test_bytes_order_as_rows_do_whatever_batch_they_come_in(first, data):
    types = first, data.draw(st.sampled_from(list(KINDS)))
    rows = data.draw(st.lists(st.tuples(*(st.none() | KINDS[kind][0] for kind in types)), min_size=2, max_size=6))

    def encode(rows):
        return ordered_bytes([kind.column([row[place] for row in rows]) for place, kind in enumerate(types)]).tolist()

    def model(row):
        return [(1,) if value is None else (0, KINDS[kind][1](value)) for kind, value in zip(types, row, strict=True)]

    strings = encode(rows)
    assert strings == [encode([row])[0] for row in rows]
    for left, left_string in zip(rows, strings, strict=True):
        assert [left_string < string for string in strings] == [model(left) < model(row) for row in rows]
