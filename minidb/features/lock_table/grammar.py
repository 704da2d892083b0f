"""The syntax of LOCK TABLE."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, phrase, rule
from minidb.kernel.records import syntax_node

add_keywords("ACCESS EXCLUSIVE MODE")


@syntax_node
class Lock(ast.SessionCommand):
    tables: tuple[ast.TableName, ...]
    mode: str
    no_wait: bool


MODES = phrase("table_lock_mode: ([@(ACCESS | ROW)] @(SHARE | EXCLUSIVE) | @SHARE @(UPDATE | ROW) @EXCLUSIVE)")


@rule("statement: LOCK [TABLE] relation,... [IN table_lock_mode MODE] [@NOWAIT]")
def lock(span: Span, tables: TableNames, mode: str | None, no_wait: Lexeme | None) -> Lock:
    return Lock(tables, mode or "access exclusive", bool(no_wait), span=span)
