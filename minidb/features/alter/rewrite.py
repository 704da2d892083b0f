"""Working on the rows that a table already has: copying them into a new heap, and checking them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

from attrs import evolve

from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.catalog.index import Index, empty_index
from minidb.kernel.catalog.table import RowConstraint, Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import build_index, fill_index
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.batches.operators import Project
from minidb.kernel.executor.batches.scans import SeqScan
from minidb.kernel.executor.constraints import first_bad_row
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Expression, FunctionCall, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import by_position
from minidb.kernel.settings import Settings
from minidb.kernel.storage.btree import BTree
from minidb.kernel.storage.heap import Heap
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Batch


@contextmanager
def in_use(table: Table, editor: Editor, allows_writes: bool = False) -> Iterator[None]:
    """Surround work on a table's rows that may call a user's function, and fail if that changes the table.

    The work does not see such a change, so it would lose it or leave it unchecked.
    """
    definition, change_count = editor.catalog.objects.get(table.oid), table.heap.change_count
    yield
    is_written = table.heap.change_count != change_count and not allows_writes
    if is_written or editor.catalog.objects.get(table.oid) is not definition:
        message = f'cannot change {table.kind} "{table.name}" because it is being used by active queries'
        raise SqlError(SqlState.OBJECT_IN_USE, message)


def rewrite(old: Table, new: Table, row: list[Expression], editor: Editor, validates: Collection[int] = ()) -> None:
    """Save `new` with a heap of its own, which is filled by computing `row` from each row of `old`.

    Only new values need validating, and `validates` has the positions of their columns. A CHECK that calls a function
    may reject today a row that it once accepted.
    """
    heap = new.heap.emptied()
    editor.transaction.lock_table(old.oid, TableLockMode.EXCLUSIVE)
    rules = with_rules_of(new, validates)
    with in_use(old, editor):
        for batch in Project(SeqScan(old, old.name), tuple(row)).batches(editor.context):
            validate_rows(rules, batch, editor.context)
            heap.insert(new.encoded(batch), editor.transaction)
    put_with_heap(new, heap, editor)


def same_row(table: Table) -> list[Expression]:
    """Return the expressions that copy a row unchanged."""
    return [InputColumn(column.type, position, column.name) for position, column in enumerate(table.columns)]


def put_with_heap(table: Table, heap: Heap, editor: Editor) -> None:
    """Save the table with another heap. Index entries point into a heap, so it needs new indexes too."""
    table = evolve(table, heap=heap)
    snapshot = editor.transaction.with_own_writes(editor.context.snapshot)
    editor.put(evolve(table, indexes=tuple(rebuild_index(old, table, snapshot) for old in table.indexes)))


# Checking the rows that a table has already, when ALTER TABLE gives it a new constraint or new values.


def with_rules_of(table: Table, positions: Collection[int]) -> Table:
    """Return the table without the row constraints and the domains that concern only other columns."""
    checks = [each for each in table.constraints_of(RowConstraint) if {*positions_read(each.condition)} & {*positions}]
    columns = [
        column if position in positions else evolve(column, type=evolve(column.type, domain=None))
        for position, column in enumerate(table.columns)
    ]
    return evolve(table, columns=tuple(columns), constraints=tuple(checks))


def validate(table: Table, editor: Editor) -> None:
    """Check every row against the table's NOT NULL columns and its row constraints."""
    with in_use(table, editor):
        for _, rows in table.heap.read(editor.context.snapshot):
            check_interrupts()
            validate_rows(table, rows, editor.context)


def validate_rows(table: Table, rows: Batch, context: Context) -> None:
    """The check is the same as for an INSERT, but the message does not speak of a new row."""
    violation = first_bad_row(table, rows, context)
    if violation is None:
        return
    _, error = violation
    assert error.violated is not None
    if error.violated.column is not None:
        message = f'column "{error.violated.column}" of relation "{table.name}" contains null values'
    else:
        broken = next(each for each in table.row_constraints if each.name == error.violated.constraint)
        message = f'{broken.kind} constraint "{broken.name}" of relation "{table.name}" is violated by some row'
    raise SqlError(error.state, message, violated=error.violated)


# Binding expressions that run outside any plan, such as a CHECK or the USING of ALTER COLUMN ... TYPE.


def bind_row_expression(
    node: ast.Expression, table: Table, scope: Scope, clause: str, finish: Callable[[Expression], Expression]
) -> Expression:
    """Return an expression that reads the table's columns by position. `finish` may check its type, or cast it."""
    columns = table_columns(table)
    bound = ExpressionBinder(scope.with_sources(Source(table.name, columns, table.schema)), clause).bind(node)
    return by_position(stored_collator(scope).apply(finish(bound)), [column.variable for column in columns])


def positions_read(*values: Expression) -> list[int]:
    return sorted({node.index for value in values for node in value.walk() if isinstance(node, InputColumn)})


def check_immutable(value: Expression, place: str) -> None:
    """A value that is computed once and then stored must depend on its row alone."""
    for node in value.walk():
        if isinstance(node, FunctionCall) and {"context", "session"} <= set(node.function.extras):
            raise unsupported(f"a function that a user has defined in {place}", node.span)
    if value.volatility > Volatility.IMMUTABLE:
        raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, f"functions in {place} must be immutable", value.span)


def stored_collator(scope: Scope) -> Collator:
    """A stored expression runs in every session, so it must not depend on the settings of this one."""
    return Collator(scope.names.catalog.collation, Settings())


def rebuild_index(old: Index, table: Table, snapshot: Snapshot) -> Index:
    """Return the same index for a table that has a new heap, and perhaps columns of new types."""
    if old.kind != "btree":
        return evolve(build_index(old.name, old.keys, old.unique, None, table, snapshot, old.kind), oid=old.oid)
    types = [table.columns[key.position].type for key in old.keys] if old.is_plain else old.types
    _, tree = old.trees[0]
    new_tree = partial(BTree, fanout=tree.fanout, leaf_entries=tree.leaf_entries)
    empty = empty_index(old.name, old.keys, types, table.heap, new_tree=new_tree)
    return fill_index(evolve(old, trees=empty.trees, types=empty.types, heap=table.heap), table, snapshot)
