import pytest
from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.batch_coalescing import LARGE_TABLE_ROWS, SMALL_ROWS, CoalesceBatches
from minidb.kernel.executor.operator import Operator
from minidb.kernel.types.batch import BATCH_ROWS, Columns
from minidb.kernel.types.integers import INTEGER

JOIN = "FROM big JOIN small ON big.id % 7 = small.id WHERE big.id % 100 = 0"


@frozen(eq=False)
class Counting(Operator):
    """Give the numbers from 0 on, in batches of these sizes."""

    sizes: list[int]

    def batches(self, context):
        start = 0
        for size in self.sizes:
            yield Columns([INTEGER.column(range(start, start + size))], size)
            start += size


@pytest.fixture
def tables(db):
    """The pages of `big` differ in their layouts: the later ones have NULLs, wider text and out-of-line values."""
    db.execute(f"""
        CREATE TABLE big AS SELECT n AS id, CASE WHEN n < 50000 THEN 'a' WHEN n = 90000 THEN repeat('b', 999)
            WHEN n % 3 = 0 THEN n::text END AS note FROM generate_series(1, {LARGE_TABLE_ROWS}) AS n;
        CREATE TABLE small AS SELECT n AS id FROM generate_series(1, 5) AS n""")
    return db


def is_coalesced(db, query):
    return any("Coalesce Batches" in line for (line,) in db.execute(f"EXPLAIN {query}"))


@given(st.lists(st.sampled_from([1, 100, SMALL_ROWS, SMALL_ROWS + 1, BATCH_ROWS]), max_size=12))
def test_the_rows_keep_their_order_and_no_batch_is_too_large(sizes):
    batches = list(CoalesceBatches(Counting(sizes)).batches(None))
    assert [value for batch in batches for value in batch.column(0).to_list()] == list(range(sum(sizes)))
    assert all(0 < len(batch) <= BATCH_ROWS for batch in batches)


def test_the_groups_grow():
    assert [len(batch) for batch in CoalesceBatches(Counting([1] * 40)).batches(None)] == [1, 4, 16, 16, 3]


@pytest.mark.parametrize("in_workers", ["off", "on"])
def test_the_switch_changes_the_plan_and_not_the_rows(tables, in_workers):
    tables.execute(f"SET debug_parallel_query = {in_workers}; SET debug_expire_batches = on")
    queries = [
        f"SELECT * {JOIN} ORDER BY 1",
        f"SELECT small.id, count(note), max(note) {JOIN} GROUP BY 1 ORDER BY 1",
        f"SELECT * {JOIN.replace('JOIN', 'LEFT JOIN')} ORDER BY 1",
    ]
    assert all(is_coalesced(tables, query) for query in queries)
    results = [tables.execute(query).fetchall() for query in queries]
    tables.execute("SET enable_batch_coalescing = off")
    assert not any(is_coalesced(tables, query) for query in queries)
    assert [tables.execute(query).fetchall() for query in queries] == results


def test_a_limit_stops_before_the_second_page(tables):
    query = f"SELECT big.id {JOIN} AND 1 / (big.id - 20000) < 9 LIMIT 1"
    assert is_coalesced(tables, query)
    assert tables.execute(query).fetchall() == [(100,)]


def test_a_scan_whose_rows_are_locked_is_left_alone(tables):
    assert not is_coalesced(tables, f"SELECT * {JOIN} FOR UPDATE")
