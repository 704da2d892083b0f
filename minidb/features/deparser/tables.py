"""What the catalog holds, as SQL text that minidb and PostgreSQL both accept.

The catalog keeps the syntax tree of each default, check and view. These functions bring its names up to date and print
it. A name gets its schema only if the search path of `names` would not find it, so with no path every name does.
"""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from minidb.features.deparser.collations import collate_clause, collation_name
from minidb.features.deparser.printer import expression_text, query_text, quote_names, quote_path
from minidb.features.deparser.trees import map_nodes
from minidb.features.deparser.views import current_query, needed_schema
from minidb.features.sequences.binder import sequence_argument
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Item
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace, Relation
from minidb.kernel.catalog.table import Check, ForeignKey, Table, TableColumn
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.types.collation import DEFAULT, Collation


def name_of(item: Item | Relation, names: Namespace) -> str:
    return quote_path(needed_schema(item, names), item.name)


def view_definition(view: View, names: Namespace) -> str:
    """The query. The view may have given its columns other names."""
    return query_text(up_to_date(current_query(view, names), names), "\n  ")


def default_definition(column: TableColumn, names: Namespace) -> str | None:
    """An identity column has none."""
    source = column.default_source if column.default and not column.identity else None
    return expression_text(up_to_date(source, names)) if source else None


def constraint_definition(table: Table, constraint: Index | Check | ForeignKey, names: Namespace, pretty: bool) -> str:
    """What follows `CONSTRAINT name`. As in PostgreSQL, a check's parentheses are doubled unless it is `pretty`."""
    match constraint:
        case Index():
            return str(constraint.constraint).upper() + _columns(table, (key.position for key in constraint.keys))
        case Check():
            text = expression_text(up_to_date(constraint.source, names))
            is_enclosed = text.startswith("(") and not isinstance(constraint.source, ast.Cast)
            return f"CHECK {text}" if pretty and is_enclosed else f"CHECK ({text})"
        case ForeignKey() as key:
            parent = names.catalog.table(key.parent_oid)
            words = ["FOREIGN KEY" + _columns(table, key.columns)]
            words += ["REFERENCES", name_of(parent, names) + _columns(parent, key.parent_columns).lstrip()]
            words += ["MATCH FULL"] * key.match_full
            actions = {"UPDATE": key.on_update, "DELETE": key.on_delete}
            words += [f"ON {event} {action.upper()}" for event, action in actions.items() if action != "no action"]
            return " ".join(words)


def index_definition(table: Table, index: Index, names: Namespace) -> str:
    return create_index_text(index, quote_path(table.schema, table.name), index_keys(table, index, names))


def create_index_text(index: Index, table: str, keys: str) -> str:
    start = f"CREATE {'UNIQUE ' * index.unique}INDEX {quote_identifier(index.name)}"
    return f"{start} ON {table} USING {quote_identifier(index.kind)} {keys}"


def index_keys(table: Table, index: Index, names: Namespace | None = None) -> str:
    """Without `names`, each collation is just as it was written."""

    def key_text(column: TableColumn, collation: Collation) -> str:
        said = DEFAULT if collation.is_default else collation
        clause = collate_clause(said, names) if names else f" COLLATE {quote_identifier(said.name)}"
        return quote_identifier(column.name) + clause * (collation != column.collation)

    return f"({', '.join(key_text(table.columns[position], collation) for position, collation in index.keys)})"


def up_to_date(tree: ast.Node, names: Namespace) -> Any:
    """A kept tree knows its sequences and collations by their oids, which mean nothing in another database."""

    def change(node: ast.Node) -> ast.Node:
        match node, sequence_argument(node):
            case ast.CollationName() as name, _:
                return collation_name(names.collation(name.text, name.schema, name.oid), names)
            case ast.Call() as call, ast.String() as oid:
                text = evolve(oid, value=name_of(names.sequence(oid.value), names))
                first = ast.Cast(text, ast.TypeName("regclass", span=oid.span), span=oid.span)
                return evolve(call, arguments=(first, *call.arguments[1:]))
        return node

    return map_nodes(tree, change)


def _columns(table: Table, positions: Iterable[int]) -> str:
    return quote_names(table.columns[position].name for position in positions)
