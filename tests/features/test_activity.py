"""Who holds which lock, who waits, and what a statement has read."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from minidb.kernel.errors import SqlError
from tests.kernel.session.sessions import connect

LOCKS = """SELECT pid, locktype, relation::regclass::text, page, tuple, mode, granted FROM pg_locks
    WHERE locktype <> 'object' ORDER BY pid, locktype, mode, tuple"""


@pytest.fixture
def sessions(database):
    ada, bob, watcher = (connect(database) for _ in range(3))
    ada("CREATE TABLE account (id int PRIMARY KEY, money int); INSERT INTO account VALUES (1, 0), (2, 0), (3, 0)")
    ada("BEGIN")
    bob("BEGIN")
    return ada, bob, watcher


@pytest.fixture
def waiting(eventually):
    @contextmanager
    def waiting(run, sql, until):
        """Run a statement that blocks. It ends once the session `until` has rolled back."""
        with ThreadPoolExecutor() as threads:
            outcome = threads.submit(run, sql)
            try:
                eventually(lambda: run.session.is_waiting)
                yield
            finally:
                until("ROLLBACK")
            outcome.result()

    return waiting


def test_a_wait_for_a_row(sessions, waiting):
    ada, bob, watcher = sessions
    ada("UPDATE account SET money = 1 WHERE id = 2")
    with waiting(bob, "DELETE FROM account WHERE id = 2", until=ada):
        assert watcher(LOCKS) == [
            (1, "relation", "account", None, None, "RowExclusiveLock", True),
            (1, "transactionid", None, None, None, "ExclusiveLock", True),
            (1, "tuple", "account", 0, 2, "ForNoKeyUpdate", True),
            (2, "relation", "account", None, None, "RowExclusiveLock", True),
            (2, "transactionid", None, None, None, "ExclusiveLock", True),
            (2, "tuple", "account", 0, 2, "ForUpdate", False),
        ]
        activity = "SELECT state, wait_event_type, pg_blocking_pids(pid)::text, left(query, 6) FROM pg_stat_activity"
        assert watcher(activity) == [
            ("idle in transaction", None, "{}", "UPDATE"),
            ("active", "Lock", "{1}", "DELETE"),
            ("active", None, "{}", "SELECT"),
        ]
    bob("ROLLBACK")
    assert watcher(LOCKS) == []
    assert watcher("SELECT state FROM pg_stat_activity WHERE xact_start IS NULL") == ["idle", "idle"]


@pytest.mark.parametrize(
    ("sql", "awaited"),
    [
        ("DROP TABLE account", ("relation", "AccessExclusiveLock")),
        ("INSERT INTO account VALUES (4, 0)", ("transactionid", "ShareLock")),
    ],
)
def test_other_waits(sessions, waiting, sql, awaited):
    ada, bob, watcher = sessions
    ada("INSERT INTO account VALUES (4, 0)")
    with waiting(bob, sql, until=ada):
        assert watcher("SELECT locktype, mode FROM pg_locks WHERE NOT granted") == [awaited]


@pytest.mark.parametrize("row_executor", ["on", "off"])
def test_a_deadlock_names_its_sessions_and_rows(sessions, waiting, row_executor):
    ada, bob, _ = sessions
    for run, key in (ada, 1), (bob, 3):
        run(f"SET enable_row_executor = {row_executor}; UPDATE account SET money = 1 WHERE id = {key}")
    with waiting(ada, "UPDATE account SET money = 2 WHERE id = 3", until=bob), pytest.raises(SqlError) as failure:
        bob("UPDATE account SET money = 2 WHERE id = 1")
    assert failure.value.detail.splitlines() == [
        "Session 2 waits for row (0,1) of account, where (id)=(1), which session 1 has locked.",
        "Session 1 waits for row (0,3) of account, where (id)=(3), which session 2 has locked.",
    ]


def test_the_snapshot_lists_the_other_writers(sessions):
    ada, bob, watcher = sessions
    (first,), (second,) = ada("SELECT txid_current()"), bob("SELECT txid_current()")
    assert watcher("SELECT pg_current_snapshot()") == [f"{first}:{second + 1}:{first},{second}"]
    assert bob("SELECT pg_current_snapshot()") == [f"{first}:{second + 1}:{first}"]


@pytest.fixture
def buffers(db):
    """The table has four pages, and its index has a root above its leaves."""
    db.execute("CREATE TABLE t AS SELECT generate_series(1, 4 * 16384) AS n; CREATE UNIQUE INDEX ON t (n)")

    def buffers(query):
        plan = "\n".join(line for (line,) in db.execute(f"EXPLAIN (ANALYZE, BUFFERS) {query}"))
        return tuple(map(int, re.search(r"Buffers: pages=(\d+) index nodes=(\d+)", plan).groups()))

    return buffers


@pytest.mark.parametrize(
    "setting", ["enable_row_executor = on", "enable_row_executor = off", "debug_parallel_query = on"]
)
def test_buffers(db, buffers, setting):
    db.execute(f"SET {setting}")
    assert buffers("SELECT count(*) FROM t") == (4, 0)
    assert buffers("SELECT * FROM t WHERE n = 7") == (1, 2)
    assert buffers("SELECT 1") == (0, 0)


@pytest.mark.parametrize("row_executor", ["on", "off"])
def test_the_rows_of_one_page_count_as_one_read(db, buffers, row_executor):
    db.execute(f"""SET enable_row_executor = {row_executor};
        CREATE TABLE tiny (n int) WITH (page_rows = 4); INSERT INTO tiny SELECT generate_series(1, 14)""")
    assert buffers("SELECT * FROM tiny") == (4, 0)
    db.execute("CREATE INDEX ON tiny (n); SET enable_seqscan = off")
    assert buffers("SELECT * FROM tiny WHERE n BETWEEN 2 AND 7") == (2, 1)


def test_buffers_in_json_and_only_when_asked_for(db, buffers):
    ((plan,),) = db.execute("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM t WHERE n = 7")
    top = (json.loads(plan) if isinstance(plan, str) else plan)[0]["Plan"]
    assert (top["Pages"], top["Index Nodes"], top["Shared Hit Blocks"]) == (1, 2, 3)
    assert "Buffers" not in str(db.execute("EXPLAIN ANALYZE SELECT * FROM t").fetchall())
