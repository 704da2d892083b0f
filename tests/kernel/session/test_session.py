import gc
import threading

import pytest

from minidb.kernel.errors import SqlError
from tests.kernel.session.sessions import connect


def test_a_second_writer_waits_and_then_sees_the_first(database):
    first, second = connect(database), connect(database)
    first("CREATE TABLE t AS SELECT 1 AS n")
    first("BEGIN; UPDATE t SET n = n + 1")
    waiting = threading.Thread(target=second, args=["UPDATE t SET n = n * 10"])
    waiting.start()
    waiting.join(0.2)
    assert waiting.is_alive()
    first("COMMIT")
    waiting.join()
    assert first("SELECT n FROM t") == [20]


def test_a_waiting_writer_times_out(database):
    first, second = connect(database), connect(database)
    first("BEGIN; CREATE TABLE t (n int)")
    with pytest.raises(SqlError, match="statement timeout"):
        second("SET statement_timeout = 20; CREATE TABLE t (n int)")


def test_workers_see_their_leaders_snapshot_and_its_own_rows(database):
    mine, other = connect(database, debug_parallel_query="on"), connect(database)
    other("CREATE TABLE t AS SELECT generate_series(1, 3) n")
    mine("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    other("INSERT INTO t VALUES (4)")
    other("BEGIN; INSERT INTO t VALUES (5); DELETE FROM t WHERE n = 1")
    mine("INSERT INTO t VALUES (6); DELETE FROM t WHERE n = 2; SAVEPOINT s; INSERT INTO t VALUES (7); ROLLBACK TO s")
    assert "  Workers Launched: 2" in mine("EXPLAIN ANALYZE SELECT n FROM t")
    assert sorted(mine("SELECT n FROM t")) == [1, 3, 6]


def test_a_rollback_ends_only_the_queries_begun_since_its_savepoint(database):
    run = connect(database)
    run("CREATE TABLE t AS SELECT 1 AS n; BEGIN")
    (query,) = run.session.parse("SELECT n FROM t")
    earlier = run.session.execute(query)
    run("SAVEPOINT s; INSERT INTO t VALUES (2)")
    later = run.session.execute(query)
    run("ROLLBACK TO s")
    assert [batch.column(0).to_list() for batch in earlier] == [[1]]
    with pytest.raises(SqlError, match="ended before"):
        list(later)


def test_a_running_query_keeps_its_snapshot(database):
    reader, writer = connect(database), connect(database)
    writer("CREATE TABLE t AS SELECT generate_series(1, 100000) n")
    batches = iter(reader.session.execute(*reader.session.parse("SELECT n FROM t")))
    total = int(next(batches).column(0).values.sum())
    writer("DELETE FROM t; DROP TABLE t; CREATE TABLE t AS SELECT -1 FROM generate_series(1, 100000)")
    assert total + sum(int(batch.column(0).values.sum()) for batch in batches) == 100000 * 100001 // 2


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t SELECT 1 / (100000 - n), repeat('x', 300) FROM generate_series(1, 100000) n",
        "UPDATE t SET n = 1 / (40000 - n)",
        "DELETE FROM t WHERE 1 / (40000 - n) >= 0",
        "CREATE TABLE u AS SELECT 1 / (100000 - n) FROM generate_series(1, 100000) n",
    ],
)
def test_a_statement_that_fails_late_leaves_nothing(database, statement):
    run = connect(database)
    run("CREATE TABLE t AS SELECT generate_series(1, 40000) n, 'a' AS v")
    allocated = database.memory.allocated
    with pytest.raises(SqlError, match="division by zero"):
        run(statement)
    run("VACUUM")
    gc.collect()
    assert run("SELECT sum(n) FROM t") == [40000 * 40001 // 2]
    assert [table.name for table in run.session.names().tables()] == ["t"]
    assert database.memory.allocated <= allocated


def test_drop_frees_the_pages_once_nobody_can_see_them(database):
    reader, writer = connect(database), connect(database)
    writer("CREATE TABLE t AS SELECT generate_series(1, 100000) n")
    reader("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer("DROP TABLE t")
    assert reader("SELECT count(*) FROM t") == [100000]
    reader("COMMIT")
    assert database.memory.allocated == 0


def test_long_lists_work_and_deep_nesting_is_a_sql_error(database):
    run = connect(database)
    assert run(f"SELECT 4999 IN ({', '.join(map(str, range(5000)))})") == [True]
    assert run(f"SELECT n FROM generate_series(-3, 0) n WHERE {' OR '.join(f'n = {n}' for n in range(2000))}") == [0]
    with pytest.raises(SqlError) as caught:
        run("SELECT " + "1 + (" * 20000 + "1" + ")" * 20000)
    assert caught.value.state == "54001"
