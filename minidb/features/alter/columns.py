"""Adding, dropping, renaming and changing the columns of a table."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from attrs import evolve

from minidb.features.alter.grammar import AddColumn, SetNotNull, SetType
from minidb.features.alter.rewrite import bind_row_expression, rewrite, same_row, validate, with_rules_of
from minidb.features.dependencies.drop import PART_DROPPERS
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.binder.values import stored
from minidb.kernel.catalog.index import IndexKey
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Relation, Table, TableColumn
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import with_not_null
from minidb.kernel.ddl.tables import checked_columns, typed_column, with_clauses
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.types.base import Category


class ColumnChange(NamedTuple):
    """A change to the existing columns of a table. Match the old columns to the new ones by their numbers."""

    old: Table
    retyped: tuple[int, ...] = ()
    """The positions of the columns that were given a new type."""

    def new_names(self, table: Table) -> dict[str, str]:
        """Return what each of the old columns that the new table still has is called there."""
        by_number = {column.number: column.name for column in table.columns}
        return {column.name: by_number[column.number] for column in self.old.columns if column.number in by_number}


BEFORE_COLUMN_CHANGE: list[Callable[[Table, ColumnChange, Editor], Table]] = []
"""Extension point: a column is being renamed, dropped or given a new type.

Each function gets the new table before it is saved. It returns the table with its feature's parts brought up to date.
"""
AFTER_COLUMN_CHANGE: list[Callable[[Table, ColumnChange, Editor], None]] = []
"""Extension point: the same, once the new table has been saved with its new rows."""


def add_column(table: Table, change: AddColumn, editor: Editor) -> list[ast.Constraint]:
    """Return the column's constraints. They are added later, because they may need columns that are yet to come."""
    if not _is_free(table, change.column.name, editor, change.if_not_exists):
        return []
    # A view remembers columns by number, so the number of a dropped column must never be used again. An oid is not.
    column = with_clauses(typed_column(change.column, editor.new_oid(), editor), change.column, table, editor)
    new = evolve(table, columns=checked_columns([*table.columns, column], change))
    rewrite(table, new, [*same_row(table), column.generated or column.fallback], editor, validates=[len(table.columns)])
    return change.column.constraints


def drop_column(address: Address, editor: Editor) -> None:
    """DROP has removed all that needed the column. The later columns move one position to the left."""
    table = editor.catalog.table(address.oid)
    numbers = [column.number for column in table.columns]
    if address.number not in numbers:  # a generated column has gone already, with its expression
        return
    position = numbers.index(address.number)

    def shifted(key: IndexKey) -> IndexKey:
        return key._replace(position=key.position - 1) if key.position > position else key

    columns, row = list(table.columns), same_row(table)
    del columns[position], row[position]
    new = evolve(_with_index_keys(table, shifted), columns=tuple(columns))
    _change_columns(new, ColumnChange(table), row, editor)


PART_DROPPERS["column"] = drop_column


def rename_column(relation: Relation, old: ast.Name, new: ast.Name, editor: Editor) -> None:
    position = relation.position_of(old.text, old.span)
    _is_free(relation, new, editor)
    renamed = relation.with_column(position, evolve(relation.columns[position], name=new.text))
    if isinstance(renamed, Table):
        _change_columns(renamed, ColumnChange(editor.catalog.table(relation.oid)), None, editor)
    else:
        editor.put(renamed)


def set_types(table: Table, changes: list[SetType], editor: Editor) -> None:
    """Make all the changes in one rewrite. Each USING reads the old row, and constraints see only the new one."""
    new, row = table, same_row(table)
    retyped: list[int] = []
    for change in changes:
        name = change.column.name
        position = table.position_of(name.text, name.span)
        if position in retyped:
            message = f'cannot alter type of column "{name.text}" twice'
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, change.span)
        retyped.append(position)

        old = table.columns[position]
        sql_type = bind_type(change.column.type, editor.names)  # a shorthand such as `serial` is an error here
        typed = with_clauses(typed_column(change.column, old.number, editor), change.column, table, editor)
        column = evolve(old, type=sql_type, collation=typed.collation)
        if change.using:
            finish = partial(stored, column=column)
            row[position] = bind_row_expression(change.using, table, editor.scope(), "transform expressions", finish)
        else:
            row[position] = converted(row[position], column, "column", "Say how with USING.")
        new = new.with_column(position, column)

    def with_new_collation(key: IndexKey) -> IndexKey:
        has_own_collation = key.collation != table.columns[key.position].collation
        sql_type = new.columns[key.position].type
        if has_own_collation and sql_type.category is not Category.STRING:
            raise SqlError(SqlState.DATATYPE_MISMATCH, f"collations are not supported by type {sql_type.name}")
        return key if has_own_collation else IndexKey(key.position, new.columns[key.position].collation)

    _change_columns(_with_index_keys(new, with_new_collation), ColumnChange(table, tuple(retyped)), row, editor)


def set_not_null(table: Table, change: SetNotNull, editor: Editor) -> None:
    name = change.column
    position = table.position_of(name.text, name.span)
    if change.not_null:
        table = with_not_null(table, [position])
        validate(with_rules_of(table, []), editor)
        editor.put(table)
        return
    if not table.columns[position].generated:
        check_not_generated(table, name)
    if table.primary_key and any(key.position == position for key in table.primary_key.keys):
        raise SqlError(SqlState.INVALID_TABLE_DEFINITION, f'column "{name.text}" is in a primary key', name.span)
    editor.put(table.with_column(position, evolve(table.columns[position], not_null=False)))


def check_not_generated(table: Table, name: ast.Name) -> None:
    for each in table.columns[table.position_of(name.text, name.span)].properties:
        if each.generates_values:
            message = f'column "{name.text}" of relation "{table.name}" gets its values from its {each.kind}'
            raise SqlError(SqlState.SYNTAX_ERROR, message, name.span)


def converted(value: Expression, column: TableColumn, subject: str, hint: str) -> Expression:
    """Cast a value to the column's new type."""
    try:
        return stored(value, column)
    except SqlError as error:
        message = f'{subject} "{column.name}" cannot be cast automatically to type {column.type.name}'
        raise SqlError(error.state, message, hint=hint) from None


def _change_columns(new: Table, change: ColumnChange, row: list[Expression] | None, editor: Editor) -> None:
    """Save the new table, and let the other features follow. Without `row`, the table keeps its heap."""
    for adapt in BEFORE_COLUMN_CHANGE:
        new = adapt(new, change, editor)
    if row is None:
        editor.put(new)
    else:
        rewrite(change.old, new, row, editor, validates=change.retyped)
    for follow in AFTER_COLUMN_CHANGE:
        follow(editor.catalog.table(new.oid), change, editor)


def _with_index_keys(table: Table, changed: Callable[[IndexKey], IndexKey]) -> Table:
    indexes = [
        evolve(index, keys=tuple(map(changed, index.keys))) if index.is_plain else index for index in table.indexes
    ]
    return evolve(table, indexes=tuple(indexes))


def _is_free(relation: Relation, name: ast.Name, editor: Editor, if_not_exists: bool = False) -> bool:
    if all(column.name != name.text for column in relation.columns):
        return True
    message = f'column "{name.text}" of relation "{relation.name}" already exists'
    editor.refuse_duplicate(SqlError(SqlState.DUPLICATE_COLUMN, message, name.span), if_not_exists)
    return False
