r"""Catalog versions: multi-version concurrency control for DDL.

A row has many versions, and a snapshot chooses one of them. The catalog works in the same way. Each commit that ran
DDL adds a version, and a snapshot sees the last one that was committed before it was taken.

    committed     v0 ---- v1 ---------- v2       A snapshot taken between the commits of v1 and v2 sees v1.
                           \
    uncommitted             v1 + CREATE TABLE t  Only the transaction that made this version sees it.

So DDL is invisible until it commits, and it rolls back like any other write. If another transaction commits v2 in the
meantime, the uncommitted changes are applied again on top of v2. They cannot conflict with it, because DDL locks every
object and every name that it changes.
"""

import gc
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import NO_SCHEMA, PUBLIC, Schema
from minidb.kernel.catalog.persistent_map import changed_keys
from minidb.kernel.catalog.table import Table
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction, TransactionManager
from minidb.kernel.types.collation import Collation

BYTES_WORTH_COLLECTING = 2**20


class UncommittedVersion(NamedTuple):
    command_id: int
    """The command of the transaction that made it."""
    base: Catalog
    """The committed version that it is built on."""
    catalog: Catalog


class CatalogVersions:
    """The versions of one database's catalog."""

    def __init__(self, transactions: TransactionManager, new_oid: Callable[[], int], collation: Collation) -> None:
        """All the databases of a server share `transactions` and `new_oid`."""
        self.transactions = transactions
        self.new_oid = new_oid
        self.oid = new_oid()
        first = Catalog(collation=collation).with_object(Schema(new_oid(), NO_SCHEMA, PUBLIC))
        self.permanent = first
        """The latest committed version, without its temporary objects."""
        # By commit number. This dictionary is replaced and never modified, so that readers need no lock.
        self._committed = {0: first}
        # For each transaction, the versions that a rollback may return to, followed by its current version.
        self._uncommitted: dict[Transaction, list[UncommittedVersion]] = {}

    def at(self, snapshot: Snapshot | None = None, transaction: Transaction | None = None) -> Catalog:
        """Return the catalog that a snapshot sees, or else the latest one, with the transaction's own changes."""
        base = self._committed_by(snapshot.commits if snapshot else self.transactions.commits)
        own = self._uncommitted.get(transaction) if transaction else None
        if not own:
            return base
        current = own[-1]
        own[-1] = UncommittedVersion(current.command_id, base, base.with_changes(current.base, current.catalog))
        return own[-1].catalog

    def save(self, catalog: Catalog, snapshot: Snapshot, transaction: Transaction, first_command_id: int) -> None:
        """Make `catalog` the transaction's current version.

        An older version is kept only if a rollback can return to it. That is so at each savepoint, and at the start of
        the running statement, which may have to be retried.
        """
        transaction.participants.add(self)
        current = UncommittedVersion(transaction.command_id, self._committed_by(snapshot.commits), catalog)
        rollback_points = [*transaction.savepoints, first_command_id]
        kept = []
        for older, newer in pairwise([*self._uncommitted.get(transaction, []), current]):
            if any(older.command_id < point <= newer.command_id for point in rollback_points):
                kept.append(older)
        self._uncommitted[transaction] = [*kept, current]

    def undo(self, transaction: Transaction, command_id: int) -> None:
        """Roll back the changes of this command and all later ones."""
        own = self._uncommitted.get(transaction, [])
        self._uncommitted[transaction] = [version for version in own if version.command_id < command_id]

    def lasts(self, transaction: Transaction) -> bool:
        """Whether the transaction has changed an object that is not temporary."""
        return bool(changed_keys(self.permanent.objects, self.at(None, transaction).without_temporary().objects))

    def conclude(self, transaction: Transaction) -> None:
        """End a transaction. Its changes, unless they have been undone, become the latest committed version."""
        if self._uncommitted.get(transaction):
            latest = self.at(None, transaction)
            permanent = latest.without_temporary()
            if changed_keys(self.permanent.objects, permanent.objects):
                self.permanent = permanent
            self._committed = {**self._committed, self.transactions.commits: latest}
        self._uncommitted.pop(transaction, None)

    def forget_old(self) -> None:
        """Remove the versions that no snapshot sees any more. This is what frees the pages of a dropped table."""
        if len(self._committed) == 1:
            return
        with self.transactions.mutex:
            commit_numbers = {snapshot.commits for snapshot in self.transactions.snapshots_in_use()}
            in_use = set(map(self._committed_by, commit_numbers))
            keeps_oldest = self._committed[min(self._committed)] in in_use
            bytes_freed = sum(_bytes_dropped(old, self.at()) for old in set(self._committed.values()) - in_use)
            self._committed = {number: catalog for number, catalog in self._committed.items() if catalog in in_use}
            if not keeps_oldest:
                self.transactions.forget_commits(min(commit_numbers))
        if bytes_freed >= BYTES_WORTH_COLLECTING:
            # Finished plans may hold the pages in reference cycles, and Python does not know how large they are.
            gc.collect()

    def _committed_by(self, commit_number: int) -> Catalog:
        for number, catalog in reversed(self._committed.items()):
            if number <= commit_number:
                return catalog
        raise AssertionError("no snapshot is older than the oldest version")


def _bytes_dropped(old: Catalog, new: Catalog) -> int:
    """Return the size of the heaps that only the older of two catalogs has."""
    changed = changed_keys(old.objects, new.objects)
    kept = {table.heap for table in map(new.objects.get, changed) if isinstance(table, Table)}
    had = {table.heap for table in map(old.objects.get, changed) if isinstance(table, Table)}
    return sum(heap.size for heap in had - kept)
