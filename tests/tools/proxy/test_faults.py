"""Logins, cancels, and servers that fail."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from examples.postgres import free_port
from minidb.tools.proxy import replicas

ON_STANDBY = "SELECT pg_is_in_recovery()"


def is_on_standby(client):
    return client.execute(ON_STANDBY).fetchone()[0]


def count_running(observer, marker):
    query = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE %s"
    return observer.execute(query, [f"%{marker}%"]).fetchone()[0]


@pytest.mark.parametrize(("user", "uses_standby"), [("guarded", False), ("trusted_by_standby", True)])
def test_the_primary_decides_who_gets_in(proxy, connect, caplog, user, uses_standby):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        connect(proxy, user=user, password="wrong")
    assert is_on_standby(connect(proxy, user=user, password="right")) == uses_standby
    assert ("wants a password" in caplog.text) != uses_standby
    assert is_on_standby(connect(proxy))


def test_refusals(servers, start_proxy, connect):
    proxy = start_proxy(servers[0].port, max_connections=1)
    with pytest.raises(psycopg.OperationalError, match='database "absent" does not exist'):
        connect(proxy, dbname="absent")
    assert not is_on_standby(connect(proxy))
    with pytest.raises(psycopg.OperationalError, match="too many clients"):
        connect(proxy)
    with pytest.raises(psycopg.OperationalError, match="cannot be reached"):
        connect(start_proxy(free_port(), servers[1].port))


@pytest.mark.parametrize(("server", "sql"), [(0, "SELECT pg_sleep(60), nextval('s')"), (1, "SELECT pg_sleep(60)")])
def test_cancel_reaches_the_server_that_is_busy(servers, client, connect, eventually, server, sql):
    observer = connect(servers[server])
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(client.execute, sql)
        eventually(lambda: count_running(observer, "pg_sleep"))
        client.cancel_safe()
        assert isinstance(outcome.exception(20), psycopg.errors.QueryCanceled)
    eventually(lambda: is_on_standby(client))


def test_a_replica_that_stops_is_used_again_when_it_is_back(servers, proxy, client, connect, eventually):
    client.execute("SET work_mem = '9MB'")
    assert is_on_standby(client)
    servers[1].stop()
    try:
        assert not is_on_standby(client)
        assert not is_on_standby(connect(proxy))
    finally:
        servers[1].start()
    eventually(lambda: is_on_standby(client))
    assert client.execute(ON_STANDBY + ", current_setting('work_mem')").fetchone() == (True, "9MB")


def test_replicas_that_are_absent_or_silent_are_passed_over(servers, start_proxy, connect, monkeypatch):
    monkeypatch.setattr(replicas, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = connect(start_proxy(servers[0].port, free_port(), silent.getsockname()[1], servers[1].port))
        assert any(is_on_standby(client) for _ in range(20))


@pytest.mark.parametrize("rows", [500, 50_000])
def test_a_replica_lost_in_an_answer_neither_repeats_nor_hides_rows(servers, proxy, connect, wire, eventually, rows):
    client, observer = wire(proxy), connect(servers[1])
    pause = f"CASE WHEN i = {rows} AND pg_is_in_recovery() THEN pg_sleep(60) END"
    client.query(f"SELECT i, {pause} FROM generate_series(1, {rows}) i")
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(client.until)
        ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually(lambda: observer.execute(ending).fetchall())
        messages = answer.result(20)
    numbers = [int(body[6 : 6 + body[5]]) for kind, body in messages if kind == b"D"]
    if rows == 500:
        assert (numbers, messages[-2]) == ([*range(1, 501)], (b"C", b"SELECT 500\0"))
    else:
        assert numbers == [*range(1, rows)]
        assert b"SERROR\0" in messages[-2][1] and b"C08006\0" in messages[-2][1]
    client.query(ON_STANDBY)
    assert client.until()[1][1].endswith(b"t")


def test_a_row_that_is_cut_short_is_not_filled_up_with_an_error(servers, proxy, connect, wire, eventually):
    client, observer = wire(proxy), connect(servers[1])
    client.query("SELECT repeat('x', 50000000)")
    ending = "SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE wait_event = 'ClientWrite'"
    client.until(b"T")
    eventually(lambda: observer.execute(ending).fetchall())
    [(kind, body)] = client.until()
    assert kind == b"D" and len(body) < 50_000_000 and set(body[6:]) == set(b"x")


def test_the_session_ends_with_either_side(servers, proxy, connect, eventually):
    observer, leaving, ended = connect(servers[0]), connect(proxy), connect(proxy)
    leaving.execute("SELECT pg_advisory_lock(1)")
    leaving.close()
    eventually(lambda: observer.execute("SELECT pg_try_advisory_lock(1)").fetchone()[0])
    observer.execute("SELECT pg_terminate_backend(%s, 20000)", [ended.info.backend_pid])
    with pytest.raises(psycopg.OperationalError):
        ended.execute("SELECT nextval('s')")


def test_the_command_refuses_wrong_arguments():
    def complaint(*arguments):
        command = [sys.executable, "-m", "minidb", "proxy", "--port", str(port), *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode and "Traceback" not in done.stderr
        return done.stderr

    port = free_port()
    assert "not a host and a port" in complaint("--primary", "5432")
    assert "not a regular expression" in complaint("--primary-pattern", "(")
    assert "the proxy's own" in complaint("--primary", f"127.0.0.1:{port}")
