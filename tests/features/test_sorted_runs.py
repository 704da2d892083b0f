"""DISTINCT ON, WITH TIES and WITH ORDINALITY keep state from one batch to the next."""

import pytest

import minidb
from minidb.kernel.types.batch import BATCH_ROWS

ROWS = 3 * BATCH_ROWS + 5
RUNS = [7, BATCH_ROWS, 2 * BATCH_ROWS + 1]
"""Runs of equal keys that end within a batch, exactly at its end, and after a whole batch."""


def rows_of(sql):
    with minidb.connect() as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("run", RUNS)
def test_distinct_on_keeps_the_first_row_of_each_run(run):
    key = f"lpad((n / {run})::text, 6)"
    found = rows_of(f"SELECT DISTINCT ON ({key}) n FROM generate_series(0, {ROWS - 1}) n ORDER BY {key}, n")
    assert found == [(n,) for n in range(0, ROWS, run)]


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("count", [1, BATCH_ROWS, BATCH_ROWS + 1])
def test_with_ties_stops_at_the_end_of_a_run(run, count):
    query = f"SELECT n FROM generate_series(0, {ROWS - 1}) n ORDER BY n / {run} FETCH FIRST {count} ROWS WITH TIES"
    last_run = (count - 1) // run
    assert rows_of(f"SELECT count(*) FROM ({query}) t") == [((last_run + 1) * run,)]


def test_ordinality_starts_again_for_each_row():
    numbered = f"(VALUES (2), ({ROWS}), (3)) t (last), generate_series(1, last) WITH ORDINALITY AS g (n, place)"
    assert rows_of(f"SELECT count(*) FROM {numbered} WHERE n = place") == [(ROWS + 5,)]
