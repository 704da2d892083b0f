"""The syntax of cursors."""

from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import StatementWithText
from minidb.kernel.parser.rules import Lexeme, building, passing, rule
from minidb.kernel.records import syntax_node


@syntax_node
class Declare(StatementWithText):
    cursor: ast.Name
    query: ast.Query
    with_hold: bool = False


@syntax_node
class Fetch(ast.Statement):
    cursor: ast.Name
    count: int | None
    """None for ALL."""
    only_moves: bool = False


@syntax_node
class Close(ast.Statement):
    cursor: ast.Name | None
    """None for ALL."""


PARTS = passing(
    "cursor_option: (NO SCROLL | INSENSITIVE | ASENSITIVE)",
    "fetch_verb: @(FETCH | MOVE)",
    "fetch_count: (NEXT | FORWARD | [FORWARD] (signed_number | @ALL))",
)
CLOSE = building(Close, "statement: CLOSE (name | ALL)")


@rule("statement: DECLARE name [cursor_option...] CURSOR [(@WITH | WITHOUT) HOLD] FOR query")
def declare(span: Span, cursor: ast.Name, options: object, hold: Lexeme | None, query: ast.Query) -> Declare:
    return Declare(cursor, query, bool(hold), span=span)


@rule("statement: fetch_verb [fetch_count] [FROM | IN] name")
def fetch(span: Span, verb: Lexeme, count: Lexeme | None, cursor: ast.Name) -> Fetch:
    text = count.value if count else "1"
    if text != "all" and not (text.isdecimal() and len(text) < 20 and int(text)):
        raise unsupported("this number of rows", span, hint="A cursor goes forward by one row or more.")
    return Fetch(cursor, None if text == "all" else int(text), verb.value == "move", span=span)
