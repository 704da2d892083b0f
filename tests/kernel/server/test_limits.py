"""Limits on what a client may take, and clients that take their time."""

import struct
import threading
import time

import psycopg
import pytest

from minidb.kernel.server import connection
from minidb.kernel.session import portals
from minidb.tools.server import limits
from tests.kernel.server.test_conversations import SYNC, bind, close, execute, parse

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000000)"


@pytest.mark.parametrize("server_options", [{"max_connections": 1}])
def test_a_full_server_refuses_clients_but_takes_a_cancel(wire, connect, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PENDING", 3)
    busy = wire()
    key = dict(busy.log_in())[b"K"]
    busy.query("SELECT generate_series(1, 1000000000000000)")
    busy.until(b"D")
    with pytest.raises(psycopg.OperationalError, match=r"(?s)too many clients.*limit is 1"):
        connect()
    silent = [wire() for _ in range(5)]
    assert [peer.error() for peer in silent[:2]] == ["53300"] * 2
    wire().cancel(key)
    assert busy.error() == "57014"


def test_so_does_a_server_that_is_out_of_threads(wire, connect, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    busy = wire()
    key = dict(busy.log_in())[b"K"]
    busy.query("SELECT generate_series(1, 1000000000000000)")
    busy.until(b"D")
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(psycopg.OperationalError, match="cannot start another thread"):
        connect()
    wire().cancel(key)
    assert busy.error() == "57014"


def test_a_trickle_does_not_extend_the_time_to_log_in(wire, client, monkeypatch):
    monkeypatch.setattr(limits, "STARTUP_SECONDS", 0.2)
    peer = wire()
    peer.socket.sendall(struct.pack(">i", 5000))
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            peer.socket.sendall(b"x")
            time.sleep(0.02)


def test_a_long_value_is_ordinary_and_a_huge_message_is_refused_by_its_header(wire, client):
    value = "é" * 5_000_000
    assert client.execute(f"SELECT %s::text, '{value}'", [value]).fetchall() == [(value, value)]
    peer = wire()
    peer.log_in()
    peer.socket.sendall(b"Q" + struct.pack(">i", 2**28 + 1))
    assert b"the limit for its kind is 268435456" in peer.receive()[1]


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(connection, "MOST_STATEMENTS", 2), (portals, "MOST_BYTES", 20)]
)
def test_too_many_prepared_statements(wire, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    peer = wire()
    peer.log_in()
    peer.send(*(parse("SELECT 1", name) for name in "abc"), SYNC)
    assert [peer.receive()[0], peer.receive()[0], peer.error(), peer.receive()[0]] == [b"1", b"1", "54000", b"Z"]
    peer.send(close("Sa"), parse("SELECT 1", "c"), SYNC)
    assert [kind for kind, _ in peer.until()] == [b"3", b"1", b"Z"]


def test_too_many_portals(wire, monkeypatch):
    monkeypatch.setattr(portals, "MOST_PORTALS", 2)
    peer = wire()
    peer.log_in()
    peer.send(parse("SELECT 1"), *(bind(portal=name) for name in "abc"), SYNC)
    assert [peer.receive()[0] for _ in range(3)] + [peer.error()] == [b"1", b"2", b"2", "54000"]


def test_idle_in_transaction(connect, client):
    client.execute("CREATE TABLE t AS SELECT 0 AS a; SET statement_timeout = '20s'")
    idler = connect(options="-c idle_in_transaction_session_timeout=400")
    idler.execute("BEGIN; COMMIT")
    time.sleep(0.5)  # outside a transaction
    idler.execute("BEGIN; UPDATE t SET a = a + 1")
    assert client.execute("UPDATE t SET a = a + 2 RETURNING a").fetchall() == [(2,)]
    with pytest.raises(psycopg.errors.IdleInTransactionSessionTimeout):
        idler.execute("COMMIT")


def test_a_running_statement_is_not_idle(connect):
    client = connect(options="-c idle_in_transaction_session_timeout=400 -c statement_timeout=600")
    client.execute("BEGIN")
    with pytest.raises(psycopg.errors.QueryCanceled):
        client.execute(ENDLESS)


@pytest.mark.parametrize("by_timeout", [False, True])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT repeat('x', 200) FROM generate_series(1, 1000000000000)",
        "SELECT repeat('x', 30000000)",
        "COPY (SELECT repeat('x', 200) FROM generate_series(1, 1000000000000)) TO STDOUT",
        "COPY t FROM STDIN",
    ],
)
def test_a_statement_that_waits_for_its_client_can_be_stopped(wire, client, sql, by_timeout):
    client.execute("CREATE TABLE t AS SELECT 0 AS a; SET statement_timeout = '20s'")
    peer = wire()
    key = dict(peer.log_in())[b"K"]
    peer.query(f"BEGIN; UPDATE t SET a = a + 1; SET statement_timeout = {300 * by_timeout}")
    peer.until()
    peer.query(sql)
    if not by_timeout:
        peer.input.peek(1)
        time.sleep(0.2)  # for the buffers to fill
        wire().cancel(key)
    assert client.execute("UPDATE t SET a = a + 2 RETURNING a").fetchall() == [(2,)]
    assert (peer.error(), peer.receive()) == ("57014", (b"Z", b"E"))  # and every message before it was whole


def test_a_portal_that_lost_rows_cannot_go_on(wire):
    peer = wire()
    key = dict(peer.log_in())[b"K"]
    peer.query("BEGIN")
    peer.send(parse("SELECT repeat('x', 200) FROM generate_series(1, 1000000000000)"), bind(portal="p"), SYNC)
    peer.query("SAVEPOINT s")
    peer.send(execute("p"), SYNC)
    peer.until(b"D")
    time.sleep(0.2)
    wire().cancel(key)
    time.sleep(0.3)
    assert peer.error() == "57014"
    peer.query("ROLLBACK TO s")
    peer.send(execute("p"), SYNC)
    assert peer.error() == "34000"


def test_a_client_that_has_stopped_reading_does_not_hold_up_the_end(server, wire):
    peer = wire()
    peer.log_in()
    peer.query("SELECT repeat('x', 30000000)")
    peer.until(b"T")
    server.close()
    assert not server._peers
