"""The recovery manager of one file. It logs each change, and uses the log for rollback and for recovery.

A transaction is only a number here. Several may be under way at once, but never on the same slot.
Keep the names that are here, and add whatever fields and methods you need.
"""

from ..buffer_pool.page import Page
from ..buffer_pool.pool import BufferPool
from .log import Kind, Log, LogRecord  # noqa: F401


class RecoveryManager:
    def __init__(self, log: Log, pool: BufferPool) -> None:
        self.log = log
        self.pool = pool
        self.transactions: dict[int, int] = {}
        """The transaction table: the latest LSN of each transaction that has logged something and has not finished."""
        self.dirty_pages: dict[int, int] = {}
        """The dirty page table: for each page, the LSN of its first change that the disk may lack."""

    # While the database runs

    def change(self, transaction: int, page: Page, slot: int, after: bytes | None) -> None:
        """Log a change to a slot, and make it. The caller has pinned the page, and will unpin it as dirty."""
        raise NotImplementedError(
            "RecoveryManager.change in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def before_write(self, page: Page) -> None:
        """The pool is about to write this page to the disk."""
        raise NotImplementedError(
            "RecoveryManager.before_write in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def commit(self, transaction: int) -> None:
        """Once this returns, the transaction's changes survive any crash."""
        raise NotImplementedError(
            "RecoveryManager.commit in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def roll_back(self, transaction: int, savepoint: int) -> None:
        """Undo the transaction's changes whose LSNs are greater than `savepoint`. The transaction goes on."""
        raise NotImplementedError(
            "RecoveryManager.roll_back in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def abort(self, transaction: int) -> None:
        """Undo all the transaction's changes, and end it."""
        raise NotImplementedError(
            "RecoveryManager.abort in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def checkpoint(self) -> None:
        """Put both tables into the log, so that recovery need not read it from the start. Write no page."""
        raise NotImplementedError(
            "RecoveryManager.checkpoint in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    # After a crash. The manager is then new, and the pool is empty.

    def recover(self) -> None:
        self.analyze()
        self.redo()
        self.undo()

    def analyze(self) -> None:
        """Fill in both tables from the log. The transactions that are left in the table are the *losers*."""
        raise NotImplementedError(
            "RecoveryManager.analyze in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def redo(self) -> None:
        """Repeat history: make each logged change that its page lacks, whoever made it."""
        raise NotImplementedError(
            "RecoveryManager.redo in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )

    def undo(self) -> None:
        """Roll back every loser."""
        raise NotImplementedError(
            "RecoveryManager.undo in minidb/features/recovery/manager.py is yours to write: see LAB.md"
        )
