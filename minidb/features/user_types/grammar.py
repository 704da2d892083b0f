"""The syntax of the statements that apply to any type. Enums and domains add their own forms of `type_change`."""

from minidb.features.alter.grammar import Alteration
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, building, passing, phrase, rule
from minidb.kernel.records import syntax_node


@syntax_node
class AlterType(ast.Definition):
    kind: str
    """The word "type", which suits any type, or "domain"."""
    name: ast.TableName
    change: Alteration


@syntax_node
class DropType(ast.Definition):
    kind: str
    names: TableNames
    if_exists: bool
    cascade: bool


@syntax_node
class CommentOnType(ast.Definition):
    kind: str
    name: ast.TableName
    text: str | None


add_keywords("DOMAIN")

PARTS = [
    phrase("type_kind: @(TYPE | DOMAIN)"),
    passing("type_change: (renaming | new_owner | lone_change)"),
    building(AlterType, "statement: ALTER type_kind table_name type_change"),
]


@rule("statement: DROP type_kind [@IF EXISTS] table_name,... cascade")
def drop_type(span: Span, kind: str, if_exists: Lexeme | None, names: TableNames, cascade: Lexeme | None) -> DropType:
    return DropType(kind, names, bool(if_exists), bool(cascade), span=span)


@rule("statement: COMMENT ON type_kind table_name comment")
def comment_on_type(span: Span, kind: str, name: ast.TableName, text: Lexeme | None) -> CommentOnType:
    return CommentOnType(kind, name, text.value if text else None, span=span)
