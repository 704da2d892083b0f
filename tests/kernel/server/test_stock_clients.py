"""psycopg and psql, used as anyone would use them."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import psycopg
import pytest

VALUES = {
    "boolean": True,
    "smallint": -3,
    "integer": 70_000,
    "bigint": 2**40,
    "real": 0.5,
    "double precision": 1e-300,
    "numeric": Decimal("-12345.600"),
    "text": "naïve " * 100,
    "varchar(9)": "",
    "char(2)": "ab",
    "bytea": b"\0\xff\0",
    "date": date(1999, 12, 31),
    "time": time(1, 2, 3, 400),
    "timestamp": datetime(2024, 2, 29, 12, 0, 0, 5),
    "timestamptz": datetime(1970, 1, 1, tzinfo=UTC),
    "interval": timedelta(days=-3, seconds=5),
}


@pytest.mark.parametrize("direct", ["on", "off"])
@pytest.mark.parametrize("binary", [False, True])
def test_every_type_comes_back(client, binary, direct):
    client.execute(f"SET enable_direct_send = {direct}")
    client.execute(f"CREATE TABLE t ({', '.join(f'c{number} {name}' for number, name in enumerate(VALUES))})")
    rows = [tuple(VALUES.values()), (None,) * len(VALUES)] * 5
    client.cursor().executemany(f"INSERT INTO t VALUES ({', '.join(['%b' if binary else '%t'] * len(VALUES))})", rows)
    assert client.execute("SELECT * FROM t", binary=binary).fetchall() == rows


@pytest.mark.parametrize("binary", [False, True])
def test_rows_from_workers(client, binary):
    client.execute("CREATE TABLE t AS SELECT n, (n * n)::text AS s FROM generate_series(1::bigint, 40000) AS n")
    client.execute("SET debug_parallel_query = on; SET debug_expire_batches = on")
    rows = client.execute("SELECT * FROM t WHERE n %% %s = 0", [2], binary=binary).fetchall()
    assert sorted(rows) == [(n, str(n * n)) for n in range(2, 40001, 2)]


def test_a_huge_value(client):
    text = "x" * 10_000_000
    assert client.execute("SELECT %s::text, 1", [text]).fetchall() == [(text, 1)]


def test_an_endless_result_streams(client):
    rows = client.cursor().stream("SELECT generate_series(1, 1000000000000000)")
    assert [next(rows), next(rows)] == [(1,), (2,)]
    client.pgconn.finish()


def test_a_failed_pipeline_leaves_nothing(client):
    client.execute("CREATE TABLE t (a int NOT NULL)")
    with pytest.raises(psycopg.errors.NotNullViolation):
        client.cursor().executemany("INSERT INTO t VALUES (%s)", [[1], [None], [3]])
    assert client.execute("SELECT count(*) FROM t").fetchall() == [(0,)]


def test_prepared_statements_across_a_rollback(connect):
    client = connect(autocommit=False, prepare_threshold=0)
    for number in range(3):
        assert client.execute("SELECT %s + 1", [number]).fetchall() == [(number + 1,)]
        client.rollback()


def test_several_clients_at_once(connect, client):
    client.execute("CREATE TABLE t (who int, n int)")

    def work(who):
        own = connect()
        for number in range(10):
            with own.transaction():
                own.execute("INSERT INTO t VALUES (%s, %s)", [who, number])
                own.execute("INSERT INTO t VALUES (%s, %s)", [who, -number])
            assert own.execute("SELECT sum(n) FROM t").fetchall() == [(0,)]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert client.execute("SELECT count(*) FROM t").fetchall() == [(80,)]


def test_a_reader_that_stalls_blocks_nobody(wire, client):
    stalled = wire()
    stalled.log_in()
    stalled.send((b"Q", b"SELECT generate_series(1, 1000000000000000)\0"))
    stalled.until(b"D")
    assert client.execute("CREATE TABLE t AS SELECT 1").rowcount == 1


def test_copy_cannot_reach_the_servers_files(client, tmp_path):
    (tmp_path / "in").write_text("1\n")
    client.execute("CREATE TABLE t (a int)")
    for sql in (f"COPY t FROM '{tmp_path}/in'", f"COPY t TO '{tmp_path}/out'"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            client.execute(sql)
    assert not (tmp_path / "out").exists()


def test_psql(server, psql_program, tmp_path):
    (tmp_path / "in.csv").write_text('1,"a,b"\n2,\n')
    script = r"""
        CREATE TABLE t (n int, s text);
        \copy t FROM 'in.csv' csv
        SELECT nmae FROM t;
        SELECT * FROM t ORDER BY n DESC;
        \copy (SELECT * FROM t) TO 'out.csv' csv header
    """
    command = [psql_program, "-X", "-A", "-h", "127.0.0.1", "-p", str(server.port), "-U", "ada"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    done = subprocess.run(command, input=script, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["CREATE TABLE", "COPY 2", "n|s", "2|", "1|a,b", "(2 rows)", "COPY 2"]
    assert "LINE 1: SELECT nmae FROM t;\n               ^\n" in done.stderr
    assert (tmp_path / "out.csv").read_text() == 'n,s\n1,"a,b"\n2,\n'


@pytest.mark.parametrize("direct", ["on", "off"])
def test_the_time_zone_is_reported_and_used(connect, direct):
    client = connect(options=f"-c TimeZone=asia/tokyo -c enable_direct_send={direct}")
    assert client.info.parameter_status("TimeZone") == "Asia/Tokyo"
    client.execute("SET TIME ZONE 'Europe/Paris'")
    assert client.info.parameter_status("TimeZone") == "Europe/Paris"
    query = "SELECT %s::timestamptz", ["2024-07-01 12:00"]
    assert client.execute(*query).pgresult.get_value(0, 0) == b"2024-07-01 12:00:00+02"
    assert client.execute(*query, binary=True).fetchone() == (datetime(2024, 7, 1, 10, tzinfo=UTC),)
