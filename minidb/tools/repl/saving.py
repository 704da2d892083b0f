"""Saving work so that none is lost, neither what is in memory nor what an earlier run left in a file.

- A dump replaces a file only if this run loaded that very version of it, or wrote it. Any other file is kept.
- If the work cannot be saved where the user asked, or the user cannot be asked, it goes to a rescue file.
"""

import filecmp
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count

from minidb.features.sequences.sequence import Sequence
from minidb.kernel.errors import Notice, SqlError, SqlState
from minidb.kernel.session.database import Database
from minidb.kernel.storage.memory import SharedMemory
from minidb.tools.files import FileVersion, state_folder, stored_version, write_file
from minidb.tools.repl.output import Output


class Saver:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._saved_state = _state_of(database)
        self._replaceable: set[FileVersion] = set()

    @property
    def has_unsaved_changes(self) -> bool:
        return not self._database.has_file and _state_of(self._database) != self._saved_state

    def mark_saved(self) -> None:
        self._saved_state = _state_of(self._database)

    def allow_replacing(self, version: FileVersion) -> None:
        """All that this version of a file holds is now in the database."""
        self._replaceable.add(version)

    def save(self, path: str, output: Output, keeps_names: bool = False) -> None:
        """Write all that is committed, or raise `SqlError` and leave the file as it was."""
        from minidb.tools.dump.files import dump_pieces  # few runs need it, and start-up should be quick

        state = _state_of(self._database)
        kept_as = None

        def keep_old_file(draft: str, target: str) -> None:
            nonlocal kept_as
            if self._would_lose(draft, target):
                kept_as = _unused_name(target)
                os.rename(target, kept_as)
            self.allow_replacing(FileVersion.of(draft))

        with _without_limit(self._database.memory), closing(dump_pieces(self._database, keeps_names)) as pieces:
            write_file(path, pieces, before_rename=keep_old_file)
        if stored_version(path):  # a dump that was only shown on the terminal saves nothing
            self._saved_state = state
        if kept_as:
            output.notice(_warning(f'this run did not load what "{path}" held, so that is kept as "{kept_as}"'))

    def rescue(self, output: Output) -> None:
        """Save to a new file in the first folder that takes it, and say where."""
        for folder in state_folder(), None:  # None is the system's folder for temporary files
            try:
                path = self._save_in(folder, output)
            except (OSError, SqlError) as error:
                output.notice(_warning(f"could not write a rescue file: {error}"))
            else:
                output.notice(_warning(f'your work is saved in "{path}"'))
                return

    def _save_in(self, folder: str | None, output: Output) -> str:
        import tempfile  # few runs need it, so it is left out of start-up

        if folder:
            os.makedirs(folder, mode=0o700, exist_ok=True)
        descriptor, path = tempfile.mkstemp(".sql", "minidb-rescue-", folder)
        os.close(descriptor)
        try:
            self.save(path, output, keeps_names=True)
        except SqlError:
            os.unlink(path)
            raise
        return path

    def _would_lose(self, draft: str, target: str) -> bool:
        """Whether renaming the draft over the target would destroy something that exists nowhere else."""
        with suppress(FileNotFoundError):
            old = FileVersion.of(target)
            if old.size and old not in self._replaceable:
                return not filecmp.cmp(draft, target, shallow=False)
        return False


@contextmanager
def _without_limit(memory: SharedMemory) -> Iterator[None]:
    """A database that has filled its memory must still be saved. A dump holds only a batch of rows at a time."""
    limit = memory.limit
    memory.limit = sys.maxsize
    try:
        yield
    finally:
        memory.limit = limit


def _unused_name(path: str) -> str:
    names = (f"{path}.{number}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _warning(message: str) -> Notice:
    return Notice("WARNING", SqlState.SUCCESSFUL_COMPLETION, message)


def _state_of(database: Database) -> object:
    """Return a value that changes whenever a dump would. Databases and sequences change outside transactions."""
    catalogs = dict(database.catalogs)
    oids = {name: versions.oid for name, versions in catalogs.items()}
    sequences = [sequence for versions in catalogs.values() for sequence in versions.permanent.every(Sequence)]
    return database.writing_commits, oids, [(each.counter.last, each.counter.is_called) for each in sequences]
