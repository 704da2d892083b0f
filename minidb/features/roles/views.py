"""The system views of roles and privileges, and the owner and the access list that other views show for an object."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from minidb.features.characters import VARCHAR
from minidb.features.dates.types import TIMESTAMPTZ
from minidb.features.roles.rights import (
    COLUMN_PRIVILEGES,
    OWNER,
    PRIVILEGES,
    PUBLIC,
    TABLE_PRIVILEGES,
    WHOLE,
    Grant,
    default_grants,
    is_public_schema,
    owner_of,
    rights_to,
    subject_with_oid,
)
from minidb.features.roles.role import ADMINISTRATOR_NAMES, Role, role_named, role_with_oid, with_groups
from minidb.features.system_types.types import NAME, OID
from minidb.features.system_views import ADMINISTRATOR_OID, Recipe, access_list, owner_oid, system_view
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

DATABASE_OWNER_OID = 6171
"""In PostgreSQL this built-in role owns the schema `public`, and pg_dump expects that."""
LETTERS = dict(zip((*TABLE_PRIVILEGES, "EXECUTE", "USAGE", *PRIVILEGES["database"]), "arwdDxtXUCTc", strict=True))
"""The letter for each privilege, in the order of an access list."""


def _built_in_roles(session: Access) -> list[Role]:
    """The administrator has the name that was given at login. In a role's session, the name is `minidb`."""
    name = session.state.login_name
    if session.state.login_oid or role_named(name, session.names.catalog):
        name = ADMINISTRATOR_NAMES[0]
    administrator = Role(ADMINISTRATOR_OID, NO_SCHEMA, name, can_log_in=True)
    return [administrator, Role(DATABASE_OWNER_OID, NO_SCHEMA, "pg_database_owner")]


def all_roles(session: Access) -> list[Role]:
    return _built_in_roles(session) + session.names.catalog.every(Role)


def role_name(oid: int, session: Access) -> str:
    roles = [role_with_oid(oid, session.names.catalog), *_built_in_roles(session)]
    return next((role.name for role in roles if role and role.oid == oid), f"unknown (OID={oid})")


# Owners and access lists


@owner_oid.register
def _owner_oid(subject: Address, session: Access) -> int:
    item = subject_with_oid(subject.oid, session.names)
    built_in = DATABASE_OWNER_OID if is_public_schema(item) else ADMINISTRATOR_OID
    return owner_of(item, session.names.catalog) or built_in


@access_list.register
def _access_list(subject: Address, session: Access) -> tuple[str, ...] | None:
    """`bob=r*w/ada` means that Ada has granted Bob SELECT with the grant option, and UPDATE. No name means PUBLIC."""
    item = subject_with_oid(subject.oid, session.names)
    grants = rights_to(item, session.names.catalog).grants
    if subject.part not in (None, "column"):
        return None
    column = subject.number if subject.part else WHOLE
    own = {grant: option for grant, option in grants.items() if grant.column == column}
    if own == ({} if subject.part else default_grants(item)) and not is_public_schema(item):
        return None

    def name(oid: int) -> str:
        text = "" if oid == PUBLIC else _party(oid, item, session)
        return text if re.fullmatch(r"\w*", text, re.ASCII) else '"' + text.replace('"', '""') + '"'

    items = []
    for grantee, grantor in dict.fromkeys((grant.grantee, grant.grantor) for grant in own):
        possible = {letter: Grant(grantee, privilege, column, grantor) for privilege, letter in LETTERS.items()}
        letters = "".join(letter + "*" * own[grant] for letter, grant in possible.items() if grant in own)
        items.append(f"{name(grantee)}={letters}/{name(grantor)}")
    return tuple(items)


def _party(oid: int, item: CatalogObject, session: Access) -> str:
    """Return the name of a grantee or a grantor."""
    return "PUBLIC" if oid == PUBLIC else role_name(_owner_oid(item.address, session) if oid == OWNER else oid, session)


# pg_catalog

IS_ADMINISTRATOR: Recipe = BOOLEAN, lambda it: it.oid == ADMINISTRATOR_OID

system_view(
    "pg_roles",
    12_000,
    all_roles,
    rolname=(NAME, lambda it: it.name),
    rolsuper=IS_ADMINISTRATOR,
    rolinherit=(BOOLEAN, lambda it: it.inherits),
    rolcreaterole=IS_ADMINISTRATOR,
    rolcreatedb=IS_ADMINISTRATOR,
    rolcanlogin=(BOOLEAN, lambda it: it.can_log_in),
    rolreplication=(BOOLEAN, False),
    rolconnlimit=(INTEGER, -1),
    rolpassword=(TEXT, "********"),
    rolvaliduntil=(TIMESTAMPTZ, None),
    rolbypassrls=(BOOLEAN, False),
    oid=(OID, lambda it: it.oid),
)
system_view(
    "pg_user",
    12_014,
    lambda session: [role for role in all_roles(session) if role.can_log_in],
    usename=(NAME, lambda it: it.name),
    usesysid=(OID, lambda it: it.oid),
    usecreatedb=IS_ADMINISTRATOR,
    usesuper=IS_ADMINISTRATOR,
)
system_view(
    "pg_auth_members",
    1261,
    lambda session: [(role, group) for role in all_roles(session) for group in role.groups],
    roleid=(OID, lambda it: it[1]),
    member=(OID, lambda it: it[0].oid),
    admin_option=(BOOLEAN, lambda it: it[0].groups[it[1]]),
)


# information_schema. A role sees only the grants that it has made or received.


def _yes_or_no(answer: bool) -> str:
    return "YES" if answer else "NO"


def _enabled_roles(session: Access) -> list[Role]:
    role = session.state.settings.role_oid
    return list(with_groups(role, session.names.catalog, inherited=True).values()) if role else all_roles(session)


system_view("information_schema.enabled_roles", 13_101, _enabled_roles, role_name=(NAME, lambda it: it.name))
system_view(
    "information_schema.applicable_roles",
    13_102,
    lambda session: [(role, group) for role in _enabled_roles(session) for group in role.groups],
    grantee=(NAME, lambda it: it[0].name),
    role_name=(NAME, lambda it, session: role_name(it[1], session)),
    is_grantable=(VARCHAR, lambda it: _yes_or_no(it[0].groups[it[1]])),
)


class Listed(NamedTuple):
    item: CatalogObject
    grant: Grant
    is_grantable: bool
    column_name: str | None = None


def _listed(of: str, with_public: bool, session: Access) -> Iterator[Listed]:
    catalog = session.names.catalog
    enabled = {role.oid for role in _enabled_roles(session)}
    for item in catalog.objects.values():
        if item.kind not in LISTED_KINDS[of]:
            continue
        parties = enabled | {OWNER} if _owner_oid(item.address, session) in enabled else enabled
        for grant, option in rights_to(item, catalog).grants.items():
            if {grant.grantee, grant.grantor} & parties or (with_public and grant.grantee == PUBLIC):
                listed = Listed(item, grant, option or grant.grantee == OWNER)
                if of == "column" and grant.privilege in COLUMN_PRIVILEGES and isinstance(item, Relation):
                    columns = [each for each in item.columns if grant.column in (WHOLE, each.number)]
                    yield from (listed._replace(column_name=each.name) for each in columns)
                elif of != "column" and grant.column == WHOLE and (of != "usage" or grant.privilege == "USAGE"):
                    yield listed


LISTED_KINDS = {
    "table": ("table", "view"),
    "column": ("table", "view"),
    "routine": ("function", "procedure"),
    "usage": ("sequence",),
}


def _privilege_views(of: str, number: int, prefix: str, **more: Recipe) -> None:
    """Declare two views, such as table_privileges and role_table_grants. The second has fewer for PUBLIC."""
    columns: dict[str, Recipe] = {
        "grantor": (NAME, lambda it, session: _party(it.grant.grantor, it.item, session)),
        "grantee": (NAME, lambda it, session: _party(it.grant.grantee, it.item, session)),
        f"{prefix}_catalog": (NAME, lambda _, session: session.state.database_name),
        f"{prefix}_schema": (NAME, lambda it: it.item.schema),
        f"{prefix}_name": (NAME, lambda it: it.item.name),
        **more,
        "privilege_type": (VARCHAR, lambda it: it.grant.privilege),
        "is_grantable": (VARCHAR, lambda it: _yes_or_no(it.is_grantable)),
    }
    system_view(f"information_schema.{of}_privileges", number, partial(_listed, of, True), **columns)
    system_view(f"information_schema.role_{of}_grants", number + 1, partial(_listed, of, False), **columns)


_privilege_views("table", 13_103, "table")
_privilege_views("column", 13_105, "table", column_name=(NAME, lambda it: it.column_name))
_privilege_views("routine", 13_107, "routine")
_privilege_views("usage", 13_109, "object", object_type=(VARCHAR, "SEQUENCE"))
