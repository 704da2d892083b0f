"""Every name and value survives, in minidb and in PostgreSQL."""

from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from psycopg.conninfo import make_conninfo

from minidb.features.dates.types import DATE
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.parser import parse
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.text import UNKNOWN
from tests.tools.dump.systems import Server, check_round_trip, minidb

FEW = settings(max_examples=settings().max_examples // 10)
PIECES = ["\\", "\\.", "\n", "\r", "\r\n", "\t", "'", '"', "\\N", ";", "--", "/*", "$$", ":a", " ", ".", "\ufeff", "`"]
PIECES += ["\n\\.\n", "\n\\q\n", "\x1a", "A", "=", "%"]
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
TEXTS = st.lists(st.sampled_from(PIECES) | CHARACTERS, max_size=6).map("".join)
NAMES = TEXTS.filter(bool)

EDGES = {
    "float8": ["NaN", "Infinity", "-Infinity", "-0", "5e-324", "1.7976931348623157e308", "0.1"],
    "float4": ["NaN", "-0", "1e-45", "3.4028235e38", "16777217"],
    "numeric": ["NaN", "1.500", "0.00", "-1e-40", "1e60", "7"],
    "numeric(6, 3)": ["1.5", "-999.999"],
    "int2": ["-32768"],
    "int8": ["-9223372036854775808", "9223372036854775807"],
    "bool": ["t", "f"],
    "bytea": ["\\x", "\\x00", "\\x5c2e0a0d00"],
    "text": ["\ufeffmarked", "", "\\.", "\\N", "a\r\nb", " "],
    "char(3)": ["", "a"],
    "bpchar": ["ab  "],
    "varchar(3)": ["a  "],
    "date": ["0044-03-15 BC", "4713-01-01 BC", "infinity", "-infinity", "0001-01-01", "20000-01-01"],
    "time": ["24:00", "00:00:00.000001"],
    "timestamp": ["0001-12-31 23:59:59.999999 BC", "infinity", "200000-01-01"],
    "timestamptz(3)": ["1800-01-01 00:00", "0044-03-15 12:00 BC", "-infinity", "2024-11-03 01:30:00.5-05"],
    "interval": ["-1 year +2 days -00:00:00.000001", "1 mon -1 day", "-1 day 5:00", "178000000 years", "2562047788:00"],
}


def name(text):
    return '"' + text.replace('"', '""') + '"'


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def test_the_edges_of_each_type_whatever_the_settings(source, real):
    source.run("SET TimeZone = 'Asia/Kolkata'; CREATE SCHEMA elsewhere; SET search_path = elsewhere")
    for number, (sql_type, values) in enumerate(EDGES.items()):
        rows = ", ".join(f"({literal(value)})" for value in values)
        source.run(f"CREATE TABLE t{number} (v {sql_type}); INSERT INTO t{number} VALUES {rows}, (NULL)")
    source.run("CREATE TABLE bare (); INSERT INTO bare SELECT FROM generate_series(1, 3)")
    dump, expected = source.dump(), check_round_trip(source, real)
    assert expected["elsewhere.t0"][1:3] == [b"-0", b"-Infinity"]
    assert len(expected["elsewhere.bare"]) == 1 + 3

    real.clear()
    odd = "-c TimeZone=Asia/Tokyo -c DateStyle=SQL,DMY -c IntervalStyle=sql_standard -c standard_conforming_strings=off"
    with closing(Server(make_conninfo(real.address, options=odd, client_encoding="LATIN1"), real.psql)) as server:
        server.load(dump)
    assert real.contents(expected) == expected


def test_a_ten_megabyte_value(source, real):
    source.run("CREATE TABLE big AS SELECT repeat(rpad(E'\\\\\\n', 1000, 'x'), 10000) AS t")
    assert len(check_round_trip(source, real)["public.big"][1]) == 10_020_000


@FEW
@given(st.lists(st.tuples(TEXTS, st.binary(), st.floats(), st.decimals(allow_nan=False, allow_infinity=False))))
def test_any_values(real, rows):
    with minidb("CREATE TABLE t (a text, b bytea, c float8, d numeric)") as source:
        for text, data, double, number in rows:
            source.run(f"INSERT INTO t VALUES ({literal(text)}, '\\x{data.hex()}', '{double}', {number})")
        source.run("CREATE TABLE alone AS SELECT a FROM t")
        assert len(check_round_trip(source, real)["public.t"]) == 1 + len(rows)


@FEW
@given(st.lists(NAMES, min_size=6, max_size=6, unique=True), TEXTS)
@example(["a\r\nb", "\n\\.\n", "\\", "'", '"', "1"], "\\'\n")
def test_any_names(real, names, text):
    schema, table, view, sequence, index, column = map(name, names)
    script = f"""
        CREATE SCHEMA {schema};
        CREATE SEQUENCE {schema}.{sequence} START 7;
        CREATE TABLE {schema}.{table} (
            {column} text DEFAULT {literal(text)} CONSTRAINT {view} CHECK ({column} = {literal(text)}),
            {index} int DEFAULT nextval({literal(f"{schema}.{sequence}")}) CONSTRAINT {index} PRIMARY KEY,
            {table} serial, {view} int GENERATED ALWAYS AS IDENTITY, {schema} int REFERENCES {schema}.{table});
        INSERT INTO {schema}.{table} DEFAULT VALUES;
        CREATE VIEW {schema}.{view} AS SELECT *, {literal(text)} AS {sequence} FROM {schema}.{table} AS {column};
        COMMENT ON COLUMN {schema}.{view}.{column} IS {literal(text + "!")}"""
    with minidb(script) as source:
        check_round_trip(source, real)
        for system in source, real:
            system.run(f"INSERT INTO {schema}.{table} DEFAULT VALUES")
        assert real.contents(source.relations()) == source.contents(source.relations())
        assert real.run("SELECT description FROM pg_description WHERE objsubid > 0").fetchall() == [(text + "!",)]


@pytest.mark.parametrize("word", ["if", "exclude", "recursive", "rows", "partition", "nulls", "double", "operator"])
def test_a_keyword_that_needs_no_quotes_in_every_place(source, real, word):
    source.run(
        """CREATE SCHEMA "?"; CREATE TABLE "?"."?" ("?" serial CONSTRAINT "?" CHECK ("?" > 0)); CREATE SEQUENCE "?";
        INSERT INTO "?"."?" VALUES (1); CREATE SCHEMA s; CREATE TABLE s.t ("?" int); CREATE INDEX "?" ON s.t ("?");
        CREATE VIEW v AS WITH "?" AS (TABLE "?"."?") SELECT "?", sum("?") OVER ("?" ORDER BY "?") FROM "?"
        GROUP BY "?" WINDOW "?" AS (PARTITION BY "?") ORDER BY "?" NULLS FIRST""".replace("?", word)
    )
    check_round_trip(source, real)


def test_every_keyword_as_a_column(source, real):
    columns = [name(word.lower()) for word in sorted(KEYWORDS)]
    source.run(f"CREATE TABLE t AS SELECT {', '.join(f'1 AS {column}' for column in columns)}")
    source.run(f"CREATE VIEW v AS SELECT {', '.join(columns)} FROM t")
    check_round_trip(source, real)


@pytest.mark.parametrize("database", ["Shop", "-", "it's \"a\\b\" = 'c';", "two\nlines\r", "postgres://é"])
def test_other_databases_keep_their_names(source, real, database):
    source.run(f"CREATE TABLE home AS SELECT 1 AS a; CREATE DATABASE {name(database)}")
    source.shell.connect(database)
    source.run(f"CREATE TABLE away AS SELECT 2 AS b; COMMENT ON DATABASE {name(database)} IS 'far'")
    with minidb() as copy:
        copy.load(source.dump())
        assert copy.shell.session.database_name == database
        assert copy.dump() == source.dump()
    real.clear()
    real.load(source.dump())
    assert real.rows("TABLE home") == [b"a", b"1"]
    query = "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = %s"
    assert real.connection.execute(query, [database]).fetchall() == [("far",)]
    with closing(Server(make_conninfo(real.address, dbname=database), real.psql)) as other:
        assert other.rows("TABLE away") == [b"b", b"2"]


def test_a_default_that_was_a_parameter(source, real):
    (statement,) = parse("CREATE TABLE t (a date DEFAULT $1 + 1, b text DEFAULT $2, c date DEFAULT $3)")
    values = [TypedValue(DATE, DATE.parse("2024-02-28")), TypedValue(UNKNOWN, "it's"), TypedValue(DATE, None)]
    source.shell.session.execute(statement, values)
    source.shell.session.commit_implicit()
    check_round_trip(source, real)
    real.run("INSERT INTO t DEFAULT VALUES")
    assert real.rows("TABLE t")[1:] == [b"2024-02-29\tit's\t\\N"]
