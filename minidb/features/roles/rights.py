"""The rights to an object: who owns it, and who has been granted what. The grants are its *access control list*.

    Rights to table student     owner   ada
                                grants  SELECT to bob, by the owner, with the option to grant it further
                                        SELECT on the column name to cy, by bob

The rights are an object of the catalog, which is dropped with its subject. A subject that has none belongs to the
administrator, and has the default grants. So a database that does not use roles stores nothing for them.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from attrs import frozen

from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.roles.role import ADMINISTRATOR, with_groups
from minidb.kernel.catalog import objects
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS, Namespace
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast

PUBLIC, OWNER = -1, -2
"""In a grant, these stand in place of a role's oid: for every role, and for whoever owns the subject."""
WHOLE, ANY_COLUMN = 0, -1
"""These stand in place of a column's number."""

COLUMN_PRIVILEGES = ("INSERT", "SELECT", "UPDATE", "REFERENCES")
TABLE_PRIVILEGES = ("INSERT", "SELECT", "UPDATE", "DELETE", "TRUNCATE", "REFERENCES", "TRIGGER")
PRIVILEGES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["table", "view", "materialized view"], TABLE_PRIVILEGES),
    **dict.fromkeys(["function", "procedure", "aggregate"], ("EXECUTE",)),
    "sequence": ("SELECT", "UPDATE", "USAGE"),
    "schema": ("USAGE", "CREATE"),
    "database": ("CREATE", "TEMPORARY", "CONNECT"),
}


class ThisDatabase(CatalogObject):
    """The database is not in its own catalog, but it has privileges as if it were."""

    kind = "database"


DATABASE = ThisDatabase(0, NO_SCHEMA, "")


class Grant(NamedTuple):
    grantee: int
    privilege: str
    column: int = WHOLE
    grantor: int = OWNER


Grants = Mapping[Grant, bool]
"""The value says whether the grantee may grant the privilege to others."""


@frozen(eq=False)
class Rights(CatalogObject):
    """Its name is its subject's oid as text. Names are unique, so a subject has at most one."""

    kind = "privileges"
    name_space = "rights"

    subject: int
    owner: int
    grants: Grants


@dependencies_of.register
def _dependencies(rights: Rights) -> list[Dependency]:
    """It needs every role that it mentions, so none of those can be dropped."""
    roles = {rights.owner, *(grant.grantee for grant in rights.grants)} - {ADMINISTRATOR, PUBLIC, OWNER}
    on_subject = Dependency(rights.address, Address(rights.subject), is_automatic=True)
    return [on_subject, *(Dependency(rights.address, Address(role)) for role in roles)]


def subject_with_oid(oid: int, names: Namespace) -> CatalogObject:
    return DATABASE if oid == DATABASE.oid else names.by_oid(oid)


def is_public_schema(item: CatalogObject) -> bool:
    return (item.kind, item.name) == ("schema", objects.PUBLIC)


def default_grants(item: CatalogObject) -> Grants:
    """The owner has every privilege, and PUBLIC has the few that PostgreSQL gives it."""
    privileges = PRIVILEGES.get(item.kind, ())
    for_public = [each for each in privileges if each in ("EXECUTE", "TEMPORARY", "CONNECT")]
    if item.oid in SYSTEM_RELATIONS:
        for_public = ["SELECT"]
    elif is_public_schema(item):
        for_public = ["USAGE"]
    grants = [*(Grant(PUBLIC, each) for each in for_public), *(Grant(OWNER, each) for each in privileges)]
    return dict.fromkeys(reversed(grants) if item.kind == "schema" else grants, False)  # PostgreSQL's order


def rights_to(item: CatalogObject, catalog: Catalog) -> Rights:
    """If the catalog has none for the item, return the default rights, whose own oid is zero."""
    address = catalog.addresses.get((Rights.name_space, NO_SCHEMA, str(item.oid)))
    rights = catalog.objects[address.oid] if address else None
    if isinstance(rights, Rights):
        return rights
    return Rights(0, NO_SCHEMA, str(item.oid), item.oid, ADMINISTRATOR, default_grants(item))


# Ownership


def principal(item: CatalogObject, catalog: Catalog) -> CatalogObject:
    """Return the object whose owner owns this one. A comment, a trigger or a serial's sequence goes with its table."""
    for _, needed, is_automatic in () if isinstance(item, Table) else dependencies_of(item):
        if is_automatic and needed.oid != item.oid:
            return principal(catalog.objects.get(needed.oid, DATABASE), catalog)
    return item


def owner_of(item: CatalogObject, catalog: Catalog) -> int:
    return rights_to(principal(item, catalog), catalog).owner


def owns(role: int, item: CatalogObject, catalog: Catalog) -> bool:
    """The members of an object's owner count as its owners too."""
    return role == ADMINISTRATOR or owner_of(item, catalog) in with_groups(role, catalog, inherited=True)


def require_owner(role: int, item: CatalogObject, catalog: Catalog) -> None:
    if not owns(role, item, catalog):
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f"must be owner of {_described(principal(item, catalog))}")


# Privileges


def privileges_of(
    role: int, item: CatalogObject, catalog: Catalog, column: int = WHOLE, to_grant: bool = False
) -> set[str]:
    """Return a role's privileges on an object or a column. With `to_grant`, return only those that it may grant."""
    is_owner = owns(role, item, catalog)
    if role == ADMINISTRATOR or (is_owner and to_grant):
        return set(PRIVILEGES.get(item.kind, ()))
    grantees = set(with_groups(role, catalog, inherited=True))
    if grantees or role == PUBLIC:
        grantees |= {PUBLIC, OWNER} if is_owner else {PUBLIC}
    return {
        grant.privilege
        for grant, is_grantable in rights_to(item, catalog).grants.items()
        if grant.grantee in grantees and (is_grantable or not to_grant)
        if column == ANY_COLUMN or grant.column in (WHOLE, column)
    }


def may(names: Namespace, item: CatalogObject, *privileges: str, column: int = WHOLE) -> bool:
    """Return whether the role that the names are for has one of these privileges."""
    if not names.role:
        return True
    return not privileges_of(names.role, item, names.catalog_of(item.oid), column).isdisjoint(privileges)


def require(names: Namespace, item: CatalogObject, *privileges: str, column: int = WHOLE) -> None:
    if not may(names, item, *privileges, column=column):
        raise denied(item)


def require_on_columns(names: Namespace, relation: Relation, privilege: str, columns: Iterable[ast.Name]) -> None:
    """An empty list means all the columns."""
    if not may(names, relation, privilege):
        named = [relation.columns[relation.position_of(name.text, name.span)] for name in columns]
        for number in [column.number for column in named or relation.columns] or [WHOLE]:
            require(names, relation, privilege, column=number)


def denied(item: CatalogObject) -> SqlError:
    return SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f"permission denied for {_described(item)}")


def _described(item: CatalogObject) -> str:
    return "this database" if item is DATABASE else f"{item.kind} {item.name}"
