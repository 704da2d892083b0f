"""Connections that are busy at the same time share a thread, and behave as if each had its own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from minidb.kernel.server.connection import Connection
from minidb.tools.server import thread_pool

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT count(*) FROM r"


@pytest.fixture(autouse=True)
def threads_used(monkeypatch):
    """The name of the thread that answered each query, by its text."""
    used, answer = {}, Connection._simple_query

    def noting(self, sql):
        used[sql] = threading.current_thread().name
        answer(self, sql)

    monkeypatch.setattr(Connection, "_simple_query", noting)
    return used


@contextmanager
def beside_an_endless_statement(connect, threads_used, eventually):
    """While one connection is working, all the others join the pool."""
    busy = connect()
    busy.execute("SELECT")  # the first request never goes to the pool
    with ThreadPoolExecutor(1) as aside:
        outcome = aside.submit(busy.execute, ENDLESS)
        eventually(lambda: ENDLESS in threads_used)
        try:
            yield
        finally:
            while not outcome.done():
                busy.cancel_safe()
                time.sleep(0.02)
        assert isinstance(outcome.exception(), psycopg.errors.QueryCanceled)


@pytest.fixture
def crowded(connect, threads_used, eventually):
    with beside_an_endless_statement(connect, threads_used, eventually):
        yield


def test_a_connection_that_is_alone_keeps_its_own_thread(client, threads_used):
    client.execute("SELECT 1")
    client.execute("SELECT 2")
    assert set(threads_used.values()) == {"minidb connection"}


def test_each_client_gets_its_own_answers_and_the_pool_ends(connect, threads_used, eventually):
    def count(number):
        with connect(prepare_threshold=None) as connection:
            return [connection.execute(f"SELECT {number}, {step}").fetchone() for step in range(20)]

    with beside_an_endless_statement(connect, threads_used, eventually), ThreadPoolExecutor(6) as clients:
        assert list(clients.map(count, range(6))) == [[(number, step) for step in range(20)] for number in range(6)]
    assert threads_used["SELECT 5, 19"] == "minidb pool"
    eventually(lambda: all(thread.name != "minidb pool" for thread in threading.enumerate()))


def test_a_slow_request_in_the_pool_holds_nobody_up(connect, client, crowded, threads_used, eventually):
    client.execute("SELECT 1")
    del threads_used[ENDLESS]
    with beside_an_endless_statement(connect, threads_used, eventually):
        assert threads_used[ENDLESS] == "minidb pool"
        assert client.execute("SELECT 2").fetchall() == [(2,)]


def test_a_wait_for_a_lock_lets_its_holder_commit(connect, client, crowded, server, eventually, monkeypatch):
    monkeypatch.setattr(thread_pool, "TURN_SECONDS", 30)
    client.execute("CREATE TABLE t AS SELECT 1 AS n; COMMIT; BEGIN; UPDATE t SET n = 2")
    with ThreadPoolExecutor(1) as aside:
        waiter = aside.submit(connect().execute, "UPDATE t SET n = n * 10 RETURNING n")
        eventually(lambda: any(session.is_waiting for session in server.sessions()))
        client.execute("COMMIT")
        assert waiter.result(20).fetchall() == [(20,)]


def test_a_member_that_goes_quiet_still_times_out(connect, client, crowded, server, eventually):
    client.execute("SELECT")
    client.execute("SET idle_in_transaction_session_timeout = 200; BEGIN")
    eventually(lambda: len(server.sessions()) == 1)
    with pytest.raises(psycopg.errors.IdleInTransactionSessionTimeout):
        client.execute("SELECT 1")


@pytest.mark.parametrize("allowed", [0, 1])
def test_without_threads_for_the_pool_each_uses_its_own(client, crowded, threads_used, monkeypatch, allowed):
    permits = iter(range(allowed))

    def scarce(**options):
        if next(permits, None) is None:
            raise RuntimeError("can't start new thread")
        return threading.Thread(**options)

    client.execute("SELECT")
    monkeypatch.setattr(thread_pool, "Thread", scarce)
    assert client.execute("SELECT 7").fetchall() == [(7,)]
    assert threads_used["SELECT 7"] == "minidb connection"
