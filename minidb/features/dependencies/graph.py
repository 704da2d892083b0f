"""The dependency graph: what each object of the catalog needs, and what each part of a table needs.

After `CREATE TABLE t (a int UNIQUE); CREATE VIEW v AS SELECT a FROM t`, its edges are:

    view v  ------------->  column a of t       DROP TABLE t is refused, unless it says CASCADE.
    index t_a_key  ------>  column a of t       This one is automatic: the index is dropped with its column.
"""

from collections.abc import Iterable, Iterator
from functools import singledispatch
from typing import NamedTuple

from minidb.kernel.catalog.objects import Address, CatalogObject, needed_oids
from minidb.kernel.catalog.table import Table
from minidb.kernel.types.collation import Collation


class Dependency(NamedTuple):
    dependent: Address
    needed: Address
    is_automatic: bool = False
    """Whether the dependent is dropped with what it needs even if the DROP does not say CASCADE."""


@singledispatch
def dependencies_of(item: CatalogObject) -> Iterable[Dependency]:
    """Extension point: return what a kind of object and its parts need, apart from their schema."""
    return ()


@singledispatch
def required_by(item: CatalogObject) -> Address | None:
    """Extension point: if an object exists only to serve another, return that one. No DROP may name it alone."""
    return None


@needed_oids.register
def _needed_oids(item: CatalogObject) -> set[int]:
    return {dependency.needed.oid for dependency in dependencies_of(item)}


@dependencies_of.register
def _of_table(table: Table) -> Iterator[Dependency]:
    for position, column in enumerate(table.columns):
        address = table.column_address(position)
        types = [Address(column.type.catalog_oid)] if column.type.catalog_oid else []
        yield from _edges(address, [], [*types, *_collation_addresses([column.collation])])
        for each in column.properties:
            if each.needs:
                yield from _edges(address._replace(part=each.kind), [address], each.needs)
    for index in table.indexes:
        columns = map(table.column_address, index.positions)
        collations = _collation_addresses(key.collation for key in index.keys)
        yield from _edges(table.address_of(index), columns, [*collations, *index.needs])
    for constraint in table.constraints:
        yield from _edges(table.address_of(constraint), constraint.own_columns, constraint.needs)


def _edges(part: Address, own_columns: Iterable[Address], others: Iterable[Address]) -> list[Dependency]:
    """A part is dropped automatically with its own columns. Dropping anything else that it needs takes CASCADE."""
    automatic = [Dependency(part, column, is_automatic=True) for column in own_columns]
    return automatic + [Dependency(part, needed) for needed in others]


def _collation_addresses(collations: Iterable[Collation]) -> list[Address]:
    """The built-in collations have no oid, because they are not in the catalog."""
    return [Address(collation.oid) for collation in collations if collation.oid]
