"""An index on any columns finds what comparing every row would."""

import operator
from decimal import Decimal

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.catalog.index import EncodedTree, IndexKey, empty_index
from minidb.kernel.storage.btree import BTree
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import C, Collation
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT

MEMORY = SharedMemory()
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# Each list is in its type's order, so the model can work with positions in it.
KINDS = [
    (BOOLEAN, C, [False, True]),
    (SMALLINT, C, [-(2**15), -1, 0, 2**15 - 1]),
    (INTEGER, C, [-(2**31), -1, 0, 2**31 - 1]),
    (BIGINT, C, [-(2**63), -1, 0, 2**63 - 1]),
    (DOUBLE, C, [-1.5, 0.0, float("inf"), float("nan")]),
    (NUMERIC, C, [Decimal(text) for text in ("-1e30", "1.5", "1.55", "NaN")]),
    (TEXT, C, ["", "Z", "a", "a" * 300, "ä"]),
    (TEXT, Collation("de_DE", "de-DE"), ["", "a", "ä", "a" * 300, "Z"]),
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=3), st.data())
def test_lookups_and_scans_find_the_matching_rows(kinds, data):
    def columns(rows, width):
        return [
            sql_type.column([None if row[place] is None else values[row[place]] for row in rows])
            for place, (sql_type, _, values) in enumerate(kinds[:width])
        ]

    a_row = st.tuples(*(st.sampled_from([*range(len(values)), None]) for _, _, values in kinds))
    index = empty_index(
        "i", tuple(IndexKey(n, kind[1]) for n, kind in enumerate(kinds)), [kind[0] for kind in kinds], Heap(MEMORY)
    )
    index = evolve(index, trees=tuple(EncodedTree(part.encoding, BTree(64, 4)) for part in index.trees))
    rows = []
    for batch in data.draw(st.lists(st.lists(a_row, min_size=1, max_size=20), min_size=1, max_size=3)):
        index.add(columns(batch, len(kinds)), np.arange(len(batch)) + len(rows), None)
        rows += batch

    def matching(probe, width):
        return [n for n, row in enumerate(rows) if row[:width] == probe[:width] and None not in probe[:width]]

    width, probes = data.draw(st.integers(1, len(kinds))), data.draw(st.lists(a_row | st.sampled_from(rows)))
    found = sorted(zip(*index.lookup(columns(probes, width)), strict=True))
    assert found == [(place, n) for place, probe in enumerate(probes) for n in matching(probe, width)]

    probe, last = data.draw(st.sampled_from(rows)), width - 1
    values = [column.to_list()[0] for column in columns([probe], len(kinds))]
    assert sorted(index.find_one(values)) == matching(probe, len(kinds))

    expected, operators = matching(probe, last), ["="] * last
    searched = columns([probe, probe], last)  # it is searched twice, so that `lookup` takes its array path
    for names in (">", ">="), ("<", "<="):
        name, end = data.draw(st.sampled_from([None, *names])), data.draw(a_row)
        if name:
            operators.append(name)
            searched.append(columns([end, end], width)[last])
            pairs = {n: (rows[n][last], end[last]) for n in expected}
            expected = [n for n, pair in pairs.items() if None not in pair and COMPARISONS[name](*pair)]
    assert sorted(n for ids in index.scan(operators, [each.to_list()[0] for each in searched]) for n in ids) == expected
    if searched:
        found = sorted(zip(*index.lookup(searched, operators), strict=True))
        assert found == [(place, n) for place in (0, 1) for n in expected]


def test_a_key_that_is_named_by_a_keyword_is_quoted(db):
    db.execute('CREATE TABLE t ("order" int, year int, "A" int, UNIQUE ("order", year, "A"))')
    with pytest.raises(minidb.IntegrityError, match=r'Key \("order", year, "A"\)=\(1, 2, 3\)'):
        db.execute("INSERT INTO t VALUES (1, 2, 3), (1, 2, 3)")
