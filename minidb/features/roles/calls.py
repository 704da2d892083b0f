"""Calls of functions and procedures: the privilege EXECUTE, and code that runs as its owner.

A SECURITY DEFINER function is to code what a view is to a query. With it, a role can do one chosen thing that it could
not do by itself:

    CREATE FUNCTION hand_in(answer text) RETURNS void SECURITY DEFINER LANGUAGE sql
        AS 'INSERT INTO public.homework VALUES (session_user, answer)';
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from minidb.features.materialized_views.grammar import Refresh
from minidb.features.roles.rights import owner_of, require, require_owner
from minidb.features.roles.sessions import is_definer
from minidb.features.roles.views import role_name
from minidb.features.routines.calling import AROUND_CALL
from minidb.features.routines.routine import Routine
from minidb.features.system_views import ADMINISTRATOR_OID
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.parser import ast
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.state import Access


def around_call(routine: Routine, session: Access, is_trigger: bool) -> AbstractContextManager[None]:
    """For a trigger's function, EXECUTE was checked when the trigger was made."""
    if not is_trigger:
        require(session.names, routine, "EXECUTE")
    return as_owner_of(routine, session) if routine.is_security_definer else nullcontext()


AROUND_CALL.append(around_call)


@run_command.register
def refresh_as_owner(statement: Refresh, execution: Execution) -> Result:
    """The view's query may call its owner's functions. Those must not get the power of the caller."""
    context = execution.new_context()
    view = execution.scope(context).relation(statement.view)
    session = session_of(context)
    require_owner(context.settings.role_oid, view, session.names.catalog)
    with as_owner_of(view, session):
        return run_command.dispatch(ast.Definition)(statement, execution)


@contextmanager
def as_owner_of(item: CatalogObject, session: Access) -> Iterator[None]:
    """Make an object's owner the current role. SET ROLE is refused meanwhile, as it could lead to the caller."""
    state, before = session.state, session.state.settings
    owner = owner_of(item, session.names.catalog_of(item.oid))
    name = role_name(owner or ADMINISTRATOR_OID, session)
    state.use_settings(before.replace(role=name, role_oid=owner, is_definer=True))
    try:
        yield
    finally:
        if is_definer(state.settings):  # or else a rollback has put older settings back already
            restored = {"role": before.role, "role_oid": before.role_oid, "is_definer": is_definer(before)}
            state.use_settings(state.settings.replace(**restored))
