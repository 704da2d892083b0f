"""Definitions mean after loading what they meant before, whatever has happened to the things that they name."""

import os
import re
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest

from minidb.features.deparser.printer import quote_path
from minidb.features.views.view import View
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError
from minidb.tools.mysql.session import MysqlSession
from tests.golden_scripts import FOLDER, read_script
from tests.tools.dump.systems import check_round_trip, minidb

EVERY_SCRIPT = sorted(path.stem for path in FOLDER.glob("*.txt"))
IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
UNREPEATABLE = re.compile(
    r"(?i)random|now|current_|local|clock|val\b|today|tomorrow|yesterday|set_config|_user|version|xmin"
    r"|pg_(indexes|constraint|roles|class|tables)|information_schema|regclass|last_value|is_called"
)
PSEUDO_COLUMNS = "SELECT 1 FROM pg_attribute WHERE attrelid = '{}'::regclass AND atttypid IN (2249, 2278)"
"""A function may return a record or void, and PostgreSQL has no views with such a column."""

TABLES = """
    CREATE SCHEMA other;
    CREATE TABLE t (id int PRIMARY KEY, unused int, a text); INSERT INTO t VALUES (1, 0, 'x'), (2, 0, 'y');
    CREATE TABLE u (id bigint PRIMARY KEY, b text); INSERT INTO u VALUES (2, 'p'), (3, 'q');
    CREATE TABLE other.t (id int, c text); INSERT INTO other.t VALUES (1, 'm'), (3, 'n');
"""
QUERIES = [
    "SELECT * FROM t",
    "TABLE u UNION TABLE u ORDER BY id",
    "SELECT * FROM t NATURAL JOIN u NATURAL LEFT JOIN other.t AS o",
    "SELECT * FROM t NATURAL JOIN (VALUES (5)) AS v",
    "SELECT * FROM t FULL JOIN u USING (id) FULL JOIN other.t USING (id)",
    "SELECT public.t.a, other.t.* FROM public.t, other.t WHERE public.t.id = other.t.id",
    "SELECT (SELECT public.t.a FROM u AS t WHERE t.id = public.t.id) FROM t",
    "SELECT a, (SELECT max(b) FROM u WHERE b > a OR u.id = t.id) FROM t",
    "SELECT t.*, count(b) FROM t LEFT JOIN u USING (id) GROUP BY t.id",
    "SELECT * FROM t NATURAL JOIN u GROUP BY t.id, u.id",
    "SELECT upper(a) AS b FROM t GROUP BY b ORDER BY b",
    "SELECT * FROM t AS x (p, q)",
    "SELECT * FROM (u JOIN u AS w ON true) AS j (p, q, r, s)",
    "SELECT * FROM (SELECT * FROM (SELECT 1 AS n, 2 AS n) AS twice, u) AS x (p, q, r, s)",
    "SELECT * FROM (SELECT * FROM u FULL JOIN other.t USING (id), u AS w) AS x (p, q, r, s)",
    "WITH u AS (SELECT * FROM u WHERE id > 2) SELECT * FROM u",
    "WITH moved_u AS (SELECT 1 AS z) SELECT * FROM u, moved_u",
    "SELECT id, sum(id) OVER w FROM t WINDOW base AS (), w AS (base ORDER BY t.a), unused AS (ORDER BY nothing::lost)",
    "SELECT (SELECT max(b) FROM u WHERE b < a) FROM t GROUP BY (SELECT max(b) FROM u WHERE b < a)",
    "SELECT * FROM u NATURAL JOIN u AS w NATURAL FULL JOIN (SELECT 1 AS z) AS apart",
    "SELECT a, b FROM t JOIN u USING (id), other.t AS o LIMIT 5 FOR UPDATE OF t NOWAIT FOR KEY SHARE OF u, o",
    "SELECT *, ctid IS NULL AS lost, t.xmin IS NULL AS unborn FROM t FOR NO KEY UPDATE SKIP LOCKED",
    "SELECT * FROM t, generate_series(1, t.id)",
]


def disturb(source):
    """Rename and move every relation, swap its columns' names around, and add columns named like all the others."""
    catalog = source.shell.session.names().catalog.without_temporary()
    tables = [item for item in catalog.objects.values() if item.kind == "table"]
    everyones = {"column1", *(column.name for table in tables for column in table.columns)}
    source.run("CREATE SCHEMA moved")
    for table in tables:
        alter, old = f"ALTER TABLE {quote_path(table.schema, table.name)}", [column.name for column in table.columns]
        for name, new in zip([*old, "spare"], ["spare", *old], strict=True) if old else ():
            source.run(f"{alter} RENAME {quote_path(name)} TO {quote_path(new)}")
        if added := sorted(everyones.difference(old))[:40]:
            source.run(f"{alter} {', '.join(f'ADD {quote_path(name)} int DEFAULT 9' for name in added)}")
        new = quote_path(f"moved_{table.name}" + table.schema * (table.schema != "public"))
        source.run(f"{alter} RENAME TO {new}; ALTER TABLE {quote_path(table.schema)}.{new} SET SCHEMA moved")


@pytest.mark.parametrize("change", [lambda source: None, disturb], ids=["as made", "disturbed"])
def test_views(source, real, change):
    source.run(TABLES + "".join(f"CREATE VIEW v{number} AS {query};" for number, query in enumerate(QUERIES)))
    before = source.contents(source.relations(View))
    change(source)
    assert check_round_trip(source, real).items() >= before.items()
    with minidb() as copy:
        copy.load(dump := source.dump())
        assert re.search(rb"FOR UPDATE OF \w*t NOWAIT\s+FOR KEY SHARE OF \w*u, o;", dump)
        for system in copy, real:
            system.run("UPDATE v0 SET a = 'written' WHERE id = 1")
            assert system.rows("SELECT a FROM v0") == [b"a", b"written", b"y"]


def test_views_of_views_that_changed(source, real):
    source.run(f"""{TABLES}
        CREATE VIEW z AS SELECT 1 AS n; CREATE VIEW a AS SELECT * FROM z; CREATE VIEW m AS SELECT id, a FROM t;
        CREATE OR REPLACE VIEW z AS SELECT id AS n, a FROM m; ALTER VIEW z RENAME n TO k; ALTER TABLE t DROP unused;
        ALTER SCHEMA public RENAME TO own; ALTER TABLE own.t RENAME a TO unused""")
    assert check_round_trip(source, real)["own.a"] == [b"n", b"1", b"2"]


def test_defaults_checks_and_sequences_that_changed(source, real):
    source.run("""
        CREATE SCHEMA far; CREATE SEQUENCE s; CREATE TABLE z (id int GENERATED BY DEFAULT AS IDENTITY (START 50));
        CREATE TABLE t (
            gone int, a int DEFAULT nextval('s') CHECK (t.a <= currval('s')), b numeric DEFAULT '1.5', c serial,
            d int DEFAULT nextval('z_id_seq'), e text DEFAULT 'dropped', f int NOT NULL, g char(4) DEFAULT 'x');
        CREATE VIEW v AS SELECT nextval('s') WHERE false;
        ALTER TABLE t DROP gone, ALTER b TYPE int, ALTER c TYPE bigint, ALTER e DROP DEFAULT, ALTER g TYPE text;
        ALTER TABLE t ALTER f ADD GENERATED ALWAYS AS IDENTITY (INCREMENT -2); ALTER TABLE t RENAME a TO "A";
        ALTER SEQUENCE s RENAME TO "it's"; ALTER SEQUENCE "it's" SET SCHEMA far; ALTER TABLE t SET SCHEMA far;
        SELECT setval('far."it''s"', 10), nextval('far.t_c_seq'), nextval('far.t_f_seq')""")
    check_round_trip(source, real)
    with minidb() as copy:
        copy.load(source.dump())
        for system in source, copy, real:
            assert system.rows("SELECT last_value, is_called FROM far.t_c_seq")[1:] == [b"1\tt"]
            system.run("INSERT INTO far.t DEFAULT VALUES")
            assert system.rows("TABLE far.t")[1:] == [b"11\t2\t2\t50\t\\N\t-3\tx"]


ROW_ROUTINES = """
    CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2);
    CREATE FUNCTION all_rows() RETURNS SETOF t LANGUAGE sql AS 'TABLE t';
    CREATE FUNCTION one_row() RETURNS t LANGUAGE sql AS 'TABLE t';
"""


@pytest.mark.parametrize("change", ["RENAME b TO c", "DROP b", "ADD c int", "ALTER b TYPE text"])
@pytest.mark.parametrize(
    "kind, rest", [("VIEW", "AS SELECT * FROM all_rows()"), ("TABLE", "(n int CHECK (n < (one_row()).b))")]
)
def test_columns_stay_while_a_definition_gets_them_from_a_routine(source, kind, rest, change):
    source.run(f"{ROW_ROUTINES} CREATE {kind} u {rest}; ALTER TABLE t ALTER a SET NOT NULL")
    dump = source.dump()
    with pytest.raises(SqlError, match='does not support changing the columns of "t"'):
        source.run(f"ALTER TABLE t {change}")
    assert source.dump() == dump
    source.run(f"DROP {kind} u; ALTER TABLE t {change}")
    assert source.rows("SELECT * FROM all_rows()") == source.rows("TABLE t")


def test_rows_without_a_parent_load_again(source):
    source.run("""
        CREATE TABLE noon (a timestamp PRIMARY KEY);
        CREATE TABLE t (a timestamp REFERENCES noon, b timestamptz REFERENCES noon);
        SET check_foreign_keys = off; INSERT INTO t VALUES ('2024-01-01', '2024-01-02')""")
    with minidb() as copy:
        copy.load(source.dump())
        assert copy.rows("SELECT count(*) FROM t")[1:] == [b"1"]
        with pytest.raises(SqlError, match="t_a_fkey"):
            copy.run("INSERT INTO t TABLE t")


def test_a_rule_that_no_longer_holds_costs_no_rows(source):
    source.run("""
        SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (a timestamptz CHECK (extract(hour FROM a) = 12));
        INSERT INTO t VALUES ('2024-01-01 12:00')""")
    with minidb() as copy:
        with pytest.raises(SqlError, match="t_a_"):
            copy.load(source.dump())
        copy.run("ROLLBACK")
        assert copy.rows("TABLE t")[1:] == [b"2024-01-01 03:00:00+00"]


def play(source, script):
    """Run a golden script, errors and all. Give each step just before it runs."""
    for step in read_script(FOLDER / f"{script}.txt"):
        if not step.session:
            yield step
            with suppress(SqlError):
                source.run(f"{step.sql}\n{step.copy_data}")
    source.run("ROLLBACK; RESET ALL; DROP TABLE IF EXISTS wall_clock")  # its foreign key holds only in one time zone


@pytest.mark.parametrize("script", EVERY_SCRIPT if IS_LONG else ["foreign_keys", "schemas", "views"])
def test_the_schemas_of_golden_scripts(source, real, script):
    def check():
        with minidb() as copy:  # so that the script's own session is left alone
            copy.load(source.dump())
            assert copy.dump().decode() == source.dump().decode()
            return check_round_trip(copy, real, copy.relations(Table))

    for step in play(source, script):
        if IS_LONG and step.sql.startswith("DROP"):
            check()
    assert check() == source.contents(source.relations(Table))


@pytest.mark.parametrize("script", EVERY_SCRIPT if IS_LONG else ["joins"])
def test_the_queries_of_golden_scripts_as_views(source, real, script):
    queries = [step.sql for step in play(source, script) if re.match(r"SELECT|WITH|VALUES|TABLE|\(", step.sql)]
    source.run("DISCARD TEMP")  # a view of a temporary table would not be dumped
    before, has_functions = {}, b"CREATE FUNCTION" in source.dump()
    for number, query in enumerate(query for query in queries if not UNREPEATABLE.search(query)):
        try:
            source.run(f"BEGIN; CREATE VIEW v{number} AS {query}")
            if has_functions and source.rows(PSEUDO_COLUMNS.format(f"v{number}"))[1:]:
                source.run("ROLLBACK")
                continue
            before |= source.contents([f"v{number}"])
            source.run("COMMIT")
        except SqlError:
            source.run("ROLLBACK")
    if not has_functions:  # a function's body does not follow a rename
        disturb(source)
    assert check_round_trip(source, real, before) == before


def test_chinook(source, real, shared):
    source.run(f"\\i '{shared / 'data' / 'chinook' / 'Chinook_PostgreSql.sql'}'\nDROP DATABASE minidb")
    assert sum(len(lines) - 1 for lines in check_round_trip(source, real).values()) == 15_607


def test_postgres_ends_up_with_the_catalog_that_it_would_have_built(source, real):
    script = (Path(__file__).parents[2] / "corpus" / "university.sql").read_text(encoding="utf-8")
    script = re.sub(r"(?m)^(CREATE DATABASE|DROP DATABASE|\\c).*", "", script)
    queries = [
        "SELECT conrelid::regclass::text, conname, conkey, pg_get_constraintdef(oid) FROM pg_constraint"
        " WHERE conname <> 'department_name_check'",  # which comes back with btrim for TRIM
        "SELECT table_name, column_name, data_type, is_nullable, column_default, collation_name, identity_generation"
        " FROM information_schema.columns WHERE table_schema IN ('public', 'archive')",
        "SELECT regexp_replace(indexdef, ' DESC( NULLS LAST)?', '', 'g') AS undirected FROM pg_indexes",
        "SELECT sequencename, data_type, start_value, min_value, max_value, increment_by, cycle FROM pg_sequences",
        "SELECT description FROM pg_description WHERE objoid > 16383",
        "SELECT objid::regclass::text, refobjid::regclass::text, refobjsubid, deptype FROM pg_depend"
        " WHERE objid IN (SELECT seqrelid FROM pg_sequence) AND refobjsubid > 0",
    ]
    real.clear()
    real.load(script.encode())
    expected = list(map(real.rows, queries))
    source.run(script)
    check_round_trip(source, real)
    for query, rows in zip(queries, expected, strict=True):
        assert real.rows(query) == rows
    with pytest.raises(psycopg.errors.ForeignKeyViolation):
        real.run("INSERT INTO takes VALUES (9, 10)")


def run_as_mysql(source, sql, codec="utf8"):
    with closing(MysqlSession(source.database, "ada", client_set=codec)) as session:
        for statement in session.parse(sql.encode(codec)):
            with session.running(statement):
                pass


@pytest.mark.parametrize("codec", ["utf8", "latin1"])
def test_strings_of_mysql_stay_text_or_bytes(source, real, codec):
    script = r"""
        CREATE TABLE t (id int, b blob DEFAULT '\\x41', s text DEFAULT '\\x41');
        ALTER TABLE t ADD c blob;
        ALTER TABLE t ALTER c SET DEFAULT 'é\\';
        INSERT INTO t (id, b) VALUES (1, 'a\\b'), (2, 'A'), (3, 'B'), (4, 'é')
    """
    run_as_mysql(source, script, codec)
    source.run("INSERT INTO t (id) VALUES (5)")
    check_round_trip(source, real)
    row = real.run("INSERT INTO t (id) VALUES (6) RETURNING b, s, c").fetchone()
    assert row == (rb"\x41", r"\x41", "é\\".encode(codec))


@pytest.mark.parametrize("codec", ["utf8", "latin1"])
def test_checks_and_views_of_mysql_keep_their_meaning(source, codec):
    script = r"""
        CREATE TABLE t (id int, b blob, s text DEFAULT '\\x41', CHECK (b <> '\\x42'));
        INSERT INTO t (id, b) VALUES (1, 'a\\b'), (2, 'A'), (3, 'B'), (4, 'é'), (5, '\\x41');
        CREATE VIEW v AS SELECT id FROM t WHERE b IN ('a\\b', '\\x41') AND s = '\\X41' OR b = 'é'
    """
    run_as_mysql(source, script, codec)
    with minidb() as copy:
        copy.load(source.dump())
        assert copy.rows("TABLE v") == source.rows("TABLE v") == [b"id", b"1", b"4", b"5"]
        with pytest.raises(SqlError, match="check constraint"):
            copy.run(r"INSERT INTO t (b) VALUES ('\\x42')")


@pytest.mark.parametrize("sql", ["CREATE VIEW v AS SELECT DATABASE()", "CREATE TABLE t (a int CHECK (a <> @a))"])
def test_a_value_of_the_session_is_not_kept(source, sql):
    with pytest.raises(SqlError, match="cannot keep a parameter, or a value of the session"):
        run_as_mysql(source, sql)


def test_a_table_that_is_named_in_a_string(source, real):
    source.run("""
        CREATE TABLE later (a int);
        CREATE TABLE earlier (origin text DEFAULT 'later'::regclass::text);
        CREATE VIEW sized AS SELECT pg_relation_size('later') = 0 AS is_empty""")
    assert check_round_trip(source, real)["public.sized"] == [b"is_empty", b"t"]
    assert real.run("INSERT INTO earlier DEFAULT VALUES RETURNING origin").fetchone() == ("later",)


def test_a_later_function_does_not_capture_the_call_of_a_built_in_one(source, real):
    source.run("""
        CREATE TABLE t (a int CHECK (round(a) = a), b int DEFAULT round(7),
            c int GENERATED ALWAYS AS (round(a)) STORED);
        CREATE INDEX ON t (round(a));
        CREATE VIEW v AS SELECT round(a) AS r, b FROM t;
        CREATE FUNCTION is_small(x int) RETURNS bool LANGUAGE sql AS 'SELECT x < 5 + count(*) FROM t';
        ALTER TABLE t ADD CHECK (is_small(a) AND round(a) > 0);
        INSERT INTO t VALUES (1);
        CREATE FUNCTION round(int) RETURNS int LANGUAGE sql AS 'SELECT -1'""")
    with minidb() as copy:
        for system in copy, real:
            system.load(source.dump())
            system.run("INSERT INTO t VALUES (2)")
            assert system.rows("SELECT r + b AS n FROM v ORDER BY 1") == [b"n", b"8", b"9"]


def test_materialized_views_that_read_each_other_through_functions(source, real):
    source.run("""
        CREATE MATERIALIZED VIEW "z'$refresh$" AS SELECT 3 AS n;
        CREATE FUNCTION most() RETURNS int LANGUAGE sql AS $$SELECT n FROM "z'$refresh$" $$;
        CREATE MATERIALIZED VIEW a AS SELECT most() AS n;
        CREATE TABLE b (n int CHECK (n <= most()));
        INSERT INTO b VALUES (1);
        CREATE MATERIALIZED VIEW broken AS SELECT 1 / n AS n FROM b;
        INSERT INTO b VALUES (0)""")
    with minidb() as copy:
        for system in copy, real:
            system.load(source.dump())
            assert system.rows("TABLE a") == [b"n", b"3"]
            with pytest.raises((SqlError, psycopg.Error), match="check constraint"):
                system.run("INSERT INTO b VALUES (4)")
            with pytest.raises((SqlError, psycopg.Error), match="not been populated"):
                system.run("TABLE broken")
