"""The file: one snapshot, written whole or not at all, and loaded by every road and every later release."""

import resource
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from examples.minidb_server import minidb_server
from minidb.kernel.errors import SqlError
from minidb.tools import files
from minidb.tools.dump import script as engine_dump
from minidb.tools.dump.files import dump_pieces
from minidb.tools.files import check_writable
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.shell import Shell
from tests.tools.dump.systems import Minidb, Server, minidb

FORMAT_1 = Path(__file__).with_name("format_1.sql")
"""A release wrote this. It must never be edited: a new format gets a file of its own."""


def check_format_1(system):
    assert system.rows('TABLE "The Shop".payroll') == [
        b"who\tboss\tcount",
        b"Ada\t\\N\t1",
        b"B\\\\o\\r\\n\\\\.\tAda\t1",
    ]
    assert system.rows("TABLE every_type")[1] == (
        b"\xef\xbb\xbf\xc3\xa5\tt\t-32768\t9223372036854775807\t-0\tNaN\t1.500\ta  \tv\t\\\\x00ff\t0044-03-15 BC"
        b"\t24:00:00\tinfinity\t2024-01-01 11:00:00.5+00\t-1 years +2 days -00:00:03"
    )
    assert system.rows("SELECT count(*) FROM bare")[1:] == [b"2"]
    assert system.rows("SELECT nextval('round')")[1:] == [b"3"]
    system.run("""INSERT INTO "The Shop".team DEFAULT VALUES; INSERT INTO "The Shop".staff (team) VALUES (30)""")
    assert system.rows('SELECT * FROM "The Shop".staff WHERE team = 30')[1:] == [b"3\tnew\\nhire\t30\t\\N\t\\N"]
    for refused in "team = 99", "\"full\nname\" = ''", "id = 1", "hired = '9999-01-01'":
        with pytest.raises(Exception, match="violates"):
            system.run(f'UPDATE "The Shop".staff SET {refused}')


def test_format_1_loads_into_minidb(source):
    source.run(f"\\i '{FORMAT_1}'")
    assert source.run("TABLE note") == "text\nkept\n"
    source.run("\\c minidb")
    check_format_1(source)


def test_format_1_loads_into_postgres(real):
    real.clear()
    real.load(FORMAT_1.read_bytes())
    check_format_1(real)


def test_format_1_loads_into_the_server_through_psql(psql_program):
    with minidb_server() as (address, _), closing(Server(address, psql_program)) as server:
        server.load(FORMAT_1.read_bytes())
        check_format_1(server)


def test_the_command_line_saves_and_loads_quietly(tmp_path):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "minidb", "--csv", *arguments]
        return subprocess.run(command, check=True, capture_output=True, **options).stdout

    path = tmp_path / "my work.sql"
    run("-c", "CREATE TABLE t (a serial); INSERT INTO t DEFAULT VALUES", "-c", f"\\dump '{path}'")
    more = b"INSERT INTO t DEFAULT VALUES; TABLE t"
    assert run("-f", path, "-c", more) == run(input=path.read_bytes() + more) == b"a\n1\n2\n"


def test_loading_leaves_the_settings_alone_and_suits_any_database(source):
    source.run("CREATE TABLE t (); COMMENT ON DATABASE minidb IS 'mine'; \\dump d.sql\nCREATE DATABASE b; \\c b")
    shown = source.run("SET TimeZone = 'Asia/Tokyo'; \\i d.sql\nSHOW TimeZone; SELECT count(*) FROM t")
    assert shown == "TimeZone\nAsia/Tokyo\ncount\n0\n"
    assert "skipping its comment" in source.messages


def test_an_open_transaction_is_left_out_and_left_open(source):
    source.run("CREATE TABLE t AS SELECT 1 AS a")
    committed = source.dump()
    source.run("BEGIN; UPDATE t SET a = 2; CREATE TABLE u (); \\dump d.sql")
    assert "nothing of the open transaction" in source.messages
    assert Path("d.sql").read_bytes() == committed
    assert source.run("COMMIT; TABLE t") == "a\n2\n"


def test_nothing_that_commits_meanwhile_gets_in(source):
    source.run("CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b AS SELECT 2 AS n; CREATE TABLE c AS SELECT 3 AS n")
    source.run("CREATE DATABASE z; \\c z\nCREATE TABLE d AS SELECT 4 AS n")
    expected, pieces = source.dump(), dump_pieces(source.database)
    start = next(pieces)
    source.run("DELETE FROM d; \\c minidb\nUPDATE a SET n = 0; DROP TABLE b; TRUNCATE c; ALTER TABLE a ADD m int")
    source.run("VACUUM; INSERT INTO a VALUES (5, 5)")
    assert start + b"".join(pieces) == expected


def test_money_that_is_on_the_move_is_counted_once(source):
    def move():
        writer = Minidb.__new__(Minidb)
        with closing(Shell(source.database, source.shell.output, run_command)) as writer.shell:
            while not enough.is_set():
                writer.run("BEGIN; UPDATE a SET n = n - 1; INSERT INTO b (n) VALUES (1); COMMIT")

    source.run("CREATE TABLE a AS SELECT 0 AS n; CREATE TABLE b (id serial PRIMARY KEY, n int)")
    enough, dumps = threading.Event(), set()
    (thread := threading.Thread(target=move)).start()
    try:
        while len(dumps) < 8 and thread.is_alive():
            dumps.add(source.dump())
    finally:
        enough.set()
        thread.join()
    assert len(dumps) == 8
    for dump in dumps:
        with minidb() as copy:
            copy.load(dump)
            assert copy.run("INSERT INTO b (n) VALUES (0); SELECT (TABLE a) + sum(n) AS total FROM b") == "total\n0\n"


@pytest.fixture
def precious(source):
    """There is an old dump, which the test must leave whole and alone in its folder."""
    source.run("CREATE TABLE t AS SELECT generate_series(1, 20000) AS n")
    Path("d.sql").write_text("old")
    yield
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"d.sql": "old"}
    source.run("CREATE DATABASE b; \\c b\nDROP DATABASE minidb")  # which a session left behind would prevent


def test_running_out_of_space(source, precious):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(SqlError, match="could not finish writing"):
            source.run("\\dump d.sql")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("module", "step"), [(engine_dump, "in_session"), (files, "sync_file")])
def test_ctrl_c(source, precious, monkeypatch, module, step):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(module, step, interrupt)
    with pytest.raises(SqlError) as caught:
        source.run("\\dump d.sql")
    assert caught.value.state == "57014"


def test_a_path_can_be_checked_ahead(precious):
    check_writable("d.sql")
    check_writable("new.sql")
    for path, state in ("no/such.sql", "58P01"), (".", "42809"), ("d.sql/x", "42809"):
        with pytest.raises(SqlError) as caught:
            check_writable(path)
        assert caught.value.state == state


def test_a_dump_that_was_cut_short_is_refused(source, real):
    source.run("CREATE TABLE t AS SELECT generate_series(1, 20) AS n")
    dump = source.dump()
    with minidb() as copy:
        for end in range(dump.index(b"\n"), len(dump) - 1):
            with pytest.raises(SqlError, match="cut short"):
                copy.load(dump[:end])
    real.clear()
    for end in dump.index(b"COPY"), dump.index(b"\n12\n") + 2, dump.index(b"COMMIT"):
        assert real.try_load(dump[:end]).returncode == 3
        assert real.run("SELECT to_regclass('t')").fetchone() == (None,)


def test_a_later_format_is_refused(source):
    with pytest.raises(SqlError, match="format 3"):
        source.load(source.dump().replace(b"format 2", b"format 3"))


def test_no_other_condition_is_taken_for_true(source):
    with pytest.raises(SqlError) as caught:
        source.run("\\if false\nCREATE TABLE t ();\n\\endif")
    assert (caught.value.state, source.relations()) == ("0A000", [])


def test_a_file_that_was_not_loaded_is_kept(source):
    Path("d.sql").write_text("first")
    Path("d.sql.1").write_text("second")
    source.run("CREATE TABLE t (); \\dump d.sql")
    assert 'd.sql.2"' in source.messages
    source.run("CREATE TABLE u (); \\dump d.sql")
    with minidb("CREATE TABLE t (); CREATE TABLE u (); \\dump d.sql"):  # the same bytes
        pass
    with minidb("\\i d.sql\nDROP TABLE u; \\dump d.sql"):
        pass
    assert {path.name: path.read_text() for path in Path().glob("d.sql.*")} == {"d.sql.1": "second", "d.sql.2": "first"}


def test_a_dump_that_failed_to_load_is_kept(source):
    source.run("CREATE TABLE t AS SELECT 1 AS a; \\dump d.sql")
    with minidb("CREATE TABLE t (); \\set ON_ERROR_STOP off\n\\i d.sql\n\\dump d.sql"):
        assert Path("d.sql.1").read_bytes() == source.dump()


def test_the_postgres_database_is_dumped_once_it_is_used(source):
    assert b"connect" not in source.dump()
    source.run("\\c postgres\nCREATE TABLE t AS SELECT 1 AS a")
    for start in "", "\\c postgres":
        with minidb(start) as copy:
            copy.load(source.dump())
            assert copy.run("\\c postgres\nTABLE t") == "a\n1\n"
            assert copy.dump() == source.dump()


def test_postgres_can_be_created_once_with_other_defaults(source):
    source.run("CREATE DATABASE postgres TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    assert b"LATIN1" in source.dump()
    with pytest.raises(SqlError, match="already exists"):
        source.run("CREATE DATABASE postgres")


def test_an_only_database_can_keep_its_name(source):
    source.run("CREATE DATABASE shop; \\c shop\nDROP DATABASE minidb")
    assert b"shop" not in source.dump()
    assert b"\\connect shop" in b"".join(dump_pieces(source.database, keeps_names=True))
