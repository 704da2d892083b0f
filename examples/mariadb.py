"""A throwaway MariaDB server on loopback: the peer in benchmarks, and the oracle for MySQL's protocol in tests."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from examples.postgres import free_port, wait_until_ready


def find_server() -> str | None:
    """Debian keeps it off an ordinary user's PATH."""
    return shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")


@contextmanager
def running_mariadb(**settings: str) -> Iterator[int]:
    """Start a new server with minidb's defaults (utf8mb4, UTC, names in lower case, any user), and give its port.

    It has no databases yet, not even its own one of accounts, which takes seconds to install.
    """
    with tempfile.TemporaryDirectory(prefix="minidb-mariadb-") as directory:
        port, log = free_port(), Path(directory, "log")
        place = {"datadir": directory, "tmpdir": directory, "socket": f"{directory}/socket", "log_error": log}
        access = {"bind_address": "127.0.0.1", "port": port, "skip_grant_tables": "on", "secure_file_priv": directory}
        defaults = {"character_set_server": "utf8mb4", "collation_server": "utf8mb4_general_ci"}
        defaults |= {"default_time_zone": "+00:00", "lower_case_table_names": "1"}
        options = {**place, **access, **defaults, "innodb_flush_log_at_trx_commit": "0", **settings}
        if os.geteuid() == 0:
            options["user"] = getpass.getuser()  # MariaDB runs as root only if told to
        command = [find_server() or "mariadbd", "--no-defaults", *(f"--{name}={options[name]}" for name in options)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                wait_until_ready("MariaDB", server, lambda: _greets(port), log)
                yield port
            finally:
                server.kill()  # it has nothing to save


def _greets(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1) as connection:
        return bool(connection.recv(1))
    return False
