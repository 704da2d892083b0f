"""GRANT, REVOKE and OWNER TO, which change the rights to an object.

Each grant records its grantor, so the grants of one privilege form a graph. A grant is valid only while a path of
grant options leads to it from the owner:

    owner ==> bob ==> cy --> di          ==> is a grant WITH GRANT OPTION

Revoking Bob's privilege cuts Cy and Di off. REVOKE ... CASCADE removes their grants too, and without CASCADE it fails.
"""

from itertools import product
from typing import Any

from attrs import evolve

from minidb.features.alter.columns import AFTER_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import SetOwner
from minidb.features.roles.grammar import GrantPrivileges, Privilege, RevokePrivileges, Subjects
from minidb.features.roles.rights import (
    COLUMN_PRIVILEGES,
    DATABASE,
    OWNER,
    PRIVILEGES,
    PUBLIC,
    WHOLE,
    Grant,
    Grants,
    Rights,
    denied,
    owner_of,
    owns,
    principal,
    privileges_of,
    require,
    require_owner,
    rights_to,
)
from minidb.features.roles.role import ADMINISTRATOR, Role, expect_role, find_role, is_member, with_groups
from minidb.features.routines.grammar import RoutineName
from minidb.features.routines.routine import find_routine
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result

KINDS = {
    "table": ("table", "view", "materialized view"),
    "sequence": ("sequence",),
    "function": ("function", "aggregate"),
    "procedure": ("procedure",),
    "routine": ("function", "aggregate", "procedure"),
}
"""The kinds of object that each word after ON stands for."""


ChangePrivileges = GrantPrivileges | RevokePrivileges


def put_rights(rights: Rights, editor: Editor) -> None:
    editor.put(evolve(rights, oid=rights.oid or editor.new_oid()))


# GRANT and REVOKE


@edit_catalog.register
def change_privileges(statement: ChangePrivileges, editor: Editor) -> Result:
    catalog, settings = editor.catalog, editor.context.settings
    role = expect_role(statement.grantor.text, catalog, settings) if statement.grantor else settings.role_oid
    if settings.role_oid not in (ADMINISTRATOR, role):
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "grantor must be current user")
    subjects = [item for name in statement.subjects.names or [None] for item in _find(name, statement.subjects, editor)]
    names = [name.text for name in statement.grantees]
    grantees = [PUBLIC if name == "public" else expect_role(name, catalog, settings) for name in names]
    for item in subjects:
        _change(statement, item, role, grantees, editor)
    return Result("GRANT" if isinstance(statement, GrantPrivileges) else "REVOKE")


def _find(name: Any, subjects: Subjects, editor: Editor) -> list[CatalogObject]:
    """Return what one of the names after ON stands for."""
    names, kind = editor.names, subjects.kind
    if subjects.in_schemas:
        schema = names.schema(name.text)
        require(names, schema, "USAGE")
        return [item for item in names.catalog.users(schema.name) if item.kind in KINDS[kind]]
    if kind == "schema":
        return [names.schema(name.name)]
    if kind == "database":
        if name and name.name != editor.state.database_name:
            raise unsupported("privileges on another database", name.span, hint="Each database has its own roles.")
        return [DATABASE]
    item = find_routine(name, "routine", names) if isinstance(name, RoutineName) else Scope(names).relation(name)
    if item.oid in SYSTEM_RELATIONS:
        raise unsupported("privileges on a system view", name.span)
    if item.kind not in (*KINDS[kind], "sequence"):  # ON TABLE takes a sequence too
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{item.name}" is not a {kind}', name.span)
    return [item]


def _change(statement: ChangePrivileges, item: CatalogObject, role: int, grantees: list[int], editor: Editor) -> None:
    catalog = editor.catalog
    rights, owner = rights_to(item, catalog), owner_of(item, catalog)
    grants, is_grant = dict(rights.grants), isinstance(statement, GrantPrivileges)
    wanted = [pair for privilege in statement.privileges for pair in _spelled_out(privilege, item)]
    grantors = {pair: _grantor(role, item, *pair, catalog) for pair in wanted}
    allowed = [(*pair, grantor) for pair, grantor in grantors.items() if grantor is not None]
    if len(allowed) < len(grantors):
        if not all(privileges_of(role, item, catalog, column) for _, column in wanted):
            raise denied(item)
        state = SqlState.WARNING_PRIVILEGE_NOT_GRANTED if is_grant else SqlState.WARNING_PRIVILEGE_NOT_REVOKED
        amount, verb = "not all" if allowed else "no", "granted" if is_grant else "revoked"
        editor.state.notify(f'{amount} privileges were {verb} for "{item.name}"', state, "WARNING")

    change = _add if is_grant else _remove
    for grantee, details in product(grantees, allowed):
        change(Grant(OWNER if grantee == owner else grantee, *details), bool(statement.grant_option), grants)

    valid = valid_grants(grants)
    if len(valid) < len(grants) and not (isinstance(statement, RevokePrivileges) and statement.cascade):
        hint = "Use CASCADE to revoke them too."
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, "dependent privileges exist", hint=hint)
    kept = {grant: option for grant, option in grants.items() if grant in valid}
    if kept != rights.grants:
        put_rights(evolve(rights, grants=kept), editor)


def _spelled_out(privilege: Privilege, item: CatalogObject) -> list[tuple[str, int]]:
    """Return the pairs of a privilege and a column that one item of the list stands for."""
    name = "TEMPORARY" if privilege.name.text.upper() == "TEMP" else privilege.name.text.upper()
    if name != "ALL" and not any(name in known for known in PRIVILEGES.values()):
        raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized privilege type "{name.lower()}"', privilege.span)
    possible, columns = PRIVILEGES[item.kind], [WHOLE]
    if privilege.columns:
        if not isinstance(item, Relation):
            raise SqlError(SqlState.INVALID_GRANT_OPERATION, "column privileges are only valid for relations")
        possible = COLUMN_PRIVILEGES
        columns = [item.columns[item.position_of(each.text, each.span)].number for each in privilege.columns]
    if name not in (*possible, "ALL"):
        message = f"invalid privilege type {name} for {'column' if privilege.columns else item.kind}"
        raise SqlError(SqlState.INVALID_GRANT_OPERATION, message, privilege.span)
    return list(product(possible if name == "ALL" else [name], columns))


def _grantor(role: int, item: CatalogObject, privilege: str, column: int, catalog: Catalog) -> int | None:
    """Return in whose name a role grants: the owner's, or else that of the nearest group that has the grant option."""
    if owns(role, item, catalog):
        return OWNER
    options = [grant for grant, option in rights_to(item, catalog).grants.items() if option]
    holders = {grant.grantee for grant in options if grant.privilege == privilege and grant.column in (WHOLE, column)}
    return next((group for group in with_groups(role, catalog, inherited=True) if group in holders), None)


def _add(grant: Grant, with_option: bool, grants: dict[Grant, bool]) -> None:
    if with_option and grant.grantee == PUBLIC:
        raise SqlError(SqlState.INVALID_GRANT_OPERATION, "grant options can only be granted to roles")
    if with_option and grant.grantor != OWNER:
        others = {each: option for each, option in grants.items() if each.grantee != grant.grantee}
        if grant not in valid_grants({**others, grant: True}):
            message = "grant options cannot be granted back to your own grantor"
            raise SqlError(SqlState.INVALID_GRANT_OPERATION, message)
    if grant.grantee != ADMINISTRATOR:  # who needs none
        grants[grant] = with_option or grants.get(grant, False)


def _remove(grant: Grant, only_option: bool, grants: dict[Grant, bool]) -> None:
    """Revoking a privilege on a table also revokes it on each column."""
    for each in [each for each in grants if grant in (each, each._replace(column=WHOLE))]:
        grants[each] = False
        if not only_option:
            del grants[each]


def valid_grants(grants: Grants) -> Grants:
    """Search the graph from the owner. In the result, each grant comes after one that lets its grantor make it."""
    found = [grant for grant in grants if grant.grantor == OWNER]
    waiting = [grant for grant in grants if grant.grantor != OWNER]
    for source in found:  # the list grows during the loop
        for grant in list(waiting) if grants[source] else ():
            is_passed_on = (grant.grantor, grant.privilege) == (source.grantee, source.privilege)
            if is_passed_on and source.column in (WHOLE, grant.column):
                waiting.remove(grant)
                found.append(grant)
    return {grant: grants[grant] for grant in found}


def forget_dropped_columns(table: Table, change: ColumnChange, editor: Editor) -> None:
    rights, numbers = rights_to(table, editor.catalog), {WHOLE, *(column.number for column in table.columns)}
    kept = {grant: option for grant, option in rights.grants.items() if grant.column in numbers}
    if kept != rights.grants:
        put_rights(evolve(rights, grants=kept), editor)


AFTER_COLUMN_CHANGE.append(forget_dropped_columns)


# OWNER TO


@apply_change.register
def set_owner(change: SetOwner, address: Address, editor: Editor) -> None:
    """A name that no role has means the administrator, because scripts name the users of the server they came from."""
    catalog, settings = editor.catalog, editor.context.settings
    item, role = catalog.objects[address.oid], settings.role_oid
    require_owner(role, item, catalog)
    new = find_role(change.owner.text, catalog, settings)
    if new is None and role == ADMINISTRATOR and catalog.every(Role):
        editor.state.notify(f'role "{change.owner.text}" does not exist, so the administrator is the owner')
    new = new or ADMINISTRATOR
    if address.part or new == owner_of(item, catalog):  # an index belongs to the owner of its table
        return
    if principal(item, catalog) is not item:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f'cannot change owner of {item.kind} "{item.name}"')
    if not is_member(role, new, catalog):
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f'must be member of role "{change.owner.text}"')
    if role != ADMINISTRATOR and item.schema:  # it must be something that the new owner could have made
        require(evolve(editor.names, role=new), editor.names.schema(item.schema), "CREATE")

    sequences = [user for user in catalog.users(item.oid) if user.kind == "sequence"]
    for each in item, *sequences:
        rights, grants = rights_to(each, catalog), dict[Grant, bool]()
        for old, option in rights.grants.items():  # the new owner's own grants merge with those of the owner
            grantee, grantor = (OWNER if party == new else party for party in (old.grantee, old.grantor))
            grant = old._replace(grantee=grantee, grantor=grantor)
            grants[grant] = option or grants.get(grant, False)
        put_rights(evolve(rights, owner=new, grants=grants), editor)
