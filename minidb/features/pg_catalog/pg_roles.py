"""pg_roles, the view of all the roles."""

from minidb.features.pg_catalog.inventory import DATABASE_OWNER, USER
from minidb.features.pg_catalog.types import NAME, OID
from minidb.features.system_views import system_view
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN


def roles(session: Access) -> dict[int, str]:
    return {USER: session.state.settings.session_user, DATABASE_OWNER: "pg_database_owner"}


system_view(
    "pg_roles",
    12_000,
    roles,
    rolname=(NAME, lambda oid, session: roles(session)[oid]),
    rolsuper=(BOOLEAN, lambda oid: oid == USER),
    rolcanlogin=(BOOLEAN, lambda oid: oid == USER),
    oid=(OID, lambda oid: oid),
)
