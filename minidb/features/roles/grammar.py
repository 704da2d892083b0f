"""The syntax of CREATE, ALTER and DROP ROLE, of GRANT and REVOKE, and of SET ROLE."""

from typing import Any, NamedTuple

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, building, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("ADMIN ENCRYPTED GRANTED INHERIT OPTION PASSWORD PRIVILEGES REVOKE ROLE")

# Roles

RoleOption = tuple[str, Any]
"""A name and a value. Most of the names are fields of `Role`."""
SWITCHES = {"login": "can_log_in", "inherit": "inherits"}
POWERS = ("superuser", "createdb", "createrole", "replication", "bypassrls")


@syntax_node
class CreateRole(ast.Definition):
    name: ast.Name
    options: dict[str, Any]


@syntax_node
class AlterRole(ast.Definition):
    name: ast.Name
    options: dict[str, Any]


@syntax_node
class DropRole(ast.Definition):
    if_exists: Lexeme | None
    names: Names


DROP_ROLE = building(DropRole, "statement: DROP (ROLE | USER | GROUP) [@IF EXISTS] role,...")


@rule("statement: CREATE (ROLE | @USER | GROUP) role [WITH] [role_option...]")
def create_role(span: Span, user: Lexeme | None, name: ast.Name, options: tuple[RoleOption, ...]) -> CreateRole:
    return CreateRole(name, {"can_log_in": bool(user)} | _once_each(options, span), span=span)


@rule("statement: ALTER (ROLE | USER) role [WITH] role_option...")
def alter_role(span: Span, name: ast.Name, options: tuple[RoleOption, ...]) -> AlterRole:
    return AlterRole(name, _once_each(options, span), span=span)


@rule("statement: ALTER (ROLE | USER) role RENAME TO role")
def rename_role(span: Span, name: ast.Name, new: ast.Name) -> AlterRole:
    return AlterRole(name, {"name": new}, span=span)


def _once_each(options: tuple[RoleOption, ...], span: Span) -> dict[str, Any]:
    if len(dict(options)) < len(options):
        raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options", span)
    return dict(options)


@rule("role_option: @(WORD | INHERIT)")
def switch(span: Span, word: Lexeme) -> RoleOption:
    name = word.value.removeprefix("no")
    if word.value in POWERS:
        raise unsupported(f"roles with {word.value.upper()}", span, hint="Only the administrator has this power.")
    if name not in (*SWITCHES, *POWERS):
        raise SqlError(SqlState.SYNTAX_ERROR, f'unrecognized role option "{word.value}"', span)
    return SWITCHES.get(name, name), name == word.value


@rule("role_option: [ENCRYPTED] PASSWORD (@STRING [USING @STRING] | NULL)")
def password(span: Span, text: Lexeme | None, mysql_hash: Lexeme | None) -> RoleOption:
    """USING is minidb's own. With it, a dump gives the hash that MySQL's port needs."""
    return "password", (text.value if text else "", mysql_hash.value if mysql_hash else None)


@rule("role_option: CONNECTION LIMIT signed_number")
def connection_limit(span: Span, limit: Lexeme) -> RoleOption:
    if limit.value != "-1":  # this means no limit
        raise unsupported("CONNECTION LIMIT for a role", span)
    return "connection limit", None


@rule("role_option: IN (ROLE | GROUP) role,...")
def in_roles(span: Span, groups: Names) -> RoleOption:
    return "in role", groups


# GRANT and REVOKE


@syntax_node
class Privilege(ast.Node):
    """It may turn out to be the name of a role, since only the ON that follows tells the two statements apart."""

    name: ast.Name
    columns: Names | None


Privileges = tuple[Privilege, ...]


class Subjects(NamedTuple):
    """What stands after ON."""

    kind: str
    names: tuple[Any, ...]
    in_schemas: bool = False
    """Whether the names are those of schemas, and stand for all their objects of this kind."""


@syntax_node
class GrantPrivileges(ast.Definition):
    privileges: Privileges
    subjects: Subjects
    grantees: Names
    grant_option: Lexeme | None
    grantor: ast.Name | None


@syntax_node
class RevokePrivileges(ast.Definition):
    grant_option: Lexeme | None
    privileges: Privileges
    subjects: Subjects
    grantees: Names
    grantor: ast.Name | None
    cascade: Lexeme | None


@syntax_node
class GrantRoles(ast.Definition):
    groups: Privileges
    members: Names
    admin_option: Lexeme | None


@syntax_node
class RevokeRoles(ast.Definition):
    """Nothing depends on a membership, so CASCADE has nothing to do."""

    admin_option: Lexeme | None
    groups: Privileges
    members: Names


PARTS = passing("privileges: privilege,...", "grantee: [GROUP] role", "grantor: [GRANTED BY role]")
PRIVILEGE = building(Privilege, "privilege: name [column_list]")


@rule("privilege: @(SELECT | REFERENCES | CREATE | ALL [PRIVILEGES]) [column_list]")
def reserved_privilege(span: Span, word: Lexeme, columns: Names | None) -> Privilege:
    return Privilege(ast.Name(word.value, span=word.span), columns, span=span)


@rule(
    "subjects: [@(TABLE | SEQUENCE)] table_name,...",
    "subjects: @(FUNCTION | PROCEDURE | ROUTINE) routine_name,...",
    "subjects: (@(SCHEMA | DATABASE) plain_name,... | @DATABASE CURRENT_CATALOG)",
)
def named_subjects(span: Span, kind: Lexeme | None, names: tuple[Any, ...]) -> Subjects:
    """CURRENT_CATALOG is minidb's own. With it, a dump does not depend on the name of its database."""
    return Subjects(kind.value if kind else "table", names)


@rule("subjects: ALL word IN SCHEMA name,...")
def all_in_schemas(span: Span, kinds: ast.Name, schemas: Names) -> Subjects:
    if kinds.text not in ("tables", "sequences", "functions", "procedures", "routines"):
        raise SqlError(SqlState.SYNTAX_ERROR, f'syntax error at or near "{kinds.text}"', kinds.span)
    return Subjects(kinds.text.removesuffix("s"), schemas, in_schemas=True)


GRANT_AND_REVOKE = [
    building(GrantPrivileges, "statement: GRANT privileges ON subjects TO grantee,... [WITH @GRANT OPTION] grantor"),
    building(
        RevokePrivileges,
        "statement: REVOKE [@GRANT OPTION FOR] privileges ON subjects FROM grantee,... grantor cascade",
    ),
    building(GrantRoles, "statement: GRANT privileges TO role,... [WITH @ADMIN OPTION]"),
    building(RevokeRoles, "statement: REVOKE [@ADMIN OPTION FOR] privileges FROM role,... [CASCADE | RESTRICT]"),
]


# SET ROLE and SET SESSION AUTHORIZATION are other spellings of SET.


@rule("setting_phrase: SESSION AUTHORIZATION")
def authorization(span: Span) -> ast.Name:
    return ast.Name("session_authorization", span=span)


@rule("statement: SET [SESSION | @LOCAL] (@ROLE option_value | @SESSION AUTHORIZATION (option_value | DEFAULT))")
def set_role(span: Span, local: Lexeme | None, word: Lexeme, value: ast.Name | None) -> ast.Set:
    name = ast.Name("role" if word.value == "role" else "session_authorization", span=word.span)
    return ast.Set(name, value.text if value else None, bool(local), span=span)
