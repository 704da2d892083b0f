"""Work that is cut into steps gives what the single call does."""

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from minidb.kernel.expressions import nodes
from minidb.kernel.types import keys, steps
from minidb.kernel.types.keys import stable_order
from minidb.kernel.types.text import TEXT

words = st.lists(st.text("ab", max_size=12).map(str.encode), min_size=1, max_size=60)


@given(words, st.sampled_from(["S", object]))
def test_sorting(items, dtype):
    with patch.object(steps, "STEP_ROWS", 1), patch.object(keys, "_BUCKET_ITEMS", 3):
        assert stable_order(np.array(items, dtype)).tolist() == sorted(range(len(items)), key=items.__getitem__)


@given(st.lists(words, min_size=1, max_size=4))
def test_joining_widens(parts):
    with patch.object(steps, "STEP_ROWS", 2):
        assert steps.joined([np.array(part) for part in parts]).tolist() == [item for part in parts for item in part]


@given(st.lists(st.sampled_from([None, 0, 5, 300, 600_000, 2_000_000]), min_size=1, max_size=12))
def test_a_function_sees_each_row_once_and_in_order(lengths):
    texts = [None if length is None else "x" * length for length in lengths]
    sizes = []
    with patch.object(nodes, "RUN_ROWS", 4):
        assert (
            nodes.in_runs(lambda run: sizes.append((len(run), run.size)) or run, TEXT.column(texts)).to_list() == texts
        )
    assert all(rows == 1 or (rows <= 4 and size < 2**21) for rows, size in sizes)
