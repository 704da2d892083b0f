"""Who a session is. It has three identities, and each limits the next:

    the login          is fixed when the client connects. It is a role only if the client gave that role's password.
    session_user       starts as the login. Only the administrator can change it, with SET SESSION AUTHORIZATION.
    current_user       is the one whose privileges count. SET ROLE makes it any role that session_user is a member of.

So no statement can take a session above its login. The last two are settings, and a rollback undoes their changes.
"""

from attrs import evolve

from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.roles.rights import DATABASE, denied, may, require
from minidb.features.roles.role import ADMINISTRATOR, ADMINISTRATOR_NAMES, is_member, role_named
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.state import SessionState
from minidb.kernel.settings import Settings


def connected(state: SessionState) -> None:
    """An administrator who connects under the name of a role that can log in starts as that role."""
    names, oid = state.names(as_query=False), state.login_oid
    role = role_named(state.settings.session_user, names.catalog)
    if oid == ADMINISTRATOR and role and role.can_log_in:
        oid = role.oid
    if oid != ADMINISTRATOR:
        require(evolve(names, role=oid), DATABASE, "CONNECT")
        state.pin(role_oid=oid, session_role_oid=oid)
        _check_limits(Settings(), state.settings)


def names_for_role(names: Namespace, role_oid: int) -> Namespace:
    """A role needs USAGE to look into a schema. Those of its search path that lack it are passed over in silence."""
    names = evolve(names, role=role_oid)

    def is_usable(schema: str) -> bool:
        if schema.startswith("pg_") or not names.has_schema(schema):
            return True
        return may(names, names.schema(schema), "USAGE")

    def check_schema(schema: str) -> None:
        if not is_usable(schema):
            raise denied(names.schema(schema))

    return evolve(names, search_path=tuple(filter(is_usable, names.search_path)), check_schema=check_schema)


# Settings


def changed_setting(state: SessionState, settings: Settings, name: str, value: str) -> Settings:
    if name.lower() not in ("role", "session_authorization"):
        changed = settings.changed(name, value)
        if state.settings.role_oid:
            _check_limits(settings, changed)
        return changed
    if is_definer(state.settings):
        raise _refused(f'cannot set parameter "{name}" within security-definer function')

    catalog = state.names(as_query=False).catalog
    if name.lower() == "role":
        if value == "none":
            return settings.replace(role=value, role_oid=settings.session_role_oid)
        oid = _oid_of(value, catalog, state)
        if not is_member(state.settings.session_role_oid, oid, catalog):
            raise _refused(f'permission denied to set role "{value}"')
        return settings.replace(role=value, role_oid=oid)

    oid = _oid_of(value, catalog, state)
    if state.login_oid not in (ADMINISTRATOR, oid):
        raise _refused("permission denied to set session authorization")
    return settings.replace(session_user=value, session_role_oid=oid, role="none", role_oid=oid)


def is_definer(settings: Settings) -> bool:
    """Return whether the session is running code as that code's owner. See calls.py."""
    return getattr(settings, "is_definer", False)


def _oid_of(name: str, catalog: Catalog, state: SessionState) -> int:
    if state.login_oid and name == state.login_name:  # the role may have been renamed since
        return state.login_oid
    if role := role_named(name, catalog):
        return role.oid
    if name in (*ADMINISTRATOR_NAMES, state.login_name):
        return ADMINISTRATOR
    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'role "{name}" does not exist')


def _check_limits(old: Settings, new: Settings) -> None:
    """Two settings protect the other users, so a role may not loosen them."""
    if old["check_foreign_keys"] and not new["check_foreign_keys"]:
        raise _refused('permission denied to set parameter "check_foreign_keys"')
    if new.max_query_memory != old.max_query_memory and not 0 < new.max_query_memory <= Settings().max_query_memory:
        raise _refused('permission denied to raise parameter "max_query_memory"')


def _refused(message: str) -> SqlError:
    return SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message)


# Errors


def censor(error: SqlError, state: SessionState) -> None:
    """The detail of a broken constraint shows values of a row. A role sees it only if it may read the tables."""
    if not (state.settings.role_oid and error.violated):
        return
    names = state.names(as_query=False)
    address = names.catalog.addresses.get((Relation.name_space, error.violated.schema, error.violated.table))
    table = names.by_oid(address.oid) if address else None
    key = table.named_constraints.get(error.violated.constraint or "") if isinstance(table, Table) else None
    involved = [table, names.by_oid(key.parent_oid)] if isinstance(key, ForeignKey) else [table]
    if not all(each and may(names, each, "SELECT") for each in involved):
        error.detail = None
