"""The tuple queue: a ring of buffers in shared memory, which one worker fills and its leader drains (idea 1).

The obvious way to send rows is to build them in an array and then copy that array into the ring. But tuples in a
heap page already are the bytes to send. So the ring offers its space, and the tuples move there straight from the
page. The leader then reads them where they lie. They move once in all, with no copy in between.

    obvious      page  -->  private array  -->  ring
    zero copy    page  ---------------------->  ring

Both ends go round the buffers in the same order. This is a *bounded buffer*, and it is small on purpose. A worker that
runs ahead must wait for its leader, so rows never pile up in memory.
"""

import pickle
from collections.abc import Callable
from itertools import cycle

import numpy as np

from minidb.kernel.parallel.channel import Channel, Fragment, Tuples
from minidb.kernel.parallel.timeline import Activity, Timeline
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.tuples import Layout, TupleBatch
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Columns

BUFFERS = 8
BUFFER_BYTES = 512 * 1024
RING_BYTES = BUFFERS * BUFFER_BYTES


class Sender:
    """The worker's end."""

    def __init__(self, ring: Array, channel: Channel, zero_copy: bool, wait: Callable[[], None]) -> None:
        self.free_buffers = BUFFERS
        """The worker adds one for each Release that it receives."""
        self.bytes_sent = 0
        self.bytes_copied = 0
        """How many of the bytes sent were put together somewhere else first."""
        self.timeline = Timeline()
        self._buffers = cycle(ring.reshape(BUFFERS, BUFFER_BYTES))
        self._channel = channel
        self._zero_copy = zero_copy
        self._wait = wait
        """Waits for the next messages from the leader. This is `Job._listen`, which counts each Release."""

    def send(self, batch: Batch) -> None:
        """Put a batch into the ring. A TupleBatch is still in a page. Any other batch has been computed."""
        layout = batch.layout if isinstance(batch, TupleBatch) else Layout.of(batch)
        # A stored out-of-line value is in shared memory, but a computed one exists only in this process.
        has_private_values = layout.has_references and not isinstance(batch, TupleBatch)
        if has_private_values or layout.dtype.itemsize > BUFFER_BYTES:
            self._send_in_fragments(batch)
            return
        for part in batch.split(BUFFER_BYTES // layout.dtype.itemsize):
            space = self._reserve(len(part) * layout.dtype.itemsize)
            if isinstance(part, TupleBatch):
                self._write_tuples(part, space)
            else:
                layout.write(part, space.view(layout.dtype))
                self.bytes_copied += len(space)
            self._announce(Tuples(layout, len(part)))

    def _write_tuples(self, tuples: TupleBatch, space: Array) -> None:
        """This is idea 1, switched on and switched off."""
        # In the zero-copy lab, students write the rest of this block.
        if self._zero_copy:
            tuples.copy_into(space)
        else:
            private = np.empty_like(space)
            tuples.copy_into(private)
            space[:] = private
            self.bytes_copied += len(space)

    def _send_in_fragments(self, batch: Batch) -> None:
        """The slow path, which works for any batch: pickle it, and send the bytes in as many buffers as they need."""
        data = np.frombuffer(pickle.dumps(Columns(batch.columns, len(batch))), np.uint8)
        self.bytes_copied += len(data)
        for start in range(0, len(data), BUFFER_BYTES):
            piece = data[start : start + BUFFER_BYTES]
            self._reserve(len(piece))[:] = piece
            self._announce(Fragment(len(piece), is_last=start + BUFFER_BYTES >= len(data)))

    def _reserve(self, size: int) -> Array:
        """Take the next buffer, waiting until it is free. Return its first `size` bytes."""
        # In the zero-copy lab, students write the rest of this block.
        while not self.free_buffers:
            self.timeline.mark(Activity.WAITING_FOR_ROOM)
            self._channel.flush()
            self._wait()
        self.timeline.mark(Activity.FILLING)
        self.free_buffers -= 1
        self.bytes_sent += size
        buffer: Array = next(self._buffers)
        return buffer[:size]

    def _announce(self, filled: Tuples | Fragment) -> None:
        """Wake the leader for half a ring at a time. It drains that half while the worker fills the other."""
        self._channel.post(filled)
        if len(self._channel.unsent) >= BUFFERS // 2:
            self._channel.flush()
        self.timeline.mark(Activity.WORKING)


class Receiver:
    """The leader's end."""

    def __init__(self, ring: Array, memory: SharedMemory) -> None:
        self._buffers = cycle(ring.reshape(BUFFERS, BUFFER_BYTES))
        self._buffer = ring[:0]
        self._memory = memory
        self._fragments = bytearray()

    def read(self, message: Tuples | Fragment) -> Batch | None:
        """Return the next buffer's batch, which is valid until its release. Return None if more fragments must come."""
        # In the zero-copy lab, students write the rest of this block.
        self._buffer = next(self._buffers)
        if isinstance(message, Tuples):
            dtype = message.layout.dtype
            return TupleBatch(message.layout, self._buffer[: message.length * dtype.itemsize].view(dtype), self._memory)
        self._fragments += self._buffer[: message.size].data
        if not message.is_last:
            return None
        batch: Batch = pickle.loads(self._fragments)
        self._fragments.clear()
        return batch

    def overwrite(self) -> None:
        """Fill the buffer that was just read with junk, so that a test fails if an operator still uses its batch."""
        self._buffer[:] = 0x5A
