"""What golden scripts cannot show: messages, limits, refusals, dumps, recovery and the manual's example."""

import math
import re
import threading
from contextlib import closing
from pathlib import Path

import pytest

import minidb
from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from tests.tools.dump import systems

PAGE = Path(__file__).parents[3] / "docs" / "routines.md"

SCHEMA = """
    CREATE SCHEMA app;
    CREATE TABLE app.item (id int, price int, writes int DEFAULT 0);
    CREATE FUNCTION app.dearest() RETURNS int LANGUAGE sql AS 'SELECT max(price) FROM app.item';
    CREATE VIEW cheap AS SELECT * FROM app.item WHERE price < app.dearest();
    CREATE FUNCTION all_cheap(low int DEFAULT 0) RETURNS SETOF cheap LANGUAGE sql AS 'TABLE cheap';
    CREATE VIEW above AS SELECT id FROM all_cheap(low => 1);
    CREATE FUNCTION plus(int, int) RETURNS int LANGUAGE sql STRICT AS 'SELECT $1 + $2';
    CREATE AGGREGATE app.total(int) (SFUNC = plus, STYPE = int, INITCOND = '100');
    CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.writes := NEW.writes + 1; RETURN NEW; END';
    CREATE TRIGGER a BEFORE INSERT OR UPDATE OF price ON app.item FOR EACH ROW
        WHEN (NEW.price > 0) EXECUTE FUNCTION counted();
    CREATE TRIGGER b BEFORE UPDATE ON app.item FOR EACH ROW EXECUTE FUNCTION counted();
    COMMENT ON TRIGGER a ON app.item IS 'Counts'; COMMENT ON FUNCTION all_cheap IS 'Lists';
    INSERT INTO app.item (id, price) VALUES (1, 5), (2, 9);
    ALTER TABLE app.item DISABLE TRIGGER b; ALTER FUNCTION counted RENAME TO tally; ALTER FUNCTION plus SET SCHEMA app;
    ALTER TABLE app.item RENAME id TO number; ALTER FUNCTION app.dearest RENAME TO top
"""
UPDATE = "UPDATE app.item SET price = price"
QUERY = "SELECT app.total(writes), (SELECT max(id) FROM above) FROM app.item"


def failure(db, sql):
    with pytest.raises(minidb.Error) as caught:
        db.execute(sql).fetchall()
    return caught.value


def test_the_example_in_the_manual(db):
    page = PAGE.read_text("utf-8")
    *setup, query = re.search(r"(?s)```sql\n(.*?)\n```", page)[1].splitlines()
    db.execute("\n".join(setup))
    shown = re.search(r"(?s)```text\n(.*?)\n```", page)[1].splitlines()[1:]
    assert [f"{number},{change}" for number, change in db.execute(query)] == shown
    assert "account 1 has too little" in str(db.notices[-1])


def test_an_error_names_each_function_and_line(db):
    db.execute("CREATE FUNCTION inverse(n int) RETURNS int LANGUAGE plpgsql AS '\nBEGIN\n  RETURN 1 / n;\nEND'")
    error = failure(db, "DO $$ BEGIN\nFOR i IN 0..1 LOOP\n\n  PERFORM inverse(i);\nEND LOOP; END $$")
    assert str(error).endswith(
        "CONTEXT: PL/pgSQL function inverse(integer) line 3 at RETURN\n"
        "PL/pgSQL function inline_code_block line 4 at PERFORM"
    )


def test_a_function_can_call_itself_a_hundred_deep(db):
    body = "BEGIN RETURN CASE WHEN n = 0 THEN 1 ELSE n * factorial_of(n - 1) END; END"
    db.execute(f"CREATE FUNCTION factorial_of(n int) RETURNS numeric LANGUAGE plpgsql AS '{body}'")
    assert db.execute("SELECT factorial_of(100)").fetchone() == (math.factorial(100),)


def test_raise_obeys_client_min_messages(db):
    db.execute("SET client_min_messages = warning")
    db.execute("DO $$ BEGIN RAISE NOTICE 'a'; RAISE INFO '% %', NULL, true; RAISE WARNING 'c' USING HINT = 'd'; END $$")
    assert [(each.severity, each.message, each.hint) for each in db.notices] == [
        ("INFO", "<NULL> t", None),
        ("WARNING", "c", "d"),
    ]


@pytest.mark.parametrize("body", ["s := s || s", "a := a || a", "RETURN NEXT repeat(s, 1000)"])
def test_a_loop_obeys_the_memory_limit(db, body):
    db.execute("SET max_query_memory = '2MB'")
    source = f"DECLARE s text := 'x'; a int[] := ARRAY[1]; BEGIN LOOP {body}; END LOOP; END"
    db.execute(f"CREATE FUNCTION grow() RETURNS SETOF text LANGUAGE plpgsql AS $$ {source} $$")
    assert failure(db, "SELECT grow()").sqlstate == "53200"


def test_a_cancel_passes_every_handler(database):
    session = Session(database)
    session.client.notify = lambda notice: threading.Thread(target=session.cancel).start()
    with pytest.raises(SqlError, match="user request"):
        list(
            session.run("""DO $$ BEGIN
                RAISE NOTICE 'started';
                LOOP BEGIN PERFORM 1; EXCEPTION WHEN query_canceled THEN NULL; END; END LOOP;
            END $$""")
        )


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE FUNCTION f(VARIADIC int[]) RETURNS int LANGUAGE sql AS ''",
        "CREATE FUNCTION f(anyelement) RETURNS int LANGUAGE sql AS ''",
        "CREATE FUNCTION f() RETURNS record LANGUAGE sql AS ''",
        "CREATE FUNCTION f() RETURNS int RETURN 1",
        "CREATE FUNCTION f() RETURNS int LANGUAGE c AS ''",
        "CREATE AGGREGATE a(int, int) (SFUNC = f, STYPE = int)",
        "CREATE CONSTRAINT TRIGGER t",
        "CREATE TRIGGER t AFTER INSERT ON t REFERENCING NEW TABLE AS n EXECUTE FUNCTION f()",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "DO 'DECLARE c SCROLL CURSOR FOR SELECT; BEGIN END'",
        "DO 'DECLARE c refcursor; n int; BEGIN FETCH PRIOR FROM c INTO n; END'",
    ],
)
def test_what_is_refused(db, sql):
    assert failure(db, sql).sqlstate == "0A000"


def test_executemany_runs_a_statement_for_each_row(db):
    db.execute("""
        CREATE TABLE log (n int); CREATE TABLE watched (n int); CREATE TABLE numbered (n int, before bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN NULL; END';
        CREATE TRIGGER note AFTER INSERT ON watched EXECUTE FUNCTION note();
        CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM numbered'
    """)
    rows = [(n,) for n in range(40)]
    db.executemany("INSERT INTO watched VALUES (?)", rows)
    db.executemany("INSERT INTO numbered VALUES (?, so_far())", rows)
    assert db.execute("SELECT (SELECT count(*) FROM log), count(*) FROM numbered WHERE n = before").fetchall() == [
        (40, 40)
    ]


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("CREATE OR REPLACE VIEW v AS SELECT (one()).n", "42P17"),
        ("CREATE TABLE t (n int DEFAULT (one()).n)", "0A000"),
        ("CREATE OR REPLACE FUNCTION f(n int = f(1)) RETURNS int LANGUAGE sql AS 'SELECT n'", "0A000"),
    ],
)
def test_what_a_dump_could_not_put_in_order_is_refused(db, sql, state):
    db.execute("CREATE VIEW v AS SELECT 1 AS n; CREATE FUNCTION one() RETURNS v LANGUAGE sql AS 'SELECT 1'")
    db.execute("CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT n'")
    assert failure(db, sql).sqlstate == state


def test_a_dump_loads_without_firing_triggers():
    with systems.minidb() as source, systems.minidb() as copy:
        source.run(SCHEMA)
        copy.load(source.dump())
        assert copy.dump() == source.dump()
        copy.run(UPDATE)
        assert copy.rows(QUERY)[1:] == [b"104\t1"]


def test_a_database_file_opens_without_firing_triggers(tmp_path):
    with closing(minidb.connect(tmp_path / "db", autocommit=True)) as first:
        first.execute(SCHEMA)
    with closing(minidb.connect(tmp_path / "db", autocommit=True)) as second:
        second.execute(UPDATE)
        assert second.execute(QUERY).fetchall() == [(104, 1)]
