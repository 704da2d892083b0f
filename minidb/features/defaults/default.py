"""A column's default, as the catalog keeps it."""

from attrs import frozen

from minidb.features.deparser.printer import node_text, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define_property, full_name, postgres_form
from minidb.features.deparser.stored import up_to_date
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import ColumnProperty, Table, TableColumn
from minidb.kernel.expressions.nodes import Cast, Expression
from minidb.kernel.parser import ast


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
