"""Defining indexes and constraints. Each is checked against the rows that the table has already."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

from attrs import evolve

from minidb.features.deparser.trees import map_nodes, pin_names, pin_strings, typed
from minidb.kernel.binder.coercion import argument_of, can_coerce, same_family
from minidb.kernel.binder.expressions import bind_collation
from minidb.kernel.binder.rows import bind_default, bind_row_expression
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.catalog import Address
from minidb.kernel.catalog.index import INDEX_KINDS, IndexKey, build_index
from minidb.kernel.catalog.namespace import Namespace, position_of
from minidb.kernel.catalog.table import Check, ForeignKey, Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.executor.constraints import validate
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result
from minidb.kernel.types.boolean import BOOLEAN

MOST_KEYS = 32


@edit_catalog.register
def create_index(statement: ast.CreateIndex, editor: Editor) -> Result:
    table = editor.table(statement.table)
    keys = [_index_key(item.expression, table, editor.names) for item in statement.keys]
    if (kind := statement.kind.text if statement.kind else "btree") not in INDEX_KINDS:
        hint = f"The kinds are {', '.join(INDEX_KINDS)}. An extension can add one, with --load."
        raise unsupported(f"{kind} indexes", statement.kind.span if statement.kind else None, hint)
    if statement.name is None or editor.is_free(table.schema, statement.name, statement.if_not_exists):
        _add_index(table, statement.name, keys, statement.unique, None, editor, kind)
    return Result("CREATE INDEX")


def add_constraints(oid: int, constraints: Iterable[ast.Constraint], editor: Editor) -> None:
    """Keys come before foreign keys, which may refer to them. Two keys on the same columns make one index."""
    keys: dict[tuple[ast.Name, ...], ast.Key] = {}
    listed = sorted(constraints, key=lambda item: not (isinstance(item, ast.Key) and item.primary))
    for node in listed:
        if isinstance(node, ast.Check):
            _add_check(editor.catalog.table(oid), node, editor)
        elif isinstance(node, ast.Key):
            if node.primary and keys:
                raise _second_primary_key(editor.catalog.table(oid), node)
            first = keys.get(node.columns, node)
            keys[node.columns] = evolve(first, name=first.name or node.name)
    for key in keys.values():
        _add_key(editor.catalog.table(oid), key, editor)
    for node in listed:
        if isinstance(node, ast.ForeignKey):
            _add_foreign_key(editor.catalog.table(oid), node, editor)


def set_not_null(table: Table, positions: Sequence[int], editor: Editor) -> Table:
    columns = [evolve(column, not_null=True) if at in positions else column for at, column in enumerate(table.columns)]
    validate(evolve(table, columns=tuple(columns), checks=(), foreign_keys=()), editor.context)
    return evolve(table, columns=tuple(columns))


def bind_check(name: str, source: ast.Expression, table: Table, editor: Editor) -> Check:
    def bind(tree: ast.Expression) -> Expression:
        finish = partial(argument_of, "CHECK", target=BOOLEAN)
        return bind_row_expression(tree, table, Scope(editor.names), "check constraints", finish)

    condition = bind(source := pin_strings(pin_names(source, editor.names)[0], bind, editor.clock))
    # Without the table's name, it still binds when that is changed.
    bare = map_nodes(source, lambda n: ast.ColumnName(n.name, span=n.span) if isinstance(n, ast.ColumnName) else n)
    return Check(name, condition, bare)


def with_default(column: TableColumn, source: ast.Expression, editor: Editor) -> TableColumn:
    """The source is kept in a form that means the same later, and in another session."""

    def literal(node: ast.Node) -> ast.Node:
        if not isinstance(node, ast.Parameter):
            return node
        constant = editor.scope().parameters.bind(node)
        assert isinstance(constant, Constant)
        if constant.value is None:
            return typed(ast.Keyword(None, span=node.span), constant.type)
        return typed(ast.String(constant.type.format(constant.value), span=node.span), constant.type)

    bind = partial(bind_default, column=column, scope=editor.scope())
    default = bind(source := pin_strings(map_nodes(source, literal), bind, editor.clock))
    if isinstance(source, ast.String):  # it was read as this type, and stays one if the column's type changes
        source = typed(source, column.type)
    return evolve(column, default=default, default_source=pin_names(source, editor.names)[0])


def check_foreign_key(table: Table, key: ForeignKey, editor: Editor) -> None:
    """Check that its columns can be compared, and that every row has its parent."""
    for position, parent_position in zip(key.columns, key.parent_columns, strict=True):
        own, other = table.columns[position], editor.catalog.table(key.parent_oid).columns[parent_position]
        if not can_coerce(own.type, other.type) and not same_family(own.type, other.type):
            detail = (
                f'Key columns "{own.name}" and "{other.name}" are of incompatible types: {own.type} and {other.type}.'
            )
            message = f'foreign key constraint "{key.name}" cannot be implemented'
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, detail=detail)
    if editor.context.settings.check_foreign_keys:
        validate(evolve(table, checks=(), foreign_keys=(key,)), editor.context)


def constraint_address(table: Table, name: ast.Name) -> Address:
    if name.text not in table.constraint_names:
        message = f'constraint "{name.text}" of relation "{table.name}" does not exist'
        hint = did_you_mean(name.text, table.constraint_names)
        raise SqlError(SqlState.UNDEFINED_OBJECT, message, name.span, hint=hint)
    return Address(table.oid, "index" if table.key_named(name.text) else "constraint", name.text)


def unused_name(table: Table, name: ast.Name) -> str:
    if name.text in table.constraint_names:
        message = f'constraint "{name.text}" for relation "{table.name}" already exists'
        raise SqlError(SqlState.DUPLICATE_OBJECT, message, name.span)
    return name.text


def _index_key(node: ast.Expression, table: Table, names: Namespace) -> IndexKey:
    if isinstance(node, ast.Collate):
        position = _index_key(node.operand, table, names).position
        collation = bind_collation(node.collation, table.columns[position].type, names)
        return IndexKey(position, names.catalog.collation if collation.is_default else collation)
    assert isinstance(node, ast.ColumnName)
    position = position_of(table, node.name, node.span)
    return IndexKey(position, table.columns[position].collation)


def _add_index(
    table: Table,
    given: ast.Name | None,
    keys: Sequence[IndexKey],
    unique: bool,
    constraint: Literal["primary key", "unique"] | None,
    editor: Editor,
    kind: str = "btree",
) -> None:
    if len(keys) > MOST_KEYS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"cannot use more than {MOST_KEYS} columns in an index")
    columns = [] if constraint == "primary key" else [table.columns[key.position].name for key in keys]
    label = {"primary key": "pkey", "unique": "key", None: "idx"}[constraint]
    name = given.text if given else editor.choose_name(table, columns, label)
    index = build_index(name, tuple(keys), unique, constraint, table, editor.context.snapshot, kind)
    editor.put(evolve(table, indexes=(*table.indexes, evolve(index, oid=editor.new_oid()))))


def _add_key(table: Table, node: ast.Key, editor: Editor) -> None:
    positions = _positions(table, node.columns)
    if len(set(positions)) < len(positions):
        raise SqlError(SqlState.DUPLICATE_COLUMN, "a column appears twice in the constraint", node.span)
    if node.primary and table.primary_key:
        raise _second_primary_key(table, node)
    if node.name:
        editor.is_free(table.schema, node.name)
        unused_name(table, node.name)
    keys = [IndexKey(position, table.columns[position].collation) for position in positions]
    _add_index(table, node.name, keys, True, "primary key" if node.primary else "unique", editor)
    if node.primary:
        editor.put(set_not_null(editor.catalog.table(table.oid), positions, editor))


def _second_primary_key(table: Table, node: ast.Key) -> SqlError:
    message = f'multiple primary keys for table "{table.name}" are not allowed'
    return SqlError(SqlState.INVALID_TABLE_DEFINITION, message, node.span)


def _add_check(table: Table, node: ast.Check, editor: Editor) -> None:
    check = bind_check("", node.condition, table, editor)
    read = list({table.columns[item.index].name for item in check.condition.walk() if isinstance(item, InputColumn)})
    name = unused_name(table, node.name) if node.name else editor.choose_name(table, read * (len(read) == 1), "check")
    check = evolve(check, name=name, oid=editor.new_oid())
    validate(evolve(table, checks=(check,), foreign_keys=()), editor.context)
    editor.put(evolve(table, checks=tuple(sorted([*table.checks, check], key=lambda item: item.name))))


def _add_foreign_key(table: Table, node: ast.ForeignKey, editor: Editor) -> None:
    parent, columns = editor.table(node.table), _positions(table, node.columns)
    if node.referenced:
        referenced = _positions(parent, node.referenced)
    elif parent.primary_key:
        referenced = tuple(key.position for key in parent.primary_key.keys)
    else:
        message = f'there is no primary key for referenced table "{parent.name}"'
        raise SqlError(SqlState.UNDEFINED_OBJECT, message, node.table.span)
    if not parent.unique_indexes(referenced):
        message = f'there is no unique constraint matching given keys for referenced table "{parent.name}"'
        raise SqlError(SqlState.INVALID_FOREIGN_KEY, message, node.table.span)
    if len(columns) != len(referenced):
        message = "number of referencing and referenced columns for foreign key disagree"
        raise SqlError(SqlState.INVALID_FOREIGN_KEY, message, node.span)
    written = [column.text for column in node.columns]
    name = unused_name(table, node.name) if node.name else editor.choose_name(table, written, "fkey")
    rules = node.on_delete, node.on_update, node.match_full
    key = ForeignKey(name, columns, parent.oid, referenced, *rules, editor.new_oid())
    check_foreign_key(table, key, editor)
    editor.put(evolve(table, foreign_keys=(*table.foreign_keys, key)))


def _positions(table: Table, names: Iterable[ast.Name]) -> tuple[int, ...]:
    return tuple(position_of(table, name.text, name.span) for name in names)
