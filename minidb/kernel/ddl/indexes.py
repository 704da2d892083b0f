"""CREATE INDEX, and the constraints PRIMARY KEY and UNIQUE.

A key is a unique index that has the constraint's name. A primary key also makes its columns NOT NULL.

    CREATE TABLE t (id int PRIMARY KEY)    is much like    CREATE TABLE t (id int NOT NULL);
                                                           CREATE UNIQUE INDEX t_pkey ON t (id)
"""

from functools import singledispatch

import numpy as np
from attrs import evolve

from minidb.kernel.binder.expressions import bind_collation
from minidb.kernel.catalog.index import INDEX_KINDS, Index, IndexKey, KeyKind, empty_index
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.platform.memory import trim_heap
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.base import concatenate

MANY_PAGES = 16
MOST_KEY_COLUMNS = 32


@edit_catalog.register
def create_index(statement: ast.CreateIndex, editor: Editor) -> Result:
    if statement.clauses:
        return edit_with_clause(statement.clauses[0], statement, editor)
    table = indexed_table(statement, editor)
    keys = tuple(_index_key(item.expression, table, editor) for item in statement.keys)
    if statement.kind and statement.kind.text not in INDEX_KINDS:
        hint = f"The kinds are {', '.join(INDEX_KINDS)}. An extension can add one, with --load."
        raise unsupported(f"{statement.kind.text} indexes", statement.kind.span, hint)

    if name := index_name(statement, [table.columns[key.position].name for key in keys], table, editor):
        kind = statement.kind.text if statement.kind else "btree"
        index = build_index(name, keys, statement.unique, None, table, editor.context.snapshot, kind)
        add_index(index, statement.storage, table, editor)
    return Result("CREATE INDEX")


def indexed_table(statement: ast.CreateIndex, editor: Editor) -> Table:
    return editor.catalog.table(editor.expect(statement.table, "table", "materialized view").oid)


def index_name(statement: ast.CreateIndex, key_names: list[str], table: Table, editor: Editor) -> str | None:
    """Return the name for a new index, or None if the name is taken and the statement says IF NOT EXISTS."""
    if statement.name is None:
        return editor.choose_name(table, key_names, "idx", relation=True, constraint=False)
    return statement.name.text if editor.is_free(table.schema, statement.name, statement.if_not_exists) else None


@singledispatch
def with_storage(options: ast.Clause | None, index: Index, table: Table, editor: Editor) -> Index:
    """Extension point: return a new index as the options after WITH want it stored."""
    return index


def add_index(index: Index, options: ast.Clause | None, table: Table, editor: Editor) -> None:
    index = with_storage(options, index, table, editor)
    editor.put(evolve(table, indexes=(*table.indexes, evolve(index, oid=editor.new_oid()))))


def _index_key(node: ast.Expression, table: Table, editor: Editor) -> IndexKey:
    """The grammar allows only a column's name, with or without COLLATE."""
    column = node.operand if isinstance(node, ast.Collate) else node
    assert isinstance(column, ast.ColumnName)
    position = table.position_of(column.name, column.span)
    if not isinstance(node, ast.Collate):
        return IndexKey(position, table.columns[position].collation)
    collation = bind_collation(node.collation, table.columns[position].type, editor.names)
    return IndexKey(position, editor.catalog.collation if collation.is_default else collation)


def add_key(node: ast.Key, table: Table, editor: Editor) -> None:
    positions = [table.position_of(column.text, column.span) for column in node.columns]
    if len(set(positions)) < len(positions):
        raise SqlError(SqlState.DUPLICATE_COLUMN, "a column appears twice in the constraint", node.span)
    if node.primary and table.primary_key:
        raise _second_primary_key(node, table)

    if node.name:
        editor.is_free(table.schema, node.name)
        name = unused_constraint_name(node.name, table)
    elif node.primary:
        name = editor.choose_name(table, [], "pkey", relation=True, constraint=True)
    else:
        name = editor.choose_name(table, [each.text for each in node.columns], "key", relation=True, constraint=True)

    keys = tuple(IndexKey(position, table.columns[position].collation) for position in positions)
    index = build_index(name, keys, True, "primary key" if node.primary else "unique", table, editor.context.snapshot)
    add_index(index, node.storage, with_not_null(table, positions) if node.primary else table, editor)


def distinct_keys(nodes: list[ast.Key], table: Table) -> list[ast.Key]:
    """Put the primary key first, and merge keys on the same columns, so that they share one index."""
    keys: dict[ast.Key, ast.Key] = {}
    for node in sorted(nodes, key=lambda node: not node.primary):
        if node.primary and keys:
            raise _second_primary_key(node, table)
        unnamed = evolve(node, name=None, primary=False)
        first = keys.get(unnamed, node)
        keys[unnamed] = evolve(first, name=first.name or node.name)
    return list(keys.values())


def with_not_null(table: Table, positions: list[int]) -> Table:
    """Return the table with some columns made NOT NULL."""
    for position in positions:
        table = table.with_column(position, evolve(table.columns[position], not_null=True))
    return table


def unused_constraint_name(name: ast.Name, table: Table) -> str:
    if name.text in table.named_constraints:
        message = f'constraint "{name.text}" for relation "{table.name}" already exists'
        raise SqlError(SqlState.DUPLICATE_OBJECT, message, name.span)
    return name.text


def _second_primary_key(node: ast.Key, table: Table) -> SqlError:
    message = f'multiple primary keys for table "{table.name}" are not allowed'
    return SqlError(SqlState.INVALID_TABLE_DEFINITION, message, node.span)


def build_index(
    name: str,
    keys: tuple[IndexKey, ...],
    unique: bool,
    constraint: KeyKind | None,
    table: Table,
    snapshot: Snapshot,
    kind: str = "btree",
) -> Index:
    types = [table.columns[key.position].type for key in keys]
    empty = INDEX_KINDS[kind](empty_index(name, keys, types, table.heap, unique, constraint), types)
    return fill_index(empty, table, snapshot)


def fill_index(index: Index, table: Table, snapshot: Snapshot) -> Index:
    """Index the live rows. Dead versions need no entries, because a snapshot that sees them cannot see this index."""
    if len(index.keys) > MOST_KEY_COLUMNS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"cannot use more than {MOST_KEY_COLUMNS} columns in an index")
    for sql_type in index.types:
        if not sql_type.is_comparable:
            message = f"data type {sql_type.name} has no order, so it cannot be the key of an index"
            raise SqlError(SqlState.UNDEFINED_OBJECT, message)
    pages = list(table.heap.read(snapshot))
    if not pages:
        return index

    tuple_ids = np.concatenate([ids for ids, _ in pages])
    columns = [concatenate(parts) for parts in zip(*(index.key_columns(rows) for _, rows in pages), strict=True)]
    duplicate = index.add(columns, tuple_ids, None)
    if duplicate is not None:
        detail = f"Key {table.describe_key(index, table.heap.page_table.rows(tuple_ids[duplicate:]))} is duplicated."
        message = f'could not create unique index "{index.name}"'
        raise SqlError(SqlState.UNIQUE_VIOLATION, message, detail=detail, violated=table.violating(index.name))
    if len(pages) > MANY_PAGES:
        del tuple_ids, columns
        trim_heap()  # sorting the keys took more memory than the index keeps
    return index
