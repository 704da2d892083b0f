"""Database files as a user meets them: through the Python API, the command and the server, on a real disk."""

import os
import re
import shutil
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from random import Random

import psycopg
import pytest

import minidb
from minidb.features.durability import database as durable
from minidb.kernel.errors import SqlError
from tests.features.durability.simulated_disk import SimulatedDisk, open_on, query
from tests.tools.dump.systems import Minidb

KILLS = 30 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 3


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(minidb.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)


def execute(path, sql):
    with closing(minidb.connect(path, autocommit=True)) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_after_a_close_there_is_one_file_and_a_copy_is_a_backup():
    with closing(minidb.connect("a.db")) as connection:
        connection.execute("CREATE TABLE t AS SELECT 1; COMMIT; INSERT INTO t VALUES (2)")
        assert sorted(os.listdir()) == ["a.db", "a.db-wal"]
        os.chdir("/")
    os.chdir(Path(connection._database.path).parent)
    assert os.listdir() == ["a.db"]
    shutil.copy("a.db", "b.db")
    before = os.stat("b.db")
    assert execute(Path("b.db"), "TABLE t") == [(1,)]
    assert (os.stat("b.db").st_ino, os.stat("b.db").st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_without_a_file_nothing_is_kept():
    execute(":memory:", "CREATE TABLE t (); SET synchronous_commit = local; CHECKPOINT")
    assert execute(":memory:", "SELECT to_regclass('t')") == [(None,)]
    assert os.listdir() == []


@pytest.mark.parametrize("path", [":memory:", "a.db"])
def test_new_session(path):
    first = minidb.connect(path)
    second = first.new_session(autocommit=True)
    first.execute("CREATE TABLE t AS SELECT 1; COMMIT; INSERT INTO t VALUES (2)")
    assert second.execute("TABLE t").fetchall() == [(1,)]
    first.commit()
    first.close()
    assert second.execute("TABLE t").fetchall() == [(1,), (2,)]
    second.execute("CREATE DATABASE other")
    with closing(second.new_session(dbname="other")) as third:
        assert third.execute("SELECT current_database()").fetchall() == [("other",)]
    with pytest.raises(minidb.ProgrammingError, match="does not exist"):
        second.new_session(dbname="missing")
    second.close()
    assert os.listdir() == ([] if path == ":memory:" else [path])


def test_every_spelling_of_a_path_is_one_database_and_a_link_stays_a_link():
    os.symlink("a.db", "link.db")
    with closing(minidb.connect("link.db", autocommit=True)) as connection:
        execute(Path("a.db").absolute(), "CREATE TABLE t AS SELECT 1")
        assert connection.execute("TABLE t").fetchall() == [(1,)]
    assert os.path.islink("link.db") and sorted(os.listdir()) == ["a.db", "link.db"]


def test_the_log_and_each_new_checkpoint_get_the_mode_of_the_file():
    Path("a.db").touch()
    os.chmod("a.db", 0o640)
    with closing(minidb.connect("a.db", autocommit=True)) as connection:
        connection.execute("CREATE TABLE t (); CHECKPOINT")
        assert [stat.S_IMODE(os.stat(name).st_mode) for name in os.listdir()] == [0o640] * 2


def test_a_read_only_file_can_be_read(monkeypatch):
    def open_as_other_user(path, flags, *mode, real=os.open):
        if flags & os.O_RDWR:
            raise PermissionError(13, "Permission denied")
        return real(path, flags, *mode)

    execute("a.db", "CREATE TABLE t AS SELECT 1")
    monkeypatch.setattr(os, "open", open_as_other_user)
    assert execute("a.db", "TABLE t") == [(1,)]
    with pytest.raises(minidb.InternalError, match="is read-only"):
        execute("a.db", "DELETE FROM t")


def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(minidb.ProgrammingError, match="not an ordinary file"):
        minidb.connect("pipe")


def test_nothing_overwrites_the_file_and_it_overwrites_nothing():
    connection = minidb.connect("a.db", autocommit=True)
    connection.execute("CREATE TABLE t AS SELECT 1")
    for name in "a.db", "a.db-wal":
        with pytest.raises(minidb.ProgrammingError, match="is a database file"):
            connection.execute(f"COPY t TO '{name}'")
    os.rename("a.db", "moved.db")
    Path("a.db").write_text("precious")
    with pytest.raises(minidb.OperationalError, match="replaced while it was open"):
        connection.close()
    assert Path("a.db").read_text() == "precious"
    os.rename("moved.db", "a.db")
    assert execute("a.db", "TABLE t") == [(1,)]


def test_another_process_is_refused_even_after_a_checkpoint():
    with closing(minidb.connect("a.db", autocommit=True)) as connection:
        connection.execute("CREATE TABLE t ()")
        connection.execute("CHECKPOINT")
        done = python("-m", "minidb", "a.db", "-c", "SELECT")
    assert done.returncode == 1 and "55006" in done.stderr and "minidb serve" in done.stderr


def test_a_child_of_fork_leaves_the_file_alone_and_the_exit_closes_it():
    script = """if True:
        import os, sys, minidb
        connection = minidb.connect("a.db", autocommit=True)
        connection.execute("CREATE TABLE t AS SELECT 1")
        if os.fork() == 0:
            for attempt in lambda: connection.execute("DELETE FROM t"), lambda: minidb.connect("a.db"):
                try:
                    attempt()
                except minidb.Error as error:
                    print(type(error).__name__)
            sys.exit()
        os.wait()
        print(sorted(os.listdir()))
        connection.execute("INSERT INTO t VALUES (2)")"""
    done = python("-c", script)
    assert (done.stdout, done.stderr) == ("InterfaceError\nOperationalError\n['a.db', 'a.db-wal']\n", "")
    assert os.listdir() == ["a.db"] and execute("a.db", "TABLE t") == [(1,), (2,)]


def test_a_file_that_needs_an_extension():
    Path("extension.py").write_text("""if True:
        from minidb.extend import data_type, scalar_function

        @scalar_function
        def noisy(n: int) -> int:
            print("called")
            return n

        @data_type
        class Shout(str):
            parse = staticmethod(lambda text: Shout(text.upper()))
            sort_key = lambda self: str(self)
    """)
    command = ["-m", "minidb", "a.db", "--csv", "-c"]
    sql = "CREATE TABLE t (s shout, n int DEFAULT noisy(1) CHECK (noisy(n) > 0)); INSERT INTO t VALUES ('hi')"
    assert "called" in python(*command, sql, "--load=extension.py").stdout
    before = Path("a.db").read_bytes()
    with pytest.raises(minidb.ProgrammingError, match=r'(?s)type "shout" does not exist.*--load'):
        minidb.connect("a.db")
    assert Path("a.db").read_bytes() == before
    assert python(*command, "TABLE t", "--load=extension.py").stdout == "s,n\nHI,1\n"


def test_the_command():
    execute("a.db", "CREATE DATABASE shop")
    with closing(minidb.connect("a.db", dbname="shop")) as connection:
        connection.execute("DROP DATABASE minidb")
    for _ in range(2):
        done = python("-m", "minidb", "--demo", "a.db", "--csv", "-c", "SELECT current_database() AS d", "-f", "a.db")
        assert done.stdout == "d\nshop\n" and "without -f" in done.stderr
    assert "did you mean serve?" in python("-m", "minidb", "server").stderr
    assert "cannot be combined" in python("-m", "minidb", "serve", "a.db", "--dump-on-exit=a.sql").stderr
    assert os.listdir() == ["a.db"]


def test_wal_and_crash():
    with closing(Minidb()) as in_memory, pytest.raises(SqlError, match="has no file"):
        in_memory.run("\\crash")
    system = Minidb(durable.DurableDatabase("a.db"))
    system.run("CREATE TABLE t (id serial, name text); INSERT INTO t (name) VALUES ('Ada'); CHECKPOINT")
    system.run("\\wal")
    assert "The log is empty" in system.messages
    system.run("UPDATE t SET name = 'Bo'; CREATE VIEW v AS SELECT nextval('t_id_seq'); TABLE v; DROP VIEW v")
    system.run("BEGIN; DELETE FROM t;\n\\wal")
    for line in (
        r"DELETE +t \(0,1\)",
        r"INSERT +t \(0,2\): 1, Bo",
        "DEFINE +CREATE VIEW",
        "STATE +t_id_seq: 2",
        "SYNCED",
    ):
        assert re.search(line, system.messages)
    assert not system.shell.saver.has_unsaved_changes
    assert system.run("\\crash\nTABLE t;\n\\wal 1") == "id,name\n1,Bo\n"
    assert re.search(r"(?s)has 1 row.*Replayed 4 transactions.*Discarded 1 transaction.*SYNCED", system.messages)
    system.shell.database.close()


def test_the_log_stays_bounded(monkeypatch):
    monkeypatch.setattr(durable, "CHECKPOINT_WEIGHT", 50_000)
    with closing(minidb.connect("a.db", autocommit=True)) as connection:
        connection.execute("CREATE TABLE t AS SELECT '' AS v")
        for number in range(100):
            connection.execute("UPDATE t SET v = ?", [f"{number:20000}"])
            eventually(lambda: not any(thread.name == durable.BACKGROUND for thread in threading.enumerate()))
            assert sum(map(os.path.getsize, os.listdir())) < 200_000
    assert execute("a.db", "SELECT v::int FROM t") == [(99,)]


def test_a_commit_that_does_not_wait_is_synced_soon():
    with closing(open_on(disk := SimulatedDisk())) as database:
        query(database, "CREATE TABLE t ()")
        syncers = []
        disk.before_step = lambda kind: kind == "sync" and syncers.append(threading.current_thread().name)
        query(database, "SET synchronous_commit = off; INSERT INTO t DEFAULT VALUES")
        eventually(lambda: syncers)
        assert syncers == [durable.BACKGROUND]


@contextmanager
def server():
    command = [sys.executable, "-m", "minidb", "serve", "bank.db", "--port=0", "--password=secret"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"-p (\d+)", process.stdout.readline())[1]
            yield process, f"host=127.0.0.1 port={port} dbname=minidb user=minidb password=secret"
        finally:
            process.kill()


def test_the_drafts_that_a_crash_has_left_go_even_if_nothing_is_written():
    execute("school.db", "CREATE TABLE t (a int)")
    for name in "school.db.minidb-draft", "school.db-wal.minidb-draft":
        with open(name, "wb") as draft:
            draft.write(b"half of a header")
    execute("school.db", "TABLE t")
    assert os.listdir() == ["school.db"]


def test_a_server_is_killed_again_and_again_under_writers():
    """Each transfer moves money between two accounts and gets a receipt. Checkpoints run all the while."""
    execute(
        "bank.db",
        """CREATE TABLE account (id int PRIMARY KEY, balance int); INSERT INTO account SELECT generate_series(0, 9), 0;
        CREATE TABLE receipt (id serial PRIMARY KEY, giver int, taker int, amount int)""",
    )
    receipts, failures = [], []

    def transfer(connection, dice):
        giver, taker, amount = dice.randrange(5), dice.randrange(5, 10), dice.randrange(100)
        with connection.transaction():
            connection.execute("UPDATE account SET balance = balance - %s WHERE id = %s", [amount, giver])
            connection.execute("UPDATE account SET balance = balance + %s WHERE id = %s", [amount, taker])
            sql = "INSERT INTO receipt VALUES (DEFAULT, %s, %s, %s) RETURNING *"
            receipt = connection.execute(sql, [giver, taker, amount]).fetchone()
        receipts.append(receipt)

    def client(address, work, dice):
        try:
            with suppress(psycopg.OperationalError), psycopg.connect(address, autocommit=True) as connection:
                while True:
                    work(connection, dice)
        except Exception as error:
            failures.append(error)

    def checkpoint(connection, dice):
        time.sleep(dice.random() / 10)
        connection.execute("CHECKPOINT")

    for kill in range(KILLS + 1):
        with server() as (process, address):
            with psycopg.connect(address) as connection:
                kept = connection.execute("TABLE receipt").fetchall()
                balances = dict(connection.execute("TABLE account").fetchall())
            assert set(receipts) <= set(kept) and len(kept) <= len(receipts) + 4 * kill and not failures
            for _, giver, taker, amount in kept:
                balances[giver] += amount
                balances[taker] -= amount
            assert list(balances.values()) == [0] * 10
            if kill == KILLS:
                if sys.platform != "win32":  # there this would kill it
                    process.terminate()
                    assert process.wait() == 0 and os.listdir() == ["bank.db"]
                break
            jobs = enumerate([transfer] * 4 + [checkpoint], 10 * kill)
            clients = [
                threading.Thread(target=client, args=[address, work, Random(seed)], daemon=True) for seed, work in jobs
            ]
            for each in clients:
                each.start()
            enough = len(receipts) + 60
            eventually(lambda enough=enough: len(receipts) > enough or failures)
        for each in clients:
            each.join(10)  # under Wine, a client is sometimes never told that its server has died
