import gc
import threading
from contextlib import closing

import pytest

from minidb.engine.database import Database
from minidb.engine.session import Session
from minidb.errors import SqlError


@pytest.fixture
def database():
    with closing(Database()) as database:
        yield database


def connect(database):
    session = Session(database, None)

    def run(sql):
        for statement in session.parse(sql):
            rows = [value for batch in session.execute(statement) for value in batch.column(0).to_list()]
        session.sync()
        return rows

    run.session = session
    return run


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
        second("SET statement_timeout = 20; CREATE TABLE u (n int)")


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
    gc.collect()
    assert run("SELECT sum(n) FROM t") == [40000 * 40001 // 2]
    assert [table.name for table in run.session.names().tables()] == ["t"]
    assert database.memory.allocated == allocated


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
