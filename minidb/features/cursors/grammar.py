"""Cursors. They go forward only, and end with their transaction."""

from attrs import frozen

from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule


@frozen
class Declare(ast.Statement):
    cursor: ast.Name
    query: ast.Query


@frozen
class Fetch(ast.Statement):
    cursor: ast.Name
    count: int | None
    """None for ALL."""
    only_moves: bool = False


@frozen
class Close(ast.Statement):
    cursor: ast.Name | None
    """None for ALL."""


PARTS = passing(
    "cursor_option: (NO SCROLL | INSENSITIVE | ASENSITIVE)",
    "fetch_verb: @(FETCH | MOVE)",
    "fetch_count: (NEXT | FORWARD | [FORWARD] (signed_number | @ALL))",
)


@rule("statement: DECLARE name [cursor_option...] CURSOR [WITHOUT HOLD] FOR query")
def declare(span: Span, cursor: ast.Name, options: object, query: ast.Query) -> Declare:
    return Declare(cursor, query, span=span)


@rule("statement: fetch_verb [fetch_count] [FROM | IN] name")
def fetch(span: Span, verb: Lexeme, count: Lexeme | None, cursor: ast.Name) -> Fetch:
    text = count.value if count else "1"
    if text != "all" and not (text.isdecimal() and len(text) < 20 and int(text)):
        raise unsupported("this number of rows", span, hint="A cursor goes forward by one row or more.")
    return Fetch(cursor, None if text == "all" else int(text), verb.value == "move", span=span)


@rule("statement: CLOSE (name | ALL)")
def close(span: Span, cursor: ast.Name | None) -> Close:
    return Close(cursor, span=span)
