"""The pool of worker processes. They start on first use and then stay, because starting one takes a while."""

import os
import socket
import subprocess
import sys
import threading
import weakref
from pathlib import Path

from minidb.executor.parallel.channel import Channel
from minidb.executor.parallel.tuple_queue import RING_BYTES
from minidb.storage.memory import SharedMemory

MOST_WORKERS = 8


class Worker:
    """The leader's handle on one process, and its ring."""

    def __init__(self, memory: SharedMemory) -> None:
        self.ring = memory.allocate(RING_BYTES)
        ours, theirs = socket.socketpair()
        self.channel = Channel(ours)
        with theirs:
            descriptors = theirs.fileno(), memory.descriptor
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "minidb.executor.parallel.worker", *map(str, descriptors)],
                pass_fds=descriptors,
                env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for the leader, which then stops its workers in good order
            )
        self.end = weakref.finalize(self, _end, self.process, ours)


class WorkerPool:
    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.RLock()  # the garbage collector may close a Gather in the middle of `borrow`

    def borrow(self, wanted: int) -> list[Worker]:
        """Up to `wanted` workers. It never waits: a query that gets none runs in its leader alone."""
        with self._lock:
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            try:
                while len(self._idle) < wanted and len(self._idle) + len(self._busy) < MOST_WORKERS:
                    self._idle.append(Worker(self._memory))
            except OSError:
                pass  # the system has no process to spare
            lent, self._idle = self._idle[:wanted], self._idle[wanted:]
            self._busy.update(lent)
            return lent

    def give_back(self, worker: Worker, is_idle: bool) -> None:
        """A worker that is not known to be idle may still write into its ring, so it is ended."""
        with self._lock:
            self._busy.discard(worker)
            if is_idle:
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
    process.kill()
    process.wait()


def _import_path() -> str:
    """Workers must import the very code that their leader did, wherever it was found."""
    home = str(Path(__file__).parents[3])
    entries = [entry for entry in sys.path if os.path.isabs(entry)]
    return os.pathsep.join(entries if home in entries else [home, *entries])
