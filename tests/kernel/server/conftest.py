"""A server on a free port of loopback, and two ways to talk to it: psycopg, and bare messages."""

import socket
import struct
import threading
from contextlib import ExitStack, closing

import psycopg
import pytest

from minidb.tools.server.server import Server
from minidb.tools.server.tracing import Tracer


@pytest.fixture
def server_options():
    """A test gives others by parametrizing this name."""
    return {}


@pytest.fixture
def server(database, server_options, capfd):
    options = dict(server_options)
    new_trace = Tracer(options.pop("trace")).for_connection if "trace" in options else None
    with Server(database, port=0, new_trace=new_trace, **options) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield server
    thread.join()
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def connect(server):
    def connect(**options):
        address = {"host": "127.0.0.1", "hostaddr": "127.0.0.1", "port": server.port}
        defaults = {"user": "ada", "dbname": "minidb", "autocommit": True}
        return stack.enter_context(closing(psycopg.connect(**address, **defaults | options)))

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def client(connect):
    return connect()


class Wire:
    """Sends exactly the messages that it is given, each as its kind and its body."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.input = self.socket.makefile("rb")

    def send(self, *messages):
        self.socket.sendall(b"".join(kind + struct.pack(">i", len(body) + 4) + body for kind, body in messages))

    def receive(self):
        """The next message, or None if the server has hung up."""
        try:
            header = self.input.read(5)
        except ConnectionResetError:
            return None
        return (header[:1], self.input.read(int.from_bytes(header[1:]) - 4)) if header else None

    def until(self, kind=b"Z"):
        messages = []
        for message in iter(self.receive, None):
            messages.append(message)
            if message[0] == kind:
                break
        return messages

    def log_in(self, minor=0, extra=b""):
        self.send((b"", struct.pack(">hh", 3, minor) + b"user\0postgres\0" + extra + b"\0"))
        return self.until()

    def query(self, sql):
        self.send((b"Q", sql.encode() + b"\0"))

    def error(self):
        """The SQLSTATE of the next error, whatever comes before it."""
        kind, body = self.until(b"E")[-1]
        assert kind == b"E"
        return body.partition(b"\0C")[2][:5].decode()

    def cancel(self, key):
        self.send((b"", struct.pack(">i", 80877102) + key))
        assert self.receive() is None

    def close(self):
        self.input.close()
        self.socket.close()


@pytest.fixture
def wire(server):
    with ExitStack() as stack:
        yield lambda port=server.port: stack.enter_context(closing(Wire(port)))
