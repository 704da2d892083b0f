"""Upsert handles many rows together, and must still give the answers of one row at a time."""

from contextlib import closing

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minidb
from minidb.kernel.executor.writing import Writer

NEW_KEYS = [
    "excluded.k",
    "t.k + excluded.v",
    "CASE WHEN excluded.v = 2 THEN t.k + 1 ELSE t.k END",
    "t.k + 2 / excluded.v - 2",
    "nullif(t.k, excluded.v)",
    "(SELECT t.k + excluded.v / 2)",
]


def outcome(connection, sql):
    connection.execute("DROP TABLE IF EXISTS t")
    connection.execute("CREATE TABLE t (k int UNIQUE, v int)")
    connection.execute("INSERT INTO t VALUES (0, 0), (2, 0), (4, 0), (7, 0), (10, 0)")
    try:
        returned = connection.execute(sql).fetchall()
    except (minidb.Error, psycopg.Error):
        return "fails"  # of two faults in one statement, either may be reported
    return returned, connection.execute("SELECT * FROM t ORDER BY k, v").fetchall()


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 2)), min_size=1, max_size=6),
    st.sampled_from(NEW_KEYS),
    st.sampled_from(["", "WHERE excluded.v > 0"]),
)
def test_updates_of_the_key_agree_with_postgres(postgres, rows, new_key, where):
    sql = f"INSERT INTO t VALUES {', '.join(map(str, rows))} "
    sql += f"ON CONFLICT (k) DO UPDATE SET k = {new_key}, v = 9 {where} RETURNING *"
    with closing(minidb.connect(autocommit=True)) as ours:
        assert outcome(ours, sql) == outcome(postgres, sql)


@pytest.mark.parametrize(
    ("new_key", "most_steps"),
    [("excluded.k", 1), ("coalesce(excluded.k, t.k)", 1), ("CASE t.k WHEN 500 THEN -1 ELSE t.k END", 2)],
)
def test_rows_go_together_until_a_key_really_changes(monkeypatch, new_key, most_steps):
    steps, update = [], Writer.update
    monkeypatch.setattr(Writer, "update", lambda self, old, rows: steps.append(len(old)) or update(self, old, rows))
    with closing(minidb.connect(autocommit=True)) as connection:
        connection.execute("CREATE TABLE t (k int PRIMARY KEY, v int)")
        connection.execute("CREATE UNIQUE INDEX ON t (k)")
        connection.execute("INSERT INTO t SELECT generate_series(1, 1000), 0")
        connection.execute(
            f"INSERT INTO t SELECT generate_series(1, 1000), 1 ON CONFLICT (k) DO UPDATE SET k = {new_key}, v = 1"
        )
        assert connection.execute("SELECT count(*), sum(v) FROM t").fetchall() == [(1000, 1000)]
    assert len(steps) <= most_steps
