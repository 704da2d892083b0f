"""The engines, each started afresh for a workload. The peers get what they need to be at their best."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from ctypes.util import find_library
from importlib.util import find_spec

import psutil
from attrs import field, frozen
from psycopg.conninfo import make_conninfo

from examples.benchmark.clients import Client, Libmariadb, Libpq
from examples.benchmark.embedded import DuckDb, Sqlite
from examples.mariadb import find_server, running_mariadb
from examples.minidb_server import minidb_server
from examples.pgpool import find_pgpool, running_pgpool, running_proxy
from examples.postgres import find_program, free_port, postgres_server

MINIDB, POSTGRES, MARIADB, SQLITE, DUCKDB = "minidb", "PostgreSQL", "MariaDB", "sqlite3", "DuckDB"
MINIDB_FOR_MYSQL = "minidb, with its MySQL port open"
PROXY, PGPOOL = "minidb proxy", "Pgpool-II"

POSTGRES_SETTINGS = {
    "shared_buffers": "4GB",
    "work_mem": "512MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "8GB",
    "autovacuum": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
}
"""Enough memory that it never waits for the disk, and as little care for a crash as it allows: minidb takes none."""
MARIADB_SETTINGS = {
    "innodb_buffer_pool_size": "4G",
    "max_heap_table_size": "1G",
    "sort_buffer_size": "4M",
    "innodb_doublewrite": "0",
    "query_cache_type": "0",
    "query_cache_size": "0",
}

_NEEDS: dict[str, tuple[Callable[[], object], str]] = {
    POSTGRES: (lambda: find_program("initdb"), "Debian's postgresql"),
    "pgbench": (lambda: find_program("pgbench"), "Debian's postgresql"),
    MARIADB: (find_server, "Debian's mariadb-server"),
    "libmariadb": (lambda: find_library("mariadb"), "Debian's libmariadb3"),
    "sysbench": (lambda: shutil.which("sysbench"), "Debian's sysbench"),
    PGPOOL: (find_pgpool, "Debian's pgpool2"),
    DUCKDB: (lambda: find_spec("duckdb"), "the extra `benchmark`"),
}


def why_missing(name: str) -> str | None:
    """Why an engine or a client cannot be used here, or None if it can."""
    is_there, source = _NEEDS.get(name, (lambda: True, ""))
    return None if is_there() else f"{name} is not installed (it is in {source})"


@frozen
class Engine:
    name: str
    process: psutil.Process | None = None
    address: str | None = None
    """Where it speaks PostgreSQL's protocol."""
    mysql_port: int | None = None
    embedded: Client | None = None
    _clients: ExitStack = field(factory=ExitStack)

    def connect(
        self, database: str | None = None, mysql: bool = False, binary: bool = False, **settings: object
    ) -> Client:
        client: Client
        if self.embedded:
            return self.embedded
        if self.address and not mysql:
            client = Libpq(make_conninfo(self.address, dbname=database), binary)
        else:
            assert self.mysql_port
            client = Libmariadb(self.mysql_port, database or "minidb", binary)
        self._clients.callback(client.close)
        for name, value in settings.items():
            client.run(f"SET {name} = {value}")
        return client

    def run(self, *statements: str) -> None:
        client = self.connect()
        for statement in statements:
            client.run(statement)

    def create_table(self, definition: str) -> None:
        """minidb writes no log, so PostgreSQL need not either."""
        self.run(f"CREATE {'UNLOGGED' if self.name == POSTGRES else ''} TABLE {definition}")

    def settle(self) -> None:
        """After loading. A large scan would leave a table out of PostgreSQL's buffers, so it is put there."""
        if self.name == POSTGRES:
            tables = "FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
            self.run("CREATE EXTENSION IF NOT EXISTS pg_prewarm", f"SELECT pg_prewarm(oid) {tables}")
            self.run("VACUUM (FREEZE, ANALYZE)", "CHECKPOINT")

    def close(self) -> None:
        self._clients.close()


@contextmanager
def running(name: str) -> Iterator[Engine]:
    with _STARTERS[name](name) as engine, closing(engine):
        yield engine


@contextmanager
def _minidb(name: str) -> Iterator[Engine]:
    mysql_port = free_port()
    with minidb_server(*[f"--mysql-port={mysql_port}"] if name == MINIDB_FOR_MYSQL else []) as server:
        yield Engine(MINIDB, psutil.Process(server.process_id), server.address, mysql_port)


@contextmanager
def _postgres(name: str) -> Iterator[Engine]:
    with postgres_server(None, **POSTGRES_SETTINGS) as server:
        pid = int((server.data / "postmaster.pid").read_text().split()[0])
        yield Engine(name, psutil.Process(pid), server.address)


@contextmanager
def _proxy(name: str) -> Iterator[Engine]:
    """In front of a PostgreSQL of its own, whose memory is not counted."""
    running_in_front = running_pgpool if name == PGPOOL else running_proxy
    with postgres_server(None, **POSTGRES_SETTINGS) as primary, running_in_front(primary) as address:
        yield Engine(name, _youngest_child(), address)


@contextmanager
def _mariadb(name: str) -> Iterator[Engine]:
    with running_mariadb(**MARIADB_SETTINGS) as port:
        with closing(Libmariadb(port, None)) as client:
            client.run("CREATE DATABASE minidb")
        yield Engine(name, _youngest_child(), mysql_port=port)


@contextmanager
def _embedded(name: str) -> Iterator[Engine]:
    client: Client = Sqlite() if name == SQLITE else DuckDb()
    with closing(client):
        yield Engine(name, embedded=client)


def _youngest_child() -> psutil.Process:
    return max(psutil.Process().children(), key=psutil.Process.create_time)


_STARTERS = {
    MINIDB: _minidb,
    MINIDB_FOR_MYSQL: _minidb,
    POSTGRES: _postgres,
    MARIADB: _mariadb,
    PROXY: _proxy,
    PGPOOL: _proxy,
    SQLITE: _embedded,
    DUCKDB: _embedded,
}
