"""The leader's side of a running Gather: it shares out the pages, and reads the workers' rows.

The leader has no separate thread for its workers. It deals with their messages whenever it calls `listen`: it answers
requests for pages, and notes which buffers have been filled.

Pages are not divided up in advance. A worker asks for more whenever it runs low, so a slow worker simply does less.
The ranges shrink toward the end of the table, so that all the workers finish at about the same time. With two workers
and 60 pages, the ranges are 10, 8, 7, 5, 5, 4, 3, 3, 2, 2, and then single pages.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.parallel import channel
from minidb.kernel.parallel.pool import WorkerPool, WorkerProcess
from minidb.kernel.parallel.timeline import Activity, Recording, Timeline
from minidb.kernel.parallel.tuple_queue import Receiver
from minidb.kernel.platform.pipes import Pipes
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.page import Page
from minidb.kernel.storage.usage import USAGE
from minidb.kernel.types.batch import Batch

LONGEST_RANGE = 32
"""The most pages that a worker gets at a time."""
LISTEN_SECONDS = 0.05
"""How long the leader waits for a message before it checks for interrupts again."""
STOP_SECONDS = 0.5
"""How long a worker may take to stop before its process is killed."""


class Worker:
    """What the leader knows about one worker, for as long as it works for this Gather."""

    def __init__(self, process: WorkerProcess, context: Context) -> None:
        self.process = process
        self.receiver = Receiver(process.ring.data, context.memory)
        self.filled: deque[channel.Tuples | channel.Fragment] = deque()
        """A message for each buffer that the worker has filled, and the leader has not read yet."""
        self.done: channel.Done | None = None
        self.reservation = Reservation()
        """The worker's memory counts against its leader's statement."""
        self.release_times: list[float] = []
        self.has_unsent_messages = False

    def send(self, *messages: channel.Message) -> None:
        """Send these messages and any earlier ones. If the pipe is full, keep them all for later."""
        self.process.channel.unsent += messages
        self.has_unsent_messages = not self.process.channel.has_room()
        if not self.has_unsent_messages:
            with suppress(OSError):  # a dead worker is noticed when its channel is read
                self.process.channel.flush()


class Leader:
    """The workers of one Gather, and the pages that are still to be scanned."""

    def __init__(self, plan: Operator, heap: Heap, processes: list[WorkerProcess], context: Context) -> None:
        self.timeline = Timeline(Activity.STARTING)
        self.workers = [Worker(process, context) for process in processes]
        self._plan = plan
        self._context = context
        self._pages = heap.pages.copy()  # this also keeps them allocated while workers read them
        self._next_page = 0
        self._layouts = {layout: number for number, layout in enumerate({page.layout for page in self._pages})}
        self._running = {worker.process.channel.connection: worker for worker in self.workers}
        """The workers that have not sent Done yet, by their pipes."""
        self._pipes = Pipes(self._running)

    def start(self) -> None:
        """Send the plan to each worker. In the worker's process, it arrives in `serve`, in worker.py."""
        context = self._context
        common = self._plan, context.snapshot, context.settings, context.transaction_start, list(self._layouts)
        for worker in self.workers:
            worker.send(channel.Task(*common, worker.process.ring.address, context.memory.end))

    def stop(self) -> None:
        """Tell the workers that are still running to stop, and wait a short while until they have."""
        for worker in self.workers:
            worker.reservation.resize(0)
            if not worker.done:
                worker.send(channel.Stop())
        deadline = time.monotonic() + STOP_SECONDS
        while self.has_running_workers and time.monotonic() < deadline:
            for worker in self._with_messages(LISTEN_SECONDS):
                with suppress(SqlError):
                    self._receive(worker)

    @property
    def has_running_workers(self) -> bool:
        return bool(self._running)

    @property
    def has_filled_buffers(self) -> bool:
        return any(worker.filled for worker in self.workers)

    # Rows

    def own_batches(self) -> Iterator[Batch]:
        """Run the plan in this process too, if the settings allow that. If there are no workers, the leader must.

        The Parallel Seq Scan at the bottom of the plan reads whichever pages it finds in its context.
        """
        settings = self._context.settings
        if not self.workers or (settings.parallel_leader_participation and not settings.debug_parallel_query):
            self.timeline.mark(Activity.WORKING)
            for batch in self._plan.batches(evolve(self._context, pages=self._own_pages())):
                yield batch
                self.timeline.mark(Activity.WORKING)

    def read_buffer(self, worker: Worker) -> Iterator[Batch]:
        """Lend out the batch in a worker's oldest filled buffer. Release the buffer when the next batch is wanted."""
        self.timeline.mark(Activity.DRAINING)
        if batch := worker.receiver.read(worker.filled.popleft()):
            yield batch
        worker.release_times.append(time.monotonic())
        if self._context.settings.debug_expire_batches:
            worker.receiver.overwrite()
        if worker.filled:  # more releases are coming, so they can all go in one message
            worker.process.channel.post(channel.Release())
        else:
            worker.send(channel.Release())

    # Messages

    def listen(self, wait: bool) -> None:
        """Deal with the messages that have arrived. With `wait`, wait a moment if there are none."""
        check_interrupts()
        for worker in self.workers:
            worker.process.last_needed = time.monotonic()
        if wait:
            self.timeline.mark(Activity.WAITING_FOR_ROWS)
        for worker in self._with_messages(LISTEN_SECONDS if wait else 0):
            for message in self._receive(worker):
                match message:
                    case channel.NeedPages():
                        pages = self._take_pages(self._range_length())
                        worker.send(channel.Pages([page.place(self._layouts[page.layout]) for page in pages]))
                    case channel.Tuples() | channel.Fragment():
                        worker.filled.append(message)
                    case channel.MemoryUsed(size):
                        worker.reservation.resize(size)
                    case channel.Done(error=SqlError() as error):
                        raise error

    def _with_messages(self, seconds: float) -> list[Worker]:
        """Wait at most this long until some worker has sent something."""
        if not self._running:
            return []
        for worker in self._running.values():
            if worker.has_unsent_messages:
                worker.send()
        return [self._running[connection] for connection in self._pipes.readable(seconds)]

    def _receive(self, worker: Worker) -> list[channel.Message]:
        """Read a worker's next messages, and note whether it has finished or died."""
        try:
            messages = worker.process.channel.receive()
        except BaseException as failure:  # half a message may have been read, so the channel is of no more use
            self._stop_listening_to(worker)
            self.workers.remove(worker)
            worker.reservation.resize(0)
            if isinstance(failure, OSError | EOFError):
                hint = "It was killed, or its rows lay unread while others needed workers. Run the statement again."
                raise SqlError(SqlState.SYSTEM_ERROR, "a parallel worker ended unexpectedly", hint=hint) from None
            raise
        if isinstance(messages[-1], channel.Done):
            worker.done = messages[-1]
            self._stop_listening_to(worker)
        return messages

    def _stop_listening_to(self, worker: Worker) -> None:
        del self._running[worker.process.channel.connection]
        self._pipes = Pipes(self._running)

    # Pages

    def _own_pages(self) -> Iterator[Page]:
        """The leader takes one page at a time, and listens after each, so that no worker waits long for an answer."""
        while pages := self._take_pages(1):
            yield from pages
            self.listen(wait=False)
        # The leader may now be busy for a long time, with a sort for example. So do not wait for the workers to ask.
        for worker in self.workers:
            worker.send(channel.Pages([]))

    def _range_length(self) -> int:
        """Give out half of a fair share of the remaining pages. The leader counts as one more worker."""
        remaining = len(self._pages) - self._next_page
        share = remaining // (2 * (len(self.workers) + 1))
        return min(max(share, 1), LONGEST_RANGE)

    def _take_pages(self, count: int) -> list[Page]:
        pages = self._pages[self._next_page : self._next_page + count]
        self._next_page += len(pages)
        return pages


@contextmanager
def launch_workers(gather: Operator, heap: Heap, wanted: int, context: Context) -> Iterator[Leader]:
    """Borrow workers and start them on the plan below a Gather. However that ends, stop them and give them back."""
    pool = context.worker_pool
    assert isinstance(pool, WorkerPool)
    (plan,) = gather.children
    processes = pool.borrow(wanted)
    leader = Leader(plan, heap, processes, context)
    try:
        leader.start()
        yield leader
    finally:
        try:
            leader.stop()
        finally:
            reports = {worker.process: worker.done for worker in leader.workers if worker.done}
            for process in reversed(processes):
                pool.give_back(process, is_idle=process in reports)

        # The rest only records what happened, for the REPL's pictures and for EXPLAIN ANALYZE.
        leader.timeline.mark(Activity.DONE)
        timelines = [(worker.done.timeline, worker.release_times) for worker in leader.workers if worker.done]
        *_, scan = plan.walk()
        pool.last_gather = Recording(f"{gather.explain()[0]} over {scan.explain()[0]}", leader.timeline, timelines)
        context.observations.workers.extend(done.measurements for done in reports.values())
        for done in reports.values():  # the Gather has read whatever its workers have
            USAGE.pages += max((each.pages for each in done.measurements.values()), default=0)
        context.observations.notes[gather] = [
            f"Workers Launched: {len(processes)}",
            f"Tuple Bytes Through Rings: {sum(done.bytes_sent for done in reports.values())}",
            f"Bytes Copied On The Way: {sum(done.bytes_copied for done in reports.values())}",
            f"Zero Copy: {context.settings.show('enable_zero_copy')}",
        ]
