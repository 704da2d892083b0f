"""Rewriting a table: giving it a new heap, and building its indexes again."""

from attrs import evolve

from minidb.features.alter.validation import validate_rows
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import build_index
from minidb.kernel.executor.batches.operators import Project
from minidb.kernel.executor.batches.scans import SeqScan
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.storage.heap import Heap
from minidb.kernel.transactions.locks import TableLockMode


def rewrite(old: Table, new: Table, row: list[Expression], editor: Editor) -> None:
    """Save `new` with a heap of its own, which is filled by computing `row` from each row of `old`."""
    heap = Heap(editor.context.memory)
    editor.transaction.lock_table(old.oid, TableLockMode.EXCLUSIVE)
    for batch in Project(SeqScan(old, old.name), tuple(row)).batches(editor.context):
        validate_rows(new, batch, editor.context)
        heap.insert(new.encoded(batch), editor.transaction)
    put_with_heap(new, heap, editor)


def same_row(table: Table) -> list[Expression]:
    """Return the expressions that copy a row unchanged."""
    return [InputColumn(column.type, position, column.name) for position, column in enumerate(table.columns)]


def put_with_heap(table: Table, heap: Heap, editor: Editor) -> None:
    """Save the table with another heap. Index entries point into a heap, so it needs new indexes too."""
    table = evolve(table, heap=heap)
    snapshot = editor.transaction.with_own_writes(editor.context.snapshot)
    indexes = [
        evolve(build_index(old.name, old.keys, old.unique, old.constraint, table, snapshot, old.kind), oid=old.oid)
        for old in table.indexes
    ]
    editor.put(evolve(table, indexes=tuple(indexes)))
