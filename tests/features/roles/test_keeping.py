"""Roles and privileges survive a dump and a database file, and the REPL's own commands respect them."""

import shutil
from contextlib import closing

import psycopg
import pytest

import minidb
from minidb.features.roles import commands
from minidb.features.roles.role import role_named
from minidb.kernel.errors import SqlError
from tests.tools.dump import systems
from tests.tools.dump.conftest import source  # noqa: F401 - a fixture

SETUP = """
    CREATE USER k_ada PASSWORD 'plain words'; CREATE ROLE "k Bob" NOINHERIT; CREATE ROLE k_cy; CREATE ROLE k_old;
    GRANT k_cy TO k_ada WITH ADMIN OPTION; CREATE SCHEMA home AUTHORIZATION k_ada;
    GRANT USAGE ON SCHEMA home TO k_cy, "k Bob";
    REVOKE USAGE ON SCHEMA public FROM PUBLIC; REVOKE TEMP ON DATABASE minidb FROM PUBLIC;
    SET ROLE k_ada;
    CREATE TABLE home.t (id serial, a int, b int); CREATE VIEW home.v AS SELECT a FROM home.t;
    CREATE FUNCTION home.f(int) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
    CREATE TYPE home.mood AS ENUM ('sad'); CREATE DOMAIN home.points AS int;
    CREATE MATERIALIZED VIEW home.m AS SELECT 1;
    REVOKE EXECUTE ON FUNCTION home.f FROM PUBLIC; REVOKE DELETE ON home.t FROM k_ada;
    GRANT SELECT ON home.t TO k_old; GRANT SELECT, UPDATE (b) ON home.t TO "k Bob" WITH GRANT OPTION;
    GRANT USAGE ON home.t_id_seq TO PUBLIC;
    SET ROLE "k Bob"; GRANT SELECT (a) ON home.t TO k_cy; RESET ROLE;
    ALTER ROLE k_old RENAME TO k_new; ALTER TABLE home.t RENAME a TO c; ALTER TABLE home.t RENAME TO u;
"""
STATE = r"""
    SELECT relname || ' ' || pg_get_userbyid(relowner) || coalesce(relacl::text, '') FROM pg_class
    WHERE relnamespace = 'home'::regnamespace
    UNION ALL SELECT attname || attacl::text FROM pg_attribute
    WHERE attrelid = 'home.u'::regclass AND attacl IS NOT NULL
    UNION ALL SELECT nspacl::text FROM pg_namespace WHERE nspname IN ('home', 'public')
    UNION ALL SELECT pg_get_userbyid(typowner) FROM pg_type WHERE typname IN ('mood', 'points')
    UNION ALL SELECT proacl::text FROM pg_proc WHERE pronamespace = 'home'::regnamespace
    UNION ALL SELECT concat(rolname, rolinherit, rolcanlogin, pg_has_role(oid, 'k_cy', 'MEMBER WITH ADMIN OPTION'),
        has_database_privilege(rolname, current_database(), 'TEMP')) FROM pg_roles WHERE rolname ~ '^k[_ ]'
"""


def password_in(database):
    return role_named("k_ada", database.catalogs["minidb"].at()).password


def test_a_dump_loads_into_minidb(source):  # noqa: F811
    source.run(SETUP)
    dump = source.dump()
    assert b"plain words" not in dump
    with systems.minidb() as copy:
        copy.load(dump)
        assert copy.rows(STATE) == source.rows(STATE)
        assert password_in(copy.database) == password_in(source.database)


def test_a_dump_loads_into_postgres(source, postgres_address, psql_program):  # noqa: F811
    source.run(SETUP)
    with psycopg.connect(postgres_address, autocommit=True) as owner:
        owner.execute("CREATE DATABASE with_roles")
        try:
            with closing(systems.Server(f"{postgres_address} dbname=with_roles", psql_program)) as real:
                real.load(source.dump())
                assert real.rows(STATE)[1:] == source.rows(STATE)[1:]
        finally:
            owner.execute("DROP DATABASE with_roles WITH (FORCE)")
            owner.execute('DROP ROLE IF EXISTS k_ada, "k Bob", k_cy, k_new')


@pytest.mark.parametrize("ending", ["checkpoint", "log"])
def test_a_database_file_keeps_them(tmp_path, ending):
    folder, copy = tmp_path / "first", tmp_path / "copy"
    folder.mkdir()
    with closing(minidb.connect(folder / "school.db", autocommit=True)) as db:
        for sql in filter(str.strip, SETUP.split(";")):
            db.execute(sql)
        expected = sorted(db.execute(STATE)), password_in(db._database)
        shutil.copytree(folder, copy)  # as a crash would leave it
    with closing(minidb.connect((folder if ending == "checkpoint" else copy) / "school.db")) as db:
        assert (sorted(db.execute(STATE)), password_in(db._database)) == expected


@pytest.mark.parametrize(
    "command",
    [
        *(r"\page t", r"\index t_pkey", r"\dump out.sql", r"\wal", r"\crash", r"\wire TABLE t", r"\queue TABLE t"),
        *(r"\plan TABLE t", r"\compare enable_indexscan TABLE t", r"\copy own TO out.csv", "COPY own FROM 'in.csv'"),
    ],
)
def test_the_repl_shows_a_role_no_rows_and_no_files(source, tmp_path, command):  # noqa: F811
    source.run("CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE own (a int); CREATE ROLE ada; GRANT ALL ON own TO ada")
    with pytest.raises(SqlError, match="permission denied"):
        source.run(f"SET ROLE ada;\n{command}")
    assert not list(tmp_path.iterdir())


def test_an_owner_that_is_no_role_is_the_administrator(db):
    db.execute("CREATE ROLE ada; CREATE TABLE t (); ALTER TABLE t OWNER TO ada; ALTER TABLE t OWNER TO someone")
    db.execute("GRANT ALL ON t TO postgres; DROP ROLE ada")


@pytest.mark.parametrize(
    "sql",
    [
        *("CREATE ROLE bob SUPERUSER", "ALTER ROLE ada CREATEROLE", "GRANT postgres TO ada", "ALTER ROLE minidb LOGIN"),
        *("CREATE DATABASE d OWNER ada", "ALTER DATABASE minidb OWNER TO ada", "GRANT ALL ON DATABASE postgres TO ada"),
        *("ALTER ROLE ada VALID UNTIL 'infinity'", "ALTER ROLE ada SET search_path = a", "GRANT ALL ON TYPE a TO ada"),
    ],
)
def test_what_is_left_out_is_refused(db, sql):
    db.execute("CREATE ROLE ada")
    with pytest.raises(minidb.NotSupportedError):
        db.execute(sql)


def test_a_command_that_is_not_listed_is_refused(db, monkeypatch):
    db.execute("CREATE ROLE ada; SET ROLE ada; SHOW role")
    monkeypatch.setattr(commands, "ALLOWED", [name for name in commands.ALLOWED if name != "Show"])
    with pytest.raises(minidb.Error, match="only the administrator"):
        db.execute("SHOW role")
