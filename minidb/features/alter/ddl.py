"""Running an ALTER: its changes are sorted into phases, and then made one at a time."""

from collections.abc import Iterable
from functools import singledispatch

from attrs import evolve

from minidb.features.alter import columns
from minidb.features.alter.grammar import (
    AddColumn,
    AddConstraint,
    Alter,
    Alteration,
    AlterPhase,
    DropMember,
    Rename,
    RenameMember,
    SetNotNull,
    SetOwner,
    SetSchema,
    SetType,
)
from minidb.features.alter.rewrite import validate, with_rules_of
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.features.dependencies.graph import dependencies_of
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.ddl.indexes import unused_constraint_name
from minidb.kernel.ddl.tables import add_constraint
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@edit_catalog.register
def alter(statement: Alter, editor: Editor) -> Result:
    address = editor.find(statement.name, if_exists=statement.if_exists)
    if address:
        if statement.kind not in ("table", "index"):  # these two take any relation that suits the change
            editor.expect(statement.name, statement.kind)
        _apply_all(statement.changes, address, editor)
    return Result(f"ALTER {statement.kind.upper()}")


def _apply_all(listed: Iterable[Alteration], address: Address, editor: Editor) -> None:
    phases: list[list[Alteration]] = [[] for _ in AlterPhase]
    for change in listed:
        phases[change.phase].append(change)
    for changes in phases:
        new_types = [change for change in changes if isinstance(change, SetType)]
        if new_types:
            columns.set_types(altered_table(address, new_types[0], editor), new_types, editor)
            continue
        for change in changes:
            if isinstance(change, AddColumn):
                for constraint in columns.add_column(altered_table(address, change, editor), change, editor):
                    later = AddConstraint(constraint, span=constraint.span)
                    phases[later.phase].append(later)
            else:
                apply_change(change, address, editor)


@singledispatch
def apply_change(change: Alteration, address: Address, editor: Editor) -> None:
    """Extension point: make one change to the relation at `address`."""
    subject = editor.catalog.objects[address.oid]
    match change:
        case SetOwner():
            pass  # there are no roles
        case Rename() if address.part:
            _rename_part(address, change.new, editor)
        case Rename():
            editor.is_free(subject.schema, change.new)
            editor.put(evolve(subject, name=change.new.text))
        case SetSchema() if not address.part:
            _move(subject, change.schema, editor)
        case RenameMember("column") if (
            isinstance(subject, Relation) and subject.kind != "sequence" and not address.part
        ):
            columns.rename_column(subject, change.old, change.new, editor)
        case _:
            _change_table(change, altered_table(address, change, editor), editor)


def _change_table(change: Alteration, table: Table, editor: Editor) -> None:
    match change:
        case SetNotNull():
            columns.set_not_null(table, change, editor)
        case AddConstraint():
            add_constraint(change.constraint, table, editor)
            if isinstance(change.constraint, ast.Key) and change.constraint.primary:  # its columns are now NOT NULL
                validate(with_rules_of(editor.catalog.table(table.oid), []), editor)
        case RenameMember():
            _rename_part(constraint_address(table, change.old), change.new, editor)
        case DropMember():
            _drop_member(table, change, editor)
        case _:
            raise TypeError(f"nothing applies a {type(change).__name__}")


def altered_table(address: Address, change: Alteration, editor: Editor) -> Table:
    """Return the subject of a change that only a table can take."""
    kind = editor.catalog.kind(address)
    if kind != "table":
        message = f"this change cannot be made to a relation of kind {kind}"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message, change.span)
    return editor.catalog.table(address.oid)


def constraint_address(table: Table, name: ast.Name) -> Address:
    if name.text not in table.named_constraints:
        message = f'constraint "{name.text}" of relation "{table.name}" does not exist'
        hint = did_you_mean(name.text, table.named_constraints)
        raise SqlError(SqlState.UNDEFINED_OBJECT, message, name.span, hint=hint)
    return table.address_of(table.named_constraints[name.text])


def _drop_member(table: Table, change: DropMember, editor: Editor) -> None:
    try:
        if change.kind == "column":
            address = table.column_address(table.position_of(change.name.text, change.name.span))
        else:
            address = constraint_address(table, change.name)
    except SqlError as error:
        editor.refuse_missing(error, change.if_exists)
    else:
        drop_with_dependents([address], change.cascade, editor)


def _rename_part(address: Address, name: ast.Name, editor: Editor) -> None:
    """A key and its index have one name, so renaming either renames both."""
    table = editor.catalog.table(address.oid)
    part = table.parts[address]
    if isinstance(part, Index):
        editor.is_free(table.schema, name)
    if part.name in table.named_constraints:
        unused_constraint_name(name, table)
    indexes = [evolve(each, name=name.text) if each is part else each for each in table.indexes]
    constraints = [evolve(each, name=name.text) if each is part else each for each in table.constraints]
    editor.put(evolve(table, indexes=tuple(indexes), constraints=tuple(constraints)))


def _move(subject: CatalogObject, schema: ast.Name, editor: Editor) -> None:
    """A relation takes along the relations that it owns, such as the sequence of a serial column."""
    if _owners(subject):
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"cannot move an owned {subject.kind} into another schema")
    target = editor.schema_for(ast.TableName(subject.name, schema.text, span=schema.span))
    owned = [user for user in editor.catalog.users(subject.oid) if subject.oid in _owners(user)]
    for moved in [subject, *owned]:
        editor.put(evolve(moved, schema=target))


def _owners(owned: CatalogObject) -> list[int]:
    """Return the oids of the other objects that a member of a schema is dropped with automatically."""
    needed = [dependency.needed.oid for dependency in dependencies_of(owned) if dependency.is_automatic]
    return [oid for oid in needed if oid != owned.oid and owned.schema != NO_SCHEMA]
