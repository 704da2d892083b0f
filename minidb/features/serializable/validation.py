"""The read set of a serializable transaction, and its validation.

Writers keep no list of their changes for this. The heap has the versions, and two snapshots tell which have changed:

    visible to the transaction's snapshot    visible now
    yes                                      no             deleted or replaced since     test it
    no                                       yes            inserted since                test it
    no                                       no             it came and went              it does not matter

VACUUM keeps both kinds that matter, because both snapshots are in use. Each heap knows which of its pages were written
since a given commit, so only those are searched.

Validation runs outside the mutex, while the transaction holds its place in the commit queue. Those behind it become
visible after it, so their writes do not matter. Those ahead of it may still commit or fail, so it must pass both ways.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np
from attrs import evolve

from minidb.features.serializable.joins import NoteKeys
from minidb.features.serializable.predicates import TableReads
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.joins import IndexJoin
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import BEFORE_STATEMENT
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.planner.access import TableRead
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.storage.page import Page
from minidb.kernel.storage.tuples import TupleBatch
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import ReadSet, Transaction
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch, Row, RowBatch

add_setting("enable_predicate_reads", True, SWITCH, "Off, SERIALIZABLE counts a whole table as read.")

MOST_WORK = 20_000_000
"""Other writers may be waiting. So after this many tests of one version against one predicate, assume a conflict."""
BATCH_WORK = 2_000
"""Starting on a batch takes as long as testing this many versions."""


class PredicateReadSet(ReadSet):
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._tables: dict[int, TableReads] = {}
        self.has_written = False

    # Reading

    def note_scan(self, read: TableRead, context: Context) -> None:
        self.reads_of(read.scan.table, context).add_predicate(read, context)

    def watching(self, join: IndexJoin) -> IndexJoin:
        return evolve(join, left=NoteKeys(join.left, join.left_types, join.table, join.ranges, note_keys))

    def note_duplicate(self, table: Table, index: Index, row: Row, context: Context) -> None:
        """If the transaction has looked first and seen no such key, it is told to run again. Otherwise it knows now."""
        self.validate()
        rows = RowBatch([row], [column.type for column in table.columns])
        self.reads_of(table, context).add_keys(index, index.key_columns(rows))

    def reads_of(self, table: Table, context: Context) -> TableReads:
        if table.oid not in self._tables:
            self._tables[table.oid] = TableReads(table)
        reads = self._tables[table.oid]
        # A rollback to a savepoint may undo our own DDL. The predicate would then not fit the table that others write.
        is_redefined = (table.oid, TableLockMode.EXCLUSIVE) in self._transaction.locks.tables
        if is_redefined or not context.settings["enable_predicate_reads"]:
            reads.add_everything()
        return reads

    # Validating

    def validate(self, ahead: Iterable[Transaction] = ()) -> None:
        transaction, manager = self._transaction, self._transaction.manager
        if all(mode is TableLockMode.SHARE for _, mode in transaction.locks.tables):
            return  # it has written nothing
        with manager.mutex:
            undecided = [other for other in ahead if other in manager.open]
            suspects = [(reads, self._pages_to_search(reads, undecided)) for reads in self._tables.values()]
            now = manager.snapshot()
            their_ids = {other.id for other in undecided}
            if_they_commit = now._replace(in_progress=tuple(sorted(set(now.in_progress) - their_ids)))
            later = {now, if_they_commit}
            transaction.active_snapshots.extend(later)
        try:
            self._test_changes(suspects, later)
        finally:
            for snapshot in later:
                transaction.active_snapshots.remove(snapshot)

    def _pages_to_search(self, reads: TableReads, undecided: list[Transaction]) -> list[Page]:
        """Return the pages of a table that others have written. Fail at once if no search can clear the transaction."""
        table, transaction = reads.table, self._transaction

        def was_locked(mode: TableLockMode) -> bool:
            lock = table.oid, mode
            return transaction.committed_since_snapshot(lock) or any(lock in other.locks.tables for other in undecided)

        if was_locked(TableLockMode.EXCLUSIVE):
            raise _conflict(f'Another transaction has redefined or emptied table "{table.name}", which this one read.')
        if not was_locked(TableLockMode.WRITE):
            return []
        if reads.is_everything:
            raise _conflict(f'Another transaction has written to table "{table.name}", all of which counts as read.')
        heap, since = table.heap, self._snapshot.commits
        numbers = {number for number, commit in heap.last_commit.items() if commit > since}
        numbers.update(page.number for other in undecided for page in heap.pages_written(other))
        pages = heap.pages
        return [pages[number] for number in numbers if number < len(pages)]  # VACUUM may have dropped the last ones

    def _test_changes(self, suspects: list[tuple[TableReads, list[Page]]], later: set[Snapshot]) -> None:
        work = 0
        for reads, pages in suspects:
            for rows in _changed_versions(pages, self._snapshot, later):
                work += len(reads) * (len(rows) + BATCH_WORK)
                if work > MOST_WORK:
                    raise _conflict(f'Other transactions have changed too many rows of table "{reads.table.name}".')
                if reads.covers_any(rows):
                    name = reads.table.name
                    raise _conflict(f'Another transaction has changed a row of "{name}" that this one searched for.')

    @property
    def _snapshot(self) -> Snapshot:
        assert self._transaction.transaction_snapshot is not None
        return self._transaction.transaction_snapshot


def _changed_versions(pages: list[Page], first: Snapshot, later: set[Snapshot]) -> Iterator[Batch]:
    """Yield the versions about whose visibility the first snapshot and a later one disagree."""
    for page in pages:
        check_interrupts()
        used = page.used
        xmin, xmax = page.xmin[:used], page.xmax[:used]
        was_visible = first.sees(xmin, xmax)
        is_changed = np.logical_or.reduce([snapshot.sees(xmin, xmax) != was_visible for snapshot in later])
        if is_changed.any():
            yield TupleBatch(page.layout, page.records[:used], page.memory, np.flatnonzero(is_changed))


def _conflict(detail: str) -> SqlError:
    message = "could not serialize access due to read/write dependencies among transactions"
    return SqlError(SqlState.SERIALIZATION_FAILURE, message, detail=detail, hint="Run the transaction again.")


def note_keys(table: Table, index: Index, columns: Sequence[Column], context: Context) -> None:
    """At SERIALIZABLE, record that a statement has looked up these values of an index's first columns."""
    if read_set := _read_set(context.transaction):
        read_set.reads_of(table, context).add_keys(index, columns)


def note_whole_table(table: Table, context: Context) -> None:
    if read_set := _read_set(context.transaction):
        read_set.reads_of(table, context).add_everything()


def _read_set(transaction: Transaction | None) -> PredicateReadSet | None:
    return cast("PredicateReadSet | None", transaction and transaction.read_set)


def fail_early(table: Table, transaction: Transaction) -> None:
    """Validate at the first write too, so that a transaction which has lost already does no more work."""
    read_set = transaction.read_set
    if isinstance(read_set, PredicateReadSet) and not read_set.has_written:
        read_set.validate()
        read_set.has_written = True


Transaction.read_set_class = PredicateReadSet
BEFORE_STATEMENT.append(fail_early)
