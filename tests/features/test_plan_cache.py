"""A plan from the cache does what a fresh one would."""

import gc
import weakref
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.plan_cache import generic_plans as plans
from minidb.features.python_values import python_parameter, python_rows
from minidb.kernel.errors import SqlError
from minidb.kernel.session import session
from minidb.kernel.session.database import Database
from minidb.kernel.session.prepared import Prepared
from minidb.tools.mysql.databases import MysqlDialect
from tests.kernel.session.sessions import connect

TABLES = """
    CREATE TABLE t (id int PRIMARY KEY, small smallint, word varchar(3), day date, amount numeric(6, 2));
    CREATE INDEX ON t (small);
    CREATE INDEX ON t (word);
    INSERT INTO t SELECT n, n % 7, chr(97 + n % 3), date '2024-01-01' + n, n / 4.0 FROM generate_series(1, 30) AS n;
    INSERT INTO t (id) VALUES (0);
    CREATE SCHEMA other;
    CREATE TABLE other.t AS SELECT * FROM t WHERE id < 4;
    SET enable_seqscan = off
"""
NUMBERS = st.sampled_from([0, 1, 2, 5, -1, 40_000, 2**40, "3", " 4 ", "x", "99999999999", None, 1.5, Decimal("2.0")])
WORDS = st.sampled_from(["a", "b", "a%", "", "long word", "\\", None, 1])
DAYS = st.sampled_from([date(2024, 1, 5), datetime(2024, 1, 5, 12), "2024-01-09", "today", "never", None])
ARRAYS = st.sampled_from(["{1,2}", "{}", "{3,NULL}", "{x}", None])
STATEMENTS = {
    "SELECT * FROM t WHERE id = $1": [NUMBERS],
    "SELECT id FROM t WHERE small = $1 OR $1 IS NULL": [NUMBERS],
    "SELECT id FROM t WHERE small BETWEEN $1 AND $2": [NUMBERS, NUMBERS],
    "SELECT id FROM t WHERE id IN ($1, $2, 7)": [NUMBERS, NUMBERS],
    "SELECT id FROM t WHERE word = $1 AND day < $2": [WORDS, DAYS],
    "SELECT id, $1 || word FROM t WHERE word LIKE $1": [WORDS],
    "SELECT id FROM t ORDER BY id LIMIT $1 OFFSET $2": [NUMBERS, NUMBERS],
    "SELECT $1, $1::smallint, $2::varchar(2), CASE WHEN $1 > 0 THEN 10 / $1 END": [NUMBERS, WORDS],
    "SELECT small + $1, count(*) FROM t GROUP BY small + $2": [NUMBERS, NUMBERS],
    "SELECT sum(id) OVER (ORDER BY id ROWS $1 PRECEDING) FROM t WHERE id < $2": [NUMBERS, NUMBERS],
    "SELECT id, (SELECT count(*) FROM t AS u WHERE u.small = t.small AND u.id > $1) FROM t": [NUMBERS],
    "WITH RECURSIVE r (n) AS (SELECT 0 UNION SELECT (n + $1::int) % 5 FROM r) TABLE r": [NUMBERS],
    "SELECT a.id FROM t AS a LEFT JOIN t AS b ON b.id = a.small + $1 WHERE b.id IS NULL": [NUMBERS],
    "SELECT id, $2::regclass::text FROM t WHERE id = ANY($1)": [ARRAYS, st.sampled_from(["t", "other.t", "u", None])],
    "INSERT INTO t (id, word, amount) VALUES (100 + $1, $2, $1) RETURNING *": [NUMBERS, WORDS],
    "INSERT INTO t (id, small) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET small = $2 RETURNING *": [NUMBERS] * 2,
    "UPDATE t SET small = $1, day = $3 WHERE id = $2 RETURNING *": [NUMBERS, NUMBERS, DAYS],
    "DELETE FROM t WHERE id = $1 RETURNING id": [NUMBERS],
}
EVENTS = [
    "BEGIN",
    "COMMIT",
    "ROLLBACK",
    "SAVEPOINT s",
    "ROLLBACK TO s",
    "TRUNCATE t",
    "ALTER TABLE t ADD extra int DEFAULT 9",
    "ALTER TABLE t ALTER small TYPE bigint",
    "ALTER TABLE t ADD CHECK (small IS DISTINCT FROM 40)",
    "DROP INDEX t_small_idx",
    "DROP TABLE t",
    "SET search_path = other, public",
    "SET LOCAL search_path = public",
    "SET TIME ZONE 'Asia/Tokyo'",
    "UPDATE t SET small = small + 1",
    "VACUUM",
]


def outcome(run, statement, *values):
    try:
        result = run.session.execute(statement, [python_parameter(value) for value in values])
        rows = sorted(repr(row) for batch in result for row in python_rows(batch))
        run.session.commit_implicit()
    except SqlError as error:
        return error.state, error.message
    return rows, result.fields, result.tag


def prepare(run, sql):
    return Prepared(*run.session.parse(sql))


@pytest.fixture
def plannings(monkeypatch):
    """A list that grows whenever a statement is bound."""
    bound, bind = [], plans.bind_statement
    for module in plans, session:
        monkeypatch.setattr(module, "bind_statement", lambda *given: bound.append(1) or bind(*given))
    return bound


@pytest.mark.parametrize("sql", STATEMENTS)
@settings(max_examples=settings().max_examples // 25)
@given(data=st.data())
def test_cached_and_fresh_plans_agree(sql, data):
    runs = st.lists(st.tuples(*STATEMENTS[sql]), min_size=4, max_size=8)
    steps = data.draw(st.lists(st.tuples(runs, st.lists(st.sampled_from(EVENTS), max_size=2)), min_size=2, max_size=4))
    with closing(Database()) as one, closing(Database()) as other:
        cached, fresh = connect(one), connect(other)
        cached(TABLES), fresh(TABLES)
        prepared = prepare(cached, sql)
        for rows, events in steps:
            for values in rows:
                assert outcome(cached, prepared, *values) == outcome(fresh, prepared.tree, *values)
            for statement in cached.session.parse(";".join(events)):
                assert outcome(cached, statement) == outcome(fresh, statement)


@pytest.fixture
def run(database):
    run = connect(database)
    run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 10), (2, 20)")
    return run


def warmed(run, sql, *values):
    prepared = prepare(run, sql)
    for _ in range(3):
        outcome(run, prepared, *values)
    return prepared


def test_a_statement_is_planned_twice_and_then_no_more(run, plannings):
    prepared = prepare(run, "SELECT n FROM t WHERE id = $1")
    assert [outcome(run, prepared, key)[0] for key in (1, 2, 1, 3)] == [["(10,)"], ["(20,)"], ["(10,)"], []]
    assert len(plannings) == 2


def test_a_value_that_does_not_fit_leaves_the_plan_for_the_next(run, plannings):
    prepared = warmed(run, "INSERT INTO t (id) VALUES ($1) ON CONFLICT DO NOTHING", "1")
    assert outcome(run, prepared, "one")[0] == "22P02"
    assert outcome(run, prepared, "3")[2] == "INSERT 0 1"
    assert len(plannings) == 3


def test_the_python_api_keeps_plans(db, plannings):
    db.execute("CREATE TABLE t (n int)")
    for number in range(20):
        db.execute("INSERT INTO t VALUES (?)", [number])
    assert len(plannings) == 2


def test_ddl_counts_only_for_those_who_see_it(run, database):
    other = connect(database)
    mine, theirs = (warmed(each, "SELECT * FROM t WHERE id = $1", 1) for each in (run, other))
    run("BEGIN; ALTER TABLE t ADD word text DEFAULT 'new'")
    assert [outcome(run, mine, 1)[0] for _ in range(3)] == [["(1, 10, 'new')"]] * 3
    assert outcome(other, theirs, 1)[0] == ["(1, 10)"]
    run("ROLLBACK")
    assert outcome(run, mine, 1)[0] == ["(1, 10)"]


def test_ddl_in_another_database_is_noticed(database):
    run = connect(database, MysqlDialect())
    run("CREATE DATABASE a")
    run("CREATE TABLE a.t AS SELECT 1")
    prepared = warmed(run, "TABLE a.t")
    run("TRUNCATE a.t")
    assert outcome(run, prepared)[0] == []


def test_a_table_that_has_grown_gets_a_new_plan(run, monkeypatch):
    prepared = warmed(run, "SELECT n FROM t WHERE id = $1", 1)
    run("INSERT INTO t SELECT n, n FROM generate_series(3, 20000) AS n")
    monkeypatch.setattr("minidb.kernel.executor.batches.scans.SeqScan.batches", None)
    assert outcome(run, prepared, 777)[0] == ["(777,)"]


def test_a_long_scan_does_not_keep_later_values_from_the_index(run, monkeypatch):
    run("INSERT INTO t SELECT n, n FROM generate_series(3, 60000) AS n")
    prepared = warmed(run, "SELECT count(*) FROM t WHERE id > $1", 0)
    monkeypatch.setattr("minidb.kernel.executor.batches.scans.SeqScan.batches", None)
    assert outcome(run, prepared, 59_990)[0] == ["(10,)"]


def test_an_idle_session_keeps_no_dropped_table(run, database):
    prepared = warmed(run, "SELECT n FROM t WHERE id = $1", 1)
    heap = weakref.ref(run.session.names().relation("t").heap)
    connect(database)("DROP TABLE t")
    gc.collect()
    assert heap() is None
    assert outcome(run, prepared, 1)[0] == "42P01"


def test_each_run_counts_as_a_read_for_serializable(run, database):
    run("CREATE TABLE u (n int); SET default_transaction_isolation = serializable")
    prepared = warmed(run, "TABLE t")
    run("BEGIN")
    assert outcome(run, prepared)[0] == ["(1, 10)", "(2, 20)"]
    connect(database)("DELETE FROM t")
    with pytest.raises(SqlError, match="could not serialize"):
        run("INSERT INTO u VALUES (1); COMMIT")


@pytest.mark.parametrize("sql", ["SELECT FROM t WHERE id = $1 FOR UPDATE", "UPDATE t SET n = 0 WHERE id = $1"])
def test_each_run_claims_its_tables(run, database, sql):
    prepared = warmed(run, sql, 1)
    run("BEGIN")
    outcome(run, prepared, 1)
    with pytest.raises(SqlError, match="lock timeout"):
        connect(database, lock_timeout="1")("DROP TABLE t")
