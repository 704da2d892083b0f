"""What foreign keys do at the end of a statement that has changed a parent table or a child table.

1. For each key that a parent row has lost, the foreign key's action runs on the children. CASCADE, SET NULL and SET
   DEFAULT change rows, and those rows may be parents too. So this step goes in rounds, until a round changes nothing.
   At the end of a round, no key that was lost in it may still have a child.
2. Every key that a child row has gained must have a parent.

    DELETE FROM course WHERE id = 7      round 1 deletes the course's exams, and round 2 deletes their grades

If a foreign key is deferred, step 2 and the check of NO ACTION wait for the commit. The other actions never wait.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from minidb.features.deferred_constraints.pending import defer, is_deferred, still_there
from minidb.features.foreign_keys.checks import ForeignKeyCheck, assigned
from minidb.features.foreign_keys.key import ForeignKey, referencing
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import raise_first
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.writing import AFTER_STATEMENT, BEFORE_STATEMENT, Change, open_writer, rows_changed
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.storage.page import Header
from minidb.kernel.transactions.locks import RowLock, TableLockMode
from minidb.kernel.transactions.snapshots import COMMAND_BITS, NEVER
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.keys import ordered_bytes

CHECKED_AT_ONCE = 2**18
"""How many new rows are read back from the heap in one step."""


def lock_parents(table: Table, transaction: Transaction) -> None:
    """Nobody may redefine or empty a parent table while this transaction writes to its child."""
    for key in table.constraints_of(ForeignKey):
        transaction.lock_table(key.parent_oid, TableLockMode.SHARE)


def enforce_foreign_keys(changes: list[Change], context: Context) -> None:
    assert context.names is not None
    table = changes[0].table
    if (
        not (table.constraints_of(ForeignKey) or referencing(table, context.names))
        or not context.settings["check_foreign_keys"]
    ):
        return
    actions, changes, all_changes = Actions(context), _merged(changes), []
    while changes:
        all_changes += changes
        changes = actions.run_round(changes)
    for change in _merged(all_changes):
        _check_parents(change, context)


BEFORE_STATEMENT.append(lock_parents)
AFTER_STATEMENT.append(enforce_foreign_keys)


class Actions:
    """Runs the ON DELETE and ON UPDATE actions of one statement."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._checks: dict[tuple[int, str], ForeignKeyCheck] = {}
        self._lost_keys: list[tuple[ForeignKeyCheck, Batch]] = []
        """Old parent rows that must have no child at the end of the round."""
        self._cascaded: set[tuple[object, ...]] = set()

    def run_round(self, changes: list[Change]) -> list[Change]:
        """Run the actions that these changes call for, and return the changes that the actions make.

        As in PostgreSQL, NO ACTION does not wait for a later round, even if that would have removed the child. If
        the round has just one row, it does not wait for that row's later foreign keys either.
        """
        is_one_row = sum(len(change.old) for change in changes if change.old is not None) == 1
        caused = []
        for change in changes:
            check_interrupts()
            for check in self._checks_on_children(change.table):
                with Guard.installed.acting_on(check.child, self._context):
                    caused += self._act(check, change)
                if is_one_row:
                    self._check_lost_keys()
        self._check_lost_keys()
        return caused

    def _checks_on_children(self, parent: Table) -> Iterator[ForeignKeyCheck]:
        """A check is kept for later rounds, because it may have built an index."""
        assert self._context.names is not None
        for child in sorted(referencing(parent, self._context.names), key=lambda table: table.oid):
            for key in child.constraints_of(ForeignKey):
                if key.parent_oid == parent.oid:
                    if (child.oid, key.name) not in self._checks:
                        self._checks[child.oid, key.name] = ForeignKeyCheck.of(child, key, self._context)
                    yield self._checks[child.oid, key.name]

    def _check_lost_keys(self) -> None:
        raise_first(check.first_referenced(rows, unless_replaced=True) for check, rows in self._lost_keys)
        self._lost_keys.clear()

    def _act(self, check: ForeignKeyCheck, change: Change) -> list[Change]:
        """Run the action of one foreign key for a change to its parent. Return the change that it makes, if any."""
        if change.old is None:
            return []
        key, page_table = check.key, change.table.heap.page_table
        old, new = page_table.rows(change.old), None
        if change.new is not None:
            new = page_table.rows(change.new)
            rekeyed = np.flatnonzero(rows_changed(old, new, key.parent_columns))
            old, new = old[rekeyed], new[rekeyed]
        if not len(old):
            return []

        action = key.on_delete if new is None else key.on_update
        if action == "no action" and is_deferred(key, transaction := self._context.transaction):
            defer(_check_lost_keys_later, check.child.address_of(key), old.copy(), change.table.oid, transaction)
        elif action in ("no action", "set default"):  # the default may be the very key that was lost
            self._lost_keys.append((check, old))
        if action == "restrict":
            raise_first([check.first_referenced(old, unless_replaced=False)])
        if action in ("no action", "restrict"):
            return []

        deletes = action == "cascade" and new is None
        parents, children = check.children_to_change(old, RowLock.UPDATE if deletes else RowLock.NO_KEY_UPDATE)
        positions = key.set_on_delete if new is None and key.set_on_delete else key.columns
        names = [check.child.columns[position].name for position in positions]
        writer = open_writer(check.child, self._context, "DELETE" if deletes else "UPDATE", assigned=names)
        if not len(children):
            return []
        if deletes:
            for part, _ in writer.admit("DELETE", check.child.heap.page_table.rows(children), children):
                writer.delete(children[part])
            return _merged(writer.changes)
        if new is not None:
            self._refuse_circle(check, old[parents[:1]], new[parents[:1]])
        new_parents = new[parents] if action == "cascade" and new is not None else None
        changed = self._with_new_keys(check, children, new_parents, action, positions)
        for part, rows in writer.admit("UPDATE", changed, children):
            writer.update(children[part], rows)
        writer.update_indexes()
        return _merged(writer.changes)

    def _with_new_keys(
        self, check: ForeignKeyCheck, children: Array, parents: Batch | None, action: str, positions: tuple[int, ...]
    ) -> Batch:
        """Return the children with the keys of their new `parents`, or else with their defaults, or else with NULL."""
        rows = check.child.heap.page_table.rows(children)
        columns = rows.columns
        for position, parent_position in zip(positions, check.key.parent_columns, strict=False):
            column = check.child.columns[position]
            if parents is not None:
                columns[position] = assigned(parents.column(parent_position), column.type, self._context)
            elif action == "set default":
                columns[position] = column.fallback.evaluate(rows, self._context)
            else:
                columns[position] = column.type.column([None]).repeat(len(rows))
        return Columns(columns, len(rows))

    def _refuse_circle(self, check: ForeignKeyCheck, old: Batch, new: Batch) -> None:
        """Two keys that refer to each other and swap their values would cascade for ever."""
        step = check.children, *ordered_bytes(check.parent_key(old) + check.parent_key(new)).tolist()
        if step in self._cascaded:
            message = f'foreign key constraint "{check.key.name}" keeps changing the same rows'
            raise SqlError(SqlState.TRIGGERED_DATA_CHANGE_VIOLATION, message)
        self._cascaded.add(step)


def _check_parents(change: Change, context: Context) -> None:
    """Check that the new versions have parents. A key that an UPDATE left alone was checked by an earlier statement."""
    table, page_table = change.table, change.table.heap.page_table
    if change.new is None or not table.constraints_of(ForeignKey):
        return
    checks = [ForeignKeyCheck.of(table, key, context) for key in table.constraints_of(ForeignKey)]
    for first in range(0, len(change.new), CHECKED_AT_ONCE):
        check_interrupts()
        part = slice(first, first + CHECKED_AT_ONCE)
        rows = page_table.rows(change.new[part])
        is_live = page_table.header(Header.XMAX, change.new[part]) == NEVER  # a cascade may have replaced it
        violations = []
        for check in checks:
            is_due, waits = is_live, is_deferred(check.key, context.transaction)
            if change.old is not None:
                was_unchecked = _may_be_unchecked(page_table.header(Header.XMIN, change.old[part]), waits, context)
                has_new_key = rows_changed(page_table.rows(change.old[part]), rows, check.key.columns)
                is_due = is_live & (was_unchecked | has_new_key)
            due = np.flatnonzero(is_due)
            if len(due) and waits:
                ids = change.new[part][due]
                defer(_check_parents_later, table.address_of(check.key), ids, table.oid, context.transaction)
            elif len(due) and (orphan := check.first_orphan(rows[due])):
                violations.append((int(due[orphan[0]]), orphan[1]))
        raise_first(violations)


def _check_parents_later(child: Table, key: ForeignKey, tuple_ids: list[Array], context: Context) -> None:
    check = ForeignKeyCheck.of(child, key, context)
    for rows in still_there(child, tuple_ids, context):
        raise_first([check.first_orphan(rows)])


def _check_lost_keys_later(child: Table, key: ForeignKey, old_parents: list[Batch], context: Context) -> None:
    check = ForeignKeyCheck.of(child, key, context)
    for rows in interruptible(old_parents, 1):
        raise_first([check.first_referenced(rows, unless_replaced=True)])


def _may_be_unchecked(xmin: Array, waits: bool, context: Context) -> Array:
    """Say which versions may come from a statement that has not ended: this one, or one whose trigger runs this one.

    If the key's checks wait for the commit, then any version that the transaction has made may be unchecked.
    """
    transaction = context.transaction
    assert transaction is not None
    may_be_nested = len(transaction.active_snapshots) > 1
    is_own: Array = xmin >> COMMAND_BITS == transaction.id
    return is_own if may_be_nested or waits else is_own & ~context.snapshot.includes(xmin)


def _merged(changes: Iterable[Change]) -> list[Change]:
    """Join the changes into one for each table and each of INSERT, UPDATE and DELETE."""
    kinds: dict[tuple[Table, bool, bool], list[Change]] = {}
    for change in changes:
        kinds.setdefault((change.table, change.old is None, change.new is None), []).append(change)

    def joined(parts: list[Array | None]) -> Array | None:
        return None if parts[0] is None else np.concatenate([part for part in parts if part is not None])

    return [
        Change(table, joined([each.old for each in alike]), joined([each.new for each in alike]))
        for (table, _, _), alike in kinds.items()
    ]
