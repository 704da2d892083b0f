import re
from contextlib import closing

import pytest

import minidb


@pytest.fixture(scope="module")
def db():
    with closing(minidb.connect(autocommit=True)) as connection:
        connection.execute("""
            CREATE TABLE t AS SELECT n, n % 50 AS k, n % 50 * 2 AS twice, nullif(n % 4, 0) AS gaps, 'w' || n AS word
            FROM generate_series(1, 60000) AS n;
            CREATE TABLE u AS SELECT generate_series(0, 49) AS k;
            ANALYZE
        """)
        yield connection


def estimated_and_actual(plan):
    return tuple(map(int, re.search(r"rows=(\d+) width=.*actual .*rows=(\d+)", plan).groups()))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t WHERE n < 6000",
        "SELECT * FROM t WHERE gaps IS NULL",
        "SELECT * FROM t WHERE word LIKE '%77%'",
        "SELECT * FROM t WHERE k = 3 AND twice = 6",  # columns that depend on each other
        "SELECT k FROM t GROUP BY k",
        "SELECT DISTINCT word FROM t",
        "SELECT * FROM t JOIN u USING (k) WHERE u.k < 10",
    ],
)
def test_an_estimate_is_near_the_truth(plan_of, query):
    estimated, actual = estimated_and_actual(plan_of(query))
    assert estimated == pytest.approx(actual, rel=0.3)


def test_statistics_are_renewed_when_much_has_changed(db, plan_of):
    db.execute("CREATE TABLE growing AS SELECT 1 AS k FROM generate_series(1, 1000); ANALYZE growing")
    db.execute("INSERT INTO growing SELECT 2 FROM generate_series(1, 500)")
    assert estimated_and_actual(plan_of("SELECT * FROM growing WHERE k = 2")) == (500, 500)


def test_trying_a_condition_on_the_sample_raises_no_error(db):
    assert db.execute("SELECT * FROM t JOIN u USING (k) WHERE 1 / (t.k - 3) = 1 LIMIT 0").fetchall() == []


def test_an_estimate_that_leads_back_to_itself_ends(db):
    query = "SELECT sum((SELECT count(*) FROM u WHERE u.k = q.k)) FROM (SELECT k FROM u UNION SELECT 2 * k FROM u) q"
    assert db.execute(query).fetchall() == [(50,)]
