"""The control messages between a leader and a worker, and the socket that carries them.

Rows never come this way. The socket does two more jobs for free: it orders the two processes' accesses to the ring,
and it shows a dead peer as end of file. Only the two ends, which are both ours, can write to it, so pickle is safe.
"""

import pickle
import select
import socket
from typing import NamedTuple, TypeAlias

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Measurement, Operator
from minidb.kernel.parallel.timeline import Timeline
from minidb.kernel.settings import Settings
from minidb.kernel.storage.page import PageAddress
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.transactions.snapshots import Snapshot


class Task(NamedTuple):
    """To a worker: run this plan, seeing what the leader sees."""

    plan: Operator
    snapshot: Snapshot
    settings: Settings
    transaction_start: float
    ring_address: int


class NeedPages(NamedTuple):
    """To the leader: I will soon need more pages."""


class Pages(NamedTuple):
    """To a worker: scan these. With none, the scan is over."""

    places: list[PageAddress]


class Tuples(NamedTuple):
    """To the leader: the ring's next buffer holds this many tuples."""

    layout: Layout
    length: int


class Fragment(NamedTuple):
    """To the leader: the ring's next buffer holds a piece of a batch that had to be serialised."""

    size: int
    is_last: bool


class Release(NamedTuple):
    """To a worker: I have finished with your oldest buffer."""


class Holding(NamedTuple):
    """To the leader: I now hold this many bytes, which count against your statement."""

    size: int


class Stop(NamedTuple):
    """To a worker: no more rows are wanted."""


class Done(NamedTuple):
    """To the leader: my last message for this task."""

    measurements: dict[int, Measurement]
    bytes_sent: int
    bytes_copied: int
    error: SqlError | None
    timeline: Timeline


Message: TypeAlias = Task | NeedPages | Pages | Tuples | Fragment | Release | Holding | Stop | Done


class Channel:
    """Raises ConnectionError once the other process is gone."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.unsent: list[Message] = []
        self._poller = select.poll()
        self._poller.register(connection, select.POLLIN)

    def post(self, message: Message) -> None:
        """Keep a message for the next `flush`. Waking the other process costs about as much as filling a buffer."""
        self.unsent.append(message)

    def flush(self) -> None:
        if self.unsent:
            body, self.unsent = pickle.dumps(self.unsent, pickle.HIGHEST_PROTOCOL), []
            self.connection.sendall(len(body).to_bytes(8) + body)

    def send(self, message: Message) -> None:
        self.post(message)
        self.flush()

    def receive(self) -> list[Message]:
        """The messages of one `flush`."""
        messages: list[Message] = pickle.loads(self._read(int.from_bytes(self._read(8))))
        return messages

    def has_message(self) -> bool:
        return bool(self._poller.poll(0))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.connection.recv(size - len(data), socket.MSG_WAITALL)):
                raise ConnectionResetError
            data += more
        return data
