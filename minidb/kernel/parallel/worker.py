"""A worker process: wait for a plan fragment, run it, send its rows, and wait again.

It is started with `python -m`, not by `multiprocessing`, which would import the user's main script once more.
"""

import fcntl
import os
import signal
import socket
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import minidb.kernel.expressions.functions  # noqa: F401 - plans name their functions, which must be registered here too
from minidb.kernel import on_demand
from minidb.kernel.errors import as_sql_error
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.limits import allow_deep_recursion
from minidb.kernel.interrupts import checking
from minidb.kernel.memory_tracker import STEP_BYTES, MemoryTracker
from minidb.kernel.parallel.channel import Channel, Done, Holding, NeedPages, Pages, Release, Stop, Task
from minidb.kernel.parallel.timeline import Activity
from minidb.kernel.parallel.tuple_queue import RING_BYTES, Sender
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page


class _Stopped(BaseException):
    """The leader wants no more rows."""


class Job:
    """One task, from its arrival to `Done`."""

    def __init__(self, task: Task, channel: Channel, memory: SharedMemory) -> None:
        self._task = task
        self._channel = channel
        self._memory = memory
        self._granted: deque[Pages] = deque()
        self._tracker = MemoryTracker(task.settings.max_query_memory)
        self._reported_bytes = 0
        ring = memory.view(task.ring_address, RING_BYTES)
        self._sender = Sender(ring, channel, task.settings.enable_zero_copy, wait=self._listen)

    def run(self) -> Done:
        task, sender, error = self._task, self._sender, None
        context = Context(task.snapshot, task.settings, task.transaction_start, self._memory, pages=self._pages())
        try:
            with checking(self._catch_up), self._tracker:
                for batch in task.plan.batches(context):
                    sender.send(batch)
        except _Stopped:
            pass
        except Exception as failure:
            error = as_sql_error(failure)
        sender.timeline.mark(Activity.DONE)
        return Done(context.observations.measurements, sender.bytes_sent, sender.bytes_copied, error, sender.timeline)

    def _pages(self) -> Iterator[Page]:
        """It asks one range ahead, since the leader answers only when it has a moment to listen."""
        self._channel.send(NeedPages())
        while True:
            self._sender.timeline.mark(Activity.WAITING_FOR_PAGES)
            while not self._granted:
                self._listen()
            self._sender.timeline.mark(Activity.WORKING)
            if not (places := self._granted.popleft().places):
                return
            self._channel.send(NeedPages())
            yield from (Page.attach(self._memory, place) for place in places)

    def _catch_up(self) -> None:
        if abs(self._tracker.reserved - self._reported_bytes) >= STEP_BYTES:
            self._reported_bytes = self._tracker.reserved
            self._channel.send(Holding(self._reported_bytes))
        while self._channel.has_message():
            self._listen()

    def _listen(self) -> None:
        for message in self._channel.receive():
            match message:
                case Release():
                    self._sender.free_buffers += 1
                case Pages():
                    self._granted.append(message)
                case Stop():
                    raise _Stopped


def serve(channel: Channel, memory: SharedMemory) -> None:
    with suppress(ConnectionError):
        while True:
            # Anything but a task was meant for the last one, and crossed its `Done` on the way.
            if isinstance(message := channel.receive()[-1], Task):
                channel.send(Job(message, channel, memory).run())


def die_with_leader() -> None:
    """Our standard input is a pipe that the leader holds and never writes to. Ask for a signal when it closes.

    On Linux that signal kills, even in the middle of a long call into C, where no Python code could notice anything.
    """
    signal.signal(signal.SIGIO, signal.SIG_DFL if sys.platform == "linux" else lambda *_: sys.exit())
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    die_with_leader()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end as for any other signal, with no traceback in the server's log
    allow_deep_recursion()
    channel_descriptor, memory_descriptor, needed, offered = sys.argv[1:]
    for module in filter(None, needed.split(",")):
        import_module(module)
    on_demand.OFFERED.extend(filter(None, offered.split(",")))
    serve(Channel(socket.socket(fileno=int(channel_descriptor))), SharedMemory(int(memory_descriptor)))
