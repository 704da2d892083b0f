"""Creating, renaming and dropping schemas."""

from collections.abc import Iterable

from attrs import evolve, frozen

from minidb.features.alter.nodes import Alteration, Rename
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.kernel.catalog.namespace import SYSTEM_SCHEMAS
from minidb.kernel.catalog.objects import NO_SCHEMA, CatalogObject, Schema
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast


@frozen
class CreateSchema(ast.Definition):
    name: ast.Name
    if_not_exists: bool = False


@frozen
class AlterSchema(ast.Definition):
    name: ast.Name
    change: Alteration


@frozen
class DropSchema(ast.Definition):
    names: tuple[ast.Name, ...]
    if_exists: bool = False
    cascade: bool = False


@edit_catalog.register
def create_schema(statement: CreateSchema, editor: Editor) -> Result:
    if _is_free(statement.name, editor, statement.if_not_exists):
        editor.put(Schema(editor.new_oid(), NO_SCHEMA, statement.name.text))
    return Result("CREATE SCHEMA")


@edit_catalog.register
def alter_schema(statement: AlterSchema, editor: Editor) -> Result:
    (schema,) = _existing([statement.name], editor)
    if isinstance(statement.change, Rename):  # OWNER TO does nothing, because there are no roles
        new = statement.change.new
        _is_free(new, editor)
        editor.put(evolve(schema, name=new.text))
        for member in editor.catalog.users(schema.name):
            editor.put(evolve(member, schema=new.text))
    return Result("ALTER SCHEMA")


@edit_catalog.register
def drop_schema(statement: DropSchema, editor: Editor) -> Result:
    schemas = _existing(statement.names, editor, statement.if_exists)
    drop_with_dependents([schema.address for schema in schemas], statement.cascade, editor)
    return Result("DROP SCHEMA")


def _existing(names: Iterable[ast.Name], editor: Editor, if_exists: bool = False) -> list[CatalogObject]:
    schemas = []
    for name in names:
        try:
            schemas.append(editor.names.schema(name.text))
        except SqlError as error:
            editor.refuse_missing(error.at(name.span), if_exists)
    return schemas


def _is_free(name: ast.Name, editor: Editor, if_not_exists: bool = False) -> bool:
    if name.text.startswith("pg_") or name.text in SYSTEM_SCHEMAS:
        raise SqlError(SqlState.RESERVED_NAME, f'unacceptable schema name "{name.text}"', name.span)
    if not editor.names.has_schema(name.text):
        return True
    error = SqlError(SqlState.DUPLICATE_SCHEMA, f'schema "{name.text}" already exists', name.span)
    editor.refuse_duplicate(error, if_not_exists)
    return False
