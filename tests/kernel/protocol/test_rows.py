"""DataRow messages built with arrays, against the same built a value at a time."""

import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.bytea import BYTEA
from minidb.kernel.protocol import rows
from minidb.kernel.protocol.rows import data_rows
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

INTEGERS = st.integers(-(2**63), 2**63 - 1)
KINDS = [
    (BIGINT, TextWriter(), INTEGERS, lambda value: b"%d" % value),
    (BIGINT, TextWriter(), st.integers(100, 999), lambda value: b"%d" % value),
    (BIGINT, BinaryWriter(), INTEGERS, struct.Struct(">q").pack),
    (TEXT, TextWriter(), st.text("aé", max_size=9), str.encode),
    (TEXT, BinaryWriter(), st.sampled_from(["", "x" * 256, "y" * 257]), str.encode),
    (TEXT, TextWriter(), st.just(""), str.encode),
    (BYTEA, BinaryWriter(), st.sampled_from([b"", b"\0", b"a\0\0", b"\0b"]), bytes),
]


def plain_rows(table):
    messages = []
    for row in table:
        fields = [b"\xff" * 4 if value is None else struct.pack(">i", len(value)) + value for value in row]
        body = struct.pack(">H", len(row)) + b"".join(fields)
        messages.append(b"D" + struct.pack(">i", len(body) + 4) + body)
    return b"".join(messages)


@given(st.data(), st.integers(0, 20), st.lists(st.sampled_from(KINDS), max_size=4))
def test_any_mix_of_columns(data, count, kinds):
    columns, expected = [], []
    for sql_type, _, values, spell in kinds:
        choices = data.draw(st.sampled_from([values, values | st.none(), st.none()]))
        items = data.draw(st.lists(choices, min_size=count, max_size=count))
        column = sql_type.column(items)
        match data.draw(st.sampled_from(["plain", "strided", "constant"])):
            case "strided":
                column, items = column[::-1], items[::-1]
            case "constant" if count:
                column, items = column.repeat(count), items[:1] * count
        columns.append(column)
        expected.append([None if item is None else spell(item) for item in items])
    sent = b"".join(data_rows(Columns(columns, count), [writer for _, writer, _, _ in kinds]))
    assert sent == plain_rows([[items[row] for items in expected] for row in range(count)])


def test_a_large_batch_of_ragged_rows_comes_in_pieces():
    lengths = np.random.default_rng(1).integers(0, 200, 20_000).tolist()
    words = [str(length % 10) * length for length in lengths]
    batch = Columns([TEXT.column(words), BIGINT.column(lengths)], len(words))
    pieces = list(data_rows(batch, [TextWriter()] * 2))
    assert len(pieces) > 1
    assert b"".join(pieces) == plain_rows([[word.encode(), b"%d" % len(word)] for word in words])


def test_a_huge_value_does_not_widen_its_neighbours():
    words = ["x" * 10_000_000, *["y"] * 1000]
    batch = Columns([TEXT.column(words)], len(words))
    tracemalloc.start()
    sent = b"".join(data_rows(batch, [TextWriter()]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sent == plain_rows([[word.encode()] for word in words])
    assert peak < 40_000_000


@pytest.mark.parametrize("writer", [TextWriter(), BinaryWriter()])
def test_rows_of_equal_width_need_no_compaction(writer, monkeypatch):
    monkeypatch.delattr(rows, "close_gaps")
    batch = Columns([Column(BIGINT, np.arange(10_000_000, 10_000_100))], 100)
    assert len(b"".join(data_rows(batch, [writer]))) == 100 * (7 + 4 + 8)
