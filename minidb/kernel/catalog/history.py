"""The history of a catalog: the versions that some snapshot still needs, and each open transaction's private draft.

So CREATE, ALTER and DROP are hidden until they commit, and roll back like any write. Transactions lock what they
change, so a draft can simply be laid over whatever others have committed meanwhile.
"""

import gc
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from minidb.kernel.catalog.catalog import PUBLIC, Catalog, Schema
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction, TransactionManager
from minidb.kernel.types.collation import Collation

WORTH_COLLECTING = 2**20  # bytes


class Draft(NamedTuple):
    statement: int
    base: Catalog
    catalog: Catalog


class History:
    def __init__(self, transactions: TransactionManager, new_oid: Callable[[], int], collation: Collation) -> None:
        """The first two are shared by all the databases of a server."""
        self.transactions, self.new_oid = transactions, new_oid
        self.oid = new_oid()
        first = Catalog(collation=collation).with_item(Schema(new_oid(), PUBLIC))
        self._versions = {0: first}  # by commit; only ever replaced
        self._drafts: dict[Transaction, list[Draft]] = {}  # the latest, after those that a rollback may return to

    def at(self, snapshot: Snapshot | None = None, transaction: Transaction | None = None) -> Catalog:
        """The catalog of a snapshot, or else the latest, with the transaction's own changes."""
        base = _seen(self._versions, snapshot.commits if snapshot else self.transactions.commits)
        if not (transaction and (drafts := self._drafts.get(transaction))):
            return base
        statement, old_base, catalog = drafts[-1]
        drafts[-1] = Draft(statement, base, base.with_changes(old_base, catalog))
        return drafts[-1].catalog

    def save(self, catalog: Catalog, snapshot: Snapshot, transaction: Transaction, statement: int) -> None:
        """`statement` is the one that is making the change. It may be run again, so its start is kept too."""
        transaction.participants.add(self)
        drafts, returns = self._drafts.get(transaction, []), [*transaction.savepoints, statement]
        drafts = [*drafts, Draft(transaction.command_id, _seen(self._versions, snapshot.commits), catalog)]
        needed = [old for old, new in pairwise(drafts) if any(old.statement < at <= new.statement for at in returns)]
        self._drafts[transaction] = [*needed, drafts[-1]]

    def undo(self, transaction: Transaction, statement: int) -> None:
        drafts = self._drafts.get(transaction, [])
        self._drafts[transaction] = [draft for draft in drafts if draft.statement < statement]

    def conclude(self, transaction: Transaction) -> None:
        if self._drafts.get(transaction):
            self._versions = {**self._versions, self.transactions.commits: self.at(None, transaction)}
        self._drafts.pop(transaction, None)

    def forget_old(self) -> None:
        """Let go of the versions that no snapshot sees any more, which frees the pages of dropped tables."""
        if len(self._versions) == 1:
            return
        with self.transactions.mutex:
            views = {view.commits for view in self.transactions.snapshots_in_use()}
            seen = {_seen(self._versions, commits) for commits in views}
            if len(seen) == len(self._versions):
                return
            held = self._heap_bytes()
            self._versions = {number: catalog for number, catalog in self._versions.items() if catalog in seen}
            self.transactions.forget_commits(min(views))
            freed = held - self._heap_bytes()
        if freed >= WORTH_COLLECTING:
            gc.collect()  # finished plans may hold the pages in reference cycles, and Python cannot tell their size

    def _heap_bytes(self) -> int:
        heaps = {table.heap for catalog in self._versions.values() for table in catalog.tables}
        return sum(heap.size for heap in heaps)


def _seen(versions: dict[int, Catalog], commits: int) -> Catalog:
    return next(catalog for number, catalog in reversed(versions.items()) if number <= commits)
