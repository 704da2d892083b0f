"""Writing to a table that has triggers. Every way to write asks `open_writer`, and gets the writer in this file.

A BEFORE trigger that reads a table must see the rows before its own, so those are written one at a time. If it only
looks at its own row, a whole batch goes through it first. AFTER triggers wait in a *queue* until the statement and its
foreign keys have finished. The writes of a foreign key's action join the same queue:

    DELETE FROM course        course: row 1, row 2, the statement        exam: row 1, row 2, row 3, the statement
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import repeat
from sys import getsizeof

import numpy as np
from attrs import Factory, define

from minidb.features.routines.values import rows_in
from minidb.features.routines.writes import WatchedWriter, watched
from minidb.features.triggers.firing import Firing
from minidb.features.triggers.trigger import enabled_triggers
from minidb.features.truncate import TRUNCATE_HOOKS
from minidb.kernel.binder.scope import Bound
from minidb.kernel.binder.writes import WRITE_HOOKS, Write
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import AFTER_STATEMENT, WRITER_FINDERS, Writer
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.base import Array, Rows
from minidb.kernel.types.batch import Batch, Beside, Picked, Row, RowBatch


@define
class Queue:
    """The AFTER triggers that are due on one table."""

    statements: dict[str, Firing] = Factory(dict)
    """By verb. The triggers for a statement fire once, however many actions of foreign keys write to the table."""
    rows: list[tuple[Firing, Row | None, Row | None]] = Factory(list)
    reservation: Reservation = Factory(Reservation)


QUEUES = "queues of AFTER triggers"
"""The key under which `Context.cache` has a statement's queues, by table."""


def fire_queued(changes: object, context: Context) -> None:
    for queue in context.cache.pop(QUEUES, {}).values():
        for firing, old, new in queue.rows:
            firing.fire("AFTER", "ROW", old, new)
        for firing in reversed(queue.statements.values()):
            firing.fire("AFTER", "STATEMENT")


class TriggerWriter(WatchedWriter):
    def __init__(self, table: Table, context: Context, verbs: Sequence[str], assigned: Collection[str]) -> None:
        super().__init__(table, context)
        self._types = [column.type for column in table.columns]
        self._firings = {verb: Firing(table, verb, assigned, context) for verb in verbs}
        self._queue: Queue = context.cache.setdefault(QUEUES, {}).setdefault(table, Queue())
        for verb, firing in self._firings.items():
            if self._queue.statements.setdefault(verb, firing) is firing:
                firing.fire("BEFORE", "STATEMENT")

    def admit(self, verb: str, rows: Batch, old: Array | None = None) -> Iterator[tuple[Rows, Batch]]:
        """ON CONFLICT has two verbs. It always goes row by row, so that its AFTER triggers are queued in order."""
        firing, width = self._firings[verb], len(self._types)
        one_by_one = len(self._firings) > 1 or firing.may_use_tables
        if not one_by_one and not firing.has("BEFORE"):
            yield from super().admit(verb, rows, old)
            return

        for kept in self._before_triggers(firing, rows, old, one_by_one):
            part = np.array(list(kept))
            new: Batch = RowBatch(list(kept.values()), self._types).materialize()
            if rows.width > width:
                new = Beside(new, Picked(rows, range(width, rows.width))[part])
            for _, admitted in super().admit(verb, new, None if old is None else old[part]):
                yield part, admitted

    def _before_triggers(
        self, firing: Firing, rows: Batch, old: Array | None, one_by_one: bool
    ) -> Iterator[dict[int, Row]]:
        """Yield the rows that the triggers return, by position: each at once, or else all together."""
        proposed = [None] * len(rows) if firing.verb == "DELETE" else rows_in([Picked(rows, range(len(self._types)))])
        kept: dict[int, Row] = {}
        try:
            for at, (before, after) in enumerate(zip(self._read(old), proposed, strict=False)):
                row = firing.decide("BEFORE", before, after)
                if row is not None and one_by_one:
                    yield {at: row}
                elif row is not None:
                    kept[at] = row
        except SqlError:
            if kept:  # if one of these breaks a constraint, that error comes first
                yield kept
            raise
        if kept:
            yield kept

    def insert(self, rows: Batch, checked: bool = False) -> Array:
        new = super().insert(rows, checked)
        self._enqueue("INSERT", None, new)
        return new

    def update(self, old: Array, rows: Batch) -> Array:
        new = super().update(old, rows)
        self._enqueue("UPDATE", old, new)
        return new

    def delete(self, old: Array) -> Array:
        self._enqueue("DELETE", old, None)
        return super().delete(old)

    def finish(self) -> None:
        super().finish()
        fire_queued(self.changes, self._context)  # without any change, the kernel has called no hook

    def _enqueue(self, verb: str, old: Array | None, new: Array | None) -> None:
        """The queue keeps the values and not the tuple ids, because an earlier trigger may delete the rows."""
        firing = self._firings.get(verb)
        if firing and firing.has("AFTER"):
            for before, after in zip(self._read(old), self._read(new), strict=False):
                self._queue.rows.append((firing, before, after))
                self._queue.reservation.add(2 * sum(map(getsizeof, (*(before or ()), *(after or ())))))

    def _read(self, ids: Array | None) -> Iterable[Row | None]:
        return repeat(None) if ids is None else map(self._table.heap.read_one, ids.tolist())


def _find_writer(table: Table, context: Context, verbs: Sequence[str], assigned: Collection[str]) -> Writer | None:
    has_triggers = any(enabled_triggers(table, verb, session_of(context).names) for verb in verbs)
    return TriggerWriter(table, context, verbs, assigned) if has_triggers else None


def _watch_triggers(write: Write, bound: Bound) -> Bound:
    verb = type(write.statement).__name__.upper()
    return watched(write, bound) if enabled_triggers(write.target.table, verb, write.scope.names) else bound


def _fire_for_truncate(timing: str, table: Table, context: Context) -> None:
    Firing(table, "TRUNCATE", (), context).fire(timing, "STATEMENT")


WRITER_FINDERS.append(_find_writer)
WRITE_HOOKS.append(_watch_triggers)
AFTER_STATEMENT.append(fire_queued)  # a table without triggers may cascade to one that has some
TRUNCATE_HOOKS.append(_fire_for_truncate)
