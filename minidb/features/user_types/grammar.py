"""The syntax of the statements that apply to any type. Enums and domains add their own forms of `type_change`."""

from minidb.features.alter.grammar import Alteration
from minidb.features.comments import CommentOnObject
from minidb.features.dependencies.drop import DropObjects
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import Lexeme, building, passing
from minidb.kernel.records import syntax_node


@syntax_node
class AlterType(ast.Definition):
    kind: Lexeme
    """The word "type", which suits any type, or "domain"."""
    name: ast.TableName
    change: Alteration


add_keywords("DOMAIN")

PARTS = [
    passing("type_kind: @(TYPE | DOMAIN)"),
    passing("type_change: (renaming | new_owner | lone_change)"),
    building(AlterType, "statement: ALTER type_kind table_name type_change"),
    building(DropObjects, "statement: DROP type_kind [@IF EXISTS] table_name,... cascade"),
    building(CommentOnObject, "statement: COMMENT ON type_kind table_name comment"),
]
