import numpy as np
import pytest

from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.tuples import Layout, TupleBatch
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT


def tuples(text_bytes):
    rows = Columns([INTEGER.column([None, *range(1, 20)]), TEXT.column(["x" * text_bytes] * 20)], 20)
    layout = Layout.of(rows)
    records = np.empty(20, layout.dtype)
    layout.write(rows, records)
    return TupleBatch(layout, records, SharedMemory())


@pytest.mark.parametrize(("text_bytes", "column", "is_in_place"), [(8, 0, True), (100, 0, False), (100, 1, True)])
def test_only_a_small_field_of_wide_tuples_is_copied(text_bytes, column, is_in_place):
    batch = tuples(text_bytes)
    assert np.shares_memory(batch.column(column).values, batch.records) == is_in_place


@pytest.mark.parametrize("rows", [np.array([7, 0]), np.arange(19, -1, -1), slice(5, 15)])
def test_a_selection_gives_its_own_rows_of_a_field_that_was_copied(rows):
    batch = tuples(100)
    expected = np.array(batch.column(0).to_list())[rows].tolist()
    assert batch[rows].column(0).to_list() == expected
    assert batch[rows][np.array([1])].column(0).to_list() == expected[1:2]
