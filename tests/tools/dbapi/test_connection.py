"""The Python API."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pytest

import minidb
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.tools import dbapi


@pytest.fixture
def connection():
    with closing(minidb.connect()) as connection:
        connection.execute("CREATE TABLE t (a int NOT NULL, b varchar(5))")
        connection.commit()
        yield connection


def stored(connection):
    return [a for (a,) in connection.execute("SELECT a FROM t ORDER BY a")]


def test_the_package_gives_the_whole_api():
    assert sorted(minidb.__all__) == sorted([*dbapi.__all__, "route"])
    assert all(getattr(minidb, name) is getattr(dbapi, name) for name in dbapi.__all__)
    assert (minidb.apilevel, minidb.paramstyle) == ("2.0", "qmark")


def test_importing_the_package_loads_none_of_the_engine():
    code = "import sys, minidb; hasattr(minidb, 'other'); print([name for name in sys.modules if 'minidb.' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['minidb.version']\n"


def test_values_come_back_as_they_went_in(connection):
    values = (None, True, 1, 2**40, 0.1, Decimal("1.50"), "é?", b"\0", date(2024, 1, 2), time(3, 4))
    values += (datetime(2024, 1, 2, 3), datetime(2024, 1, 2, tzinfo=UTC), timedelta(-1, 5))
    row = connection.execute("SELECT " + ", ".join("?" * len(values)), values).fetchone()
    assert repr(row) == repr(values)


def test_a_string_takes_the_type_of_its_place(connection):
    assert connection.execute("SELECT 1 + ?, '?'", ["2"]).fetchall() == [(3, "?")]


def test_fetching_across_batches(connection):
    cursor = connection.execute("SELECT generate_series(1, 40000)")
    connection.rollback()
    assert (cursor.rowcount, cursor.fetchone(), next(cursor), cursor.fetchmany()) == (40000, (1,), (2,), [(3,)])
    assert cursor.fetchmany(0) == []
    assert cursor.fetchmany(20000) + cursor.fetchall() == [(number,) for number in range(4, 40001)]
    assert (cursor.fetchone(), cursor.fetchall()) == (None, [])
    assert connection.execute("SELECT").fetchall() == [()]


def test_rows_from_workers_outlive_their_batches(connection):
    connection.execute("INSERT INTO t SELECT generate_series(1, 50000)")
    connection.execute("COMMIT; SET debug_parallel_query = on; SET debug_expire_batches = on")
    assert sorted(connection.execute("SELECT * FROM t")) == [(number, None) for number in range(1, 50001)]


def test_description_and_rowcount(connection):
    cursor = connection.execute("INSERT INTO t VALUES (1), (2)")
    assert (cursor.description, cursor.rowcount) == (None, 2)
    with pytest.raises(minidb.ProgrammingError):
        cursor.fetchall()
    b, n = cursor.execute("SELECT b, a::numeric(5, 2) AS n FROM t").description
    assert b == ("b", minidb.STRING, 5, None, None, None, None)
    assert n == ("n", minidb.NUMBER, None, None, 5, 2, None)
    assert b.type_code != minidb.NUMBER
    assert (cursor.execute("DROP TABLE t").rowcount, cursor.execute("").description) == (-1, None)


def test_executemany_parses_once(connection, monkeypatch):
    parsed, parse = [], Session.parse
    monkeypatch.setattr(Session, "parse", lambda *given, **named: parsed.append(1) or parse(*given, **named))
    assert connection.executemany("INSERT INTO t VALUES (?)", np.arange(3)[:, None]).rowcount == 3
    assert len(parsed) == 1
    assert connection.executemany("INSERT INTO t VALUES (?)", []).rowcount == 0
    assert stored(connection) == [0, 1, 2]


def test_with_autocommit_a_call_is_one_transaction(connection):
    connection.autocommit = True
    connection.execute("INSERT INTO t VALUES (1)")
    connection.rollback()
    with pytest.raises(minidb.IntegrityError):
        connection.executemany("INSERT INTO t VALUES (?)", [[2], [None]])
    with pytest.raises(minidb.DataError):
        connection.execute("INSERT INTO t VALUES (3); SELECT 1 / 0")
    connection.execute("BEGIN; INSERT INTO t VALUES (4)")
    connection.rollback()
    assert stored(connection) == [1]


def test_transactions(connection):
    connection.execute("BEGIN; INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2)")
    connection.rollback()
    with connection:
        connection.execute("INSERT INTO t VALUES (3)")
    with pytest.raises(ZeroDivisionError), connection:
        connection.execute("INSERT INTO t VALUES (4)")
        raise ZeroDivisionError
    assert stored(connection) == [1, 3]
    assert not connection.notices


@pytest.mark.parametrize(
    ("sql", "kind", "state"),
    [
        ("SELECT 1 / 0", minidb.DataError, "22012"),
        ("INSERT INTO t VALUES (NULL)", minidb.IntegrityError, "23502"),
        ("SELEC", minidb.ProgrammingError, "42601"),
        ("SELECT ?", minidb.ProgrammingError, "42P02"),
        ("COPY t FROM STDIN", minidb.NotSupportedError, "0A000"),
        ("COPY t TO STDOUT", minidb.NotSupportedError, "0A000"),
    ],
)
def test_an_error_fails_the_transaction(connection, sql, kind, state):
    connection.execute("INSERT INTO t VALUES (1)")
    with pytest.raises(kind) as caught:
        connection.execute(sql)
    assert caught.value.sqlstate == state
    with pytest.raises(minidb.InternalError, match="25P02"):
        stored(connection)
    connection.rollback()
    assert stored(connection) == []


def test_an_error_shows_its_place(connection):
    with pytest.raises(minidb.Error) as caught:
        connection.execute("SELECT nmae FROM t")
    assert str(caught.value).splitlines()[1:3] == ["LINE 1: SELECT nmae FROM t", "               ^^^^"]


@pytest.mark.parametrize(
    ("sql", "parameters"),
    [
        *[("SELECT ?", bad) for bad in ([1, 2], "a", {"a": 1}, 1, [object()])],
        ("SELECT ?, ?", [1]),
        ("SELECT ?; SELECT ?", [1, 2]),
        (b"SELECT 1", None),
    ],
)
def test_a_wrong_call_leaves_the_transaction_alone(connection, sql, parameters):
    connection.execute("INSERT INTO t VALUES (1)")
    with pytest.raises((minidb.ProgrammingError, minidb.NotSupportedError)):
        connection.execute(sql, parameters)
    assert stored(connection) == [1]


def test_a_value_beyond_python_is_never_skipped(connection):
    cursor = connection.execute("SELECT 'infinity'::date")
    for _ in range(2):
        with pytest.raises(minidb.DataError, match="22008"):
            cursor.fetchall()


def test_notices(connection):
    connection.execute("DROP TABLE IF EXISTS nothing")
    assert ["nothing" in notice.message for notice in connection.notices] == [True]


def test_copy_with_files(connection, tmp_path):
    (tmp_path / "in.csv").write_text("1,x\n2,\n")
    assert connection.execute(f"COPY t FROM '{tmp_path}/in.csv' (FORMAT csv)").rowcount == 2
    connection.execute(f"COPY t TO '{tmp_path}/out.txt'")
    assert (tmp_path / "out.txt").read_text() == "1\tx\n2\t\\N\n"
    with pytest.raises(minidb.OperationalError, match="58P01"):
        connection.execute(f"COPY t FROM '{tmp_path}/missing'")


def test_cancel(connection):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(connection.execute, "SELECT count(*) FROM generate_series(1, 1000000000000000)")
        while not wait([running], timeout=0.02).done:
            connection.cancel()
    assert running.exception().sqlstate == "57014"


def test_an_interrupt_stays_an_interrupt(connection, monkeypatch):
    def interrupted(path):
        raise KeyboardInterrupt

    monkeypatch.setattr(dbapi.client, "read_file", interrupted)
    with pytest.raises(KeyboardInterrupt):
        connection.execute("COPY t FROM 'anything'")
    connection.rollback()
    assert stored(connection) == []


def test_use_after_close(connection):
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    with pytest.raises(minidb.InterfaceError):
        cursor.fetchone()
    cursor = connection.execute("SELECT 1")
    connection.close()
    for use in (cursor.fetchone, connection.cursor, connection.commit):
        with pytest.raises(minidb.InterfaceError):
            use()


def test_a_database_is_private_and_closes_when_it_is_dropped(connection, monkeypatch):
    gc.collect()
    closed, close = [], Database.close
    monkeypatch.setattr(Database, "close", lambda database: closed.append(close(database)))
    minidb.connect().execute("CREATE TABLE t (other int)")
    assert len(closed) == 1


def test_a_timestamptz_comes_in_the_zone_that_the_query_ran_in(db):
    db.execute("SET TIME ZONE 'Europe/Paris'")
    cursor = db.execute("SELECT ?::timestamptz", ["2024-07-01 12:00"])
    db.execute("RESET timezone")
    assert cursor.fetchone()[0].isoformat() == "2024-07-01T12:00:00+02:00"


def test_vacuum_begins_no_transaction_and_is_refused_inside_one(connection):
    connection.execute("VACUUM t")
    connection.execute("INSERT INTO t VALUES (1)")
    with pytest.raises(minidb.InternalError, match="25001"):
        connection.execute("VACUUM t")


def test_a_cancel_between_the_statements_of_executemany_is_not_lost(connection, monkeypatch):
    execute = connection._execute
    monkeypatch.setattr(connection, "_execute", lambda *arguments: [execute(*arguments), connection.cancel()][0])
    with pytest.raises(minidb.OperationalError, match="57014"):
        connection.executemany("INSERT INTO t VALUES (?)", [(1,), (2,)])
    monkeypatch.undo()
    connection.rollback()
    assert stored(connection) == []


def test_options_have_to_be_named():
    with pytest.raises(TypeError):
        minidb.connect(":memory:", True)


@pytest.mark.parametrize("ending", ["commit()", "COMMIT", "with"])
def test_a_commit_after_a_caught_error_raises(ending):
    with closing(minidb.connect()) as connection:
        connection.execute("CREATE TABLE t (a int PRIMARY KEY); COMMIT")
        with pytest.raises(minidb.InternalError, match="nothing was committed"), connection:
            connection.execute("INSERT INTO t VALUES (1)")
            with pytest.raises(minidb.IntegrityError):
                connection.execute("INSERT INTO t VALUES (1)")
            if ending == "commit()":
                connection.commit()
            elif ending == "COMMIT":
                connection.execute("COMMIT")
        assert connection.execute("TABLE t").fetchall() == []
