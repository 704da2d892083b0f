"""`executemany` in bulk against one row at a time: the same rows, row count, error and sequence."""

from contextlib import closing
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minidb
from minidb.kernel.executor.rows import writes
from minidb.tools.dbapi import bulk_insert

TYPES = ["int", "bigint", "float8", "real", "numeric(5, 2)", "text", "varchar(3)", "char(2)", "bool", "date", "bytea"]
VALUES = [None, 0, 7, 2**40, 2**70, 1.5, 2.5, float("nan"), True, "", "1", " t ", "é", "long", "a\0", "2024-01-02"]
VALUES += [b"\0", Decimal("1.005"), date(2024, 1, 2), np.int16(3), np.float32(0.1)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(bulk_insert, "FEWEST_ROWS", 1)
    monkeypatch.setattr(bulk_insert, "BATCH_ROWS", 5)


@pytest.fixture(scope="module")
def connections():
    with closing(minidb.connect(autocommit=True)) as bulk, closing(minidb.connect(autocommit=True)) as single:
        single.execute("SET enable_insert_shortcut = off")
        yield bulk, single


def outcome(connection, columns, insert, rows):
    connection.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id serial PRIMARY KEY, {columns})")
    connection.execute("SELECT nextval('t_id_seq')")
    try:
        result = connection.executemany(f"INSERT INTO t {insert}", iter(rows)).rowcount
    except minidb.Error as error:
        result = type(error), error.sqlstate, str(error)
    stored = connection.execute("SELECT * FROM t ORDER BY id").fetchall()
    return result, repr(stored), connection.execute("SELECT lastval(), nextval('t_id_seq')").fetchall()


@pytest.mark.parametrize("sql_type", TYPES)
def test_each_value_is_stored_or_refused_alike(connections, sql_type):
    bulk, single = connections
    accepted = []
    for value in VALUES:
        arguments = f"a {sql_type}", "(a) VALUES (?)", [(None,), (value,)]
        expected = outcome(single, *arguments)
        assert outcome(bulk, *arguments) == expected, value
        accepted += [(value,)] * (expected[0] == 2)
    arguments = f"a {sql_type}", "(a) VALUES (?)", accepted
    assert outcome(bulk, *arguments) == outcome(single, *arguments)


@settings(max_examples=40)
@given(
    st.sampled_from(["", "NOT NULL", "UNIQUE", "CHECK (a < 9)", "REFERENCES t", "REFERENCES t (b)"]),
    st.sampled_from(
        [
            "(a, b) VALUES (?, ?)",
            "(b, a) VALUES ($2, $1)",
            "(a, b) VALUES (? + 1, ?)",
            "(id, a, b) VALUES ((SELECT count(*) FROM t), ?, ?)",
            "(a, b) VALUES (?, ?) ON CONFLICT (b) DO UPDATE SET a = excluded.a",
        ]
    ),
    st.lists(st.tuples(st.none() | st.integers(1, 9), st.integers(1, 40)), min_size=2, max_size=12),
)
def test_constraints_fail_at_the_same_row(connections, constraint, insert, rows):
    bulk, single = connections
    arguments = f"b int UNIQUE, a int {constraint}", insert, rows
    assert outcome(bulk, *arguments) == outcome(single, *arguments)


def test_only_the_first_row_of_each_batch_runs_singly(connections, monkeypatch):
    singles = []
    finish_write = writes.finish_write
    monkeypatch.setattr(writes, "finish_write", lambda *arguments: singles.append(finish_write(*arguments)))
    rows = [(number, Decimal(number)) for number in range(10)]
    assert outcome(connections[0], "a int CHECK (a >= 0), b numeric", "(a, b) VALUES (?, ?)", rows)[0] == 10
    assert len(singles) == 2


def test_a_row_that_is_reused_is_read_at_once(db):
    def rows(row):
        for number in range(5):
            row[0][0] = number
            yield row

    db.execute("CREATE TABLE t (a bytea)")
    db.executemany("INSERT INTO t VALUES (?)", rows([bytearray(1)]))
    assert db.execute("SELECT a FROM t ORDER BY a").fetchall() == [(bytes([number]),) for number in range(5)]
