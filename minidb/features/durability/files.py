"""The two files of a database, and how they are replaced so that a crash at any point loses nothing.

A file is never rewritten in place. Its successor is written as a *draft*, synced, and renamed over it. Two renames are
not one atomic step, so the header of each file says what it follows, and recovery can use every pair that may result:

    school.db      school.db-wal
    checkpoint 1   log A, which follows checkpoint 1    Redo all of A.
    checkpoint 2   log A                                Checkpoint 2 follows a position in A. Redo A from there.
    checkpoint 2   log B, which follows checkpoint 2    B starts with a copy of that last part of A.

If nothing was committed while the checkpoint was written, there is no log B until the next write. So a clean close
leaves one file. Before a log gets any records, one byte is added to the end of its checkpoint. This *mark* says that
the checkpoint is not the whole database, and with it recovery notices a log that has been lost.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from minidb.features.durability.disk import Disk, File
from minidb.features.durability.log import CriticalSection, Log, synced_record
from minidb.features.durability.records import CHECKPOINT_MAGIC, COMMIT, LOG_MAGIC, Place, Record, RecordFile
from minidb.kernel.errors import SqlError, SqlState

LOG_SUFFIX = "-wal"
DRAFT_SUFFIX = ".minidb-draft"
MARK = b"L"


class Files:
    checkpoint: RecordFile

    def __init__(self, path: str, disk: Disk) -> None:
        """Open and lock the file. Nothing is read yet."""
        self.path = path
        self.log_path = path + LOG_SUFFIX
        self.disk = disk
        self.critical = CriticalSection()
        self.log: Log | None = None
        self.log_of_crash: Place | None = None
        """If a crash left a log, where its records end. It is never appended to, and the next checkpoint removes it."""
        if disk.exists(self.log_path) and not disk.exists(path):
            hint = "Put the file back. To start a new database instead, remove the log."
            raise SqlError(SqlState.UNDEFINED_FILE, f'the log "{self.log_path}" has lost its database file', hint=hint)
        self.file = self._open_locked()

    def _open_locked(self) -> File:
        while True:
            file = self.disk.open(self.path)
            is_locked = file.lock()
            if is_locked and file.is_at(self.path):  # otherwise its owner has just replaced it by a new checkpoint
                return file
            file.close()
            if not is_locked:
                message = f'database file "{self.path}" is in use by another process'
                hint = 'To share it, run "minidb serve FILE" and connect to that server.'
                raise SqlError(SqlState.OBJECT_IN_USE, message, hint=hint)

    def close(self) -> None:
        if self.log:
            self.log.records.file.close()
        self.file.close()

    def remove_drafts(self) -> None:
        """A crash may have left some. They are never read, so it does no harm if this fails."""
        for path in self.path, self.log_path:
            with suppress(OSError):
                self.disk.remove(path + DRAFT_SUFFIX)

    def start_log(self, first_records: list[Record]) -> None:
        with self._draft(self.log_path, LOG_MAGIC, Place(self.checkpoint.identity)) as draft:
            draft.file.sync()
            self._install(draft)
            self._mark(self.checkpoint)
            log = Log(draft, self.critical)
            log.append(first_records)
            self.log = log

    def sync_log(self) -> Place:
        """Return the place in the log that a checkpoint would follow, if its snapshot were taken now."""
        if self.log is None:
            return self.log_of_crash or Place()
        self.log.sync()
        return Place(self.log.records.identity, self.log.changes_end)

    @contextmanager
    def draft_checkpoint(self, follows: Place, records: Iterable[Record]) -> Iterator[RecordFile]:
        """Write a checkpoint beside the file. This is the slow part, and commits go on meanwhile."""
        with self._draft(self.path, CHECKPOINT_MAGIC, follows) as draft:
            draft.file.lock(self.file)  # before the rename, so that no other process can get in
            for record in records:
                draft.append([record])
            draft.append([COMMIT])
            draft.file.sync()
            yield draft

    def switch(self, checkpoint: RecordFile) -> None:
        """Put a drafted checkpoint in force, and drop the part of the log that it covers. No commit may be running."""
        position = checkpoint.follows.position
        with ExitStack() as stack:
            new_log = None
            if self.log and self.log.changes_end > position:
                new_log = stack.enter_context(self._draft(self.log_path, LOG_MAGIC, Place(checkpoint.identity)))
                for record in self.log.changes_since(position):
                    new_log.append([record])
                new_log.append([synced_record(new_log, new_log.end)])
                new_log.file.sync()
                self._mark(checkpoint)
            self._check_writable()
            with self.critical:
                self.file.close(keep_lock=True)
                self._install(checkpoint)
                self.close()
                self.checkpoint, self.file = checkpoint, checkpoint.file
                self.log = self.log_of_crash = None
                if new_log:
                    self._install(new_log)
                    self.log = Log(new_log, self.critical)
                else:
                    self.disk.remove(self.log_path)
                    self.disk.sync_folder(self.path)

    @contextmanager
    def _draft(self, path: str, magic: bytes, follows: Place) -> Iterator[RecordFile]:
        """Start the successor of the file at `path`. After an error it is removed, unless it has come into use."""
        self._check_writable()
        self.disk.remove(path + DRAFT_SUFFIX)  # a crash may have left one
        file = self.disk.create(path + DRAFT_SUFFIX, self.path)
        try:
            yield RecordFile.create(file, path, magic, follows)
        except BaseException:
            if file is not self.file:
                file.close()
            with suppress(OSError):
                self.disk.remove(path + DRAFT_SUFFIX)
            raise

    def _install(self, draft: RecordFile) -> None:
        with self.critical:
            self.disk.rename(draft.path + DRAFT_SUFFIX, draft.path)
            self.disk.sync_folder(draft.path)

    def _mark(self, checkpoint: RecordFile) -> None:
        checkpoint.file.write(checkpoint.end, MARK)
        with self.critical:
            checkpoint.file.sync()

    def _check_writable(self) -> None:
        self.critical.check()
        if not self.file.is_writable:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, f'database file "{self.path}" is read-only')
        if not self.file.is_at(self.path):  # whatever has taken its place must not be overwritten
            message = f'database file "{self.path}" was moved, removed or replaced while it was open'
            raise SqlError(SqlState.UNDEFINED_FILE, message, hint="Put it back, or save the data with \\dump.")
