"""Autovacuum: it runs VACUUM on a table that has gathered many dead versions, without being asked.

Every UPDATE leaves a dead version behind. Without this feature, a busy table grows and its lookups get slower, until
somebody runs VACUUM. This feature uses `AT_START` and `AFTER_VACUUM`.
"""

import threading
import weakref
from collections.abc import Iterable
from typing import NamedTuple

from minidb.kernel.memory_tracker import uninterruptible
from minidb.kernel.session.database import AT_START
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.vacuum import AFTER_VACUUM, vacuum
from minidb.kernel.transactions.snapshots import combined_id
from minidb.kernel.transactions.transactions import Participant, TransactionManager

WORTH_ROWS = 512
"""Autovacuum runs when a heap has this many new dead versions."""
WORTH_BYTES = 4 * 2**20
"""It also runs when a heap has some new dead versions and has grown by this much."""
QUICK_ROWS = 2**14
"""With fewer dead versions than this, the writer runs autovacuum itself."""


class VacuumStatistics(NamedTuple):
    """The state of a heap after its last automatic VACUUM, which decides when to run again."""

    dead_count: int = 0
    size: int = 0
    next_transaction_id: int = 0


_LAST_VACUUM: weakref.WeakKeyDictionary[Heap, VacuumStatistics] = weakref.WeakKeyDictionary()
_NO_VACUUM = VacuumStatistics()


class Autovacuum:
    """Runs VACUUM when a heap needs it. The writer does a quick one itself, and a background thread does the rest."""

    def __init__(self, manager: TransactionManager) -> None:
        self._manager = manager
        self._postponed: weakref.WeakSet[Heap] = weakref.WeakSet()  # the heaps that still have many dead versions
        self._mutex = threading.Lock()
        self._thread: threading.Thread | None = None

    def visit(self, changed: Iterable[Participant]) -> None:
        """Check the heaps that a transaction has changed. This is called between its statements and after its end."""
        for heap in changed:
            if not isinstance(heap, Heap) or not heap.dead_count:
                continue
            if heap.dead_count < WORTH_ROWS and heap.size < _LAST_VACUUM.get(heap, _NO_VACUUM).size + WORTH_BYTES:
                continue  # this is the usual case, so it is decided first
            if heap.dead_count < QUICK_ROWS and not heap.vacuuming.locked() and self._is_due(heap):
                self._vacuum(heap)
            if heap.dead_count >= WORTH_ROWS or self._is_due(heap):
                with self._mutex:
                    self._postponed.add(heap)
        if self._postponed and not self._thread:
            self._start_thread()

    def _start_thread(self) -> None:
        try:
            with self._mutex:
                if not self._thread and self._next_due():
                    thread = threading.Thread(target=self._work, name="minidb autovacuum", daemon=True)
                    thread.start()
                    self._thread = thread
        except RuntimeError:  # a browser has no threads, so there the writer does all the work
            self._work()

    def _work(self) -> None:
        while True:
            with self._mutex:
                heap = self._next_due()
                if not heap:
                    self._thread = None
                    return
            self._vacuum(heap)

    def _vacuum(self, heap: Heap) -> None:
        next_id = self._manager.next_id
        try:
            with uninterruptible():
                vacuum(heap, self._manager, is_automatic=True)
        except MemoryError:  # there is no statement to report this to, so try again later
            next_id = self._manager.next_id + 1
        _LAST_VACUUM[heap] = VacuumStatistics(heap.dead_count, heap.size, next_id)

    def _next_due(self) -> Heap | None:
        for heap in list(self._postponed):
            if self._is_due(heap):
                return heap
            if heap.dead_count < WORTH_ROWS:
                self._postponed.discard(heap)
        return None

    def _is_due(self, heap: Heap) -> bool:
        """Whether a VACUUM is likely to gain enough to be worth its cost."""
        last = _LAST_VACUUM.get(heap, _NO_VACUUM)
        # An old snapshot can keep any number of dead versions. Wait until they have doubled before checking them again.
        if heap.dead_count >= WORTH_ROWS + 2 * last.dead_count:
            return True
        if heap.dead_count > last.dead_count and heap.size >= last.size + WORTH_BYTES:
            return True
        if last.dead_count < WORTH_ROWS:
            return False
        # The last VACUUM had to keep many versions. Run again once the snapshots that needed them have ended.
        last_run = combined_id(last.next_transaction_id)
        return all(snapshot.all_finished_before >= last_run for snapshot in self._manager.snapshots_in_use())


def _forget_statistics(heap: Heap, is_automatic: bool) -> None:
    if not is_automatic:
        _LAST_VACUUM.pop(heap, None)


AFTER_VACUUM.append(_forget_statistics)
AT_START.append(lambda database: database.maintenance.append(Autovacuum(database.transactions).visit))
