"""Idea 1, checked by where the bytes are and by what was allocated."""

import tracemalloc
from multiprocessing import Pipe

import numpy as np
import pytest

from minidb.kernel.parallel.channel import Channel
from minidb.kernel.parallel.tuple_queue import BUFFERS, RING_BYTES, Receiver, Sender
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page
from minidb.kernel.storage.tuples import Layout
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Columns
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

ROWS = 16_000


class RingIsFullError(Exception):
    pass


class Queue:
    """Both ends in one process, and every other tuple of a page to send."""

    def __init__(self, zero_copy):
        memory = SharedMemory()
        rows = Columns([INTEGER.column(range(ROWS)), TEXT.column([f"{n:052}" for n in range(ROWS)])], ROWS)
        self.page = Page.allocate(memory, Layout.of(rows), ROWS)
        self.page.add(rows, xmin=0)
        self.selected = self.page.read(Snapshot(1))[np.arange(0, ROWS, 2)]
        self.ring = memory.allocate(RING_BYTES).data
        self.ends = Pipe()
        self.channel = Channel(self.ends[0])
        self.sender = Sender(self.ring, self.channel, zero_copy, wait=self.give_up)
        self.receiver = Receiver(self.ring, memory)

    def give_up(self):
        raise RingIsFullError

    def receive(self):
        self.channel.flush()
        return self.receiver.read(*Channel(self.ends[1]).receive())


@pytest.fixture(params=[True, False], ids=["zero copy", "copying"])
def zero_copy(request):
    return request.param


@pytest.fixture
def queue(zero_copy):
    queue = Queue(zero_copy)
    yield queue
    for end in queue.ends:
        end.close()


def peak_allocation(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_only_the_copying_path_allocates_room_for_the_tuples(queue, zero_copy):
    peak = peak_allocation(lambda: queue.sender.send(queue.selected))
    sent = queue.sender.bytes_sent
    assert sent == ROWS // 2 * 60
    assert peak < sent / 50 if zero_copy else peak >= sent
    assert queue.sender.bytes_copied == (0 if zero_copy else sent)


def test_the_ring_holds_the_very_bytes_of_the_page(queue):
    queue.sender.send(queue.selected)
    assert queue.ring[: queue.sender.bytes_sent].tobytes() == queue.page.records[::2].tobytes()


def test_the_leader_reads_in_place(queue):
    queue.sender.send(queue.selected)
    columns = []
    assert peak_allocation(lambda: columns.extend(queue.receive().columns)) < queue.sender.bytes_sent / 20
    assert all(np.shares_memory(column.values, queue.ring) for column in columns)
    assert columns[0].to_list() == list(range(0, ROWS, 2))
    queue.receiver.overwrite()
    assert columns[0].to_list() != list(range(0, ROWS, 2))


def test_a_worker_that_runs_ahead_must_wait(queue):
    for _ in range(BUFFERS):
        queue.sender.send(queue.selected)
    with pytest.raises(RingIsFullError):
        queue.sender.send(queue.selected)
