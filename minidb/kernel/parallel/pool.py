"""The pool of worker processes. They start on first use and then stay, because starting one takes a while.

A query whose client has stopped reading keeps its workers, but they are *parked*: they use no processor, so they do
not count as busy, and others are started in their place. Only when there are too many processes are those that have
long been parked killed, which their query reports if it ever goes on.
"""

import os
import socket
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path

from minidb.kernel import on_demand
from minidb.kernel.errors import SqlError
from minidb.kernel.parallel.channel import Channel
from minidb.kernel.parallel.timeline import Recording
from minidb.kernel.parallel.tuple_queue import RING_BYTES
from minidb.kernel.storage.memory import SharedMemory

MOST_WORKERS = 8
MOST_PROCESSES = 24  # with the parked ones
PARKED_SECONDS = 1
ABANDONED_SECONDS = 60
TUNING = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": str(2**23), "MALLOC_TRIM_THRESHOLD_": str(2**25)}
"""Left to itself, glibc gives each batch's arrays back to the system, and faults them in again for the next."""


class Worker:
    """The leader's handle on one process, and its ring."""

    def __init__(self, memory: SharedMemory) -> None:
        self.ring = memory.allocate(RING_BYTES)
        self.last_needed = 0.0
        """When its leader last listened to it."""
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours)
        with theirs:
            descriptors = theirs.fileno(), memory.descriptor
            modules = ",".join(on_demand.IN_WORKERS), ",".join(on_demand.OFFERED)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "minidb.kernel.parallel.worker", *map(str, descriptors), *modules],
                pass_fds=descriptors,
                env=os.environ | TUNING | {"PYTHONPATH": _import_path()},
                stdin=subprocess.PIPE,  # its lifeline
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the leader, which then stops its workers in good order
            )
        self.end = weakref.finalize(self, _end, self.process, ours)
        threading.Thread(target=_kill_if_stopped, args=[self.process], name="minidb worker", daemon=True).start()


class WorkerPool:
    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self.last_gather: Recording | None = None
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.RLock()  # the garbage collector may close a Gather in the middle of `borrow`

    def borrow(self, wanted: int) -> list[Worker]:
        """Up to `wanted` workers. It never waits: a query that gets none runs in its leader alone."""
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            now = time.monotonic()
            working = sum(now - worker.last_needed < PARKED_SECONDS for worker in list(self._busy))
            wanted = max(min(wanted, MOST_WORKERS - working), 0)
            with suppress(OSError, RuntimeError, SqlError):  # there may be no process, thread or memory to spare
                while len(self._idle) < wanted and self._make_room(now):
                    self._idle.append(Worker(self._memory))
            lent, self._idle = self._idle[:wanted], self._idle[wanted:]
            for worker in lent:
                worker.last_needed = time.monotonic()
            self._busy.update(lent)
            return lent

    def _make_room(self, now: float) -> bool:
        """Whether another process may start."""
        if len(self._idle) + len(self._busy) < MOST_PROCESSES:
            return True
        oldest = min(list(self._busy), key=lambda worker: worker.last_needed)
        if now - oldest.last_needed < ABANDONED_SECONDS:
            return False
        oldest.process.kill()  # its channel stays open, for its leader to find the end of
        self._busy.discard(oldest)
        return True

    def give_back(self, worker: Worker, is_idle: bool) -> None:
        """A worker that is not known to be idle may still write into its ring, so it is ended."""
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


def _end(process: "subprocess.Popen[bytes]", connection: socket.socket) -> None:
    connection.close()
    with process:  # which closes the lifeline and waits
        process.kill()


def _kill_if_stopped(process: "subprocess.Popen[bytes]") -> None:
    """A leader would wait for ever on a worker that got SIGSTOP, but it knows what to do about a dead one."""
    with suppress(ChildProcessError):
        if os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]):
            process.kill()
            process.wait()


def _import_path() -> str:
    """Workers must import the very code that their leader did, wherever it was found."""
    home = str(Path(__file__).parents[3])
    entries = [entry for entry in sys.path if os.path.isabs(entry)]
    return os.pathsep.join(entries if home in entries else [home, *entries])
