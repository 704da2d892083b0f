"""Arrays, JSON and the other types of docs/types.md, where golden scripts cannot reach: in drivers and in Python."""

import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import psycopg
import pytest
from psycopg.types.json import Json, Jsonb

import minidb
from minidb.tools.server.server import Server

ID = UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
VALUES = {
    "text[]": ["a b", None, "NULL", 'é"\\', ""],
    "numeric[]": [Decimal("1.50"), None],
    "date[]": [date(2024, 2, 29)],
    "timestamptz[]": [datetime(2024, 1, 1, tzinfo=UTC)],
    "bytea[]": [b"\0\\"],
    "float8[]": [0.1],
    "integer[]": [],
    "uuid": ID,
    "uuid[]": [ID, None],
    "jsonb": {"é": [1, 2.5, None, {"b": True}]},
}


@pytest.fixture
def client(database):
    with Server(database, port=0) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        with psycopg.connect(host="127.0.0.1", port=server.port, dbname="minidb", autocommit=True) as connection:
            yield connection
    thread.join()


def test_python_objects_come_back_as_they_were_stored(db):
    db.execute(f"CREATE TABLE t ({', '.join(f'c{at} {name}' for at, name in enumerate(VALUES))})")
    db.execute(f"INSERT INTO t VALUES ({', '.join('?' * len(VALUES))})", list(VALUES.values()))
    assert db.execute("SELECT * FROM t").fetchall() == [tuple(VALUES.values())]
    assert db.execute("SELECT t FROM t").fetchall() == [(tuple(VALUES.values()),)]


@pytest.mark.parametrize(
    ("value", "state"), [([1, True], "42804"), ([[1]], "0A000"), (["\0"], "22021"), ({"a": object()}, "22023")]
)
def test_a_parameter_that_no_type_can_hold(db, value, state):
    with pytest.raises(minidb.Error) as caught:
        db.execute("SELECT cardinality(?::text[])", [value])
    assert caught.value.sqlstate == state


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_a_driver_sends_and_receives_each_type(client, placeholder):
    for name, value in VALUES.items():
        sent = Jsonb(value) if name == "jsonb" else value
        cursor = client.execute(f"SELECT {placeholder}::{name}", [sent], binary=placeholder == "%b")
        assert cursor.fetchall() == [(value,)], name
    cursor = client.execute(f"SELECT {placeholder}, ROW(1, NULL, 'a'::text)", [Json([1])], binary=True)
    assert cursor.fetchall() == [([1], (1, None, "a"))]


def test_any_of_a_list_in_a_plan_that_is_used_again(client):
    client.execute("CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t (day date, price numeric, m mood)")
    client.execute("INSERT INTO t VALUES ('2024-01-01', 1.5, 'ok'), ('2024-01-02', 2, 'sad')")
    query = "SELECT m FROM t WHERE day = ANY (%s) AND price = ANY (%s) AND m = ANY (%s)"
    for day, price, mood in [(1, "1.50", "ok"), (2, "2.0", "sad")] * 5:
        lists = [date(2024, 1, day)], [Decimal(price)], ["ok", "sad"]
        assert client.execute(query, lists, prepare=True).fetchall() == [(mood,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT ARRAY[ARRAY[1]]",
        "SELECT '[0:0]={1}'::int[]",
        "SELECT a[1][1] FROM t",
        "UPDATE t SET a[0] = 1",
        "UPDATE t SET a[1:2] = '{1,2}'",
        "SELECT '{1}'::positive[]",
        "CREATE TYPE pair AS (a int, b int)",
        "CREATE TABLE u AS SELECT t FROM t",
        "SELECT '({1})'::t",
    ],
)
def test_what_is_refused(db, sql):
    db.execute("CREATE TABLE t (a int[]); INSERT INTO t VALUES ('{1}'); CREATE DOMAIN positive int CHECK (VALUE > 0)")
    with pytest.raises(minidb.NotSupportedError):
        db.execute(sql)


def test_a_type_keeps_its_users_when_its_schema_and_name_change(db):
    db.execute("""CREATE SCHEMA s; CREATE TYPE s.e AS ENUM ('b', 'a'); CREATE TABLE t (x s.e DEFAULT 'a');
        CREATE VIEW v AS SELECT x FROM t WHERE x > 'b'::s.e;
        ALTER SCHEMA s RENAME TO other; ALTER TYPE other.e RENAME TO uuid; INSERT INTO t DEFAULT VALUES""")
    assert db.execute("SELECT * FROM v").fetchall() == [("a",)]
    assert "'b'::other.uuid" in db.execute("SELECT pg_get_viewdef('v')").fetchone()[0]


def test_the_catalog_shows_the_modifiers_of_an_array(db):
    db.execute("CREATE TABLE t (a numeric(4, 1)[], b varchar(2) ARRAY)")
    query = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 't'::regclass ORDER BY attnum"
    assert db.execute(query).fetchall() == [("numeric(4,1)[]",), ("character varying(2)[]",)]
