"""`database.table`, which is for MySQL's clients."""

import pytest

from minidb.kernel.errors import SqlError
from minidb.tools.mysql.databases import MysqlDialect
from tests.kernel.session.sessions import connect


@pytest.fixture
def run(database):
    run = connect(database, MysqlDialect())
    run("CREATE DATABASE a")
    run("CREATE DATABASE b")
    run("CREATE TABLE t AS SELECT 'home' AS word")
    for name in "ab":
        run(f"CREATE TABLE {name}.t (id serial PRIMARY KEY, word text); CREATE INDEX ON {name}.t (word)")
    return run


def test_one_transaction_reads_and_writes_several(run):
    run("INSERT INTO a.t (word) SELECT word FROM t; INSERT INTO b.t SELECT * FROM a.t")
    run("BEGIN; UPDATE a.t SET word = 'a' WHERE a.t.id = 1; DROP TABLE b.t; CREATE TABLE b.u AS TABLE t")
    assert run("SELECT a.t.word, u.word, minidb.t.word FROM a.t, b.u, minidb.t") == [("a", "home", "home")]
    run("ROLLBACK")
    assert run("SELECT a.t.word, b.t.word FROM a.t JOIN b.t USING (id)") == [("home", "home")]


def test_foreign_keys_and_views_work_from_outside(run):
    run("CREATE TABLE a.child (id int REFERENCES t ON DELETE CASCADE)")
    run.session.connect("a")
    run("CREATE VIEW v AS SELECT count(*) FROM a.child")
    run.session.connect("b")
    assert run("INSERT INTO a.t DEFAULT VALUES; INSERT INTO a.child VALUES (lastval()); TABLE a.v") == [1]
    assert run("DELETE FROM a.t; TABLE a.v") == [0]


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("DROP TABLE a.t, t", "0A000"),
        ("CREATE VIEW v AS TABLE a.t", "42P01"),
        ("CREATE VIEW a.v AS TABLE t", "3F000"),
        ("CREATE TABLE a.child (id int REFERENCES b.t)", "3F000"),
        ("TABLE c.t", "42P01"),
    ],
)
def test_no_database_comes_to_depend_on_another(run, sql, state):
    with pytest.raises(SqlError) as caught:
        run(sql)
    assert caught.value.state == state


def test_other_sessions_stay_in_their_own(database, run):
    with pytest.raises(SqlError, match="does not exist"):
        connect(database)("TABLE a.t")


def test_the_same_name_can_be_made_in_two_at_once(database, run):
    run("BEGIN; CREATE TABLE a.same ()")
    assert connect(database, lock_timeout="1")("CREATE TABLE same AS SELECT 1; TABLE same") == [1]
