"""Where statements run, and that a session means through the proxy what it means on the primary."""

import os
import random
import struct
import subprocess
import threading
import tracemalloc
from contextlib import ExitStack, closing
from itertools import chain

import psycopg
import pytest

import minidb
from examples.pgpool import find_pgpool, running_pgpool, running_proxy
from minidb.kernel.session.database import Database
from minidb.tools import harmless
from minidb.tools.server.server import Server
from tests.tools.test_routing import OTHERS_FOR_THE_PRIMARY, READS

ON_STANDBY = "SELECT pg_is_in_recovery()"
PADDING = f"/* {'x' * 100_000} */"


def one(client, sql, *parameters, **options):
    return client.execute(sql, parameters or None, **options).fetchone()[0]


def test_a_standby_runs_what_is_routed_to_it(servers, connect):
    standby = connect(servers[1])

    def is_refused(sql):
        try:
            standby.execute(sql)
        except psycopg.Error as error:
            return error.sqlstate == "25006" or "recovery" in str(error)
        return False

    functions = standby.execute("""
        SELECT format('SELECT %s(%s)', proname, (
            SELECT string_agg(format('%L::%s', CASE WHEN kind = 'regclass'::regtype THEN 's' ELSE '1' END,
                                     kind::regtype), ', ') FROM unnest(proargtypes) kind))
        FROM pg_proc WHERE provolatile = 'v' AND pronamespace = 11 AND proname !~ 'sleep'""")
    texts = [*READS, *OTHERS_FOR_THE_PRIMARY, *(sql for (sql,) in functions)]
    reads = [sql for sql in texts if minidb.route(sql).target == "replica" and "COPY" not in sql]
    assert len(reads) > 15
    assert [sql for sql in reads if is_refused(sql)] == []
    assert all(map(is_refused, ["SELECT nextval('s')", "SELECT * FROM t FOR SHARE", "SELECT pg_current_wal_lsn()"]))


def test_the_harmless_names_are_built_in_and_few_are_volatile(servers, connect):
    primary = connect(servers[0])
    built_in = "SELECT proname, bool_or(provolatile = 'v') FROM pg_proc WHERE pronamespace = 11 GROUP BY 1"
    is_volatile = dict(primary.execute(built_in).fetchall())
    assert is_volatile.keys() >= harmless.PRIMARY_FUNCTIONS
    assert {name for (name,) in primary.execute("SELECT oprname FROM pg_operator")} >= harmless.OPERATORS
    volatile = {name for name in harmless.READING_FUNCTIONS - harmless.SPECIAL_FORMS if is_volatile[name]}
    assert {name for name in volatile if not name.endswith("_size")} == {
        *("clock_timestamp", "timeofday", "random", "gen_random_uuid", "pg_sleep"),
        *("pg_is_in_recovery", "pg_last_wal_replay_lsn", "pg_partition_ancestors"),
    }


def test_psql_through_the_command(servers, psql_program):
    script = f"""{ON_STANDBY}; COPY ({ON_STANDBY}) TO STDOUT; BEGIN; {ON_STANDBY}; CREATE TABLE copied (a int);
        COPY copied FROM STDIN;\n7\n\\.\nCOPY copied TO STDOUT; ROLLBACK;\n\\dt t"""
    with running_proxy(*servers) as address:
        output = subprocess.check_output([psql_program, "-XAtq", address], input=script, text=True)
    assert output.split() == ["t", "t", "f", "7", "public|t|table|postgres"]


def test_a_transaction_stays_on_the_primary_even_when_it_has_failed(client, eventually):
    with client.transaction(force_rollback=True):
        client.execute("INSERT INTO t VALUES (2)")
        assert one(client, "SELECT count(*) FROM t") == 2
        with pytest.raises(psycopg.errors.DivisionByZero):
            client.execute("SELECT 1 / 0")
        with pytest.raises(psycopg.errors.InFailedSqlTransaction):
            client.execute("SELECT 1")
    eventually(lambda: one(client, ON_STANDBY))


def test_a_read_that_the_replica_refuses_runs_once_on_the_primary(client, eventually):
    first = one(client, "SELECT id FROM secretly_writes")
    assert one(client, "SELECT id + %s FROM secretly_writes", 0) == first + 1
    eventually(lambda: one(client, ON_STANDBY))


def test_the_lists_reach_the_router(servers, start_proxy, connect):
    client = connect(start_proxy(*(each.port for each in servers), writing_functions=["abs"], primary_patterns=["now"]))
    assert [one(client, ON_STANDBY + rest) for rest in ("", " -- NOW", ", abs(1)")] == [True, False, False]
    assert not one(client, ON_STANDBY)  # the listed function has pinned the client


def test_plain_settings_follow_the_client_to_the_replica(proxy, connect):
    client = connect(proxy, options="-c work_mem=7MB")
    for sql in "SET datestyle = German", "SET datestyle = MDY", "SET app.x = 'é'", "SET TIME ZONE 'Asia/Tokyo'":
        client.execute(sql)
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        client.execute("SET work_mem = 'wrong'")
    shown = ON_STANDBY + "".join(f", current_setting('{name}')" for name in ("datestyle", "app.x", "work_mem"))
    assert client.execute(shown).fetchone() == (True, "German, MDY", "é", "7MB")
    client.execute("RESET ALL", binary=True)  # by the extended protocol
    assert client.execute(shown).fetchone() == (True, "ISO, MDY", "", "7MB")


@pytest.mark.parametrize(
    "sql",
    [
        "BEGIN; SET search_path = ''; COMMIT",
        "SELECT set_config('search_path', '', false)",
        "SET ROLE guarded",
        "SET standard_conforming_strings = off",
        "DO 'BEGIN END'",
        "CREATE /**/ TEMP TABLE t (a int)",
        "SELECT 5 AS a INTO\ttemporary t",
        "CREATE TABLE pg_temp.t ()",
        f"INSERT INTO sink DEFAULT VALUES {PADDING}; CREATE TEMP TABLE t AS SELECT 5",
        f"SELECT {PADDING} set_config('search_path', '', false)",
    ],
    ids=lambda sql: sql[:30],
)
def test_other_session_state_pins_the_client(client, sql):
    assert one(client, ON_STANDBY)
    client.execute(sql)
    assert not one(client, ON_STANDBY)


def test_prepared_statements_and_notifications_need_no_pin(client, servers, connect, eventually):
    client.execute("LISTEN news; PREPARE p AS SELECT 5 AS temp")
    assert one(client, "EXECUTE p") == 5
    eventually(lambda: one(client, ON_STANDBY))
    assert [one(client, ON_STANDBY + " AND %s", True, prepare=True) for _ in range(3)] == [True] * 3
    with client.transaction():
        assert not one(client, ON_STANDBY + " AND %s", True, prepare=True)
    connect(servers[0]).execute("NOTIFY news, 'hello'")
    assert [each.payload for each in client.notifies(timeout=20, stop_after=1)] == ["hello"]
    eventually(lambda: one(client, ON_STANDBY))


def test_a_prepared_statement_keeps_the_meaning_that_it_was_parsed_with(client):
    sql = "SELECT extract(epoch FROM timestamptz '1970-01-01')"
    with client.transaction():
        assert one(client, sql, prepare=True) == 0
    client.execute("SET timezone = 'Asia/Tokyo'")
    assert one(client, sql, prepare=True) == 0


@pytest.mark.parametrize("name", [b"named", b""])
@pytest.mark.parametrize("sql", [b"SELECT a FROM migrated", b"SELECT a = $1 FROM migrated"])
def test_a_replica_that_is_behind_a_migration_does_not_run_what_was_described_after_it(
    servers, proxy, connect, wire, paused_replay, name, sql
):
    """Otherwise the client would take the bytes of an integer for those of a real."""
    primary = connect(servers[0])
    client, one_as_real = wire(proxy), struct.pack(">if", 4, 1)
    values = b"\0\1" + one_as_real if b"$1" in sql else b"\0\0"

    def run():
        client.send((b"B", b"\0%b\0\0\1\0\1%b\0\1\0\1" % (name, values)), (b"E", bytes(5)), (b"S", b""))
        return dict(client.until())[b"D"][2:]

    primary.execute("DROP TABLE IF EXISTS migrated; CREATE TABLE migrated AS SELECT 1 AS a")
    with paused_replay():
        primary.execute("ALTER TABLE migrated ALTER a TYPE real")
        client.send((b"P", b"%b\0%b\0\0\0" % (name, sql)), (b"D", b"S%b\0" % name), (b"S", b""))
        client.until()
        assert [run(), run()] == [b"\0\0\0\1\1" if b"$1" in sql else one_as_real] * 2


def test_copy_by_the_extended_protocol(proxy, wire):
    client, sync = wire(proxy), (b"S", b"")
    client.send((b"P", b"\0COPY sink (id) FROM STDIN\0\0\0"), (b"B", bytes(8)), (b"E", bytes(5)), sync)
    client.until(b"G")
    client.send((b"d", b"1\n"), (b"c", b""), sync, (b"Q", b"SELECT 1\0"))
    assert [client.until()[-2][1] for _ in range(2)] == [b"COPY 1\0", b"SELECT 1\0"]


def test_a_pipeline_larger_than_the_sockets_hold(client, eventually):
    with client.pipeline():
        cursors = [client.execute("SELECT %s::text", [f"{number:50000}"]) for number in range(300)]
    assert [int(cursor.fetchone()[0]) for cursor in cursors] == list(range(300))
    eventually(lambda: one(client, ON_STANDBY))


def test_long_messages_are_streamed(servers, proxy, connect, wire, eventually):
    data, client = os.urandom(10_000_000), wire(proxy)
    literal = b"INSERT INTO sink (data) VALUES ('\\x%b') RETURNING id\0" % data.hex().encode()
    message = b"Q" + (len(literal) + 4).to_bytes(4) + literal
    tracemalloc.start()
    client.socket.sendall(message)
    answer = client.until()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    assert one(connect(servers[0]), "SELECT data FROM sink WHERE id = %s", int(answer[1][1][6:]), binary=True) == data
    eventually(lambda: client.query(ON_STANDBY) or client.until()[1][1].endswith(b"t"))
    assert one(connect(proxy), "SELECT %b", data, binary=True) == data
    assert one(connect(proxy), f"SELECT repeat('ab', 1000000) WHERE ({ON_STANDBY})") == "ab" * 1_000_000


def test_random_conversations_get_the_answers_of_the_primary(servers, proxy, wire):
    choose = random.Random(0).choice
    texts = [b"SELECT 1", b"SELECT 2, 3", b"VALUES (4), (5)", b"SELECT 1 / 0", b"SELECT a FROM t FOR SHARE", b"oops"]
    texts += [b"", b"SELECT extract(hour FROM timestamptz '2020-01-01Z'), timestamptz '2020-01-01'"] * 2
    commands = [b"BEGIN", b"ROLLBACK", b"ROLLBACK", b"DEALLOCATE a", b"SET timezone = 3", b"RESET timezone"]

    def request():
        name = choose([b"", b"", b"a", b"b"])
        parse = (b"P", b"%b\0%b\0\0\0" % (name, choose(texts + commands[:2])))
        run = [(b"B", b"\0%b\0" % name + bytes(6)), (b"E", b"\0\0\0\0" + choose([b"\0", b"\1"]))]
        described = [run[0], (b"D", b"P\0"), run[1]]
        others = [[parse], [(b"C", b"S%b\0" % name)], [(b"D", b"S%b\0" % name)], [*run, parse], [parse, (b"H", b"")]]
        extended = choose([run, run, described, [parse, *run], [parse, *described], *others])
        return choose([[(b"Q", choose(texts + commands) + b"\0")], *[[*extended, (b"S", b"")]] * 3])

    for _ in range(20):
        clients, history = [wire(servers[0]), wire(proxy)], []
        for _ in range(100):
            history.append(requests := [request() for _ in range(choose([1, 1, 1, 3]))])
            for client in clients:
                client.send(*chain(*requests))
            expected, answers = ([client.until() for _ in requests] for client in clients)
            assert answers == expected, history[-5:]
        for client in clients:
            client.close()


def test_in_front_of_two_minidb_servers(start_proxy, connect):
    with ExitStack() as stack:
        servers = []
        for name in "primary", "replica":
            servers.append(stack.enter_context(Server(stack.enter_context(closing(Database())), port=0)))
            threading.Thread(target=servers[-1].serve_forever).start()
            connect(servers[-1], dbname="minidb").execute(f"CREATE TABLE who AS SELECT '{name}' AS name")
        proxy = start_proxy(*(server.port for server in servers))
        reader, writer = connect(proxy, dbname="minidb"), connect(proxy, dbname="minidb")
        writer.execute("UPDATE who SET name = name || %s", ["!"])
        assert [one(writer, "SELECT name FROM who") for _ in range(2)] == ["primary!"] * 2  # minidb has no WAL
        reader.execute("SET timezone = 'Asia/Tokyo'")
        assert one(reader, "SELECT name FROM who WHERE %s", True, prepare=True) == "replica"
        servers[1].close()
        assert one(reader, "SELECT name FROM who WHERE %s", True, prepare=True) == "primary!"


def test_pgpool_splits_the_same_way(servers):
    if not find_pgpool():
        pytest.skip("needs Pgpool-II")
    with running_pgpool(*servers) as address, psycopg.connect(address, autocommit=True) as client:
        assert one(client, "SELECT current_setting('port')::int") == servers[1].port
        assert one(client, "INSERT INTO sink DEFAULT VALUES RETURNING current_setting('port')::int") == servers[0].port
