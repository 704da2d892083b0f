"""Both servers, each in processes of its own, and the one client that talks to either: libpq."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import pq

from examples.postgres import free_port

POSTGRES_SETTINGS = {"shared_buffers": "4GB", "work_mem": "512MB", "max_wal_size": "8GB", "autovacuum": "off"}
"""Enough memory that PostgreSQL never needs the disk."""


@contextmanager
def running_minidb(*arguments: str) -> Iterator[str]:
    port = free_port()
    command = [sys.executable, "-m", "minidb", "serve", "--port", str(port), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            if not any(b"minidb is ready" in line for line in server.stdout):
                raise RuntimeError(f"minidb serve ended with status {server.wait()}")
            yield f"host=127.0.0.1 port={port} dbname=minidb"
        finally:
            server.terminate()


class Client:
    """Results stay inside libpq, so no time goes into making Python objects of them."""

    def __init__(self, address: str, **settings: object) -> None:
        self.connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)
        for name, value in settings.items():
            self.run(f"SET {name} = {value}")

    def run(self, sql: str, binary: bool = False) -> pq.abc.PGresult:
        result = self.connection.pgconn.exec_params(sql.encode(), None, result_format=int(binary))
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise RuntimeError(result.get_error_message())
        return result

    def column(self, sql: str, binary: bool = False) -> list[bytes]:
        result = self.run(sql, binary)
        return [result.get_value(row, 0) or b"" for row in range(result.ntuples)]

    def copy(self, sql: str, data: bytes) -> None:
        with self.connection.cursor().copy(sql.encode()) as copy:
            copy.write(data)
