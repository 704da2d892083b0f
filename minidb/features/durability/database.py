"""A server whose commits survive a crash. This module has the order of events in a commit and in a checkpoint.

    commit                                   checkpoint
    1. Enter the gate.                       1. Close the gate, take a snapshot, note the log's end, and open the gate.
    2. Validate, at SERIALIZABLE.            2. Write all that the snapshot sees to a draft. Commits go on meanwhile.
    3. Append the changes, and a COMMIT.     3. Close the gate, rename the draft, drop the log up to the noted
    4. Sync the log.                            position, and open the gate.
    5. Become visible, and leave the gate.

A transaction keeps its locks until step 5. So if two transactions change the same row, the log has them in order.

With `synchronous_commit = off`, step 4 is left to a thread in the background. A power failure may then lose the last
commits, but never a part of one, and never one that a surviving commit has built on.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import chain

from minidb.features.durability.changes import Recorder
from minidb.features.durability.disk import Disk, reporting
from minidb.features.durability.files import Files
from minidb.features.durability.gate import Gate
from minidb.features.durability.loading import Loader
from minidb.features.durability.log import Log
from minidb.features.durability.records import COMMIT, HEADER_BYTES, LOG_MAGIC, Kind, Record, RecordFile, pack
from minidb.features.durability.recovery import Report, recover
from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.errors import SqlError
from minidb.kernel.memory_tracker import uninterruptible, untracked
from minidb.kernel.session.database import Database
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap
from minidb.kernel.transactions.transactions import Transaction

CHECKPOINT_WEIGHT = 16 * 2**20
"""A checkpoint starts when the log's weight passes both this and the last checkpoint's size."""
SYNC_SECONDS = 0.2
"""How long a commit may stay unsynced with `synchronous_commit = off`."""
WRITE_BYTES = 2**20
"""A large transaction appends its records whenever it has this many bytes of them."""
CLOSED = "It has been closed."
BACKGROUND = "minidb durability"


class DurableDatabase(Database):
    has_file = True

    def __init__(self, path: str, max_memory: int | None = None, disk: Disk | None = None) -> None:
        """Open a file, and recover it if need be. If there is no file, or an empty one, make a new database."""
        super().__init__(max_memory)
        self.path = os.path.realpath(os.path.expanduser(path))  # so that a symbolic link is not renamed over
        self.recorder = Recorder()
        self.report = Report()
        self._is_open = False
        self._reporting = reporting("write to", self.path)
        self._gate = Gate()
        self._checkpointing = threading.RLock()
        self._defining = threading.Lock()  # one transaction at a time compares its catalog with the committed one
        self._appending = threading.Lock()
        self._renumbering: list[Record] = []
        self._weight_of_failure = 0
        self._sync_pending = threading.Lock()
        self._checkpoint_pending = threading.Lock()
        with reporting("open", path):
            self.files = Files(self.path, disk or Disk())
            try:
                self._load()
            except BaseException:
                self.files.close()
                raise
        self._is_open = True

    def _load(self) -> None:
        if not self.files.file.size() and not self.files.disk.exists(self.files.log_path):
            self._write_checkpoint()
            return
        recovered, self.report = recover(self.files)
        loader = Loader(self, recovered, self.recorder)
        loader.load()
        self._renumbering = loader.renumbering
        self.files.remove_drafts()

    # Commits

    def commit(self, transaction: Transaction, settings: Settings, stand_aside: Callable[[], None]) -> None:
        may_have_changed_state = transaction.id and (self.files.log or self.recorder.changed_states)
        if not self._is_open or not (transaction.participants or may_have_changed_state):
            transaction.commit()
            return
        has_ddl = CatalogVersions in map(type, transaction.participants)
        waits = settings["synchronous_commit"] != "off"
        with self._writing() as log, self._defining if has_ddl else nullcontext():
            transaction.prepare_to_commit()
            self._append(log, transaction.ensure_id(), self._changes(transaction))
            with self.files.critical:  # the log has the commit, so memory must get it too
                if waits:
                    stand_aside()
                    log.sync()
                transaction.commit()
        if not waits:
            _in_background(self._sync_soon, self._sync_pending)

    @contextmanager
    def _writing(self) -> Iterator[Log]:
        """Enter the gate, and give the log. The first write starts it."""
        with uninterruptible(), self._reporting:
            if self.files.log_of_crash:
                self.checkpoint()
            with self._gate:
                yield self.files.log or self._start_log()
        if self._is_checkpoint_due():
            _in_background(self._checkpoint_if_due, self._checkpoint_pending)

    def _start_log(self) -> Log:
        with self._appending:
            if self.files.log is None:
                records = []
                if self._renumbering:  # the checkpoint is from an earlier run
                    records = [*self._renumbering, *self._whole_catalogs(self.catalogs), COMMIT]
                self.files.start_log(records)
            assert self.files.log is not None
            return self.files.log

    def _changes(self, transaction: Transaction) -> Iterator[Record]:
        changed = transaction.participants
        for name, versions in list(self.catalogs.items()):
            if versions in changed and versions.lasts(transaction):
                before, after = versions.permanent, versions.at(None, transaction).without_temporary()
                if self.has_been_used(name):
                    yield from self.recorder.catalog_changes(versions.oid, name, before, after)
                else:
                    yield from self.recorder.whole_catalog(versions.oid, name, after, is_placeholder=False)
        for heap in changed:
            if isinstance(heap, Heap) and not heap.is_temporary:
                yield from self.recorder.rows_written(heap, transaction)

    def _append(self, log: Log, transaction_id: int, changes: Iterable[Record]) -> None:
        """Append the changes, each state that anybody has changed, and a COMMIT."""
        records: list[Record] = []
        size = 0
        for record in changes:
            if size > WRITE_BYTES and transaction_id:
                log.append(records, transaction_id)
                records, size = [], 0
            records.append(record)
            size += len(record.payload)
        with self._appending:  # in this lock, a state's later value comes later
            if not self.recorder.changed_states:
                log.append([*records, COMMIT], transaction_id)
                return
            with self.recorder.taking_states() as states:
                log.append([*records, *states, COMMIT], transaction_id)

    @contextmanager
    def changing_catalogs(self) -> Iterator[None]:
        """Log a change to the list of databases. It is in no transaction, so after an error it is undone here."""
        with super().changing_catalogs(), self._writing() as log, self._defining:
            catalogs, placeholders = dict(self.catalogs), dict(self.placeholders)
            try:
                yield
                same = {name for name in catalogs if catalogs[name] is self.catalogs.get(name)}
                same -= placeholders.keys() - self.placeholders.keys()
                dropped = [Record(Kind.DROP_DATABASE, pack(catalogs[name].oid)) for name in catalogs.keys() - same]
                added = {name: versions for name, versions in self.catalogs.items() if name not in same}
                self._append(log, 0, [*dropped, *self._whole_catalogs(added)])
                with self.files.critical:
                    log.sync()
            except BaseException:
                self.catalogs, self.placeholders = catalogs, placeholders
                raise

    def _whole_catalogs(self, catalogs: Mapping[str, CatalogVersions]) -> Iterator[Record]:
        """Describe these databases as they are now, even if the records are read later."""
        return chain.from_iterable(
            [
                self.recorder.whole_catalog(versions.oid, name, versions.permanent, not self.has_been_used(name))
                for name, versions in catalogs.items()
            ]
        )

    def last_records(self, count: int) -> deque[tuple[int, Record]]:
        """Return the end of the log, with the position of each record."""
        disk, path = self.files.disk, self.files.log_path
        with self._gate, reporting("read", path):
            if not (self.files.log or self.files.log_of_crash):
                return deque()
            with closing(disk.open(path)) as file:
                return deque(RecordFile.open(file, path, LOG_MAGIC).read(HEADER_BYTES) if file.size() else (), count)

    # Checkpoints

    def checkpoint(self) -> None:
        with self._checkpointing, self._reporting:
            if self.files.log or self.files.log_of_crash:
                self._write_checkpoint()

    def _write_checkpoint(self) -> None:
        reader = Transaction(self.transactions)
        try:
            with self._gate.closed():
                place = self.files.sync_log()
                snapshot = reader.start_statement()
                records = [self._whole_catalogs(self.catalogs)]
                records += [self.recorder.contents(versions.permanent, snapshot) for versions in self.catalogs.values()]
            with untracked(), self.files.draft_checkpoint(place, chain(*records)) as draft, self._gate.closed():
                self.files.switch(draft)
                self._renumbering = []
                self._weight_of_failure = 0
        finally:
            reader.rollback()

    # Work in the background

    def _sync_soon(self) -> None:
        time.sleep(SYNC_SECONDS)
        self._sync_pending.release()  # first, so that a commit which this sync misses starts another
        with self._gate, suppress(OSError, SqlError):  # the next write reports the failure
            if self.files.log:
                self.files.log.sync()

    def _checkpoint_if_due(self) -> None:
        try:
            if self._is_checkpoint_due():
                self.checkpoint()
        except (SqlError, MemoryError):  # the log still has everything, so try again when it has grown as much again
            self._weight_of_failure = self.files.log.weight if self.files.log else 0
        finally:
            self._checkpoint_pending.release()

    def _is_checkpoint_due(self) -> bool:
        log = self.files.log
        limit = self._weight_of_failure + max(CHECKPOINT_WEIGHT, self.files.checkpoint.end)
        return log is not None and log.weight > limit

    # Closing

    def close(self) -> None:
        """Write a last checkpoint, which leaves a single file. If that fails, the log stays and nothing is lost."""
        if threading.current_thread().name == BACKGROUND:
            # The garbage collector may close a forgotten connection on any thread, and this one may hold our locks.
            threading.Thread(target=self.close, daemon=False).start()
            return
        try:
            if self.files.file.is_writable and self.files.critical.failure != CLOSED:
                if self.recorder.changed_states:  # a transaction that rolled back has drawn from a sequence
                    with self._writing() as log:
                        self._append(log, 0, [])
                self.checkpoint()
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Let go of the files as they are, as a process does when it is killed."""
        with self._checkpointing, self._gate.closed():
            self.files.critical.failure = CLOSED
            self.files.close()
        super().close()


def _in_background(work: Callable[[], None], pending: threading.Lock) -> None:
    """Run `work` on a thread of its own, unless it is pending already. It must release `pending`."""
    if pending.acquire(blocking=False):
        try:
            threading.Thread(target=work, name=BACKGROUND, daemon=True).start()
        except RuntimeError:  # the system has no thread to spare
            work()
