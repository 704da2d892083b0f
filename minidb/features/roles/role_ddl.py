"""CREATE, ALTER and DROP ROLE, and the GRANT and REVOKE that change a role's members."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from minidb.features.deparser.printer import quote_literal, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define
from minidb.features.roles.grammar import AlterRole, CreateRole, DropRole, GrantRoles, RevokeRoles
from minidb.features.roles.passwords import Password
from minidb.features.roles.rights import Rights, subject_with_oid
from minidb.features.roles.role import (
    ADMINISTRATOR,
    ADMINISTRATOR_NAMES,
    Role,
    expect_role,
    is_member,
    may_change_members,
    role_named,
    role_with_oid,
)
from minidb.kernel.catalog.objects import NO_SCHEMA
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast

RESERVED_NAMES = ("public", "none", "current_user", "current_role", "session_user")


@edit_catalog.register
def create_role(statement: CreateRole, editor: Editor) -> Result:
    role = Role(editor.new_oid(), NO_SCHEMA, _unused(statement.name, editor))
    editor.put(_with_options(role, statement.options))
    for group in statement.options.get("in role", ()):
        _add_member(role.oid, _existing(group, editor), False, editor)
    return Result("CREATE ROLE")


@edit_catalog.register
def alter_role(statement: AlterRole, editor: Editor) -> Result:
    role, options = _existing(statement.name, editor), statement.options
    current = editor.context.settings.role_oid
    if current != ADMINISTRATOR and (role.oid != current or options.keys() != {"password"}):
        raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied: a role may change only its own password")
    if "in role" in options:
        raise SqlError(SqlState.SYNTAX_ERROR, "only CREATE ROLE takes IN ROLE", statement.span, hint="Use GRANT.")
    if "name" in options:
        role = evolve(role, name=_unused(options["name"], editor))
    editor.put(_with_options(role, options))
    return Result("ALTER ROLE")


def _with_options(role: Role, options: dict[str, Any]) -> Role:
    """The other options, such as NOSUPERUSER, say what is true of every role."""
    if "password" in options:
        text, mysql_hash = options["password"]
        role = evolve(role, password=Password.of(text, mysql_hash) if text else None)
    return evolve(role, **{name: options[name] for name in ("can_log_in", "inherits") if name in options})


@edit_catalog.register
def drop_roles(statement: DropRole, editor: Editor) -> Result:
    for name in statement.names:
        try:
            role = _existing(name, editor)
        except SqlError as error:
            editor.refuse_missing(error, bool(statement.if_exists))
        else:
            _drop(role, editor)
    return Result("DROP ROLE")


def _drop(role: Role, editor: Editor) -> None:
    """Its members stay, but its objects and its privileges must have gone first."""
    if role.oid == editor.context.settings.session_role_oid:
        raise SqlError(SqlState.OBJECT_IN_USE, "session user cannot be dropped")
    users = editor.catalog.users(role.oid)
    if details := [_use_of(role, rights, editor) for rights in users if isinstance(rights, Rights)]:
        message = f'role "{role.name}" cannot be dropped because some objects depend on it'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, detail="\n".join(sorted(details)))
    for member in users:
        _remove_member(member.oid, role, False, editor)
    editor.save(editor.catalog.without(role.oid))


def _use_of(role: Role, rights: Rights, editor: Editor) -> str:
    subject = subject_with_oid(rights.subject, editor.names)
    use = "owner of" if rights.owner == role.oid else "privileges for"
    return f"{use} {subject.kind} {subject.name or editor.state.database_name}"


def _existing(name: ast.Name, editor: Editor) -> Role:
    role = role_with_oid(expect_role(name.text, editor.catalog, editor.context.settings), editor.catalog)
    if role is None:
        raise unsupported("changing the administrator, or making a role a member of it", name.span)
    return role


def _unused(name: ast.Name, editor: Editor) -> str:
    if name.text in RESERVED_NAMES or name.text.startswith("pg_"):
        raise SqlError(SqlState.RESERVED_NAME, f'role name "{name.text}" is reserved', name.span)
    if name.text in ADMINISTRATOR_NAMES or role_named(name.text, editor.catalog):
        raise SqlError(SqlState.DUPLICATE_OBJECT, f'role "{name.text}" already exists', name.span)
    return name.text


# Membership


@edit_catalog.register
def change_members(statement: GrantRoles | RevokeRoles, editor: Editor) -> Result:
    settings = editor.context.settings
    members = [expect_role(name.text, editor.catalog, settings) for name in statement.members]
    if any(group.columns for group in statement.groups):
        raise SqlError(SqlState.INVALID_GRANT_OPERATION, "column names cannot be included in GRANT/REVOKE ROLE")
    verb, change = ("GRANT", _add_member) if isinstance(statement, GrantRoles) else ("REVOKE", _remove_member)
    for group in [_existing(each.name, editor) for each in statement.groups]:
        if not may_change_members(settings.role_oid, group.oid, editor.catalog):
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f'must have admin option on role "{group.name}"')
        for member in members:
            change(member, group, bool(statement.admin_option), editor)
    return Result(f"{verb} ROLE")


def _add_member(oid: int, group: Role, with_option: bool, editor: Editor) -> None:
    if member := role_with_oid(oid, editor.catalog):  # the administrator is a member already
        if is_member(group.oid, oid, editor.catalog):
            message = f'role "{group.name}" is a member of role "{member.name}"'
            raise SqlError(SqlState.INVALID_GRANT_OPERATION, message)
        option = with_option or member.groups.get(group.oid, False)
        editor.put(evolve(member, groups={**member.groups, group.oid: option}))


def _remove_member(oid: int, group: Role, only_option: bool, editor: Editor) -> None:
    member = role_with_oid(oid, editor.catalog)
    if member is None or group.oid not in member.groups:
        editor.state.notify(f'the role is not a member of role "{group.name}"', SqlState.WARNING, "WARNING")
        return
    groups = {**member.groups, group.oid: False}
    if not only_option:
        del groups[group.oid]
    editor.put(evolve(member, groups=groups))


@define.register
def define_role(role: Role, target: Target) -> Iterator[Step]:
    name = quote_path(role.name)
    sql = f"CREATE ROLE {name}{' LOGIN' * role.can_log_in}{' NOINHERIT' * (not role.inherits)}"
    if role.password:
        sql += f" PASSWORD {quote_literal(role.password.verifier.text)}"
    if role.password and role.password.mysql_hash:
        yield Step(Phase.ROLES, f"{sql} USING {quote_literal(role.password.mysql_hash)}", for_postgres=sql)
    else:
        yield Step(Phase.ROLES, sql)
    for oid, has_option in role.groups.items():  # in the next phase, when all the roles are there
        group = quote_path(target.names.by_oid(oid).name)
        yield Step(Phase.SCHEMAS, f"GRANT {group} TO {name}{' WITH ADMIN OPTION' * has_option}")
