"""The syntax of FETCH FIRST."""

from attrs import frozen

from minidb.features.deparser.printer import node_text
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import Ending
from minidb.kernel.parser.rules import Lexeme, rule


@frozen
class WithTies(ast.Clause):
    """It stands in place of the query's `limit`."""

    count: ast.Expression


@rule("limit: FETCH (FIRST | NEXT) [simple_expression] (ROW | ROWS) (ONLY | WITH @TIES)")
def fetch_first(span: Span, count: ast.Expression | None, ties: Lexeme | None) -> Ending:
    count = count or ast.Number("1", span=span)
    return Ending(clauses=(WithTies(count, span=span),)) if ties else Ending(limit=count)


@rule("limit: LIMIT expression ',' expression")
def limit_with_comma(span: Span, offset: ast.Expression, count: ast.Expression) -> None:
    """This third spelling is MySQL's. PostgreSQL knows it only to give a hint."""
    hint = "Use separate LIMIT and OFFSET clauses."
    raise SqlError(SqlState.SYNTAX_ERROR, "LIMIT #,# syntax is not supported", span, hint=hint)


@node_text.register
def _with_ties_text(clause: WithTies) -> str:
    return f"FETCH FIRST ({node_text(clause.count)}) ROWS WITH TIES"
