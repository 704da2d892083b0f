"""Running ALTER, DROP and COMMENT ON for a type."""

from attrs import evolve

from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import Rename, SetOwner, SetSchema
from minidb.features.dependencies.drop import OBJECT_FINDERS
from minidb.features.user_types.grammar import AlterType
from minidb.features.user_types.objects import UserType, check_name_is_free, find_user_type
from minidb.features.user_types.redefining import redefine
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@edit_catalog.register
def alter_type(statement: AlterType, editor: Editor) -> Result:
    kind, change = statement.kind.value, statement.change
    item = type_to_change(statement.name, kind, editor)
    match change:
        case Rename():
            check_name_is_free(change.new.text, item.schema, editor)
            redefine(evolve(item, name=change.new.text), editor)
        case SetOwner() | SetSchema():
            apply_change(change, item.address, editor)
        case _:
            item.alter(change, editor)
    return Result(f"ALTER {kind.upper()}")


def type_to_change(name: ast.TableName, kind: str, editor: Editor) -> UserType:
    """Look up a type that is to be changed, and lock it."""
    item = find_user_type(name.name, name.schema, editor.names)
    if item is None:
        bind_type(ast.TypeName(name.name, schema=name.schema, span=name.span), editor.names)  # for its error
        message = f'cannot change type "{name.name}", because it belongs to the system or to a table'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, name.span)
    if kind not in ("type", item.kind):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name.name}" is not a {kind}', name.span)
    editor.lock(item)
    return item


OBJECT_FINDERS.update(type=type_to_change, domain=type_to_change)
