"""Space is reused, so that work per statement stays level. It is counted in versions and bytes, never in seconds."""

import gc
import os
import random
import sys
import time
from contextlib import closing

import pytest

from minidb.features.compaction import ALLOWANCE_BYTES
from minidb.kernel.session.database import Database
from tests.kernel.session.sessions import connect

UPDATES = 1000


@pytest.fixture(autouse=True)
def eager_autovacuum(monkeypatch):
    """With a lower threshold, a few hundred writes are enough to see several runs."""
    monkeypatch.setattr("minidb.features.autovacuum.WORTH_ROWS", 256)


def table_of(client):
    (table,) = client.session.names(as_query=False).tables()
    return table


def entries(table):
    return sum(len(ids) for index in table.indexes for ids in index.scan([], []))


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


def test_a_large_delete_is_cleared_up_where_there_are_no_threads(database, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    run = connect(database)
    run("CREATE TABLE t AS SELECT generate_series(1, 40000) AS n")
    monkeypatch.setattr("threading.Thread.start", refuse)
    run("DELETE FROM t WHERE n > 5")
    assert table_of(run).heap.dead_count == 0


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


def memory_in_use(database):
    gc.collect()
    return database.memory.allocated + database.memory.index_bytes


def random_write(chance, first_new_id):
    """A statement, and the same change as a function on a dict from id to (n, s)."""
    step, start, length = chance.choice([2, 3, 50, 999]), chance.randrange(3000), chance.choice([0, 3, 200, 300, 2000])
    condition, is_chosen = chance.choice(
        [
            (f"id % {step} <> 0", lambda key: key % step != 0),
            (f"id % {step} = 0", lambda key: key % step == 0),
            (f"id > {start}", lambda key: key > start),
        ]
    )

    def update(change):
        return lambda rows: {key: change(*row) if is_chosen(key) else row for key, row in rows.items()}

    new_rows = dict.fromkeys(range(first_new_id, first_new_id + 3000), (0, "i" * length))
    series = f"generate_series({first_new_id}, {max(new_rows)}) i"
    return chance.choice(
        [
            (f"INSERT INTO t SELECT i, 0, repeat('i', {length}) FROM {series}", lambda rows: rows | new_rows),
            (f"DELETE FROM t WHERE {condition}", lambda rows: {k: v for k, v in rows.items() if not is_chosen(k)}),
            (f"UPDATE t SET n = n + 1 WHERE {condition}", update(lambda n, s: (n + 1, s))),
            (f"UPDATE t SET s = repeat('u', {length}) WHERE {condition}", update(lambda n, s: (n, "u" * length))),
            (f"UPDATE t SET s = NULL WHERE {condition}", update(lambda n, s: (n, None))),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_memory_after_vacuum_is_within_three_times_the_live_data(database, seed):
    chance, run = random.Random(seed), connect(database, enable_seqscan="off", max_parallel_workers_per_gather="0")
    length = chance.choice([1, 200, 1000])
    run("CREATE TABLE t (id int PRIMARY KEY, n int, s text)" + "; CREATE INDEX ON t (s)" * (seed % 2))
    run(f"INSERT INTO t SELECT i, 0, repeat('x', {length}) FROM generate_series(0, 5999) i")
    run("DELETE FROM t WHERE id = 0")
    rows = dict.fromkeys(range(1, 6000), (0, "x" * length))
    for turn in range(8):
        statement, change = random_write(chance, 6000 + 3000 * turn)
        if chance.random() < 0.2:
            run(f"BEGIN; {statement}; ROLLBACK")
        else:
            run(statement)
            rows = change(rows)
        run("VACUUM")

        text_bytes = sum(len(s or "") for _, s in rows.values())
        live = len(rows) * (24 + 4 + 4) + text_bytes + len(rows) * (8 + 4)  # header and values; tuple id and key
        live += (len(rows) * 8 + text_bytes) * (seed % 2)
        in_use = memory_in_use(database)
        assert in_use <= 3 * live + ALLOWANCE_BYTES, statement
        assert run("SELECT pg_total_relation_size('t')") == [in_use]
        assert os.fstat(database.memory.arena.handle).st_blocks * 512 <= 3 * live + 2**19 or sys.platform != "linux"
        expected = [f"{key} {n} {s}" for key, (n, s) in sorted(rows.items())]
        for condition in "true", "id >= 0":  # by a scan, and through the index
            assert run(f"SELECT concat(id, ' ', n, ' ', coalesce(s, 'None')) FROM t WHERE {condition} ORDER BY id") == (
                expected
            )


def test_a_few_live_rows_do_not_keep_the_long_values_of_their_neighbours():
    with closing(Database(max_memory=16 * 2**20)) as database:
        run = connect(database)
        run("CREATE TABLE d AS SELECT i id, 0 n, repeat(md5(i::text), 30) s FROM generate_series(1, 1000) i")
        for k in range(0, 400, 10):
            run(f"UPDATE d SET n = n + 1 WHERE id > {k}")
            run("VACUUM d")
        assert run("SELECT pg_table_size('d')")[0] == memory_in_use(database) < 2_000_000
        run("VACUUM FULL")
        assert run("SELECT count(*) FROM d WHERE s = repeat(md5(id::text), 30)") == [1000]


def test_thin_pages_are_filled_again_and_do_not_accumulate(database):
    run = connect(database)
    run("CREATE TABLE t (id int PRIMARY KEY)")
    for first in range(0, 200_000, 10_000):
        run(f"INSERT INTO t SELECT generate_series({first + 1}, {first + 10_000})")
        run("DELETE FROM t WHERE id % 10000 <> 0")
        run("VACUUM")
    assert len(table_of(run).heap.pages) <= 2
    assert run("SELECT pg_indexes_size('t')") == run("SELECT pg_relation_size('t_pkey')") == [20 * 16]
    assert run("SELECT count(*) FROM t WHERE id IN (10000, 70000, 70001)") == [2]


THINNED = "CREATE TABLE t AS SELECT i id, repeat(md5(i::text), 10) s FROM generate_series(1, 40000) i"


@pytest.mark.parametrize("parallel", ["off", "on"])
def test_a_cursor_keeps_reading_pages_that_were_compacted(database, parallel):
    writer, reader = connect(database), connect(database, debug_parallel_query=parallel)
    writer(f"{THINNED}; DELETE FROM t WHERE id % 10 <> 0")
    reader("BEGIN; DECLARE c CURSOR FOR SELECT s FROM t")
    seen = reader("FETCH 1 FROM c")
    writer("VACUUM")
    assert writer("SELECT pg_table_size('t')")[0] < 3 * 4000 * 320
    expected = writer("SELECT s FROM t")
    writer("UPDATE t SET s = repeat('z', 320)")
    writer("VACUUM")
    assert sorted(seen + reader("FETCH ALL FROM c")) == sorted(expected)


def test_compaction_keeps_tuple_ids_row_locks_and_uncommitted_writes(database):
    run, holder = connect(database, lock_timeout="1"), connect(database)
    run(f"{THINNED}; CREATE INDEX ON t (id)")
    identities = "SELECT concat(ctid, xmin) FROM t WHERE id % 10 = 0 ORDER BY id"
    before = run(identities)
    holder("BEGIN; SELECT 1 FROM t WHERE id = 50 FOR UPDATE; UPDATE t SET s = 'new' WHERE id = 70")
    run("DELETE FROM t WHERE id % 10 <> 0")
    run("VACUUM")
    assert run("SELECT pg_table_size('t')")[0] < 3 * 4000 * 320
    assert run("SELECT id FROM t WHERE id < 90 FOR UPDATE SKIP LOCKED") == [10, 20, 30, 40, 60, 80]
    assert holder("SELECT s FROM t WHERE id = 70") == ["new"]
    holder("ROLLBACK")
    assert run(identities) == before
