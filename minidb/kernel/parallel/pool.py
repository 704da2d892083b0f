"""The pool of worker processes. Starting one takes a while, so they start on first use and are then used again.

A process is *idle* while it waits in the pool, and *busy* while a Gather has borrowed it:

    start  ->  idle  -- borrow -->  busy  -- give_back -->  idle, or killed if it did not stop

A client may stop reading in the middle of a result, as with an open cursor. Its Gather then keeps its workers, but
they are *parked*: their rings are full, so they use no processor. Parked workers do not count against MOST_WORKERS, and
others are started in their place. Only if there are too many processes is a worker that has long been parked killed.
Its query gets an error if it ever goes on.
"""

import os
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from minidb.kernel import on_demand
from minidb.kernel.errors import SqlError
from minidb.kernel.parallel.channel import Channel
from minidb.kernel.parallel.timeline import Recording
from minidb.kernel.parallel.tuple_queue import RING_BYTES
from minidb.kernel.platform import IS_BROWSER
from minidb.kernel.storage.memory import SharedMemory

if TYPE_CHECKING:
    from subprocess import Popen

MOST_WORKERS = 0 if IS_BROWSER else 8  # that are working at one time
MOST_PROCESSES = 24  # including the parked ones
PARKED_SECONDS = 1  # a worker counts as parked when its leader has not listened for this long
ABANDONED_SECONDS = 60  # and after this long it may be killed
TUNING = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": str(2**23), "MALLOC_TRIM_THRESHOLD_": str(2**25)}
"""Without these variables, glibc would give memory back to the system after every batch, which is slow."""


class WorkerProcess:
    """The leader's handle on one process, with its channel and its ring. The process runs worker.py."""

    def __init__(self, memory: SharedMemory) -> None:
        from multiprocessing import Pipe  # most runs start no worker, so they skip these imports

        from minidb.kernel.platform.processes import start_worker

        self.ring = memory.allocate(RING_BYTES)
        self.last_needed = 0.0
        """When its leader last listened to it."""
        ours, theirs = Pipe()
        self.channel = Channel(ours)
        with theirs:
            handles = theirs.fileno(), memory.arena.handle
            modules = ",".join(on_demand.IN_WORKERS), ",".join(on_demand.OFFERED)
            command = [sys.executable, "-P", "-m", "minidb.kernel.parallel.worker", *map(str, handles), *modules]
            self.process = start_worker(command, os.environ | TUNING | {"PYTHONPATH": _import_path()}, handles)
        self.end = weakref.finalize(self, _end, self.process, self.channel)


class WorkerPool:
    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self.last_gather: Recording | None = None
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._lock = threading.RLock()  # the garbage collector may close a Gather in the middle of `borrow`

    def borrow(self, wanted: int) -> list[WorkerProcess]:
        """Lend out up to `wanted` workers. This never waits, because a query that gets none can run in its leader."""
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]  # drop the dead
            now = time.monotonic()
            working = sum(now - worker.last_needed < PARKED_SECONDS for worker in list(self._busy))
            wanted = max(min(wanted, MOST_WORKERS - working), 0)
            with suppress(OSError, RuntimeError, SqlError):  # there may be no process, thread or memory to spare
                while len(self._idle) < wanted and self._make_room(now):
                    self._idle.append(WorkerProcess(self._memory))
            lent, self._idle = self._idle[:wanted], self._idle[wanted:]
            for worker in lent:
                worker.last_needed = time.monotonic()
            self._busy.update(lent)
            return lent

    def _make_room(self, now: float) -> bool:
        """Say whether another process may start. If there are too many, try to kill an abandoned one."""
        if len(self._idle) + len(self._busy) < MOST_PROCESSES:
            return True
        oldest = min(list(self._busy), key=lambda worker: worker.last_needed)
        if now - oldest.last_needed < ABANDONED_SECONDS:
            return False
        oldest.process.kill()  # leave the channel open, so that its leader finds out by reading from it
        self._busy.discard(oldest)
        return True

    def give_back(self, worker: WorkerProcess, is_idle: bool) -> None:
        """Take a worker back. One that is not known to be idle might still write into its ring, so it is killed."""
        with self._lock:
            is_reusable = is_idle and worker in self._busy and len(self._idle) < MOST_WORKERS
            self._busy.discard(worker)
            if is_reusable:
                self._idle.insert(0, worker)
                return
        worker.end()

    def close(self) -> None:
        with self._lock:
            for worker in [*self._idle, *self._busy]:
                worker.end()
            self._idle.clear()


def _end(process: "Popen[bytes]", channel: Channel) -> None:
    channel.connection.close()
    with process:  # leaving this block waits for the process
        process.kill()


def _import_path() -> str:
    """Return the workers' PYTHONPATH. They must import the same copy of minidb as their leader did.

    The leader may have found minidb through a relative path or an import hook, and a worker has neither. In that case
    the folder that holds the package is put first.
    """
    home = str(Path(__file__).parents[__name__.count(".")])
    entries = [entry for entry in sys.path if os.path.isabs(entry)]
    return os.pathsep.join(entries if home in entries else [home, *entries])
