"""The `minidb` command, as a process."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from subprocess import PIPE

import psycopg
import pytest

from minidb import __version__

COMMAND = [sys.executable, "-m", "minidb"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def minidb(*arguments, stdin="", **environment):
    done = subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, encoding="utf-8", env=os.environ | environment
    )
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout, done.stderr


@contextmanager
def running(*arguments, command=COMMAND):
    with subprocess.Popen([*command, *arguments], stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_version():
    assert minidb("--version") == (0, f"minidb {__version__}\n", "")


def test_sources_run_in_order_and_csv_holds_only_results():
    Path("a.sql").write_text("INSERT INTO t VALUES (NULL, '');\r\n\\echo loaded\r\n", "utf-16")
    arguments = ["-c", "CREATE TABLE t (a int, b text)", "-f", "a.sql", "-f", "-", "-c", "SELECT * FROM t"]
    assert minidb("--csv", *arguments, stdin="SELECT 1 AS one") == (0, 'one\n1\na,b\n,""\n', "loaded\n")


def test_piped_input_is_a_script_that_stops_at_its_first_error():
    status, results, messages = minidb(stdin="BEGIN;\nSELECT nmae;\nSELECT 1;")
    assert (status, results) == (1, "BEGIN\n")
    assert messages.startswith("<stdin>:2: ERROR 42703")
    assert "LINE 2: SELECT nmae;\n               ^^^^" in messages


def test_each_copy_of_a_command_reads_on_in_the_standard_input():
    commands = [
        "CREATE TABLE t (a int); COPY t FROM STDIN",
        "\\copy t from stdin csv",
        "SELECT * FROM t",
        "\\q",
        "oops",
    ]
    arguments = [part for command in commands for part in ("-c", command)]
    assert minidb("--csv", *arguments, stdin='1\n\\.\n"2"') == (0, "a\n1\n2\n", "")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["-f", "nowhere.sql"], "58P01"), (["-f", "latin.sql"], "0xe5.*latin.sql, line 2"), (["-c", b"'\xe5'"], "22021")],
)
def test_unreadable_sources(arguments, expected):
    Path("latin.sql").write_bytes(b"SELECT 1;\nSELECT '\xe5';")
    status, results, messages = minidb(*arguments, LC_ALL="C")
    assert (status, results) == (1, "")
    assert re.search(expected, messages, re.DOTALL)


def test_an_ascii_locale_escapes_tables_but_never_data():
    sql = "SELECT 'ř'; COPY (SELECT 'ř') TO STDOUT; SELECT ř"
    _, results, messages = minidb("-c", sql, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert results.endswith(" \\u0159\n(1 row)\n\nř\n")
    assert 'column "\\u0159" does not exist' in messages


@pytest.mark.parametrize("form", ["{}", "COPY ({}) TO STDOUT"])
def test_a_reader_that_leaves_ends_the_run_quietly(form):
    with running("-c", form.format("SELECT generate_series(1, 200000)")) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_ctrl_c_stops_a_script():
    with running("-c", "BEGIN; SELECT count(*) FROM generate_series(1, 1000000000000)", "-c", "COMMIT") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "ERROR 57014: canceling statement due to user request\n")
        assert process.returncode == 130


def test_a_command_imports_nothing_that_only_the_repl_or_the_server_needs():
    _, results, imports = minidb("-c", "SELECT 1", PYTHONPROFILEIMPORTTIME="1")
    assert "(1 row)" in results
    assert "minidb.tools.repl.shell" in imports
    assert not re.findall(r"prompt_toolkit|pygments|rich\.console|kernel\.server", imports)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_loads_its_files_and_stops_cleanly(stop):
    Path("a.sql").write_text("CREATE TABLE t AS SELECT 42 AS a; SELECT 1; BEGIN; DELETE FROM t")
    with running("serve", "--port", "0", "-f", "a.sql") as process:
        host, port = re.search(r"psql -h (\S+) -p (\d+) minidb$", process.stdout.readline()).groups()
        with psycopg.connect(host=host, port=port, dbname="minidb", user="anyone") as connection:
            assert connection.execute("UPDATE t SET a = a + 1 RETURNING a").fetchall() == [(43,)]
            process.send_signal(stop)
            results, messages = process.communicate()
            connection.close()
    assert (process.returncode, results) == (0, "")
    assert messages.endswith("WARNING: rolling back a BEGIN that had no COMMIT\n")


def test_serve_refuses_to_start():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        status, results, messages = minidb("serve", "--port", str(busy.getsockname()[1]))
    assert (status, results) == (1, "")
    assert "Address already in use" in messages
    assert minidb("serve", "--port", "65536")[0] == 2
    assert minidb("serve", "--port", "0", "-f", "-", stdin="oops")[:2] == (1, "")


def test_time_zones_need_no_files_from_the_system():
    sql = "SET TIME ZONE 'Asia/Tokyo'; SELECT TIMESTAMPTZ '2024-01-01 00:00+00' AS at"
    assert minidb("--csv", "-c", sql, PYTHONTZPATH="")[:2] == (0, "at\n2024-01-01 09:00:00+09\n")
    assert "2024-01-01 09:00:00+09" in minidb("-c", sql, PYTHONTZPATH="")[1]


def port_of(process):
    return int(re.search(r"-p (\d+)", process.stdout.readline())[1])


def connect(port, **options):
    return closing(psycopg.connect(host="127.0.0.1", port=port, dbname="minidb", **options))


@pytest.mark.parametrize("arguments", [[], ["--password-file", "password"], ["--password", "sésame"]])
def test_serve_takes_a_password(arguments, monkeypatch):
    monkeypatch.setenv("MINIDB_PASSWORD", "other" if arguments else "sésame")
    Path("password").write_bytes("sésame\r\nother\n".encode())
    with running("serve", "--port", "0", "--max-connections", "1", *arguments) as process:
        port = port_of(process)
        with pytest.raises(psycopg.OperationalError, match="authentication failed"):
            connect(port, password="other")
        with connect(port, password="sésame"), pytest.raises(psycopg.OperationalError, match="too many clients"):
            connect(port, password="sésame")


def test_max_memory():
    status, _, messages = minidb("--max-memory", "8MB", "-c", "CREATE TABLE t AS SELECT generate_series(1, 9000000)")
    assert (status, "53200" in messages) == (1, True)
    assert minidb("serve", "--max-memory", "512")[0] == 2


def test_serve_refuses_clients_clearly_when_descriptors_run_out():
    limited = ["sh", "-c", 'ulimit -n 24; exec "$@"', "sh", *COMMAND]
    with running("serve", "--port", "0", command=limited) as process, ExitStack() as stack:
        port = port_of(process)
        first = stack.enter_context(connect(port))
        with pytest.raises(psycopg.OperationalError, match="run out of file descriptors"):
            for _ in range(24):
                stack.enter_context(connect(port))
        first.execute("CREATE TABLE t AS SELECT 1 AS a; SET debug_parallel_query = on")
        assert first.execute("SELECT a FROM t").fetchall() == [(1,)]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_serve_dumps_what_was_committed(stop):
    with running("serve", "--port", "0", "--dump-on-exit", "saved.sql") as process, connect(port_of(process)) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS a")
        client.commit()
        client.execute("UPDATE t SET a = 2")
        process.send_signal(stop)
        process.send_signal(stop)
        assert process.wait() == 0
        with pytest.raises(psycopg.errors.AdminShutdown):
            client.commit()
    assert minidb("--csv", "-f", "saved.sql", "-c", "SELECT * FROM t")[1].endswith("a\n1\n")


def test_a_server_that_fails_to_start_leaves_the_dump_alone():
    Path("saved.sql").write_text("oops")
    assert minidb("serve", "--port", "0", "-f", "saved.sql", "--dump-on-exit", "saved.sql")[:2] == (1, "")
    assert minidb("serve", "--port", "0", "--dump-on-exit", "saved.sql")[:2] == (1, "")
    assert Path("saved.sql").read_text() == "oops"
    assert minidb("serve", "--port", "0", "--dump-on-exit", "missing/saved.sql")[:2] == (1, "")


@contextmanager
def serving(*arguments, status=0):
    """Gives a client of a server, which is stopped afterwards."""
    with running("serve", "--port", "0", *arguments) as process:
        with connect(port_of(process), autocommit=True) as client:
            yield client
        process.terminate()
        client.messages = process.communicate()[1]
        assert process.returncode == status, client.messages


@pytest.mark.parametrize("arguments", [[], ["-f", "./work.sql"], ["-f", "seed.sql"]])
def test_one_command_is_right_on_both_days(arguments):
    Path("seed.sql").write_text("CREATE TABLE seed ()")
    command = [*arguments, "--dump-on-exit", "work.sql"]
    with serving(*command) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS a")
        client.execute("CREATE DATABASE shop")
    with serving(*command) as client:
        assert client.execute("UPDATE t SET a = a + 1 RETURNING a").fetchall() == [(2,)]
    saved = Path("work.sql").read_text()
    assert "\n2\n" in saved and "CREATE DATABASE shop" in saved
    assert ("public.seed" in saved) == ("seed.sql" in arguments)
    assert sorted(os.listdir()) == ["seed.sql", "work.sql"]


def test_a_dump_that_another_run_wrote_meanwhile_is_kept():
    minidb("-c", "CREATE TABLE t ()", "-c", "\\dump work.sql")
    with serving("--dump-on-exit", "work.sql") as client:
        minidb("-f", "work.sql", "-c", "CREATE TABLE theirs ()", "-c", "\\dump work.sql")
        client.execute("CREATE TABLE ours ()")
    assert "work.sql.1" in client.messages
    assert "theirs" in Path("work.sql.1").read_text()
    assert "ours" in Path("work.sql").read_text()


def test_work_is_rescued_when_the_last_dump_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    os.mkdir("gone")
    with serving("--dump-on-exit", "gone/work.sql", status=1) as client:
        client.execute("CREATE TABLE t AS SELECT 42 AS a")
        os.rmdir("gone")
    rescued = re.search(r'saved in "(.*)"', client.messages)[1]
    assert minidb("--csv", "-f", rescued, "-c", "TABLE t")[1] == "a\n42\n"


def test_a_database_that_has_filled_its_memory_can_be_saved():
    fill = "INSERT INTO t SELECT repeat(md5(i::text), 30) FROM generate_series(1, 500) i;\n" * 70
    script = f"CREATE TABLE t (s text); \\set ON_ERROR_STOP off\n{fill}\\set ON_ERROR_STOP on\n\\dump full.sql"
    status, _, messages = minidb("--max-memory", "30MB", stdin=script)
    assert (status, "53200" in messages) == (0, True)
    assert Path("full.sql").stat().st_size > 10_000_000
