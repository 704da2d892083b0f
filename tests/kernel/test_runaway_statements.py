"""Every kind of statement can be stopped, and none can hold more memory than it may."""

import gc
import os
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import minidb
from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.tools.dbapi.client import LocalClient

pytestmark = pytest.mark.slow
ENDLESS = "generate_series(1, 1000000000000) g(i)"
MILLION = "generate_series(1, 1000000) g(i)"
WILDCARDS = "'%a%a%a%a%a%a%a%a%a%a%a%a%a%a%z'"
LONG_PATTERN = "'%' || repeat('a_', 5000) || 'b%'"
HANG_SECONDS = 5  # left alone, each of these statements would take far longer

SLOW = [
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r",
    "SELECT count(*) FROM t a, t b, t c",
    "SELECT * FROM t a, t b, t c",
    f"SELECT sum(i) FROM {ENDLESS}",
    f"SELECT repeat('a', 10000000) LIKE {LONG_PATTERN}",
    f"SELECT count(*) FROM t WHERE repeat('A', 100000) || i ILIKE {LONG_PATTERN}",
    f"SELECT count(*) FROM t WHERE repeat('a', 100) || i SIMILAR TO {WILDCARDS}",
    "SELECT count(*) FROM t WHERE repeat('a', 100) || i ~ '^(a|aa)+$'",
    "SELECT regexp_replace(repeat('a', 10000000), 'a', 'bb', 'g')",
    "SELECT btrim(repeat('a', 100000000), repeat('b', 1000000) || 'a') FROM t",
    "SELECT count(factorial(30000 + i % 2)) FROM t",
    "SELECT count(x * (x + i)) FROM t, (SELECT factorial(17000) x) f",
    "SELECT " + ", ".join(f"factorial({32000 - i})" for i in range(1000)),
    "SELECT initcap(repeat('a ', 30000000))",
    "SELECT format(repeat('%%', 30000000))",
    "SELECT encode(repeat('é', 30000000)::bytea, 'escape')",
    "SELECT pg_sleep(1000)",
    "INSERT INTO t SELECT length(pg_sleep(1000))",
]

HOGS = [
    f"SELECT i FROM {ENDLESS}",
    f"SELECT i FROM {ENDLESS} ORDER BY 1 DESC OFFSET 1e15",
    f"SELECT i FROM {ENDLESS} ORDER BY 1 DESC LIMIT 1e11",
    f"SELECT count(*) FROM (SELECT DISTINCT i FROM {ENDLESS}) s",
    f"SELECT count(DISTINCT i) FROM {ENDLESS}",
    f"SELECT length(string_agg(repeat('x', 1000) || i, ',')) FROM {ENDLESS}",
    f"SELECT count(*) FROM {ENDLESS} JOIN (SELECT i FROM {ENDLESS}) s USING (i)",
    f"SELECT 0 IN (SELECT i FROM {ENDLESS})",
    f"SELECT max(r) FROM (SELECT rank() OVER (ORDER BY i) r FROM {MILLION}) s",
    "SELECT max(s) FROM (SELECT string_agg(repeat('x', 99), ',') OVER (ORDER BY i) s FROM t) s",
    f"WITH w AS MATERIALIZED (SELECT i FROM {ENDLESS}) SELECT count(*) FROM w",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r, t) SELECT count(*) FROM r",
    "WITH RECURSIVE r(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r) SELECT max(length(s)) FROM r",
    "WITH RECURSIVE r(n, s) AS (SELECT 0, repeat('x', 99999) UNION SELECT n + 1, s FROM r) SELECT count(*) FROM r",
    f"INSERT INTO t SELECT 1 FROM {ENDLESS} RETURNING i, i, i, i, i, i, i, i, i, i",
    "SELECT length(repeat('x', 1000000000))",
    "SELECT length(replace(repeat('a', 100000), 'a', repeat('b', 10000)))",
    "SELECT length(regexp_replace(repeat('a', 100000), 'a', repeat('b', 100000), 'g'))",
    "SELECT max(lpad('x', 1000000 + i)) FROM t",
    "SELECT max(format('%1000000s', i)) FROM t",
    "SELECT max(repeat('x', 500000) || i) FROM t",
    "SELECT max(i::text::char(1000000)) FROM t",
    "SELECT sum(1e100000 + i) FROM t",
    "SELECT count(*) FROM generate_series(1e100000, 1e100001)",
]


@pytest.fixture(scope="module")
def loaded():
    with closing(minidb.connect(autocommit=True)) as connection:
        connection.execute("CREATE TABLE t AS SELECT i FROM generate_series(1, 20000) g(i)")
        yield connection


@pytest.fixture
def db(loaded):
    yield loaded
    loaded.execute("RESET ALL")
    assert loaded.execute("SELECT count(*) FROM t").fetchall() == [(20000,)]


def failure(db, sql):
    started = time.monotonic()
    with pytest.raises(minidb.OperationalError) as caught:
        db.execute(sql)
    assert time.monotonic() - started < HANG_SECONDS
    return caught.value


@pytest.mark.parametrize("sql", SLOW, ids=lambda sql: sql[:70])
def test_a_timeout_stops(db, sql):
    db.execute("SET statement_timeout = 100")
    assert failure(db, sql).sqlstate == "57014"


@pytest.mark.parametrize("sql", [sql for sql in SLOW if "FROM t WHERE" in sql])
def test_workers_stop_in_the_middle_of_a_batch_and_are_used_again(db, sql):
    db.execute("SET debug_parallel_query = on; SELECT count(*) FROM t")
    before = {worker.process.pid for worker in db._database.workers._idle}
    db.execute("SET statement_timeout = 200")
    assert failure(db, sql).sqlstate == "57014"
    assert {worker.process.pid for worker in db._database.workers._idle} == before != set()


def test_like_with_many_wildcards_does_not_backtrack(db):
    query = f"SELECT repeat('a', 1000000) LIKE {WILDCARDS}, repeat('a', 1000000) LIKE repeat('%a_', 10000) || '%'"
    assert db.execute(query).fetchall() == [(False, True)]


def test_pg_sleep_sleeps(db):
    started = time.monotonic()
    assert db.execute("SELECT pg_sleep(0.05), pg_sleep(-1), pg_sleep(NULL)").fetchall() == [("", "", None)]
    assert time.monotonic() - started >= 0.05


@pytest.mark.parametrize("sql", HOGS, ids=lambda sql: sql[:70])
def test_a_hog_is_refused_before_it_takes_much_more_than_its_limit(db, sql):
    db.execute("SET max_query_memory = '16MB'")
    tracemalloc.start()
    try:
        error = failure(db, sql)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert error.sqlstate == "53200"
    assert "max_query_memory, which is 16MB" in str(error)
    assert peak < 3 * 16 * 2**20
    gc.collect()
    assert db._database.memory.held_by_statements < 2**20  # although the error is still at hand


def test_what_is_passed_on_or_stored_does_not_count(db):
    db.execute("SET max_query_memory = '8MB'")
    many = "generate_series(1, 5000000) g(i)"
    assert db.execute(f"SELECT count(*) FROM {many} GROUP BY i % 2").fetchall() == [(2500000,)] * 2
    assert db.execute(f"SELECT i FROM {many} ORDER BY 1 DESC LIMIT 1").fetchall() == [(5000000,)]
    assert len(db.execute(f"SELECT i FROM {many} WHERE i % 10000 = 0 ORDER BY 1").fetchall()) == 500
    assert db.execute(f"CREATE TABLE big AS SELECT i FROM {many}").rowcount == 5000000
    db.execute("DROP TABLE big")


def test_what_workers_hold_counts_in_their_leader():
    with closing(minidb.connect(autocommit=True, max_memory=80 * 2**20)) as db:
        db.execute("CREATE TABLE t AS SELECT generate_series(1, 1500000) i; SET debug_parallel_query = on")
        query = "SELECT i FROM t WHERE i <= {} ORDER BY -i OFFSET 999"
        assert "Gather Merge" in str(db.execute("EXPLAIN " + query.format(1500000)).fetchall())
        assert "Of the server's 80MB" in str(failure(db, query.format(1500000)))
        assert db.execute(query.format(1000)).fetchall() == [(1,)]


def run(session, sql):
    """The number of rows, or the SQLSTATE."""
    try:
        rows = [sum(map(len, session.execute(statement))) for statement in session.parse(sql)]
    except SqlError as error:
        return error.state
    session.commit_implicit()
    return rows[-1]


def test_a_value_that_a_join_repeats_goes_out_in_small_batches():
    with closing(Database()) as database:
        session = Session(database, LocalClient([]))
        (query,) = session.parse("SELECT x FROM (SELECT repeat('x', 2000000) x OFFSET 0) s, generate_series(1, 50)")
        assert [len(batch) for batch in session.execute(query)] == [1] * 50


def test_thirty_hogs_share_the_total_and_a_small_statement_still_runs():
    with closing(Database(max_memory=256 * 2**20)) as database, ThreadPoolExecutor(30) as pool:
        modest, *greedy = (Session(database, LocalClient([])) for _ in range(31))
        run(modest, "CREATE TABLE t (i integer)")
        hogs = [pool.submit(run, session, HOGS[1]) for session in greedy]
        while not all(hog.done() for hog in hogs):
            assert run(modest, "INSERT INTO t VALUES (1); SELECT * FROM t ORDER BY 1 LIMIT 1") == 1
        assert {hog.result() for hog in hogs} == {"53200"}


@pytest.mark.parametrize(
    "remedy",
    ["DROP TABLE t; CREATE TABLE t (i bigint, s text)", "DELETE FROM t WHERE i IN (SELECT generate_series(1, 20000))"],
)
def test_a_full_database_can_be_emptied(remedy):
    with closing(minidb.connect(autocommit=True, max_memory=32 * 2**20)) as db:
        db.execute("CREATE TABLE t (i bigint, s text); CREATE INDEX ON t (s)")
        insert = "INSERT INTO t SELECT i, i::text FROM generate_series(1, {}) g(i)"
        for filler in insert.format(20000), insert.format(1000), "CREATE INDEX ON t (i)":
            with pytest.raises(minidb.OperationalError, match="Of the server's 32MB, tables take"):
                for _ in range(100):
                    db.execute(filler)
        db.execute(remedy)
        db.execute("VACUUM")
        assert db.execute(insert.format(100000)).rowcount == 100000


def test_ctrl_c_at_any_moment_leaves_whole_transactions():
    with closing(minidb.connect(autocommit=True)) as db:
        db.execute("CREATE TABLE account (id integer PRIMARY KEY, balance integer)")
        db.execute("INSERT INTO account VALUES (1, 0), (2, 0)")
        transfer = "UPDATE account SET balance = balance - 1 WHERE id = 1; UPDATE account SET balance = balance + 1 "
        interrupted = 0
        for attempt in range(60):
            timer = threading.Timer(0.002 + attempt / 10000, os.kill, [os.getpid(), signal.SIGINT])
            try:
                timer.start()
                for _ in range(2000):
                    db.execute(transfer + "WHERE id = 2")
                timer.join()  # on a busy machine the signal may come this late
            except KeyboardInterrupt:
                interrupted += 1
            timer.join()
            assert db.execute("SELECT count(*), sum(balance) FROM account").fetchall() == [(2, 0)]
        assert interrupted > 55  # between statements, Python loses one that lands in a finalizer
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
