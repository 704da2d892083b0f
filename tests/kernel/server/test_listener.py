"""Opening and ending connections, and clients that misbehave."""

import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import psycopg
import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.session.database import Database
from minidb.tools.server.server import Server

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000000)"


def test_a_busy_port(server):
    with closing(Database()) as database, pytest.raises(SqlError, match="could not listen"):
        Server(database, port=server.port)


@pytest.mark.parametrize(
    ("bodies", "state"),
    [
        ([b"\0\2\0\0"], "0A000"),
        ([b"\0\3\0\0user\0ada\0\0extra"], "08P01"),
        ([struct.pack(">i", 80877103) + b"extra"], "08P01"),
        ([struct.pack(">i", 80877102) + b"123456789"], "08P01"),
        ([struct.pack(">i", 80877103)] * 2, "08P01"),
    ],
)
def test_a_bad_opening_is_refused(wire, bodies, state):
    peer = wire()
    peer.send(*((b"", body) for body in bodies))
    assert peer.input.read(len(bodies) - 1) == b"N" * (len(bodies) - 1)
    assert peer.error() == state


def test_encryption_is_declined_and_a_newer_version_negotiated(wire):
    peer = wire()
    for code in (80877104, 80877103):
        peer.send((b"", struct.pack(">i", code)))
        assert peer.input.read(1) == b"N"
    first, *_, last = peer.log_in(minor=2, extra=b"_pq_.new\0on\0")
    assert first == (b"v", b"\0\3\0\0\0\0\0\1_pq_.new\0")
    assert last == (b"Z", b"I")


def test_start_up_settings(connect):
    client = connect(options="-c enable_direct_send=off --statement-timeout=5s", application_name="tests")
    assert client.execute("SHOW enable_direct_send").fetchall() == [("off",)]
    assert client.execute("SHOW statement_timeout").fetchall() == [("5s",)]
    assert (client.info.parameter_status("application_name"), client.info.server_version) == ("tests", 150000)
    with pytest.raises(psycopg.OperationalError, match="unrecognized configuration parameter"):
        connect(options="-c nonsense=1")
    with pytest.raises(psycopg.OperationalError, match="invalid command-line argument"):
        connect(options="-x")


def test_the_database_name(connect):
    assert connect(dbname="ada").execute("SELECT 1").fetchall() == [(1,)]
    with pytest.raises(psycopg.OperationalError, match=r'(?s)"other" does not exist.*"minidb"'):
        connect(dbname="other")


def test_a_client_gets_the_database_that_it_names(connect, client):
    for name in "shop", "ada":
        client.execute(f"CREATE DATABASE {name}")
        assert connect(dbname=name).execute("SELECT current_database()").fetchall() == [(name,)]
    with pytest.raises(psycopg.errors.ObjectInUse):
        client.execute("DROP DATABASE shop")


@pytest.mark.parametrize("logged_in", [False, True])
@pytest.mark.parametrize("garbage", [b"GET / HTTP/1.1\r\n\r\n", b"\0" * 8, b"Q\xff\xff\xff\xff"])
def test_garbage_closes_only_its_own_connection(wire, client, garbage, logged_in):
    peer = wire()
    if logged_in:
        peer.log_in()
    peer.socket.sendall(garbage)
    ((kind, body),) = peer.until()
    assert kind == b"E"
    assert b"SFATAL\0VFATAL\0C08P01\0" in body
    assert client.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("then", "last_seen"),
    [("", b"Z"), ("COPY t FROM STDIN", b"G"), ("SELECT generate_series(1, 1000000000000000)", b"D"), (ENDLESS, None)],
)
def test_a_vanished_client_is_rolled_back(wire, client, then, last_seen):
    client.execute("CREATE TABLE t AS SELECT 0 AS a; SET statement_timeout = '20s'")
    peer = wire()
    peer.log_in()
    peer.query("BEGIN; UPDATE t SET a = a + 1")
    peer.until()
    peer.query(then)
    assert not last_seen or peer.until(last_seen)[-1][0] == last_seen
    peer.send((b"X", b""))  # unread, this hides the end of the stream from a server that only peeks
    peer.close()
    assert client.execute("UPDATE t SET a = a + 2 RETURNING a").fetchall() == [(2,)]


def test_a_client_that_vanishes_while_it_waits_for_a_lock(server, wire, client, eventually):
    client.execute("CREATE TABLE t AS SELECT 0 AS a")
    client.execute("BEGIN; UPDATE t SET a = a + 2")
    peer = wire()
    peer.log_in()
    peer.query("UPDATE t SET a = a + 1")
    eventually(lambda: any(each.session.is_waiting for each in server._peers))
    peer.close()
    eventually(lambda: len(server._peers) == 1)
    client.execute("COMMIT")
    assert client.execute("SELECT a FROM t").fetchall() == [(2,)]


def test_the_kernel_probes_a_quiet_client(server, client):
    (peer,) = server._peers
    assert peer.socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert peer.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 10


def test_cancel(client):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(client.execute, ENDLESS)
        while not wait([running], timeout=0.02).done:
            client.cancel_safe()
    assert running.exception().sqlstate == "57014"
    client.cancel_safe()  # with nothing running, it must not hit the next statement
    assert client.execute("SELECT 1").fetchall() == [(1,)]


def test_a_cancel_needs_the_secret(wire):
    victim = wire()
    key = dict(victim.log_in())[b"K"]
    victim.send((b"Q", b"SELECT generate_series(1, 3000000)\0"))
    victim.until(b"D")
    canceller = wire()
    canceller.send((b"", struct.pack(">i", 80877102) + key[:4] + bytes(byte ^ 1 for byte in key[4:])))
    assert canceller.receive() is None
    victim.send((b"X", b""))
    assert victim.input.read().endswith(b"SELECT 3000000\0Z\0\0\0\5I")


def test_close_ends_busy_and_idle_connections(server, wire):
    peers = [wire() for _ in range(3)]  # the first never logs in
    for peer in peers[1:]:
        peer.log_in()
    peers[1].query(ENDLESS)
    server.close()
    assert [(peer.error(), peer.receive()) for peer in peers] == [("57P01", None)] * 3
    for thread in threading.enumerate():
        if thread.name == "minidb connection":
            thread.join(30)
            assert not thread.is_alive()
