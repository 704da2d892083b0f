"""The grammar of CREATE, ALTER and DROP VIEW."""

from minidb.features.alter.grammar import alter
from minidb.features.views.ddl import CreateView
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import drop
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, rule

DROP_VIEW = Rule(("statement: DROP @VIEW [@IF EXISTS] table_name,... cascade",), drop.build)
ALTER_VIEW = Rule(("statement: ALTER @VIEW [@IF EXISTS] table_name changes",), alter.build)


@rule("statement: CREATE [OR @REPLACE] VIEW table_name [column_list] AS query")
def create_view(
    span: Span, replace: Lexeme | None, view: ast.TableName, columns: Names | None, query: ast.Query
) -> CreateView:
    return CreateView(view, columns or (), query, bool(replace), span=span)
