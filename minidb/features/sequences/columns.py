"""Serial and identity columns. Each owns a sequence, and has `nextval` of it as its default."""

from attrs import evolve

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.ddl import altered_table, apply_change
from minidb.features.defaults import DefaultClause, with_default, without_default
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.features.sequences.ddl import altered, given_options, new_sequence
from minidb.features.sequences.grammar import AlterIdentity, IdentityClause, Overriding, SerialClause, SetIdentity
from minidb.features.sequences.sequence import Identity, identity_of, identity_sequence
from minidb.kernel.binder.writes import ASSIGNMENT_HOOKS, Write
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.tables import TYPE_SHORTHANDS, apply_column_clause
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.planner import logical

SERIAL_TYPES = {
    "smallserial": "int2",
    "serial2": "int2",
    "serial": "int4",
    "serial4": "int4",
    "bigserial": "int8",
    "serial8": "int8",
}


def spell_out_serial(node: ast.ColumnDefinition) -> ast.ColumnDefinition:
    if node.type.modifiers:
        raise SqlError(SqlState.SYNTAX_ERROR, "a serial column has no size", node.type.span)
    integer = ast.TypeName(SERIAL_TYPES[node.type.name], span=node.type.span)
    return evolve(node, type=integer, clauses=(SerialClause(span=node.type.span), *node.clauses))


TYPE_SHORTHANDS.update(dict.fromkeys(SERIAL_TYPES, spell_out_serial))


@apply_column_clause.register
def apply_sequence(
    clause: SerialClause | IdentityClause,
    column: TableColumn,
    definition: ast.ColumnDefinition,
    table: Table,
    editor: Editor,
) -> TableColumn:
    for other in definition.clauses:
        if other is not clause and isinstance(other, DefaultClause | SerialClause | IdentityClause):
            message = f'multiple default values specified for column "{column.name}" of table "{table.name}"'
            raise SqlError(SqlState.SYNTAX_ERROR, message, other.span)
        if isinstance(other, ast.NotNull) and not other.not_null:
            message = f'conflicting NULL/NOT NULL declarations for column "{column.name}"'
            raise SqlError(SqlState.SYNTAX_ERROR, message, other.span)
    return _with_sequence(column, table, clause if isinstance(clause, IdentityClause) else None, editor)


def _with_sequence(column: TableColumn, table: Table, identity: IdentityClause | None, editor: Editor) -> TableColumn:
    """Make a sequence that the column owns and draws its default from. Without `identity`, the column is a serial."""
    given = given_options(identity.options if identity else ())
    if "as" in given:
        raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options")
    if "name" in given:
        name = given.pop("name").name
    else:
        name = editor.choose_name(table, [column.name], "seq", relation=True, constraint=False)
    sequence = new_sequence(table.schema, name, column.type, given, editor)
    editor.put(evolve(sequence, owner=Address(table.oid, "column", column.number), is_identity=bool(identity)))

    draw = ast.Call("nextval", (ast.String(str(sequence.oid), span=NOWHERE),), span=NOWHERE)
    column = evolve(with_default(column, draw, editor), not_null=True)
    return _with_identity(column, Identity(identity.always)) if identity else column


@apply_change.register
def set_identity(change: SetIdentity, address: Address, editor: Editor) -> None:
    table = altered_table(address, change, editor)
    position = table.position_of(change.column.text, change.column.span)
    column = table.columns[position]
    if change.identity:
        new = _with_sequence(column, table, change.identity, editor)
        if column.default or not column.not_null:
            raise _unready(table, change.column, "must be NOT NULL and have no default before identity can be added")
        editor.put(table.with_column(position, new))
    elif column.get(Identity):
        sequence = identity_sequence(table, column, editor.catalog)
        editor.put(table.with_column(position, _with_identity(without_default(column), None)))
        drop_with_dependents([sequence.address], False, editor)
    else:
        editor.refuse_missing(_unready(table, change.column, "is not an identity column"), change.if_exists)


@apply_change.register
def alter_identity(change: AlterIdentity, address: Address, editor: Editor) -> None:
    table = altered_table(address, change, editor)
    position = table.position_of(change.column.text, change.column.span)
    column = table.columns[position]
    if not column.get(Identity):
        raise _unready(table, change.column, "is not an identity column")
    given = given_options(change.options)
    if "as" in given:
        raise SqlError(SqlState.SYNTAX_ERROR, 'sequence option "as" not supported here', change.span)
    if "always" in given:
        editor.put(table.with_column(position, _with_identity(column, Identity(given.pop("always")))))
    editor.put(altered(identity_sequence(table, column, editor.catalog), given, editor))


def retype_identity_sequences(table: Table, change: ColumnChange, editor: Editor) -> Table:
    for position in change.retyped:
        column = table.columns[position]
        if column.get(Identity):
            editor.put(altered(identity_sequence(table, column, editor.catalog), {"as": column.type}, editor))
    return table


BEFORE_COLUMN_CHANGE.insert(0, retype_identity_sequences)  # its error is clearer than that of the column's default


def _with_identity(column: TableColumn, identity: Identity | None) -> TableColumn:
    others = tuple(each for each in column.properties if not isinstance(each, Identity))
    return evolve(column, properties=(*others, identity) if identity else others)


def _unready(table: Table, column: ast.Name, fault: str) -> SqlError:
    message = f'column "{column.text}" of relation "{table.name}" {fault}'
    return SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, column.span)


# Which values a write may put into an identity column.
#
# A column that is GENERATED ALWAYS takes no value but DEFAULT. An INSERT can change that with a clause:
#
#     OVERRIDING SYSTEM VALUE    stores the given values anyway. A dump is restored in this way.
#     OVERRIDING USER VALUE      ignores the given values, and draws from the sequence instead.


def check_identity_columns(write: Write) -> None:
    is_update = bool(write.old)
    overriding = None if is_update else ast.find_clause(write.statement.clauses, Overriding)
    for column in write.target.table.columns:
        if column.name not in write.new or not identity_of(column):
            continue
        if overriding and overriding.kind == "user":
            _ignore_given_values(write, column)
        elif identity_of(column) == "always" and not overriding and not gives_only_default(write, column):
            message = f'column "{column.name}" is an identity column defined as GENERATED ALWAYS'
            hint = "It can only be updated to DEFAULT." if is_update else "Use OVERRIDING SYSTEM VALUE to override."
            raise SqlError(SqlState.GENERATED_ALWAYS, message, write.statement.table.span, hint=hint)


ASSIGNMENT_HOOKS.append(check_identity_columns)


def gives_only_default(write: Write, column: TableColumn) -> bool:
    if write.old:  # the binder has put the column's own default expression where SET says DEFAULT
        return write.new[column.name] is column.default
    match write.statement:
        case ast.Insert(source=ast.Query(body=ast.Values(rows))):
            position = list(write.new).index(column.name)
            return all(isinstance(row, tuple) and isinstance(row[position], ast.Default) for row in rows)
    return False


def _ignore_given_values(write: Write, column: TableColumn) -> None:
    """A DEFAULT among the ignored values must not draw a number, or that number would be lost."""
    del write.new[column.name]
    if isinstance(write.rows, logical.Values):
        null = Constant(column.type, None)
        write.rows = write.rows.map_expressions(lambda cell: null if cell is column.default else cell)
