"""A catalog: all the objects of one database at one moment, by oid and by name.

A catalog is immutable. A change returns a new catalog, which shares the unchanged objects with the old one. So a
running statement needs no lock to read its catalog, and a rollback only has to forget the new one.

>>> old = Catalog()
>>> new = old.with_object(Schema(7, NO_SCHEMA, "shop"))
>>> old.addresses, list(new.addresses)
({}, [('schema', '', 'shop')])
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Self, TypeVar

from attrs import Factory, evolve, frozen

from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject, Dependency, FullName, Schema
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.collation import STANDARD, Collation

Key = TypeVar("Key", int, FullName)
Value = TypeVar("Value")
SomeObject = TypeVar("SomeObject", bound=CatalogObject)


@frozen(eq=False)
class Catalog:
    objects: Mapping[int, CatalogObject] = Factory(dict)
    addresses: Mapping[FullName, Address] = Factory(dict)
    collation: Collation = STANDARD
    """The database's default collation, with its encoding."""

    # Reading

    def table(self, oid: int) -> Table:
        table = self.objects[oid]
        assert isinstance(table, Table)
        return table

    def every(self, kind: type[SomeObject]) -> list[SomeObject]:
        return [each for each in self.objects.values() if isinstance(each, kind)]

    def kind(self, address: Address) -> str:
        return address.part or self.objects[address.oid].kind

    # Dependencies

    def dependencies(self, dependent: CatalogObject) -> list[Dependency]:
        """Return all that an object needs, including its schema."""
        found = list(dependent.dependencies())
        if schema := self.addresses.get((Schema.name_space, NO_SCHEMA, dependent.schema)):
            found.append(Dependency(dependent.address, schema))
        return found

    @cached_property
    def users(self) -> Mapping[int, list[CatalogObject]]:
        """For each oid, the objects that depend on that object. A schema's members are not listed."""
        users = defaultdict(list)
        for user in self.objects.values():
            for oid in user.needed_oids:
                users[oid].append(user)
        return users

    # Changing

    def without(self, oid: int) -> Self:
        objects = dict(self.objects)
        addresses = dict(self.addresses)
        for name, _ in objects.pop(oid).full_names():
            del addresses[name]
        return evolve(self, objects=objects, addresses=addresses)

    def with_object(self, new: CatalogObject) -> Self:
        """Add an object, or replace the one that has the same oid."""
        others = self.without(new.oid) if new.oid in self.objects else self
        addresses = dict(others.addresses)
        for name, address in new.full_names():
            if name in addresses:
                raise SqlError(SqlState.DUPLICATE_TABLE, f'{new.name_space} "{name[-1]}" already exists')
            addresses[name] = address
        return evolve(self, objects={**self.objects, new.oid: new}, addresses=addresses)

    def with_changes(self, before: "Catalog", after: "Catalog") -> "Catalog":
        """Apply to this catalog the changes that turned `before` into `after`, as `git rebase` would."""
        if self is before:
            return after
        objects = _patched(self.objects, before.objects, after.objects)
        addresses = _patched(self.addresses, before.addresses, after.addresses)
        return Catalog(objects, addresses, self.collation)


def changed_keys(before: Mapping[Key, Value], after: Mapping[Key, Value]) -> list[Key]:
    """Return the keys that were added, removed or given another value.

    >>> changed_keys({1: "same", 2: "old", 3: "removed"}, {1: "same", 2: "new", 4: "added"})
    [2, 3, 4]
    """
    return sorted({key for key, _ in before.items() ^ after.items()})


def _patched(current: Mapping[Key, Value], before: Mapping[Key, Value], after: Mapping[Key, Value]) -> dict[Key, Value]:
    patched = dict(current)
    for key in changed_keys(before, after):
        if key in after:
            patched[key] = after[key]
        else:
            patched.pop(key, None)
    return patched
