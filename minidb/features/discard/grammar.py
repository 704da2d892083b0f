"""The syntax of DISCARD."""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node

add_keywords("DISCARD")


@syntax_node
class Discard(ast.SessionCommand):
    what: str


@rule("statement: DISCARD label")
def discard(span: Span, word: ast.Name) -> Discard:
    what = "temp" if word.text == "temporary" else word.text
    if what not in ("all", "plans", "sequences", "temp"):
        raise SqlError(SqlState.SYNTAX_ERROR, "DISCARD takes ALL, PLANS, SEQUENCES or TEMP", word.span)
    return Discard(what, span=span)
