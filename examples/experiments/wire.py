"""A server in a process of its own, and a client that only collects the bytes, so that the time is the server's."""

import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

READY_FOR_QUERY = b"Z\0\0\0\x05I"


class Wire:
    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._exchange(b"", struct.pack(">HH", 3, 0) + b"user\0student\0database\0minidb\0\0")

    def execute(self, sql: str) -> bytearray:
        """All the messages of the answer."""
        return self._exchange(b"Q", sql.encode() + b"\0")

    def _exchange(self, kind: bytes, body: bytes) -> bytearray:
        self._link.sendall(kind + struct.pack(">I", 4 + len(body)) + body)
        answer = bytearray()
        while not answer.endswith(READY_FOR_QUERY):
            if not (piece := self._link.recv(2**18)):
                raise ConnectionError("the server closed the connection")
            answer += piece
        if b"SERROR\0" in (end := answer[-1000:]):
            raise RuntimeError(end[end.index(b"SERROR\0") :].replace(b"\0", b" ").decode(errors="replace"))
        return answer


@contextmanager
def served() -> Iterator[Wire]:
    command, checkout = [sys.executable, "-m", "minidb", "serve", "--port=0"], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            greeting = server.stdout.readline().split()  # ... psql -h 127.0.0.1 -p PORT minidb
            with socket.create_connection(("127.0.0.1", int(greeting[greeting.index(b"-p") + 1]))) as link:
                yield Wire(link)
        finally:
            server.terminate()
