"""Space is reused, so that work per statement stays level. It is counted in versions and bytes, never in seconds."""

import gc
import time

import pytest

from tests.kernel.session.sessions import connect

UPDATES = 1000


def table_of(client):
    (table,) = client.session.names(as_query=False).tables()
    return table


def entries(table):
    return sum(len(ids) for index in table.indexes for ids in index.scan([], None, None))


@pytest.mark.parametrize("opening", ["SELECT 1", "BEGIN", "BEGIN; SAVEPOINT s"])
def test_one_row_updated_again_and_again(database, opening):
    """Not even a forgotten snapshot, or the writer's own open transaction, makes the old versions pile up."""
    writer, sleeper = connect(database), connect(database)
    writer("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)")
    sleeper("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer(opening)
    for _ in range(UPDATES):
        writer("UPDATE t SET n = n + 1 WHERE id = 1")
    assert entries(table_of(writer)) < 300 and table_of(writer).heap.version_count < 600
    assert (writer("SELECT n FROM t"), sleeper("SELECT n FROM t")) == ([UPDATES], [0])


def test_a_waiting_writer_finds_the_newest_version_past_those_that_were_removed(database):
    writer, late = connect(database), connect(database)
    writer("CREATE TABLE t AS SELECT 0 AS n")
    result = late.session.execute(*late.session.parse("SELECT n FROM t FOR UPDATE"))
    for _ in range(600):
        writer("UPDATE t SET n = n + 1")
    assert table_of(writer).heap.dead_count < 300
    assert [batch.column(0).to_list() for batch in result] == [[600]]


def test_long_values_are_freed_long_before_there_are_many(database):
    run = connect(database)
    run("CREATE TABLE t AS SELECT repeat('x', 3000000) AS v")
    for _ in range(20):
        run("UPDATE t SET v = v || 'y'")
    assert database.memory.allocated < 15_000_000


def test_a_large_delete_is_cleared_up_by_itself_once_its_last_reader_has_gone(database):
    writer, reader = connect(database), connect(database)
    writer("CREATE TABLE t AS SELECT generate_series(1, 100000) n; CREATE INDEX ON t (n)")
    reader("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer("DELETE FROM t")
    writer("VACUUM")
    assert reader("SELECT count(*) FROM t WHERE n BETWEEN 1 AND 10") == [10]
    reader("COMMIT")
    while writer("SELECT pg_relation_size('t')") != [0]:
        time.sleep(0.01)
    writer("VACUUM")  # only to wait until the other has finished
    gc.collect()
    assert (entries(table_of(writer)), database.memory.allocated) == (0, 0)


def test_rewriting_a_table_many_times_does_not_grow_it(database):
    run = connect(database)
    run("CREATE TABLE t AS SELECT generate_series(1, 40000) n, 0 AS m; CREATE INDEX ON t (m)")
    (first,) = run("SELECT pg_relation_size('t')")
    for turn in range(12):
        run(f"UPDATE t SET m = m + 1 WHERE n % 3 <> {turn % 3}")
        run("VACUUM")
    assert run("SELECT pg_relation_size('t')")[0] < 2 * first
    assert run("SELECT count(*) FROM t WHERE m = 8") == [entries(table_of(run))] == [40000]
