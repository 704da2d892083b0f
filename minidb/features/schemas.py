"""CREATE SCHEMA, ALTER SCHEMA and DROP SCHEMA.

The kernel gives each database the schema `public`, and looks names up along the search path. This feature lets users
make other schemas. Each member of a schema depends on it, so DROP SCHEMA needs CASCADE unless the schema is empty.
It uses `edit_catalog`.
"""

from collections.abc import Iterable

from attrs import evolve

from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import Alteration, Rename, SetOwner
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.kernel.catalog.namespace import PG_CATALOG, SYSTEM_SCHEMAS, BuiltInName
from minidb.kernel.catalog.objects import NO_SCHEMA, CatalogObject, Schema
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node

NEEDS = ("alter", "dependencies")


# The syntax


@syntax_node
class CreateSchema(ast.Definition):
    name: ast.Name
    if_not_exists: bool = False
    owner: ast.Name | None = None


@syntax_node
class AlterSchema(ast.Definition):
    name: ast.Name
    change: Alteration


@syntax_node
class DropSchema(ast.Definition):
    names: tuple[ast.Name, ...]
    if_exists: bool = False
    cascade: bool = False


STATEMENT = passing("statement: create_schema")


@rule("create_schema: CREATE SCHEMA [@IF NOT EXISTS] name [AUTHORIZATION role]")
def create_schema(span: Span, if_not_exists: Lexeme | None, name: ast.Name, owner: ast.Name | None) -> CreateSchema:
    return CreateSchema(name, bool(if_not_exists), owner, span=span)


@rule("create_schema: CREATE SCHEMA [@IF NOT EXISTS] AUTHORIZATION unreserved_word")
def create_schema_of_role(span: Span, if_not_exists: Lexeme | None, owner: ast.Name) -> CreateSchema:
    return CreateSchema(owner, bool(if_not_exists), owner, span=span)


@rule("statement: ALTER SCHEMA name (renaming | new_owner)")
def alter_schema(span: Span, name: ast.Name, change: Alteration) -> AlterSchema:
    return AlterSchema(name, change, span=span)


@rule("statement: DROP SCHEMA [@IF EXISTS] name,... cascade")
def drop_schema(span: Span, if_exists: Lexeme | None, names: Names, cascade: Lexeme | None) -> DropSchema:
    return DropSchema(names, bool(if_exists), bool(cascade), span=span)


DOTTED_TYPE_NAME = passing("dotted_type_name: function_name '.' label")


@rule("function_path: dotted_name")
def function_in_schema(span: Span, path: Names) -> ast.Name:
    """The name of a call is one string, such as `shop.price`. A built-in function needs no schema."""
    name = qualified_name(path)
    return ast.Name(BuiltInName(name.name) if name.schema == PG_CATALOG else f"{name.schema}.{name.name}", span=span)


@rule("type_path: dotted_type_name")
def type_in_schema(span: Span, path: Names) -> ast.Name:
    name = qualified_name(path)
    return ast.Name(name.name, None if name.schema == PG_CATALOG else name.schema, span=span)


# Creating, renaming and dropping schemas.


@edit_catalog.register
def run_create(statement: CreateSchema, editor: Editor) -> Result:
    if _is_free(statement.name, editor, statement.if_not_exists):
        schema = Schema(editor.new_oid(), NO_SCHEMA, statement.name.text)
        editor.put(schema)
        if statement.owner:
            apply_change(SetOwner(statement.owner, span=statement.owner.span), schema.address, editor)
    return Result("CREATE SCHEMA")


@edit_catalog.register
def run_alter(statement: AlterSchema, editor: Editor) -> Result:
    (schema,) = _existing([statement.name], editor)
    if isinstance(statement.change, Rename):
        new = statement.change.new
        _is_free(new, editor)
        editor.put(evolve(schema, name=new.text))
        for member in editor.catalog.users(schema.name):
            editor.put(evolve(member, schema=new.text))
    else:
        apply_change(statement.change, schema.address, editor)
    return Result("ALTER SCHEMA")


@edit_catalog.register
def run_drop(statement: DropSchema, editor: Editor) -> Result:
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
