"""Two read/write splitters in front of the same servers: a throwaway Pgpool-II, and `minidb proxy`.

Each takes servers from `postgres_server()` and `postgres_server(standby_of=primary)`.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from examples.postgres import Postgres, free_port, wait_until_ready


def find_pgpool() -> str | None:
    """Debian keeps it off an ordinary user's PATH."""
    return shutil.which("pgpool") or shutil.which("pgpool", path="/usr/sbin")


@contextmanager
def running_pgpool(primary: Postgres, *standbys: Postgres, **settings: str) -> Iterator[str]:
    """Start Pgpool-II, and give its connection string. Like `minidb proxy`, it sends reads to the standbys."""
    with tempfile.TemporaryDirectory(prefix="minidb-pgpool-") as directory:
        port, folder = free_port(), Path(directory)
        options: dict[str, object] = {
            "listen_addresses": "127.0.0.1",
            "port": port,
            "pcp_listen_addresses": "",
            "pcp_port": free_port(),
            **dict.fromkeys(("socket_dir", "pcp_socket_dir", "wd_ipc_socket_dir", "logdir"), directory),
            "pid_file_name": folder / "pid",
            "pool_passwd": "",
            "num_init_children": 4,
            "sr_check_user": "postgres",
            "backend_clustering_mode": "streaming_replication",
            "load_balance_mode": "on",
        }
        for number, server in enumerate([primary, *standbys]):
            options[f"backend_hostname{number}"], options[f"backend_port{number}"] = "127.0.0.1", server.port
            options[f"backend_weight{number}"] = int(server is not primary or not standbys)
        lines = [f"{name} = '{value}'\n" for name, value in {**options, **settings}.items()]
        (folder / "pgpool.conf").write_text("".join(lines))
        (folder / "pcp.conf").touch()
        command = [find_pgpool() or "pgpool", "-n", "-f", f"{folder}/pgpool.conf", "-F", f"{folder}/pcp.conf"]
        address = f"host=127.0.0.1 port={port} user=postgres dbname=postgres"
        with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as pgpool:
            try:
                wait_until_ready("Pgpool-II", pgpool, lambda: _accepts(address), folder / "log")
                yield address
            finally:
                pgpool.send_signal(signal.SIGINT)  # after SIGTERM it would wait for its clients to leave


@contextmanager
def running_proxy(primary: Postgres, *standbys: Postgres) -> Iterator[str]:
    """Start `minidb proxy`, and give its connection string."""
    servers = [f"--primary=127.0.0.1:{primary.port}", *(f"--replica=127.0.0.1:{each.port}" for each in standbys)]
    command = [sys.executable, "-m", "minidb", "proxy", "--port=0", *servers]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as proxy:
        try:
            assert proxy.stdout is not None
            if not (greeting := proxy.stdout.readline()):
                raise RuntimeError(f"minidb proxy ended with status {proxy.wait()}")
            yield f"host=127.0.0.1 port={greeting.split()[-1]} user=postgres dbname=postgres"
        finally:
            proxy.terminate()


def _accepts(address: str) -> bool:
    with suppress(psycopg.OperationalError), psycopg.connect(address, connect_timeout=2):
        return True
    return False
