"""The functions that ask about privileges, such as `has_table_privilege('ada', 'student', 'SELECT, UPDATE')`.

Each takes a role, an object and a list of privileges, and says whether the role has any of them. Without a role it asks
about the current one. A role or an object may be given by its name or by its oid.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from minidb.features.dependencies.drop import DropObjects
from minidb.features.roles.rights import (
    ANY_COLUMN,
    COLUMN_PRIVILEGES,
    DATABASE,
    PRIVILEGES,
    PUBLIC,
    WHOLE,
    privileges_of,
)
from minidb.features.roles.role import ADMINISTRATOR, expect_role, is_member, may_change_members, with_groups
from minidb.features.roles.views import DATABASE_OWNER_OID
from minidb.features.routines.grammar import RoutineName
from minidb.features.routines.routine import find_routine
from minidb.features.scalar_functions import for_each_row
from minidb.features.session_functions.names import named_by
from minidb.features.system_types.types import OID
from minidb.features.system_views import ADMINISTRATOR_OID, SYSTEM_SCHEMA_OIDS
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import Function, Volatility, register
from minidb.kernel.parser.parser import parse
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import SMALLINT
from minidb.kernel.types.text import TEXT

Answer: TypeAlias = Callable[..., bool | None]
NAME_OR_OID = (TEXT, OID)


def question(*subject: tuple[SqlType, ...]) -> Callable[[Answer], Answer]:
    """Register all the overloads of a function. `subject` has the types for each argument that names the object."""

    def decorate(answer: Answer) -> Answer:
        def ask(*values: Any, session: Access) -> bool | None:
            if len(values) == len(subject) + 1:
                return answer(session, session.state.settings.role_oid, *values)
            return answer(session, _role(values[0], session), *values[1:])

        body, extras = partial(for_each_row, ask, BOOLEAN), ("rows", "session")
        for types in *product(*subject), *product(NAME_OR_OID, *subject):
            register(
                Function(answer.__name__, (*types, TEXT), BOOLEAN, body, volatility=Volatility.STABLE, extras=extras)
            )
        return answer

    return decorate


@question(NAME_OR_OID)
def has_table_privilege(session: Access, role: int, table: str | int, wanted: str) -> bool | None:
    return _has(session, role, _relation(table, session), wanted, PRIVILEGES["table"])


@question(NAME_OR_OID)
def has_sequence_privilege(session: Access, role: int, name: str | int, wanted: str) -> bool | None:
    sequence = _relation(name, session)
    if sequence and sequence.kind != "sequence":
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{sequence.name}" is not a sequence')
    return _has(session, role, sequence, wanted, PRIVILEGES["sequence"])


@question(NAME_OR_OID)
def has_any_column_privilege(session: Access, role: int, table: str | int, wanted: str) -> bool | None:
    return _has(session, role, _relation(table, session), wanted, COLUMN_PRIVILEGES, ANY_COLUMN)


@question(NAME_OR_OID, (TEXT, SMALLINT))
def has_column_privilege(session: Access, role: int, table: str | int, column: str | int, wanted: str) -> bool | None:
    relation = _relation(table, session)
    if not isinstance(relation, Relation):
        return None
    position = relation.position_of(column) if isinstance(column, str) else column - 1
    if not 0 <= position < len(relation.columns):
        return None
    return _has(session, role, relation, wanted, COLUMN_PRIVILEGES, relation.columns[position].number)


@question(NAME_OR_OID)
def has_schema_privilege(session: Access, role: int, name: str | int, wanted: str) -> bool | None:
    """Every role may look into the system's schemas, which are not in the catalog."""
    if name in (*SYSTEM_SCHEMA_OIDS, *SYSTEM_SCHEMA_OIDS.values()):
        return role == ADMINISTRATOR or ("USAGE", False) in _parsed(wanted, PRIVILEGES["schema"])
    schema = session.names.schema(name) if isinstance(name, str) else session.names.catalog.objects.get(name)
    return _has(session, role, schema, wanted, PRIVILEGES["schema"])


@question(NAME_OR_OID)
def has_database_privilege(session: Access, role: int, name: str | int, wanted: str) -> bool | None:
    """A role has no privileges in any database but its own."""
    oid = session.state.database.versions_of(name).oid if isinstance(name, str) else name
    has_it_here = _has(session, role, DATABASE, wanted, PRIVILEGES["database"])
    return has_it_here and (role == ADMINISTRATOR or oid == session.state.versions.oid)


@question(NAME_OR_OID)
def has_function_privilege(session: Access, role: int, name: str | int, wanted: str) -> bool | None:
    if isinstance(name, int):
        return _has(session, role, session.names.catalog.objects.get(name), wanted, PRIVILEGES["function"])
    try:
        match parse(f"DROP ROUTINE {name}"):  # only to read the name and its types
            case [DropObjects(names=[RoutineName() as written])]:
                routine = find_routine(written, "routine", session.names)
                return _has(session, role, routine, wanted, PRIVILEGES["function"])
    except SqlError as error:
        error.span = None
        raise
    raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'"{name}" is not the name of a function')


@question(NAME_OR_OID)
def pg_has_role(session: Access, role: int, name: str | int, wanted: str) -> bool | None:
    """MEMBER asks whether the role could SET ROLE to the other, and USAGE whether it has its privileges without."""
    group, catalog = _role(name, session), session.names.catalog
    answers = {
        "MEMBER": is_member(role, group, catalog),
        "USAGE": role == ADMINISTRATOR or group in with_groups(role, catalog, inherited=True),
    }
    may_grant = may_change_members(role, group, catalog)
    return any(may_grant if to_grant else answers[word] for word, to_grant in _parsed(wanted, tuple(answers)))


def _role(name: str | int, session: Access) -> int:
    if isinstance(name, int):
        return {ADMINISTRATOR_OID: ADMINISTRATOR, DATABASE_OWNER_OID: ADMINISTRATOR, 0: PUBLIC}.get(name, name)
    return PUBLIC if name == "public" else expect_role(name, session.names.catalog, session.state.settings)


def _relation(name: str | int, session: Access) -> CatalogObject | None:
    oid = named_by(name, session.names).oid if isinstance(name, str) else name
    return SYSTEM_RELATIONS.get(oid) or session.names.catalog.objects.get(oid)


def _has(
    session: Access, role: int, item: CatalogObject | None, wanted: str, known: tuple[str, ...], column: int = WHOLE
) -> bool | None:
    asked = _parsed(wanted, known)
    if item is None:
        return None
    return any(name in privileges_of(role, item, session.names.catalog, column, to_grant) for name, to_grant in asked)


def _parsed(wanted: str, known: tuple[str, ...]) -> list[tuple[str, bool]]:
    """
    >>> _parsed("select, UPDATE with grant option", COLUMN_PRIVILEGES)
    [('SELECT', False), ('UPDATE', True)]
    """
    asked = []
    for part in wanted.upper().split(","):
        name, *option = re.split(" WITH (?:GRANT|ADMIN) OPTION$", part.strip())
        name = "TEMPORARY" if name == "TEMP" else name
        if name not in known:
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'unrecognized privilege type: "{part.strip()}"')
        asked.append((name, bool(option)))
    return asked
