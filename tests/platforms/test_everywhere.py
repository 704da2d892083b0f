"""What each system does in its own way, as a user meets it. .ci/check-platforms runs these on Windows' Python too."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil
import psycopg
import pymysql
import pytest

import minidb

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count(*) FROM r"
WITH_CTRL_C = """if True:
    import os, signal, sys, threading, time
    from minidb.tools.cli import main

    def press_when_told():  # Windows, too, delivers the key on another thread, which interrupts no system call
        while not os.path.exists("press"):
            time.sleep(0.02)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_when_told, daemon=True).start()
    sys.exit(main())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(minidb.__file__).parents[1]), prepend=os.pathsep)
    for name in "TMPDIR", "TEMP":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)


def command(*arguments, given=b"", **environment):
    line = [sys.executable, "-m", "minidb", *arguments]
    return subprocess.run(line, input=given, capture_output=True, env=os.environ | environment)


@contextmanager
def started(*arguments):
    with subprocess.Popen(
        [sys.executable, "-c", WITH_CTRL_C, *arguments], stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    ) as it:
        try:
            yield it
        finally:
            it.kill()


@contextmanager
def listening(*arguments):
    """A server or a proxy, and how to reach it."""
    with started(*arguments, "--port=0", "--password=secret") as process:
        port = re.search(rb"-p (\d+)", process.stdout.readline())[1]
        yield process, {"host": "127.0.0.1", "port": int(port), "user": "minidb", "password": "secret"}


def serving(*arguments):
    return listening("serve", *arguments)


def connect(address, **options):
    return psycopg.connect(**address, dbname="minidb", autocommit=True, **options)


def test_a_wide_table_goes_through_workers_without_copies(db, plan_of):
    """Its plan and its layout are each larger than macOS's socket buffers."""
    columns = ", ".join(f"n + {number} AS column_number_{number}" for number in range(200))
    db.execute(f"CREATE TABLE wide AS SELECT {columns} FROM generate_series(1, 40000) AS n")
    db.execute("SET debug_parallel_query = on; SET statement_timeout = '60s'")
    plan = plan_of("SELECT * FROM wide")
    assert "Workers Launched: 2" in plan and "rows=40000" in plan
    assert re.search(r"(?i)copied\D*0\b", plan)
    assert db.execute("SELECT sum(column_number_199 - column_number_0) FROM wide").fetchall() == [(199 * 40000,)]


def test_memory_goes_back_after_drop(db, eventually):
    db.execute("CREATE TABLE t AS SELECT n, repeat('x', 200) AS v FROM generate_series(1, 500000) AS n")
    full = psutil.Process().memory_info().rss
    db.execute("DROP TABLE t")
    eventually(lambda: psutil.Process().memory_info().rss < full - 80 * 2**20)


def test_a_killed_leader_leaves_no_worker_and_no_file(eventually):
    with serving() as (server, address), closing(connect(address)) as connection:
        connection.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 100000) AS n")
        connection.execute("SET debug_parallel_query = on; SELECT count(*) FROM t")
        workers = psutil.Process(server.pid).children(recursive=True)
        assert len(workers) >= 2
        connection.pgconn.send_query(b"SELECT count(*) FROM t WHERE md5(repeat(n::text, 100000)) = ''")
        time.sleep(0.5)
        server.kill()
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))
    assert os.listdir() == []


def test_a_lost_client_is_noticed_in_the_middle_of_a_statement():
    with serving() as (_, address), connect(address) as other:
        other.execute("CREATE TABLE t AS SELECT 1 AS n; SET lock_timeout = '30s'")
        with closing(connect(address)) as lost:
            lost.execute("BEGIN; UPDATE t SET n = 2")
            lost.pgconn.send_query(ENDLESS.encode())
            time.sleep(0.2)
            with socket.fromfd(lost.fileno(), socket.AF_INET, socket.SOCK_STREAM) as wire:
                wire.shutdown(socket.SHUT_RDWR)
        assert other.execute("UPDATE t SET n = n + 10 RETURNING n").fetchall() == [(11,)]


def test_both_ports_and_the_proxy():
    with serving("--mysql-port=0") as (server, address):
        mysql_port = int(re.search(rb"-P (\d+)", server.stdout.readline())[1])
        with (
            listening("proxy", f"--primary=127.0.0.1:{address['port']}") as (_, proxied),
            connect(proxied) as connection,
        ):
            connection.execute("CREATE TABLE t AS SELECT repeat('é', 3000000) AS v")
            assert connection.execute("TABLE t").fetchall() == [("é" * 3_000_000,)]
        with pymysql.connect(**address | {"port": mysql_port}, database="minidb") as mysql, mysql.cursor() as cursor:
            cursor.execute("SELECT char_length(v) FROM t")
            assert cursor.fetchall() == ((3_000_000,),)


def test_a_password_is_made_where_the_system_cannot_tell_who_a_client_is():
    with started("serve", "--port=0") as server:
        address = {"host": "127.0.0.1", "port": re.search(r"-p (\d+)", server.stdout.readline().decode())[1]}
        if not hasattr(socket, "AF_NETLINK"):
            with pytest.raises(psycopg.OperationalError, match="password"):
                connect(address, user="minidb", password="a guess")
            address["password"] = server.stdout.readline().split()[-1].decode()
        with connect(address, user="minidb") as connection:
            assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_a_busy_port_is_refused():
    with serving() as (_, address):
        second = command("serve", f"--port={address['port']}")
    assert second.returncode == 1 and b"could not listen" in second.stderr


@pytest.mark.parametrize(("encoding", "text"), [("GBK", "数据誠|億"), ("SJIS", "表ソ\\ポ"), ("UHC", "똠방각하")])
def test_an_east_asian_client(encoding, text):
    """The second bytes of some of these characters are a backslash and a vertical bar."""
    with serving() as (_, address), connect(address, client_encoding=encoding) as connection:
        connection.execute(f"CREATE TABLE t AS SELECT '{text}' AS v UNION ALL SELECT %s", [text])
        with connection.cursor().copy("COPY t TO STDOUT (DELIMITER '|')") as copy:
            data = b"".join(copy)
        with connection.cursor().copy("COPY t FROM STDIN (DELIMITER '|')") as copy:
            for byte in data:
                copy.write(bytes([byte]))
        assert connection.execute("SELECT v, length(v) FROM t").fetchall() == [(text, len(text))] * 4
        with (
            pytest.raises(psycopg.errors.CharacterNotInRepertoire, match=f'(?s)encoding "{encoding}".*line 2'),
            connection.cursor().copy("COPY t FROM STDIN") as copy,
        ):
            copy.write(b"fine\n\x81\n")


def test_paths_with_spaces_and_this_systems_separators():
    (folder := Path("new tables").absolute()).mkdir()
    (folder / "table.csv").write_bytes(b"n,word\r\n1,caf\xc3\xa9\r\n")
    (folder / "read.sql").write_text(f"COPY t FROM '{folder / 'table.csv'}' (FORMAT csv, HEADER);\r\n", "utf-16")
    script = rf"""
        \import "{folder / "table.csv"}" t
        \i '{folder / "read.sql"}'
        \copy t FROM "{folder / "table.csv"}" (FORMAT csv, HEADER)
        \copy t TO {Path("rows.txt").absolute()}
        \dump "{folder / "all.sql"}"
        \dump "{folder / "all.sql"}"
    """
    assert command(given=script.encode()).stderr == b""
    assert Path("rows.txt").read_bytes() == "1\tcafé\n".encode() * 3
    assert command("--csv", "-f", folder / "all.sql", "-c", "SELECT count(*) FROM t").stdout == b"count\n3\n"


def test_a_pipe_that_is_not_utf8():
    shown = command(given="SELECT 'é表' AS v".encode(), PYTHONIOENCODING="cp1252")
    assert b"\xe9\\u8868" in shown.stdout
    copied = command(
        "--csv",
        "-c",
        "CREATE TABLE t (v text)",
        "-c",
        r"\copy t FROM pstdin",
        "-c",
        "TABLE t",
        given="é表\n".encode(),
        PYTHONIOENCODING="cp1252",
    )
    assert copied.stdout == "v\né表\n".encode()
    assert command("--csv", "-c", r"\dump /dev/stdout").stdout.startswith(b"-- minidb dump")


def test_a_reader_that_leaves_is_no_error():
    with started("-c", "SELECT generate_series(1, 1000000)") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_stops_a_statement():
    with started("-c", r"\echo running", "-c", ENDLESS) as process:
        process.stdout.readline()
        time.sleep(0.5)
        Path("press").touch()
        assert process.wait(20) == 130 and b"canceling statement" in process.stderr.read()


def test_ctrl_c_stops_a_server_and_closes_its_file():
    with serving("a.db") as (server, address), connect(address) as connection:
        connection.execute("CREATE TABLE t AS SELECT 1")
        Path("press").touch()
        assert server.wait(20) == 0
    assert sorted(os.listdir()) == ["a.db", "press"]


def test_a_checkpoint_replaces_the_open_file_and_keeps_others_out():
    with closing(minidb.connect("my data.db", autocommit=True)) as connection:
        for sql in "CREATE TABLE t AS SELECT 1", "CHECKPOINT", "INSERT INTO t VALUES (2)", "CHECKPOINT":
            connection.execute(sql)
        assert b"55006" in command("my data.db", "-c", "SELECT").stderr
    assert os.listdir() == ["my data.db"]
    assert command("my data.db", "--csv", "-c", "SELECT count(*) FROM t").stdout == b"count\n2\n"


def test_deep_nesting_is_an_error_and_no_crash():
    done = command(given=("SELECT " + "abs(" * 20000 + "1" + ")" * 20000).encode())
    assert done.returncode == 1 and b"54001" in done.stderr


@pytest.mark.slow
def test_a_lab_from_start_to_grade():
    def labs(*arguments):
        line = [sys.executable, "-m", "examples.labs", *arguments, "insert-shortcut", "my lab"]
        return subprocess.run(line, input="", capture_output=True, text=True).stdout

    assert "LAB.md" in labs("start")
    assert "Score: 0/8" in labs("grade")
    package = Path(minidb.__file__).parent
    for name in "tools/routing.py", "kernel/parser/literal_rows.py", "kernel/settings.py":
        Path("my lab/minidb", name).write_bytes((package / name).read_bytes())
    assert "Score: 8/8" in labs("grade")
