"""Connections that are busy at the same time share a thread, and behave as if each had its own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from minidb.kernel.server.connection import Connection
from minidb.tools.server import postponing, thread_pool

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


class TestPostponing:
    @pytest.fixture(autouse=True)
    def postponed(self, client, crowded, monkeypatch):
        """`client` holds the lock on row 1. This gives a list of what has been postponed. No clock ends anything."""
        for name in "TURN_SECONDS", "QUIET_SECONDS":
            monkeypatch.setattr(thread_pool, name, 60)
        monkeypatch.setattr(postponing, "POSTPONE_SECONDS", 60)
        seen, start = [], postponing.Postponed.__init__

        def noting(self, *arguments):
            start(self, *arguments)
            seen.append(self)

        monkeypatch.setattr(postponing.Postponed, "__init__", noting)
        client.execute("CREATE TABLE t (id int PRIMARY KEY, n bigint); CREATE SEQUENCE s")
        client.execute("INSERT INTO t VALUES (0, 0), (1, 1)")
        client.execute("BEGIN; UPDATE t SET n = 2 WHERE id = 1")
        return seen

    @pytest.fixture
    def aside(self, client):
        with ThreadPoolExecutor(1) as threads:
            yield threads.submit
            client.execute("ROLLBACK")

    @pytest.mark.parametrize("prepare", [False, True])
    def test_a_write_starts_again_in_its_transaction(self, connect, client, postponed, aside, eventually, prepare):
        other = connect()
        other.execute("BEGIN; UPDATE t SET n = 5 WHERE id = 0")
        waiter = aside(other.execute, "UPDATE t SET n = n * 10 WHERE id = 1 RETURNING n;", prepare=prepare)
        eventually(lambda: postponed)
        client.execute("COMMIT")
        assert waiter.result(20).fetchall() == [(20,)]
        other.execute("COMMIT")
        assert client.execute("SELECT n FROM t ORDER BY id").fetchall() == [(5,), (20,)]

    def test_the_messages_around_it_are_answered_once(self, connect, client, postponed, aside, eventually):
        def pipeline(other):
            with other.pipeline():
                return [other.execute("UPDATE t SET n = n + 1 WHERE id = %s RETURNING n", [key]) for key in (0, 1, 0)]

        other = connect()
        other.execute("SELECT")
        waiter = aside(pipeline, other)
        eventually(lambda: postponed)
        client.execute("COMMIT")
        assert [cursor.fetchall() for cursor in waiter.result(20)] == [[(1,)], [(3,)], [(2,)]]

    @pytest.mark.parametrize(
        ("before", "sql", "expected"),
        [
            ("SELECT", "UPDATE t SET n = nextval('s') WHERE id = 1", [(0,), (2,)]),  # the recheck draws the second
            ("SELECT", "UPDATE t SET n = n + 1 WHERE id = 0; UPDATE t SET n = n + 1 WHERE id = 1", [(1,), (3,)]),
            ("SELECT", "DELETE FROM t WHERE id IN (0, 1)", []),
            ("PREPARE u AS UPDATE t SET n = $1 WHERE id = 1", "EXECUTE u(nextval('s'))", [(0,), (1,)]),
            ("SET lock_timeout = '1min'", "UPDATE t SET n = n + 1 WHERE id = 1", [(0,), (3,)]),
        ],
    )
    def test_what_has_left_a_trace_waits(self, connect, client, server, aside, eventually, before, sql, expected):
        other = connect()
        other.execute(before)
        waiter = aside(other.execute, sql)
        eventually(lambda: any(session.is_waiting for session in server.sessions()))
        client.execute("COMMIT")
        waiter.result(20)
        assert client.execute("SELECT n FROM t ORDER BY id").fetchall() == expected

    def test_a_cancel_is_not_forgotten(self, connect, postponed, aside, eventually):
        other = connect()
        other.execute("SELECT")
        waiter = aside(other.execute, "UPDATE t SET n = 3 WHERE id = 1")
        eventually(lambda: postponed)
        other.cancel_safe()
        postponed[0].deadline = 0
        assert isinstance(waiter.exception(20), psycopg.errors.QueryCanceled)

    def test_a_deadlock_is_found_when_the_time_is_up(self, connect, client, postponed, aside, eventually, monkeypatch):
        monkeypatch.setattr(postponing, "POSTPONE_SECONDS", 0.01)
        other = connect()
        other.execute("BEGIN; UPDATE t SET n = 5 WHERE id = 0")
        waiter = aside(other.execute, "UPDATE t SET n = 6 WHERE id = 1")
        with ThreadPoolExecutor(1) as second:
            outcomes = [second.submit(client.execute, "UPDATE t SET n = 7 WHERE id = 0"), waiter]
            errors = {type(each.exception(20)) for each in outcomes}
        assert postponed
        assert errors == {psycopg.errors.DeadlockDetected, type(None)}
