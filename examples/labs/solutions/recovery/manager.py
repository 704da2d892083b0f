"""Model solution: ARIES, in which a rollback and the undo pass take the same steps back through the log."""

from attrs import evolve

from ..buffer_pool.page import Page  # type: ignore[import-untyped]  # it is in the skeleton
from ..buffer_pool.pool import BufferPool
from .log import Kind, Log, LogRecord  # type: ignore[import-untyped]  # it is in the skeleton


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
        record = LogRecord(Kind.CHANGE, transaction, page=page.number, slot=slot, before=page.get(slot), after=after)
        self._apply(page, slot, after, self._append(record))

    def before_write(self, page: Page) -> None:
        """The pool is about to write this page to the disk."""
        self.log.flush(page.lsn)
        self.dirty_pages.pop(page.number, None)

    def commit(self, transaction: int) -> None:
        """Once this returns, the transaction's changes survive any crash."""
        self.log.flush(self._append(LogRecord(Kind.COMMIT, transaction)))
        del self.transactions[transaction]

    def roll_back(self, transaction: int, savepoint: int) -> None:
        """Undo the transaction's changes whose LSNs are greater than `savepoint`. The transaction goes on."""
        lsn = self.transactions.get(transaction, 0)
        while lsn > savepoint:
            lsn = self._step_back(self.log.read(lsn))

    def abort(self, transaction: int) -> None:
        """Undo all the transaction's changes, and end it."""
        self.roll_back(transaction, 0)
        self._end(transaction)

    def checkpoint(self) -> None:
        """Put both tables into the log, so that recovery need not read it from the start. Write no page."""
        record = LogRecord(Kind.CHECKPOINT, transactions=self.transactions, dirty_pages=self.dirty_pages)
        self.log.flush(self.log.append(record))

    # After a crash. The manager is then new, and the pool is empty.

    def recover(self) -> None:
        self.analyze()
        self.redo()
        self.undo()

    def analyze(self) -> None:
        """Fill in both tables from the log. The transactions that are left in the table are the *losers*."""
        for record in self.log.scan(self.log.checkpoint_lsn):
            match record.kind:
                case Kind.CHECKPOINT:
                    self.transactions, self.dirty_pages = dict(record.transactions), dict(record.dirty_pages)
                case Kind.CHANGE | Kind.COMPENSATION:
                    self.transactions[record.transaction] = record.lsn
                    self.dirty_pages.setdefault(record.page, record.lsn)
                case Kind.COMMIT | Kind.END:
                    self.transactions.pop(record.transaction, None)

    def redo(self) -> None:
        """Repeat history: make each logged change that its page lacks, whoever made it."""
        first_lsns = dict(self.dirty_pages)  # an eviction takes a page out of the table, though it may need more redo
        if not first_lsns:
            return
        for record in self.log.scan(min(first_lsns.values())):
            is_change = record.kind in (Kind.CHANGE, Kind.COMPENSATION)
            if is_change and record.page in first_lsns and record.lsn >= first_lsns[record.page]:
                page = Page(record.page, self.pool.pin(record.page))
                is_missing = page.lsn < record.lsn
                if is_missing:
                    self._apply(page, record.slot, record.after, record.lsn)
                self.pool.unpin(record.page, is_missing)

    def undo(self) -> None:
        """Roll back every loser."""
        to_undo = dict(self.transactions)
        while to_undo:
            transaction = max(to_undo, key=to_undo.__getitem__)
            to_undo[transaction] = self._step_back(self.log.read(to_undo[transaction]))
            if not to_undo[transaction]:
                del to_undo[transaction]
                self._end(transaction)

    def _step_back(self, record: LogRecord) -> int:
        """Undo a record if it is a change, and return the LSN to look at next."""
        if record.kind is Kind.COMPENSATION:
            return int(record.undo_next)
        if record.kind is Kind.CHANGE:
            page = Page(record.page, self.pool.pin(record.page))
            compensation = evolve(record, kind=Kind.COMPENSATION, before=None, after=record.before)
            lsn = self._append(evolve(compensation, undo_next=record.previous))
            self._apply(page, record.slot, record.before, lsn)
            self.pool.unpin(record.page, True)
        return int(record.previous)

    def _append(self, record: LogRecord) -> int:
        """Log a record as the next of its transaction."""
        lsn: int = self.log.append(evolve(record, previous=self.transactions.get(record.transaction, 0)))
        self.transactions[record.transaction] = lsn
        return lsn

    def _apply(self, page: Page, slot: int, contents: bytes | None, lsn: int) -> None:
        page.put(slot, contents)
        page.lsn = lsn
        self.dirty_pages.setdefault(page.number, lsn)

    def _end(self, transaction: int) -> None:
        self._append(LogRecord(Kind.END, transaction))
        del self.transactions[transaction]
