"""What golden scripts cannot show about index paths: cached plans, memory, and how much work a query does."""

import json

import pytest

from minidb.kernel.executor.batches import scans
from tests.kernel.executor.rows.test_choice import python_calls


def load(db, rows):
    db.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (id integer PRIMARY KEY, a integer, b integer)")
    db.execute(f"INSERT INTO t SELECT n, nullif(n % 2, 0) * n, nullif(n % 3, 0) FROM generate_series(1, {rows}) AS n")
    db.execute("CREATE INDEX ON t (a, b); SET max_parallel_workers_per_gather = 0")


def rows_scanned(db, sql):
    def visit(node):
        own = node["Actual Rows"] * node["Actual Loops"] if "Scan" in node["Node Type"] else 0
        return own + sum(map(visit, node.get("Plans", [])))

    ((text,),) = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")
    return visit(json.loads(text)[0]["Plan"])


def test_the_work_does_not_grow_with_the_table(db):
    queries = [
        "SELECT * FROM t ORDER BY a DESC, b DESC LIMIT 30",
        "SELECT * FROM t WHERE (a, b) > (7, 1) ORDER BY a, b LIMIT 5",
        "SELECT min(a), max(a) FROM t",
        "SELECT * FROM t WHERE id = 7 OR a = 9",
    ]
    work = []
    for rows in 20_000, 60_000:
        load(db, rows)
        for sql in queries * 3:  # the later runs have cached plans
            db.execute(sql).fetchall()
        work.append([python_calls(lambda sql=sql: db.execute(sql).fetchall()) for sql in queries])
        assert max(rows_scanned(db, sql) for sql in queries) <= 64
    assert work[1] == pytest.approx(work[0], rel=0.2)


def test_a_cached_plan_serves_any_limit(db):
    load(db, 20_000)
    sql = "SELECT id FROM t WHERE id > ? ORDER BY id DESC LIMIT ? OFFSET ?"
    for count, offset in (1, 0), (2, 1), (3, 0), (0, 0), (5000, 2), (None, 19_000), (2, None), (1, 30_000):
        wanted = list(range(20_000, 10, -1))[offset:][:count]
        assert [row[0] for row in db.execute(sql, [10, count, offset])] == wanted
    assert python_calls(lambda: db.execute(sql, [10, 1, 19_000]).fetchall()) < 3000  # it went back to batches


def test_a_filter_that_many_rows_passed_does_not_decide_the_plan_for_later_values(db):
    load(db, 60_000)
    db.execute("CREATE INDEX ON t (b)")
    sql = "SELECT id FROM t WHERE b = ? ORDER BY id LIMIT 2"
    for _ in range(4):
        assert db.execute(sql, [2]).fetchall() == [(2,), (5,)]
    fetched = []
    with pytest.MonkeyPatch.context() as patch:
        fetch_visible = scans.fetch_visible
        patch.setattr(scans, "fetch_visible", lambda *given: fetched.append(len(given[1])) or fetch_visible(*given))
        assert db.execute(sql, [99]).fetchall() == []
    assert sum(fetched) == 0


@pytest.mark.parametrize("condition", ["y.id BETWEEN x.id AND x.id + x.b * 20", "y.id = x.b OR y.a IN (x.id, 3)"])
def test_a_join_that_finds_too_much_at_once_splits_its_batch(db, monkeypatch, condition):
    load(db, 300)
    sql = f"SELECT x.id, y.id FROM t AS x LEFT JOIN t AS y ON {condition} ORDER BY 1, 2"
    expected = db.execute(f"SET enable_indexscan = off; {sql}").fetchall()
    db.execute("RESET enable_indexscan; SET enable_seqscan = off")
    monkeypatch.setattr(scans, "MOST_FOUND_AT_ONCE", 100)
    assert any("Index Nested Loop" in line for (line,) in db.execute(f"EXPLAIN {sql}"))
    assert db.execute(sql).fetchall() == expected


def test_a_recursive_query_reads_the_outer_row_in_the_row_executor(db):
    counting = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < x) SELECT max(n) FROM c"
    assert db.execute(f"SELECT ({counting}) FROM generate_series(3, 4) AS x").fetchall() == [(3,), (4,)]
