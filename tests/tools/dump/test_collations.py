"""Encodings and collations in a dump. Some of it only minidb can load, and PostgreSQL gets the nearest that it has."""

from contextlib import closing
from pathlib import Path

import pytest

from minidb.kernel.errors import SqlError
from tests.tools.dump.systems import Server, minidb

FORMAT_2 = Path(__file__).with_name("format_2.sql")
"""A release wrote this from SCRIPT. It must never be edited."""

SCRIPT = r"""
CREATE SCHEMA s;
CREATE COLLATION s."Any case" (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION bytes FROM "C";
CREATE TABLE person (
    name text COLLATE s."Any case" PRIMARY KEY,
    town text CHARACTER SET latin1 CHECK (town <> 'nowhere' COLLATE utf8mb4_0900_ai_ci),
    code text ENCODING 'LATIN1' COLLATE bytes
);
CREATE INDEX ON person (town COLLATE s."Any case");
INSERT INTO person VALUES ('Åsa', 'Malmö €', 'é');
CREATE VIEW found AS SELECT name FROM person WHERE town = 'MALMÖ €' COLLATE s."Any case";
ALTER SCHEMA s RENAME TO rules;
CREATE DATABASE shop COLLATE latin1_swedish_ci;
CREATE DATABASE swedish ENCODING 'LATIN1' LOCALE 'sv_SE';
\connect shop
CREATE TABLE item (name text UNIQUE, note text CHARACTER SET utf8mb4, code text COLLATE latin1_bin);
INSERT INTO item VALUES (E'Öl\u0081', '日本', 'x');
\connect swedish
CREATE TABLE word AS SELECT 'ä' AS w;
"""
ANSWERS = {
    None: "SELECT name, (TABLE found), town, code FROM person WHERE name = 'åSA'",
    "shop": "SELECT note, name = 'öL', code = 'X' FROM item",
    "swedish": "SELECT w < 'z', 'a' < 'B', octet_length(w) FROM word",
}
EXPECTED = ["Åsa\tÅsa\tMalmö €\té\n".encode(), "日本\tt\tf\n".encode(), b"f\tt\t1\n"]


@pytest.fixture(scope="module", params=["fresh", "frozen"])
def dump(request):
    if request.param == "frozen":
        return FORMAT_2.read_bytes()
    with minidb(SCRIPT) as source:
        return source.dump()


def test_minidb_loads_all_of_it(dump):
    with minidb() as copy:
        copy.load(dump)
        got = [copy.copy(f"\\connect {name or 'minidb'}\nCOPY ({query}) TO STDOUT") for name, query in ANSWERS.items()]
        assert got == EXPECTED
        assert (
            copy.run("\\connect minidb\nSELECT octet_length(town || '') + octet_length(code) n FROM person") == "n\n8\n"
        )
        assert copy.run("\\connect shop\nSELECT 'a' = 'A' same, octet_length(name) n FROM item") == "same,n\nt,3\n"
        with minidb(SCRIPT) as source:
            assert copy.dump() == source.dump()


def test_postgres_gives_the_same_answers(dump, real):
    real.clear()
    real.load(dump)
    for (name, query), expected in zip(ANSWERS.items(), EXPECTED, strict=True):
        with closing(Server(f"{real.address} client_encoding=UTF8 dbname={name or 'outgrown'}", real.psql)) as server:
            assert server.copy(f"COPY ({query}) TO STDOUT") == expected


def test_c_utf8_keeps_its_case_mapping(source, real):
    source.run(r"""
        CREATE DATABASE wide LOCALE 'C.UTF-8';
        CREATE DATABASE narrow ENCODING 'LATIN1';
        \connect narrow
        CREATE COLLATION own FROM "C.UTF-8";
        CREATE TABLE t (a text COLLATE "C.UTF-8", b text COLLATE own, c text);
        INSERT INTO t VALUES ('é', 'é', 'é');
    """)
    answers = {
        "wide": ("SELECT upper('é'), 'é' ~ '[[:alpha:]]', 'Z' < 'a'", "É\tt\tt\n"),
        "narrow": ("SELECT upper(a), upper(b), upper(c) FROM t", "É\tÉ\té\n"),
    }
    real.clear()
    real.load(source.dump())
    with minidb() as copy:
        copy.load(source.dump())
        for name, (query, expected) in answers.items():
            assert copy.copy(f"\\connect {name}\nCOPY ({query}) TO STDOUT").decode() == expected
            with closing(Server(f"{real.address} client_encoding=UTF8 dbname={name}", real.psql)) as server:
                assert server.copy(f"COPY ({query}) TO STDOUT").decode() == expected


def test_minidb_refuses_the_part_for_postgres(dump, source):
    part = dump.partition(b"\\else\n")[2].partition(b"\\endif")[0]
    with pytest.raises(SqlError, match="for_postgresql"):
        source.load(part)


def test_an_only_database_keeps_its_defaults(source):
    source.run("CREATE DATABASE d COLLATE latin1_general_ci;\n\\connect d\nDROP DATABASE minidb")
    with minidb() as copy:
        copy.load(source.dump())
        assert copy.run("SELECT 'a' = 'A' same") == "same\nt\n"


def test_a_dump_that_ends_after_an_inner_endif_was_cut_short(dump, source):
    with pytest.raises(SqlError, match="cut short"):
        source.load(dump[: dump.index(b"\\endif\n") + 7])


def test_mysqls_names_keep_the_meaning_that_the_release_gave_them(source):
    """The release wrote this file, mostly from tables made on its MySQL port. It must never be edited."""
    source.load(FORMAT_2.with_name("format_2_mysql.sql").read_bytes())
    with minidb() as copy:
        copy.load(source.dump())
        for system in source, copy:
            system.run("\\connect shop")
            assert system.rows("SELECT count(DISTINCT w), count(DISTINCT b), count(DISTINCT l) FROM word")[1:] == [
                b"6\t6\t6"
            ]
            assert system.rows("TABLE found")[1:] == ["ß".encode()]
            assert system.rows("SELECT half FROM halves WHERE id = 3")[1:] == [b"1"]
            assert system.run("\\connect postgres\nSELECT upper(c) FROM kept") == "upper\né\n"
