"""Collations and character sets, in PostgreSQL's spellings and in MySQL's."""

from minidb.features.locales.ddl import AlterCollation, ColumnEncoding, CreateCollation, DropCollation
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import may_be_absent
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, passing, rule

may_be_absent("new_owner")


@rule("character_set: CHARACTER SET ['='] option_value")
def character_set(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("character_set", name.text, span=span)


@rule("encoding: ENCODING ['='] (option_value | DEFAULT)")
def encoding(span: Span, name: ast.Name | None) -> ast.Option:
    return ast.Option("encoding", name.text if name else None, span=span)


@rule("column_encoding: (character_set | encoding)")
def column_encoding(span: Span, option: ast.Option) -> ColumnEncoding:
    return ColumnEncoding(option, span=span)


PARTS = passing("column_item: column_encoding", "collation_options: '(' collation_option,... ')'")


@rule("statement: CREATE COLLATION [@IF NOT EXISTS] table_name (FROM collation | collation_options)")
def create_collation(
    span: Span, if_not_exists: Lexeme | None, name: ast.TableName, source: ast.CollationName | tuple[ast.Option, ...]
) -> CreateCollation:
    return CreateCollation(name, source, bool(if_not_exists), span=span)


@rule("collation_option: label ['=' option_value]")
def collation_option(span: Span, name: ast.Name, value: ast.Name | None) -> ast.Option:
    return ast.Option(name.text, value.text if value else "true", span=span)


@rule("statement: ALTER COLLATION table_name new_owner")
def alter_collation(span: Span, name: ast.TableName, owner: object) -> AlterCollation:
    return AlterCollation(name, span=span)


@rule("statement: DROP COLLATION [@IF EXISTS] table_name,... cascade")
def drop_collation(span: Span, if_exists: Lexeme | None, names: TableNames, cascade: Lexeme | None) -> DropCollation:
    return DropCollation(names, bool(if_exists), bool(cascade), span=span)
