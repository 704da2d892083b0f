"""The grammar of LIKE in CREATE TABLE."""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("EXCLUDING INCLUDING")

PARTS = {"comments", "constraints", "defaults", "generated", "identity", "indexes"}
PARTS |= {"compression", "statistics", "storage"}  # a table in minidb has none of these to copy

OPTION = passing("like_option: @(INCLUDING | EXCLUDING) label")


@syntax_node
class LikeClause(ast.Clause):
    source: ast.TableName
    included: frozenset[str]


@rule("table_element: LIKE table_name [like_option...]")
def like(span: Span, source: ast.TableName, options: tuple[tuple[Lexeme, ast.Name], ...]) -> LikeClause:
    included: set[str] = set()
    for verb, part in options:
        if part.text not in (*PARTS, "all"):
            raise SqlError(SqlState.SYNTAX_ERROR, f'syntax error at or near "{part.text}"', part.span)
        named = PARTS if part.text == "all" else {part.text}
        included = included | named if verb.value == "including" else included - named
    return LikeClause(source, frozenset(included), span=span)
