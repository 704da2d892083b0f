"""A client reads its own writes, and a call that changes its session keeps it on the primary."""

import struct

import psycopg
import pytest

from examples.postgres import postgres_server
from minidb.tools.proxy import positions
from tests.tools.proxy.test_splitting import ON_STANDBY, one

SYNC = (b"S", b"")
TENANTS = """
CREATE TABLE note (tenant text); INSERT INTO note VALUES ('a'), ('b'); CREATE TABLE visit (tenant text);
ALTER TABLE note ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON note USING (tenant = current_setting('app.tenant', true));
CREATE FUNCTION login(text) RETURNS text AS $$SELECT set_config('app.tenant', $1, false)$$ LANGUAGE sql;
CREATE OPERATOR ==> (FUNCTION = login, RIGHTARG = text);
CREATE PROCEDURE enter(text) AS 'SELECT login($1)' LANGUAGE sql;
CREATE USER app; GRANT ALL ON note, visit TO app;
"""
MANY_ROWS = "('it''s (a), f(x)'), " * 5000


def insert(client):
    client.execute("INSERT INTO mine VALUES (1)")


def insert_prepared(client):
    client.execute("INSERT INTO mine VALUES (%s)", [1], prepare=True)


def insert_in_transaction(client):
    with client.transaction():
        insert(client)


def insert_in_pipeline(client):
    with client.pipeline():
        insert_prepared(client)
        client.execute("SELECT 1")


def insert_without_waiting_for_the_log(client):
    client.execute("SET synchronous_commit = off")
    insert(client)


def insert_many_rows(client):
    client.execute("INSERT INTO mine VALUES " + "(NULL), " * 10_000 + "(1)")


def insert_through_a_view(client):
    client.execute("TABLE adds_to_mine")


def copy(client):
    with client.cursor().copy("COPY mine FROM STDIN") as rows:
        rows.write_row([1])


def alter(client):
    client.execute("ALTER TABLE mine DROP a, ADD a int DEFAULT 1")


@pytest.fixture
def mine(servers, connect):
    primary = connect(servers[0])
    primary.execute("""
        CREATE TABLE mine AS SELECT 0 AS a;
        CREATE FUNCTION add() RETURNS void AS 'INSERT INTO mine VALUES (1)' LANGUAGE sql;
        CREATE VIEW adds_to_mine AS SELECT add()::text""")
    yield primary
    primary.execute("DROP TABLE mine; DROP FUNCTION add CASCADE")


@pytest.mark.parametrize(
    "write",
    [
        *(insert, insert_prepared, insert_in_transaction, insert_in_pipeline, insert_without_waiting_for_the_log),
        *(insert_many_rows, insert_through_a_view, copy, alter),
    ],
)
def test_a_client_reads_its_writes_and_then_returns_to_the_replica(
    proxy, connect, mine, paused_replay, eventually, write
):
    writer, other = connect(proxy), connect(proxy)

    def read(client, **options):
        return client.execute(ON_STANDBY + ", sum(a) FROM mine", **options).fetchone()

    with paused_replay():
        assert read(writer) == (True, 0)
        write(writer)
        assert [read(writer), read(writer, binary=True), read(writer, prepare=True)] == [(False, 1)] * 3
        assert read(other) == (True, 0)
    eventually(lambda: read(writer) == (True, 1))
    with paused_replay():
        insert(writer)
        assert read(writer) == (False, 2)


def test_a_write_that_is_committed_with_no_command_tag_is_read(proxy, wire, mine, paused_replay):
    client, one_row = wire(proxy), (b"E", b"\0\0\0\0\1")
    with paused_replay():
        client.send((b"P", b"\0INSERT INTO mine VALUES (1), (2) RETURNING a\0\0\0"), (b"B", bytes(8)), one_row, SYNC)
        client.query("SELECT sum(a) FROM mine")
        assert b"C" not in dict(client.until())
        assert dict(client.until())[b"D"].endswith(b"3")


def test_later_writes_of_others_do_not_keep_a_client_on_the_primary(client, mine, paused_replay):
    with paused_replay():
        insert(client)
        assert not one(client, ON_STANDBY)
        insert(mine)
    with paused_replay():
        insert(mine)
        assert one(client, ON_STANDBY)


def test_a_replica_reaches_the_end_of_a_log_whose_last_page_is_full(servers, client, connect, eventually, monkeypatch):
    found, end_of_log = [], positions.end_of_log
    monkeypatch.setattr(positions, "end_of_log", lambda ask: found.append(end_of_log(ask)) or found[-1])
    client.execute("INSERT INTO sink DEFAULT VALUES")
    connect(servers[0]).execute("SELECT pg_switch_wal()")
    eventually(lambda: one(client, ON_STANDBY))
    assert [position % 8192 for position in found] == [0]


def test_a_replica_that_cannot_tell_its_position_gets_no_reads_after_a_write(servers, start_proxy, connect):
    port = "SELECT current_setting('port')::int"
    with postgres_server() as not_a_standby:
        client = connect(start_proxy(servers[0].port, not_a_standby.port))
        assert one(client, port) == not_a_standby.port
        client.execute("INSERT INTO sink DEFAULT VALUES")
        assert [one(client, port), one(client, port)] == [servers[0].port] * 2


@pytest.fixture(scope="module")
def tenants(servers):
    with psycopg.connect(servers[0].address) as primary:
        primary.execute(TENANTS)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT login('b')",
        "SELECT * FROM public.\"login\"('b')",
        "SELECT ==> 'b'",
        "SELECT ('b'::text).login",
        "INSERT INTO visit VALUES (login('b'))",
        f"INSERT INTO visit VALUES {MANY_ROWS} (login('b')), {MANY_ROWS} ('')",
        f"INSERT INTO visit VALUES {MANY_ROWS} (E'\\''), (login('b')), (E'\\'')",
        "WITH v AS (INSERT INTO visit VALUES (login('b'))) SELECT",
        "PREPARE p AS SELECT login($1); EXECUTE p ('b')",
        "CALL enter('b')",
        "DO $$BEGIN PERFORM login('b'); END$$",
    ],
    ids=lambda sql: sql[-30:],
)
def test_row_level_security_follows_a_login_function(proxy, connect, tenants, paused_replay, sql):
    with paused_replay():
        client = connect(proxy, user="app")
        client.execute("SET app.tenant = 'a'")
        assert client.execute(ON_STANDBY + ", tenant FROM note").fetchall() == [(True, "a")]
    client.execute(sql, binary=";" not in sql)  # by the extended protocol where that is possible
    with client.transaction():
        assert client.execute("TABLE note").fetchall() == [("b",)]
    connect(proxy).execute("INSERT INTO sink DEFAULT VALUES")  # its commit sends all of the log to the standby
    with paused_replay():
        assert client.execute(ON_STANDBY + ", tenant FROM note").fetchall() == [(False, "b")]


def test_a_function_call_message_pins(servers, proxy, connect, wire, tenants):
    client, number = wire(proxy), one(connect(servers[0]), "SELECT 'login'::regproc::oid")
    client.send((b"F", struct.pack(">IhhicH", number, 0, 1, 1, b"b", 0)))
    client.until()
    client.query("SELECT current_setting('app.tenant', true)")
    assert dict(client.until())[b"D"].endswith(b"b")
