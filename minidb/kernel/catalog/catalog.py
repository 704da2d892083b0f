"""The catalog: every object of one database, by number and by name.

A `Catalog` is a value, and a change makes a new one. `history` says which of them a transaction sees.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple, Self, TypeAlias, TypeVar

from attrs import Factory, evolve, frozen

from minidb.features.sequences.sequence import Sequence
from minidb.features.views.view import View
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.collation import STANDARD, Collation

Key = TypeVar("Key")
Value = TypeVar("Value")
PUBLIC = "public"
NO_SCHEMA = ""
"""What a schema itself is in."""


@frozen
class Schema:
    oid: int
    name: str
    schema: str = NO_SCHEMA


@frozen
class NamedCollation:
    """From CREATE COLLATION. Each column that uses it keeps the `Collation`, which has the same oid."""

    oid: int
    schema: str
    collation: Collation

    @property
    def name(self) -> str:
        return self.collation.name


Item: TypeAlias = Schema | Table | View | Sequence | NamedCollation


class Address(NamedTuple):
    """An item, or a part of one. A column and its default go by the column's number, and the rest by name."""

    oid: int
    part: Literal["column", "default", "index", "constraint"] | None = None
    key: int | str | None = None

    def covers(self, other: "Address") -> bool:
        return self in (other, Address(other.oid))


DATABASE = Address(0)


@frozen(eq=False)
class Catalog:
    items: Mapping[int, Item] = Factory(dict)
    addresses: Mapping[tuple[str, str], Address] = Factory(dict)
    """By schema and name. Tables, views, sequences and indexes all compete for the same names."""
    comments: Mapping[Address, str] = Factory(dict)
    collation: Collation = STANDARD
    """The database's default, with its encoding."""

    def without(self, oid: int) -> Self:
        items, addresses = {**self.items}, {**self.addresses}
        for name, _ in _names(items.pop(oid)) if oid in items else ():
            del addresses[name]
        return evolve(self, items=items, addresses=addresses)

    def with_item(self, item: Item) -> Self:
        """Add an item, or replace the one that has its oid."""
        addresses = {**self.without(item.oid).addresses}
        for (schema, name), address in _names(item):
            if (schema, name) in addresses:
                raise SqlError(SqlState.DUPLICATE_TABLE, f'relation "{name}" already exists')
            addresses[schema, name] = address
        return evolve(self, items={**self.items, item.oid: item}, addresses=addresses)

    def with_changes(self, before: "Catalog", after: "Catalog") -> "Catalog":
        """This catalog, changed in the same way as `before` was."""
        if self is before:
            return after
        return Catalog(
            _patched(self.items, before.items, after.items),
            _patched(self.addresses, before.addresses, after.addresses),
            _patched(self.comments, before.comments, after.comments),
            self.collation,
        )

    def kind(self, address: Address) -> str:
        return address.part or type(self.items[address.oid]).__name__.lower().removeprefix("named")

    def table(self, oid: int) -> Table:
        table = self.items[oid]
        assert isinstance(table, Table)
        return table

    @cached_property
    def tables(self) -> list[Table]:
        return [item for item in self.items.values() if isinstance(item, Table)]

    @cached_property
    def referencing(self) -> Mapping[int, list[Table]]:
        """For a table's oid, the tables that have a foreign key to it."""
        children = defaultdict(list)
        for table in self.tables:
            for parent in {key.parent_oid for key in table.foreign_keys}:
                children[parent].append(table)
        return children

    @cached_property
    def collations(self) -> Mapping[tuple[str, str], NamedCollation]:
        """By schema and name. Their names are not those of relations."""
        return {(item.schema, item.name): item for item in self.items.values() if isinstance(item, NamedCollation)}

    def owned_sequences(self, oid: int, number: int | None = None) -> list[Sequence]:
        """Those of one column of a table, or of all."""
        sequences = [item for item in self.items.values() if isinstance(item, Sequence)]
        return [item for item in sequences if item.owner and item.owner[0] == oid and number in (None, item.owner[1])]


def changed_keys(before: Mapping[Key, Value], after: Mapping[Key, Value]) -> list[Key]:
    return [key for key in {**before, **after} if before.get(key) != after.get(key)] if before is not after else []


def _patched(current: Mapping[Key, Value], before: Mapping[Key, Value], after: Mapping[Key, Value]) -> dict[Key, Value]:
    patched = {**current}
    for key in changed_keys(before, after):
        if key in after:
            patched[key] = after[key]
        else:
            patched.pop(key, None)
    return patched


def _names(item: Item) -> list[tuple[tuple[str, str], Address]]:
    if isinstance(item, NamedCollation):
        return []
    indexes = item.indexes if isinstance(item, Table) else ()
    parts = [((item.schema, index.name), Address(item.oid, "index", index.name)) for index in indexes]
    return [((item.schema, item.name), Address(item.oid)), *parts]
