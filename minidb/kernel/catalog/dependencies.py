"""What needs what. DROP follows these edges backwards, so that nothing is left pointing at what is gone.

The edges are not stored. They are read off the items themselves, so they cannot fall out of step with them.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from minidb.features.sequences.functions import SequenceName
from minidb.features.sequences.sequence import Sequence
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import NO_SCHEMA, Address, Catalog, Item, Schema
from minidb.kernel.catalog.table import Table
from minidb.kernel.expressions.nodes import Collate, Expression, InputColumn
from minidb.kernel.types.collation import Collation


class Dependency(NamedTuple):
    dependent: Address
    needed: Address
    is_automatic: bool = False
    """Whether the dependent goes without CASCADE, as an index does with its column."""


def dependents(catalog: Catalog, address: Address) -> list[Dependency]:
    """The edges that lead to an address, or to a part of it."""
    candidates: Iterable[Item] = catalog.items.values()
    if isinstance(catalog.items[address.oid], Table | View):  # few tables can need these, so spare the rest a look
        tables = {catalog.items[address.oid], *catalog.referencing.get(address.oid, [])}
        candidates = [item for item in candidates if not isinstance(item, Table) or item in tables]
    return [edge for item in candidates for edge in needs(item, catalog) if address.covers(edge.needed)]


def doomed(catalog: Catalog, targets: list[Address]) -> dict[Address, Address | None]:
    """All that must go with the targets. For each that takes a CASCADE, it gives the thing that was needed."""
    causes: dict[Address, Address | None] = dict.fromkeys(targets)
    pending = list(causes)
    for address in pending:
        for edge in dependents(catalog, address):
            if edge.dependent not in causes and Address(edge.dependent.oid) not in causes:
                pending.append(edge.dependent)
            causes[edge.dependent] = None if edge.is_automatic else causes.get(edge.dependent, address)
    return {
        address: cause for address, cause in causes.items() if not address.part or Address(address.oid) not in causes
    }


def needs(item: Item, catalog: Catalog) -> Iterator[Dependency]:
    itself = Address(item.oid)
    if not isinstance(item, Schema):
        yield Dependency(itself, catalog.addresses[NO_SCHEMA, item.schema])
    match item:
        case Sequence(owner=(oid, number)):
            yield Dependency(itself, Address(oid, "column", number), is_automatic=True)
        case View():
            yield from (Dependency(itself, Address(oid, "column", number)) for oid, number in item.read_columns)
            for oid in (*(relation.oid for relation in item.relations.values()), *item.pinned):
                yield Dependency(itself, Address(oid))
            for oid in item.keyed_tables:
                if key := catalog.table(oid).primary_key:
                    yield Dependency(itself, Address(oid, "index", key.name))
        case Table():
            yield from _needs_of_parts(item, catalog)


def _needs_of_parts(table: Table, catalog: Catalog) -> Iterator[Dependency]:
    def on_columns(part: Address, owner: Table, positions: Iterable[int], is_automatic: bool) -> list[Dependency]:
        columns = [Address(owner.oid, "column", owner.columns[position].number) for position in positions]
        return [Dependency(part, column, is_automatic) for column in columns]

    def on_collations(part: Address, collations: Iterable[Collation]) -> list[Dependency]:
        return [Dependency(part, Address(collation.oid)) for collation in collations if collation.oid]

    def on_names(part: Address, expression: Expression) -> list[Dependency]:
        nodes = list(expression.walk())
        sequences = [Dependency(part, Address(node.oid)) for node in nodes if isinstance(node, SequenceName)]
        return sequences + on_collations(part, (node.collation for node in nodes if isinstance(node, Collate)))

    for position, column in enumerate(table.columns):
        yield from on_collations(Address(table.oid, "column", column.number), [column.collation])
        if column.default:
            part = Address(table.oid, "default", column.number)
            yield from on_columns(part, table, [position], True) + on_names(part, column.default)
    for index in table.indexes:
        part = Address(table.oid, "index", index.name)
        yield from on_columns(part, table, [key.position for key in index.keys], True)
        yield from on_collations(part, (key.collation for key in index.keys))
    for check in table.checks:
        part = Address(table.oid, "constraint", check.name)
        read = [node.index for node in check.condition.walk() if isinstance(node, InputColumn)]
        yield from on_columns(part, table, read, True) + on_names(part, check.condition)
    for key in table.foreign_keys:
        part, parent = Address(table.oid, "constraint", key.name), catalog.table(key.parent_oid)
        yield from on_columns(part, table, key.columns, True) + on_columns(part, parent, key.parent_columns, False)
        yield Dependency(part, Address(parent.oid, "index", parent.unique_indexes(key.parent_columns)[0].name))
