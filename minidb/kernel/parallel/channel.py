"""The control messages between a leader and a worker, and the pipe that carries them.

Rows never come this way. They go through shared memory, and a message only says that they are there. In the pipe, a
list of messages is pickled. Only the two processes can write there, so pickle is safe.

>>> from multiprocessing import Pipe
>>> leader, worker = map(Channel, Pipe())
>>> leader.post(Release())
>>> leader.send(Stop())
>>> worker.receive()
[Release(), Stop()]

The pipe does two more jobs. The leader reads a buffer only after it has received the message about it, so the ring
needs no lock. And when one process dies, the other finds out, because the pipe is closed.

A pipe holds few bytes, and a send waits until there is room. If both processes waited in a send, they would wait for
ever. So only a worker may wait. Its leader sends a long message only while it is idle, and keeps a short one for later
if the pipe is full.
"""

import pickle
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Measurement, Operator
from minidb.kernel.parallel.timeline import Timeline
from minidb.kernel.platform.pipes import Pipes
from minidb.kernel.settings import Settings
from minidb.kernel.storage.page import PageAddress
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.transactions.snapshots import Snapshot

if TYPE_CHECKING:
    from minidb.kernel.platform.processes import Connection


class Task(NamedTuple):
    """To a worker: run this plan, under the leader's snapshot."""

    plan: Operator
    snapshot: Snapshot
    settings: Settings
    transaction_start: float
    layouts: list[Layout]
    """The layouts of the table's pages. Later messages give only their numbers, and so stay short."""
    ring_address: int
    memory_end: int
    """How much of the shared memory is in use."""


class NeedPages(NamedTuple):
    """To the leader: I will soon need more pages."""


class Pages(NamedTuple):
    """To a worker: scan these pages. An empty list means that the scan is over."""

    places: list[PageAddress]


class Tuples(NamedTuple):
    """To the leader: the ring's next buffer holds this many tuples."""

    layout: Layout
    length: int


class Fragment(NamedTuple):
    """To the leader: the ring's next buffer holds a piece of a batch that had to be pickled."""

    size: int
    is_last: bool


class Release(NamedTuple):
    """To a worker: I have finished with your oldest buffer."""


class MemoryUsed(NamedTuple):
    """To the leader: I am now using this many bytes, which count against your statement."""

    size: int


class Stop(NamedTuple):
    """To a worker: no more rows are wanted."""


class Done(NamedTuple):
    """To the leader: I have finished or failed. This is my last message for the task."""

    measurements: dict[int, Measurement]
    bytes_sent: int
    bytes_copied: int
    error: SqlError | None
    timeline: Timeline


Message: TypeAlias = Task | NeedPages | Pages | Tuples | Fragment | Release | MemoryUsed | Stop | Done


class Channel:
    """One end of the pipe. Its methods raise OSError or EOFError once the other process is gone."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.unsent: list[Message] = []
        self._pipe = Pipes([connection])
        self.has_room = self._pipe.has_room

    def has_message(self) -> bool:
        return bool(self._pipe.readable(0))

    def post(self, message: Message) -> None:
        """Keep a message for the next `flush`. Waking the other process costs about as much as filling a buffer."""
        self.unsent.append(message)

    def flush(self) -> None:
        if self.unsent:
            body = pickle.dumps(self.unsent, pickle.HIGHEST_PROTOCOL)
            self.unsent = []
            self.connection.send_bytes(body)

    def send(self, message: Message) -> None:
        self.post(message)
        self.flush()

    def receive(self) -> list[Message]:
        """Wait for the messages of one `flush`, and return them."""
        messages: list[Message] = pickle.loads(self.connection.recv_bytes())
        return messages
