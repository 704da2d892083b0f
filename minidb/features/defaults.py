"""DEFAULT: the value that a column gets when an INSERT gives none.

The bound expression goes into `TableColumn.default`. The syntax tree is kept beside it as a column property, to be
printed in dumps.
"""

from functools import partial

from attrs import evolve, frozen

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange, check_not_generated, converted
from minidb.features.alter.ddl import altered_table, apply_change
from minidb.features.alter.grammar import Alteration, AlterPhase
from minidb.features.alter.rewrite import stored_collator
from minidb.features.deparser.printer import node_text, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define_property, full_name, postgres_form
from minidb.features.deparser.stored import store, typed, up_to_date
from minidb.features.deparser.trees import map_nodes
from minidb.features.dependencies.drop import PART_DROPPERS
from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.values import stored
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import ColumnProperty, Table, TableColumn
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.tables import apply_column_clause
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Cast, Constant, Expression
from minidb.kernel.expressions.registry import find_cast
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import InsertSource
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node
from minidb.kernel.types.text import UNKNOWN

NEEDS = ("alter", "deparser", "dependencies")


# The syntax


@syntax_node
class DefaultClause(ast.Clause):
    value: ast.Expression


@syntax_node
class SetDefault(Alteration):
    column: ast.Name
    value: ast.Expression | None
    """None for DROP DEFAULT."""

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.OTHERS if self.value else AlterPhase.DROP_RULES


@rule("property: DEFAULT simple_expression")
def column_default(span: Span, value: ast.Expression) -> DefaultClause:
    return DefaultClause(value, span=span)


@rule("alteration: altered_column (SET DEFAULT expression | DROP DEFAULT)")
def set_default(span: Span, column: ast.Name, value: ast.Expression | None) -> SetDefault:
    return SetDefault(column, value, span=span)


@rule("insert_source: DEFAULT VALUES")
def default_values(span: Span) -> InsertSource:
    """This is one row that gives no values, so every column gets its default."""
    return (), None, ast.Query(ast.Values(((),), span=span), span=span)


# A column's default, as the catalog keeps it.


@frozen
class DefaultSource(ColumnProperty):
    kind = "default value"

    tree: ast.Expression


def default_tree(column: TableColumn) -> ast.Expression | None:
    """Return the default as it was written. A column that generates its values has none that a user wrote."""
    source = column.get(DefaultSource)
    is_generated = any(each.generates_values for each in column.properties)
    return source.tree if source and not is_generated else None


def default_definition(column: TableColumn, names: Namespace) -> str | None:
    tree = default_tree(column)
    return node_text(up_to_date(tree, names)) if tree else None


def uncast_default(column: TableColumn) -> Expression | None:
    """Return the default as it is before its cast to the column's type."""
    if isinstance(column.default, Cast) and not column.default.explicit:
        return column.default.arguments[0]
    return column.default


@define_property.register
def define_default(source: DefaultSource, column: TableColumn, table: Table, target: Target) -> str | Step | None:
    """A default is set apart from its table if it may name a later relation, or if PostgreSQL must skip it."""
    text = default_definition(column, target.names)
    if text is None:
        return None
    needed_kinds = {target.names.catalog.kind(needed) for needed in source.needs}
    names_relation = needed_kinds - {"collation"} or any(node.type.is_reference for node in column.fallback.walk())
    for_postgres = postgres_form(source.tree)
    if not names_relation and for_postgres is None:
        return f"DEFAULT {text}"
    sql = f"ALTER TABLE {full_name(table)} ALTER COLUMN {quote_path(column.name)} SET DEFAULT {text}"
    return Step(Phase.OPTIONS, sql, for_postgres=for_postgres)


# Binding the expression after DEFAULT. It is bound once, and then copied into the plan of each INSERT.


def bind_default(node: ast.Expression, column: TableColumn, scope: Scope) -> Expression:
    try:
        value = ExpressionBinder(scope, "DEFAULT expressions").bind(node)
    except SqlError as error:
        if error.state is not SqlState.UNDEFINED_COLUMN:
            raise
        message, hint = "cannot use column reference in DEFAULT expression", "A string goes in single quotes."
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, error.span, hint=hint) from None
    return as_default(stored_collator(scope).apply(value), column)


def as_default(value: Expression, column: TableColumn) -> Expression:
    """The cast is kept apart, so `DEFAULT 2.5` on an integer is 2.5 again if the column becomes a numeric."""
    stored(value, column)  # for its errors
    value = coerce(value, column.type.literal_type) if value.type == UNKNOWN else value
    route = find_cast(value.type, column.type)
    assert route is not None
    return value if value.type == column.type else Cast(column.type, route.convert, explicit=False, arguments=(value,))


# Setting and dropping a column's default.


@apply_column_clause.register
def apply_default(
    clause: DefaultClause, column: TableColumn, definition: ast.ColumnDefinition, table: Table, editor: Editor
) -> TableColumn:
    return with_default(column, clause.value, editor)


@apply_change.register
def apply_set_default(change: SetDefault, address: Address, editor: Editor) -> None:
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
