"""INSERT IGNORE, ON DUPLICATE KEY UPDATE and REPLACE: three things to do with a row whose key is taken.

    the table has (1, 'a'), and (1, 'b') comes      result      rows affected
    INSERT IGNORE                                   (1, 'a')    0
    ON DUPLICATE KEY UPDATE v = concat(v, 'x')      (1, 'ax')   2, or 0 if the row stays the same
    REPLACE                                         (1, 'b')    2, one deleted and one inserted

All three use the engine's Upsert, with every unique index as an arbiter. Unlike ON CONFLICT, they may come to the same
row several times.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import asdict, evolve, field, frozen

from minidb.features.foreign_keys.key import referencing
from minidb.features.upsert.binder import UpsertPlan, plan_upsert
from minidb.features.upsert.operator import NO_TUPLE, Upsert
from minidb.kernel.binder.scope import Bound, Named, Source, table_columns
from minidb.kernel.binder.writes import Write, bind_assignments, bind_write_clause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import Writer, open_writer
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.storage.row_locks import lock_rows
from minidb.kernel.transactions.locks import RowLock
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch
from minidb.tools.mysql.dialect.nodes import OnDuplicateKey
from minidb.tools.mysql.storing import MysqlAssigner, differs, sequence_of
from minidb.tools.mysql.translation.expressions import proposed_name


@frozen(eq=False, slots=False)
class MysqlUpsertPlan(UpsertPlan):
    """For REPLACE, `new_row` is empty."""

    assigner: MysqlAssigner = field(kw_only=True)


@bind_write_clause.register
def bind_on_duplicate_key(clause: OnDuplicateKey, write: Write, bound: Bound) -> Bound:
    table, assigner = write.target.table, write.scope.assigner
    if write.target.relation is not table:
        raise unsupported("handling duplicate keys through a view", clause.span)
    assert isinstance(bound.plan, logical.Modify) and isinstance(assigner, MysqlAssigner)
    # If a row has the keys of several others, the last arbiter decides. In MySQL the primary key does, or the oldest.
    unique = [index for index in reversed(table.indexes) if index.unique]
    arbiters = tuple(sorted(unique, key=lambda index: index is table.primary_key))
    plan = MysqlUpsertPlan(bound.plan.child, table, deletes=False, inserts=True, arbiters=arbiters, assigner=assigner)
    if not clause.assignments:
        return Bound(evolve(plan, new_row=() if clause.deletes_rows else None), None)

    existing = table_columns(table)
    proposed = [Named(proposed_name(name), variable) for name, variable in table_columns(table, "proposed.")]
    inputs = tuple(column.variable for column in existing + proposed)
    update = evolve(write, old=dict(existing))
    scope = write.scope.with_sources(write.target.source(inputs), Source("", proposed))
    try:
        bind_assignments(clause.assignments, update, scope)
    except SqlError as error:
        if error.state in (SqlState.UNDEFINED_TABLE, SqlState.UNDEFINED_COLUMN):
            error.hint = error.hint or "minidb cannot read the query's own columns here. Use VALUES(column)."
        raise
    new = assigner.updated(update, others=inputs)
    plan = evolve(plan, inputs=inputs, new_row=tuple((update.old | new).values()), assigned=frozenset(new))
    return Bound(evolve(plan, condition=differs(update.old, new)), None)


@make_operator.register
def plan_mysql_upsert(plan: MysqlUpsertPlan, planner: Planner) -> Planned:
    planned, kind = plan_upsert(plan, planner), Replace if plan.new_row == () else MysqlUpsert
    return Planned(kind(**asdict(planned.operator, recurse=False), assigner=plan.assigner), planned.outputs)


@frozen(eq=False)
class MysqlUpsert(Upsert):
    assigner: MysqlAssigner = field(kw_only=True)

    def batches(self, context: Context) -> Iterator[Batch]:
        """Every proposed row may draw a number, but LAST_INSERT_ID must be that of a row that was written."""
        counted = [position for position, column in enumerate(self.table.columns) if sequence_of(column)]
        first_drawn = last_written = 0
        for rows in super().batches(context):
            for position in counted:
                numbers = rows.column(position).values
                drawn = numbers[np.isin(numbers, self.assigner.drawn)].tolist()
                first_drawn, last_written = first_drawn or min(drawn, default=0), int(numbers[-1])
            yield rows
        self.assigner.first_drawn, self.assigner.last_given = first_drawn, last_written

    def check_first_visit(self, ids: Array, context: Context) -> None:
        """A second visit is no error."""

    def _count_to_first_key_change(self, rows: Batch, existing: Array, context: Context) -> int:
        """A step also ends before a second row meets the same version, which it can do through another key."""
        if self.new_row is None:
            return len(rows)
        is_repeated = existing != NO_TUPLE
        is_repeated[np.unique(existing, return_index=True)[1]] = False
        count = super()._count_to_first_key_change(rows, existing, context)
        return int(np.flatnonzero(is_repeated).min(initial=count))

    def _update(self, ids: Array, excluded: Batch, writer: Writer, context: Context) -> Array:
        new_ids = super()._update(ids, excluded, writer, context)
        self.assigner.extra_rows += len(ids) if self.assigner.counts_found_rows else int((new_ids != NO_TUPLE).sum())
        return new_ids


@frozen(eq=False)
class Replace(MysqlUpsert):
    @property
    def verbs(self) -> tuple[str, ...]:
        return ("INSERT",)

    def explain(self) -> list[str]:
        return [f"Replace on {self.table.name}"]

    def _count_to_first_key_change(self, rows: Batch, existing: Array, context: Context) -> int:
        """A deletion may cascade back to this table, and must not reach the rows that come later."""
        assert context.names is not None
        if referencing(self.table, context.names):
            return int((np.flatnonzero(existing != NO_TUPLE) + 1).min(initial=len(rows)))
        return len(rows)

    def _update(self, ids: Array, excluded: Batch, writer: Writer, context: Context) -> Array:
        """Delete the old rows as a DELETE would, with its foreign keys. The new rows may then meet others."""
        heap, transaction, ids = self.table.heap, writer.transaction, np.unique(ids)
        transaction.wait_for_locks(partial(lock_rows, heap, ids, RowLock.UPDATE, transaction))
        own_statement = evolve(context, cache={})  # so that its end fires only its own triggers
        deleter, deleted = open_writer(self.table, own_statement, "DELETE"), 0
        for part, _ in deleter.admit("DELETE", heap.page_table.rows(ids), ids):
            deleted += len(deleter.delete(ids[part]))
        if deleted < len(ids):
            raise unsupported("REPLACE of a row that a trigger keeps")
        deleter.finish()
        self.assigner.extra_rows += deleted
        return np.concatenate([*self._write_run(excluded, writer, context)])
