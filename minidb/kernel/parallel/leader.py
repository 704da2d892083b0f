"""A crew: the workers of one running Gather, as their leader sees them.

The leader has no thread to listen with. Whenever it passes through `listen`, it answers requests for pages and
notes which buffers have been filled. Pages go out in ranges that shrink toward the end, so all finish together.
"""

import select
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.parallel.channel import (
    Done,
    Fragment,
    Holding,
    Message,
    NeedPages,
    Pages,
    Release,
    Stop,
    Task,
    Tuples,
)
from minidb.kernel.parallel.pool import Worker, WorkerPool
from minidb.kernel.parallel.timeline import Activity, Recording, Timeline
from minidb.kernel.parallel.tuple_queue import Receiver
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Page
from minidb.kernel.types.batch import Batch

LONGEST_RANGE = 32
LISTEN_MILLISECONDS = 50  # how long the leader waits before it looks for a cancellation
PATIENCE_SECONDS = 0.5  # how long a worker that was told to stop may go on before it is ended


class Member:
    """A worker, for as long as it works for this Gather."""

    def __init__(self, worker: Worker, context: Context, leader: Timeline) -> None:
        self.worker = worker
        self.filled: deque[Tuples | Fragment] = deque()
        self.done: Done | None = None
        self.reservation = Reservation()
        self.releases: list[float] = []
        self._leader = leader
        self._receiver = Receiver(worker.ring.data, context.memory)
        self._spoils = context.settings.debug_expire_batches

    @property
    def is_drained(self) -> bool:
        return self.done is not None and not self.filled

    def send(self, message: Message) -> None:
        with suppress(OSError):  # a dead worker is noticed when its channel is read
            self.worker.channel.send(message)

    def read_buffer(self) -> Iterator[Batch]:
        """Lend out the oldest filled buffer's batch, and release the buffer when the next batch is asked for."""
        self._leader.mark(Activity.DRAINING)
        if batch := self._receiver.read(self.filled.popleft()):
            yield batch
        self.releases.append(time.monotonic())
        if self._spoils:
            self._receiver.spoil()
        if self.filled:
            self.worker.channel.post(Release())
        else:
            self.send(Release())


class Crew:
    def __init__(self, plan: Operator, heap: Heap, workers: list[Worker], context: Context) -> None:
        self.timeline = Timeline(Activity.STARTING)
        self.members = [Member(worker, context, self.timeline) for worker in workers]
        self._plan = plan
        self._context = context
        self._pages = heap.pages.copy()  # this also keeps them allocated while workers read them
        self._next_page = 0
        self._poller = select.poll()
        self._by_descriptor = {member.worker.channel.connection.fileno(): member for member in self.members}

    def start(self) -> None:
        context = self._context
        for descriptor, member in self._by_descriptor.items():
            self._poller.register(descriptor, select.POLLIN)
            ring = member.worker.ring.address
            member.send(Task(self._plan, context.snapshot, context.settings, context.transaction_start, ring))

    def leader_batches(self) -> Iterator[Batch]:
        """The leader's own run of the plan, if it takes part. Without workers it has to."""
        settings = self._context.settings
        if not self.members or (settings.parallel_leader_participation and not settings.debug_parallel_query):
            self.timeline.mark(Activity.WORKING)
            for batch in self._plan.batches(evolve(self._context, pages=self._leader_pages())):
                yield batch
                self.timeline.mark(Activity.WORKING)

    def worker_batches(self, member: Member) -> Iterator[Batch]:
        while not member.is_drained:
            if member.filled:
                yield from member.read_buffer()
            else:
                self.listen(wait=True)

    def listen(self, wait: bool) -> None:
        check_interrupts()
        for member in self.members:
            member.worker.last_needed = time.monotonic()
        if wait:
            self.timeline.mark(Activity.WAITING_FOR_ROWS)
        for descriptor, _ in self._poller.poll(LISTEN_MILLISECONDS if wait else 0):
            member = self._by_descriptor[descriptor]
            for message in self._receive(member):
                match message:
                    case NeedPages():
                        member.send(Pages([page.place for page in self._take_pages(self._range_length())]))
                    case Tuples() | Fragment():
                        member.filled.append(message)
                    case Holding(size):
                        member.reservation.resize(size)
                    case Done(error=SqlError() as error):
                        raise error

    def stop(self) -> None:
        """Tell those who still work to stop, and wait until they have."""
        for member in self.members:
            member.reservation.resize(0)
            if not member.done:
                member.send(Stop())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not all(member.done for member in self.members) and time.monotonic() < deadline:
            for descriptor, _ in self._poller.poll(LISTEN_MILLISECONDS):
                with suppress(SqlError):
                    self._receive(self._by_descriptor[descriptor])

    def _receive(self, member: Member) -> list[Message]:
        channel = member.worker.channel
        try:
            messages = channel.receive()
        except BaseException as failure:  # half a message may have been read, so the channel is of no more use
            self._poller.unregister(channel.connection)
            self.members.remove(member)
            member.reservation.resize(0)
            if isinstance(failure, OSError):
                hint = "It was killed, or its rows lay unread while others needed workers. Run the statement again."
                raise SqlError(SqlState.SYSTEM_ERROR, "a parallel worker ended unexpectedly", hint=hint) from None
            raise
        if isinstance(messages[-1], Done):
            member.done = messages[-1]
            self._poller.unregister(channel.connection)
        return messages

    def _leader_pages(self) -> Iterator[Page]:
        while pages := self._take_pages(1):
            yield from pages
            self.listen(wait=False)
        for member in self.members:
            member.send(Pages([]))  # unasked, because the leader may now be too busy to listen

    def _range_length(self) -> int:
        share = (len(self._pages) - self._next_page) // (2 * len(self.members) + 2)
        return min(max(share, 1), LONGEST_RANGE)

    def _take_pages(self, count: int) -> list[Page]:
        pages = self._pages[self._next_page : self._next_page + count]
        self._next_page += len(pages)
        return pages


@contextmanager
def working_crew(gather: Operator, plan: Operator, heap: Heap, wanted: int, context: Context) -> Iterator[Crew]:
    """Borrow workers and set them going. However the Gather ends, they are stopped and given back."""
    assert isinstance(context.worker_pool, WorkerPool)
    title = f"{gather.explain()[0]} over {[*plan.walk()][-1].explain()[0]}"
    workers = context.worker_pool.borrow(wanted)
    crew = Crew(plan, heap, workers, context)
    try:
        crew.start()
        yield crew
    finally:
        try:
            crew.stop()
        finally:
            reports = {member.worker: member.done for member in crew.members if member.done}
            for worker in reversed(workers):
                context.worker_pool.give_back(worker, is_idle=worker in reports)
        crew.timeline.mark(Activity.DONE)
        lanes = [(member.done.timeline, member.releases) for member in crew.members if member.done]
        context.worker_pool.last_gather = Recording(title, crew.timeline, lanes)
        context.observations.workers.extend(done.measurements for done in reports.values())
        context.observations.notes[gather] = [
            f"Workers Launched: {len(workers)}",
            f"Tuple Bytes Through Rings: {sum(done.bytes_sent for done in reports.values())}",
            f"Bytes Copied On The Way: {sum(done.bytes_copied for done in reports.values())}",
            f"Zero Copy: {context.settings.show('enable_zero_copy')}",
        ]
