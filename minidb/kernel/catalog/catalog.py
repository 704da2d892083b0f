"""A catalog: all the objects of one database at one moment, by oid and by name.

A catalog is immutable. A change returns a new catalog, which shares all that is unchanged with the old one. So a
running statement needs no lock to read its catalog, and a rollback only has to forget the new one.

>>> from minidb.kernel.catalog.objects import NO_SCHEMA, Schema
>>> old = Catalog()
>>> new = old.with_object(Schema(7, NO_SCHEMA, "shop"))
>>> list(old.addresses), list(new.addresses)
([], [('schema', '', 'shop')])
"""

from collections.abc import Hashable
from typing import TypeVar

from attrs import Factory, frozen

from minidb.kernel.catalog.objects import NO_SCHEMA, TEMPORARY, Address, CatalogObject, FullName
from minidb.kernel.catalog.persistent_map import PersistentMap, changed_keys
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.records import Record
from minidb.kernel.types.collation import STANDARD, Collation

SomeObject = TypeVar("SomeObject", bound=CatalogObject)


@frozen(eq=False)
class Catalog(Record):
    objects: PersistentMap[int, CatalogObject] = Factory(PersistentMap)
    addresses: PersistentMap[FullName, Address] = Factory(PersistentMap)
    _users: PersistentMap[Hashable, PersistentMap[int, CatalogObject]] = Factory(PersistentMap)
    """An inverted index: for each thing that objects use, those objects by oid."""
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

    def users(self, used: Hashable) -> list[CatalogObject]:
        """Return the objects that have this among their `uses`, such as those that need an oid."""
        users = self._users.get(used)
        return [users[oid] for oid in users] if users is not None else []

    # Changing

    def without(self, oid: int) -> "Catalog":
        return self._with_entries(self.objects[oid], is_present=False) if oid in self.objects else self

    def without_temporary(self, schema: str | None = None) -> "Catalog":
        """Remove one temporary schema, or all of them, with their members and what is attached to those."""
        catalog = self
        gone = [each for each in self.users(TEMPORARY) if schema in (None, each.name)]
        gone += [member for each in gone for member in self.users(each.name)]
        for item in gone:
            catalog = catalog.without(item.oid)
            gone += [user for user in catalog.users(item.oid) if user.schema == NO_SCHEMA]  # such as a comment
        return catalog

    def with_object(self, new: CatalogObject) -> "Catalog":
        """Add an object, or replace the one that has the same oid."""
        return self.without(new.oid)._with_entries(new, is_present=True)

    def _with_entries(self, item: CatalogObject, is_present: bool) -> "Catalog":
        """Add an object's entries to all three maps, or remove them."""
        entry = item if is_present else None
        addresses, users = self.addresses, self._users
        for name, address in item.full_names():
            if is_present and name in addresses:
                raise SqlError(SqlState.DUPLICATE_TABLE, f'{item.name_space} "{name[-1]}" already exists')
            addresses = addresses.set(name, address if is_present else None)
        for used in item.uses():
            by_oid = users.get(used, PersistentMap()).set(item.oid, entry)
            users = users.set(used, by_oid if by_oid.root else None)
        return Catalog(self.objects.set(item.oid, entry), addresses, users, self.collation)

    def with_changes(self, before: "Catalog", after: "Catalog") -> "Catalog":
        """Apply to this catalog the changes that turned `before` into `after`, as `git rebase` would."""
        if self is before:
            return after
        catalog, changed = self, changed_keys(before.objects, after.objects)
        for oid in changed:  # all the old ones go first, because two objects may have swapped their names
            catalog = catalog.without(oid)
        for new in filter(None, map(after.objects.get, changed)):
            catalog = catalog.with_object(new)
        return catalog
