"""The grammar of the statements about schemas, and of a function or a type that is named with its schema."""

from minidb.features.alter.nodes import Alteration
from minidb.features.schemas.ddl import AlterSchema, CreateSchema, DropSchema
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, passing, rule

STATEMENT = passing("statement: create_schema")


@rule("create_schema: CREATE SCHEMA [@IF NOT EXISTS] (name [AUTHORIZATION role] | AUTHORIZATION unreserved_word)")
def create_schema(span: Span, if_not_exists: Lexeme | None, name: ast.Name, owner: ast.Name | None) -> CreateSchema:
    return CreateSchema(name, bool(if_not_exists), span=span)


@rule("statement: ALTER SCHEMA name (renaming | new_owner)")
def alter_schema(span: Span, name: ast.Name, change: Alteration) -> AlterSchema:
    return AlterSchema(name, change, span=span)


@rule("statement: DROP SCHEMA [@IF EXISTS] name,... cascade")
def drop_schema(span: Span, if_exists: Lexeme | None, names: Names, cascade: Lexeme | None) -> DropSchema:
    return DropSchema(names, bool(if_exists), bool(cascade), span=span)


DOTTED_TYPE_NAME = passing("dotted_type_name: function_name '.' label")


@rule("function_path: dotted_name", "type_path: dotted_type_name")
def built_in_name(span: Span, path: Names) -> ast.Name:
    """Every function and type is in the schema pg_catalog."""
    *qualifiers, name = (part.text for part in path)
    match qualifiers:
        case [] | ["pg_catalog"]:
            return ast.Name(name, span=span)
        case ["public"]:
            return ast.Name(f"public.{name}", span=span)
        case [schema]:
            raise SqlError(SqlState.INVALID_SCHEMA_NAME, f'schema "{schema}" does not exist', span)
    raise unsupported("names qualified by a database", span)
