"""ALTER: a list of changes to one thing, made one at a time."""

from collections.abc import Iterable
from enum import IntEnum

from attrs import evolve

from minidb.features.alter import columns
from minidb.features.locales.ddl import collation_address
from minidb.features.schemas.ddl import rename_schema
from minidb.features.sequences.ddl import altered, given_options
from minidb.features.sequences.sequence import Sequence
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Address, Item, Schema
from minidb.kernel.catalog.namespace import position_of
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.constraints import add_constraints, constraint_address, unused_name
from minidb.kernel.ddl.drop import remove
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result


class Turn(IntEnum):
    """However the changes are listed, what is in the way goes first, and a column is there before it is used."""

    DROP_RULES, SET_TYPES, DROP_COLUMNS, ADD_COLUMNS, OTHERS, ADD_FOREIGN_KEYS = range(6)


@edit_catalog.register
def alter(statement: ast.Alter, editor: Editor) -> Result:
    kind, name = statement.kind, statement.name
    if kind == "collation":  # only its owner, and there are no roles
        collation_address(name, statement.if_exists, editor)
    elif address := editor.find(name, "schema" if kind == "schema" else "relation", statement.if_exists):
        if kind in ("view", "sequence"):  # ALTER TABLE and ALTER INDEX take any relation that suits the change
            editor.expect(name, kind)
        if options := [change for change in statement.changes if isinstance(change, ast.SequenceOption)]:
            editor.put(altered(editor.names.sequence(str(address.oid)), given_options(options), editor))
        else:
            _apply_all(statement.changes, address, editor)
    return Result(f"ALTER {kind.upper()}")


def _apply_all(listed: Iterable[ast.Alteration], address: Address, editor: Editor) -> None:
    turns: list[list[ast.Alteration]] = [[] for _ in Turn]
    for change in listed:
        turns[_turn(change)].append(change)
    is_table = editor.catalog.kind(address) == "table"
    for changes in turns:
        if is_table and (retypings := [change for change in changes if isinstance(change, ast.SetType)]):
            columns.set_types(editor.catalog.table(address.oid), retypings, editor)
            continue
        for change in changes:
            if is_table and isinstance(change, ast.AddColumn):
                for constraint in columns.add_column(editor.catalog.table(address.oid), change, editor):
                    turns[_turn(constraint)].append(constraint)
            else:
                _apply(change, address, editor)


def _turn(change: ast.Alteration) -> Turn:
    match change:
        case ast.DropMember(kind="constraint") | ast.SetDefault(default=None):
            return Turn.DROP_RULES
        case ast.SetNotNull(not_null=False) | ast.SetIdentity(identity=None):
            return Turn.DROP_RULES
        case ast.SetType():
            return Turn.SET_TYPES
        case ast.DropMember():
            return Turn.DROP_COLUMNS
        case ast.AddColumn():
            return Turn.ADD_COLUMNS
    return Turn.ADD_FOREIGN_KEYS if isinstance(change, ast.ForeignKey) else Turn.OTHERS


def _apply(change: ast.Alteration, address: Address, editor: Editor) -> None:
    item = None if address.part else editor.catalog.items[address.oid]
    match change, item:
        case ast.SetOwner(), _:
            pass  # there are no roles
        case ast.Rename(kind="itself"), None:
            _rename_part(address, change.new, editor)
        case ast.Rename(kind="itself"), Schema() as schema:
            rename_schema(schema, change.new, editor)
        case ast.Rename(kind="itself"), Table() | View() | Sequence() as relation:
            editor.is_free(relation.schema, change.new)
            editor.put(evolve(relation, name=change.new.text))
        case ast.Rename(kind="column", old=ast.Name() as old), Table() | View() as relation:
            columns.rename_column(relation, old, change.new, editor)
        case ast.SetSchema(), Table() | View() | Sequence() as relation:
            _move(relation, change.schema, editor)
        case ast.SetDefault(), View():
            raise unsupported("defaults on a view", change.span)
        case _, Table() as table:
            _change_table(change, table, editor)
        case _:
            message = f"this change cannot be made to a relation of kind {editor.catalog.kind(address)}"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message, change.span)


def _change_table(change: ast.Alteration, table: Table, editor: Editor) -> None:
    match change:
        case ast.SetDefault():
            columns.set_default(table, change, editor)
        case ast.SetNotNull():
            columns.set_nullability(table, change, editor)
        case ast.SetIdentity():
            columns.set_identity(table, change, editor)
        case ast.AlterIdentity():
            columns.alter_identity(table, change, editor)
        case ast.Key() | ast.Check() | ast.ForeignKey():
            add_constraints(table.oid, [change], editor)
        case ast.Rename(old=ast.Name() as old):
            _rename_part(constraint_address(table, old), change.new, editor)
        case ast.DropMember():
            _drop_member(table, change, editor)


def _drop_member(table: Table, change: ast.DropMember, editor: Editor) -> None:
    name = change.name
    try:
        if change.kind == "column":
            address = Address(table.oid, "column", table.columns[position_of(table, name.text, name.span)].number)
        else:
            address = constraint_address(table, name)
    except SqlError as error:
        editor.refuse(error, or_skip=change.if_exists)
    else:
        remove([address], change.cascade, editor)


def _rename_part(address: Address, name: ast.Name, editor: Editor) -> None:
    """A key and its index have one name, so renaming either renames both."""
    table = editor.catalog.table(address.oid)
    if address.part == "index":
        editor.is_free(table.schema, name)
    if address.key in table.constraint_names:
        unused_name(table, name)
    for field in ["indexes"] if address.part == "index" else ["checks", "foreign_keys"]:
        parts = [evolve(part, name=name.text) if part.name == address.key else part for part in getattr(table, field)]
        table = evolve(table, **{field: tuple(parts)})  # type: ignore[arg-type]
    editor.put(table)
    editor.set_comment(address._replace(key=name.text), editor.catalog.comments.get(address))
    editor.set_comment(address, None)


def _move(relation: Table | View | Sequence, schema: ast.Name, editor: Editor) -> None:
    """A table takes its indexes and its own sequences along."""
    if isinstance(relation, Sequence) and relation.owner:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "cannot move an owned sequence into another schema")
    editor.schema_for(ast.TableName(relation.name, schema.text, span=schema.span))
    moved: list[Item] = [relation, *editor.catalog.owned_sequences(relation.oid)]
    for item in moved:
        editor.put(evolve(item, schema=schema.text))
