"""A heap file: records in no order, on slotted pages. It reaches every page through the buffer pool.

A change is made in place, and the old contents are kept nowhere. So ROLLBACK cannot undo it, and a crash loses the
dirty pages. The recovery lab mends both, in a subclass.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.session.transaction_block import TransactionStatus

from .disk import Disk
from .page import Page
from .policies import Clock, Lru, LruK, Policy
from .pool import BufferPool

POLICIES: dict[str, type[Policy]] = {"lru": Lru, "clock": Clock, "lru-2": LruK}


class HeapFile:
    def __init__(self, path: Path, *, header: bytes = b"") -> None:
        self.path = path
        self.header = header
        self.latch = threading.RLock()
        """Sessions hold this while they call the pool, so the pool needs no lock of its own."""
        self.frame_count, self.policy_name = 8, "lru"
        self.open()

    def open(self) -> None:
        """Start with an empty pool, and with the counts at zero."""
        self.disk = self.new_disk()
        self.pool = BufferPool(self.disk, self.frame_count, POLICIES[self.policy_name](self.frame_count))

    def new_disk(self) -> Disk:
        return Disk(self.path, self.header)

    def flush(self) -> None:
        with self.latch:
            self.pool.flush()

    def replace_pool(self, frame_count: int, policy_name: str) -> None:
        with self.latch:
            self.flush()
            self.frame_count, self.policy_name = frame_count, policy_name
            self.open()

    def scan(self) -> Iterator[tuple[int, dict[int, bytes]]]:
        """Yield each page's number and records. The page stays pinned until the next one is asked for."""
        for number in range(self.disk.page_count):
            with self._pinned(number) as page:
                yield number, page.records()

    def insert(self, record: bytes, context: Context) -> None:
        """Put a record on the last page, or on a new page if that is full."""
        if self.disk.page_count:
            with self._pinned(self.disk.page_count - 1) as page:
                if page.has_room_for(record):
                    self.change(page, page.slot_count, record, context)
                    return
        with self._pinned(None) as page:
            self.change(page, 0, record, context)

    def delete(self, page_number: int, slot: int, context: Context) -> None:
        with self._pinned(page_number) as page:
            self.change(page, slot, None, context)

    def change(self, page: Page, slot: int, record: bytes | None, context: Context) -> None:
        """Every change to a page is made here, while the page is pinned."""
        page.put(slot, record)

    def before_write(self, context: Context) -> None:
        """A statement is about to insert or delete."""
        session = session_of(context).state
        if session.status is TransactionStatus.IN_BLOCK:
            session.notify("ROLLBACK will not undo this, as the table has no log", severity="WARNING")

    @contextmanager
    def _pinned(self, number: int | None) -> Iterator[Page]:
        """Pin a page for as long as the block lasts, and then say if it has changed. None means a new page."""
        check_interrupts()
        with self.latch:
            pool = self.pool
            number, data = pool.pin_new() if number is None else (number, pool.pin(number))
        before = bytes(data)
        try:
            yield Page(number, data)
        finally:
            with self.latch:
                pool.unpin(number, data != before)
