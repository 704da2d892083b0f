"""What the golden scripts cannot show about writes: wording, random statements, threads and the standard's leniency."""

import re
import threading
from contextlib import closing

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from tests.golden_scripts import FOLDER, minidb_runner, postgres_runner, read_script


def wording(report):
    return re.findall(r"^(?:ERROR|DETAIL)[ \w]*: +(.*)", report, re.MULTILINE)


@pytest.mark.parametrize("script", ["indexes", "constraints", "foreign_keys", "on_conflict"])
def test_violations_are_worded_as_by_postgres(script, postgres_address):
    with minidb_runner() as ours, postgres_runner(postgres_address) as theirs:
        for step in read_script(FOLDER / f"{script}.txt"):
            assert wording(ours(step)[1]) == wording(theirs(step)[1]), step.sql


ACTIONS = st.sampled_from(["NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"])
KEYS = st.integers(0, 5)
ROWS = st.lists(st.builds("({}, {})".format, KEYS, KEYS | st.just("NULL")), min_size=1, max_size=3).map(", ".join)
TABLES = st.sampled_from("abc")
CONFLICTS = ["", "ON CONFLICT DO NOTHING", "ON CONFLICT (id) DO UPDATE SET up = excluded.up WHERE excluded.up > 1"]
WRITES = st.one_of(
    st.builds("INSERT INTO {} VALUES {} {}".format, TABLES, ROWS, st.sampled_from(CONFLICTS)),
    st.builds("UPDATE {} SET {} = {} WHERE id = {}".format, TABLES, st.sampled_from(["id", "up"]), KEYS, KEYS),
    st.builds("UPDATE {} SET id = id + 100 WHERE id BETWEEN {} AND 5".format, TABLES, KEYS),
    st.builds("DELETE FROM {} WHERE id % 3 = {} % 3".format, TABLES, KEYS),
)


def outcome(connection, sql):
    try:
        count = connection.execute(sql).rowcount
    except (minidb.Error, psycopg.Error) as error:
        return error.sqlstate
    return count, [connection.execute(f"SELECT * FROM {table} ORDER BY id").fetchall() for table in "abc"]


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.tuples(ACTIONS, ACTIONS, st.booleans()), min_size=2, max_size=2), st.lists(WRITES, max_size=12))
def test_random_writes_to_a_chain_of_tables_agree_with_postgres(postgres, links, writes):
    schema = ["DROP TABLE IF EXISTS a, b, c", "CREATE TABLE a (id int PRIMARY KEY, up int)"]
    for (child, parent, column), (on_delete, on_update, indexed) in zip(["ba1", "cb0"], links, strict=True):
        name = ["up", "id"][int(column)]  # b's own key refers to a, so that updates cascade twice
        key = f"FOREIGN KEY ({name}) REFERENCES {parent} ON DELETE {on_delete} ON UPDATE {on_update}"
        schema.append(f"CREATE TABLE {child} (id int DEFAULT 0 PRIMARY KEY, up bigint DEFAULT 1, {key})")
        schema += [f"CREATE INDEX ON {child} ({name})"] * indexed
    schema += [f"INSERT INTO {table} VALUES (1, 1), (2, 1), (3, 2)" for table in "abc"]
    with closing(minidb.connect(autocommit=True)) as ours:
        for sql in schema:
            ours.execute(sql), postgres.execute(sql)
        for sql in writes:
            assert outcome(ours, sql) == outcome(postgres, sql), sql


def test_uniqueness_is_checked_once_the_statement_has_written_all_its_rows(db):
    db.execute("CREATE TABLE t (id int PRIMARY KEY, was int)")
    db.execute("INSERT INTO t VALUES (1, 1), (2, 2)")
    db.execute("UPDATE t SET id = 3 - id")
    assert db.execute("SELECT * FROM t ORDER BY id").fetchall() == [(1, 2), (2, 1)]


def test_a_cascade_that_would_never_end_is_refused(db):
    db.execute("CREATE TABLE t (id int PRIMARY KEY REFERENCES t ON UPDATE CASCADE)")
    db.execute("INSERT INTO t VALUES (1), (2)")
    with pytest.raises(minidb.Error, match="keeps changing the same rows"):
        db.execute("UPDATE t SET id = 3 - id")


def test_a_reader_sees_only_committed_rows_through_an_index_that_is_being_written():
    def run(session, sql):
        for statement in session.parse(sql):
            rows = [value for batch in session.execute(statement) for value in batch.column(0).to_list()]
        session.commit_implicit()
        return rows

    def write():
        for round_number in range(1, 40):
            rows = f"SELECT n, repeat('x', {round_number * 9}) FROM generate_series(101, {round_number * 200}) n"
            run(writer, f"BEGIN; INSERT INTO t {rows}; DELETE FROM t WHERE id < 50; ROLLBACK")
            run(writer, "UPDATE t SET note = 'kept'")

    with closing(Database()) as database:
        reader, writer = (Session(database) for _ in range(2))
        run(writer, "CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t SELECT generate_series(1, 100)")
        run(reader, "SET enable_seqscan = off")
        assert "Index Scan" in "".join(run(reader, "EXPLAIN SELECT id FROM t WHERE id > 0"))
        (thread := threading.Thread(target=write)).start()
        try:
            while thread.is_alive():
                assert sorted(run(reader, "SELECT id FROM t WHERE id > 0")) == list(range(1, 101))
        finally:
            thread.join()
