"""The base class of everything that a catalog holds.

The kernel defines two kinds of object, schemas and tables. Features add others, such as views and sequences, as
subclasses. The catalog, DROP and the locks need to know only what `CatalogObject` declares.

Objects of the features may *need* others, as a view needs its tables. The kernel only asks for their oids. It keeps an
index of who needs what, and locks what a new object needs. The feature `dependencies` does the rest.
"""

from collections.abc import Hashable
from functools import singledispatch
from typing import ClassVar, NamedTuple, TypeAlias

from attrs import frozen

from minidb.kernel.records import Record

PUBLIC = "public"
NO_SCHEMA = ""
"""The `schema` of an object that is not in any schema, such as a schema itself."""
TEMPORARY = "pg_temp_"
"""How the name of a temporary schema starts. The number of its session follows."""

FullName: TypeAlias = tuple[str, str, str]
"""A name space, a schema and a name, such as `("relation", "public", "student")`. No two objects share one."""


class Address(NamedTuple):
    """Identifies an object, or a part of one. It holds no names, so a rename does not change it."""

    oid: int
    """The object identifier: a number that no other object of the server has ever had."""
    part: str | None = None
    """The kind of part, such as "column", "index" or "constraint". None means the whole object."""
    number: int = 0
    """The column's number, or the oid of the index or constraint."""

    @property
    def whole(self) -> "Address":
        return Address(self.oid)


@frozen(eq=False)
class CatalogObject(Record):
    """Extension point: a feature subclasses this to keep a new kind of object in the catalog.

    An object is immutable. To rename or otherwise change one, DDL saves a copy that has the same oid.
    """

    kind: ClassVar[str]
    """The word for it in SQL and in messages, such as "table"."""
    name_space: ClassVar[str] = "relation"
    """Objects compete for names only within a name space. A table and a view share one, but a schema has its own."""

    oid: int
    schema: str
    name: str

    @property
    def address(self) -> Address:
        return Address(self.oid)

    @property
    def is_temporary(self) -> bool:
        return self.schema.startswith(TEMPORARY)

    def full_names(self) -> list[tuple[FullName, Address]]:
        """Return the names that this object and its parts take."""
        return [((self.name_space, self.schema, self.name), self.address)]

    def uses(self) -> set[Hashable]:
        """Return the keys under which `Catalog.users` finds it: its schema's name, and the oids that it needs."""
        return {self.schema, *needed_oids(self)}


@singledispatch
def needed_oids(item: object) -> set[int]:
    """Extension point: return the oids of the objects that an object or one of its parts needs."""
    return set()


@frozen(eq=False)
class Schema(CatalogObject):
    """A folder for other objects. Every database starts with one, which is called `public`."""

    kind = "schema"
    name_space = "schema"

    @property
    def is_temporary(self) -> bool:
        return self.name.startswith(TEMPORARY)

    def uses(self) -> set[Hashable]:
        return {TEMPORARY} if self.is_temporary else super().uses()
