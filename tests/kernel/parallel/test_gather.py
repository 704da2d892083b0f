import os
import re
import signal
import subprocess
import sys
from contextlib import closing

import nbclient
import nbformat
import numpy as np
import pytest

import minidb
from minidb.kernel import on_demand
from minidb.kernel.errors import SqlError
from minidb.kernel.parallel import pool
from minidb.kernel.parallel.tuple_queue import RING_BYTES
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session

ROWS = 300_000
CREATE = f"""
    CREATE TABLE t AS SELECT n, nullif(n % 7, 3) AS k, repeat('x', n % 40) || n % 1000 AS v, n * 0.25 AS amount
    FROM generate_series(1, {ROWS}) n
"""
SCRIPT = """
import minidb
db = minidb.connect()
db.execute("CREATE TABLE t AS SELECT generate_series(1, 50000) n; SET debug_parallel_query = on")
print(*(line for (line,) in db.execute("EXPLAIN ANALYZE SELECT * FROM t WHERE n % 2 = 0")), sep="\\n")
"""


@pytest.fixture(scope="module")
def loaded():
    with closing(minidb.connect()) as connection:
        connection.execute(CREATE)
        connection.commit()
        yield connection


@pytest.fixture
def db(loaded):
    loaded.execute("SET debug_expire_batches = on")
    yield loaded
    loaded.rollback()


@pytest.fixture
def engine():
    """The engine without a front end, for tests that look at batches and processes."""
    with closing(Database()) as database:
        session = Session(database, None, options={"debug_parallel_query": "on"})

        def run(sql):
            return session.execute(*session.parse(sql))

        run(CREATE)
        session.commit_implicit()
        yield database.workers, run


def figure(plan, label):
    return int(re.search(rf"{label}\D*(\d+)", plan)[1])


@pytest.mark.parametrize(
    "settings", ["parallel_leader_participation = on", "debug_parallel_query = on", "enable_zero_copy = off"]
)
@pytest.mark.parametrize(
    ("query", "shape"),
    [
        ("SELECT * FROM t WHERE n % 9 = 0", "Gather"),
        ("SELECT n * 2, upper(v) FROM t WHERE k IS NULL", "Gather"),
        ("SELECT k, count(*), sum(amount), avg(n), min(v), max(v) FROM t GROUP BY k", "Partial HashAggregate"),
        ("SELECT count(*), sum(n), max(v) FROM t WHERE n < 0", "Partial Aggregate"),
        ("SELECT DISTINCT v FROM t", "Partial HashAggregate"),
        ("SELECT k, count(DISTINCT v) FROM t GROUP BY k", "Gather"),
        ("SELECT n, v FROM t WHERE n % 3 = 0 ORDER BY k DESC, v, n", "Gather Merge"),
        ('SELECT n FROM t WHERE n % 20 = 0 ORDER BY v COLLATE "sv_SE", n LIMIT 30 OFFSET 4', "Gather Merge"),
    ],
)
def test_parallel_gives_what_serial_does(db, plan_of, query, shape, settings):
    db.execute(f"SET {settings}")
    plan, parallel = plan_of(query), db.execute(query).fetchall()
    assert shape in plan
    assert "Workers Launched: 2" in plan
    db.execute("SET max_parallel_workers_per_gather = 0")
    assert "Gather" not in plan_of(query)
    in_order = list if "ORDER BY" in query else lambda rows: sorted(rows, key=repr)
    assert in_order(parallel) == in_order(db.execute(query).fetchall())


@pytest.mark.parametrize(
    ("select", "zero_copy", "copies"),
    [("*", "on", False), ("v, n", "on", False), ("*", "off", True), ("n + 1", "on", True)],
)
def test_explain_counts_the_bytes(db, plan_of, select, zero_copy, copies):
    db.execute(f"SET parallel_leader_participation = off; SET enable_zero_copy = {zero_copy}")
    plan = plan_of(f"SELECT {select} FROM t WHERE n % 2 = 0")
    sent = figure(plan, "Tuple Bytes Through Rings")
    assert sent >= ROWS // 2 * 4
    assert figure(plan, "Bytes Copied On The Way") == (sent if copies else 0)
    filtered_by_each = re.findall(r"Worker \d: actual time=\S+ rows=(\d+)", plan.partition("Filter")[2])[:2]
    assert sum(map(int, filtered_by_each)) == ROWS // 2


def test_limit_stops_the_workers_early(db, plan_of):
    db.execute("CREATE TABLE long AS SELECT generate_series(1, 2000000); SET debug_parallel_query = on")
    scanned = figure(plan_of("SELECT * FROM long LIMIT 5"), r"Parallel Seq Scan on long .*?actual .*?rows=")
    assert 5 <= scanned < 600_000
    assert "Workers Launched: 2" in plan_of("SELECT count(*) FROM t")


def test_workers_see_their_leaders_uncommitted_changes(db):
    db.execute("SET debug_parallel_query = on; DELETE FROM t WHERE n > 2; UPDATE t SET n = -n WHERE n = 2")
    assert db.execute("SELECT n FROM t ORDER BY n").fetchall() == [(-2,), (1,)]


@pytest.mark.parametrize("select", ["v", "v || ''"], ids=["stored", "computed"])
def test_a_tuple_larger_than_the_ring_arrives(db, select):
    value = "0123456789é" * (RING_BYTES // 4)
    db.execute("CREATE TABLE big (v text); SET debug_parallel_query = on")
    db.execute("INSERT INTO big VALUES (?), (NULL), ('short')", [value])
    rows = db.execute(f"SELECT {select} FROM big").fetchall()  # each has a page of its own, so any may come first
    assert len(rows) == 3 and set(rows) == {(value,), (None,), ("short",)}


def test_a_workers_error_reaches_the_user(db):
    db.execute("SET debug_parallel_query = on")
    with pytest.raises(minidb.DataError, match="division by zero"):
        db.execute("SELECT 1 / (n - 200000) FROM t")
    db.rollback()
    assert db.execute("SELECT count(*) FROM t").fetchone() == (ROWS,)


def test_a_query_that_gets_no_workers_runs_alone(monkeypatch):
    monkeypatch.setattr(pool, "MOST_WORKERS", 0)
    with closing(minidb.connect()) as db:
        db.execute("CREATE TABLE t AS SELECT generate_series(1, 40000) n; SET debug_parallel_query = on")
        assert db.execute("SELECT sum(n) FROM t").fetchone() == (40000 * 40001 // 2,)
        assert ("  Workers Launched: 0",) in db.execute("EXPLAIN ANALYZE SELECT * FROM t").fetchall()


def test_results_lie_in_the_rings_of_other_processes(engine):
    workers, run = engine
    rows = 0
    for batch in run("SELECT * FROM t WHERE n % 2 = 0"):
        assert any(np.shares_memory(batch.column(2).values, worker.ring.data) for worker in workers._busy)
        rows += len(batch)
    assert rows == ROWS // 2
    assert len({worker.process.pid for worker in workers._idle} - {os.getpid()}) == 2


def test_a_killed_worker_gives_an_error_and_is_replaced(engine):
    workers, run = engine
    batches = iter(run("SELECT * FROM t"))
    next(batches)
    for worker in workers._busy:
        worker.process.send_signal(signal.SIGKILL)
    with pytest.raises(SqlError, match="worker ended unexpectedly"):
        list(batches)
    assert sum(map(len, run("SELECT * FROM t"))) == ROWS
    assert len(workers._idle) == 2


@pytest.mark.parametrize("arguments", [["script.py"], ["-c", SCRIPT]], ids=["unguarded script", "python -c"])
def test_workers_start_from_any_program(tmp_path, arguments):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout.count("Workers Launched: 2"), done.stderr) == (1, "")


def test_workers_start_from_a_notebook():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SCRIPT)])
    nbclient.execute(notebook)
    assert "Workers Launched: 2" in "".join(output.text for output in notebook.cells[0].outputs)


def test_a_worker_never_imports_the_parser():
    modules = ", ".join(["sys", "minidb.kernel.parallel.worker", *on_demand.IN_WORKERS])
    code = f"import {modules}; print({{'sly', 'minidb.kernel.parser.ast', 'icu'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
