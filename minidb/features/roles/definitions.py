"""The statements that give an object its owner and its grants again, for dumps and database files."""

from collections.abc import Iterator
from itertools import groupby

from minidb.features.comments import object_text
from minidb.features.deparser.printer import quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.roles.grants import valid_grants
from minidb.features.roles.rights import (
    DATABASE,
    OWNER,
    PUBLIC,
    Grant,
    Rights,
    default_grants,
    principal,
    rights_to,
    subject_with_oid,
)
from minidb.features.roles.role import ADMINISTRATOR
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation

GRANTED_ON = {"view": "TABLE", "materialized view": "TABLE", "aggregate": "FUNCTION"}
"""The kinds of object that GRANT calls by another word."""


@define.register
def define_rights(rights: Rights, target: Target) -> Iterator[Step]:
    """A schema's steps come early, because PostgreSQL lets a role grant only on what it can reach."""
    catalog, item = target.names.catalog, subject_with_oid(rights.subject, target.names)
    phase = Phase.SCHEMAS if item.kind == "schema" else Phase.PRIVILEGES
    deciding = rights_to(principal(item, catalog), catalog)  # for a serial's sequence, these are its table's
    own, other = (_statements(rights, item, deciding, target, for_postgres) for for_postgres in (False, True))
    for sql, postgres_sql in zip(own, other, strict=True):
        yield Step(phase, sql, needs=[item.address, deciding.address], for_postgres=postgres_sql)


def _statements(
    rights: Rights, item: CatalogObject, deciding: Rights, target: Target, for_postgres: bool
) -> Iterator[str]:
    def role(oid: int) -> str:
        oid = deciding.owner if oid == OWNER else oid
        return {PUBLIC: "PUBLIC", ADMINISTRATOR: "CURRENT_USER"}.get(oid) or full_name(target.names.by_oid(oid))

    name = object_text(item, target.names).removeprefix(f"{item.kind.upper()} ")
    if item is DATABASE:
        name = ':"DBNAME"' if for_postgres else "CURRENT_CATALOG"  # psql fills in the first
    if rights is deciding and rights.owner != ADMINISTRATOR:
        yield f"ALTER {item.kind.upper()} {name} OWNER TO {role(OWNER)}"

    subject = f"{GRANTED_ON.get(item.kind, item.kind.upper())} {name}"
    grants, defaults = valid_grants(rights.grants), default_grants(item)
    for grant in defaults:
        if grant not in grants:
            yield f"REVOKE {grant.privilege} ON {subject} FROM {role(grant.grantee)}"
    added = [grant for grant in grants if grants[grant] != defaults.get(grant)]
    for (grantee, grantor, option), group in groupby(added, lambda it: (it.grantee, it.grantor, grants[it])):
        privileges = ", ".join(_privilege_text(grant, item) for grant in group)
        sql = f"GRANT {privileges} ON {subject} TO {role(grantee)}{' WITH GRANT OPTION' * option}"
        if grantor == OWNER:
            yield sql
        elif for_postgres:
            yield f"SET SESSION AUTHORIZATION {role(grantor)}; {sql}; RESET SESSION AUTHORIZATION"
        else:
            yield f"{sql} GRANTED BY {role(grantor)}"


def _privilege_text(grant: Grant, item: CatalogObject) -> str:
    columns = item.columns if isinstance(item, Relation) else ()
    return grant.privilege + "".join(f" ({quote_path(each.name)})" for each in columns if each.number == grant.column)
