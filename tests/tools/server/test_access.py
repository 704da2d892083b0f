"""Who may connect, and what a client cannot reach."""

import os
import socket
import struct
import subprocess

import psycopg
import pytest

from examples.postgres import find_program
from minidb.kernel.errors import SqlError
from minidb.tools.server.server import Server

with_password = pytest.mark.parametrize("server_options", [{"password": "secret"}])


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "not a host"])
def test_other_hosts_need_a_password(database, host, monkeypatch):
    asked, create_server = [], socket.create_server
    monkeypatch.setattr(
        socket, "create_server", lambda address, family: asked.append(address) or create_server(("127.0.0.1", 0))
    )
    for password, message in (None, "requires a password"), ("", "is empty"):
        with pytest.raises(SqlError, match=message):
            Server(database, host, 0, password)
    assert not asked
    Server(database, host, 0, "secret").close()
    assert asked == [(host, 0)]


@pytest.mark.parametrize(
    ("server_options", "typed"),
    [
        ({"password": password}, typed or password)
        for password, typed in [
            ("a b,c='d", None),
            ("lösenord密码", "lo\u0308senord密码"),
            ("\u2168\u00a0x\u00ad", "IX x"),
            ("a\u200bb", None),
            ("\u00ad", None),  # SASLprep would leave nothing, and it forbids the rest
            ("\u2168🔑", None),
            ("\u2168\t", None),
            ("\u2168\u05d0", None),
            ("\u2168\u0340", None),
            ("\u2168\u1d2c", None),
        ]
    ],
)
def test_passwords(connect, server_options, typed):
    for password in server_options["password"], typed:
        assert connect(password=password).execute("SELECT 1").fetchall() == [(1,)]
    with pytest.raises(psycopg.OperationalError, match='password authentication failed for user "ada"'):
        connect(password=typed + "x")


@with_password
def test_nothing_is_told_before_the_password(connect):
    with pytest.raises(psycopg.OperationalError, match="no password supplied"):
        connect(dbname="missing")
    with pytest.raises(psycopg.OperationalError, match="authentication failed"):
        connect(dbname="missing", password="wrong")


@pytest.mark.parametrize("server_options", [{"password": "pässword"}])
@pytest.mark.parametrize(("password", "status", "output"), [("pässword", 0, "42\n"), ("password", 2, "")])
def test_psql_logs_in(server, psql_program, password, status, output):
    command = [psql_program, "-XAtw", "-h", "127.0.0.1", "-p", str(server.port), "-c", "SELECT 42", "minidb"]
    done = subprocess.run(command, env=os.environ | {"PGPASSWORD": password}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, output)


def first(text, mechanism=b"SCRAM-SHA-256"):
    return b"p", mechanism + b"\0" + struct.pack(">i", len(text)) + text


@with_password
@pytest.mark.parametrize(
    "messages",
    [
        [(b"Q", b"SELECT 1\0")],
        [(b"p", b"secret\0")],
        [first(b"n,,n=,r=" + b"x" * 10_000)],
        [first(b"n,,n=,r=x", b"PLAIN")],
        [first(b"p=tls-server-end-point,,n=,r=x")],
        [first(b"n,,n=,r=x"), (b"p", b"c=biws,r=x,p=" + b"A" * 43 + b"=")],
        [first(b"n,,n=,r=x"), (b"p", b"")],
    ],
)
def test_a_broken_exchange_ends_the_connection(wire, messages):
    peer = wire()
    peer.send((b"", b"\0\3\0\0user\0ada\0\0"), *messages)
    assert (peer.error(), peer.receive()) == ("08P01", None)


@pytest.mark.parametrize(
    "sql",
    [
        "COPY t FROM '{}'",
        "COPY t TO '{}'",
        "COPY (SELECT 1) TO '{}' (FORMAT csv)",
        "COPY t TO PROGRAM 'tee {}'",
        "SET TIME ZONE '{}'",
        "SET TIME ZONE '../../../../..{}'",
        "SELECT now() AT TIME ZONE '{}'",
        "SELECT 'a' COLLATE \"{}\"",
        "SELECT pg_read_file('{}')",
        "\\i {}",
    ],
)
def test_the_servers_files_are_out_of_reach(client, tmp_path, sql):
    path = tmp_path / "private"
    path.write_text("7\n")
    client.execute("CREATE TABLE t (a int)")
    with pytest.raises(psycopg.Error) as caught:
        client.execute(sql.format(path))
    assert caught.value.sqlstate[:2] in ("42", "22", "0A")
    assert (path.read_text(), client.execute("SELECT * FROM t").fetchall()) == ("7\n", [])


@pytest.mark.parametrize("user", ["ada", "postgres"])
def test_stock_tools_manage_databases(server, user):
    def run(tool, *arguments):
        address = ["-h", "127.0.0.1", "-p", str(server.port), "-U", user]
        program = find_program(tool) or pytest.skip(f"needs {tool}")
        return subprocess.run([program, *address, *arguments], check=True, capture_output=True, text=True).stdout

    run("createdb", "shop")
    assert "shop" in run("psql", "-X", "-l")
    run("dropdb", "shop")
    assert "shop" not in run("psql", "-X", "-l")


def test_the_user_postgres_gets_minidb_until_postgres_is_used(connect):
    def database_of(user):
        return connect(user=user, dbname="postgres").execute("SELECT current_database()").fetchone()[0]

    assert (database_of("ada"), database_of("postgres")) == ("postgres", "minidb")
    connect(dbname="postgres").execute("CREATE TABLE t ()")
    assert database_of("postgres") == "postgres"
