"""An index whose keys are computed from each row, and which may leave some rows out."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from minidb.features.alter.rewrite import positions_read
from minidb.kernel.catalog.index import Index
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.settings import Settings
from minidb.kernel.storage.btree import leaves
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.batch import Batch


class Formula(NamedTuple):
    """A key or a predicate. Both of its expressions read the table's columns by position."""

    tree: ast.Expression
    logical: Expression
    """As the planner would find it in a query."""
    runnable: Expression


@frozen(eq=False)
class ExpressionIndex(Index):
    is_plain = False

    formulas: tuple[Formula, ...] = field(kw_only=True)
    operator_classes: tuple[str | None, ...] = field(kw_only=True)
    predicate: Formula | None = field(kw_only=True)

    @property
    def positions(self) -> list[int]:
        return positions_read(*(each.runnable for each in (*self.formulas, self.predicate) if each))

    def key_names(self, column_names: Sequence[str]) -> list[str]:
        return [str(formula.logical) for formula in self.formulas]

    def key_columns(self, rows: Batch) -> list[Column]:
        """A row that the index leaves out gets NULLs, which equal nothing. To compute its keys might be an error."""
        is_covered = self._covers(rows)
        if not is_covered.any():
            return [sql_type.column([None]).repeat(len(rows)) for sql_type in self.types]
        if is_covered.all():
            return [formula.runnable.evaluate(rows, self.context) for formula in self.formulas]
        return [column.spread(is_covered) for column in self.key_columns(rows[np.flatnonzero(is_covered)])]

    def add_one(self, row: Sequence[Any], tuple_id: int, transaction: Transaction, check_unique: bool = True) -> bool:
        ids = np.array([tuple_id], np.int64)
        return self.add(self.key_columns(self.heap.page_table.rows(ids)), ids, transaction) is not None

    def add(self, columns: Sequence[Column], ids: Array, transaction: Transaction | None) -> int | None:
        covered = np.flatnonzero(self._covers(self.heap.page_table.rows(ids)))
        if not len(covered):
            return None
        duplicate = super().add([column[covered] for column in columns], ids[covered], transaction)
        return None if duplicate is None else int(covered[duplicate])

    def remove(self, ids: Array) -> None:
        """Look through all the entries for these sorted ids, as PostgreSQL does.

        The keys cannot be computed again, because a version may be dead just because its key was an error.
        """
        for _, tree in self.trees:
            for keys, held in list(leaves(tree.root)):
                is_dead = ids[ids.searchsorted(held).clip(max=len(ids) - 1)] == held
                if is_dead.any():
                    tree.remove(keys[is_dead], held[is_dead])

    def _covers(self, rows: Batch) -> Array:
        if self.predicate is None:
            return np.ones(len(rows), bool)
        verdicts = self.predicate.runnable.evaluate(rows, self.context)
        passes: Array = verdicts.values & ~verdicts.null_mask()
        return passes

    @cached_property
    def context(self) -> Context:
        """The formulas are immutable, so they need nothing from the statement that writes."""
        return Context(Snapshot(0), Settings(), 0.0, self.heap.memory)
