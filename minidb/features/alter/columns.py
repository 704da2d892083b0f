"""Changing one column of a table. Adding one, dropping one and changing its type all copy the rows to a new heap."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from attrs import evolve

from minidb.features.deparser.trees import map_nodes
from minidb.features.locales.ddl import column_collation
from minidb.features.sequences.ddl import altered, given_options, with_sequence
from minidb.features.sequences.sequence import Sequence
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.binder.rows import as_default, bind_row_expression
from minidb.kernel.binder.values import stored
from minidb.kernel.catalog.catalog import Address
from minidb.kernel.catalog.dependencies import dependents
from minidb.kernel.catalog.namespace import Relation, position_of
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.constraints import bind_check, check_foreign_key, set_not_null, with_default
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.tables import checked_columns, new_column, rewrite
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.parser import ast


def add_column(table: Table, change: ast.AddColumn, editor: Editor) -> tuple[ast.Constraint, ...]:
    """Return the column's constraints, which may need columns that are yet to come."""
    if not _is_free(table, change.column.name, editor, change.if_not_exists):
        return ()
    # A number that came round again would pass for a dropped column in some view's memory. Oids never do.
    column = new_column(change.column, editor.new_oid(), table, editor)
    new = evolve(table, columns=checked_columns([*table.columns, column], change))
    rewrite(table, new, [*_row(table), column.fallback], editor)
    return change.column.constraints


def remove_column(table: Table, position: int, editor: Editor) -> None:
    """Nothing needs the column any more, but whatever points at a later one must follow it to the left."""

    def shifted(positions: Iterable[int], oid: int = table.oid) -> tuple[int, ...]:
        return tuple(other - (oid == table.oid and other > position) for other in positions)

    def with_keys_shifted(owner: Table) -> Table:
        keys = [
            evolve(
                key, columns=shifted(key.columns, owner.oid), parent_columns=shifted(key.parent_columns, key.parent_oid)
            )
            for key in owner.foreign_keys
        ]
        return evolve(owner, foreign_keys=tuple(keys))

    for child in editor.names.referencing(table):
        editor.put(with_keys_shifted(child))
    indexes = [
        evolve(index, keys=tuple(key._replace(position=shifted([key.position])[0]) for key in index.keys))
        for index in table.indexes
    ]
    columns, row = list(table.columns), _row(table)
    del columns[position], row[position]
    new = evolve(table, columns=tuple(columns), indexes=tuple(indexes))
    rewrite(table, _with_checks_rebound(with_keys_shifted(new), editor), row, editor)


def rename_column(relation: Relation, old: ast.Name, new: ast.Name, editor: Editor) -> None:
    def renamed(node: ast.Node) -> ast.Node:
        return evolve(node, name=new.text) if isinstance(node, ast.ColumnName) and node.name == old.text else node

    position = position_of(relation, old.text, old.span)
    _is_free(relation, new, editor)
    relation = with_column(relation, position, name=new.text)
    if isinstance(relation, Table):
        checks = tuple(evolve(check, source=map_nodes(check.source, renamed)) for check in relation.checks)
        relation = _with_checks_rebound(evolve(relation, checks=checks), editor)
    editor.put(relation)


def set_types(table: Table, changes: Iterable[ast.SetType], editor: Editor) -> None:
    """They make one rewrite, so each USING reads the old row, and constraints judge only the finished one."""
    new, row = table, _row(table)
    for change in changes:
        position = position_of(table, change.column.text, change.column.span)
        if new.columns[position] is not table.columns[position]:
            message = f'cannot alter type of column "{change.column.text}" twice'
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, change.span)
        sql_type = bind_type(change.type)
        collation = column_collation(sql_type, change, editor.names)
        column = evolve(table.columns[position], type=sql_type, collation=collation)
        if change.using:
            finish = partial(stored, column=column)
            row[position] = bind_row_expression(change.using, table, editor.scope(), "transform expressions", finish)
        else:
            row[position] = _converted(row[position], column, "column", "Say how with USING.")
        new = _retyped(new, position, column, editor)
    rewrite(table, _with_checks_rebound(new, editor), row, editor)
    for child in dict.fromkeys([editor.catalog.table(table.oid), *editor.names.referencing(table)]):
        for key in child.foreign_keys:
            if table.oid in (child.oid, key.parent_oid):
                check_foreign_key(child, key, editor)


def _retyped(table: Table, position: int, column: TableColumn, editor: Editor) -> Table:
    """The column's default, sequence and indexes follow it to its new type. A view cannot."""
    old, sql_type, collation = table.columns[position], column.type, column.collation
    for edge in dependents(editor.catalog, Address(table.oid, "column", old.number)):
        if editor.catalog.kind(edge.dependent) == "view":
            detail = f'View "{editor.catalog.items[edge.dependent.oid].name}" depends on column "{old.name}".'
            raise SqlError(
                SqlState.FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a view", detail=detail
            )
    if old.identity:
        editor.put(altered(_identity_sequence(table, old, editor), {"as": sql_type}, editor))
    if default := old.written_default:
        _converted(default, column, "default for column", "Drop the default first.")
        default = as_default(default, column)
    inherited = {(position, old.collation): collation}  # an index with a COLLATE of its own keeps it
    indexes = [
        evolve(index, keys=tuple(key._replace(collation=inherited.get(key, key.collation)) for key in index.keys))
        for index in table.indexes
    ]
    new: Table = with_column(table, position, type=sql_type, collation=collation, default=default)
    return evolve(new, indexes=tuple(indexes))


def set_default(table: Table, change: ast.SetDefault, editor: Editor) -> None:
    position = _plain_column(table, change.column)
    old = table.columns[position]
    new = with_default(old, change.default, editor) if change.default else evolve(old, default=None)
    editor.put(with_column(table, position, default=new.default, default_source=new.default_source))


def set_nullability(table: Table, change: ast.SetNotNull, editor: Editor) -> None:
    name = change.column
    if change.not_null:
        return editor.put(set_not_null(table, [position_of(table, name.text, name.span)], editor))
    position = _plain_column(table, name)
    if table.primary_key and any(key.position == position for key in table.primary_key.keys):
        raise SqlError(SqlState.INVALID_TABLE_DEFINITION, f'column "{name.text}" is in a primary key', name.span)
    return editor.put(with_column(table, position, not_null=False))


def set_identity(table: Table, change: ast.SetIdentity, editor: Editor) -> None:
    position = position_of(table, change.column.text, change.column.span)
    column = table.columns[position]
    if change.identity:
        new = with_sequence(column, table, change.identity, editor)
        if column.default or not column.not_null:
            raise _unready(table, change.column, "must be NOT NULL and have no default before identity can be added")
        editor.put(with_column(table, position, identity=new.identity, default=new.default))
    elif column.identity:
        editor.save(editor.catalog.without(_identity_sequence(table, column, editor).oid))
        editor.put(with_column(table, position, identity=None, default=None))
    else:
        editor.refuse(_unready(table, change.column, "is not an identity column"), or_skip=change.if_exists)


def alter_identity(table: Table, change: ast.AlterIdentity, editor: Editor) -> None:
    position = position_of(table, change.column.text, change.column.span)
    if not table.columns[position].identity:
        raise _unready(table, change.column, "is not an identity column")
    given = given_options(change.options)
    if "as" in given:
        raise SqlError(SqlState.SYNTAX_ERROR, 'sequence option "as" not supported here', change.span)
    if "always" in given:
        editor.put(with_column(table, position, identity="always" if given.pop("always") else "by default"))
    editor.put(altered(_identity_sequence(table, table.columns[position], editor), given, editor))


def _identity_sequence(table: Table, column: TableColumn, editor: Editor) -> Sequence:
    return next(item for item in editor.catalog.owned_sequences(table.oid, column.number) if item.is_identity)


def _unready(table: Table, column: ast.Name, fault: str) -> SqlError:
    message = f'column "{column.text}" of relation "{table.name}" {fault}'
    return SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, column.span)


def with_column(relation: Any, position: int, **changes: Any) -> Any:
    columns = list(relation.columns)
    columns[position] = evolve(columns[position], **changes)
    return evolve(relation, columns=tuple(columns))


def _row(table: Table) -> list[Expression]:
    return [InputColumn(column.type, position, column.name) for position, column in enumerate(table.columns)]


def _with_checks_rebound(table: Table, editor: Editor) -> Table:
    checks = [evolve(bind_check(old.name, old.source, table, editor), oid=old.oid) for old in table.checks]
    return evolve(table, checks=tuple(checks))


def _converted(value: Expression, column: TableColumn, subject: str, hint: str) -> Expression:
    try:
        return stored(value, column)
    except SqlError as error:
        message = f'{subject} "{column.name}" cannot be cast automatically to type {column.type.name}'
        raise SqlError(error.state, message, hint=hint) from None


def _is_free(relation: Relation, name: ast.Name, editor: Editor, if_not_exists: bool = False) -> bool:
    if is_taken := any(column.name == name.text for column in relation.columns):
        message = f'column "{name.text}" of relation "{relation.name}" already exists'
        editor.refuse(SqlError(SqlState.DUPLICATE_COLUMN, message, name.span), or_skip=if_not_exists)
    return not is_taken


def _plain_column(table: Table, name: ast.Name) -> int:
    position = position_of(table, name.text, name.span)
    if table.columns[position].identity:
        message = f'column "{name.text}" of relation "{table.name}" is an identity column'
        raise SqlError(SqlState.SYNTAX_ERROR, message, name.span)
    return position
