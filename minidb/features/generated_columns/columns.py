"""Defining a generated column, keeping it in step with the columns that it reads, and refusing values for it."""

from functools import partial

from attrs import evolve, frozen

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.rewrite import bind_row_expression, check_immutable, positions_read
from minidb.features.checks import with_column_names
from minidb.features.defaults import DefaultClause
from minidb.features.deparser.printer import node_text
from minidb.features.deparser.steps import Target, define_property
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.dependencies.drop import PART_DROPPERS, drop_with_dependents
from minidb.features.generated_columns.grammar import GeneratedClause
from minidb.features.sequences.columns import gives_only_default
from minidb.features.sequences.grammar import IdentityClause, SerialClause
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.values import stored
from minidb.kernel.binder.writes import ASSIGNMENT_HOOKS, Write
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.catalog.table import ColumnProperty, Table, TableColumn
from minidb.kernel.ddl.editor import AFTER_CHANGE, Editor
from minidb.kernel.ddl.tables import apply_column_clause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast


@frozen
class Generation(ColumnProperty):
    """The expression as it was written. It is printed in dumps, and is bound again when a column moves."""

    kind = "generation expression"
    generates_values = True

    tree: ast.Expression


@apply_column_clause.register
def apply_generated(
    clause: GeneratedClause, column: TableColumn, definition: ast.ColumnDefinition, table: Table, editor: Editor
) -> TableColumn:
    for other in definition.clauses:
        if isinstance(other, DefaultClause | SerialClause | IdentityClause):
            message = f'both default and generation expression specified for column "{column.name}"'
            raise SqlError(SqlState.SYNTAX_ERROR, message, other.span)
    return _with_generation(column, clause.value, table, editor)


def _with_generation(column: TableColumn, tree: ast.Expression, table: Table, editor: Editor) -> TableColumn:
    """Its default is a NULL, which holds the column's place in a new row until the value is computed."""
    clause, cast = "column generation expressions", partial(stored, column=column)
    bind = partial(bind_row_expression, table=table, scope=Scope(editor.names), clause=clause, finish=cast)
    tree, value, needs = store(tree, bind, editor)
    check_immutable(value, clause)
    columns_read = map(table.column_address, positions_read(value))
    generation = Generation(with_column_names(tree), needs=needs.union(columns_read))
    others = [each for each in column.properties if not isinstance(each, Generation)]
    return evolve(column, generated=value, default=Constant(column.type, None), properties=(*others, generation))


def refuse_chains(old: CatalogObject | None, new: CatalogObject | None, editor: Editor) -> None:
    """This waits for the end of the statement, because a column may read one that is defined after it."""
    if isinstance(new, Table):
        for position in new.generated.keys() & positions_read(*new.generated.values()):
            message = f'cannot use generated column "{new.columns[position].name}" in column generation expression'
            raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, message)


def rebind_generated(table: Table, change: ColumnChange, editor: Editor) -> Table:
    for position, column in enumerate(table.columns):
        if generation := column.get(Generation):
            if position in change.retyped or not generation.needs.isdisjoint(map(table.column_address, change.retyped)):
                raise unsupported("changing the type of a generated column, or of a column that it reads")
            tree = with_column_names(generation.tree, change.new_names(table))
            table = table.with_column(position, _with_generation(column, tree, table, editor))
    return table


def drop_generated(address: Address, editor: Editor) -> None:
    """A column cannot stay without its expression."""
    table = editor.catalog.table(address.oid)
    position = [column.number for column in table.columns].index(address.number)
    editor.put(table.with_column(position, evolve(table.columns[position], generated=None, properties=())))
    drop_with_dependents([address._replace(part="column")], True, editor)


def refuse_given_values(write: Write) -> None:
    for column in write.target.table.columns:
        if column.generated and column.name in write.new and not gives_only_default(write, column):
            message = f'cannot give a value other than DEFAULT to column "{column.name}"'
            detail = f'Column "{column.name}" is a generated column.'
            raise SqlError(SqlState.GENERATED_ALWAYS, message, write.statement.table.span, detail=detail)


AFTER_CHANGE.append(refuse_chains)
BEFORE_COLUMN_CHANGE.insert(0, rebind_generated)
PART_DROPPERS[Generation.kind] = drop_generated
ASSIGNMENT_HOOKS.append(refuse_given_values)


@define_property.register
def define_generation(generation: Generation, column: TableColumn, table: Table, target: Target) -> str:
    return f"GENERATED ALWAYS AS ({node_text(up_to_date(generation.tree, target.names))}) STORED"
