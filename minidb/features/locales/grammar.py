"""Collations and character sets, in PostgreSQL's spellings and in MySQL's."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, passing, rule

PARTS = passing("database_option: ([DEFAULT] character_set | encoding)", "column_encoding: (character_set | encoding)")


@rule("collation: path")
def collation(span: Span, path: Names) -> ast.CollationName:
    name = qualified_name(path)
    return ast.CollationName(name.name, name.schema, span=span)


@rule("character_set: CHARACTER SET ['='] option_value")
def character_set(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("character_set", name.text, span=span)


@rule("encoding: ENCODING ['='] (option_value | DEFAULT)")
def encoding(span: Span, name: ast.Name | None) -> ast.Option:
    return ast.Option("encoding", name.text if name else None, span=span)


@rule("database_option: [DEFAULT] COLLATE ['='] option_value")
def default_collation(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("collate", name.text, span=span)


@rule("statement: CREATE COLLATION [@IF NOT EXISTS] table_name (FROM collation | collation_options)")
def create_collation(
    span: Span, if_not_exists: Lexeme | None, name: ast.TableName, source: ast.CollationName | tuple[ast.Option, ...]
) -> ast.CreateCollation:
    return ast.CreateCollation(name, source, bool(if_not_exists), span=span)


OPTIONS = passing("collation_options: '(' collation_option,... ')'")


@rule("collation_option: label ['=' option_value]")
def collation_option(span: Span, name: ast.Name, value: ast.Name | None) -> ast.Option:
    return ast.Option(name.text, value.text if value else "true", span=span)


@rule("statement: ALTER COLLATION table_name new_owner")
def alter_collation(span: Span, name: ast.TableName, owner: ast.SetOwner) -> ast.Alter:
    return ast.Alter("collation", name, (owner,), span=span)
