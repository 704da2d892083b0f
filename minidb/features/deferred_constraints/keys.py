"""A PRIMARY KEY or UNIQUE that can be deferred.

Its index notices a duplicate as any unique index does. While the key is deferred, the index keeps the entry and raises
no error. The check later counts the live rows that have the same key.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import asdict, evolve, field, frozen

from minidb.features.deferred_constraints.grammar import TimedKey, Timing
from minidb.features.deferred_constraints.pending import defer, is_deferred, still_there
from minidb.features.deparser.definitions import constraint_definition
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import add_key
from minidb.kernel.ddl.tables import add_constraint
from minidb.kernel.executor.constraints import row_at, unique_violation
from minidb.kernel.executor.operator import Context
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Column


@frozen(eq=False)
class DeferrableIndex(Index):
    is_immediate = False

    timing: Timing = field(kw_only=True)
    table_oid: int = field(kw_only=True)

    def add_one(self, row: Sequence[Any], tuple_id: int, transaction: Transaction, check_unique: bool = True) -> bool:
        """Even a key that an UPDATE has left alone is checked, because it may have been a duplicate already."""
        return super().add_one(row, tuple_id, transaction) and not self._defers(np.array([tuple_id]), transaction)

    def add(self, columns: Sequence[Column], ids: Array, transaction: Transaction | None) -> int | None:
        duplicate = super().add(columns, ids, transaction)
        return None if duplicate is None or self._defers(ids, transaction) else duplicate

    def _defers(self, ids: Array, transaction: Transaction | None) -> bool:
        if not is_deferred(self, transaction):
            return False
        defer(check_unique, Address(self.table_oid, "index", self.oid), ids, self.table_oid, transaction)
        return True


def check_unique(table: Table, index: Index, tuple_ids: list[Array], context: Context) -> None:
    """No other transaction can have an undecided row with one of these keys, because it would have waited for us."""
    assert context.transaction is not None
    for rows in still_there(table, tuple_ids, context):
        positions, ids = index.lookup(index.key_columns(rows))
        is_live = table.heap.page_table.visible(ids, context.transaction.current_state()[0])
        is_duplicate = np.bincount(positions[is_live]) > 1
        if is_duplicate.any():
            raise unique_violation(table, index, row_at(rows, int(is_duplicate.argmax())), context)


@add_constraint.register
def add_timed_key(node: TimedKey, table: Table, editor: Editor) -> None:
    add_key(node, table, editor)
    if node.timing:
        table = editor.catalog.table(table.oid)
        *others, plain = table.indexes
        index = DeferrableIndex(**asdict(plain, recurse=False), timing=node.timing, table_oid=table.oid)
        editor.put(evolve(table, indexes=(*others, index)))


@constraint_definition.register
def key_definition(index: DeferrableIndex, table: Table, names: Namespace, pretty: bool) -> str:
    return constraint_definition.dispatch(Index)(index, table, names, pretty) + index.timing
