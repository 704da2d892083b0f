"""Throwaway PostgreSQL servers on loopback: the peer in benchmarks, and the oracle in tests."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

DEBIAN_PROGRAMS = "/usr/lib/postgresql/15/bin"
STARTUP_SECONDS = 60


def find_program(name: str) -> str | None:
    """Debian keeps the server's programs off the PATH."""
    return shutil.which(name, path=DEBIAN_PROGRAMS) or shutil.which(name)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_ready(name: str, server: subprocess.Popen[bytes], is_ready: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while not is_ready():
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{name} did not start:\n{log.read_text() if log.exists() else ''}")
        time.sleep(0.05)


class Postgres:
    def __init__(self, directory: str) -> None:
        self.directory, self.data = directory, Path(directory, "data")
        self.port = free_port()
        self.address = f"host=127.0.0.1 port={self.port} user=postgres dbname=postgres"
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(directory, self._user)

    def run(self, program: str, *arguments: str) -> None:
        command = [find_program(program) or program, "-D", str(self.data), *arguments]
        subprocess.run(command, user=self._user, cwd=self.directory, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.run("pg_ctl", "--wait", f"--log={self.directory}/log", "start")

    def stop(self, mode: str = "immediate") -> None:
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "--wait", f"--mode={mode}", "stop")


@contextmanager
def postgres_server(standby_of: Postgres | None = None, **settings: str) -> Iterator[Postgres]:
    """Start a new server with minidb's defaults (UTF8, the C collation, UTC), or a streaming standby of another."""
    with tempfile.TemporaryDirectory(prefix="minidb-postgres-") as directory:
        server = Postgres(directory)
        if standby_of:  # the copy includes the primary's settings
            server.run("pg_basebackup", "-d", standby_of.address, "--write-recovery-conf", "-c", "fast", "--no-sync")
        else:
            server.run("initdb", "--encoding=UTF8", "--locale=C", "--auth=trust", "--username=postgres", "--no-sync")
        place = {"listen_addresses": "127.0.0.1", "port": server.port, "unix_socket_directories": ""}
        chosen = {"fsync": "off", "timezone": "UTC", **place, **settings}
        with (server.data / "postgresql.auto.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in chosen.items())
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def running_postgres(**settings: str) -> Iterator[str]:
    """Start a new server, and give its connection string."""
    with postgres_server(None, **settings) as server:
        yield server.address
