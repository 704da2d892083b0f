"""Which executor runs a statement, and the shortcuts of a lookup by key."""

import gc
import json
import sys

import pytest

from minidb.kernel.storage.usage import USAGE
from tests.kernel.session.sessions import connect

SETUP = """
    CREATE TABLE big (id integer PRIMARY KEY, kind integer, name text);
    INSERT INTO big SELECT n, n / 5, 'name ' || n FROM generate_series(0, 19999) AS n;
    CREATE INDEX ON big (kind);
    CREATE TABLE small (id integer PRIMARY KEY, big_id integer);
    INSERT INTO small VALUES (1, 10), (2, 20), (3, NULL)
"""


@pytest.fixture
def loaded(db):
    db.execute(SETUP)
    return db


def plan(db, sql):
    return [line for (line,) in db.execute(f"EXPLAIN {sql}")]


def python_calls(work):
    """Count the calls, which unlike a time does not depend on the machine."""
    calls = []
    gc.disable()  # a collection would add the calls of other tests' finalizers
    sys.setprofile(lambda frame, event, argument: calls.append(event == "call"))
    try:
        work()
    finally:
        sys.setprofile(None)
        gc.enable()
    return sum(calls)


def test_small_work_runs_in_rows_and_the_rest_in_batches(loaded):
    executors = {
        "SELECT 1": "row",
        "SELECT name FROM big WHERE id = 7": "row",
        "SELECT upper(name) FROM big WHERE id = 7": "row",
        "SELECT name FROM big WHERE kind = 7": "row",
        "SELECT name FROM big WHERE id BETWEEN 7 AND 22": "row",
        "SELECT * FROM small a JOIN small b ON a.id < b.id": "row",
        "SELECT name FROM small JOIN big ON big.id = big_id": "row",
        "INSERT INTO small VALUES (4, 4)": "row",
        "UPDATE big SET kind = kind + 1 WHERE id = 7": "row",
        "DELETE FROM small": "row",
        "SELECT name FROM big WHERE id BETWEEN 7 AND 23": "batch",
        "SELECT upper(name) FROM big WHERE kind = 7": "batch",
        "SELECT name FROM big WHERE name = 'name 7'": "batch",
        "SELECT * FROM small a, small b, small c": "batch",
        "INSERT INTO small VALUES (4, 4), (5, 5)": "batch",
        "SELECT count(*) FROM small": "batch",
        "SELECT xmin FROM small": "batch",
    }
    assert {sql: plan(loaded, sql)[-1].removeprefix("Executor: ") for sql in executors} == executors


def test_a_small_table_is_searched_by_its_key_unless_the_row_executor_is_off(loaded):
    assert plan(loaded, "(COSTS off) SELECT * FROM small WHERE id = 2") == [
        "Index Scan using small_pkey on small",
        "  Index Cond: (id = 2)",
        "Executor: row",
    ]
    loaded.execute("SET enable_row_executor = off")
    assert plan(loaded, "(COSTS off) SELECT * FROM small WHERE id = 2") == [
        "Filter: (id = 2)",
        "  ->  Seq Scan on small",
        "Executor: batch",
    ]


def test_explain_analyze_shows_that_a_limit_stops_the_scan(loaded):
    loaded.execute("SET debug_row_executor = on")
    (text,) = plan(loaded, "(ANALYZE, FORMAT JSON) SELECT * FROM big LIMIT 3")
    (whole,) = json.loads(text)
    assert (whole["Executor"], whole["Plan"]["Plans"][0]["Actual Rows"]) == ("row", 3)


def test_a_prepared_plan_goes_back_to_batches_for_a_wide_range(loaded):
    sql = "SELECT id FROM big WHERE id BETWEEN ? AND ? AND kind % 4000 = 0"
    for _ in range(5):
        assert len(loaded.execute(sql, [1, 2]).fetchall()) == 2
    assert python_calls(lambda: loaded.execute(sql, [0, 19_999]).fetchall()) < 2000


def test_a_lookup_does_not_read_a_huge_value_that_it_has_no_use_for(db):
    db.execute("CREATE TABLE t (id integer PRIMARY KEY, body text); INSERT INTO t VALUES (1, repeat('x', 8000000))")
    db.execute("SET max_query_memory = '2MB'")
    assert db.execute("SELECT id FROM t WHERE id = 1").fetchall() == [(1,)]


def test_a_lookup_does_not_visit_the_dead_versions_of_its_key(loaded):
    def calls_after(updates):
        for _ in range(updates):
            loaded.execute("UPDATE small SET big_id = big_id + 1 WHERE id = 1")
        return python_calls(lambda: loaded.execute("SELECT * FROM small WHERE id = 1").fetchall())

    before = min(calls_after(1) for _ in range(4))
    assert calls_after(60) < before + 30


def test_a_kept_snapshot_sees_a_key_twice_if_it_is_deleted_by_another_and_inserted_again(database):
    mine, theirs = connect(database), connect(database)
    mine("CREATE TABLE t (id integer PRIMARY KEY, n integer); INSERT INTO t VALUES (1, 10)")
    mine("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    theirs("DELETE FROM t")
    assert sorted(mine("INSERT INTO t VALUES (1, 20); SELECT n FROM t WHERE id = 1")) == [10, 20]


def test_an_old_snapshot_looks_up_in_batches_while_it_keeps_many_dead_versions(database):
    reader, writer = connect(database), connect(database)
    writer(SETUP)
    reader("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer("UPDATE big SET kind = 0")
    assert reader("EXPLAIN SELECT * FROM big WHERE id = 7")[-1] == "Executor: batch"
    assert writer("EXPLAIN SELECT * FROM big WHERE id = 7")[-1] == "Executor: row"  # it stops at the newest version
    assert (reader("SELECT kind FROM big WHERE id = 7"), writer("SELECT kind FROM big WHERE id = 7")) == ([1], [0])


def test_a_lookup_reads_one_leaf_of_a_key_that_has_many_versions(database, monkeypatch):
    monkeypatch.setattr("minidb.kernel.catalog.index.MANY_DEAD_VERSIONS", 100)
    run = connect(database)
    run("CREATE TABLE t (id integer, n integer); CREATE UNIQUE INDEX ON t (id) WITH (fanout = 8)")
    run("BEGIN; INSERT INTO t VALUES (1, 0)")
    for _ in range(200):
        run("SAVEPOINT keeps_the_version; UPDATE t SET n = n + 1 WHERE id = 1")
    before = USAGE.index_nodes
    assert run("SELECT n FROM t WHERE id = 1") == [200]
    assert USAGE.index_nodes - before < 10


def test_both_executors_find_exactly_the_rows_that_were_locked_one_by_one(database):
    """The locks of a page are an array that grows as later slots are locked."""
    holder, other = connect(database), connect(database)
    holder("CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t SELECT generate_series(0, 99)")
    holder("BEGIN")
    locked = []
    for key in 3, 4, 5, 40, 0:
        locked += holder(f"SELECT id FROM t WHERE id = {key} FOR UPDATE")
        free = [each for each in range(100) if each not in locked]
        assert other("SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED") == free
        near = [each for each in (key, key + 1, key + 2, 99) if each in free]
        lookups = [f"SELECT id FROM t WHERE id = {each} FOR UPDATE SKIP LOCKED" for each in (key, key + 1, key + 2, 99)]
        assert [row for sql in lookups for row in other(sql)] == near
