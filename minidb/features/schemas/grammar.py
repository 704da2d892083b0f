"""The grammar of the statements about schemas."""

from minidb.features.alter.nodes import Alteration
from minidb.features.schemas.ddl import AlterSchema, CreateSchema, DropSchema
from minidb.kernel.errors import Span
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
