"""The syntax of CREATE TYPE ... AS ENUM, and of the changes to an enum's labels."""

from minidb.features.alter.grammar import Alteration
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import Lexeme, building, rule
from minidb.kernel.records import syntax_node


@syntax_node
class CreateEnum(ast.Definition):
    name: ast.TableName
    labels: tuple[ast.String, ...]


@syntax_node
class AddLabel(Alteration):
    label: ast.String
    if_not_exists: bool
    neighbour: ast.String | None
    is_before: bool


@syntax_node
class RenameLabel(Alteration):
    old: ast.String
    new: ast.String


add_keywords("AFTER BEFORE ENUM")

CREATE = building(CreateEnum, "statement: CREATE TYPE table_name AS ENUM '(' [string,...] ')'")
RENAME = building(RenameLabel, "type_change: RENAME VALUE string TO string")


@rule("type_change: ADD VALUE [@IF NOT EXISTS] string [(@BEFORE | AFTER) string]")
def add_label(
    span: Span, if_not_exists: Lexeme | None, label: ast.String, before: Lexeme | None, neighbour: ast.String | None
) -> AddLabel:
    return AddLabel(label, bool(if_not_exists), neighbour, bool(before), span=span)
