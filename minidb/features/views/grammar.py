"""The grammar of CREATE, ALTER and DROP VIEW."""

from attrs import frozen

from minidb.features.alter.grammar import alter
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import drop
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, rule

DROP_VIEW = Rule(("statement: DROP @VIEW [@IF EXISTS] table_name,... cascade",), drop.build)
ALTER_VIEW = Rule(("statement: ALTER @VIEW [@IF EXISTS] table_name changes",), alter.build)


@frozen
class CreateView(ast.Definition):
    view: ast.TableName
    columns: tuple[ast.Name, ...]
    query: ast.Query
    or_replace: bool = False


@rule("statement: CREATE [OR @REPLACE] VIEW table_name [column_list] AS query")
def create_view(
    span: Span, replace: Lexeme | None, view: ast.TableName, columns: Names | None, query: ast.Query
) -> CreateView:
    return CreateView(view, columns or (), query, bool(replace), span=span)
