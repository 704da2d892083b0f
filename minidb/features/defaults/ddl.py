"""Setting and dropping a column's default."""

from functools import partial

from attrs import evolve, frozen

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange, check_not_generated, converted
from minidb.features.alter.ddl import altered_table, apply_change
from minidb.features.alter.nodes import Alteration, Phase
from minidb.features.defaults.binder import as_default, bind_default
from minidb.features.defaults.default import DefaultSource, uncast_default
from minidb.features.deparser.stored import store, typed
from minidb.features.deparser.trees import map_nodes
from minidb.features.dependencies.drop import PART_DROPPERS
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.tables import apply_column_clause
from minidb.kernel.errors import unsupported
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast


@frozen
class DefaultClause(ast.Clause):
    value: ast.Expression


@frozen
class SetDefault(Alteration):
    column: ast.Name
    value: ast.Expression | None
    """None for DROP DEFAULT."""

    @property
    def phase(self) -> Phase:
        return Phase.OTHERS if self.value else Phase.DROP_RULES


@apply_column_clause.register
def apply_default(
    clause: DefaultClause, column: TableColumn, definition: ast.ColumnDefinition, table: Table, editor: Editor
) -> TableColumn:
    return with_default(column, clause.value, editor)


@apply_change.register
def set_default(change: SetDefault, address: Address, editor: Editor) -> None:
    if editor.catalog.kind(address) == "view":
        raise unsupported("defaults on a view", change.span)
    table = altered_table(address, change, editor)
    check_not_generated(table, change.column)
    position = table.position_of(change.column.text)
    column = without_default(table.columns[position])
    editor.put(table.with_column(position, with_default(column, change.value, editor) if change.value else column))


def with_default(column: TableColumn, source: ast.Expression, editor: Editor) -> TableColumn:
    def as_literal(node: ast.Node) -> ast.Node:
        """A parameter has a value only while this statement runs, so the value is stored in its place."""
        if not isinstance(node, ast.Parameter):
            return node
        constant = editor.scope().parameters.bind(node)
        assert isinstance(constant, Constant)
        if constant.value is None:
            return typed(ast.Keyword(None, span=node.span), constant.type)
        return typed(ast.String(constant.type.format(constant.value), span=node.span), constant.type)

    bind = partial(bind_default, column=column, scope=editor.scope())
    source, default, needs = store(map_nodes(source, as_literal), bind, editor)
    if isinstance(source, ast.String):  # it was read as this type, and stays one if the column's type changes
        source = typed(source, column.type)
    return evolve(column, default=default, properties=(*column.properties, DefaultSource(source, needs=needs)))


def without_default(column: TableColumn) -> TableColumn:
    properties = tuple(each for each in column.properties if not isinstance(each, DefaultSource))
    return evolve(column, default=None, properties=properties)


def drop_default(address: Address, editor: Editor) -> None:
    table = editor.catalog.table(address.oid)
    position = [column.number for column in table.columns].index(address.number)
    editor.put(table.with_column(position, without_default(table.columns[position])))


def recast_defaults(table: Table, change: ColumnChange, editor: Editor) -> Table:
    for position in change.retyped:
        column = table.columns[position]
        if default := uncast_default(column):
            converted(default, column, "default for column", "Drop the default first.")
            table = table.with_column(position, evolve(column, default=as_default(default, column)))
    return table


PART_DROPPERS[DefaultSource.kind] = drop_default
BEFORE_COLUMN_CHANGE.append(recast_defaults)
