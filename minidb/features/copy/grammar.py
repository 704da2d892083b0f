"""The syntax of COPY, with its options in today's spelling and in the older one without parentheses."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.commands import Options, option
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, passing, rule
from minidb.kernel.records import syntax_node


@syntax_node
class CopyFrom(ast.Statement):
    table: ast.TableName
    columns: tuple[ast.Name, ...]
    path: str | None
    """None for STDIN."""
    options: tuple[ast.Option, ...] = ()


@syntax_node
class CopyTo(ast.Statement):
    query: ast.Query
    """`COPY t (a, b) TO` arrives as `SELECT a, b FROM t`."""
    path: str | None
    """None for STDOUT."""
    options: tuple[ast.Option, ...] = ()
    table: ast.TableName | None = None
    columns: tuple[ast.Name, ...] = ()
    """These two are what the statement names, if it has no query of its own."""


PARTS = passing(
    "copy_options: [WITH] ['(' copy_option,... ')' | old_copy_option...]",
    "copy_file: (@STRING | STDIN | STDOUT)",
)
OPTION = Rule(("copy_option: label [option_value | star | '(' option_value,... ')']",), option.build)


@rule("star: @'*'")
def star(span: Span, token: Lexeme) -> ast.Name:
    return ast.Name(token.value, span=span)


@rule("old_copy_option: @(CSV | BINARY)")
def old_format(span: Span, word: Lexeme) -> ast.Option:
    return ast.Option("format", word.value, span=span)


@rule(
    "old_copy_option: @(HEADER | FREEZE)",
    "old_copy_option: (@(DELIMITER | NULL | QUOTE | ESCAPE) [AS] | @ENCODING) @STRING",
)
def old_option(span: Span, word: Lexeme, value: Lexeme | None = None) -> ast.Option:
    return ast.Option(word.value, value.value if value else None, span=span)


@rule("old_copy_option: FORCE (@QUOTE (name,... | '*') | @(NULL | NOT NULL) name,...)")
def old_force_option(span: Span, word: Lexeme, columns: Names) -> ast.Option:
    return ast.Option("force_not_null" if word.value == "not" else f"force_{word.value}", columns or "*", span=span)


@rule("statement: COPY table_name ['(' name,... ')'] FROM copy_file copy_options")
def copy_from(span: Span, table: ast.TableName, columns: Names, file: Lexeme | None, options: Options) -> CopyFrom:
    return CopyFrom(table, columns, file.value if file else None, options, span=span)


@rule("statement: COPY table_name ['(' name,... ')'] TO copy_file copy_options")
def copy_table_to(span: Span, table: ast.TableName, columns: Names, file: Lexeme | None, options: Options) -> CopyTo:
    query = select_from(table, [column.text for column in columns], span)
    return CopyTo(query, file.value if file else None, options, table, columns, span=span)


@rule("statement: COPY '(' query ')' TO copy_file copy_options")
def copy_to(span: Span, query: ast.Query, file: Lexeme | None, options: Options) -> CopyTo:
    return CopyTo(query, file.value if file else None, options, span=span)


def select_from(table: ast.TableName, columns: list[str], span: Span) -> ast.Query:
    """Make `SELECT columns FROM table`, with a star if there are no columns."""
    wanted: list[ast.Expression] = [ast.ColumnName(column, span=span) for column in columns]
    targets = tuple(ast.Target(each, span=each.span) for each in wanted or [ast.Star(span=span)])
    return ast.Query(ast.Select(targets, ast.FromTable(table, span=table.span), span=span), span=span)
