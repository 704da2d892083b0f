"""A view that calls a routine keeps its meaning in a database file, whatever happens to the routine later."""

import shutil
from contextlib import closing

import pytest

import minidb

START = """
    CREATE FUNCTION f(numeric) RETURNS text LANGUAGE sql AS $$SELECT 'first'$$;
    CREATE FUNCTION g(OUT a int) LANGUAGE sql AS 'SELECT 1';
    CREATE TYPE e AS ENUM ('x');
    CREATE VIEW v AS SELECT f.f, s.f AS f2, s.e, a, round(1) FROM f(1), (SELECT f('2'), 'x'::e) AS s, g()
"""
ROWS = [("first", "first", "x", 1, 1)]


@pytest.mark.parametrize(
    "change",
    [
        "ALTER FUNCTION f RENAME TO h",
        "ALTER TYPE e RENAME TO h",
        "CREATE FUNCTION f(int) RETURNS text LANGUAGE sql AS $$SELECT 'later'$$",
        "CREATE FUNCTION round(int) RETURNS text LANGUAGE sql AS $$SELECT 'later'$$",
    ],
)
def test_a_view_survives_a_crash_and_a_checkpoint(change, tmp_path):
    with closing(minidb.connect(tmp_path / "a.db", autocommit=True)) as db:
        db.execute(START)
        db.execute(change)
        for suffix in "db", "db-wal":
            shutil.copy(tmp_path / f"a.{suffix}", tmp_path / f"crashed.{suffix}")
    for name in "a.db", "crashed.db":
        with closing(minidb.connect(tmp_path / name)) as db:
            assert db.execute("TABLE v").fetchall() == ROWS


@pytest.mark.parametrize(
    "change",
    [
        "CREATE FUNCTION f(numeric, extra int DEFAULT 0) RETURNS text LANGUAGE sql AS $$SELECT 'later'$$",
        "CREATE OR REPLACE FUNCTION g(OUT b int) LANGUAGE sql AS 'SELECT 1'",
    ],
)
def test_a_change_that_would_break_a_view_is_refused(change):
    with closing(minidb.connect(autocommit=True)) as db:
        db.execute(START)
        with pytest.raises(minidb.NotSupportedError, match='view "v"'):
            db.execute(change)
        db.execute("DROP VIEW v")
        db.execute(change)


def test_on_conflict_is_refused_for_a_view_with_a_trigger():
    with closing(minidb.connect(autocommit=True)) as db:
        db.execute("""
            CREATE VIEW v AS SELECT 1 AS a;
            CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
            CREATE TRIGGER t INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION f()""")
        with pytest.raises(minidb.NotSupportedError, match="ON CONFLICT through a view"):
            db.execute("INSERT INTO v VALUES (1) ON CONFLICT DO NOTHING")


def test_the_empty_grouping_set_is_not_printed_as_a_row():
    with closing(minidb.connect(autocommit=True)) as db:
        db.execute("CREATE VIEW v AS SELECT count(*) WHERE false GROUP BY ()")
        assert "GROUP BY ()" in db.execute("SELECT pg_get_viewdef('v'::regclass)").fetchone()[0]
        assert db.execute("TABLE v").fetchall() == [(0,)]


def test_comments_follow_a_renamed_table_through_a_crash(tmp_path):
    with closing(minidb.connect(tmp_path / "a.db", autocommit=True)) as db:
        db.execute("""
            CREATE TABLE t (a int);
            CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
            CREATE TRIGGER g BEFORE INSERT ON t EXECUTE FUNCTION f();
            CREATE FUNCTION h(t) RETURNS int LANGUAGE sql AS 'SELECT 1';
            COMMENT ON TRIGGER g ON t IS 'a trigger'; COMMENT ON FUNCTION h IS 'a function'""")
        db.execute("ALTER TABLE t RENAME TO u")
        for suffix in "db", "db-wal":
            shutil.copy(tmp_path / f"a.{suffix}", tmp_path / f"crashed.{suffix}")
    with closing(minidb.connect(tmp_path / "crashed.db")) as db:
        comments = db.execute("SELECT description FROM pg_description WHERE description LIKE 'a %' ORDER BY 1")
        assert comments.fetchall() == [("a function",), ("a trigger",)]


@pytest.mark.parametrize("write", ["INSERT INTO t VALUES (9)", "UPDATE t SET a = -1", "TRUNCATE t"])
@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE t ADD b int DEFAULT meddle()",
        "ALTER TABLE t ALTER a TYPE bigint USING a + meddle()",
        "ALTER TABLE t ADD CHECK (a >= meddle())",
        "ALTER DOMAIN d ADD CHECK (VALUE >= meddle())",
    ],
)
def test_a_function_cannot_write_to_a_table_that_is_being_altered(change, write):
    with closing(minidb.connect(autocommit=True)) as db:
        db.execute("CREATE DOMAIN d AS int; CREATE TABLE t (a d); INSERT INTO t VALUES (1); CREATE SEQUENCE s")
        body = f"BEGIN IF nextval('s') = 1 THEN {write}; END IF; RETURN -1; END"
        db.execute(f"CREATE FUNCTION meddle() RETURNS int LANGUAGE plpgsql AS $${body}$$")
        with pytest.raises(minidb.Error, match="being used by active queries"):
            db.execute(change)
        assert db.execute("TABLE t").fetchall() == [(1,)]
