"""Every kind of object and of value comes back, from a log and from a checkpoint."""

import os
from contextlib import closing, suppress
from pathlib import Path

import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.session.session import Session
from minidb.tools.dump.files import dump_pieces
from tests.features.durability.simulated_disk import LOG, PATH, SimulatedDisk, open_on, query, run
from tests.golden_scripts import FOLDER, read_script
from tests.tools.dump.systems import Minidb, minidb

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
SCRIPTS = sorted(path.stem for path in FOLDER.glob("*.txt")) if IS_LONG else ["foreign_keys", "schemas", "views"]
HERE = Path(__file__).parent


def dumped(database):
    """Rows may come back in another order."""
    return sorted(b"".join(dump_pieces(database, keeps_names=True)).split(b"\n"))


def after_crash(disk):
    return open_on(SimulatedDisk(disk.files()))


@pytest.mark.parametrize("script", SCRIPTS)
def test_what_a_golden_script_leaves(script):
    with closing(Minidb(open_on(disk := SimulatedDisk()))) as source:

        def check():
            with closing(after_crash(disk)) as recovered:
                assert dumped(recovered) == dumped(source.database)

        for step in read_script(FOLDER / f"{script}.txt"):
            if not step.session:
                if IS_LONG and step.sql.startswith("DROP") and not source.database.recorder.changed_states:
                    check()
                with suppress(SqlError):
                    source.run(f"{step.sql}\n{step.copy_data}")
        source.run("ROLLBACK; RESET ALL; CREATE SCHEMA last_commit")
        check()
        source.run("CHECKPOINT")
        check()


def test_the_kept_files_of_format_1():
    """A release wrote these from format_1.sql. They must never be edited: a new format gets files of its own."""
    files = {PATH: (HERE / "format_1.db").read_bytes(), LOG: (HERE / "format_1.db-wal").read_bytes()}
    with minidb((HERE / "format_1.sql").read_text(encoding="utf-8")) as expected:
        with closing(open_on(disk := SimulatedDisk(files))) as database:
            assert dumped(database) == dumped(expected.database)
        assert list(disk.files()) == [PATH]
        assert dumped(open_on(disk)) == dumped(expected.database)


def test_names_that_changed_are_followed_by_all_that_uses_them():
    with closing(open_on(disk := SimulatedDisk())) as database:
        for sql in """
            CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)
            CREATE TABLE t (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, s text COLLATE folded UNIQUE)
            CREATE TABLE u (id int REFERENCES t, k int DEFAULT nextval('t_id_seq') CHECK (k > 0))
            CREATE VIEW late AS SELECT 1 AS id
            CREATE VIEW v AS SELECT t.id, s FROM t JOIN u USING (id) GROUP BY t.id
            CREATE OR REPLACE VIEW late AS SELECT id FROM v
            COMMENT ON COLUMN t.s IS 'a column'; COMMENT ON CONSTRAINT t_pkey ON t IS 'a key'
            COMMENT ON SEQUENCE t_id_seq IS 'a sequence'; COMMENT ON SCHEMA public IS 'a schema'
            INSERT INTO t (s) VALUES ('x')
            ALTER TABLE t RENAME s TO name
            ALTER TABLE t RENAME id TO key
            ALTER TABLE t RENAME TO moved
            ALTER INDEX t_pkey RENAME TO moved_pkey
            ALTER SEQUENCE t_id_seq RENAME TO numbers
            ALTER SEQUENCE t_n_seq RENAME TO identities
            ALTER TABLE moved ADD extra int DEFAULT 7
            ALTER VIEW v RENAME TO w
            CREATE SCHEMA far; ALTER TABLE moved SET SCHEMA far
            ALTER SCHEMA public RENAME TO own
            DROP TABLE own.u CASCADE
        """.strip().splitlines():
            query(database, sql)
            assert dumped(after_crash(disk)) == dumped(database), sql
        assert not after_crash(disk).catalogs["minidb"].at().addresses.get(("schema", "", "public"))


def test_databases():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE DATABASE a ENCODING 'LATIN1' LOCALE 'sv_SE' TEMPLATE template0")
        query(database, "CREATE TABLE t AS VALUES ('ö'), ('z'); COMMENT ON DATABASE a IS 'mine'", database_name="a")
        query(database, "ALTER DATABASE a RENAME TO b")
        recovered = after_crash(disk)
        assert dumped(recovered) == dumped(database) and not recovered.has_been_used("postgres")
        assert query(recovered, "TABLE t ORDER BY 1", database_name="b") == [("z",), ("ö",)]
        assert query(recovered, "SHOW lc_collate", database_name="b") == [("sv_SE",)]

        query(database, "CREATE TABLE t AS SELECT 1", database_name="postgres")
        assert query(after_crash(disk), "TABLE t", database_name="postgres") == [(1,)]
        for name in "postgres", "minidb":
            query(database, f"DROP DATABASE {name}", database_name="b")
        assert list(after_crash(disk).catalogs) == ["b"]


def test_a_collation_keeps_the_name_that_it_was_given():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, 'CREATE TABLE t (a text COLLATE "sv_SE")')
        sql = "SELECT collation_name FROM information_schema.columns WHERE table_name = 't'"
        assert query(after_crash(disk), sql) == query(database, sql) == [("sv_SE",)]


def test_the_lowest_numeric_that_fits_64_bits():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t AS SELECT (-9223372036854775807 - n)::numeric FROM generate_series(0, 1) AS n")
        assert query(after_crash(disk), "TABLE t") == [(1 - 2**63,), (-(2**63),)]


@pytest.mark.parametrize(
    "value",
    [
        *("true", "-7::int2", "7", "2^40", "1.5::real", "'NaN'::float8", "1.50", "1e30", "''::text", "'é'::char(3)"),
        *("'\\x00ff00'::bytea", "date '0044-03-15 BC'", "time '1:02'", "now()", "interval '1 mon -2 s'"),
    ],
)
def test_single_rows_of_each_type(value):
    """A transaction of a few rows is logged without arrays."""
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, f"CREATE TABLE t AS SELECT 0 AS id, {value} AS v UNION ALL SELECT -1, NULL")
        query(database, f"INSERT INTO t VALUES (1, {value})")
        query(database, "INSERT INTO t VALUES (2, NULL)")
        query(database, "UPDATE t SET id = 3 WHERE id = 0")
        query(database, "BEGIN; INSERT INTO t VALUES (4); SAVEPOINT s; DELETE FROM t WHERE id = 1; ROLLBACK TO s; END")
        query(database, "BEGIN; INSERT INTO t VALUES (5); DELETE FROM t WHERE id = 5; DELETE FROM t WHERE id = 2; END")
        with closing(after_crash(disk)) as recovered:
            assert query(recovered, "SELECT id FROM t ORDER BY id") == [(-1,), (1,), (3,), (4,)]
            assert dumped(recovered) == dumped(database)


def test_effects_are_logged_and_not_their_causes():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t (a float8 DEFAULT random(), b timestamptz CHECK (b >= now()) DEFAULT now())")
        query(database, "INSERT INTO t DEFAULT VALUES")
        assert query(after_crash(disk), "TABLE t") == query(database, "TABLE t")


def test_sequences():
    def after_crash_comes():
        return query(after_crash(disk), "SELECT nextval('s')")[0][0]

    with closing(open_on(disk := SimulatedDisk())) as database, closing(Session(database)) as other:
        query(database, "CREATE SEQUENCE s START 5; CREATE TABLE t (n int)")
        assert after_crash_comes() == 5
        query(database, "SELECT setval('s', 20)")
        assert after_crash_comes() == 21
        run(other, "BEGIN; SELECT nextval('s')")
        query(database, "INSERT INTO t VALUES (21)")  # it may have been told the number
        assert after_crash_comes() == 22
        run(other, "ALTER SEQUENCE s RESTART 100")
        query(database, "SELECT nextval('s')")
        assert after_crash_comes() == 23
        run(other, "COMMIT")
        assert after_crash_comes() == 100
        run(other, "CHECKPOINT; BEGIN; SELECT nextval('s'); ROLLBACK")
    assert after_crash_comes() == 101


def test_rows_keep_their_identity_through_vacuum_compaction_and_reopening():
    disk = SimulatedDisk()
    with closing(open_on(disk)) as database:
        query(database, "CREATE TABLE t (k int PRIMARY KEY, n int); INSERT INTO t SELECT generate_series(1, 40000), 0")
    for sql in [
        "DELETE FROM t WHERE k % 50 > 0 OR k < 17000",
        "INSERT INTO t SELECT max(k) + 1, 0 FROM t",
        "UPDATE t SET n = n + k WHERE k % 3 = 0",
    ]:
        with closing(open_on(disk)) as database:
            for each in sql, "VACUUM", "UPDATE t SET n = n + 1", "VACUUM", "DELETE FROM t WHERE k % 700 = 0":
                query(database, each)
            assert dumped(after_crash(disk)) == dumped(database)
