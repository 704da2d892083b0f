"""A worker process: wait for a task, run its plan, send the rows to the leader, and wait again.

A worker runs the ordinary batch executor. It has no session, no parser and no transaction: the task brings it a
finished plan and the leader's snapshot. This is one task, as the worker sees it:

    receive Task, send NeedPages, receive Pages, send Tuples, ..., receive an empty Pages, send Done

The pool starts it with `python -m`. `multiprocessing.Process` is not used, because it would run the user's main script
a second time.
"""

import signal
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import minidb.kernel.expressions.functions  # noqa: F401 - plans name their functions, which must be registered here too
from minidb.kernel import on_demand
from minidb.kernel.errors import as_sql_error
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.trees import allow_deep_recursion
from minidb.kernel.interrupts import checking
from minidb.kernel.memory_tracker import STEP_BYTES, MemoryTracker
from minidb.kernel.parallel.channel import Channel, Done, MemoryUsed, NeedPages, Pages, Release, Stop, Task
from minidb.kernel.parallel.timeline import Activity
from minidb.kernel.parallel.tuple_queue import RING_BYTES, Sender
from minidb.kernel.platform.processes import Connection, die_with_leader
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page


class _Stopped(BaseException):
    """The leader wants no more rows, perhaps because of a LIMIT, an error or a cancel request."""


class Job:
    """One task, from its arrival to `Done`."""

    def __init__(self, task: Task, channel: Channel, memory: SharedMemory) -> None:
        self._task = task
        self._channel = channel
        self._memory = memory
        self._granted: deque[Pages] = deque()
        """The ranges of pages that the leader has sent, and that have not been scanned yet."""
        self._tracker = MemoryTracker(task.settings.max_query_memory)
        self._reported_bytes = 0
        memory.extend_to(task.memory_end)
        ring = memory.view(task.ring_address, RING_BYTES)
        self._sender = Sender(ring, channel, task.settings.enable_zero_copy, wait=self._listen)

    def run(self) -> Done:
        task, sender = self._task, self._sender
        error = None
        context = Context(task.snapshot, task.settings, task.transaction_start, self._memory, pages=self._pages())
        try:
            with checking(self._check_interrupts), self._tracker:
                for batch in task.plan.batches(context):
                    sender.send(batch)
        except _Stopped:
            pass
        except Exception as failure:
            error = as_sql_error(failure)  # the leader will raise it
        sender.timeline.mark(Activity.DONE)
        return Done(context.observations.measurements, sender.bytes_sent, sender.bytes_copied, error, sender.timeline)

    def _pages(self) -> Iterator[Page]:
        """Yield this worker's share of the pages. Ask one range ahead, because the leader may be slow to answer."""
        self._channel.send(NeedPages())
        while True:
            self._sender.timeline.mark(Activity.WAITING_FOR_PAGES)
            while not self._granted:
                self._listen()
            self._sender.timeline.mark(Activity.WORKING)
            places = self._granted.popleft().places
            if not places:
                return
            self._channel.send(NeedPages())
            for place in places:
                yield Page.attach(self._memory, place, self._task.layouts[place.layout_number])

    def _check_interrupts(self) -> None:
        """A worker is interrupted by a Stop message. This is also a good moment to report its memory."""
        if abs(self._tracker.reserved - self._reported_bytes) >= STEP_BYTES:
            self._reported_bytes = self._tracker.reserved
            self._channel.send(MemoryUsed(self._reported_bytes))
        while self._channel.has_message():
            self._listen()

    def _listen(self) -> None:
        """Wait for some messages from the leader, and act on them."""
        for message in self._channel.receive():
            match message:
                case Release():
                    self._sender.free_buffers += 1
                case Pages():
                    self._granted.append(message)
                case Stop():
                    raise _Stopped


def serve(channel: Channel, memory: SharedMemory) -> None:
    """Run one task after another, until the leader closes the channel."""
    with suppress(ConnectionError, EOFError):
        while True:
            message = channel.receive()[-1]
            if isinstance(message, Task):  # any other message was meant for the previous task, and came too late
                channel.send(Job(message, channel, memory).run())


if __name__ == "__main__":
    die_with_leader()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end as for any other signal, with no traceback in the server's log
    allow_deep_recursion()
    channel_handle, memory_handle, needed, offered = sys.argv[1:]
    for module in filter(None, needed.split(",")):
        import_module(module)
    on_demand.OFFERED.extend(filter(None, offered.split(",")))
    serve(Channel(Connection(int(channel_handle))), SharedMemory(int(memory_handle)))
