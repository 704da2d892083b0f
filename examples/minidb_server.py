"""`minidb serve` in a process of its own, for the tests and the benchmark."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from examples.postgres import free_port


class Minidb(NamedTuple):
    address: str
    process_id: int


@contextmanager
def minidb_server(*arguments: str) -> Iterator[Minidb]:
    port = free_port()
    command = [sys.executable, "-m", "minidb", "serve", f"--port={port}", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            if not any(b"minidb is ready" in line for line in server.stdout):
                raise RuntimeError(f"minidb serve ended with status {server.wait()}")
            yield Minidb(f"host=127.0.0.1 port={port} dbname=minidb", server.pid)
        finally:
            server.terminate()
