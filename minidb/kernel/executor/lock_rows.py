"""LockRows: lock the rows that pass through it. It is FOR UPDATE, and it is also under every UPDATE and DELETE.

By the time it has a lock, another transaction may have replaced the version that the scan found. The new one may fail
the WHERE, and any value computed from the old one is stale. So the plan below runs once more, with its scan *pinned*
to just the new versions, and what comes out takes the place of the stale rows. PostgreSQL calls this EvalPlanQual.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context, Operator, Slot
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.storage.page import GONE
from minidb.kernel.storage.row_locks import lock_rows
from minidb.kernel.transactions.locks import BlockedError, RowLock
from minidb.kernel.types.batch import Batch, combine
from minidb.kernel.types.column import Array

Ids = TypeVar("Ids", int, Array)


class Locked(NamedTuple):
    """One of the tables that the rows come from."""

    expression: Expression
    """Its ctid."""
    table: Table
    mark: Slot
    mode: RowLock
    if_held: Literal["wait", "nowait", "skip locked"] = "wait"


@frozen(eq=False)
class LockRows(Operator):
    child: Operator
    tables: tuple[Locked, ...]
    one_by_one: bool = False
    """Under a LIMIT, a row is not locked until it is asked for."""

    def batches(self, context: Context) -> Iterator[Batch]:
        if context.settings.transaction_read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot lock rows in a read-only transaction")
        retested: dict[tuple[int, ...], deque[Batch]] = {}
        for whole in self.child.batches(context):
            for batch in whole.split(1) if self.one_by_one else [whole]:
                context.check_interrupts()
                found = self._ids(batch, context)
                newest = found.copy()
                for place, locked in enumerate(self.tables):
                    newest[:, place] = wait_for_row_lock(lock_rows, locked, newest[:, place], context)
                    newest[newest[:, place] == GONE] = GONE
                if (newest == found).all():
                    yield batch
                    continue
                if (newest == GONE).any():
                    context.lost.add(self)
                if parts := self._with_replacements(batch, found, newest, retested, context):
                    yield combine(parts)

    def _ids(self, batch: Batch, context: Context) -> Array:
        """A row for each row, and a column for each table."""
        return np.column_stack([locked.expression.evaluate(batch, context).values for locked in self.tables])

    def _with_replacements(
        self, batch: Batch, found: Array, newest: Array, retested: dict[tuple[int, ...], deque[Batch]], context: Context
    ) -> list[Batch]:
        """Each replacement stands where the stale row did, so that an ORDER BY below still holds."""
        changed = np.flatnonzero((newest != found).any(axis=1))
        keys = [tuple(ids) for ids in newest[changed].tolist()]
        if untested := {key for key in keys if GONE not in key and key not in retested}:
            pins = {locked.mark: np.unique([key[at] for key in untested]) for at, locked in enumerate(self.tables)}
            retested.update((key, deque()) for key in untested)
            for rows in self.child.lasting_batches(evolve(context, pinned={**context.pinned, **pins})):
                for row, ids in enumerate(self._ids(rows, context).tolist()):
                    if tuple(ids) in untested:  # a join may give the same version several times
                        retested[tuple(ids)].append(rows[row : row + 1])
        parts, start = [], 0
        for row, key in zip(changed.tolist(), keys, strict=True):
            parts += [batch[start:row]] if start < row else []
            parts += [retested[key].popleft()] if retested.get(key) else []
            start = row + 1
        return [*parts, batch[start:]] if start < len(batch) else parts


def wait_for_row_lock(lock: Callable[..., Ids], locked: Locked, ids: Ids, context: Context) -> Ids:
    """Call `lock` until no other transaction blocks it, or fail at once under NOWAIT."""
    transaction = context.transaction
    assert transaction is not None

    def attempt() -> Ids:
        try:
            return lock(locked.table.heap, ids, locked.mode, transaction, locked.if_held == "skip locked")
        except BlockedError:
            if locked.if_held == "nowait":
                message = f'could not obtain lock on row in relation "{locked.table.name}"'
                raise SqlError(SqlState.LOCK_NOT_AVAILABLE, message) from None
            raise

    return transaction.wait_for_locks(attempt)
