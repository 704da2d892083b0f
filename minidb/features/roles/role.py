"""A role: a user, or a group of users. SQL has one word for both, because any role can have others as members.

    ada --member of--> students --member of--> everybody_at_school

Ada *inherits* the privileges of both groups. If her role says NOINHERIT, she has them only after a SET ROLE.

A role belongs to one database, in whose catalog it is. In PostgreSQL, roles belong to the whole server.
"""

from collections.abc import Mapping

from attrs import Factory, field, frozen

from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.roles.passwords import Password
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.database import Database
from minidb.kernel.settings import Settings

ADMINISTRATOR = 0
"""This stands in place of a role's oid."""
ADMINISTRATOR_NAMES = ("minidb", "postgres", "pg_database_owner")
"""Scripts call the administrator by these names, so no role may have them."""


@frozen(eq=False)
class Role(CatalogObject):
    kind = "role"
    name_space = "role"

    can_log_in: bool = False
    inherits: bool = True
    password: Password | None = field(default=None, repr=False)
    groups: Mapping[int, bool] = Factory(dict)
    """The oid of each role that it is a direct member of, and whether it may add and remove that role's members."""


@dependencies_of.register
def _dependencies(role: Role) -> list[Dependency]:
    return [Dependency(role.address, Address(group)) for group in role.groups]


def role_named(name: str, catalog: Catalog) -> Role | None:
    address = catalog.addresses.get((Role.name_space, NO_SCHEMA, name))
    return role_with_oid(address.oid, catalog) if address else None


def role_with_oid(oid: int, catalog: Catalog) -> Role | None:
    role = catalog.objects.get(oid)
    return role if isinstance(role, Role) else None


def find_role(name: str, catalog: Catalog, settings: Settings) -> int | None:
    """Return the oid that a name in a statement stands for, which may be `ADMINISTRATOR`."""
    if role := role_named(name, catalog):
        return role.oid
    if name in ("current_user", "current_role"):
        return settings.role_oid
    if name in ("session_user", settings.session_user):
        return settings.session_role_oid
    return ADMINISTRATOR if name in ADMINISTRATOR_NAMES else None


def expect_role(name: str, catalog: Catalog, settings: Settings) -> int:
    oid = find_role(name, catalog, settings)
    if oid is None or (oid != ADMINISTRATOR and oid not in catalog.objects):
        raise SqlError(SqlState.UNDEFINED_OBJECT, f'role "{name}" does not exist')
    return oid


def with_groups(oid: int, catalog: Catalog, inherited: bool = False) -> dict[int, Role]:
    """Return a role and all that it is a member of, nearest first. With `inherited`, the search stops at NOINHERIT.

    The result is empty if the role has been dropped. A session that still uses it then has no privileges at all.
    """
    found: dict[int, Role] = {}
    queue = [oid]
    for each in queue:  # the queue grows during the loop
        if each not in found and (role := role_with_oid(each, catalog)):
            found[each] = role
            queue += role.groups if role.inherits or not inherited else ()
    return found


def is_member(member: int, group: int, catalog: Catalog) -> bool:
    """The administrator is a member of every role, and no role is a member of the administrator."""
    return member == ADMINISTRATOR or group in with_groups(member, catalog)


def may_change_members(member: int, group: int, catalog: Catalog) -> bool:
    return member == ADMINISTRATOR or any(role.groups.get(group) for role in with_groups(member, catalog).values())


def role_for_login(user: str, database: Database, database_name: str) -> Role | None:
    """Return the role whose password a client must give. With None, it must prove that it is the administrator."""
    versions = database.catalogs.get(database_name)
    role = role_named(user, versions.at()) if versions else None
    return role if role and role.can_log_in and role.password else None
