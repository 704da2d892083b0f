"""The grammar of TRUNCATE."""

from minidb.features.truncate.ddl import Truncate
from minidb.kernel.errors import Span
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, rule


@rule("statement: TRUNCATE [TABLE] relation,... [(@RESTART | CONTINUE) IDENTITY] cascade")
def truncate(span: Span, tables: TableNames, restart: Lexeme | None, cascade: Lexeme | None) -> Truncate:
    return Truncate(tables, bool(restart), bool(cascade), span=span)
