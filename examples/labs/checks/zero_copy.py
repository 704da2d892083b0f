"""Idea 1. A copy needs memory to go into, so the checks count the bytes that are allocated while tuples are sent."""

from functools import partial
from multiprocessing import Pipe
from typing import Any

import numpy as np

from minidb.kernel.parallel.channel import Channel
from minidb.kernel.parallel.tuple_queue import BUFFERS, RING_BYTES, Receiver, Sender
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.tuples import Layout, TupleBatch
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

from .reports import WrongError, expect, expect_in_any_order, expect_list, given, require
from .tools import bytes_allocated, database, work_of

MEMORY = SharedMemory()
SLACK_BYTES = 30_000  # room for positions and for Python's own objects


def rows_of(batch: Batch) -> list[Any]:
    return list(zip(*(column.to_list() for column in batch.columns), strict=True))


def page(count: int, first: int = 0) -> TupleBatch:
    """Tuples of about 200 bytes, some with a NULL."""
    ids = list(range(first, first + count))
    texts = [None if number % 5 == 3 else f"row {number}".ljust(150, ".") for number in ids]
    rows = Columns([BIGINT.column(ids), TEXT.column(texts)], count)
    layout = Layout.of(rows)
    layout.write(rows, records := np.zeros(count, layout.dtype))
    return TupleBatch(layout, records, MEMORY)


def samples(count: int) -> dict[str, TupleBatch]:
    return {
        f"a whole page of {count:,} tuples": page(count),
        f"every other tuple of a page of {2 * count:,}": page(2 * count)[np.arange(1, 2 * count, 2)],
    }


def size_of(tuples: TupleBatch) -> int:
    return len(tuples) * tuples.records.itemsize


class Queue:
    """Both ends in one process. The leader reads only when the worker waits for it, or when it is told to."""

    def __init__(self, zero_copy: bool = True) -> None:
        self.ring = np.zeros(RING_BYTES, np.uint8)
        self.worker_end, self.leader_end = map(Channel, Pipe())
        self.sender = Sender(self.ring, self.worker_end, zero_copy, self._wait)
        self.receiver = Receiver(self.ring, MEMORY)
        self.messages: list[Any] = []
        self.rows: list[Any] = []
        self.waits = 0

    def read_one(self) -> Batch | None:
        batch = self.receiver.read(self.messages.pop(0))
        self.rows += rows_of(batch) if batch else []
        self.sender.free_buffers += 1
        return batch

    def drain(self) -> list[Batch | None]:
        self.worker_end.flush()
        self._listen()
        return [self.read_one() for _ in range(len(self.messages))]

    def _listen(self) -> None:
        while self.leader_end.connection.poll():
            self.messages += self.leader_end.receive()

    def _wait(self) -> None:
        if self.worker_end.unsent:
            raise WrongError(
                "a flush before the worker waits", "a wait, with filled buffers that the leader has not heard of"
            )
        require(
            not self.sender.free_buffers,
            "a wait only when no buffer is free",
            f"one with {self.sender.free_buffers} free",
        )
        self._listen()
        self.waits += 1
        if self.waits % 2 == 0:  # a worker is also woken by messages that release nothing
            self.read_one()


def require_no_copy(allocated: int, tuples: TupleBatch) -> None:
    require(
        allocated < SLACK_BYTES,
        f"{size_of(tuples):,} bytes to move with no array in between",
        f"{allocated:,} bytes allocated on the way, which is a copy",
    )


def stage1_copy_into() -> None:
    """copy_into moves the right tuples."""
    for name, tuples in (samples(4) | {"tuples 5, 0 and 5 of a page": page(6)[np.array([5, 0, 5])]}).items():
        given(f"copy_into, for {name}")
        tuples.copy_into(space := np.zeros(size_of(tuples), np.uint8))
        arrived = TupleBatch(tuples.layout, space.view(tuples.layout.dtype), MEMORY)
        expect_list(rows_of(arrived), rows_of(tuples), "tuple")


def stage1_in_one_move() -> None:
    """copy_into makes no copy, and has no Python loop over the tuples."""
    for name, tuples in samples(2000).items():
        given(f"copy_into, for {name}")
        move = partial(tuples.copy_into, space := np.zeros(size_of(tuples), np.uint8))
        require_no_copy(bytes_allocated(move), tuples)
        expect(space.view(tuples.layout.dtype)["value0"][-1], tuples.column(0).values[-1], "as the last id")
        require((steps := work_of(move).steps) < 100, "a few lines of Python", f"{steps:,} lines run")


def stage2_straight_into_the_ring() -> None:
    """The sender writes from the page straight into the ring."""
    for name, tuples in samples(2000).items():
        given(f"Sender.send, for {name}")
        queue = Queue()
        queue.sender.send(page(1))
        require_no_copy(bytes_allocated(partial(queue.sender.send, tuples)), tuples)
        expect(queue.sender.bytes_sent, size_of(page(1)) + size_of(tuples), "bytes_sent to be")
        expect(queue.sender.bytes_copied, 0, "bytes_copied to be")


def stage2_switched_off() -> None:
    """With the setting off it does copy, and says so."""
    for name, tuples in samples(2000).items():
        given(f"Sender.send with zero_copy=False, for {name}")
        queue, size = Queue(zero_copy=False), size_of(tuples)
        allocated = bytes_allocated(partial(queue.sender.send, tuples))
        require(size <= allocated < 2 * size, f"one private array of {size:,} bytes", f"{allocated:,} bytes allocated")
        expect(queue.sender.bytes_copied, size, "bytes_copied to be")
        expect(queue.ring[:size].view(tuples.layout.dtype)["value0"][-1], tuples.column(0).values[-1], "as the last id")


def stage3_read_in_place() -> None:
    """The leader reads the tuples where they lie."""
    given("Sender.send for 5 tuples, and then Receiver.read")
    queue = Queue()
    queue.sender.send(page(5))
    (batch,) = queue.drain()
    expect_list(queue.rows, rows_of(page(5)), "tuple")
    in_place = isinstance(batch, TupleBatch) and np.shares_memory(batch.records, queue.ring)
    require(in_place, "a TupleBatch whose records are a view of the ring", "a batch with memory of its own")


def stage3_wait_for_room() -> None:
    """A full ring makes the worker wait, and nothing is overwritten."""
    count = 3 * BUFFERS + 1
    given(f"{count} batches of 5 tuples for a ring of {BUFFERS} buffers. Only every second wait frees a buffer.")
    queue = Queue()
    queue.sender.send(page(5))
    queue.drain()
    for number in range(1, count):
        queue.sender.send(page(5, 5 * number))
    queue.drain()
    expect_list(queue.rows, rows_of(page(5 * count)), "tuple")


def stage3_fragments() -> None:
    """A value larger than a buffer arrives in fragments."""
    queue = Queue()
    for letter in "ab":
        given(f"Sender.send for one value of 1,200,000 times '{letter}', and then Receiver.read for each buffer")
        queue.sender.send(Columns([TEXT.column([letter * 1_200_000])], 1))
        expect([batch is not None for batch in queue.drain()], [False, False, True], "whether each gives a batch:")
        expect(queue.rows.pop(), (letter * 1_200_000,))


def stage4_with_workers() -> None:
    """A real worker gives the right rows, and EXPLAIN ANALYZE shows no copies."""
    db = database("CREATE TABLE tab AS SELECT i AS id, repeat('x', 200) AS v FROM generate_series(1, 60000) i")
    query = "SELECT * FROM tab WHERE id % 2 = 0"
    settings = {"debug_parallel_query": "on", "debug_expire_batches": "on", "max_parallel_workers_per_gather": 1}
    for switch in "on", "off":
        rows = db.run(query, enable_zero_copy=switch, **settings)
        expect_in_any_order(rows, [(number, "x" * 200) for number in range(2, 60001, 2)])
    plan = db.plan(f"ANALYZE {query}", enable_zero_copy="on", **settings)
    require("Launched: 1" in plan and "Copied On The Way: 0\n" in plan, "one worker, and no bytes copied", plan)
