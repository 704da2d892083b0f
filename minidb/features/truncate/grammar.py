"""The grammar of TRUNCATE."""

from attrs import frozen

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, rule


@frozen
class Truncate(ast.Definition):
    tables: tuple[ast.TableName, ...]
    restart_identity: bool = False
    cascade: bool = False


@rule("statement: TRUNCATE [TABLE] relation,... [(@RESTART | CONTINUE) IDENTITY] cascade")
def truncate(span: Span, tables: TableNames, restart: Lexeme | None, cascade: Lexeme | None) -> Truncate:
    return Truncate(tables, bool(restart), bool(cascade), span=span)
