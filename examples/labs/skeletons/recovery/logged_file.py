"""A heap file with a log. It connects the recovery manager to the pool below it, and to minidb's transactions above.

    INSERT, UPDATE, DELETE   RecoveryManager.change
    COMMIT                   RecoveryManager.commit
    ROLLBACK TO SAVEPOINT    RecoveryManager.roll_back
    ROLLBACK, or an error    RecoveryManager.abort
    Disk.write, by the pool  RecoveryManager.before_write, first

A crash throws away the manager, the pool and the log's tail. Only the two files are left.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from minidb.kernel.errors import SqlError, SqlState, as_sql_error
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.session.state import SessionState
from minidb.kernel.session.transaction_block import BEFORE_COMMIT, TransactionBlock
from minidb.kernel.transactions.transactions import Transaction

from ..buffer_pool.ddl import KINDS_OF_FILE
from ..buffer_pool.disk import Disk
from ..buffer_pool.heap_file import HeapFile
from ..buffer_pool.page import Page
from .log import LABEL, CrashError, Log, Power
from .manager import RecoveryManager


class LoggedDisk(Disk):
    def __init__(self, path: Path, header: bytes, power: Power, before_write: Callable[[Page], None]) -> None:
        super().__init__(path, header)
        self._power = power
        self._before_write = before_write

    def write(self, page_number: int, data: bytes | bytearray) -> None:
        self._before_write(Page(page_number, bytearray(data)))
        self._power.before_write()
        super().write(page_number, data)


class LoggedFile(HeapFile):
    def __init__(self, path: Path, log_path: Path, *, header: bytes = b"") -> None:
        if header and _label_in(path) != _label_in(log_path):
            message = f'"{path.name}" and "{log_path.name}" do not belong together'
            raise SqlError(SqlState.DATA_CORRUPTED, message, hint="Name two new files, or the two of one table.")
        path.touch()  # so that a file that cannot be made leaves no log with a label
        self.log_path = log_path
        self.power = Power()
        self.log = Log(log_path, self.power)  # and a log that cannot be opened leaves no file with a header
        super().__init__(path, header=header)
        self.manager = RecoveryManager(self.log, self.pool)
        if self.log.last_lsn:
            self.recover()

    def new_disk(self) -> Disk:
        header = self.header and self.header + self.log.label  # the checks use files of bare pages
        return LoggedDisk(self.path, header, self.power, lambda page: self.manager.before_write(page))

    def restart(self, writes_left: int | None = None) -> None:
        """Lose all that is in memory, and start again from the two files."""
        self.power.is_on = False
        self.power = Power(writes_left)
        self.log = Log(self.log_path, self.power)
        self.open()
        self.manager = RecoveryManager(self.log, self.pool)

    def recover(self) -> None:
        """Run recovery after a restart. If it fails, the file cannot be used."""
        try:
            self.manager.recover()
        except BaseException:
            self.power.is_on = False
            raise

    def flush(self) -> None:
        self.power.check()
        super().flush()

    def replace_pool(self, frame_count: int, policy_name: str) -> None:
        super().replace_pool(frame_count, policy_name)
        self.manager.pool = self.pool

    def scan(self) -> Iterator[tuple[int, dict[int, bytes]]]:
        power = self.power
        power.check()
        for page in super().scan():
            yield page
            power.check()

    def before_write(self, context: Context) -> None:
        self.power.check()
        assert context.transaction is not None
        self._work(context).note_command(context.transaction.command_id)

    def change(self, page: Page, slot: int, record: bytes | None, context: Context) -> None:
        with self.latch:
            self.manager.change(self._work(context).number, page, slot, record)

    def _work(self, context: Context) -> "Work":
        assert context.transaction is not None
        participants = context.transaction.participants
        work = next((each for each in participants if isinstance(each, Work) and each.file is self), None)
        if work is None:
            work = Work(self, session_of(context).state)
            participants.add(work)
        return work


class Work:
    """What one of minidb's transactions has done to one file. It is a `Participant`, and so hears of a rollback."""

    def __init__(self, file: LoggedFile, session: SessionState) -> None:
        self.file = file
        self.number = file.log.last_lsn + 1
        """The transaction's number in the log, which no earlier one can have had."""
        self._session = session
        self._power = file.power
        self._savepoints: dict[int, int] = {}
        """For each command that has written and is not undone, the end of the log just before it."""
        self._is_finished = False

    def note_command(self, command_id: int) -> None:
        self._power.check()
        self._savepoints.setdefault(command_id, self.file.log.last_lsn)

    def commit(self) -> None:
        self._power.check()
        with self.file.latch:
            self.file.manager.commit(self.number)
        self._is_finished = True

    def undo(self, transaction: Transaction, command_id: int, /) -> None:
        """A rollback may not fail. So if the manager raises an error, the file crashes, and recovery must finish."""
        undone = [self._savepoints.pop(command) for command in list(self._savepoints) if command >= command_id]
        if self._is_finished or not self._power.is_on:
            return
        try:
            with self.file.latch:
                if command_id == 0:
                    self.file.manager.abort(self.number)
                elif undone:
                    self.file.manager.roll_back(self.number, min(undone))
        except Exception as error:
            self._power.is_on = False
            reason = "" if isinstance(error, CrashError) else f": {as_sql_error(error).message}"
            self._session.notify(f'"{self.file.path.name}" crashed during the rollback{reason}', severity="WARNING")

    def lasts(self, transaction: Transaction) -> bool:
        return False  # minidb's own database file has nothing to keep

    def conclude(self, transaction: Transaction) -> None:
        pass


def _label_in(path: Path) -> bytes | None:
    """Return the first line that is a log's label. A new file has None, and a file of another kind an empty label."""
    if not path.exists() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        return next((line.rstrip() for line in file if line.startswith(LABEL.encode())), b"")


def commit_work(block: TransactionBlock) -> None:
    """Each file commits by itself, just before the rest of the transaction does."""
    for participant in block.open().participants:
        if isinstance(participant, Work):
            participant.commit()


BEFORE_COMMIT.append(commit_work)
KINDS_OF_FILE["file", "log"] = LoggedFile
