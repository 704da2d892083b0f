"""Accepts connections, and serves each on a thread of its own.

Threads suit this engine: a connection spends its time in NumPy, in the kernel or waiting for workers, and all of
those let other threads run.
"""

import ipaddress
import itertools
import os
import selectors
import socket
import threading
import time
from contextlib import closing, suppress
from typing import Self

from minidb.engine.database import Database
from minidb.errors import SqlError, SqlState, as_sql_error, unsupported
from minidb.frontends.server.channel import Channel
from minidb.frontends.server.connection import Connection
from minidb.frontends.server.startup import Login, greet
from minidb.protocol import responses
from minidb.protocol.requests import CancelRequest

MAX_CONNECTIONS = 100
STARTUP_SECONDS = 60
RETRY_SECONDS = 0.05


class Server:
    """Listens from the moment that it is made. The database stays its caller's to close."""

    def __init__(self, database: Database, host: str = "127.0.0.1", port: int = 5432) -> None:
        self._database = database
        self._listener = _listen(host, port)
        self.port: int = self._listener.getsockname()[1]
        self._numbers = itertools.count(1)
        self._closing = threading.Event()
        self._accepting = threading.RLock()
        self._lock = threading.Lock()  # guards the two tables
        self._threads: dict[socket.socket, threading.Thread] = {}
        self._connections: dict[bytes, Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def serve_forever(self) -> None:
        """Accept clients until another thread calls `close`."""
        with self._accepting, selectors.DefaultSelector() as selector:
            if not self._closing.is_set():
                selector.register(self._listener, selectors.EVENT_READ)
            while not self._closing.is_set():
                if selector.select(RETRY_SECONDS):
                    self._accept()

    def close(self) -> None:
        """Stop listening, disconnect every client and wait for its transaction to roll back."""
        self._closing.set()
        with self._accepting:
            self._listener.close()
        while True:  # a cancel is lost if it comes just before its statement starts, so keep at it
            with self._lock:
                threads = list(self._threads.values())
                for peer in self._threads:
                    with suppress(OSError):
                        peer.shutdown(socket.SHUT_RDWR)
                for connection in self._connections.values():
                    connection.cancel()
            if not any(thread.is_alive() for thread in threads):
                return
            time.sleep(RETRY_SECONDS / 10)

    def _accept(self) -> None:
        try:
            peer, _ = self._listener.accept()
        except OSError:  # the client gave up, or there are no file descriptors until another leaves
            time.sleep(RETRY_SECONDS)
            return
        thread = threading.Thread(target=self._serve, args=(peer,), name="minidb connection", daemon=True)
        with self._lock:
            try:
                thread.start()
                self._threads[peer] = thread
            except RuntimeError:  # the system has no more threads
                peer.close()

    def _serve(self, peer: socket.socket) -> None:
        channel = Channel(peer)
        try:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # the channel decides when to send
            peer.settimeout(STARTUP_SECONDS)
            opening = greet(channel)
            peer.settimeout(None)
            if isinstance(opening, CancelRequest):
                self._cancel(opening.key)
            else:
                self._converse(channel, opening)
        except Exception as error:
            with suppress(SqlError):  # there may be nobody left to tell
                channel.send(responses.error_response(as_sql_error(error), "FATAL"))
                channel.flush()
        finally:
            with self._lock:
                del self._threads[peer]
                peer.close()

    def _converse(self, channel: Channel, login: Login) -> None:
        # Clients take the first half for a process id. The second is secret, so that only they can cancel.
        key = next(self._numbers).to_bytes(4) + os.urandom(4)
        with closing(Connection(channel, self._database, login)) as connection:
            with self._lock:
                if len(self._connections) >= MAX_CONNECTIONS:
                    raise SqlError(SqlState.TOO_MANY_CONNECTIONS, "sorry, too many clients already")
                self._connections[key] = connection
            try:
                connection.serve(key)
            finally:
                with self._lock:
                    del self._connections[key]

    def _cancel(self, key: bytes) -> None:
        with self._lock:
            if key in self._connections:
                self._connections[key].cancel()


def _listen(host: str, port: int) -> socket.socket:
    address = "127.0.0.1" if host == "localhost" else host
    if not _is_loopback(address):
        hint = "It has no passwords, so it serves only this machine. Use 127.0.0.1, ::1 or localhost."
        raise unsupported(f'listening on "{host}"', hint=hint)
    if not 0 <= port < 2**16:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"port {port} is not from 0 to 65535")
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        message = f"could not listen on {host} port {port}: {os.strerror(error.errno or 0)}"
        raise SqlError(SqlState.SYSTEM_ERROR, message, hint="Choose another port, or 0 for any free one.") from None
    listener.setblocking(False)
    return listener


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False
