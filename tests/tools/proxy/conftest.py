"""A real primary with a streaming standby, and a proxy in front of them, all on loopback."""

import threading
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest

from examples.postgres import find_program, postgres_server
from minidb.tools.proxy import Address, Proxy, replicas
from tests.kernel.server.conftest import Wire

SCHEMA = """
CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE SEQUENCE s;
CREATE TABLE sink (id serial, data bytea);
CREATE FUNCTION writes() RETURNS int AS 'INSERT INTO sink DEFAULT VALUES RETURNING id' LANGUAGE sql;
CREATE VIEW secretly_writes AS SELECT writes() AS id;
CREATE USER guarded PASSWORD 'right'; CREATE USER trusted_by_standby PASSWORD 'right';
"""


@pytest.fixture(scope="package")
def servers():
    if not find_program("pg_basebackup"):
        pytest.skip("needs a PostgreSQL server installed")

    def require_password(server, users):
        rules = server.data / "pg_hba.conf"
        rules.write_text(f"host all {users} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
        server.run("pg_ctl", "reload")

    with postgres_server(wal_writer_delay="10ms", autovacuum="off") as primary:
        with psycopg.connect(primary.address) as connection:
            connection.execute(SCHEMA)
        require_password(primary, "guarded")
        with postgres_server(primary) as standby:
            require_password(primary, "trusted_by_standby")
            yield primary, standby


@pytest.fixture
def start_proxy(monkeypatch, capfd):
    monkeypatch.setattr(replicas, "RETRY_SECONDS", 0.05)

    def start(*ports, **options):
        primary, *others = (Address("127.0.0.1", port) for port in ports)
        proxy = stack.enter_context(Proxy(0, primary, others, **options))
        threading.Thread(target=proxy.serve_forever).start()
        return proxy

    with ExitStack() as stack:
        yield start
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def proxy(servers, start_proxy):
    return start_proxy(*(server.port for server in servers))


@pytest.fixture
def connect():
    def connect(server, **options):
        defaults = {"user": "postgres", "dbname": "postgres", "autocommit": True}
        return stack.enter_context(closing(psycopg.connect(host="127.0.0.1", port=server.port, **defaults | options)))

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def client(proxy, connect):
    return connect(proxy)


@pytest.fixture
def paused_replay(servers, connect, eventually):
    """Inside this, the standby has all that was written before and nothing that is written since."""
    primary, standby = map(connect, servers)

    @contextmanager
    def paused_replay():
        position = primary.execute("SELECT pg_current_wal_lsn()").fetchone()
        eventually(lambda: standby.execute("SELECT pg_last_wal_replay_lsn() >= %s", position).fetchone()[0])
        standby.execute("SELECT pg_wal_replay_pause()")
        try:
            eventually(lambda: standby.execute("SELECT pg_get_wal_replay_pause_state()").fetchone() == ("paused",))
            yield
        finally:
            standby.execute("SELECT pg_wal_replay_resume()")

    return paused_replay


@pytest.fixture
def wire():
    def wire(server):
        connection = stack.enter_context(closing(Wire(server.port)))
        connection.log_in()
        return connection

    with ExitStack() as stack:
        yield wire
