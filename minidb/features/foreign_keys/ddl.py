"""Adding a foreign key to a table, keeping it in step with the columns of both tables, and printing it."""

from collections.abc import Iterable

from attrs import evolve

from minidb.features.alter.columns import AFTER_COLUMN_CHANGE, ColumnChange
from minidb.features.dates.types import TIMESTAMPTZ
from minidb.features.deparser.definitions import column_list, constraint_definition, name_of
from minidb.features.deparser.steps import Phase, Step, Target, constraint_step, define_constraint
from minidb.features.foreign_keys.checks import ForeignKeyCheck
from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.foreign_keys.key import ForeignKey, referencing
from minidb.kernel.binder.coercion import can_coerce, same_family
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Constraint, Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import unused_constraint_name
from minidb.kernel.ddl.tables import add_constraint
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.constraints import raise_first
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast


@add_constraint.register
def add_foreign_key(node: ForeignKeyClause, table: Table, editor: Editor) -> None:
    parent = editor.table(node.table)  # this locks the parent, whose writers must learn of the new key
    columns = _positions(table, node.columns)
    if node.referenced:
        referenced = _positions(parent, node.referenced)
    elif parent.primary_key:
        referenced = tuple(key.position for key in parent.primary_key.keys)
    else:
        message = f'there is no primary key for referenced table "{parent.name}"'
        raise SqlError(SqlState.UNDEFINED_OBJECT, message, node.table.span)
    if parent.is_temporary != table.is_temporary:
        message = "a foreign key cannot join a temporary table to a permanent one"
        raise SqlError(SqlState.INVALID_TABLE_DEFINITION, message, node.table.span)
    if not parent.unique_indexes(referenced):
        message = f'there is no unique constraint matching given keys for referenced table "{parent.name}"'
        raise SqlError(SqlState.INVALID_FOREIGN_KEY, message, node.table.span)
    if len(columns) != len(referenced):
        message = "number of referencing and referenced columns for foreign key disagree"
        raise SqlError(SqlState.INVALID_FOREIGN_KEY, message, node.span)
    parent_index = next((index for index in parent.unique_indexes(referenced) if index.is_immediate), None)
    if parent_index is None:
        message = f'cannot use a deferrable unique constraint for referenced table "{parent.name}"'
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, node.table.span)
    _check_actions(node, table, columns)

    if node.name:
        name = unused_constraint_name(node.name, table)
    else:
        name = editor.choose_name(table, [each.text for each in node.columns], "fkey", relation=False, constraint=True)
    key = ForeignKey(
        name,
        columns,
        parent.oid,
        referenced,
        node.on_delete,
        node.on_update,
        node.match_full,
        node.timing,
        _positions(table, node.set_on_delete),
        oid=editor.new_oid(),
        own_columns=frozenset(map(table.column_address, columns)),
        needs=frozenset([*map(parent.column_address, referenced), parent.address_of(parent_index)]),
    )
    _check_foreign_key(table, key, editor)
    editor.put(evolve(table, constraints=(*table.constraints, key)))


def _check_actions(node: ForeignKeyClause, table: Table, columns: tuple[int, ...]) -> None:
    if not set(_positions(table, node.set_on_delete)) <= set(columns):
        message = "a column referenced in ON DELETE SET action must be part of foreign key"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, node.span)
    assigns = node.on_update not in ("no action", "restrict") or node.on_delete.startswith("set")
    if assigns and not table.generated.keys().isdisjoint(columns):
        message = "invalid action for foreign key constraint containing generated column"
        raise SqlError(SqlState.SYNTAX_ERROR, message, node.span)


def _check_foreign_key(table: Table, key: ForeignKey, editor: Editor) -> None:
    """Check that its columns can be compared, and that every row has its parent."""
    for position, parent_position in zip(key.columns, key.parent_columns, strict=True):
        own, other = table.columns[position], editor.catalog.table(key.parent_oid).columns[parent_position]
        if not can_coerce(own.type, other.type) and not same_family(own.type, other.type):
            detail = (
                f'Key columns "{own.name}" and "{other.name}" are of incompatible types: {own.type} and {other.type}.'
            )
            message = f'foreign key constraint "{key.name}" cannot be implemented'
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, detail=detail)
    if editor.context.settings["check_foreign_keys"]:
        check = ForeignKeyCheck.of(table, key, editor.context)
        for rows in [rows for _, rows in table.heap.read(editor.context.snapshot)]:
            check_interrupts()
            raise_first([check.first_orphan(rows)])


def follow_columns(table: Table, change: ColumnChange, editor: Editor) -> None:
    """Update the table's foreign keys and those that refer to it, after a column was dropped or given a new type."""
    numbers = [column.number for column in table.columns]

    def moved(positions: tuple[int, ...], oid: int) -> tuple[int, ...]:
        if oid != table.oid:
            return positions
        return tuple(numbers.index(change.old.columns[position].number) for position in positions)

    def followed(key: Constraint, child: Table) -> Constraint:
        if not isinstance(key, ForeignKey):
            return key
        key = evolve(key, columns=moved(key.columns, child.oid), set_on_delete=moved(key.set_on_delete, child.oid))
        return evolve(key, parent_columns=moved(key.parent_columns, key.parent_oid))

    for child in dict.fromkeys([table, *referencing(table, editor.names)]):
        keys = [key for key in child.constraints_of(ForeignKey) if table.oid in (child.oid, key.parent_oid)]
        if keys and len(numbers) < len(change.old.columns):
            editor.put(evolve(child, constraints=tuple(followed(each, child) for each in child.constraints)))
        for key in keys if change.retyped else ():
            _check_foreign_key(child, key, editor)


AFTER_COLUMN_CHANGE.append(follow_columns)


@constraint_definition.register
def foreign_key_definition(key: ForeignKey, table: Table, names: Namespace, pretty: bool) -> str:
    parent = names.catalog.table(key.parent_oid)
    words = ["FOREIGN KEY" + column_list(table, key.columns)]
    words += ["REFERENCES", name_of(parent, names) + column_list(parent, key.parent_columns).lstrip()]
    words += ["MATCH FULL"] * key.match_full
    actions = {"UPDATE": key.on_update, "DELETE": key.on_delete}
    words += [f"ON {event} {action.upper()}" for event, action in actions.items() if action != "no action"]
    return " ".join(words) + (column_list(table, key.set_on_delete) if key.set_on_delete else "") + key.timing


@define_constraint.register
def define_foreign_key(key: ForeignKey, table: Table, target: Target) -> Step:
    """Whether a timestamp with time zone equals a value of another type depends on the session's zone."""
    step = constraint_step(key, table, target)
    parent = target.names.catalog.table(key.parent_oid)
    for own, other in zip(key.columns, key.parent_columns, strict=True):
        types = {table.columns[own].type.oid, parent.columns[other].type.oid}
        if TIMESTAMPTZ.oid in types and len(types) > 1:
            return step._replace(phase=Phase.UNSTABLE_RULES)
    return step


def _positions(table: Table, names: Iterable[ast.Name]) -> tuple[int, ...]:
    return tuple(table.position_of(name.text, name.span) for name in names)
