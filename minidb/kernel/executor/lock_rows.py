"""LockRows: lock each row that passes through. It is under every UPDATE and DELETE, and it is also FOR UPDATE.

The scan below reads a snapshot. By the time that LockRows has a row's lock, another transaction may have replaced the
version that the scan found. At READ COMMITTED, the lock then goes to the newest version. That version may fail the
WHERE, and any value computed from the old one is out of date. So the plan below runs once more, while its scan reads
only the newest versions. This is the *recheck*. PostgreSQL calls it EvalPlanQual.

    UPDATE t SET n = n + 1 WHERE n < 10

    version found   version locked   result
    3 (n = 5)       3                the row is passed on as it is
    4 (n = 5)       8 (n = 7)        the recheck gives n + 1 = 8, which takes the place of the stale row
    5 (n = 5)       9 (n = 20)       the recheck gives nothing, so the row is dropped
    6 (n = 5)       GONE             the row was deleted, so it is dropped

A scan whose rows will be locked has a *row mark*. Such a scan adds each row's tuple id to its output, and during a
recheck it finds the versions that it should read under its row mark in the context.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator, RowMark
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.storage.page import GONE
from minidb.kernel.storage.row_locks import lock_rows
from minidb.kernel.transactions.locks import BlockedError, RowLock
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, combine

Ids = TypeVar("Ids", int, Array)
Versions = tuple[int, ...]
"""The tuple ids behind one input row: one for each locked table."""


class LockedTable(NamedTuple):
    expression: Expression
    """It gives the tuple id of the table's version in each input row."""
    table: Table
    row_mark: RowMark
    mode: RowLock
    if_held: Literal["wait", "nowait", "skip locked"] = "wait"


@frozen(eq=False)
class LockRows(Operator):
    child: Operator
    tables: tuple[LockedTable, ...]
    one_by_one: bool = False
    """Under a LIMIT, a row must not be locked until it is asked for."""

    def batches(self, context: Context) -> Iterator[Batch]:
        if context.settings.transaction_read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot lock rows in a read-only transaction")
        rechecked: dict[Versions, deque[Batch]] = {}
        for whole in self.child.batches(context):
            for batch in whole.split(1) if self.one_by_one else [whole]:
                check_interrupts()
                found = self._tuple_ids(batch, context)
                newest = self._lock(found, context)
                if (newest == found).all():
                    yield batch
                    continue
                if (newest == GONE).any():
                    context.lost.add(self)
                positions = np.flatnonzero((newest != found).any(axis=1))
                stale = dict(zip(positions.tolist(), map(tuple, newest[positions].tolist()), strict=True))
                due = {ids for ids in stale.values() if GONE not in ids and ids not in rechecked}
                self._recheck(due, rechecked, context)
                if parts := _with_replacements(batch, stale, rechecked):
                    yield combine(parts)

    def _tuple_ids(self, batch: Batch, context: Context) -> Array:
        """Return a matrix with a row for each input row, and a column for each locked table."""
        return np.column_stack([locked.expression.evaluate(batch, context).values for locked in self.tables])

    def _lock(self, found: Array, context: Context) -> Array:
        """Lock the newest versions, and return their tuple ids. A row that is gone in one table is gone in all."""
        newest = found.copy()
        for column, locked in enumerate(self.tables):
            newest[:, column] = wait_for_row_lock(lock_rows, locked, newest[:, column], context)
            newest[newest[:, column] == GONE] = GONE
        return newest

    def _recheck(self, wanted: set[Versions], rechecked: dict[Versions, deque[Batch]], context: Context) -> None:
        """Run the plan below on the wanted versions, and add the rows that it gives to `rechecked`.

        A join may give several rows for the same versions, and their stale twins may come in later batches.
        """
        if not wanted:
            return
        only = {locked.row_mark: np.unique([ids[at] for ids in wanted]) for at, locked in enumerate(self.tables)}
        rechecked.update((ids, deque()) for ids in wanted)
        for rows in self.child.materialized_batches(evolve(context, recheck={**context.recheck, **only})):
            for row, ids in enumerate(map(tuple, self._tuple_ids(rows, context).tolist())):
                if ids in wanted:
                    rechecked[ids].append(rows[row : row + 1])


def _with_replacements(
    batch: Batch, stale: dict[int, Versions], rechecked: dict[Versions, deque[Batch]]
) -> list[Batch]:
    """Cut the stale rows out of a batch. Each replacement goes where its stale row was, to keep the order."""
    parts, start = [], 0
    for position, newest in stale.items():
        parts.append(batch[start:position])
        if rechecked.get(newest):
            parts.append(rechecked[newest].popleft())
        start = position + 1
    parts.append(batch[start:])
    return [part for part in parts if len(part)]


def wait_for_row_lock(lock: Callable[..., Ids], locked: LockedTable, ids: Ids, context: Context) -> Ids:
    """Call `lock` until no other transaction blocks it, or fail at once under NOWAIT. Both executors use this."""
    transaction = context.transaction
    assert transaction is not None
    arguments = locked.table.heap, ids, locked.mode, transaction, locked.if_held == "skip locked"
    if locked.if_held != "nowait":
        return transaction.wait_for_locks(lock, *arguments)
    try:
        return lock(*arguments)
    except BlockedError:
        message = f'could not obtain lock on row in relation "{locked.table.name}"'
        raise SqlError(SqlState.LOCK_NOT_AVAILABLE, message) from None
