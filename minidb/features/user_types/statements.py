"""Running ALTER, DROP and COMMENT ON for a type."""

from attrs import evolve

from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import Rename, SetOwner, SetSchema
from minidb.features.comments import set_comment
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.features.user_types.grammar import AlterType, CommentOnType, DropType
from minidb.features.user_types.objects import UserType, check_name_is_free, find_user_type
from minidb.features.user_types.redefining import redefine
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.transactions.locks import TableLockMode


@edit_catalog.register
def alter_type(statement: AlterType, editor: Editor) -> Result:
    item, change = type_to_change(statement.name, statement.kind, editor), statement.change
    match change:
        case Rename():
            check_name_is_free(change.new.text, item.schema, editor)
            redefine(evolve(item, name=change.new.text), editor)
        case SetOwner() | SetSchema():
            apply_change(change, item.address, editor)
        case _:
            item.alter(change, editor)
    return Result(f"ALTER {statement.kind.upper()}")


@edit_catalog.register
def drop_type(statement: DropType, editor: Editor) -> Result:
    targets = []
    for name in statement.names:
        try:
            targets.append(type_to_change(name, statement.kind, editor).address)
        except SqlError as error:
            is_missing = error.state in (SqlState.UNDEFINED_OBJECT, SqlState.INVALID_SCHEMA_NAME)
            editor.refuse_missing(error, statement.if_exists and is_missing)
    drop_with_dependents(targets, statement.cascade, editor)
    return Result(f"DROP {statement.kind.upper()}")


@edit_catalog.register
def comment_on_type(statement: CommentOnType, editor: Editor) -> Result:
    return set_comment(type_to_change(statement.name, statement.kind, editor).address, statement.text, editor)


def type_to_change(name: ast.TableName, kind: str, editor: Editor) -> UserType:
    """Look up a type that is to be changed, and lock it."""
    item = find_user_type(name.name, name.schema, editor.names)
    if item is None:
        bind_type(ast.TypeName(name.name, schema=name.schema, span=name.span), editor.names)  # for its error
        message = f'cannot change type "{name.name}", because it belongs to the system or to a table'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, name.span)
    if kind not in ("type", item.kind):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name.name}" is not a {kind}', name.span)
    editor.transaction.lock_table(item.oid, TableLockMode.EXCLUSIVE)
    return item
