"""The grammar of the statements about databases."""

from minidb.features.alter.nodes import Alteration
from minidb.features.databases.statements import AlterDatabase, CreateDatabase, DropDatabase
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule

OPTIONS = passing("database_option: ([DEFAULT] character_set | encoding)")


@rule("statement: CREATE DATABASE [@IF NOT EXISTS] name [WITH] [database_option...]")
def create_database(
    span: Span, if_not_exists: Lexeme | None, name: ast.Name, options: tuple[ast.Option, ...]
) -> CreateDatabase:
    return CreateDatabase(name.text, options, bool(if_not_exists), span=span)


@rule(
    "database_option: @(WORD | OWNER | TABLESPACE | CONNECTION LIMIT) ['='] (option_value | DEFAULT)",
    "database_option: DEFAULT @WORD ['='] option_value",
)
def database_option(span: Span, word: Lexeme, value: ast.Name | None) -> ast.Option:
    name = {"connection": "connection_limit", "charset": "character_set"}.get(word.value, word.value)
    return ast.Option(name, value.text if value else None, span=span)


@rule("database_option: [DEFAULT] COLLATE ['='] option_value")
def default_collation(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("collate", name.text, span=span)


@rule("statement: ALTER DATABASE plain_name (renaming | new_owner)")
def alter_database(span: Span, name: ast.TableName, change: Alteration) -> AlterDatabase:
    return AlterDatabase(name.name, change, span=span)


@rule("statement: DROP DATABASE [@IF EXISTS] plain_name")
def drop_database(span: Span, if_exists: Lexeme | None, name: ast.TableName) -> DropDatabase:
    return DropDatabase(name.name, bool(if_exists), span=span)
