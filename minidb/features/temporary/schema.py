"""A session's temporary schema: making it, keeping it apart from what is permanent, and dropping it."""

from contextlib import suppress

from minidb.kernel.catalog.namespace import PG_TEMP, Namespace
from minidb.kernel.catalog.objects import NO_SCHEMA, CatalogObject, Schema, needed_oids
from minidb.kernel.catalog.table import Table
from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.ddl.editor import AFTER_CHANGE, SCHEMA_MAKERS, Editor
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.session import AT_CLOSE, Session
from minidb.kernel.session.state import SessionState


def make_schema(editor: Editor) -> str:
    name = editor.names.temporary_schema
    if not editor.names.has_schema(name):
        editor.put(Schema(editor.new_oid(), NO_SCHEMA, name))
    return name


def keep_apart(old: CatalogObject | None, new: CatalogObject | None, editor: Editor) -> None:
    if new is None:
        return
    if old and old.is_temporary != new.is_temporary:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas")
    if isinstance(new, Table):
        new.heap.is_temporary = new.is_temporary
    if new.is_temporary or new.schema == NO_SCHEMA:  # such as a comment, which goes with its subject
        return
    for needed in filter(None, map(editor.catalog.objects.get, needed_oids(new))):
        if needed.is_temporary:
            message = f'permanent {new.kind} "{new.name}" cannot depend on temporary {needed.kind} "{needed.name}"'
            raise SqlError(SqlState.INVALID_TABLE_DEFINITION, message)


class DropTemporary(ast.Statement):
    """Drop all the session's temporary objects. Unlike other DDL, this may run in a read-only transaction."""


@run_command.register
def drop_temporary(statement: DropTemporary, execution: Execution) -> Result:
    state = execution.state
    for versions in _databases_used(state):
        editor = Editor(versions, Namespace(versions.at()), state, execution.new_context)
        editor.save(editor.catalog.without_temporary(state.temporary_schema))
        editor.lock_changes()
    return Result("DISCARD TEMP")


def drop_at_close(session: Session) -> None:
    """If this fails, the objects stay in memory. Nobody can reach them, because no session gets the same number."""
    if _databases_used(session):
        with suppress(SqlError):
            session.execute(DropTemporary(span=NOWHERE))
            session.commit_implicit()


def _databases_used(state: SessionState) -> list[CatalogVersions]:
    """A session of MySQL's port can have temporary tables in several databases."""
    every = list(state.database.catalogs.values())
    return [each for each in every if Namespace(each.at(None, state.transaction)).has_schema(state.temporary_schema)]


SCHEMA_MAKERS[PG_TEMP] = make_schema
AFTER_CHANGE.append(keep_apart)
AT_CLOSE.append(drop_at_close)
