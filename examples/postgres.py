"""A throwaway PostgreSQL server on loopback: the peer in benchmarks, and the oracle in tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DEBIAN_PROGRAMS = "/usr/lib/postgresql/15/bin"


def find_program(name: str) -> str | None:
    """Debian keeps the server's programs off the PATH."""
    return shutil.which(name, path=DEBIAN_PROGRAMS) or shutil.which(name)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running_postgres(**settings: str) -> Iterator[str]:
    """Start a new server with minidb's defaults (UTF8, the C collation, UTC), and give its connection string."""
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="minidb-postgres-") as directory:
        if user:
            shutil.chown(directory, user)

        def run(program: str, *arguments: str) -> None:
            command = [find_program(program) or program, "-D", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--encoding=UTF8", "--locale=C", "--auth=trust", "--username=postgres", "--no-sync")
        port = free_port()
        fixed = {"listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": "", "timezone": "UTC"}
        lines = [f"{name} = '{value}'\n" for name, value in {"fsync": "off", **fixed, **settings}.items()]
        Path(directory, "data", "postgresql.auto.conf").write_text("".join(lines))
        run("pg_ctl", "--wait", f"--log={directory}/log", "start")
        try:
            yield f"host=127.0.0.1 port={port} user=postgres dbname=postgres"
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")
